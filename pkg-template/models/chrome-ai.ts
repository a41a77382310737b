// The model built into the browser, through the Prompt API.
import { QuerywrightError } from "../error.ts";
import { readChunks } from "./stream.ts";
import type { ModelFunction, ModelRequest } from "./types.ts";

interface PromptApi {
  availability(options: object): Promise<string>;
  create(
    options: object,
  ): Promise<{ promptStreaming(input: string, options: object): ReadableStream<string>; destroy(): void }>;
}

export function chromeAi(): ModelFunction {
  async function* generate({ messages, tools, signal }: ModelRequest): AsyncGenerator<string> {
    if (tools)
      throw new QuerywrightError(
        "config",
        'The browser\'s model calls no tools. Use `pipeline: "direct"`, or another model.',
      );
    const api = (globalThis as { LanguageModel?: PromptApi }).LanguageModel;
    const expected = { expectedOutputs: [{ type: "text", languages: ["en"] }] };
    if (!api || (await api.availability(expected)) === "unavailable") {
      throw new QuerywrightError(
        "model",
        "This browser or device has no built-in language model. Use another `model`.",
      );
    }
    const initialPrompts = messages.slice(0, -1).map(({ role, content }) => ({ role, content }));
    const session = await api.create({ ...expected, initialPrompts, signal });
    try {
      yield* readChunks(session.promptStreaming(messages.at(-1)?.content ?? "", { signal }));
    } finally {
      session.destroy();
    }
  }
  return Object.assign(generate, { id: "chrome-ai" });
}
