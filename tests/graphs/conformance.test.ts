// Conformance tests for each graph adapter, against its real engine.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { falkordb, grafeo, ladybug, neo4j } from "../../pkg-template/databases/graph.ts";
import { toRows } from "../../pkg-template/values.ts";
import { createQueryOptions } from "../engines/conformance.ts";
import { addFriends, type GraphEngine, getInsertKeyword, graphEngines, PEOPLE, readStoredNames } from "./databases.ts";

const COMMON = [
  ["9007199254740991", "number", 9007199254740991],
  ["1.5e0", "number", 1.5],
  ["'Émile 😀'", "text", "Émile 😀"],
  ["1 < 2", "boolean", true],
  ["null", "null", null],
  ["[1, null]", "json", [1, null]],
  ["{a: [{b: 2}]}", "json", { a: [{ b: 2 }] }],
];

const VALUES = {
  ladybug: [
    ["CAST('170141183460469231731687303715884105727' AS INT128)", "bigint", "170141183460469231731687303715884105727"],
    ["CAST('-1.10' AS DECIMAL(9, 2))", "decimal", "-1.10"],
    ["CAST(1.1 AS FLOAT)", "number", 1.1],
    ["date('2024-03-10')", "date", "2024-03-10"],
    ["timestamp('2024-03-10 02:30:00')", "timestamp", "2024-03-10T02:30:00"],
    ["CAST('2024-03-10 02:30:00.5+02' AS TIMESTAMP_TZ)", "timestamp", "2024-03-10T00:30:00.500Z"],
    ["interval('2 days 3 hours')", "interval", "P2DT3H"],
    ["BLOB('\\\\x00\\\\xFF')", "bytes", "AP8="],
    [
      "{day: [date('2024-03-10')], Sub: {x: CAST(1 AS DECIMAL(3, 1))}}",
      "json",
      { day: ["2024-03-10"], Sub: { x: "1.0" } },
    ],
    ["map(['a'], [date('2024-03-10')])", "json", { a: "2024-03-10" }],
    ["union_value(k := 7)", "number", 7],
  ],
  falkordb: [
    ["-9223372036854775807", "bigint", "-9223372036854775807"],
    ["[9007199254740993]", "json", ["9007199254740993"]],
    ["-1.0 / 0", "number", "-Infinity"],
    ["date('2024-03-10')", "date", "2024-03-10"],
    ["localtime('02:30:00')", "time", "02:30:00"],
    ["localdatetime('2024-03-10T02:30:00')", "timestamp", "2024-03-10T02:30:00"],
    ["duration('P1Y2M3DT4H')", "interval", "P1Y2M3DT4H"],
    ["duration({days: -45})", "interval", "P-45D"],
    ["point({latitude: 1.1, longitude: 2})", "json", { latitude: 1.1, longitude: 2 }],
    ["vecf32([1.1, 2])", "json", [1.1, 2]],
  ],
  gql: [
    ["-9223372036854775807", "bigint", "-9223372036854775807"],
    ["1.10M", "decimal", "1.10"],
    ["DATE '2024-03-10'", "text", "2024-03-10"],
    ["DATETIME '2024-03-10T02:30:00'", "timestamp", "2024-03-10T02:30:00.000Z"],
    ["vector([1.1, 2])", "json", [1.1, 2]],
  ],
};

const SLOW_QUERY = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a * b % 7)";

describe.each(Object.keys(graphEngines))("%s", (name) => {
  const dialect = name === "grafeo" ? "gql" : name.split(" ")[0];
  let engine: GraphEngine;
  const query = (text, overrides = {}) => engine.database.query(text, createQueryOptions(overrides));
  const readRows = async (text, overrides = {}) => toRows(await query(text, overrides));

  beforeAll(async () => {
    engine = await graphEngines[name]();
    expect((await readRows("RETURN 1")).truncated).toBe(false);
    await addFriends(engine);
  });
  afterAll(() => engine?.stop());

  test.each([...COMMON, ...VALUES[dialect]])("returns %s exactly", async (expression, type, value) => {
    const { types, rows } = await readRows(`RETURN ${expression} AS v`);
    expect([types, rows]).toEqual([[type], [[value]]]);
  });

  test("returns nodes, relationships and paths in the one shape, also inside lists", async () => {
    const { types, rows } = await readRows(
      "MATCH p = (b:Person {name: 'Eve'})<-[r:FRIEND]-(a:Person) RETURN a, r, b, p, [a] AS l",
    );
    const [[a, r, b, p, list]] = rows;
    const id = expect.any(String);
    expect(types).toEqual(["node", "relationship", "node", "path", "json"]);
    expect(a).toEqual({ kind: "node", id, labels: ["Person"], properties: { name: "David", age: 33 } });
    expect(b.properties).toEqual({ name: "Eve" });
    expect(a.id).not.toBe(b.id);
    expect(r).toEqual({ kind: "relationship", id, type: "FRIEND", from: a.id, to: b.id, properties: { since: 2024 } });
    expect([p, list]).toEqual([{ kind: "path", nodes: [b, a], relationships: [r] }, [a]]);
  });

  test("returns a variable-length relationship as a list, and what does not match as null", async () => {
    const hops = dialect === "gql" ? "-[r:FRIEND]->{2}" : "-[r:FRIEND*2..2]->";
    const { rows } = await readRows(`MATCH (:Person {name: 'Bob'})${hops}(:Person) RETURN r`);
    // FalkorDB itself makes it a path.
    const list = dialect === "falkordb" ? rows[0][0].relationships : rows[0][0];
    expect(list.map((hop) => hop.properties.since)).toEqual([2022, 2024]);
    const none = await readRows(
      "MATCH (a:Person {name: 'Eve'}) OPTIONAL MATCH p = (a)-[r:FRIEND]->(b:Person) RETURN r, b, p",
    );
    expect(none.rows).toEqual([[null, null, null]]);
  });

  test("names the columns of an empty result, and never drops a column that shares a name", async () => {
    expect(await readRows("MATCH (p:Person) WHERE p.age < 0 RETURN p.name AS b, p.age AS a")).toMatchObject({
      columns: ["b", "a"],
      rows: [],
    });
    const duplicateColumns = readRows("RETURN 1 AS a, 2 AS a");
    if (name.includes("wasm")) expect((await duplicateColumns).rows).toEqual([[1, 2]]);
    else await expect(duplicateColumns).rejects.toThrow(/column/);
  });

  test("binds parameters as data", async () => {
    const params = { text: "\\\"' RETURN 2 //\n", list: [1, 2], half: 0.5, yes: true, big: 9007199254740993n, most: 1 };
    const text = "MATCH (p:Person) RETURN $text AS a, $list AS b, $half AS c, $yes AS d, $big AS e LIMIT $most";
    expect((await readRows(text, { params })).rows).toEqual([[params.text, [1, 2], 0.5, true, "9007199254740993"]]);
    await expect(readRows("RETURN 1", { params: [1] })).rejects.toThrow("by name");
  });

  test("stops at the cap", async () => {
    const { rows } = await readRows("MATCH (p:Person) RETURN p.name AS name ORDER BY name LIMIT 4", { maxRows: 2 });
    expect(rows).toEqual([["Alice"], ["Bob"]]);
  });

  test("explains a query without running it", async () => {
    const failing = "MATCH (p:Person) WHERE p.age >= $least RETURN 1 / (p.age - 30)";
    await expect(readRows(failing, { params: { least: 0 } })).rejects.toThrow(/zero/i);
    expect((await readRows(`EXPLAIN ${failing}`, { params: { least: 0 } })).rows).not.toEqual([]);
    await expect(readRows("EXPLAIN MATCH (p:Person) RETURN nope(p)")).rejects.toThrow(/nope/i);
  });

  test.each([
    "MATCH (p:Person) DETACH DELETE p",
    "MATCH (p:Person) SET p.age = 0 RETURN p",
    "RETURN 1; MATCH (p:Person) DETACH DELETE p",
    "RETURN nope; MATCH (p:Person) DETACH DELETE p",
    "DROP TABLE FRIEND",
  ])("rejects %s with no guard before it", async (text) => {
    await expect(readRows(text)).rejects.toThrow();
    expect((await readRows("MATCH (p:Person)-[:FRIEND]->() RETURN sum(p.age) AS ages")).rows).toEqual([[156]]);
  });

  test("serves many calls concurrently, some of which fail", async () => {
    const ask = (n) =>
      readRows(`RETURN ${n % 4 ? "$n" : "nope"} AS n`, { params: { n } }).then(
        ({ rows }) => rows[0][0],
        () => "failed",
      );
    const numbers = Array.from({ length: 24 }, (_, n) => n);
    expect(await Promise.all(numbers.map(ask))).toEqual(numbers.map((n) => (n % 4 ? n : "failed")));
  });

  test("does not start once aborted", async () => {
    await expect(readRows("RETURN 1", { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });
  });

  // Grafeo cannot stop a query, so it is given one that ends.
  test("times out a query, and serves the next", async () => {
    const slow = name === "grafeo" ? SLOW_QUERY.replaceAll("100000", "700") : SLOW_QUERY;
    await expect(readRows(slow, { timeoutMs: name === "grafeo" ? 1 : 200 })).rejects.toMatchObject({
      name: "TimeoutError",
    });
    expect(await readStoredNames(engine)).toEqual(PEOPLE);
  });

  test("writes when asked to, and counts the changes", async () => {
    const write = (text, params?) => engine.database.write(text, createQueryOptions({ params }));
    const added = await write(
      `${getInsertKeyword(engine)} (a:Person {name: $name})-[:FRIEND]->(:Person {name: 'Zoe'}) RETURN a.name`,
      { name: "Yan" },
    );
    expect(added).toMatchObject({ rows: [["Yan"]], stats: { nodesCreated: 2, relationshipsCreated: 1 } });
    const removed = await write("MATCH (p:Person) WHERE p.name > 'X' DETACH DELETE p");
    expect(removed.stats).toEqual({ nodesDeleted: 2, relationshipsDeleted: 1 });
    expect(await readStoredNames(engine)).toEqual(PEOPLE);
  });

  test.each(["n", "[n]", "{a: n}", "sum(n)", "collect(n)"])(
    "a big integer in %s is exact or reported",
    async (item) => {
      const result = await query(`UNWIND [9007199254740993] AS n RETURN 1 AS one, ${item} AS big`);
      const isExact = JSON.stringify(toRows(result, { maxRows: 1 }).rows).includes("9007199254740993");
      expect(result.inexact ?? []).toEqual(isExact ? [] : [1]);
    },
  );

  describe.runIf(dialect === "ladybug")("on Ladybug", () => {
    test("a big integer in a UNION is exact or reported", async () => {
      const result = await query("RETURN CAST(9007199254740993 AS UNION(a INT64, b STRING)) AS big");
      const isExact = toRows(result, { maxRows: 1 }).rows[0][0] === "9007199254740993";
      expect(result.inexact).toEqual(isExact ? [] : [0]);
    });

    test("reads a node's properties by their declared types, and reports where the driver lost digits", async () => {
      await engine.run(`CREATE NODE TABLE \`It's\`(id INT64 PRIMARY KEY, day DATE, price DECIMAL(9, 2));
        CREATE (:\`It's\` {id: 9007199254740993, day: date('2024-03-10'), price: 1.1})`);
      const result = await query(
        "MATCH (n:`It's`) RETURN n, 1 AS one, CAST('12345678901234567.25' AS DECIMAL(20, 2)) AS d",
      );
      const id = name === "ladybug" ? "9007199254740992" : "9007199254740993";
      expect(toRows(result, { maxRows: 1 }).rows[0][0].properties).toEqual({ id, day: "2024-03-10", price: "1.10" });
      expect(result.inexact).toEqual(name === "ladybug" ? [0, 2] : [2]);
    });

    test("restores the connection's timeout, and leaves no open transaction", async () => {
      await engine.run("CALL timeout=54321");
      await expect(readRows("RETURN nope", { timeoutMs: 1000 })).rejects.toThrow(/nope/);
      await readRows("RETURN 1", { timeoutMs: 0 });
      expect(await engine.run("CALL current_setting('timeout') RETURN *")).toEqual([{ timeout: "54321" }]);
      await engine.run("MATCH (p:Person {name: 'Bob'}) SET p.age = 31");
    });
  });

  describe.runIf(dialect === "falkordb")("on FalkorDB", () => {
    const names = "MATCH (n) RETURN n";

    test("reads an absent graph as empty without creating it, and accesses only the configured graphs", async () => {
      const database = falkordb(engine.client, { graph: "absent", graphs: ["test"] });
      expect((await database.query(`EXPLAIN ${names}`, createQueryOptions())).rows).toEqual([]);
      expect((await database.query(names, createQueryOptions())).rows).toEqual([]);
      expect(await engine.client.list()).toEqual(["test"]);
      expect(await database.graphs()).toEqual(["absent", "test"]);
      expect((await database.forGraph("test").query(names, createQueryOptions())).rows).toHaveLength(5);
      expect(() => engine.database.forGraph("absent")).toThrow("not among those given");
    });

    test("returns correct labels after a graph is recreated", async () => {
      const database = falkordb(await engine.client.connection, { graph: "again" });
      for (const label of ["First", "Second"]) {
        await engine.run(`CREATE (:${label})`, "again");
        expect((await database.query(names, createQueryOptions())).rows[0][0].labels).toEqual([label]);
        await engine.client.selectGraph("again").delete();
      }
    });

    test("rejects a result that the server truncated, and accepts the server's shorter timeout", async () => {
      await engine.client.configSet("RESULTSET_SIZE", 3);
      await engine.client.configSet("TIMEOUT_MAX", 5000);
      const database = falkordb(engine.client, { graph: "test" });
      await expect(database.query(names, createQueryOptions())).rejects.toThrow(
        "RESULTSET_SIZE truncated the result at 3 rows",
      );
      expect((await database.query(names, createQueryOptions({ maxRows: 3 }))).rows).toHaveLength(3);
    });
  });
});

test.each([ladybug, falkordb, grafeo, neo4j])("%o reports the expected argument type", (adapter) => {
  expect(() => adapter(Promise.resolve())).toThrow(`${adapter.name}() takes`);
});
