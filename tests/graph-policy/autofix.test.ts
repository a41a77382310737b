// Differential test: a fixed query returns the same rows as the original does on an engine that supports it.
import { open } from "querywright/graph";
import { afterAll, beforeAll, expect, test } from "vitest";
import { realEngines } from "../graphs/databases.ts";
import { startWithGraph } from "./graph.ts";

const PERSON = "MATCH (p:Person)";
const OPTIONAL = `${PERSON} OPTIONAL MATCH (p)-[r:OWES]->(q:Person)`;

/** By the engine on which they are native. Each must have a fix on another engine. */
const FIXED = {
  falkordb: [
    "RETURN ['a', 'b', 'c'][0], ['a', 'b', 'c'][-1]",
    "RETURN substring('abcdef', 0, 2)",
    `${OPTIONAL} RETURN p.name, q:Person`,
    `${OPTIONAL} RETURN p.name, labels(q)[0]`,
    `${OPTIONAL} RETURN p.name, type(r)`,
    `${OPTIONAL} WITH p, q AS other WHERE other:Person RETURN p.name`,
    "MATCH (n) WHERE 'City' IN labels(n) RETURN n.name",
    `${PERSON} RETURN p.name, size((p)-[:OWES]->())`,
    `${PERSON} RETURN size((p)-[:OWES]->())`,
    `${PERSON} RETURN p.name, size([(p)-[:KNOWS]->(q) WHERE q.age > 4 | q])`,
    `${PERSON} WHERE NOT (p)-[:OWES]->() RETURN p.name`,
    `${PERSON} WHERE exists(p.age) RETURN toString(p.age), toFloat(p.age) / 2`,
    `${PERSON} RETURN p {a: 1, .name}, p['age']`,
    `${PERSON} WHERE 4 < p.age <= 5 RETURN p.name`,
    `${PERSON} WHERE p.age<-1 + 6 RETURN p.name // comment`,
    `${PERSON} RETURN p.name ORDER BY p.age DESCENDING LIMIT 1`,
    "MATCH (:Person {name: 'Bob'})<-[:KNOWS]->(q) RETURN q.name",
    "MATCH (:Person {name: 'Bob'})-[:KNOWS|:OWES]->(q) RETURN q.name",
    "MATCH (:Person {name: 'Ann'})-[:KNOWS*]-(q) RETURN DISTINCT q.name",
    "RETURN [x IN [1, null, 3] WHERE x > 1 | x * 2], [x IN [1, 2] WHERE x > 5]",
    "RETURN round(2.5), round(-2.5), round(0.49)",
    "RETURN date('2020-03-01').year, date('2020-03-01').month, date('2020-03-01').day",
    "WITH 2 AS x RETURN x",
  ],
  grafeo: [
    `${PERSON} WHERE p.age != 5 RETURN p.name -- comment`,
    `${PERSON} RETURN p.name || '-' || p.name, 'it''s', 0x1F`,
    `${PERSON} WHERE p.name LIKE '%' RETURN p.name`,
    `${PERSON} WHERE p.name LIKE 'A%' OR p.name LIKE '%o%' OR p.name LIKE 'cy' RETURN p.name`,
    `${PERSON} RETURN CAST(p.age AS STRING), CAST(p.age AS FLOAT) / 2, CAST('7' AS INTEGER)`,
    `${PERSON} RETURN lower(p.name), upper(p.name), char_length(p.name), power(p.age, 2), ceiling(p.age / 2e0)`,
    `${PERSON} RETURN size(collect_list(p.name)), stddev_samp(p.age)`,
    `${PERSON} RETURN p.name, COUNT { MATCH (p)-[:KNOWS]->(q) WHERE q.age > 5 }`,
    `${PERSON} WHERE NOT EXISTS { (p)-[:OWES]->() } RETURN p.name`,
    `${PERSON} RETURN p.name, EXISTS { MATCH (p)-[:OWES]->() }`,
    `${PERSON} OPTIONAL MATCH (p)-[:KNOWS]->(q WHERE q.age > 5) RETURN p.name, q.name`,
    `${OPTIONAL} FILTER q.age > 1 RETURN p.name`,
    `${OPTIONAL} MATCH (p)-[:LINK]->(t:City) RETURN p.name, q.name`,
    `${OPTIONAL} RETURN q.age AS age ORDER BY age DESC NULLS LAST LIMIT 1`,
    `${OPTIONAL} RETURN q.age AS age ORDER BY age NULLS FIRST OFFSET 2 LIMIT 1`,
    `${PERSON}-[:KNOWS]->() RETURN p.name AS name, count(*) AS n GROUP BY name`,
    `${PERSON} CALL (p) { MATCH (p)-[:KNOWS]->(q) RETURN q.name AS name } RETURN p.name, name`,
    "MATCH (:Person {name: 'Bob'})-[:KNOWS]->{1,2}(q) RETURN q.name",
    "MATCH (:Person {name: 'Bob'})->(q IS Person) RETURN q.name",
    "MATCH (n) WHERE n IS LABELED City RETURN n.name",
    "FOR x IN [1, 2, 3] LET y = x * 2 FILTER y > 2 RETURN y",
    "RETURN DATE '2020-03-01'",
    "MATCH t = shortestPath((:Person {name: 'Bob'})-[:KNOWS*]->(:Person {name: 'Ann'})) RETURN length(t)",
  ],
  ladybug: [
    "RETURN round(10 / 3.0, 2), round(-2.675, 2), round(1.005, 2)",
    `${PERSON} RETURN lcase(p.name), to_string(p.age), to_double(p.age), ifnull(p.age, 0)`,
    "MATCH t = (:Person {name: 'Bob'})-[:KNOWS]->() RETURN size(rels(t))",
    "MATCH (n:City|Company) RETURN n.name",
  ],
};

/** The obvious fix would change these results on some engine. */
const INEXACT = {
  falkordb: [
    "WITH ['a', 'b', 'c'] AS l RETURN l[0], l[2]",
    "WITH ['a', 'b', 'c'] AS l RETURN l[0], l[size(l) - 1]",
    "WITH ['a', 'b', 'c'] AS l RETURN l[0], l[1..3]",
    "RETURN substring('abcdef', 0, 2), substring('abcdef', 2, 2)",
    "RETURN toString(true)",
    "RETURN split('a,,b', ',')",
    "RETURN toBoolean('t')",
    `${OPTIONAL} RETURN p.name, q {.name}`,
  ],
  grafeo: ["RETURN 1 || 2", "RETURN 'a' || 1.5", "RETURN CAST(1.5 AS STRING)"],
  ladybug: ["RETURN CAST(1.7 AS INT64)", "RETURN to_string(true)", "RETURN string_split('a,,b', ',')"],
};

const engines = {};
const instances = {};
beforeAll(async () => {
  for (const name of realEngines) {
    engines[name] = await startWithGraph(name, true);
    instances[name] = await open({ database: engines[name].database });
  }
});
afterAll(() => Promise.all(realEngines.map((name) => engines[name].stop())));

const readRows = async (name: string, query: string) =>
  (await instances[name].run(query)).rows.map((row) => JSON.stringify(row)).sort();

/** Compares each fix of `query` with its rows on `source`. */
async function compareFixes(source: string, query: string, isFixRequired: boolean) {
  const targets = realEngines.filter((name) => name !== source && !instances[name].check(query).ok);
  const fixes = targets.map((name) => [name, instances[name].check(query).fixed]).filter(([, fixed]) => fixed);
  expect(isFixRequired ? fixes : targets).not.toEqual([]);
  for (const [name, fixed] of fixes) {
    expect.soft(await readRows(name, fixed), `${name}: ${fixed}`).toEqual(await readRows(source, query));
  }
}

const listCases = (table: object) =>
  Object.entries(table).flatMap(([source, queries]) => queries.map((query) => [source, query]));

test.each(listCases(FIXED))("is fixed exactly from %s: %s", (source, query) => compareFixes(source, query, true));
test.each(listCases(INEXACT))("has no inexact fix from %s: %s", (source, query) => compareFixes(source, query, false));
