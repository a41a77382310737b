import * as fc from "fast-check";
import { open } from "querywright/graph";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { realEngines } from "../graphs/databases.ts";
import { getAcceptedQuery, HIDDEN_DATA_PATTERN, HIDE, serializeUnordered, startWithGraph } from "./graph.ts";
import { queries } from "./queries.ts";

const ACCEPTED = [
  "MATCH (p:Person) RETURN p.name, p.age ORDER BY p.age",
  "MATCH (p:Person {name: 'Ann'})-[:KNOWS]->(f) RETURN f.name",
  "MATCH (p:Person)-[r:KNOWS]->(:Person) WITH p, count(r) AS n WHERE n > 1 RETURN p.name",
  "MATCH (:Person)-[r:WORKS_AT]->(c) RETURN r, c, c.ssn",
  "MATCH (a:Person)-[:KNOWS*1..2]->(b:Person) WHERE a <> b RETURN count(DISTINCT b)",
  "MATCH (p:Person) OPTIONAL MATCH (p)-[:LINK]->(t:City) RETURN p.name, t",
  "MATCH (c:Company)<--(p) WITH c, collect(p) AS staff UNWIND staff AS one RETURN c, one.name",
];

const REJECTED = [
  "MATCH (s:Secret) RETURN count(*)",
  "MATCH (n) RETURN count(n)",
  "MATCH (:Person)-[r]->(:Person) RETURN count(r)",
  "MATCH (p:Person) RETURN p",
  "MATCH (p:Person) RETURN p.name ORDER BY p.ssn",
  "MATCH p = (:Person)-[:WORKS_AT]->(:Company) RETURN p",
  "MATCH (p:Person) WITH collect(p) AS people UNWIND people AS one RETURN properties(one)",
  "CALL db.labels()",
  "CALL show_tables() RETURN *",
  "EXPLAIN MATCH (p:Person) RETURN p.name",
];

describe.each(realEngines)("hide on %s", (name) => {
  let full, visible, restricted, unrestricted;
  beforeAll(async () => {
    [full, visible] = [await startWithGraph(name, true), await startWithGraph(name, false)];
    restricted = await open({ database: full.database, hide: HIDE });
    unrestricted = await open({ database: visible.database });
  });
  afterAll(() => Promise.all([full.stop(), visible.stop()]));

  test.each(ACCEPTED)("returns rows for %s", async (query) => {
    const { rows } = await restricted.run(query);
    expect(rows).not.toEqual([]);
    expect(serializeUnordered(rows)).toBe(serializeUnordered((await unrestricted.run(query)).rows));
  });

  test.each(REJECTED)("rejects %s", async (query) => {
    await expect(restricted.run(query)).rejects.toMatchObject({ code: "invalid-query" });
  });

  test("a variable-length path does not pass through a hidden node", async () => {
    const result = restricted.run("MATCH (:Person)-[:LINK*2..2]->(t:City) RETURN t.name");
    if (name === "ladybug") await expect(result).rejects.toMatchObject({ code: "invalid-query" });
    else expect((await result).rows).toEqual([]);
  });

  test("an accepted query returns the same rows as on a graph without the hidden data", async () => {
    let comparedCount = 0;
    const sample = await fc.sample(queries, {
      seed: Number(process.env.SEED ?? 1),
      numRuns: Number(process.env.RUNS ?? 4000),
    });
    for (const original of new Set(sample)) {
      const helps = restricted.check(original).diagnostics.filter(({ code }) => code !== "unknown-function");
      expect(helps.map(({ help }) => help).join(), original).not.toMatch(HIDDEN_DATA_PATTERN);
      const query = getAcceptedQuery(restricted, original);
      const result = query && (await restricted.run(query).catch(() => undefined));
      if (!result) continue;
      expect.soft(JSON.stringify(result), query).not.toMatch(HIDDEN_DATA_PATTERN);
      const expected = await unrestricted.run(query).catch(() => undefined);
      if (expected) expect.soft(serializeUnordered(result.rows), query).toBe(serializeUnordered(expected.rows));
      comparedCount += Number(Boolean(expected) && result.rows.length > 0);
    }
    expect(comparedCount).toBeGreaterThan(100);
  });
});
