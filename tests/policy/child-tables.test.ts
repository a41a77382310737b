// `"*"`, `$via`, `$or` and `$all`: their validation, and the cases that the property test does not generate.
import { open } from "querywright";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { type Engine, engines, oneOfEachDialect } from "../engines/index.ts";

const SCHEMA = `
  CREATE TABLE users (id integer PRIMARY KEY);
  CREATE TABLE memberships (org integer, user_id integer, FOREIGN KEY (user_id) REFERENCES users (id));
  CREATE TABLE deals (region varchar(9), num integer, org integer, owner integer, PRIMARY KEY (region, num));
  CREATE TABLE tasks (id integer, region varchar(9), num integer, FOREIGN KEY (region, num) REFERENCES deals (region, num));
  CREATE TABLE audit (id integer)`;
const ROWS = `
  INSERT INTO users VALUES (1), (2), (3);
  INSERT INTO memberships VALUES (7, 1), (7, 1), (8, 2), (7, 3), (7, NULL);
  INSERT INTO deals VALUES ('a', 1, 7, 1), ('b', 1, 8, 1), ('a', 2, 7, 3), ('a', 3, 7, NULL);
  INSERT INTO tasks VALUES (1, 'a', 1), (2, 'b', 1), (3, 'a', 2), (4, 'a', 3), (5, NULL, NULL)`;
const createScope = (org) => ({ "*": { org }, users: { $via: "memberships.user_id" }, tasks: { $via: "num" } });
const selectIds = async (qw, table: string) => (await qw.run(`SELECT id FROM ${table} ORDER BY id`)).rows.flat();

describe.each([...oneOfEachDialect, "d1"] as const)("%s", (name) => {
  let engine: Engine;
  let qw;
  beforeAll(async () => {
    engine = await engines[name].start();
    await engine.exec(`${SCHEMA}; ${ROWS}`);
    qw = await open({ database: engine.database });
  });
  afterAll(() => engine?.stop());

  test("follows a composite key, and a key of a hidden table", async () => {
    const [first, second] = [7, 8].map((org) =>
      qw.with({ scope: createScope(org), hide: ["memberships", "tasks.num"] }),
    );
    expect([await selectIds(first, "users"), await selectIds(first, "tasks")]).toEqual([
      [1, 3],
      [1, 3, 4],
    ]);
    expect([await selectIds(second, "users"), await selectIds(second, "tasks")]).toEqual([[2], [2]]);
    expect(["memberships", "audit"].map((table) => first.check(`SELECT * FROM ${table}`).ok)).toEqual([false, false]);
  });

  test("a later scope narrows a table and its children, and neither hides nor reveals a table", async () => {
    const scope = { deals: { $or: [{ owner: 1 }, { owner: null }] }, audit: {} };
    const member = qw.with({ scope: createScope(7) }).with({ scope });
    expect([await selectIds(member, "users"), await selectIds(member, "tasks")]).toEqual([
      [1, 3],
      [1, 4],
    ]);
    expect(member.check("SELECT * FROM audit").ok).toBe(false);
    expect(await selectIds(member.with({ scope: { deals: { $or: [] } } }), "tasks")).toEqual([]);
  });

  test("a CTE cannot replace the table that `$via` reads", async () => {
    const query = "WITH memberships AS (SELECT 7 AS org, 2 AS user_id) SELECT id FROM users ORDER BY id";
    expect((await qw.with({ scope: createScope(7) }).run(query)).rows).toEqual([[1], [3]]);
  });

  test("accepts long lists, and an `$or` of 99 branches", async () => {
    const orgIds = Array.from({ length: 2000 }, (_, index) => index + 8);
    expect(await selectIds(qw.with({ scope: createScope(orgIds) }), "tasks")).toEqual([2]);
    const tasks = { $via: "num" };
    for (const deals of [
      { region: [...orgIds.map(String), "b"] },
      { $or: orgIds.slice(0, 99).map((org) => ({ org })) },
    ])
      expect(await selectIds(qw.with({ scope: { deals, tasks } }), "tasks")).toEqual([2]);
  });

  test("a table that omits a tenant's condition is hidden after a scope that identifies no tenant", async () => {
    const application = qw.with({ scope: { deals: { owner: null }, memberships: { $all: true } } });
    const tenant = application.with({ scope: { deals: { org: 7 } } });
    expect(tenant.check("SELECT * FROM memberships").ok).toBe(false);
    const flagged = qw.with({ scope: { deals: { region: "a" }, memberships: { $all: true } } });
    expect(flagged.with({ scope: { deals: { org: 7 } } }).check("SELECT * FROM memberships").ok).toBe(false);
    // The same keys, with a value in place of null.
    const owner = qw.with({ scope: { deals: { owner: 1 }, memberships: { $all: true } } });
    expect(owner.with({ scope: { deals: { org: 7 } } }).check("SELECT * FROM memberships").ok).toBe(true);
  });

  test("a later scope cannot widen an earlier one", async () => {
    const tenant = qw.with({ scope: createScope(7) });
    for (const scope of [{ "*": { $all: true } }, { "*": { org: [7, 8] } }, { tasks: { $all: true }, deals: {} }])
      expect(await selectIds(tenant.with({ scope }), "tasks")).toEqual([1, 3, 4]);
  });

  test('a listed table gets the conditions of `"*"` on the columns that it has', async () => {
    const scope = { "*": { org: 8, owner: 1 }, memberships: { user_id: [1, 2] } };
    expect((await qw.with({ scope }).run("SELECT user_id FROM memberships")).rows).toEqual([[2]]);
  });

  test("Cypher on SQL follows `$via`", async () => {
    const tenant = qw.with({ scope: createScope(8), graph: true });
    expect((await tenant.run("MATCH (u:users) RETURN u.id")).rows).toEqual([[2]]);
  });

  test("profiles and value look-ups read only the rows that `$via` allows", async () => {
    const model = async () => "SELECT id FROM tasks WHERE region = 'B'";
    const [first, second] = [7, 8].map((org) => qw.with({ scope: createScope(org), model }));
    expect(await second.ask("Tasks in B")).toMatchObject({ rows: [[2]] });
    const answer = await first.ask("Tasks in B", { onUnknownValue: "warn" });
    expect([answer.rows, answer.query]).toEqual([[], expect.stringContaining("'B'")]);
    const { choices } = await first.ask("Tasks in B");
    expect(choices[0].values.map((value) => value.toLowerCase())).not.toContain("b");
  });

  test("rejects a scope with too many parameters without a model call", async () => {
    const model = vi.fn(async () => "SELECT num FROM deals");
    const $or = Array.from({ length: name === "d1" ? 26 : 4 }, () => ({
      org: Array.from({ length: name === "d1" ? 4 : 17_000 }, (_, index) => index),
    }));
    // SQLite binds a whole list as one parameter.
    const isSqlite = name === "sqlite-wasm";
    const scope = { deals: isSqlite ? { $or: Array.from({ length: 33_000 }, (_, org) => ({ org })) } : { $or } };
    await expect(qw.with({ scope, model }).ask("Deals")).rejects.toMatchObject({
      code: "config",
      message: expect.stringContaining("parameters"),
    });
    expect(model).not.toHaveBeenCalled();
    await expect(qw.with({ scope }).run("SELECT num FROM deals")).rejects.toMatchObject({ code: "config" });
  });
});

test.each([
  [{ deals: { org: 7 }, tasks: {} }, /`tasks`.*`deals`.*\$via.*\$all/],
  [{ "*": { org: 7, num: 1 }, tasks: {} }, /`tasks`.*\$via.*\$all/],
  [{ "*": {}, deals: { org: 7 } }, /`tasks`.*\$via.*\$all/],
  [{ users: { $via: "memberships.user_id" }, memberships: { $or: [{ $via: "user_id" }] } }, /cycle/],
  [{ tasks: { $via: "num" } }, /not listed: `tasks` -> `deals`/],
  [{ "*": { org: 7 }, tasks: { $via: "id" } }, /no foreign key/],
  [{ "*": { org: 7 }, audit: { $via: "memberships.user_id" } }, /no foreign key/],
  [{ "*": { orgg: 7 } }, /no table or label has/],
  [{ "*": { $via: "num" } }, /\*\.\$via/],
  [{ deals: { $or: [{ ownr: 1 }] } }, /deals\.ownr/],
  [{ deals: { $or: [{ owner: 1 }, {}] } }, /deals\.\$or/],
  [{ deals: { $or: [{ owner: undefined }] } }, /owner/],
  [{ deals: { $all: false } }, /deals\.\$all/],
  [{ deals: { $all: true, org: 7 } }, /deals\.\$all/],
])("%j is a config error", async (scope, message) => {
  const qw = await open({ dialect: "sqlite", schema: SCHEMA });
  // A valid scope of the same tables must not let the invalid one skip validation.
  qw.with({ scope: { deals: { org: 7 }, tasks: { $all: true } } });
  expect(() => qw.with({ scope })).toThrow(
    expect.objectContaining({ code: "config", message: expect.stringMatching(message) }),
  );
});

test("`$via` compares keys as SQLite's foreign key does", async () => {
  const engine = await engines["node:sqlite"].start();
  await engine.exec(`CREATE TABLE parents (code text PRIMARY KEY, org integer);
    CREATE TABLE texts (id integer, code text COLLATE NOCASE REFERENCES parents);
    CREATE TABLE numbers (id integer, code integer REFERENCES parents);
    INSERT INTO parents VALUES ('a', 7), ('A', 8), ('05', 7), ('5', 8);
    INSERT INTO texts VALUES (1, 'a'), (2, 'A'); INSERT INTO numbers VALUES (1, 5)`);
  const scope = { parents: { org: 7 }, texts: { $via: "code" }, numbers: { $via: "code" } };
  const qw = await open({ database: engine.database, scope });
  expect([await selectIds(qw, "texts"), await selectIds(qw, "numbers")]).toEqual([[1], []]);
  await engine.stop();
});
