// A scope keeps the query's own indexes usable, and has a barrier wherever an expression can fail on a row.
import { open } from "querywright";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Engine, engines } from "../engines/index.ts";

const SCHEMA = `CREATE TABLE orders (id integer PRIMARY KEY, org integer, code text, total numeric);
  CREATE TABLE items (id integer PRIMARY KEY, order_id integer REFERENCES orders (id), code text);
  CREATE INDEX by_org ON orders (org); CREATE INDEX by_order ON items (order_id);
  CREATE VIEW numbered AS SELECT org, CAST(code AS integer) AS n FROM orders`;
const scope = { "*": { org: 7 }, items: { $via: "order_id" } };

let engine: Engine;
beforeAll(async () => {
  engine = await engines["node:sqlite"].start();
  await engine.exec(`${SCHEMA}; INSERT INTO orders VALUES (5, 7, '1', 2), (6, 7, '2', 3)`);
});
afterAll(() => engine.stop());

/** The text that `query` is rewritten to. */
async function rewriteQuery(dialect, query: string) {
  let rewritten = "";
  const recordQuery = async (text: string) => {
    rewritten = text;
    return { columns: [], types: [], rows: [], truncated: false };
  };
  await (await open({ database: { dialect, query: recordQuery }, schema: SCHEMA, scope })).run(query);
  return rewritten;
}

test.each([
  "SELECT total FROM orders WHERE id = 5",
  "SELECT code FROM items WHERE id = 5",
  "SELECT total FROM orders WHERE id IN (5, 6) AND abs(total) > 1",
  "SELECT i.code FROM orders o JOIN items i ON i.order_id = o.id WHERE o.id = 5",
  "SELECT i.code FROM orders o JOIN items i ON i.order_id = o.id WHERE o.id = 5 AND abs(o.total) > 1",
  "SELECT (SELECT count(*) FROM items i WHERE i.order_id = o.id) FROM orders o WHERE o.id = 5",
])("%s scans neither a table nor a tenant", async (query) => {
  const plan = await engine.rows(`EXPLAIN QUERY PLAN ${await rewriteQuery("sqlite", query)}`);
  const steps = plan.map((step) => step.at(-1)).join("\n");
  expect(steps).toMatch(/rowid=\?/);
  expect(steps).not.toMatch(/SCAN t|\(org=\?\)/);
});

test.each([
  ["postgres", "SELECT round(total / 2) FROM orders WHERE code LIKE 'a%' ORDER BY lower(code)", false],
  ["postgres", "SELECT code FROM orders GROUP BY code HAVING count(*) > 1", false],
  ["postgres", "SELECT id FROM orders WHERE id IN (SELECT order_id FROM items WHERE code = 'a')", false],
  ["postgres", "SELECT id FROM orders WHERE 1 / total > 0", true],
  ["postgres", "SELECT id FROM orders WHERE code LIKE 'a\\'", true],
  ["postgres", "SELECT code FROM orders GROUP BY code HAVING code::integer > 1", true],
  ["postgres", "SELECT id FROM orders o WHERE id = (SELECT id FROM items WHERE order_id = o.id)", true],
  ["postgres", "SELECT id FROM items ORDER BY code::integer", true],
  ["postgres", "SELECT org FROM numbered WHERE n = 1", true],
  ["sqlite", "SELECT json(code) AS parsed FROM orders WHERE parsed = '1'", true],
  ["duckdb", "SELECT id FROM orders WHERE code = 1", true],
  ["duckdb", "SELECT 1 FROM orders JOIN (SELECT id AS code FROM items) i USING (code)", true],
])("on %s, %s has a barrier: %s", async (dialect, query, expected) => {
  expect(/OFFSET 0|LIMIT \d{19}/.test(await rewriteQuery(dialect, query))).toBe(expected);
});

test("a pushed predicate keeps the positions of unnumbered parameters", async () => {
  const qw = await open({ database: engine.database, scope });
  const query = "SELECT ?, id FROM orders WHERE abs(total) > ? AND id = ?";
  expect((await qw.run(query, { params: ["first", 1, 6] })).rows).toEqual([["first", 6]]);
});
