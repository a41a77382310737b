// What look-ups read, what they reuse, and how they behave under load.
import { setTimeout as sleep } from "node:timers/promises";
import { PGlite } from "@electric-sql/pglite";
import { d1, open, postgres } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engines } from "../engines/index.ts";
import { createDatabase, createScriptedModel, getRejection, openShop } from "./support.ts";

const createOrders = (rowCount, status) => `
  CREATE TABLE orders (id integer PRIMARY KEY, email text, status text);
  WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < ${rowCount})
  INSERT INTO orders SELECT i, 'Zoë.Smith' || i || '@Example.com', ${status} FROM s;`;
const COUNT_REFUNDED = "SELECT count(*) FROM orders WHERE status IN ('paid', 'refunded')";
const isScan = (query) => query.includes("LIMIT 1000000");

describe("the cache of scans", () => {
  const createScript = (spelling) => createOrders(2000, `iif(i > 1500, '${spelling}', 'PAID')`);

  test("is reused, but not by another database or scope", async () => {
    const { qw, queries } = await openShop([COUNT_REFUNDED], {}, createScript("REFUNDED"));
    expect([(await qw.ask("How many?")).rows, queries.splice(0).some(isScan)]).toEqual([[[2000]], true]);
    expect([(await qw.ask("How many?")).rows, queries.splice(0).some(isScan)]).toEqual([[[2000]], false]);
    const other = await qw.with({ database: createDatabase(createScript("Re-funded")).adapter }).ask("How many?");
    expect(other.rows).toEqual([[2000]]);
    expect(JSON.stringify(other)).not.toContain("REFUNDED");
    const scope = { orders: { id: Array.from({ length: 1200 }, (_, index) => index + 1) } };
    expect(JSON.stringify(await qw.with({ scope, namespace: "" }).ask("How many?"))).not.toContain("REFUNDED");
  });

  test("never causes a question to be declined", async () => {
    const replies = [COUNT_REFUNDED, "SELECT id FROM orders WHERE status = 'lost'"];
    const { qw, db } = await openShop(replies, {}, createScript("REFUNDED"));
    await qw.ask("How many?");
    db.exec("INSERT INTO orders VALUES (2001, '', 'LOST')");
    expect((await qw.ask("Which are lost?")).rows).toEqual([[2001]]);
  });

  test("does not hold a small table", async () => {
    const { qw, db } = await openShop([COUNT_REFUNDED], {}, createOrders(5, "'PAID'"));
    await qw.ask("How many?");
    db.exec("INSERT INTO orders VALUES (6, '', 'Refunded')");
    expect((await qw.ask("How many?")).rows).toEqual([[6]]);
  });
});

test("spellings that first occur after the scanned rows are counted", async () => {
  const script = `CREATE TABLE orders (status text);
    WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 1000000) INSERT INTO orders SELECT 'PAID' FROM s;
    INSERT INTO orders VALUES ('paid'), ('REFUNDED'), ('On_hold');`;
  const { qw } = await openShop([COUNT_REFUNDED, "SELECT count(*) FROM orders WHERE status = 'on hold'"], {}, script);
  expect(await qw.ask("How many?")).toMatchObject({ rows: [[1_000_002]], warnings: [] });
  expect(await qw.ask("How many are on hold?")).toMatchObject({ rows: [[1]], warnings: [] });
});

describe("on D1", () => {
  let engine, qw, model;
  let rowsRead = 0;
  beforeAll(async () => {
    engine = await engines.d1.start();
    const binding = engine.handle;
    const script = `${createOrders(30_000, "iif(i % 2, 'PAID', 'Open')")} CREATE INDEX by_email ON orders (email)`;
    for (const statement of script.split(";")) await binding.prepare(statement).run();
    // Only `all` reports the rows that a statement read.
    const prepare = (text) => ({
      bind: (...values) => ({
        async raw(options) {
          const statement = binding.prepare(text).bind(...values);
          const { meta } = await statement.all();
          rowsRead += meta.rows_read;
          return statement.raw(options);
        },
      }),
    });
    model = createScriptedModel();
    qw = await open({ database: d1({ prepare }), model, profile: false, cache: false });
  });
  afterAll(() => engine.stop());

  test.each([
    ["email = 'Zoë.Smith29999@Example.com'", 20],
    ["email = 'zoe smith29999@example.com'", 3000],
    ["id = 29999 AND status IN ('paid', 'settled')", 20],
    ["email = 'Zoë.Smith29999@Example.com' AND status = 'paid'", 20],
    ["id = 29999 AND status <> 'deleted'", 2100],
  ])("%s reads at most %i rows", async (filter, maxRowsRead) => {
    [model.replies, rowsRead] = [[`SELECT id FROM orders WHERE ${filter}`], 0];
    expect((await qw.ask("Which?")).rows).toEqual([[29999]]);
    expect(rowsRead).toBeLessThanOrEqual(maxRowsRead);
  });
});

describe("under load", () => {
  test("200 questions that queue for longer than `queryTimeoutMs` get the same answer", async ({ onTestFinished }) => {
    const db = await PGlite.create();
    onTestFinished(() => db.close());
    await db.exec("CREATE TABLE orders (status text); INSERT INTO orders VALUES ('PAID'), ('Refunded'), ('open')");
    const qw = await open({ database: postgres(db), model: createScriptedModel(COUNT_REFUNDED), queryTimeoutMs: 1000 });
    const blockingQuery = db.transaction(() => sleep(1500));
    const blockingRun = qw.run("SELECT 1", { queryTimeoutMs: 0 });
    await sleep(50);
    const answers = await Promise.all(Array.from({ length: 200 }, (_, index) => qw.ask(`How many? ${index}`)));
    await Promise.all([blockingQuery, blockingRun]);
    expect(answers.map(({ rows, warnings }) => [rows, warnings])).toEqual(Array(200).fill([[[2]], []]));
  });

  test("a look-up that meets a lock fails the question", async () => {
    const { qw, adapter } = await openShop([COUNT_REFUNDED], {}, createOrders(5, "'PAID'"));
    const query = (text, options) =>
      text.includes(" AS v ") ? Promise.reject(new Error("database is locked")) : adapter.query(text, options);
    expect((await getRejection(qw.with({ database: { ...adapter, query } }).ask("How many?"))).code).toBe("database");
  });
});
