// Verifies the checker's and the prompt's dialect facts against each real engine.
import { open } from "querywright/graph";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { realEngines } from "../graphs/databases.ts";
import { getAcceptedQuery, startWithGraph } from "./graph.ts";

/** Written for one engine or none; each must be valid or fixable on all three, and return these values. */
const PORTABLE: [string, unknown[]][] = [
  ["MATCH (c:company)-[:works_at]->(p) WHERE p.Age != 5 RETURN p.name", ["Ann", "Cy"]],
  ["MATCH (p:Person) // it's\nWHERE p.age BETWEEN 4 AND 5 AND p.name NOT IN ('Ann') RETURN p.name", ["Bob"]],
  ["MATCH (p:Person WHERE p.name LIKE 'B%') RETURN p.name || 's' || '''' -- plural\n", ["Bobs'"]],
  ["MATCH (p:Person) WHERE EXISTS { (p)-[:OWES]->() } RETURN upper(p.name)", ["BOB"]],
  ["MATCH (p:Person) WHERE NOT exists((p)-[:LINK]->()) AND exists(p.age) RETURN toString(p.age)", ["6"]],
  ["MATCH (p:Person) RETURN size((p)-[:KNOWS]->()) AS n, p.name", [1, 1, 2]],
  ["MATCH (p:Person) WITH p, COUNT { MATCH (p)-[:KNOWS]->(q) WHERE q.age > 4 } AS n RETURN n, p", [0, 1, 2]],
  ["MATCH (p:Person) RETURN CASE WHEN (p)-[:OWES]->() THEN 1 ELSE 0 END", [0, 0, 1]],
  ["MATCH (:Person {name: 'Bob'})-[:KNOWS]->{2}(q) RETURN q.name", ["Ann"]],

  ["MATCH (n IS City)--() RETURN DISTINCT n.name", ["Oslo"]],
  ["MATCH (n) WHERE n:City OR n:Company RETURN labels(n)[0]", ["City", "Company"]],
  ["MATCH (:Person {name: 'Bob'})-[r]->(:Person) WHERE r:OWES RETURN count(r)", [1]],
  ["FOR x IN [1, 2, 3] LET y = x * 2 FILTER 2 < y < 6 RETURN y", [4]],
  ["WITH [1, 2, 3] AS all UNWIND [x IN all WHERE x > 1 | x * 2] AS order RETURN order", [4, 6]],
  ["MATCH (p:Person)-[:KNOWS]->() WITH p.name AS name, count(*) AS n WHERE count(*) > 1 RETURN name", ["Ann"]],
  ["MATCH (p:Person) RETURN p.age ORDER BY p.age DESCENDING NULLS LAST LIMIT 1 OFFSET 1", [5]],
  ["MATCH (p:Person {name: 'Ann'}) WITH p {.name, n: 1} AS m RETURN m.name", ["Ann"]],
  ["RETURN round(10 / 3.0, 1) * 10", [33]],
  ["RETURN date('2020-03-01').month", [3]],
  ["RETURN substring('abc', 0, 2)", ["ab"]],
];

/** Each succeeds on some engines and not on others, and `ok` must say which. */
const ENGINE_SPECIFIC = `MATCH (a:Person|City) RETURN count(*)
  MATCH (a IS !Person) RETURN count(*)
  MATCH (a) WHERE a IS LABELED Person RETURN count(*)
  MATCH ()-[:KNOWS|:OWES]->() RETURN count(*)
  MATCH ()-[:KNOWS*1..50]->(:City) RETURN count(*)
  MATCH ((a)-[:KNOWS]->(b)){1,2} RETURN count(*)
  MATCH p = ANY SHORTEST (a:Person)-[]->+(b:City) RETURN length(p)
  MATCH p = (a:Person)-[* SHORTEST 1..3]->(b:City) RETURN length(p)
  MATCH p = shortestPath((a:Person)-[*]->(b:City)) RETURN length(p)
  MATCH (a:Person), (b:City) RETURN length(shortestPath((a)-[*]->(b)))
  MATCH (a:Person)<-->(b) RETURN count(*)
  MATCH (a:Person)->(b) RETURN count(*)
  MATCH (a:Person) WHERE (a)-[:LINK]->(c) RETURN a.name
  MATCH (a:Person) WHERE size((a)-->()) > 1 AND false RETURN a.name, [(a)-->(c) | c.name]
  MATCH (a:Person) RETURN [(a)-->(c) | c.name]
  MATCH (a:Person) RETURN VALUE { MATCH (a)-->(c) RETURN count(c) }
  MATCH (a:Person) RETURN a.*
  MATCH (a:Person) CALL { WITH a MATCH (a)-->(b) RETURN b } RETURN b.name
  MATCH (a:Person) CALL (a) { MATCH (a)-->(b) RETURN b } RETURN b.name
  MATCH (a:Person) WITH a ORDER BY a.age RETURN a.name
  MATCH (a:Person) WITH a.name AS n WHERE a.age > 4 RETURN n
  MATCH (a:Person) WITH *, 1 AS x RETURN x
  MATCH (a:Person) RETURN a.age AS g, count(*) AS n GROUP BY g HAVING n > 0
  MATCH (a:Person) RETURN DISTINCT a.name ORDER BY a.age
  MATCH (a:Person) RETURN a.name ORDER BY a
  MATCH (a:Person) RETURN collect(a.name)[1]
  OPTIONAL MATCH (a:Person) MATCH (a)-->(b) RETURN count(*)
  RETURN reduce(s = 0, x IN [1, 2] | s + x)
  RETURN 'ab' =~ 'a.'
  RETURN 5 & 1
  RETURN CAST(1 AS STRING)
  RETURN datetime()
  RETURN 1 AS a UNION RETURN 2 AS b
  RETURN 1 AS a EXCEPT RETURN 2 AS a
  RETURN 1 AS a LIMIT 1 + 1
  RETURN 1 AS é
  RETURN 'a\\db'
  CALL db.labels()`.split(/\n */);

const TOPICS = "pagerank, betweenness, communities, connected components, shortest path, reachable, similarity";

describe.each(realEngines)("on %s", (name) => {
  let engine, qw;
  const prompts: string[] = [];
  beforeAll(async () => {
    engine = await startWithGraph(name, true);
    const model = async ({ messages }) => {
      prompts.push(messages.map(({ content }) => content).join("\n"));
      return "RETURN 1";
    };
    qw = await open({ database: engine.database, model });
  });
  afterAll(() => engine.stop());

  test.each(PORTABLE)("%s", async (original, expected) => {
    const query = getAcceptedQuery(qw, original);
    expect(query, JSON.stringify(qw.check(original))).toBeDefined();
    const { rows } = await qw.run(query);
    expect(rows.map(([value]) => value).sort(), query).toEqual(expected);
  });

  test.each(ENGINE_SPECIFIC)("ok only where it succeeds: %s", async (query) => {
    const succeeds = await engine.run(query).then(Boolean, () => false);
    expect(qw.check(query).ok).toBe(succeeds);
  });

  test("each algorithm in the prompt succeeds as its signature is written", async () => {
    await qw.translate(TOPICS);
    const signatures = [...prompts.join("\n").matchAll(/^((?:MATCH|CALL) .*): [A-Z][^:]*$/gm)].map((match) => match[1]);
    expect(signatures.length).toBeGreaterThanOrEqual(5);
    for (const signature of signatures) {
      const query = signature
        .replace(/Label\b(?!s)/g, "Person")
        .replaceAll("TYPE", "KNOWS")
        .replaceAll("weight", "since");
      expect((await qw.run(query)).rows, query).not.toEqual([]);
    }
  });
});
