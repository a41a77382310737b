// Random queries that bind `x`, pass it along, and then use it.
import * as fc from "fast-check";

const chooseOne = (text: string) => fc.constantFrom(...text.split(/\s*¦\s*/));
const joinParts = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(" "));
const chooseWeighted = (usual: string, rare: string) =>
  fc.oneof({ arbitrary: chooseOne(usual), weight: 3 }, chooseOne(rare));

const label = chooseWeighted(
  ":Person¦:Person¦:Company¦:City¦",
  ":Staff¦:Secret¦:Person|City¦ IS !Person¦:Person:Company¦:%",
);
const type = chooseWeighted(":KNOWS¦:WORKS_AT¦:LINK¦", ":OWES¦:KNOWS|LINK¦:KNOWS|WORKS_AT¦:!KNOWS");
const length = chooseWeighted("", "*1..2¦*0..1¦*2..2¦*1..1");

function generateHop(from: string, variable: string, to: string) {
  return fc
    .tuple(label, type, length, label, chooseWeighted("-§->", "<-§-¦-§-"))
    .map(([a, t, n, b, arrow]) => `(${from}${a})${arrow.replace("§", `[${variable}${t}${n}]`)}(${to}${b})`);
}

const source = fc.oneof(
  label.map((labelText) => `MATCH (x${labelText})`),
  chooseOne(
    "MATCH (x:Person)¦MATCH (x:Company)¦MATCH (x:Staff) WHERE size(labels(x)) = 1¦MATCH (:Person)-[x:KNOWS]->()",
  ),
  chooseOne(
    "MATCH (:Person)-[x:WORKS_AT]->()¦MATCH x = (:Person)-[:WORKS_AT]->()¦MATCH x = (:Person)-[:KNOWS*1..2]->()",
  ),
  joinParts(
    chooseOne("MATCH¦MATCH¦OPTIONAL MATCH"),
    fc.oneof(generateHop("x", "", "y"), generateHop("y", "", "x"), generateHop("y", "x", "")),
  ),
  generateHop("", "", "").map((path) => `MATCH x = ${path}`),
  generateHop("", "", "").map((path) => `MATCH (y:Person) (${path}){1,2} (x:City)`),
  generateHop("y", "", "x").map((path) => `MATCH ANY SHORTEST ${path}`),
  chooseOne("UNWIND [0, 6, 7] AS x¦MATCH (y:Person) WITH y.age + 2 AS x¦MATCH (y:City) WITH id(y) + 2 AS x"),
);

const wrappingExpression =
  chooseOne(`x¦[x]¦collect(x)¦head(collect(x))¦coalesce(null, x)¦CASE WHEN true THEN x END¦[x][0]¦[x][1]¦
  CASE WHEN false THEN 'a' ELSE x END¦[x, 'a']¦[x] + [x]¦{a: x}¦{a: x}.a¦nodes(x)¦relationships(x)¦startNode(x)¦
  endNode(x)¦min(x)¦last(x)¦reverse(x)¦[i IN x | i]¦[i IN [x] | i]¦x[0..2]¦list_filter([x], i -> true)¦id(x)¦
  reduce(a = null, i IN [x] | i)¦last([x])¦[(x)--(i) | i]¦[(x)-[:KNOWS]-(i) | i]`);

const step = fc.oneof(
  wrappingExpression.map((value) => `WITH ${value} AS v WITH v AS x`),
  wrappingExpression.map((value) => `WITH ${value} AS v UNWIND v AS w WITH w AS x`),
  chooseOne(`WITH x¦WITH *¦WITH DISTINCT x¦WITH x, count(*) AS n WITH x¦RETURN x NEXT¦LET v = x RETURN v AS x NEXT¦
    CALL { WITH x RETURN x AS v } WITH v AS x¦CALL (x) { WITH 1 AS one MATCH (x) RETURN x AS v } WITH v AS x¦
    CALL { MATCH (x) RETURN x AS v } WITH v AS x¦CALL (x) { RETURN 1 AS v UNION MATCH (x) RETURN count(x) AS v } WITH v AS x¦
    CALL { MATCH (v:City) RETURN v UNION MATCH (v:Person) RETURN v } WITH v AS x¦WITH 1 AS one MATCH (x)¦
    MATCH (x) WITH x¦MATCH (x:Company)¦MATCH (x:Person)¦MATCH (v)-[x]->() WITH v AS x¦
    MATCH (v:Company) WITH v AS x WHERE x.ssn > 'p'¦MATCH (v:City) WITH v WHERE EXISTS { MATCH (x)-[:LINK]->(v) } WITH v AS x`),
  joinParts(
    chooseOne("WITH x MATCH¦WITH x OPTIONAL MATCH"),
    generateHop("x", "", "v"),
    chooseOne("WITH v AS x¦WITH x"),
  ),
  joinParts(chooseOne("WITH x WHERE¦WITH x WHERE NOT"), generateHop("x", "", "")),
  chooseOne("WITH x WHERE x.ssn > 'p'¦WITH x WHERE x.note > 'p'¦WITH x WHERE x:Person¦WITH x MATCH (x {ssn: 'zzz1'})"),
);

const use = fc.oneof(
  chooseOne(
    "x¦x.name¦x.name¦x.ssn¦x.note¦x.since¦count(x)¦count(*)¦[i IN x | i.name]¦[i IN x | i.ssn]¦[i IN x | i.note]",
  ),
  chooseOne(`x['ssn']¦x['s' + 'sn']¦x {.*}¦x {.name}¦x {.ssn}¦properties(x)¦keys(x)¦labels(x)¦type(x)¦toString(x)¦toJSON(x)¦
    CAST(x AS STRING)¦size(x)¦length(x)¦'' + x¦x.SSN¦properties(x, 'ssn')¦properties(x, 'name')¦struct_extract(x, 'ssn')¦
    outdegree(x)¦x IS NULL¦x = x¦property_exists(x, 'ssn')¦exists(x.ssn)¦x[0].name¦x[1].ssn¦typeof(x)¦
    x.code¦x._label¦COUNT { MATCH (x)--() }¦COUNT { MATCH (x)-[:KNOWS]-() }¦COUNT { MATCH (x)-[:LINK]-() }¦
    [i IN nodes(x) | i.name]¦[i IN relationships(x) | i.name]¦[i IN relationships(x) | i.ssn]¦keys(head(x))`),
);

export const queries = joinParts(
  source,
  fc.array(step, { maxLength: 2 }).map((steps) => steps.join(" ")),
  fc.oneof({ arbitrary: use.map((value) => `RETURN ${value} AS out`), weight: 20 }, chooseOne("RETURN *¦RETURN x.*")),
);
