// `fetchPage` on every real engine: an answer and its pages together are the query's whole result.
import { connect, handler, open } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { getInsertKeyword, graphEngines, realEngines } from "../graphs/databases.ts";
import { formatQueryReply } from "../support/model.ts";
import { engines } from "./index.ts";

const ITEMS = Array.from({ length: 90 }, (_, index) => [index + 1, (index * 7) % 4, index % 2]);

async function readAllPages(qw, answer, maxRows = 13) {
  const rows = [...answer.rows];
  for (let page = answer; page.truncated; rows.push(...page.rows)) {
    page = await qw.fetchPage(answer, { offset: rows.length, maxRows });
    expect(page.columns).toEqual(answer.columns);
  }
  return rows;
}

async function askQuery(qw, query) {
  return qw.ask("Which items?", { model: async () => formatQueryReply(query), cache: false, maxRows: 7 });
}

async function expectSameRows(qw, query) {
  const { rows } = await qw.run(query);
  expect(rows.length, query).toBeGreaterThan(7);
  expect(await readAllPages(qw, await askQuery(qw, query)), query).toEqual(rows);
}

/** The order of tied rows is the engine's choice, but each must appear once. */
async function expectEachItemOnce(qw, query) {
  const rows = await readAllPages(qw, await askQuery(qw, query));
  expect(rows.map(([id]) => id).sort((a, b) => a - b)).toEqual(ITEMS.map(([id]) => id));
  expect(rows.map(([, grade]) => grade)).toEqual(ITEMS.map(([, grade]) => grade).sort());
}

describe.each(["node:sqlite", "d1", "pglite", "mysql", "mariadb", "duckdb", "duckdb-wasm"])("%s", (name) => {
  let engine;
  let qw;
  beforeAll(async () => {
    engine = await engines[name].start();
    await engine.exec("CREATE TABLE items (id integer PRIMARY KEY, grade integer, tenant integer)");
    await engine.exec(`INSERT INTO items VALUES ${ITEMS.map((item) => `(${item})`)}`);
    qw = await open({ database: engine.database, graph: true });
  }, 120_000);
  afterAll(() => engine?.stop());

  test("keeps the query's own order, limit and offset", async () => {
    for (const query of [
      "SELECT id, id FROM items ORDER BY 1 DESC; -- done",
      "SELECT id FROM items ORDER BY id DESC LIMIT 33",
      "SELECT id FROM items ORDER BY id LIMIT 40 OFFSET 11",
      "WITH few AS (SELECT id FROM items ORDER BY id LIMIT 20 OFFSET 2) SELECT id FROM few UNION ALL SELECT 0 ORDER BY 1",
      ...(/sqlite|d1|mysql|maria/.test(name) ? ["SELECT id FROM items ORDER BY id LIMIT 11, 40"] : []),
      ...(name === "pglite" ? ["SELECT id FROM items ORDER BY grade, id FETCH FIRST 30 ROWS WITH TIES"] : []),
      // Offline, duckdb-wasm lacks the json extension, which a whole node needs.
      `MATCH (i:items) RETURN ${name === "duckdb-wasm" ? "i.id" : "i"} ORDER BY i.id DESC`,
      "MATCH (i:items) RETURN i.id AS id ORDER BY id SKIP 5 LIMIT 30",
    ]) {
      await expectSameRows(qw, query);
    }
    const limited = { query: "SELECT id FROM items ORDER BY id LIMIT 10" };
    expect(await qw.fetchPage(limited, { offset: 8, maxRows: 2 })).toMatchObject({
      rows: [[9], [10]],
      truncated: false,
    });
    expect(await qw.fetchPage(limited, { offset: 50 })).toMatchObject({ rows: [], truncated: false });
  });

  test("returns tied rows once", async () => {
    await expectEachItemOnce(qw, "SELECT id, grade FROM items ORDER BY grade");
    await expectEachItemOnce(qw, "SELECT id, grade FROM items ORDER BY grade LIMIT 100");
  });

  test("applies the guard and the access policy", async () => {
    const tenant = qw.with({ scope: { items: { tenant: 1 } }, hide: ["items.grade"] });
    const rows = await readAllPages(tenant, await askQuery(tenant, "SELECT * FROM items ORDER BY id"));
    expect(rows).toEqual(ITEMS.filter((item) => item[2] === 1).map(([id]) => [id, 1]));
    for (const query of ["SELECT grade FROM items", "DELETE FROM items"])
      await expect(tenant.fetchPage({ query }, { offset: 1 })).rejects.toMatchObject({ code: "invalid-query" });
  });

  test("continues a pinned skill through a handler, within the server's limit", async () => {
    await qw.skills.save("above", "Items above {min}", { query: "SELECT id FROM items WHERE id > {min} ORDER BY id" });
    const handle = handler(() => qw.with({ maxRows: 7 }));
    const client = connect("http://localhost/", { fetch: (url, init) => handle(new Request(url, init)) });
    const answer = await client.skills.run("above", { min: 60 });
    expect(await readAllPages(client, answer)).toEqual(ITEMS.slice(60).map(([id]) => [id]));
    expect((await client.fetchPage(answer, { offset: 0, maxRows: 100 })).rows).toHaveLength(7);
    for (const offset of [-1, 1.5, "1", undefined, 2 ** 40])
      await expect(client.fetchPage(answer, { offset })).rejects.toMatchObject({ code: "config" });
    await expect(client.fetchPage(answer, { offset: 1, maxResultBytes: 1 })).rejects.toMatchObject({
      code: "too-large",
    });
  });
});

describe.each(realEngines)("%s", (name) => {
  let engine;
  let qw;
  beforeAll(async () => {
    engine = await graphEngines[name]();
    if (name === "ladybug") await engine.run("CREATE NODE TABLE Item(id INT64 PRIMARY KEY, grade INT64)");
    await engine.run(
      `${getInsertKeyword(engine)} ${ITEMS.map(([id, grade]) => `(:Item {id: ${id}, grade: ${grade}})`)}`,
    );
    qw = await open({ database: engine.database });
  }, 120_000);
  afterAll(() => engine?.stop());

  test("keeps the query's own order, limit and offset", async () => {
    for (const clauses of [
      "",
      "ORDER BY id DESC",
      "ORDER BY id LIMIT 33",
      "ORDER BY id SKIP 11 LIMIT 40",
      "ORDER BY id SKIP 11",
    ])
      await expectSameRows(qw, `MATCH (i:Item) RETURN i.id AS id ${clauses}`);
    await expectSameRows(qw, "MATCH (i:Item) RETURN i.id AS id UNION ALL MATCH (i:Item) RETURN i.grade AS id");
    const limited = { query: "MATCH (i:Item) RETURN i.id AS id ORDER BY id LIMIT 10" };
    expect(await qw.fetchPage(limited, { offset: 50 })).toMatchObject({ rows: [], truncated: false });
  });

  test("returns tied rows once", () =>
    expectEachItemOnce(qw, "MATCH (i:Item) RETURN i.id AS id, i.grade AS grade ORDER BY grade"));
});
