import { request } from "node:http";
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { createModelProxy } from "../../scripts/start/proxy.ts";
import { startHttpServer } from "../support/http.ts";
import { startModelServer } from "../support/model.ts";

const apiKey = "sk-secret-key";
const model = await startModelServer(() => "Hello");
const endpoint = { provider: "openai", api: "chat", model: "m", baseUrl: model.baseUrl, apiKey } as const;
afterAll(model.close);
beforeEach(() => {
  model.requests.length = 0;
  model.script = () => "Hello";
});

async function startProxy(pending) {
  const proxy = createModelProxy(pending);
  const server = await startHttpServer((incoming, response) =>
    proxy(incoming, response, () => response.end("the page")),
  );
  onTestFinished(server.close);
  return server.url;
}

const body = JSON.stringify({ model: "m", messages: [] });
const postCompletion = (url, init = {}) =>
  fetch(`${url}/api/model/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
    ...init,
  });

test("describes the model without its key, and adds the key on the way", async () => {
  const url = await startProxy(Promise.resolve(endpoint));
  const described = await (await fetch(`${url}/api/model`)).json();
  expect(described).toEqual({ provider: "openai", api: "chat", model: "m", baseUrl: "/api/model/v1" });
  const response = await postCompletion(url);
  expect(await response.text()).toContain('"content":"Hello"');
  expect(response.headers.get("access-control-allow-origin")).toBeNull();
  expect(model.requests[0].headers.authorization).toBe(`Bearer ${apiKey}`);
  expect(await (await fetch(url)).text()).toBe("the page");
});

test("sends Anthropic its own header", async () => {
  const upstream = await startHttpServer(({ url, headers }, response) =>
    response.end(`${url} ${headers["x-api-key"] === apiKey}`),
  );
  onTestFinished(upstream.close);
  const url = await startProxy(
    Promise.resolve({ provider: "anthropic", model: "m", baseUrl: `${upstream.url}/v1`, apiKey }),
  );
  const init = { method: "POST", headers: { "content-type": "application/json" }, body };
  expect(await (await fetch(`${url}/api/model/v1/messages`, init)).text()).toBe("/v1/messages true");
});

test.each([
  [403, { origin: "http://localhost:1" }],
  [403, { origin: "null" }],
  [403, { "sec-fetch-site": "cross-site" }],
  [403, { host: "rebound.example", origin: "http://rebound.example" }],
  [415, { "content-type": "text/plain" }],
])("answers %i to %o", async (status, extraHeaders) => {
  const url = await startProxy(Promise.resolve(endpoint));
  const options = { method: "POST", headers: { "content-type": "application/json", ...extraHeaders } };
  const response = await new Promise((resolve) =>
    request(`${url}/api/model/v1/chat/completions`, options, resolve).end(body),
  );
  expect([response.statusCode, model.requests.length]).toEqual([status, 0]);
});

test("reaches no other route of the service", async () => {
  const url = await startProxy(Promise.resolve(endpoint));
  const response = await fetch(`${url}/api/model/v1/files`, { method: "POST", body });
  expect([response.status, await response.text()]).toEqual([404, expect.stringContaining("proxy has no such route")]);
});

test("redacts the key from an error message", async () => {
  model.script = () => ({ status: 401, text: `Bad key ${apiKey}` });
  const response = await postCompletion(await startProxy(Promise.resolve(endpoint)));
  expect([response.status, await response.json()]).toEqual([401, { error: { message: "Bad key [key]" } }]);
});

test("aborts the model request when the page disconnects", async () => {
  model.script = () => ({ text: "late", delayMs: 600_000 });
  const page = new AbortController();
  await postCompletion(await startProxy(Promise.resolve(endpoint)), { signal: page.signal });
  page.abort();
  await vi.waitUntil(() => model.requests[0].aborted, 60_000);
});

test("reports why there is no model", async () => {
  const failed = Promise.reject(new Error("The hub refused it."));
  failed.catch(() => {});
  const response = await fetch(`${await startProxy(failed)}/api/model`);
  expect([response.status, await response.json()]).toEqual([503, { error: { message: "The hub refused it." } }]);
});
