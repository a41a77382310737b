// Compares the checks with Neo4j's own parser and semantic analysis, for Cypher 5 and 25.
import { isNotParamError, lintCypherQuery } from "@neo4j-cypher/language-support";
import { open } from "querywright";
import { expect, test } from "vitest";

const instances = {
  5: await open({ dialect: "neo4j", schema: { modes: ["CYPHER_5"] } }),
  25: await open({ dialect: "neo4j" }),
};

function listNeo4jErrors(query, version) {
  const { diagnostics } = lintCypherQuery(query, { defaultLanguage: `CYPHER ${version}` });
  return diagnostics.filter((diagnostic) => diagnostic.severity === 1 && isNotParamError(diagnostic));
}

const READS = [
  "MATCH (b:Bed) RETURN b NEXT MATCH (b)-->(p) RETURN p.name AS name",
  "RETURN 1 AS a UNION RETURN 2 AS a NEXT RETURN a UNION ALL RETURN a",
  "WHEN $dry THEN RETURN 1 AS a WHEN false THEN { RETURN 2 AS b NEXT RETURN b AS a } ELSE RETURN 3 AS a",
  "WHEN true THEN RETURN 1 AS a ELSE RETURN 2 AS b",
  "MATCH (b) WHEN true THEN RETURN b",
  "MATCH (b) CALL (b) { WHEN b.size > 1 THEN RETURN 1 AS a } RETURN a",
  "MATCH (b) WHERE EXISTS { WHEN b.dry THEN MATCH (b)-->(p) RETURN p } RETURN b",
  "{ RETURN 1 AS a UNION RETURN 2 AS a } UNION ALL { RETURN 3 AS a }",
  "MATCH (b) LET area = b.width * b.depth FILTER area > 2 RETURN area",
  "MATCH (b) WITH b WHERE b.dry WHERE b.size > 1 RETURN b",
  "FOR n IN [1, 2] RETURN n",
  "FOR n IN [1, 2] WITH ORDINALITY i RETURN n",
  "MATCH (b) RETURN b.soil AS soil, count(*) AS beds GROUP BY soil",
  "MATCH (p:Plant) SEARCH p IN (VECTOR INDEX leaves FOR [1, 2] WHERE p.height > 1 LIMIT 3) SCORE AS s RETURN p, s",
  "WITH vector([1, 2], 2, INT8) AS v RETURN vector_distance(v, v, COSINE) AS d, vector_norm(v, MANHATTAN) AS n",
  "CYPHER 25 RETURN $v IS :: VECTOR<FLOAT32>(2) AS a",
  "RETURN allReduce(total = 0, n IN [1, 2] | total + n, total < 9) AS a",
  "MATCH (b) WITH ALL b RETURN ALL b.size",
  "WITH [true] AS all RETURN all, all(n IN all WHERE n) AS a",
  "UNWIND [1] AS n RETURN count(ALL n)",
  "RETURN 1 IS :: INTEGER | FLOAT AS a, [n IN [1] WHERE n IS :: INT | STRING | n] AS b",
  "RETURN 1 IS :: INTEGER! LIST AS a, 1 IS :: ANY PROPERTY VALUE AS b, 1 IS :: TIME WITH TIME ZONE AS c",
  "WITH 1 AS n WHERE n IS :: SIGNED INTEGER WITH n RETURN n IS :: ANY<INT | FLOAT> AS a",
  "RETURN CASE $n WHEN IS NOT NULL, IS TYPED INT | FLOAT THEN 1 WHEN STARTS WITH 'a', =~ 'b' THEN 2 END AS a",
  "RETURN normalize('a', NFKC) AS a, Infinity AS b, -Inf AS c, NaN AS d",
  "MATCH (b:$($label))-[:$any(['IN'])]->() RETURN b",
  "CYPHER 25 MATCH (b) WHERE b:$all(['Bed']) RETURN b",
  "MATCH (b) WHERE b IS NOT LABELED Bed AND PROPERTY_EXISTS(b, soil) RETURN b",
  "MATCH p = ACYCLIC (a)-->+(b) RETURN p",
  "MATCH p = SIMPLE (a)-->+(b) RETURN p",
  "CYPHER 25 MATCH p = SHORTEST $count (a)-->+(b) RETURN COUNT { ANY SHORTEST (a)-->+() } AS n",
  "CYPHER 25 RETURN 1 AS a NEXT RETURN a",
  "CYPHER 5 RETURN 1 AS a NEXT RETURN a",
];

test.each(READS)("agrees with Neo4j on %s", { timeout: 120_000 }, (query) => {
  for (const [version, qw] of Object.entries(instances)) {
    const errors = listNeo4jErrors(query, version).map((error) => error.message);
    const { ok, fixed, diagnostics } = qw.check(query);
    expect.soft(ok, `Cypher ${version}: ${errors} ${diagnostics[0]?.message}`).toBe(errors.length === 0);
    if (fixed) expect.soft(listNeo4jErrors(fixed, version), fixed).toEqual([]);
  }
});

test.each([
  "WHEN true THEN CREATE (b)",
  "WHEN true THEN RETURN 1 AS a ELSE { MATCH (b) SET b.a = 1 RETURN 1 AS a }",
  "{ MATCH (b) DETACH DELETE b }",
  "MATCH (b) RETURN b NEXT DELETE b",
  "MATCH (b) SEARCH b IN (VECTOR INDEX leaves FOR [1] LIMIT 1) REMOVE b.a",
  "MATCH (all) WITH all DELETE [all][0]",
  "MATCH (b) WHERE b.a IS :: INTEGER | FLOAT SET b.a = 1",
])("refuses the write %s", (query) => {
  expect([5, 25].map((version) => listNeo4jErrors(query, version).length)).toContain(0);
  for (const qw of Object.values(instances)) expect(qw.check(query).ok).toBe(false);
});

test("accepts a full-text SEARCH, which is newer than the parser's semantic analysis", () => {
  const query =
    "MATCH (p) SEARCH p IN (FULLTEXT INDEX notes FOR 'rust' WITH ANALYZER 'english' SKIP 1 LIMIT 3) RETURN p";
  expect(instances[25].check(query).ok).toBe(true);
});

test.each([
  "MATCH (b:Bed) SEARCH b IN (VECTOR INDEX leaves FOR [1] LIMIT 1) RETURN b.size",
  "MATCH (b:Bed&$('Sec' + 'ret')) RETURN b.size",
  "{ MATCH (b:Bed) RETURN b }",
  "MATCH (b:Bed) RETURN b NEXT RETURN b",
  "MATCH (b:Bed) LET copy = b RETURN properties(copy)",
  "MATCH (b:Bed) RETURN PROPERTY_EXISTS(b, code)",
])("`hide` refuses %s", async (query) => {
  const nodes = [{ label: "Bed", properties: { size: "INTEGER", code: "STRING" } }, { label: "Secret" }];
  const qw = await open({ dialect: "neo4j", schema: { nodes }, hide: ["Secret", "Bed.code"] });
  expect(qw.check(query).diagnostics.map(({ code }) => code)).toContain("hidden");
});
