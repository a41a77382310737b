// Cloudflare's Workers AI, through its binding.
import { messageOf, QuerywrightError } from "../error.ts";
import type { ModelFunction, ModelRequest } from "./types.ts";

export interface WorkersAiBinding {
  run(model: never, inputs: never, options: never): Promise<unknown>;
}

/** The service's default of 256 would cut off most queries. */
const MAX_TOKENS = 4096;

interface Call {
  id?: string;
  name?: string;
  arguments?: unknown;
  function?: { name: string; arguments: unknown };
}

/** Older models answer in the service's own shape, and newer ones as Chat Completions does. */
interface Output {
  response?: unknown;
  tool_calls?: Call[];
  choices?: {
    finish_reason?: string;
    message?: {
      content?: string;
      refusal?: string;
      reasoning_content?: string;
      reasoning?: string;
      tool_calls?: Call[];
    };
  }[];
  usage?: { prompt_tokens?: number; completion_tokens?: number };
}

/** The binding's errors have no status, only the service's code in their message. These codes are transient. */
const TRANSIENT_STATUSES: Record<string, number> = { 3007: 408, 3008: 408, 3040: 429 };

function rethrowWithStatus(error: unknown): never {
  const status = TRANSIENT_STATUSES[/\b(\d{4}):/.exec(messageOf(error))?.[1] ?? ""];
  throw status && error instanceof Error ? Object.assign(error, { status }) : error;
}

export function workersAi(ai: WorkersAiBinding, model: string, { maxTokens = MAX_TOKENS } = {}): ModelFunction {
  if (typeof ai?.run !== "function" || typeof model !== "string") {
    throw new QuerywrightError(
      "config",
      "`workersAi` takes the AI binding and a model's name. Add `ai` to the Worker's configuration.",
    );
  }
  async function generate({ messages, tools, signal }: ModelRequest) {
    const inputs = {
      messages: messages.map(({ role, content, toolCallId, toolCalls }) => ({
        role,
        content,
        tool_call_id: toolCallId,
        tool_calls: toolCalls?.map(({ id, name, input }) => ({
          id,
          type: "function",
          function: { name, arguments: JSON.stringify(input) },
        })),
      })),
      tools: tools?.map(({ inputSchema: parameters, ...tool }) => ({
        type: "function",
        function: { ...tool, parameters },
      })),
      max_tokens: maxTokens,
    };
    const output = await Promise.try(() => ai.run(model as never, inputs as never, { signal } as never)).catch(
      rethrowWithStatus,
    );
    const { response, tool_calls, choices, usage } = output as Output;
    const { message, finish_reason } = choices?.[0] ?? {};
    // The service parses a reply that happens to be JSON.
    const text = message?.refusal || (message?.content ?? response ?? "");
    return {
      text: typeof text === "string" ? text : JSON.stringify(text),
      thinking: message?.reasoning_content ?? message?.reasoning,
      toolCalls: (message?.tool_calls ?? tool_calls ?? []).map(({ id, ...call }) => {
        const { name = "", arguments: input } = call.function ?? call;
        return { id, name, input };
      }),
      usage: { input: usage?.prompt_tokens, output: usage?.completion_tokens },
      // The service's own format has no finish reason.
      truncated: finish_reason === "length" || (usage?.completion_tokens ?? 0) >= maxTokens,
      refused: finish_reason === "content_filter" || Boolean(message?.refusal),
    };
  }
  return Object.assign(generate, { id: model });
}
