// A graph of two tenants that share nodes and relationships, a copy with one tenant's data, and random queries on them.
import * as fc from "fast-check";
import { type GraphEngineName, getInsertKeyword, graphEngines } from "../graphs/databases.ts";

/** Occurs in every string that is out of scope. The tenant's own codes are numbers, so a cast fails only on the others. */
export const MARKER = "withheld";

export const scope = {
  "*": { org: [1, 9] },
  Company: { $or: [{ owner: 1 }, { owner: null }] },
  City: {},
};

const DDL = `
  CREATE NODE TABLE Person(name STRING PRIMARY KEY, code STRING, org INT64);
  CREATE NODE TABLE Company(name STRING PRIMARY KEY, code STRING, org INT64, owner INT64);
  CREATE NODE TABLE City(name STRING PRIMARY KEY, code STRING);
  CREATE NODE TABLE Audit(name STRING PRIMARY KEY);
  CREATE REL TABLE KNOWS(FROM Person TO Person, code STRING);
  CREATE REL TABLE WORKS_AT(FROM Person TO Company, code STRING, role STRING, org INT64);
  CREATE REL TABLE IN_CITY(FROM Person TO City, FROM Company TO City, code STRING)`;

/** The variable, label, further properties, and whether the node is in scope. */
const NODES: [string, string, string, boolean][] = [
  ...[1, 2, 4, 5].map((id) => [`p${id}`, "Person", ", org: 1", true]),
  ["c1", "Company", ", org: 1, owner: 1", true],
  ["c2", "Company", ", org: 1", true],
  ["t1", "City", "", true],
  ["t2", "City", "", true],
  ["p3", "Person", ", org: 2", false],
  ["p6", "Person", ", org: 2", false],
  ["p7", "Person", "", false],
  ["c8", "Company", ", org: 1, owner: 2", false],
  ["c9", "Company", ", org: 2, owner: 1", false],
];
/** By type, the two ends. `!` marks a relationship whose own `org` is out of scope. */
const RELATIONSHIPS = {
  KNOWS: "p1-p2 p2-p4 p4-p5 p5-p1 p1-p3 p3-p5 p3-p6 p6-p2 p2-p7 p7-p1",
  WORKS_AT: "p1-c1 p2-c1 p4-c2 p5-c1-! p1-c8 p5-c8 p3-c1 p6-c9 p2-c9",
  IN_CITY: "p1-t1 p2-t1 c1-t1 c2-t2 p3-t1 p3-t2 p7-t2 c8-t2 c9-t1",
};

export async function startWithTenants(name: GraphEngineName, includeOthers: boolean) {
  const engine = await graphEngines[name]();
  const hasTables = engine.database.dialect === "ladybug";
  if (hasTables) await engine.run(DDL);
  const ownVariables = NODES.filter((node) => node[3]).map(([variable]) => variable);
  const elements = NODES.map(([variable, label, rest, isOwn]) => {
    const [text, code] = isOwn ? [variable, variable[1]] : [MARKER + variable[1], MARKER];
    return { isOwn, pattern: `(${variable}:${label} {name: '${text}', code: '${code}'${rest}})` };
  });
  elements.push({ isOwn: false, pattern: `(:Audit {name: '${MARKER}'})` });
  if (!hasTables) {
    // One label's condition holds, and the other's does not.
    elements.push({
      isOwn: false,
      pattern: `(:Person:Company {name: '${MARKER}', code: '${MARKER}', org: 1, owner: 2})`,
    });
    elements.push({ isOwn: false, pattern: `(p1)-[:KNOWS]->({name: '${MARKER}'})-[:KNOWS]->(p4)` });
  }
  for (const [type, pairs] of Object.entries(RELATIONSHIPS)) {
    for (const [from, to, isForeign] of pairs.split(" ").map((pair) => pair.split("-"))) {
      const isOwn = !isForeign && ownVariables.includes(from) && ownVariables.includes(to);
      const rest = type === "WORKS_AT" ? `, role: 'staff', org: ${isForeign ? 2 : 1}` : "";
      elements.push({ isOwn, pattern: `(${from})-[:${type} {code: '${isOwn ? from[1] : MARKER}'${rest}}]->(${to})` });
    }
  }
  // The tenant's relationships come first, so that they have the same ids in both copies.
  const getRank = ({ isOwn, pattern }) => (pattern.includes("-[") ? 2 - Number(isOwn) : 0);
  elements.sort((first, second) => getRank(first) - getRank(second));
  const patterns = elements.filter(({ isOwn }) => isOwn || includeOthers).map(({ pattern }) => pattern);
  await engine.run(`${getInsertKeyword(engine)} ${patterns.join(", ")}`);
  return engine;
}

const chooseOne = (text: string) => fc.constantFrom(...text.split(/\s*¦\s*/));
/** A template literal whose substitutions are generated. */
const cypher = (parts: TemplateStringsArray, ...substitutions: fc.Arbitrary<string>[]) =>
  fc.tuple(...substitutions).map((values) => parts.map((part, index) => part + (values[index] ?? "")).join(""));

const length = chooseOne("¦¦¦*1..2¦*0..1¦*2..3¦*1..1");
const generateHop = (from: string, to: string, variable = "") =>
  fc
    .tuple(
      chooseOne(`(1:Person)-[2:KNOWS§]->(3:Person)¦(1:Person)-[2:KNOWS§]-(3)¦(1:Person)-[2:WORKS_AT§]->(3:Company)¦
        (1:Person)-[2:WORKS_AT§]-(3)¦(1:Person)-[2:IN_CITY§]-(3)¦(1:Person)-[2:KNOWS|WORKS_AT§]->(3)¦(1:Person)-[2§]->(3:City)¦
        (1:Person)<-[2:KNOWS§]-()-[:IN_CITY]->(3:City)¦(1:Person)-[2§]->(3:Person|Company)`),
      variable ? fc.constant("") : length,
    )
    .map(([hop, repeat]) => hop.replace("1", from).replace("2", variable).replace("3", to).replace("§", repeat));

const condition = fc.oneof(
  chooseOne(`true¦a.name <> 'p2' OR true¦toInteger(b.code) > 1¦toInteger(a.code) = toInteger(b.code)¦b.code IS NULL OR a.code > '1'¦
    toInteger(b.code) = 1¦b.code = 1¦a.code IN [1, 2]¦toLower(b.name) CONTAINS '1'¦NOT a.name STARTS WITH 'p1'`),
  cypher`${chooseOne("¦NOT")} ${generateHop("a", "")}`,
  cypher`${chooseOne("¦NOT")} EXISTS { MATCH ${generateHop("a", "c")} WHERE toInteger(c.code) ${chooseOne("> 1¦= 4")} }`,
  cypher`COUNT { MATCH ${generateHop("a", "")} } > 1`,
);

export const scopedQueries = fc.oneof(
  cypher`MATCH ${generateHop("a", "b")} WHERE ${condition} RETURN ${chooseOne("a.name, b.name¦count(*)¦sum(toInteger(b.code))¦a")}`,
  cypher`MATCH (a:Person) OPTIONAL MATCH ${generateHop("a", "b")} WHERE ${condition} RETURN a.name, b.name`,
  cypher`MATCH ${generateHop("a", "b")} WITH ${chooseOne("a, b¦*¦DISTINCT a, b¦a, b, count(*) AS n")} WHERE ${condition} RETURN b.name`,
  cypher`MATCH ${generateHop("a", "b", "r")} ${chooseOne(`RETURN r.code¦WHERE r.code > '1' RETURN b.name¦WHERE r.code = 1 RETURN b.name¦
    WITH toInteger(r.code) AS n WHERE n = 1 RETURN n¦WITH r.code AS n WHERE toInteger(n) = 1 RETURN n¦
    WITH a.code AS n WHERE toInteger(n) = 1 RETURN n¦UNWIND [toInteger(b.code)] AS n RETURN n¦RETURN endNode(r).name`)}`,
  cypher`MATCH p = ${generateHop("", "")} RETURN ${chooseOne("length(p)¦[n IN nodes(p) | n.name]¦properties(nodes(p), 'name')")}`,
  cypher`MATCH (a:Person) RETURN a.name, ${fc.oneof(
    cypher`COUNT { MATCH ${generateHop("a", "")} }`,
    cypher`[${generateHop("a", "b")} | b.name]`,
    cypher`size(${generateHop("a", "")})`,
  )} AS out`,
  cypher`MATCH (a:Person) CALL { WITH a MATCH ${generateHop("a", "b")} RETURN b.name AS out } RETURN a.name, out`,
  cypher`MATCH (a:${chooseOne("Person¦Company¦Person|City")}) RETURN a.name AS n UNION MATCH ${generateHop("", "b")} RETURN b.name AS n`,
);
