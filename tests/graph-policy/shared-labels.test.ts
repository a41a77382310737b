// `hide` where the schema does not show that a hidden label shares nodes with a visible one.
import { open } from "querywright/graph";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { getInsertKeyword, graphEngines } from "../graphs/databases.ts";

const ANN = "(a:Person {name: 'Ann'})";

/** Ann knows Bob and a witness, and the witness knows Cy. */
const CASES: [query: string, rows: unknown[][], dialect?: string][] = [
  ["MATCH (p:Person) RETURN count(p)", [[1503]]],
  ["MATCH (:Person) RETURN count(*)", [[1503]]],
  ["MATCH (p:Person) WHERE p.name = 'zzz' OR p.name = 'Cy' RETURN p.name", [["Cy"]]],
  ["MATCH (p:Person {name: 'zzz'}) RETURN p", []],
  [`MATCH ${ANN}-[:KNOWS]->(p:Person) RETURN p.name`, [["Bob"]]],
  [`MATCH ${ANN}-[:KNOWS]->(:Person)-[:KNOWS]->(p:Person) RETURN p.name`, []],
  [`MATCH ${ANN}-[:KNOWS*1..3]->(p:Person) RETURN p.name`, [["Bob"]]],
  [`MATCH t = ${ANN}-[:KNOWS*1..3]->(:Person) RETURN [n IN nodes(t) | n.name]`, [[["Ann", "Bob"]]]],
  ["MATCH (c:Person {name: 'Cy'}) OPTIONAL MATCH (c)<-[:KNOWS]-(p:Person) RETURN c.name, p.name", [["Cy", null]]],
  [`MATCH ${ANN} MATCH (a)-[:KNOWS]->(:Person) WITH a.name AS name MATCH (:Person {name: 'Cy'}) RETURN *`, [["Ann"]]],
  [`MATCH ${ANN} CALL { WITH a MATCH (a)-[:KNOWS]->(p:Person) RETURN p.name AS name } RETURN name`, [["Bob"]]],
  [
    "MATCH (p:Person {name: 'Cy'}) RETURN p.name AS n UNION MATCH (p:Person {name: 'zzz'}) RETURN p.name AS n",
    [["Cy"]],
  ],
  [`MATCH ${ANN} RETURN size((a)-[:KNOWS]->(:Person))`, [[1]], "falkordb"],
  [`MATCH ${ANN} RETURN size((a)-[:KNOWS*1..2]->(:Person))`, [[1]], "falkordb"],
  [`MATCH ${ANN} RETURN [(a)-[:KNOWS]->(p:Person) | p.name]`, [[["Bob"]]], "falkordb"],
  [`MATCH ${ANN} RETURN COUNT { MATCH (a)-[:KNOWS]->(:Person) }`, [[1]], "grafeo"],
  ["MATCH (p:Person) WHERE EXISTS { MATCH (p)<-[:KNOWS]-(:Person) } RETURN p.name", [["Bob"]], "grafeo"],
];

const FRIENDS = `MATCH ${ANN}-[:KNOWS]->(p:Person)`;
const MASKED: typeof CASES = [
  [
    `${FRIENDS} RETURN p.name, p.address ORDER BY p.name`,
    [
      ["Bob", "open"],
      ["zzz", null],
    ],
  ],
  [`${FRIENDS} WHERE p.address IS NULL RETURN p.name`, [["zzz"]]],
  [`${FRIENDS} WHERE p.address = 'zzz' OR (p).address = 'zzz' RETURN p.name`, []],
  [`${FRIENDS} RETURN count(*), count(p.address)`, [[2, 1]]],
  [`${FRIENDS} RETURN p.name ORDER BY coalesce(p.address, 'a')`, [["zzz"], ["Bob"]]],
  [`${FRIENDS} RETURN DISTINCT p.address ORDER BY p.address`, [["open"], [null]]],
  [
    `${FRIENDS} RETURN p.address, count(*) ORDER BY p.address`,
    [
      ["open", 1],
      [null, 1],
    ],
  ],
  [
    `${FRIENDS} RETURN p.address AS address, count(*) AS n ORDER BY address`,
    [
      ["open", 1],
      [null, 1],
    ],
  ],
  [`${FRIENDS} WITH collect(p) AS l UNWIND l AS q RETURN q.address AS x ORDER BY x`, [["open"], [null]]],
  [
    `MATCH t = ${ANN}-[:KNOWS]->(p:Person) RETURN [n IN nodes(t) | n.address] AS x ORDER BY p.name`,
    [[[null, "open"]], [[null, null]]],
  ],
  [
    `${FRIENDS} RETURN p{.address}, p['address'] ORDER BY p.name`,
    [
      [{ address: "open" }, "open"],
      [{ address: null }, null],
    ],
    "falkordb",
  ],
];

const REJECTED = {
  falkordb: [
    "MATCH (p:Person) WHERE (p)<-[:KNOWS]-(:Person) RETURN p.name",
    `MATCH ${ANN}, (c:Person {name: 'Cy'}) RETURN length(shortestPath((a)-[:KNOWS*]->(c)))`,
  ],
  grafeo: [`MATCH t = ANY SHORTEST ${ANN}-[:KNOWS]->{1,3}(c:Person) RETURN length(t)`],
};

describe.each(["falkordb", "grafeo"] as const)("on %s", (name) => {
  let engine, stale, sampled;
  beforeAll(async () => {
    engine = await graphEngines[name]();
    const create = getInsertKeyword(engine);
    await engine.run(`${create} ${ANN}-[:KNOWS]->(:Person {name: 'Bob', address: 'open'}), (:Person {name: 'Cy'}),
      (:Witness {name: 'zzz', address: 'zzz'})`);
    stale = await open({ database: engine.database });
    for (const label of ["Person", "Witness"]) {
      await engine.run(`UNWIND range(1, 1500) AS i ${create} (:${label} {name: 'other'})`);
    }
    await engine.run(`MATCH ${ANN}, (c:Person {name: 'Cy'})
      ${create} (a)-[:KNOWS]->(:Person:Witness {name: 'zzz', address: 'zzz'})-[:KNOWS]->(c)`);
    sampled = await open({ database: engine.database });
  });
  afterAll(() => engine.stop());

  test.each(CASES.filter(([, , only = name]) => only === name))("a hidden label: %s", async (query, rows) => {
    for (const qw of [sampled, stale]) {
      const result = await qw.with({ hide: ["Witness"] }).run(query);
      expect(result.rows).toEqual(rows);
      expect(JSON.stringify(result)).not.toMatch(/witness|_qw/i);
    }
  });

  test.each(REJECTED[name])("rejects %s", async (query) => {
    expect(sampled.check(query).ok).toBe(true);
    expect(sampled.with({ hide: ["Witness"] }).check(query).diagnostics).toMatchObject([{ code: "hidden" }]);
  });

  test.each(MASKED.filter(([, , only = name]) => only === name))(
    "a hidden property is null: %s",
    async (query, rows) => {
      for (const qw of [sampled, stale]) {
        const result = await qw.with({ hide: ["Witness.address"] }).run(query);
        expect(result.rows).toEqual(rows);
        expect(result.columns).toEqual((await qw.run(query)).columns);
      }
    },
  );

  test("rejects a read that cannot be masked", () => {
    const query = "MATCH (p:Person) WITH collect(p) AS people RETURN people[0].address";
    expect(stale.with({ hide: ["Witness.address"] }).check(query).ok).toBe(false);
  });

  test("a hidden property is not read through another label", async () => {
    for (const parent of [sampled, stale]) {
      const qw = parent.with({ hide: ["Witness.address"] });
      const readRows = async (query: string) => (await qw.run(query)).rows;
      expect(await readRows("MATCH (p:Person) RETURN count(p)")).toEqual([[1504]]);
      expect(await readRows("MATCH (p:Person) WHERE p.address IS NOT NULL RETURN p.address")).toEqual([["open"]]);
      expect(await readRows("MATCH (:Person {address: 'zzz'}) RETURN count(*)")).toEqual([[0]]);
      for (const item of ["p", "properties(p)", "collect(p)", "*"]) {
        const outcome = await readRows(`MATCH (p:Person {name: 'zzz'}) RETURN ${item}`).catch((error) => error.code);
        if (parent === sampled) expect(outcome).toBe("invalid-query");
        else expect(JSON.stringify(outcome)).not.toContain("zzz");
      }
    }
  });
});
