// The `hide` and `scope` rewrite is bounded, however often a query references a table.
import { open } from "querywright";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Engine, engines } from "../engines/index.ts";

let engine: Engine;
beforeAll(async () => {
  engine = await engines["node:sqlite"].start();
  const columns = Array.from({ length: 1000 }, (_, index) => `some_long_column_name_${index} text`);
  await engine.exec(`CREATE TABLE t (org int, ${columns}); CREATE TABLE n (org int, name text);
    INSERT INTO n VALUES (7, 'a')`);
});
afterAll(() => engine.stop());

const repeatTerm = (term: string, count: number) => `SELECT 1 IN (${Array(count).fill(term)})`;
const orgIds = Array.from({ length: 100 }, (_, index) => index);

test.each([
  ["a wide table under `hide`", { hide: ["t.org"] }, repeatTerm("(SELECT 1 FROM t)", 14_000)],
  ["a list of scope values", { scope: { n: { org: orgIds } } }, repeatTerm("(SELECT 1 FROM n)", 14_000)],
  ["a long scope value", { scope: { n: { name: "x".repeat(100_000) } } }, repeatTerm("(SELECT 1 FROM n)", 14_000)],
  ["a repeated parameter", { scope: { n: { org: 7 } } }, `${repeatTerm(":text", 30_000)} FROM n`],
  ["`*` over a wide table", {}, repeatTerm("(SELECT 1 FROM (SELECT * FROM t))", 7_000)],
])("rejects %s as too-large, and runs the next query", async (_, policy, query) => {
  const qw = await open({ database: engine.database, ...policy });
  const params = { text: "x".repeat(100_000) };
  await expect(qw.run(query, { params })).rejects.toMatchObject({ code: "too-large" });
  expect((await qw.run("SELECT 1")).rows).toEqual([[1]]);
});

test("binds a scope's values once where placeholders are numbered", async () => {
  const duckdb = await engines.duckdb.start();
  try {
    await duckdb.exec("CREATE TABLE n (org int); INSERT INTO n VALUES (7), (100)");
    const parameterCounts = [];
    const query = (text, options) => {
      parameterCounts.push(options.params.length);
      return duckdb.database.query(text, options);
    };
    const database = { dialect: "duckdb", query } as const;
    const qw = await open({ database, schema: "CREATE TABLE n (org int)", scope: { n: { org: orgIds } } });
    expect((await qw.run("SELECT count(*) FROM n a, n b, n c")).rows).toEqual([[1]]);
    expect(parameterCounts).toEqual([100]);
  } finally {
    await duckdb.stop();
  }
});
