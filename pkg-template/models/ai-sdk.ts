// A language model of the Vercel AI SDK's, through its provider interface (versions 2 and later).
import { QuerywrightError } from "../error.ts";
import type { Message } from "../generated/core.js";
import { hasCacheBreakpoints } from "./caching.ts";
import { readChunks } from "./stream.ts";
import type { ModelFunction, ModelPiece, ModelRequest } from "./types.ts";

export interface AiSdkModel {
  provider: string;
  modelId: string;
  doStream(options: never): PromiseLike<{ stream: ReadableStream<object> }>;
}

type Count = number | { total?: number; cacheRead?: number } | undefined;

interface Part {
  type: string;
  id?: string;
  delta?: string;
  modelId?: string;
  toolCallId?: string;
  toolName?: string;
  input?: string;
  providerMetadata?: object;
  finishReason?: string | { unified: string };
  usage?: { inputTokens: Count; outputTokens: Count; cachedInputTokens?: number };
  error?: unknown;
}

/** A part of an assistant's message. Its `providerOptions` carry the signatures that must go back with it. */
interface Content {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  providerOptions?: object;
}

const EXPLICIT_MODE = { mode: "explicit" };

/** The `providerOptions` that end a cached prefix, for a model that needs them. A provider reads only its own key. */
function getCacheMarker({ provider, modelId }: AiSdkModel): object | undefined {
  if (hasCacheBreakpoints(modelId)) return { openai: { promptCacheBreakpoint: EXPLICIT_MODE } };
  if (!/anthropic|claude/.test(provider + modelId)) return undefined;
  return { anthropic: { cacheControl: { type: "ephemeral" } }, bedrock: { cachePoint: { type: "default" } } };
}

function toPrompt(messages: Message[], cacheMarker: object | undefined): object[] {
  const calls = messages.flatMap((message) => message.toolCalls ?? []);
  const findToolCall = (id?: string) => calls.findLast((call) => call.id === id);
  return messages.flatMap(({ role, content, toolCallId, raw, cachePrefixLength }): object | object[] => {
    if (role === "system") {
      if (!cacheMarker || !cachePrefixLength) return { role, content };
      const prefix = { role, content: content.slice(0, cachePrefixLength), providerOptions: cacheMarker };
      return cachePrefixLength < content.length
        ? [prefix, { role, content: content.slice(cachePrefixLength) }]
        : prefix;
    }
    if (role === "tool") {
      const output = { type: "text", value: content };
      return { role, content: [{ type: "tool-result", toolCallId, toolName: findToolCall(toolCallId)?.name, output }] };
    }
    const parts = (raw as Content[] | undefined) ?? [{ type: "text", text: content }];
    return {
      role,
      content: parts.map((part) => (part.toolCallId ? { ...part, input: findToolCall(part.toolCallId)?.input } : part)),
    };
  });
}

function toFinishChunk({ usage, finishReason }: Part): ModelPiece {
  const getTotal = (count: Count) => (typeof count === "object" ? count.total : count);
  const cached = typeof usage?.inputTokens === "object" ? usage.inputTokens.cacheRead : usage?.cachedInputTokens;
  const reason = typeof finishReason === "object" ? finishReason.unified : finishReason;
  return {
    usage: { input: getTotal(usage?.inputTokens), output: getTotal(usage?.outputTokens), cached },
    truncated: reason === "length" || reason === "error",
    refused: reason === "content-filter",
  };
}

export function aiSdk(model: AiSdkModel): ModelFunction {
  if (typeof model?.doStream !== "function") {
    throw new QuerywrightError(
      "config",
      '`aiSdk` takes a provider\'s model, such as `openai("gpt-5.5")`, not its name.',
    );
  }
  async function* generate({ messages, tools, signal }: ModelRequest): AsyncGenerator<ModelPiece> {
    const options = {
      prompt: toPrompt(messages, getCacheMarker(model)),
      // The implicit breakpoint writes the whole prompt, which only the next round of tool calls would read.
      providerOptions:
        hasCacheBreakpoints(model.modelId) && !tools ? { openai: { promptCacheOptions: EXPLICIT_MODE } } : undefined,
      tools: tools?.map((tool) => ({ type: "function", ...tool })),
      abortSignal: signal,
    };
    const { stream } = await model.doStream(options as never);
    const contents = new Map<string, Content>();
    let hasFinished = false;
    yield { model: model.modelId };
    for await (const part of readChunks(stream as ReadableStream<Part>)) {
      const { type, delta = "", toolCallId, toolName = "", providerMetadata: providerOptions } = part;
      const [, kind] = /^(text|reasoning)-/.exec(type) ?? [];
      if (kind) {
        const previous = contents.get(kind + part.id);
        contents.set(kind + part.id, {
          type: kind,
          text: (previous?.text ?? "") + delta,
          providerOptions: providerOptions ?? previous?.providerOptions,
        });
        yield kind === "text" ? delta : { thinking: delta };
      } else if (type === "tool-call") {
        contents.set(`call${toolCallId}`, { type, toolCallId, toolName, providerOptions });
        yield { toolCalls: [{ id: toolCallId, name: toolName, input: part.input }] };
      } else if (type === "response-metadata") yield { model: part.modelId ?? "" };
      else if (type === "error") throw part.error;
      else if (type === "finish") {
        hasFinished = true;
        yield toFinishChunk(part);
      }
    }
    if (!hasFinished) {
      const message = "The model's response stream ended before it was complete. Try again.";
      throw new QuerywrightError("model", message, { retryable: true });
    }
    yield { raw: [...contents.values()].filter((content) => content.type !== "text" || content.text) };
  }
  return Object.assign(generate, { id: `${model.provider}/${model.modelId}` });
}
