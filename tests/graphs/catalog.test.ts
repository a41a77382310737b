// Reading a graph's schema from its engine.
import { open } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type GraphEngine, getInsertKeyword, graphEngines } from "./databases.ts";

describe.each(["ladybug", "ladybug wasm"])("%s", (name) => {
  test("returns the schema that its DDL does, with no default and no other graph's table", async ({
    onTestFinished,
  }) => {
    const engine = await graphEngines[name]();
    onTestFinished(engine.stop);
    expect((await open({ database: engine.database })).schema).toEqual({});
    const ddl = `CREATE NODE TABLE \`It's\`(id INT64 PRIMARY KEY, note STRING DEFAULT 'secret', at STRUCT(x DECIMAL(9, 2), y DATE[]));
      ${Array.from({ length: 20 }, (_, index) => `CREATE NODE TABLE T${index}(name STRING PRIMARY KEY);`).join("")}
      CREATE REL TABLE near(FROM T0 TO \`It's\`, FROM T1 TO T1, km DOUBLE); CREATE REL TABLE bare(FROM T2 TO T3)`;
    await engine.run(ddl);
    const { schema } = await open({ database: engine.database });
    expect(schema).toEqual((await open({ dialect: "ladybug", schema: ddl })).schema);
    expect(schema.nodes).toHaveLength(21);
  });
});

describe.each([
  ["falkordb", "INTEGER"],
  ["grafeo", "INT64"],
])("%s", (name, integer) => {
  let engine: GraphEngine;
  const fetched: unknown[] = [];
  async function readSchema() {
    const query = async (text, options) => {
      const result = await engine.database.query(text, options);
      fetched.push(result.rows);
      return result;
    };
    return (await open({ database: { ...engine.database, query } })).schema;
  }
  beforeAll(async () => {
    engine = await graphEngines[name]();
  });
  afterAll(() => engine?.stop());

  test("opens with no graph", async () => {
    expect(await readSchema()).toEqual({});
  });

  test("reads all of a small graph, and fetches none of its values", async () => {
    await engine.run(`${getInsertKeyword(engine)} (a:Person:Admin {name: 'secret', age: 31337}), (b:Person {name: 'secret', age: 'secret'}),
      (c:\`Big City\` {\`zip code\`: 31337}), (a)-[:KNOWS {since: 31337}]->(b), (b)-[:IN_CITY]->(c)`);
    const { routines, ...schema } = await readSchema();
    const since = { since: integer };
    expect(schema).toEqual({
      nodes: [
        { label: "Admin", properties: { age: integer, name: "STRING" }, also: ["Person"] },
        { label: "Big City", properties: { "zip code": integer } },
        { label: "Person", properties: { age: `${integer} | STRING`, name: "STRING" }, also: ["Admin"] },
      ],
      relationships: [
        { type: "IN_CITY", from: "Person", to: "Big City", properties: {} },
        { type: "KNOWS", from: "Admin", to: "Person", properties: since },
        { type: "KNOWS", from: "Person", to: "Person", properties: since },
      ],
    });
    expect(routines?.includes("algo.pageRank")).toBe(name === "falkordb" || undefined);
    expect(routines?.filter((routine) => /create|drop/i.test(routine)) ?? []).toEqual([]);
    expect(JSON.stringify(fetched)).not.toMatch(/secret|31337/);
  });

  test("reports that it may be incomplete where a node has no label", async () => {
    await engine.run(`${getInsertKeyword(engine)} ({loose: 1})`);
    expect(await readSchema()).toMatchObject({ sampled: true, propertyKeys: expect.arrayContaining(["loose"]) });
    await engine.run("MATCH (n {loose: 1}) DELETE n");
    expect((await readSchema()).sampled).toBeUndefined();
  });

  test("samples a large graph, and accepts a query on a rare property", async () => {
    await engine.run(`UNWIND range(1, 3000) AS i ${getInsertKeyword(engine)} (:Event {i: i})-[:AT]->(:Place)`);
    await engine.run(`${getInsertKeyword(engine)} (:Event {rare: 'found'}), (:Late)-[:AT]->(:Place)`);
    const qw = await open({ database: engine.database });
    expect(qw.schema).toMatchObject({ sampled: true, propertyKeys: expect.arrayContaining(["rare"]) });
    expect(qw.schema.nodes.find(({ label }) => label === "Event").properties).toEqual({ i: integer });
    expect(qw.schema.relationships.filter(({ type }) => type === "AT").map(({ from }) => from)).toEqual([
      "Event",
      "Late",
    ]);
    expect((await qw.run("MATCH (e:Event) WHERE e.rare IS NOT NULL RETURN e.rare")).rows).toEqual([["found"]]);
  });
});

/** Mocks an unavailable engine: the first pattern that matches a query selects its rows or error. */
function createMockDatabase(dialect, replies: [RegExp, unknown[][] | Error][]) {
  const sent: string[] = [];
  async function query(text) {
    sent.push(text);
    const rows = replies.find(([pattern]) => pattern.test(text))?.[1] ?? [];
    if (rows instanceof Error) throw rows;
    return { columns: rows[0]?.map((_, index) => `c${index}`) ?? [], rows };
  }
  return { dialect, query, sent };
}

describe("neo4j, from its documentation", () => {
  const procedures = ["apoc.load.json", "gds.graph.drop", "gds.pageRank.stream", "gds.pageRank.mutate", "my.search"];
  const catalog: [RegExp, unknown[][]][] = [
    [/db\.labels/, [["Movie"]]],
    [/db\.relationshipTypes/, [["SEQUEL"]]],
    [/db\.propertyKeys/, [["title"], ["tags"]]],
    [/^SHOW PROCEDURES/, procedures.map((name) => [name])],
    [/^CALL gds\.graph\.list/, [[1]]],
    [
      /^MATCH \(x:/,
      [
        [
          0,
          ["Movie"],
          "",
          [],
          [
            ["title", "STRING NOT NULL"],
            ["tags", "LIST<STRING NOT NULL> NOT NULL"],
          ],
          2,
        ],
      ],
    ],
  ];

  test("keeps labels and types when sampling times out, and allowlists only read-only procedures", async () => {
    const timeoutError = new DOMException("Too slow", "TimeoutError");
    const { schema } = await open({
      database: createMockDatabase("neo4j", [...catalog, [/^MATCH \(a\)/, timeoutError]]),
    });
    expect(schema).toEqual({
      nodes: [{ label: "Movie", properties: { tags: "LIST<STRING>", title: "STRING" } }],
      relationships: [{ type: "SEQUEL", from: "", to: "" }],
      sampled: true,
      propertyKeys: ["tags", "title"],
      routines: ["gds.pageRank.stream", "my.search"],
    });
  });

  test.each([
    ["GDS and a projection", [], true],
    ["no projection", [[/^CALL gds\.graph\.list/, []]], false],
    ["no GDS", [[/^SHOW PROCEDURES/, []]], false],
  ])("with %s, suggests GDS only if it can run", async (_, overrides, expected) => {
    let prompt = "";
    const model = async ({ messages }) => {
      prompt = JSON.stringify(messages);
      return "RETURN 1 AS n";
    };
    const qw = await open({ database: createMockDatabase("neo4j", [...overrides, ...catalog]), model });
    await qw.translate("Which movie is the most influential?");
    expect(prompt.includes("gds.pageRank.stream")).toBe(expected);
    expect(prompt).toContain("count(r) AS degree");
  });

  test("checks as Cypher 5 where the server rejects Cypher 25", async () => {
    const query = "MATCH (m:Movie) FILTER m.title IS NULL RETURN m";
    const openWith = (overrides) => open({ database: createMockDatabase("neo4j", [...overrides, ...catalog]) });
    expect((await openWith([])).check(query).ok).toBe(true);
    const older = await openWith([[/^LET/, new Error("Invalid input 'LET'")]]);
    expect(older.check(query).fixed).toBe("MATCH (m:Movie) WITH * WHERE m.title IS NULL RETURN m");
  });

  test("rejects a query whose plan reads too much", async () => {
    const plan = [
      ["ProduceResults", "m", 1],
      ["NodeByLabelScan", "m:Movie", 5000],
    ];
    const database = createMockDatabase("neo4j", [[/^EXPLAIN/, plan], ...catalog]);
    const qw = await open({ database });
    const query = "MATCH (m:Movie) RETURN count(m)";
    await expect(qw.run(query, { maxRowsScanned: 4999 })).rejects.toThrow("maxRowsScanned");
    expect(database.sent).not.toContain(query);
    await qw.run(query, { maxRowsScanned: 5000 });
    expect(database.sent).toContain(query);
  });
});

test("ultipa, from its documentation, is read from its cached statistics", async () => {
  const statistics = {
    labelCounts: { User: 2 },
    edgeLabelCounts: { Follows: 1 },
    nodePropertyStats: { User: { name: 2 } },
    edgePropertyStats: {},
    statsReady: true,
  };
  const database = createMockDatabase("ultipa", [
    [/db\.stats/, [[statistics]]],
    [/^MATCH \(x:/, [[0, ["User"], "", [], [], 2]]],
    [/^MATCH \(a\)/, [[0, ["User"], "", ["User"], [], 1]]],
  ]);
  const qw = await open({ database });
  expect(qw.schema).toEqual({
    nodes: [{ label: "User", properties: { name: "ANY" } }],
    relationships: [{ type: "Follows", from: "User", to: "User", properties: {} }],
  });
  const grammar = await open({ dialect: "ultipa" });
  const samples = database.sent.filter((text) => text.startsWith("MATCH"));
  expect(samples.flatMap((text) => grammar.check(text).diagnostics)).toEqual([]);
});
