// One retry policy for every kind of model, and the details on its errors.
import { APICallError, simulateReadableStream } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { aiSdk, connect, handler, openai, workersAi } from "querywright";
import { expect, test, vi } from "vitest";
import { COUNT, getRejection, openShop } from "../core/support.ts";

const { qw } = await openShop([], { cache: false });
const NO_DELAY = { "retry-after-ms": "1" };

const createReply = (content, finish_reason = "stop") =>
  Response.json({ choices: [{ message: { content }, finish_reason }] });
const createHttpModel = (fetch, options = {}) =>
  openai({ model: "m", baseUrl: "http://localhost/v1", fetch, ...options });

test.each([
  [429, { code: "project_spend_limit_exceeded" }, {}, false],
  [429, { code: "organization_usage_limit_exceeded" }, {}, false],
  [429, { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } }, {}, false],
  [429, { type: "rate_limit_error" }, {}, true],
  [500, {}, { "x-should-retry": "false" }, false],
  [400, {}, { "x-should-retry": "true" }, true],
  [401, {}, {}, false],
])("status %i with %j and %j has retryable %s, over HTTP and in aiSdk", async (status, error, extra, retryable) => {
  const [headers, body] = [{ ...NO_DELAY, ...extra }, JSON.stringify({ error: { message: "No", ...error } })];
  const fetch = vi.fn(async () => new Response(body, { status, headers }));
  const doStream = vi.fn(async () => {
    throw new APICallError({ message: "No", statusCode: status, responseHeaders: headers, responseBody: body });
  });
  for (const model of [createHttpModel(fetch), aiSdk(new MockLanguageModelV3({ doStream }))])
    expect(await getRejection(qw.ask("How many?", { model }))).toMatchObject({ code: "model", status, retryable });
  expect([fetch.mock.calls.length, doStream.mock.calls.length]).toEqual(retryable ? [3, 3] : [1, 1]);
});

test("a policy error inside a stream is not retried", async () => {
  const fetch = vi.fn(async () => new Response('data: {"error":{"code":"cyber_policy","message":"No"}}\n\n'));
  const error = await getRejection(qw.ask("How many?", { model: createHttpModel(fetch) }));
  expect([error.retryable, fetch.mock.calls.length]).toEqual([false, 1]);
});

test("an error with no status is not retried", async () => {
  const model = vi.fn(() => Promise.reject(new TypeError("Bug")));
  const error = await getRejection(qw.ask("How many?", { model }));
  expect([error.retryable, model.mock.calls.length]).toEqual([undefined, 1]);
});

test("max_tokens is renamed for a server that rejects it", async () => {
  const message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
  const fetch = vi.fn(async (_, { body }) =>
    "max_tokens" in JSON.parse(body) ? Response.json({ error: { message } }, { status: 400 }) : createReply(COUNT),
  );
  expect((await qw.ask("How many?", { model: createHttpModel(fetch, { maxTokens: 99 }) })).rows).toEqual([[3]]);
  expect(JSON.parse(fetch.mock.calls[1][1].body).max_completion_tokens).toBe(99);
});

test("a filtered reply is declined, and its partial query does not run", async () => {
  const chunks = [
    { type: "text-delta", id: "t", delta: COUNT },
    { type: "finish", finishReason: { unified: "content-filter" } },
  ];
  for (const model of [
    createHttpModel(async () => createReply(COUNT, "content_filter: RECITATION")),
    aiSdk(new MockLanguageModelV3({ doStream: async () => ({ stream: simulateReadableStream({ chunks }) }) })),
    workersAi({ run: () => createReply(COUNT, "content_filter").json() }, "@cf/x"),
  ])
    expect(await qw.ask("How many?", { model })).toMatchObject({ reason: "unanswerable" });
});

test("workersAi retries when the service has no capacity, and passes the abort signal", async () => {
  const controller = new AbortController();
  const run = vi.fn(() => new Promise(() => controller.abort()));
  run.mockRejectedValueOnce(new Error("AiError: 3040: Capacity temporarily exceeded"));
  const error = await getRejection(
    qw.ask("How many?", { model: workersAi({ run }, "@cf/x"), signal: controller.signal }),
  );
  expect([error.code, run.mock.calls[1][2].signal.aborted]).toEqual(["aborted", true]);
});

test("connect distinguishes its own server's failure from the model's", async () => {
  const ask = (fetch) => getRejection(connect("http://localhost/ask", { fetch }).ask("How many?"));
  expect(await ask(() => Promise.reject(new TypeError("Failed")))).toMatchObject({ code: "network", retryable: true });
  expect(await ask(async () => new Response("", { status: 502 }))).toMatchObject({ code: "network", status: 502 });
  const model = createHttpModel(async () => new Response("", { status: 503, headers: NO_DELAY }));
  const shop = await openShop([], { model });
  const handle = handler(() => shop.qw, { onError() {} });
  expect(await ask((url, init) => handle(new Request(url, init)))).toMatchObject({ code: "model", retryable: true });
});
