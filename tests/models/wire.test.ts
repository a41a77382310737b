import { once } from "node:events";
import { json } from "node:stream/consumers";
import { inspect } from "node:util";
import { anthropic, openai } from "querywright";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { COUNT, getRejection, openShop } from "../core/support.ts";
import { startHttpServer } from "../support/http.ts";
import { formats } from "./formats.ts";

const KEY = "sk-test-0123456789";
const TEXT = "SELECT 'é😀' AS mark";
const TOOL_RESULT = expect.stringContaining("total real");

let server, qw, requests, responders;
beforeAll(async () => {
  server = await startHttpServer(async (request, response) => {
    requests.push({
      path: request.url,
      headers: request.headers,
      body: await json(request),
      receivedAt: performance.now(),
    });
    const responder = responders.length > 1 ? responders.shift() : responders[0];
    if (typeof responder === "string") response.writeHead(200, { "content-type": "text/event-stream" }).end(responder);
    else responder(response);
  });
  ({ qw } = await openShop([], { cache: false }));
});
beforeEach(() => {
  requests = [];
});
afterAll(() => server.close());

const createErrorResponder =
  (code, error, headers = {}) =>
  (response) =>
    response.writeHead(code, { "retry-after-ms": "1", ...headers }).end(JSON.stringify({ error }));

describe.each([
  {
    api: "chat",
    path: "/v1/chat/completions",
    headers: { authorization: `Bearer ${KEY}` },
    fields: { reasoning_effort: "low", stream_options: { include_usage: true }, max_tokens: 99 },
    afterCall: (body) => body.messages.slice(2),
    sentBack: [
      {
        role: "assistant",
        content: "",
        reasoning_content: "Hm, é.",
        tool_calls: [
          {
            id: "id-1",
            type: "function",
            function: { name: "describe", arguments: '{"name":"orders"}' },
            extra_content: { google: { thought_signature: "sig" } },
          },
        ],
      },
      { role: "tool", tool_call_id: "id-1", content: TOOL_RESULT },
    ],
  },
  {
    api: "responses",
    path: "/v1/responses",
    headers: { authorization: `Bearer ${KEY}` },
    fields: { reasoning: { effort: "low", summary: "auto" }, store: false, max_output_tokens: 99 },
    afterCall: (body) => body.input.slice(2),
    sentBack: [
      { type: "reasoning", id: "rs_1", summary: [{ type: "summary_text", text: "Hm, é." }], encrypted_content: "sig" },
      { type: "function_call", id: "fc_1", call_id: "id-1", name: "describe", arguments: '{"name":"orders"}' },
      { type: "function_call_output", call_id: "id-1", output: TOOL_RESULT },
    ],
  },
  {
    api: "anthropic",
    path: "/v1/messages",
    headers: {
      "x-api-key": KEY,
      "anthropic-version": "2023-06-01",
      "anthropic-dangerous-direct-browser-access": "true",
    },
    fields: {
      output_config: { effort: "low" },
      thinking: { type: "adaptive", display: "summarized" },
      max_tokens: 99,
      system: [{ cache_control: { type: "ephemeral" } }],
    },
    afterCall: (body) => body.messages.slice(1),
    sentBack: [
      {
        role: "assistant",
        content: [
          { type: "thinking", thinking: "Hm, é.", signature: "sig" },
          { type: "tool_use", id: "id-1", name: "describe", input: { name: "orders" } },
        ],
      },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "id-1", content: TOOL_RESULT }] },
    ],
  },
])("$api", ({ api, path, headers, fields, afterCall, sentBack }) => {
  const format = formats[api];
  const validStream = format.stream({ text: TEXT });
  const model = (overrides = {}) => {
    const options = { model: "asked", apiKey: KEY, baseUrl: `${server.url}/v1/`, ...overrides };
    return api === "anthropic" ? anthropic(options) : openai({ ...options, api });
  };
  const ask = (replies, options = {}) => {
    responders = replies;
    return qw.ask("Mark?", { model: model(), ...options });
  };

  test("sends the provider's request format, and parses its reply", async () => {
    const answer = await ask([validStream], {
      model: model({ effort: "low", maxTokens: 99, apiKey: async () => `${KEY}\n`, headers: { "x-own": "1" } }),
    });
    expect(requests[0]).toMatchObject({
      path,
      headers: { ...headers, "x-own": "1" },
      body: { model: "asked", stream: true, ...fields },
    });
    expect(Object.keys(requests[0].body).filter((name) => /temperature|tool/.test(name))).toEqual([]);
    expect(answer).toMatchObject({
      rows: [["é😀"]],
      model: "real-1",
      trace: { usage: { calls: 1, input: 100, cached: 60, output: 9 } },
    });
    expect(answer.trace.stages.find(({ stage }) => stage === "thinking").data.text).toBe("Hm, é.");
  });

  test("reads a stream that is split at every byte", async () => {
    const bytes = Array.from(new TextEncoder().encode(validStream), (byte) => Uint8Array.of(byte));
    const fetch = async () => new Response(ReadableStream.from(bytes));
    expect(await ask([], { model: model({ fetch }) })).toMatchObject({ query: TEXT, trace: { usage: { output: 9 } } });
  });

  test("reads a server that ignores `stream`", async () => {
    expect(
      (await ask([(response) => response.end(JSON.stringify(format.createResponse(COUNT), null, 2))])).rows,
    ).toEqual([[3]]);
  });

  test("calls tools, and sends the turn back as it came", async () => {
    await ask([format.stream({ call: { name: "describe", input: { name: "orders" } } }), validStream], {
      pipeline: "agentic",
    });
    expect(JSON.stringify(requests[0].body.tools)).toContain('"name":"describe"');
    expect(afterCall(requests[1].body)).toEqual(sentBack);
  });

  test("extracts no query from a truncated reply", async () => {
    expect(
      (await getRejection(ask([format.stream({ text: COUNT, cutOff: true })], { maxRepairs: 0 }))).message,
    ).toContain("cut off");
  });

  test("declines on a refusal", async () => {
    expect((await ask([format.refusal()])).status).toBe("declined");
  });

  test("retries after a stream error, a dropped connection or a truncated stream", async () => {
    const half = validStream.slice(0, validStream.indexOf("\r\n\r\n", validStream.indexOf("ECT")) + 4);
    const dropped = (response) => response.write(half, () => response.destroy());
    for (const failingResponder of [format.overloaded(), dropped, half]) {
      requests = [];
      expect([(await ask([failingResponder, validStream])).query, requests.length]).toEqual([TEXT, 2]);
    }
  });

  test("an abort signal closes the connection", async () => {
    const controller = new AbortController();
    let closed;
    const hangingResponder = (response) => {
      closed = once(response, "close");
      response.write(": wait\n\n", () => controller.abort());
    };
    expect((await getRejection(ask([hangingResponder], { signal: controller.signal }))).code).toBe("aborted");
    await closed;
  });
});

describe("errors", () => {
  const validStream = formats.chat.stream({ text: COUNT });
  const ask = (replies, options = {}) => {
    responders = replies;
    return qw.ask("Hm", { model: openai({ model: "asked", apiKey: KEY, baseUrl: server.url, ...options }) });
  };

  test.each([408, 409, 429, 500, 529])("%i is tried three times", async (code) => {
    expect([
      (await getRejection(ask([createErrorResponder(code, { message: "Busy" })]))).code,
      requests.length,
    ]).toEqual(["model", 3]);
  });

  test("Retry-After is honoured", async () => {
    await ask([(response) => response.writeHead(429, { "retry-after": "1" }).end(), validStream]);
    expect(requests[1].receivedAt - requests[0].receivedAt).toBeGreaterThan(950);
  });

  test.each([
    [createErrorResponder(401, { message: `Incorrect API key provided: ${KEY}` }), /\[redacted\].*check `apiKey`/],
    [createErrorResponder(404, { message: "The model does not exist", code: "model_not_found" }), /no model `asked`/],
    [
      createErrorResponder(429, { message: "You exceeded your quota", code: "insufficient_quota" }),
      /quota is exhausted/,
    ],
    [createErrorResponder(429, { message: "Slow down" }, { "retry-after-ms": "600000" }), /rate limit/],
    [createErrorResponder(307, {}, { location: "/elsewhere" }), /redirect/],
    [(response) => response.end("<!doctype html><title>Sign in</title>"), /HTML page.*`baseUrl`/],
  ])("%# fails without a retry, with a hint, and without the key", async (responder, expectedMessage) => {
    const error = await getRejection(ask([responder]));
    expect([error.code, requests.length]).toEqual(["model", 1]);
    expect(error.message).toMatch(expectedMessage);
    expect(inspect([error, await qw.traces()], { depth: null })).not.toContain(KEY);
  });

  test("a request that cannot be made names CORS, and not the key", async () => {
    const error = await getRejection(
      ask([], { fetch: () => Promise.reject(new TypeError(`Failed to fetch with ${KEY}`)) }),
    );
    expect(error.message).toMatch(/Failed to fetch.*CORS/);
    expect(inspect(error, { depth: null })).not.toContain(KEY);
  });

  test.each(["model_length", "error", "aborted", "insufficient_system_resource"])(
    "a reply that stops for %s is not run",
    async (reason) => {
      const stopped = formats.chat.stream({ text: "SELECT name FROM customers" }).replace('"stop"', `"${reason}"`);
      expect((await ask([stopped, validStream])).query).toBe(COUNT);
    },
  );

  test("a field that a server rejects is left out", async () => {
    await ask([createErrorResponder(400, { message: "Unknown field: stream_options" }), validStream]);
    expect(requests.map(({ body }) => "stream_options" in body)).toEqual([true, false]);
  });

  test("calls that have no index, or all the same, stay apart", async () => {
    const encodeChunk = (call) => `data: ${JSON.stringify({ choices: [{ delta: { tool_calls: [call] } }] })}\n\n`;
    const calls = ["orders", "customers"].map((name) => ({
      function: { name: "describe", arguments: JSON.stringify({ name }) },
    }));
    for (const chunks of [calls, calls.map((call, index) => ({ ...call, index: 0, id: `id-${index}` }))]) {
      responders = [`${chunks.map(encodeChunk).join("")}data: [DONE]\n\n`, validStream];
      const { trace } = await qw.ask("Hm", { pipeline: "agentic", model: openai({ model: "m", baseUrl: server.url }) });
      expect(trace.stages.filter(({ stage }) => stage === "tool").map(({ data }) => data.arguments.name)).toEqual([
        "orders",
        "customers",
      ]);
    }
  });

  test.each([
    [openai, "OPENAI_API_KEY"],
    [anthropic, "ANTHROPIC_API_KEY"],
  ])("a missing key fails before any request", async (provider, variable) => {
    const fetch = vi.fn();
    vi.stubEnv(variable, "");
    expect(await getRejection(qw.ask("Hm", { model: provider({ model: "m", fetch }) }))).toMatchObject({
      code: "config",
      message: expect.stringContaining(variable),
    });
    expect(fetch).not.toHaveBeenCalled();
    vi.unstubAllEnvs();
  });

  test("the environment's key is sent only to its provider", async () => {
    vi.stubEnv("OPENAI_API_KEY", KEY);
    await ask([validStream], { apiKey: undefined });
    expect(requests[0].headers.authorization).toBeUndefined();
    const fetch = vi.fn(async () => new Response(formats.responses.stream({ text: COUNT })));
    await qw.ask("Hm", { model: openai({ model: "m", fetch }) });
    expect([fetch.mock.calls[0][0], fetch.mock.calls[0][1].headers.get("authorization")]).toEqual([
      "https://api.openai.com/v1/responses",
      `Bearer ${KEY}`,
    ]);
    vi.unstubAllEnvs();
  });

  test("bad options are named", () => {
    expect(() => openai({ model: "m", baseURL: "x" })).toThrow(/`baseURL`.*baseUrl/);
    expect(() => openai({ model: "m", baseUrl: "localhost:11434" })).toThrow(/`baseUrl`/);
    expect(() => anthropic({})).toThrow(/`model`/);
  });
});
