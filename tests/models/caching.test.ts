// What each provider is asked to cache, and the token limit after a truncated reply.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { aiSdk, anthropic, openai } from "querywright";
import { describe, expect, test } from "vitest";
import { COUNT, getRejection, openShop, SHOP } from "../core/support.ts";
import { formats } from "./formats.ts";

const NOTES = "Totals are in € 💶.";
const EXPLICIT = { mode: "explicit" };
const extraTables = Array.from({ length: 60 }, (_, index) => `CREATE TABLE topic_${index} (id integer, note text);`);
const options = { cache: false, notes: NOTES, glossary: { VIP: "a customer with three orders" } };
const { qw: narrow } = await openShop([], options);
const { qw: wide } = await openShop([], { ...options, schemaTokens: 200 }, SHOP + extraTables.join(""));

/** A `fetch` that records each body, and answers with the result of `respond`. */
function createRecorder(respond) {
  const bodies = [];
  const fetch = async (_, { body }) => {
    bodies.push(JSON.parse(body));
    const reply = respond(bodies.at(-1), bodies.length);
    return typeof reply === "string" ? new Response(reply) : reply;
  };
  return { bodies, settings: { apiKey: "test-key", fetch } };
}

const createRejection = (message) => Response.json({ error: { message } }, { status: 400 });
const listBlocks = (body) =>
  body.system ?? (body.input ?? body.messages).filter(({ role }) => role !== "user").flatMap(({ content }) => content);
const isMarked = (block) => Boolean(block.cache_control ?? block.prompt_cache_breakpoint);

describe.each([
  ["anthropic", (settings) => anthropic({ model: "claude-sonnet-5", ...settings })],
  ["responses", (settings) => openai({ model: "gpt-5.6-sol", ...settings })],
  ["chat", (settings) => openai({ model: "openai/gpt-6-luna", api: "chat", ...settings })],
  ["aiSdk with Anthropic", (settings) => aiSdk(createAnthropic(settings)("claude-sonnet-5"))],
  ["aiSdk with OpenAI", (settings) => aiSdk(createOpenAI(settings)("gpt-5.6-sol"))],
])("%s", (name, createModel) => {
  async function captureBody(qw, question, overrides = {}) {
    const { bodies, settings } = createRecorder(() => createRejection("Recorded"));
    await getRejection(qw.ask(question, { model: createModel(settings), ...overrides }));
    return bodies[0];
  }
  const usesBreakpoints = !/anthropic/i.test(name);

  test("marks the notes, the glossary and a whole schema", async () => {
    const body = await captureBody(narrow, "How many customers?");
    const blocks = listBlocks(body);
    expect(blocks.map(isMarked)).toEqual([true]);
    for (const text of [NOTES, "VIP: a customer", "total real"]) expect(blocks[0].text).toContain(text);
    expect(blocks[0].text).not.toContain("Today is");
    expect(body.prompt_cache_options).toEqual(usesBreakpoints ? EXPLICIT : undefined);
  });

  test("marks the same prefix for every question on a wide schema", async () => {
    const first = listBlocks(await captureBody(wide, "How many customers?"));
    const second = listBlocks(await captureBody(wide, "List the notes of topic 7"));
    expect(first.map(isMarked)).toEqual([true, false]);
    expect(first[0].text).toContain(NOTES);
    expect(first[0].text).toMatch(/Schema:\n$/);
    expect(second[0]).toEqual(first[0]);
    expect(second[1]).not.toEqual(first[1]);
  });

  test("marks a partial schema too where rounds of tool calls repeat it", async () => {
    const body = await captureBody(wide, "How many customers?", { pipeline: "agentic" });
    expect([listBlocks(body).map(isMarked), body.prompt_cache_options]).toEqual([[true], undefined]);
  });
});

test.each(["gpt-5.5", "gpt-4.1", "gpt-35-turbo", "gpt-oss-120b"])("%s gets no breakpoint", async (model) => {
  const { bodies, settings } = createRecorder(() => formats.responses.stream({ text: COUNT }));
  await narrow.ask("How many?", { model: openai({ model, ...settings }) });
  expect(JSON.stringify(bodies)).not.toContain("prompt_cache");
});

test.each(["chat", "responses"])("a %s server that rejects breakpoints gets the request without them", async (api) => {
  const { bodies, settings } = createRecorder((body) =>
    JSON.stringify(body).includes("prompt_cache")
      ? createRejection("Unknown parameter: 'prompt_cache_options'.")
      : formats[api].stream({ text: COUNT }),
  );
  const { rows } = await narrow.ask("How many?", { model: openai({ model: "gpt-6-sol", api, ...settings }) });
  expect([rows, bodies.length]).toEqual([[[3]], 2]);
});

test("Claude's default token limit leaves room for thinking, and doubles after a truncated reply", async () => {
  const { bodies, settings } = createRecorder((_, count) =>
    formats.anthropic.stream(count === 1 ? { cutOff: true } : { text: COUNT }),
  );
  const { rows } = await narrow.ask("How many?", { model: anthropic({ model: "claude-sonnet-5", ...settings }) });
  expect([rows, bodies.map((body) => body.max_tokens)]).toEqual([[[3]], [32_000, 64_000]]);
});

test("a request is not repeated when thinking used all of maxTokens", async () => {
  const { bodies, settings } = createRecorder(() => formats.anthropic.stream({ cutOff: true }));
  const model = anthropic({ model: "claude-sonnet-5", maxTokens: 500, ...settings });
  expect((await getRejection(narrow.ask("How many?", { model }))).message).toContain("Raise `maxTokens`");
  expect(bodies).toHaveLength(1);
});

test.each(["content_filter: RECITATION", "RECITATION", "SAFETY"])("finish reason %s is a refusal", async (reason) => {
  const { settings } = createRecorder(() =>
    Response.json({ choices: [{ message: { content: COUNT }, finish_reason: reason }] }),
  );
  const answer = await narrow.ask("How many?", { model: openai({ model: "gemini", api: "chat", ...settings }) });
  expect(answer).toMatchObject({ reason: "unanswerable" });
});
