// Runaway queries on the drivers that cannot be interrupted.
import { d1, open, sqlite } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engines } from "./index.ts";

const CYCLE = "SELECT id FROM staff WHERE id = 1 UNION ALL SELECT s.id FROM staff s JOIN r ON s.manager_id = r.id";
const countTo = (max) =>
  `WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < ${max}) SELECT count(*) FROM r`;

describe.each(["node:sqlite", "better-sqlite3", "sql.js", "sqlite-wasm", "d1", "pglite"])("%s", (name) => {
  const [isD1, isPglite] = [name === "d1", name === "pglite"];
  let engine;
  let qw;
  const runBriefly = (query, options = {}) => qw.with({ queryTimeoutMs: isD1 ? 60_000 : 200, ...options }).run(query);
  const expectedError = { code: isD1 ? "too-large" : "timeout" };

  beforeAll(async () => {
    engine = await engines[name].start();
    await engine.exec("CREATE TABLE staff (id int PRIMARY KEY, manager_id int REFERENCES staff (id), org int)");
    await engine.exec("INSERT INTO staff VALUES (1, 1, 7), (2, 1, 7), (3, 2, 8)");
    const database = isPglite ? engine.database : (isD1 ? d1 : sqlite)(engine.handle);
    qw = await open({ database, queryTimeoutMs: 60_000 });
  });
  afterAll(() => engine.stop());

  test.each([
    `WITH RECURSIVE r AS (${CYCLE}) SELECT count(*) FROM r`,
    `SELECT (WITH RECURSIVE "r"(id) AS (${CYCLE} WHERE s.id = 1 OR s.id = 2 -- cycle\n) SELECT max(id) FROM r)`,
    isPglite
      ? "WITH RECURSIVE r AS (SELECT 1 UNION ALL TABLE r) SELECT count(*) FROM r"
      : `WITH r AS (${CYCLE} ORDER BY 1 LIMIT -1) SELECT count(*) FROM r`,
  ])("fails on %s", async (query) => {
    await expect(runBriefly(query)).rejects.toMatchObject(expectedError);
    expect((await qw.run(countTo(3))).rows).toEqual([[3]]);
  });

  test("fails under a scope", async () => {
    const result = runBriefly(`WITH RECURSIVE r AS (${CYCLE}) SELECT count(*) FROM r`, {
      scope: { staff: { org: 7 } },
    });
    await expect(result).rejects.toMatchObject(expectedError);
  });

  test.skipIf(isD1)("times out on a huge cross join", async () => {
    const numbers = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 1000)";
    const result = runBriefly(`${numbers} SELECT count(*) FROM r a, r b CROSS JOIN r c CROSS JOIN staff, staff s2`);
    await expect(result).rejects.toMatchObject(expectedError);
  });

  test("completes a million steps", async () => {
    expect((await qw.run(countTo(1_000_000))).rows).toEqual([[1_000_000]]);
  });

  test("an outer LIMIT ends an unbounded CTE", async () => {
    const query = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r LIMIT 3";
    expect((await qw.run(query)).rows).toEqual([[1], [2], [3]]);
  });

  test.skipIf(isPglite)("keeps the name of a column that contains a recursive CTE", async () => {
    expect(await qw.run(`SELECT (${countTo(2)})`)).toMatchObject({ columns: [`(${countTo(2)})`], rows: [[2]] });
  });

  test("Cypher on SQL returns its paths, and fails where there are too many", async () => {
    await engine.exec("CREATE TABLE node (id int PRIMARY KEY)");
    await engine.exec("CREATE TABLE link (a int REFERENCES node (id), b int REFERENCES node (id), PRIMARY KEY (a, b))");
    await engine.exec("INSERT INTO node VALUES (1), (2), (3), (4), (5), (6), (7), (8)");
    await engine.exec("INSERT INTO link SELECT x.id, y.id FROM node x, node y WHERE x.id <> y.id");
    await qw.refresh();
    const countPaths = (range) => `MATCH (a:node {id: 1})-[*${range}]->(b:node) RETURN count(*) AS n`;
    expect((await qw.with({ graph: true }).run(countPaths("1..2"))).rows).toEqual([[7 + 49]]);
    for (const range of ["1..30", ""]) {
      await expect(runBriefly(countPaths(range), { graph: true })).rejects.toMatchObject(expectedError);
    }
    const reached = "MATCH (a:node {id: 1})-[*]->(b:node) RETURN count(DISTINCT b)";
    expect((await qw.with({ graph: true }).run(reached)).rows).toEqual([[8]]);
  });

  test.runIf(isD1)("Cypher on SQL returns a path of 1,000 hops, and fails on a longer one", async () => {
    await engine.exec("CREATE TABLE chain (id int PRIMARY KEY, next_id int REFERENCES chain (id))");
    await engine.exec(
      "WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 1001) INSERT INTO chain SELECT n, nullif(n - 1, -1) FROM r",
    );
    await qw.refresh();
    const countPaths = (id) => qw.with({ graph: true }).run(`MATCH (:chain {id: ${id}})-[:NEXT*]->(b) RETURN count(*)`);
    expect((await countPaths(1000)).rows).toEqual([[1000]]);
    await expect(countPaths(1001)).rejects.toMatchObject(expectedError);
  });
});
