import type { Message, ModelSpec, Tokens, ToolSpec } from "../generated/core.js";

export interface ModelRequest {
  /** The system prompt included. */
  messages: Message[];
  /** Absent where none is offered. */
  tools?: ToolSpec[];
  signal: AbortSignal;
}

/** A complete reply, or one chunk of a streamed one. */
export type ModelPiece =
  | string
  | {
      text?: string;
      thinking?: string;
      toolCalls?: { id?: string; name: string; input: unknown }[];
      usage?: Partial<Tokens>;
      /** The model that really answered. */
      model?: string;
      /** Whether the token limit truncated the reply. */
      truncated?: boolean;
      /** Whether the model or a content filter refused to answer. */
      refused?: boolean;
      /** Comes back on this reply's message in later requests. */
      raw?: unknown;
    };

type ModelReply = ModelPiece | AsyncIterable<ModelPiece>;

export interface ModelFunction {
  (request: ModelRequest): ModelReply | Promise<ModelReply>;
  /** Names the model in answers, and separates its cache entries from other models'. */
  id?: string;
}

export interface HttpModel {
  spec: ModelSpec;
  /** A function, so that the key is in no property that could be logged or stored. */
  endpoint(): Promise<{ url: string; headers: Headers; secrets: string[]; fetch?: typeof fetch }>;
}

export type Model = ModelFunction | HttpModel;

export function isModel(value: unknown): value is Model {
  return typeof value === "function" || typeof Object(value).endpoint === "function";
}

const ephemeralIds = new WeakMap<ModelFunction, string>();

/** A function with no `id` is taken to be the same from one run to the next only if it is the instance's own model. */
export function getModelSpec(model: Model, isDefaultModel: boolean): ModelSpec {
  if (typeof model !== "function") return model.spec;
  if (!model.id && !isDefaultModel && !ephemeralIds.has(model)) ephemeralIds.set(model, crypto.randomUUID());
  const name = model.id ?? "custom";
  return { api: "function", name, id: (!isDefaultModel && ephemeralIds.get(model)) || name };
}
