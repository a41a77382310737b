import { expect, onTestFinished, test } from "vitest";
import { findEndpoint } from "../../pkg-template/cli/endpoint.ts";
import { startHttpServer } from "../support/http.ts";

test("finds nothing without a key or a server", async () => {
  expect(await findEndpoint({ OPENAI_API_KEY: " " })).toBeUndefined();
});

test("sends each key only to its own service", async () => {
  const env = { OPENAI_API_KEY: "o", ANTHROPIC_API_KEY: "a" };
  const openai = { provider: "openai", baseUrl: "https://api.openai.com/v1", apiKey: "o", api: "responses" };
  const anthropic = { provider: "anthropic", baseUrl: "https://api.anthropic.com/v1", apiKey: "a" };
  expect(await findEndpoint(env)).toMatchObject(openai);
  expect(await findEndpoint(env, { model: "claude-x" })).toMatchObject(anthropic);
  expect(await findEndpoint({ ANTHROPIC_API_KEY: "a" })).toMatchObject(anthropic);
  expect(await findEndpoint({ ANTHROPIC_API_KEY: "a" }, { baseUrl: "http://localhost/v1", model: "m" })).toEqual({
    provider: "openai",
    api: "chat",
    baseUrl: "http://localhost/v1",
    model: "m",
  });
});

test("adds the version that Anthropic's own variable omits", async () => {
  expect(await findEndpoint({ ANTHROPIC_BASE_URL: "http://localhost/" })).toMatchObject({
    baseUrl: "http://localhost/v1",
  });
});

test("selects a server's only model, and otherwise lists them", async () => {
  const data = [{ id: "one" }];
  const server = await startHttpServer((_, response) => response.end(JSON.stringify({ data })));
  onTestFinished(server.close);
  expect(await findEndpoint({ OPENAI_BASE_URL: server.url })).toMatchObject({ model: "one" });
  data.push({ id: "two" });
  await expect(findEndpoint({ OPENAI_BASE_URL: server.url })).rejects.toThrow(/QUERYWRIGHT_MODEL.*one, two/);
});
