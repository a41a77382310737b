import { simulateReadableStream } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { aiSdk, chromeAi, workersAi } from "querywright";
import { afterEach, expect, test, vi } from "vitest";
import { COUNT, getRejection, openShop } from "../core/support.ts";

afterEach(() => vi.unstubAllGlobals());

test("aiSdk streams, calls tools, and sends signed reasoning back", async () => {
  const signed = { anthropic: { signature: "sig" } };
  const finish = {
    type: "finish",
    finishReason: { unified: "stop" },
    usage: { inputTokens: { total: 10, cacheRead: 4 }, outputTokens: { total: 2 } },
  };
  const replies = [
    [
      { type: "reasoning-delta", id: "r", delta: "Hm." },
      { type: "reasoning-end", id: "r", providerMetadata: signed },
      { type: "tool-call", toolCallId: "c", toolName: "describe", input: '{"name":"orders"}' },
      finish,
    ],
    [{ type: "response-metadata", modelId: "real-1" }, { type: "text-delta", id: "t", delta: COUNT }, finish],
    [{ type: "text-delta", id: "t", delta: "SELECT 1" }],
  ];
  const model = new MockLanguageModelV3({
    doStream: async () => ({
      stream: simulateReadableStream({ chunks: replies.length > 1 ? replies.shift() : replies[0] }),
    }),
  });
  const { qw } = await openShop([], { model: aiSdk(model), pipeline: "agentic" });
  expect(await qw.ask("How many?")).toMatchObject({
    rows: [[3]],
    model: "real-1",
    trace: { usage: { calls: 2, input: 20, cached: 8, output: 4 } },
  });
  expect(model.doStreamCalls[1].prompt.slice(2)).toMatchObject([
    {
      role: "assistant",
      content: [
        { type: "reasoning", text: "Hm.", providerOptions: signed },
        { type: "tool-call", toolCallId: "c", input: { name: "orders" } },
      ],
    },
    { role: "tool", content: [{ type: "tool-result", toolName: "describe", output: { type: "text" } }] },
  ]);
  expect((await getRejection(qw.ask("Broken off"))).message).toContain("before it was complete");
});

test("workersAi reads both of the service's shapes, and detects a reply truncated at the limit", async () => {
  const outputs = [
    { response: null, tool_calls: [{ name: "describe", arguments: { name: "orders" } }] },
    {
      choices: [{ message: { content: COUNT }, finish_reason: "stop" }],
      usage: { prompt_tokens: 5, completion_tokens: 6 },
    },
    { response: "SELECT 1", usage: { completion_tokens: 4096 } },
  ];
  const run = vi.fn(async () => outputs.shift());
  const { qw } = await openShop([], { model: workersAi({ run }, "@cf/x"), pipeline: "agentic", maxRepairs: 0 });
  expect(await qw.ask("How many?")).toMatchObject({
    rows: [[3]],
    model: "@cf/x",
    trace: { usage: { input: 5, output: 6 } },
  });
  expect(run.mock.calls[1]).toMatchObject([
    "@cf/x",
    { max_tokens: 4096, messages: [{}, {}, { tool_calls: [{}] }, { role: "tool" }] },
    { signal: expect.any(AbortSignal) },
  ]);
  expect((await getRejection(qw.ask("Long"))).message).toContain("cut off");
});

test("chromeAi uses one session for each call, and reports where there is no model", async () => {
  const { qw } = await openShop([], { model: chromeAi() });
  expect((await getRejection(qw.ask("How many?"))).message).toContain("no built-in language model");
  const session = {
    promptStreaming: vi.fn(() => ReadableStream.from([COUNT.slice(0, 9), COUNT.slice(9)])),
    destroy: vi.fn(),
  };
  const create = vi.fn(async () => session);
  vi.stubGlobal("LanguageModel", { availability: async () => "available", create });
  expect((await qw.ask("How many?")).rows).toEqual([[3]]);
  expect(create.mock.calls[0][0].initialPrompts).toMatchObject([{ role: "system" }]);
  expect([session.promptStreaming.mock.calls[0][0].endsWith("How many?"), session.destroy.mock.calls.length]).toEqual([
    true,
    1,
  ]);
});
