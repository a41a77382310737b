import loadSqlite from "@sqlite.org/sqlite-wasm";
import { connect, handler, open, openai, sqlite } from "querywright";
import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import { buildShopSql } from "../../samples/shop.ts";
import { formatQueryReply, startModelServer } from "../support/model.ts";

const URL = "http://localhost/ask";
const COUNT = "SELECT count(*) AS n FROM customers";
/** None of these may reach a client. */
const SECRETS = /NOTE_MARKER|EXAMPLE_MARKER|GLOSSARY_MARKER|KEY_MARKER|INTERNAL_MARKER|email|reviews/;

const sqlite3 = await loadSqlite();
const database = sqlite(new sqlite3.oo1.DB().exec(buildShopSql()), { sqlite3 });
const model = await startModelServer(() => "");
afterAll(model.close);
beforeEach(() => {
  model.requests.length = 0;
  model.script = () => ({ thinking: "Count them.", text: formatQueryReply(COUNT) });
});

/** Returns a client connected to a handler, with the handler's recorded responses and logged errors. */
async function createClient(options = {}, handlerOptions = {}) {
  const qw = await open({
    database,
    model: openai({ model: "scripted", baseUrl: model.baseUrl, apiKey: "KEY_MARKER" }),
    notes: "NOTE_MARKER",
    glossary: { customers: "GLOSSARY_MARKER" },
    examples: [{ question: "How many customers EXAMPLE_MARKER?", query: COUNT }],
    hide: ["customers.email", "reviews"],
    ...options,
  });
  const logged = [];
  const handle = handler(() => qw, { onError: (error) => logged.push(error.message), ...handlerOptions });
  const wire = { text: "" };
  async function fetch(url, init) {
    const response = await handle(new Request(url, init));
    const rechunker = new TransformStream({
      transform(chunk, out) {
        wire.text += Buffer.from(chunk);
        for (let offset = 0; offset < chunk.length; offset += 7) out.enqueue(chunk.subarray(offset, offset + 7));
      },
    });
    return new Response(response.body.pipeThrough(rechunker, { signal: init.signal }), response);
  }
  return { qw, client: connect(URL, { fetch }), handle, wire, logged };
}

const createPostRequest = (body, headers = {}) =>
  new Request(URL, {
    method: "POST",
    body,
    duplex: "half",
    headers: { "content-type": "application/json", ...headers },
  });

describe("a client", () => {
  test("asks, and gets the stages and the answer that a local caller would", async () => {
    const { qw, client } = await createClient({ cache: false });
    const [local, remote] = [[], []];
    const { trace, ...expected } = await qw.ask("How many?", { onStage: ({ stage }) => local.push(stage) });
    for await (const stage of client.stream("How many?")) remote.push(stage);
    expect(new Set(remote.map(({ stage }) => stage))).toEqual(new Set(local));
    expect(remote.at(-1).data).toMatchObject({ ...expected, rows: [[120]] });
    expect(await client.translate("How many?")).toMatchObject({ status: "translated", query: COUNT });
  });

  test("checks and runs through the server's guard", async () => {
    const { client } = await createClient();
    expect(await client.check("DELETE FROM orders")).toMatchObject({ ok: false, readOnly: false });
    expect((await client.run("SELECT ? || '日本語'", { params: ["é\n"] })).rows).toEqual([["é\n日本語"]]);
    for (const query of ["DELETE FROM orders", "SELECT email FROM customers"])
      await expect(client.run(query)).rejects.toMatchObject({ name: "QuerywrightError", code: "invalid-query" });
  });

  test("narrows without sending its rows back", async () => {
    const { client } = await createClient();
    model.script = (_, index) =>
      formatQueryReply(`SELECT name FROM customers ORDER BY name${index ? " LIMIT 25" : ""}`);
    const narrowed = await client.narrow(await client.ask("Who are they?"));
    expect(narrowed.rows).toHaveLength(25);
    expect(model.requests[1].last).toMatch(/Who are they\?[\s\S]*120 rows/);
  });

  test("rates its own newest answer, and uses history and skills", async () => {
    const { qw, client } = await createClient();
    expect(await client.rate(5)).toBe(false);
    await client.ask("Mine?", { conversation: "c" });
    await qw.ask("Another user's?");
    expect(await client.rate(4, { comment: "Good" })).toBe(true);
    expect((await client.traces()).map(({ question, rating }) => [question, rating])).toEqual([
      ["Another user's?", undefined],
      ["Mine?", 4],
    ]);
    expect(await client.history("c")).toMatchObject([{ question: "Mine?", query: COUNT }]);
    await client.forget({ conversation: "c" });
    expect(await client.history("c")).toEqual([]);
    await expect(client.forget()).rejects.toMatchObject({ code: "config" });

    await client.skills.save("price", "What does {product} cost?", {
      query: "SELECT price FROM products WHERE name = {product}",
    });
    expect(await client.skills.list()).toMatchObject([await client.skills.get("price")]);
    expect((await client.skills.run("price", { product: "Matcha" })).rows).toEqual([[24]]);
    expect(await client.skills.drop("price")).toBe(true);
    await expect(client.skills.run("price")).rejects.toThrow("no skill called `price`");
  });

  test.each(["signal", "leaving the stream"])("cancels its question by %s", async (mechanism) => {
    const { client } = await createClient();
    model.script = () => ({ thinking: "Hmm", text: COUNT, delayMs: 600_000 });
    if (mechanism === "signal") {
      const cancel = new AbortController();
      const onStage = ({ stage }) => stage === "thinking" && cancel.abort();
      await expect(client.ask("Slow?", { signal: cancel.signal, onStage })).rejects.toMatchObject({ code: "aborted" });
    } else for await (const { stage } of client.stream("Slow?")) if (stage === "thinking") break;
    await vi.waitUntil(() => model.requests[0].aborted, 60_000);
  });

  test.each([
    [() => new Response("Sign in again.", { status: 401 }), "HTTP 401. Sign in again."],
    [
      () => new Response("<h1>Home</h1>", { headers: { "content-type": "text/html" } }),
      "Check that `handler` serves this URL",
    ],
    [() => new Response("", { headers: { "content-type": "text/event-stream" } }), "closed before the result arrived"],
    [() => Promise.reject(new TypeError("fetch failed")), "connection to the server failed"],
  ])("explains a server that is not its handler %#", async (fetch, message) => {
    await expect(connect(URL, { fetch }).ask("?")).rejects.toMatchObject({
      name: "QuerywrightError",
      message: expect.stringContaining(message),
    });
  });
});

describe("a client cannot", () => {
  const options = [
    { share: "rows" },
    { model: "other" },
    { model: () => "" },
    { hide: [] },
    { scope: {} },
    { allow: ["load_extension"] },
    { namespace: "other" },
    { pipeline: "agentic" },
    { maxRowsScanned: null },
    { maxTraces: 0 },
    { maxRows: null },
    { maxRepairs: -1 },
  ];
  test.each(options)("set %o", async (option) => {
    const { client } = await createClient();
    const expectedError = { code: "config", message: expect.stringContaining(`\`${Object.keys(option)[0]}\``) };
    await expect(client.ask("How many?", option)).rejects.toMatchObject(expectedError);
    await expect(client.run(COUNT, option)).rejects.toMatchObject(expectedError);
    expect(model.requests).toHaveLength(0);
  });

  test("raise a limit, though it can lower one", async () => {
    const { client } = await createClient({ maxRows: 5, maxRepairs: 0, queryTimeoutMs: 1000 });
    const countRows = async (maxRows) => (await client.run("SELECT id FROM orders", { maxRows })).rows.length;
    expect([await countRows(1000), await countRows(2)]).toEqual([5, 2]);
    const endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
    await expect(client.run(endless, { queryTimeoutMs: 0 })).rejects.toMatchObject({ code: "timeout" });
    model.script = () => formatQueryReply("SELECT nope FROM orders");
    await expect(client.ask("?", { maxRepairs: 9 })).rejects.toMatchObject({ code: "invalid-query" });
    expect(model.requests).toHaveLength(1);
  });

  test("see prompts or hidden names in stages, traces, help or tool results", async () => {
    const { client, wire } = await createClient({ pipeline: "agentic" });
    const replies = [
      { toolCalls: [{ name: "overview", arguments: {} }] },
      formatQueryReply("SELECT emial FROM customers"),
      formatQueryReply(COUNT),
    ];
    model.script = (_, index) => replies[index];
    await client.ask("How many customers?");
    await client.check("SELECT * FROM review");
    await client.run("SELECT * FROM customers LIMIT 1");
    expect(await client.traces()).toHaveLength(1);
    expect(model.requests[0].prompt).toMatch(/EXAMPLE_MARKER/);
    expect(wire.text).not.toMatch(SECRETS);
    expect(wire.text).not.toContain(
      JSON.stringify(model.requests[2].body.messages.find(({ role }) => role === "tool").content),
    );
  });

  test("read error messages from the model service, the database or the store", async () => {
    const fail = () => Promise.reject(new Error("INTERNAL_MARKER"));
    const { client, wire, logged } = await createClient({
      schema: "CREATE TABLE customers (id, email); CREATE TABLE reviews (id)",
      database: { dialect: "sqlite", query: fail },
      store: { get: fail, put: fail, delete: fail, list: fail },
    });
    await expect(client.ask("How many?")).rejects.toMatchObject({ code: "database" });
    model.script = ({ last }) => ({ status: 400, text: `INTERNAL_MARKER ${last}` });
    await expect(client.ask("How many?")).rejects.toMatchObject({ code: "model", trace: { question: "How many?" } });
    await expect(client.skills.list()).rejects.toMatchObject({ code: "storage" });
    expect(wire.text).not.toMatch(SECRETS);
    expect(logged).toEqual(Array(3).fill(expect.stringContaining("INTERNAL_MARKER")));
  });

  test("learn a hidden name from a configuration error", async () => {
    const logged = [];
    const lateSchema = await open({ dialect: "sqlite" });
    const invalidFactories = [
      () => open({ database, hide: ["customers.emial"] }),
      () => lateSchema.with({ database, hide: ["customers.emial"] }),
    ];
    for (const forRequest of invalidFactories) {
      const response = await handler(forRequest, { onError: ({ message }) => logged.push(message) })(
        createPostRequest('{"method":"run","query":"SELECT 1"}'),
      );
      expect(await response.text()).toMatch(/"The server is not set up to answer this. Its log says why."/);
    }
    expect(logged).toEqual(Array(2).fill(expect.stringContaining("customers.emial")));
  });
});

describe("the handler", () => {
  const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(1 << 16).fill(32)) });
  test.each([
    ["a GET", 400, () => new Request(URL)],
    ["a form", 400, () => createPostRequest('{"method":"listSkills"}', { "content-type": "text/plain" })],
    ["broken JSON", 400, () => createPostRequest("{")],
    ["null", 400, () => createPostRequest("null")],
    ["a method reserved for the application", 400, () => createPostRequest('{"method":"configure"}')],
    ["a method of every object", 400, () => createPostRequest('{"method":"constructor"}')],
    ["a body that never ends", 413, () => createPostRequest(endless())],
  ])("rejects %s", async (_, status, request) => {
    const response = await (await createClient()).handle(request());
    expect([response.status, (await response.json()).error.message]).toEqual([status, expect.any(String)]);
  });

  test("allows only listed origins to read it", async () => {
    const { handle } = await createClient({}, { origins: ["http://app.test"] });
    const preflight = async (origin) => {
      const headers = { origin, "access-control-request-headers": "authorization" };
      return (await handle(new Request(URL, { method: "OPTIONS", headers }))).headers;
    };
    expect(Object.fromEntries(await preflight("http://app.test"))).toMatchObject({
      "access-control-allow-origin": "http://app.test",
      "access-control-allow-headers": "authorization",
    });
    expect((await preflight("http://other.test")).has("access-control-allow-origin")).toBe(false);
  });
});

test.each([undefined, true])(
  "thinking reaches a client only where sendThinking is true, not %s",
  async (sendThinking) => {
    const { client, wire } = await createClient({}, { sendThinking });
    model.script = () => ({ thinking: "NOTE_MARKER", text: `<think>EXAMPLE_MARKER</think>${formatQueryReply(COUNT)}` });
    await client.ask("How many?");
    await client.traces();
    expect(["NOTE_MARKER", "EXAMPLE_MARKER"].filter((marker) => wire.text.includes(marker))).toHaveLength(
      sendThinking ? 2 : 0,
    );
  },
);
