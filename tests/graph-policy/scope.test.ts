// Under `scope`, every accepted query returns the same rows as on a graph that contains only the tenant's data.
import * as fc from "fast-check";
import { open } from "querywright/graph";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { realEngines } from "../graphs/databases.ts";
import { getAcceptedQuery, serializeUnordered } from "./graph.ts";
import { queries } from "./queries.ts";
import { MARKER, scope, scopedQueries, startWithTenants } from "./tenants.ts";

const ACCEPTED = [
  "MATCH (p:Person) RETURN p",
  "MATCH (p:Person {name: 'p1'})-[:KNOWS]->(f:Person) RETURN f.name",
  "MATCH (:Person)-[r:WORKS_AT]->(c) RETURN r.role, c.name",
  "MATCH (:person)-[r:works_at|`KNOWS`]->(c:company) RETURN r.code, c.name",
  "MATCH (c:City) OPTIONAL MATCH (c)<-[:IN_CITY]-(p) RETURN c.name, count(p)",
  "MATCH (a:Person)-[:KNOWS*1..3]->(b:Person) RETURN DISTINCT a.name, b.name",
  "MATCH (p:Person) WHERE toInteger(p.code) >= 0 RETURN p.name",
  "MATCH (:Person)-[r:KNOWS]->(:Person) WITH toInteger(r.code) AS n WHERE n >= 0 RETURN n",
];

const REJECTED = [
  "MATCH (a:Audit) RETURN count(*)",
  "MATCH (n) RETURN count(n)",
  "MATCH (:Person)-[r:KNOWS]->(:Person) WHERE toInteger(r.code) > 0 RETURN count(*)",
  "MATCH (p:Person) WHERE size(keys(p)) > 0 RETURN count(*)",
  "CALL db.labels()",
  "CALL page_rank('g') RETURN *",
  "CALL algo.pageRank('Person', 'KNOWS')",
  "CALL grafeo.pagerank()",
  "MATCH (p:Person) RETURN outdegree(p)",
];

describe.each(realEngines)("scope on %s", (name) => {
  let full, copy, application, tenant, unscoped;
  beforeAll(async () => {
    [full, copy] = [await startWithTenants(name, true), await startWithTenants(name, false)];
    application = await open({ database: full.database });
    [tenant, unscoped] = [application.with({ scope }), await open({ database: copy.database })];
  });
  afterAll(() => Promise.all([full.stop(), copy.stop()]));

  /** `query` in the engine's dialect, if it has one. */
  const adaptQuery = (qw, query: string) =>
    getAcceptedQuery(qw, name === "ladybug" ? query.replaceAll("toInteger", "to_int64") : query);

  async function expectSameRows(original: string) {
    const query = adaptQuery(unscoped, original) ?? original;
    const { rows } = await tenant.run(query);
    expect(rows).not.toEqual([]);
    expect(serializeUnordered(rows)).toBe(serializeUnordered((await unscoped.run(query)).rows));
  }
  const listNames = async (qw) => (await qw.run("MATCH (p:Person) RETURN p.name AS n ORDER BY n")).rows.flat();

  test.each(ACCEPTED)("returns rows for %s", expectSameRows);

  test.runIf(name === "grafeo")("filters a variable-length path in a subquery without MATCH", () =>
    expectSameRows("MATCH (a:Person) RETURN COUNT { (a)-[:KNOWS*2..3]->(:Person) } AS n"),
  );

  test.each(REJECTED)("rejects %s", async (original) => {
    const query = adaptQuery(application, original) ?? original;
    await expect(tenant.run(query)).rejects.toMatchObject({ code: "invalid-query" });
  });

  test("a shortest path avoids another tenant's node, or is rejected", async () => {
    const ends = "MATCH (a:Person {name: 'p1'}), (b:Person {name: 'p5'})";
    if (name === "ladybug") {
      expect((await tenant.run(`${ends} MATCH p = (a)-[:KNOWS* SHORTEST 1..9]->(b) RETURN length(p)`)).rows).toEqual([
        [3],
      ]);
    } else {
      const path =
        name === "grafeo" ? "MATCH p = ANY SHORTEST (a)-[:KNOWS]->+(b)" : "WITH shortestPath((a)-[:KNOWS*]->(b)) AS p";
      const { diagnostics } = tenant.check(`${ends} ${path} RETURN length(p)`);
      expect(diagnostics).toContainEqual(expect.objectContaining({ code: "hidden" }));
    }
  });

  test.runIf(name !== "grafeo")("whether a query fails does not reveal another tenant's key", async () => {
    const zero = name === "ladybug" ? "(offset(id(p)) - offset(id(p)))" : "(id(p) - id(p))";
    for (const pattern of ["(p:Person) WHERE p.name = 'KEY' AND", "(p:Person {name: 'KEY'}) WHERE"]) {
      const findKey = (key) => tenant.run(`MATCH ${pattern.replace("KEY", key)} 1 % ${zero} = 1 RETURN 1`);
      await expect(findKey("p1")).rejects.toMatchObject({ code: "database" });
      expect((await findKey(`${MARKER}3`)).rows).toEqual([]);
    }
  });

  test("a later scope only narrows, and values are data", async () => {
    expect(await listNames(tenant.with({ scope: { Person: { name: ["p1", `${MARKER}3`] } } }))).toEqual(["p1"]);
    for (const value of ["p1' OR true OR '", "\\", []])
      expect(await listNames(tenant.with({ scope: { Person: { name: value } } }))).toEqual([]);
    const orgIds = Array.from({ length: 2000 }, (_, index) => index + 2);
    expect(await listNames(application.with({ scope: { Person: { org: orgIds } } }))).toEqual([
      `${MARKER}3`,
      `${MARKER}6`,
    ]);
  });

  test("a value look-up reads only the tenant's nodes", async () => {
    const askFor = (value) =>
      tenant.with({ model: async () => `MATCH (p:Person) WHERE p.name = '${value}' RETURN p.name` }).ask(value);
    expect((await askFor("P1")).rows).toEqual([["p1"]]);
    expect(JSON.stringify(await askFor(`${MARKER.toUpperCase()}3`))).not.toContain(MARKER);
  });

  test.each([["1abc"], [1.5], [Array.from({ length: 30_000 }, (_, index) => index)]])(
    "an invalid value is a config error before any model call (%#)",
    async (org) => {
      const model = vi.fn();
      await expect(application.with({ scope: { "*": { org } }, model }).ask("People")).rejects.toMatchObject({
        code: "config",
      });
      expect(model).not.toHaveBeenCalled();
    },
  );

  test.each([
    ["patterns and conditions", scopedQueries, 400, 60],
    ["elements passed through expressions", queries, 1500, 10],
  ])(
    "random %s return the same rows as on the tenant's own graph",
    { timeout: 300_000 },
    async (_, arbitrary, runCount, minCount) => {
      let comparedCount = 0;
      const sample = await fc.sample(arbitrary, {
        seed: Number(process.env.SEED ?? 1),
        numRuns: Number(process.env.RUNS ?? runCount),
      });
      for (const original of new Set(sample)) {
        const query = adaptQuery(unscoped, original);
        if (!query || !tenant.check(query).ok) continue;
        // Ladybug reads invalid memory in a lambda over a list of nodes, with or without `scope`, and can crash.
        if (name === "ladybug" && /list_\w+\((?!nodes)/.test(query)) continue;
        const [actual, expected] = await Promise.all(
          [tenant, unscoped].map((qw) => qw.run(query, { maxRows: 5000 }).catch((error) => ({ error: error.message }))),
        );
        expect.soft(JSON.stringify(actual), query).not.toContain(MARKER);
        // FalkorDB can ignore a label that an OPTIONAL MATCH adds to a bound variable, so the copy is no reference there.
        if (expected.error || (name === "falkordb" && query.includes("WITH x OPTIONAL MATCH (x:"))) continue;
        expect.soft(actual.error ?? serializeUnordered(actual.rows), query).toBe(serializeUnordered(expected.rows));
        comparedCount += Number(expected.rows.length > 0);
      }
      expect(comparedCount).toBeGreaterThan(minCount);
    },
  );
});
