import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { COUNT, createWorkspace, PROGRAM } from "./command.ts";

const { directory, env, write, run } = await createWorkspace();

async function startClient(flags: string[] = [], options = {}, mode = { pin: "2026-07-28" }) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  const args = [PROGRAM, "mcp", join(directory, "shop.db"), ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd: directory, ...options }));
  onTestFinished(() => client.close());
  const call = async (name: string, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return { isError, ...JSON.parse(content[0].text) };
  };
  return { client, call };
}

test.each([
  ["2026-07-28", { pin: "2026-07-28" }],
  ["2025-11-25", "legacy"],
])("a client of revision %s lists and calls the tools", async (revision, mode) => {
  const { client, call } = await startClient([], {}, mode);
  expect(client.getNegotiatedProtocolVersion()).toBe(revision);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual([
    "dialect",
    "get_data",
    "get_query",
    "get_schema",
    "list_graphs",
    "query",
  ]);
  expect(tools.every(({ annotations }) => annotations.readOnlyHint)).toBe(true);

  expect(await call("get_data", { question: "How many customers?" })).toMatchObject({
    rows: [[120]],
    row_count: 1,
    isError: false,
  });
  expect(await call("get_query", { question: "How many are there?" })).toMatchObject({ query: COUNT });
  expect(await call("query", { query: "SELECT name FROM products WHERE id = ?", params: [2] })).toMatchObject({
    rows: [["Espresso Roast"]],
  });
  expect(await call("query", { query: "SELECT id FROM orders" })).toMatchObject({ row_count: 250, truncated: true });
  expect(JSON.stringify(await call("get_schema"))).toContain("order_items");
  expect(await call("dialect")).toMatchObject({ dialect: "sqlite" });
});

test("a failure is a result that the agent can read, and the server continues", async () => {
  write("quick.json", '{ "queryTimeoutMs": 2000 }');
  const { client, call } = await startClient(["--options", "quick.json"]);
  const failed = { isError: true, rows: [], error: expect.any(String) };
  expect(await call("query", { query: "DELETE FROM orders" })).toMatchObject(failed);
  expect(await call("query", { query: 5 })).toMatchObject(failed);
  const infiniteQuery = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
  expect(await call("query", { query: infiniteQuery })).toMatchObject(failed);
  await expect(client.callTool({ name: "execute", arguments: {} })).rejects.toThrow("no tool called execute");
  expect(await call("query", { query: COUNT })).toMatchObject({ rows: [[120]] });
});

test("serves without a model, for an agent that writes its own queries", async () => {
  const { call } = await startClient([], { env: { XDG_CONFIG_HOME: directory } });
  expect(await call("query", { query: COUNT })).toMatchObject({ rows: [[120]] });
});

test("--allow-writes lets `query` change the file", async () => {
  const table = "reviews";
  const reader = await startClient();
  const count = async () => (await reader.call("query", { query: `SELECT count(*) FROM ${table}` })).rows[0][0];
  expect(await count()).toBeGreaterThan(0);
  const { client, call } = await startClient(["--allow-writes"]);
  const { tools } = await client.listTools();
  expect(tools.filter(({ annotations }) => !annotations.readOnlyHint).map(({ name }) => name)).toEqual(["query"]);
  expect(await call("query", { query: `DELETE FROM ${table}` })).toMatchObject({ isError: false, stats: {} });
  expect(await count()).toBe(0);
});

test("--allow-execute adds a tool with no guard", async () => {
  const { call } = await startClient(["--allow-execute"]);
  expect(await call("execute", { query: "CREATE TABLE made AS SELECT 7 AS n" })).toMatchObject({ isError: false });
  expect(await call("query", { query: "SELECT n FROM made" })).toMatchObject({ rows: [[7]] });
  expect(await call("query", { query: "DELETE FROM made" })).toMatchObject({ isError: true });
});

test("answers a request that is followed at once by the end of input", async () => {
  const request = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "get_data", arguments: { question: "How many?" } },
  };
  const { status, stdout } = await run(["mcp", "shop.db"], { input: `${JSON.stringify(request)}\n` });
  expect([status, JSON.parse(stdout).result.structuredContent.rows]).toEqual([0, [[120]]]);
});
