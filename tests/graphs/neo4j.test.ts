// neo4j() against mocks that answer as Neo4j's documentation says. No real server is involved.
import { json } from "node:stream/consumers";
import driverModule, { type Driver } from "neo4j-driver";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { neo4j } from "../../pkg-template/databases/graph.ts";
import { toRows } from "../../pkg-template/values.ts";
import { createQueryOptions } from "../engines/conformance.ts";
import { startHttpServer } from "../support/http.ts";
import { createStructure, startBoltServer } from "./bolt.ts";

const ada = { kind: "node", id: "4:x:1", labels: ["Person"], properties: { born: "1815-12-10" } };
const bob = { kind: "node", id: "4:x:2", labels: [], properties: {} };
const knows = { kind: "relationship", id: "5:x:7", type: "KNOWS", from: bob.id, to: ada.id, properties: { n: 1 } };

const createTypedValue = ($type, _value) => ({ $type, _value });
const typedAda = createTypedValue("Node", {
  _element_id: ada.id,
  _labels: ada.labels,
  _properties: { born: createTypedValue("Date", "1815-12-10") },
});
const typedBob = createTypedValue("Node", { _element_id: bob.id, _labels: [], _properties: {} });
const typedKnows = createTypedValue("Relationship", {
  _element_id: knows.id,
  _start_node_element_id: bob.id,
  _end_node_element_id: ada.id,
  _type: "KNOWS",
  _properties: { n: createTypedValue("Integer", "1") },
});
const boltAda = createStructure("N", 1n, ada.labels, { born: createStructure("D", -56270n) }, ada.id);
const boltPath = createStructure(
  "P",
  [boltAda, createStructure("N", 2n, [], {}, bob.id)],
  [createStructure("r", 7n, "KNOWS", { n: 1n }, knows.id)],
  [-1n, 1n],
);

/** Each value's type and JSON, then how Bolt and the Query API send it. */
const VALUES = [
  ["bigint", "9007199254740993", 9007199254740993n, createTypedValue("Integer", "9007199254740993")],
  ["number", 3.2e9, 3.2e9, createTypedValue("Float", "3.2E9")],
  ["null", null, null, createTypedValue("Null", null)],
  ["bytes", "AP8=", Int8Array.of(0, -1), createTypedValue("Base64", "AP8=")],
  ["date", "2024-03-10", createStructure("D", 19792n), createTypedValue("Date", "2024-03-10")],
  [
    "timestamp",
    "1970-01-01T01:00:00+01:00",
    createStructure("I", 0n, 0n, 3600n),
    createTypedValue("OffsetDateTime", "1970-01-01T01:00:00+01:00"),
  ],
  ["interval", "P1M2DT3S", createStructure("E", 1n, 2n, 3n, 0n), createTypedValue("Duration", "P1M2DT3S")],
  [
    "json",
    { srid: 7203, x: 1.2, y: -3 },
    createStructure("X", 7203n, 1.2, -3),
    createTypedValue("Point", "SRID=7203;POINT (1.2 -3)"),
  ],
  [
    "json",
    { __isNode__: true, l: [ada] },
    { __isNode__: true, l: [boltAda] },
    createTypedValue("Map", { __isNode__: createTypedValue("Boolean", true), l: createTypedValue("List", [typedAda]) }),
  ],
  ["node", ada, boltAda, typedAda],
  ["relationship", knows, createStructure("R", 7n, 2n, 1n, "KNOWS", { n: 1n }, knows.id, bob.id, ada.id), typedKnows],
  [
    "path",
    { kind: "path", nodes: [ada, bob], relationships: [knows] },
    boltPath,
    createTypedValue("Path", [typedAda, typedKnows, typedBob]),
  ],
];
const fields = VALUES.map((_, index) => `c${index}`);
const expected = {
  columns: fields,
  types: VALUES.map(([type]) => type),
  rows: [VALUES.map(([, value]) => value)],
  truncated: false,
};

const createPlan = (key) => ({
  operatorType: "ProduceResults@neo4j",
  [key]: { Details: "n", EstimatedRows: 0.5 },
  children: [
    { operatorType: "NodeByLabelScan@neo4j", [key]: { Details: "n:Person", EstimatedRows: 10 }, children: [] },
  ],
});
const PLAN_ROWS = [
  ["ProduceResults@neo4j", "n", 0.5],
  ["NodeByLabelScan@neo4j", "n:Person", 10],
];
const SYNTAX = { code: "Neo.ClientError.Statement.SyntaxError", message: "Invalid input" };
const TIMED_OUT = { code: "Neo.ClientError.Transaction.TransactionTimedOutClientConfiguration", message: "Terminated" };

describe("through neo4j-driver", () => {
  let server: Awaited<ReturnType<typeof startBoltServer>>;
  let driver: Driver;
  const runQuery = (reply, overrides = {}, method = "query") => {
    server.script = () => reply;
    return neo4j(driver, { database: "movies" })[method]("RETURN 1", createQueryOptions(overrides));
  };
  beforeAll(async () => {
    server = await startBoltServer();
    driver = driverModule.driver(server.url);
  });
  afterAll(() => driver.close().then(server.close));

  test("reads in read mode, with a timeout and with integral numbers as integers", async () => {
    const result = await runQuery(
      { fields, rows: [VALUES.map(([, , bolt]) => bolt)] },
      { params: { n: 2, list: [{ half: 0.5, n: 1 }] } },
    );
    expect(toRows(result, { maxRows: 10 })).toEqual(expected);
    expect(server.seen.runs.at(-1)).toMatchObject({
      mode: "r",
      db: "movies",
      tx_timeout: 60_000n,
      params: { n: 2n, list: [{ half: 0.5, n: 1n }] },
    });
  });

  test("reports the big integers that `disableLosslessIntegers` loses", async ({ onTestFinished }) => {
    const lossyDriver = driverModule.driver(server.url, undefined, { disableLosslessIntegers: true });
    onTestFinished(() => lossyDriver.close());
    const reply = { fields: ["small", "big", "nested"], rows: [[1n, 2n ** 60n, { list: [-(2n ** 60n)] }]] };
    expect((await runQuery(reply)).inexact).toBeUndefined();
    expect((await neo4j(lossyDriver).query("RETURN 1", createQueryOptions())).inexact).toEqual([1, 2]);
  });

  test("stops pulling an infinite result", async () => {
    const rows = { [Symbol.iterator]: () => ({ next: () => ({ value: [1n] }) }) };
    server.seen.rowsSent = 0;
    expect((await runQuery({ fields: ["n"], rows }, { maxRows: 7 })).rows).toHaveLength(7);
    expect(server.seen.rowsSent).toBeLessThanOrEqual(21);
  });

  test("stops pulling at maxBytes", async () => {
    const rows = { [Symbol.iterator]: () => ({ next: () => ({ value: ["a".repeat(100)] }) }) };
    const result = await runQuery({ fields: ["text"], rows }, { maxBytes: 350 });
    expect([result.rows.length, result.truncated]).toEqual([3, true]);
  });

  test("names the columns of an empty result, and returns a plan as rows", async () => {
    expect(await runQuery({ fields: ["n"] })).toMatchObject({ columns: ["n"], rows: [] });
    expect((await runQuery({ fields: ["n"], summary: { plan: createPlan("args") } })).rows).toEqual(PLAN_ROWS);
  });

  test("throws the driver's errors, and names the server's timeout", async () => {
    await expect(runQuery({ failure: SYNTAX })).rejects.toMatchObject(SYNTAX);
    await expect(runQuery({ failure: TIMED_OUT })).rejects.toMatchObject({ name: "TimeoutError" });
  });

  test("ends the query on the server when aborted", async () => {
    const [stop, runs] = [new AbortController(), server.seen.runs.length];
    const call = runQuery({ fields: ["n"], hangs: true }, { signal: stop.signal });
    await vi.waitUntil(() => server.seen.runs.length > runs, 30_000);
    stop.abort();
    await expect(call).rejects.toMatchObject({ name: "AbortError" });
    await vi.waitUntil(() => server.seen.resets === 1, 30_000);
  });

  test("writes outside read mode, and accesses only the configured databases", async () => {
    expect((await runQuery({ summary: { stats: { "nodes-created": 2n } } }, {}, "write")).stats).toEqual({
      nodesCreated: 2,
    });
    expect(server.seen.runs.at(-1).mode).toBeUndefined();
    const database = neo4j(driver, { database: "movies", databases: ["books"] });
    await database.forGraph("books").query("RETURN 1", createQueryOptions());
    expect(server.seen.runs.at(-1).db).toBe("books");
    expect(() => database.forGraph("system")).toThrow("not among those given");
  });
});

describe("over the Query API", () => {
  let server: Awaited<ReturnType<typeof startHttpServer>>;
  let next: { status: number; reply: unknown };
  let last: { url?: string; headers: object; body: unknown };
  const runQuery = (reply, overrides = {}, method = "query", status = 202) => {
    next = { status, reply };
    return neo4j({ url: `${server.url}/`, password: "sécret", database: "my db" })[method](
      "RETURN 1",
      createQueryOptions(overrides),
    );
  };
  beforeAll(async () => {
    server = await startHttpServer(async (request, response) => {
      last = { url: request.url, headers: request.headers, body: await json(request) };
      if (next.reply) response.writeHead(next.status, { location: "/elsewhere" }).end(JSON.stringify(next.reply));
    });
  });
  afterAll(() => server.close());

  test("reads in read mode, in typed JSON both ways", async () => {
    const data = { fields, values: [VALUES.map(([, , , http]) => http)] };
    expect(
      toRows(await runQuery({ data }, { params: { n: 2, list: [0.5, null] }, timeoutMs: 1500 }), { maxRows: 10 }),
    ).toEqual(expected);
    expect(last).toMatchObject({
      url: "/db/my%20db/query/v2/tx",
      headers: {
        authorization: `Basic ${Buffer.from("neo4j:sécret").toString("base64")}`,
        "content-type": "application/vnd.neo4j.query",
      },
      body: {
        statement: "RETURN 1",
        accessMode: "READ",
        maxExecutionTime: 2,
        parameters: {
          n: createTypedValue("Integer", "2"),
          list: createTypedValue("List", [createTypedValue("Float", "0.5"), createTypedValue("Null", null)]),
        },
      },
    });
  });

  test.each([
    [true, ["POST /tx", "DELETE /tx/a1 member", "POST /tx", "DELETE /tx/a1 member"]],
    [false, ["POST /tx", "POST ", "POST "]],
  ])(
    "reads in an explicit transaction, which applies the timeout, if the server has them: %s",
    async (hasTransactions, expected) => {
      const requests = [];
      const fetch = async (url, { method, headers }) => {
        const path = url.split("/query/v2")[1];
        requests.push([method, path, headers["neo4j-cluster-affinity"]].filter((part) => part !== undefined).join(" "));
        if (path && !hasTransactions) return new Response("", { status: 404 });
        const reply = {
          data: { fields: ["n"], values: [[createTypedValue("Integer", "1")]] },
          transaction: path ? { id: "a1" } : undefined,
        };
        return Response.json(reply, { status: 202, headers: { "neo4j-cluster-affinity": "member" } });
      };
      const database = neo4j({ url: server.url, fetch });
      for (let count = 0; count < 2; count++) {
        expect((await database.query("RETURN 1", createQueryOptions({ timeoutMs: 60_000 }))).rows).toEqual([[1]]);
      }
      expect(requests).toEqual(expected);
    },
  );

  test("returns a plan as rows, and a write's counters", async () => {
    const data = { fields: [], values: [] };
    expect((await runQuery({ data, queryPlan: createPlan("arguments") })).rows).toEqual(PLAN_ROWS);
    const counters = { containsUpdates: true, nodesCreated: 1, nodesDeleted: 0 };
    expect((await runQuery({ data, counters }, {}, "write")).stats).toEqual({ nodesCreated: 1 });
    expect(last.body).toMatchObject({ accessMode: "WRITE", includeCounters: true });
  });

  test("stops reading an infinite response, and keeps its complete rows", async () => {
    const value = '"]\\['.repeat(5000);
    const encoder = new TextEncoder();
    const body = new ReadableStream({
      start: (stream) => stream.enqueue(encoder.encode('{"data":{"fields":["\\"values\\":["],"values":[[')),
      pull: (stream) => stream.enqueue(encoder.encode(`${JSON.stringify(createTypedValue("String", value))}],[`)),
    });
    const database = neo4j({ url: server.url, fetch: async () => new Response(body) });
    const result = await database.query("RETURN 1", createQueryOptions({ maxBytes: 1000 }));
    expect(result.truncated).toBe(true);
    expect(new Set(result.rows.flat())).toEqual(new Set([value]));
  });

  test("fails on an error, even one that follows some rows", async () => {
    await expect(runQuery({ errors: [SYNTAX] }, {}, "query", 400)).rejects.toMatchObject(SYNTAX);
    await expect(
      runQuery({ data: { fields: ["n"], values: [[typedAda]] }, errors: [TIMED_OUT] }),
    ).rejects.toMatchObject({
      name: "TimeoutError",
    });
    await expect(runQuery(undefined, { timeoutMs: 50 })).rejects.toMatchObject({ name: "TimeoutError" });
  });

  test("sends the password nowhere else, and never shows it", async () => {
    await expect(runQuery("Moved", {}, "query", 307)).rejects.toThrow("answered 307");
    expect(last.url).not.toBe("/elsewhere");
    expect(() => neo4j({ url: "http://neo4j:hunter2@127.0.0.1" })).toThrow(/^(?!.*hunter2).*as separate options/);
  });
});
