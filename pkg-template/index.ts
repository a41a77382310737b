import { load } from "#loader";
import type { Config } from "./generated/core.js";
import { openWith, type Querywright } from "./instance.ts";
import type { Options } from "./types.ts";

export * from "./databases/graph.ts";
export * from "./databases/sql.ts";
export type * from "./databases/types.ts";
export { QuerywrightError } from "./error.ts";
export * from "./evaluate.ts";
export * from "./format.ts";
export type {
  Annotation,
  Backup,
  Choice,
  Column,
  Config,
  Diagnostic,
  DiagnosticCode,
  Dialect,
  ErrorCode,
  Example,
  ForeignKey,
  GraphView,
  Language,
  Message,
  MetricDefinition,
  NodeType,
  RelationshipType,
  ResolvedValue,
  Schema,
  Skill,
  Table,
  TableScope,
  Tokens,
  ToolCall,
  ToolSpec,
  Trace,
  TraceStage,
  Turn,
  Usage,
  Verdict,
  ViewDefinition,
} from "./generated/core.js";
export type { Querywright } from "./instance.ts";
export { aiSdk } from "./models/ai-sdk.ts";
export { chromeAi } from "./models/chrome-ai.ts";
export { anthropic, openai, type ProviderOptions } from "./models/http.ts";
export type { Model, ModelFunction, ModelPiece, ModelRequest } from "./models/types.ts";
export { workersAi } from "./models/workers-ai.ts";
export * from "./remote/index.ts";
export { durableStorage, kv } from "./stores/cloudflare.ts";
export { indexedDb } from "./stores/indexed-db.ts";
export { memory } from "./stores/memory.ts";
export type { Store } from "./stores/types.ts";
export type { AgentTool, AgentTools, ToolOptions, ToolResult } from "./tools.ts";
export type * from "./types.ts";

/** Opens an instance on a database, or on a dialect alone. Given a `schema`, it does no I/O. */
export function open(options: Options & Partial<Config>): Promise<Querywright> {
  return openWith(load, options);
}
