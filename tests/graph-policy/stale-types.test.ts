// `hide` where relationships started to join other labels after the schema was read.
import { open } from "querywright/graph";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { getInsertKeyword, graphEngines, realEngines } from "../graphs/databases.ts";

const TABLES = `CREATE NODE TABLE Person(name STRING PRIMARY KEY); CREATE NODE TABLE Bank(name STRING PRIMARY KEY);
  CREATE NODE TABLE Secret(name STRING PRIMARY KEY);
  CREATE REL TABLE KNOWS(FROM Person TO Person, amount INT64); CREATE REL TABLE OWES(FROM Person TO Bank, amount INT64)`;
const NEW_ENDS = `ALTER TABLE OWES ADD FROM Person TO Person;
  ALTER TABLE KNOWS ADD FROM Person TO Secret; ALTER TABLE KNOWS ADD FROM Secret TO Person`;
const ANN = "(a:Person {name: 'Ann'})";

/** Ann knows Bob, owes Cy, and knows a secret node that knows Cy. */
const CASES: [hidden: string, query: string, rows: unknown[][]][] = [
  ["OWES", `MATCH ${ANN}-[r]->(b:Person) RETURN b.name, r.amount`, [["Bob", 1]]],
  ["OWES", `MATCH ${ANN}-[]->(b:Person) RETURN b.name`, [["Bob"]]],
  ["OWES", `MATCH ${ANN}-->(b:Person) RETURN b.name`, [["Bob"]]],
  ["OWES", `MATCH (b:Person)<--${ANN} RETURN b.name`, [["Bob"]]],
  ["OWES", `MATCH ${ANN}-[]-(b:Person) RETURN b.name`, [["Bob"]]],
  ["OWES", "MATCH (c:Person {name: 'Cy'}) OPTIONAL MATCH (c)<-[]-(b:Person) RETURN c.name, b.name", [["Cy", null]]],
  [
    "OWES.amount",
    `MATCH ${ANN}-[r]->(b:Person) RETURN b.name AS n, r.amount ORDER BY n`,
    [
      ["Bob", 1],
      ["Cy", null],
    ],
  ],
  ["OWES.amount", `MATCH ${ANN}-[{amount: 99}]->(b:Person) RETURN b.name`, []],
  ["Secret", `MATCH ${ANN}-[:KNOWS]->(b) RETURN b.name`, [["Bob"]]],
  ["Secret", `MATCH ${ANN}-[:KNOWS*1..2]->(b:Person) RETURN b.name`, [["Bob"]]],
  ["Secret.name", `MATCH ${ANN}-[:KNOWS]->(b) RETURN count(*), count(b.name)`, [[2, 1]]],
];

describe.each(realEngines)("on %s", (name) => {
  let engine, stale;
  beforeAll(async () => {
    engine = await graphEngines[name]();
    const create = getInsertKeyword(engine);
    if (name === "ladybug") await engine.run(TABLES);
    await engine.run(`${create} ${ANN}-[:KNOWS {amount: 1}]->(:Person {name: 'Bob'}), (:Person {name: 'Cy'}),
      (a)-[:OWES {amount: 99}]->(:Bank {name: 'First'}), (:Secret {name: 'zzz'})`);
    stale = await open({ database: engine.database });
    if (name === "ladybug") await engine.run(NEW_ENDS);
    await engine.run(`MATCH ${ANN}, (c:Person {name: 'Cy'}), (s:Secret)
      ${create} (a)-[:OWES {amount: 99}]->(c), (a)-[:KNOWS]->(s), (s)-[:KNOWS]->(c)`);
  });
  afterAll(() => engine.stop());

  test.each(CASES)("with %s hidden: %s", async (hidden, query, rows) => {
    const result = await stale.with({ hide: [hidden] }).run(query);
    expect(result.rows).toEqual(rows);
    expect(JSON.stringify(result)).not.toMatch(/OWES|Secret|_qw/);
  });

  test("a whole relationship does not show a hidden property", async () => {
    const { rows } = await stale.with({ hide: ["OWES.amount"] }).run(`MATCH ${ANN}-[r]->(:Person) RETURN r`);
    expect(rows.map(([relationship]) => relationship.properties)).toEqual([{ amount: 1 }]);
  });

  test("rejects a variable-length relationship with no type", () => {
    const { diagnostics } = stale.with({ hide: ["OWES"] }).check(`MATCH ${ANN}-[*1..2]->(b:Person) RETURN b.name`);
    expect(diagnostics).toMatchObject([{ code: "hidden" }]);
  });
});
