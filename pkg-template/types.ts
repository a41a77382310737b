// The public API's types. Those of plain data come from the Rust structs.
import type { Database, Params, Rows, Value } from "./databases/types.ts";
import type * as core from "./generated/core.js";
import type { Model } from "./models/types.ts";
import type { Store } from "./stores/types.ts";

export interface Options extends Partial<core.Settings> {
  /** Without one, `dialect` is required and nothing is run. */
  database?: Database;
  dialect?: core.Dialect;
  /** DDL text, or the value of `qw.schema`. Default: read from the database. */
  schema?: string | core.Schema;
  /** Without one, `check`, `run`, cached answers and pinned skills still work. */
  model?: Model;
  /** Default: IndexedDB where there is one, else memory. */
  store?: Store;
  /** Who is asking. A query reads each field as a bound parameter, such as `:user_id`, and their records are private. */
  user?: { id: string | number } & Record<string, Value>;
  /** Receives the pending writes to the store. Without it, a call awaits them. */
  waitUntil?: (work: Promise<unknown>) => void;
  /** Gets the trace of every question and query, also a client's, with no redaction. Its errors are only logged. */
  onTrace?: (trace: core.Trace) => void | Promise<void>;
  /** Copied to `trace.metadata`, and never sent to the model or a client. `with` adds to it. */
  metadata?: Record<string, Value>;
  /** Chooses remembered examples by meaning rather than by their words. */
  embed?: (texts: string[]) => Promise<number[][]>;
  now?: () => Date;
  timeZone?: string;
  /** A self-hosted wasm file, instead of the bundled one. */
  wasm?: WebAssembly.Module | URL | Uint8Array;
}

export interface AskOptions extends Partial<core.Config> {
  instruction?: string;
  conversation?: string;
  model?: Model;
  signal?: AbortSignal;
  /** Default "auto": any language that this database takes. */
  language?: "auto" | core.Language;
  /** Skips the cached answer and replaces it. */
  fresh?: boolean;
  /** By the `id` of a declined answer's `choices`, the values that the user picked. `[]` keeps the literal. */
  choose?: Record<string, string[]>;
  /** Makes `translate` read formats and stored values, and return the query that `ask` would run. */
  resolveValues?: boolean;
  /** Uses the stored query of this question's turn in `conversation`, with no model call and no new turn. */
  rerun?: boolean;
  /** With `rerun`, which of the turns with this question: 1, the default, is the newest. */
  occurrence?: number;
  onStage?: (stage: Stage) => void;
  /** Added to the instance's `metadata`. */
  metadata?: Options["metadata"];
}

export interface RunOptions extends Partial<core.Config> {
  params?: Params;
  signal?: AbortSignal;
  /** Added to the instance's `metadata`. */
  metadata?: Options["metadata"];
  /** With `conversation`, makes this query that question's turn. */
  question?: string;
  conversation?: string;
  /** Which of the turns with this question is replaced: 1, the default, is the newest, and 0 adds a turn. */
  occurrence?: number;
}

export interface PageOptions extends Partial<core.Config> {
  /** The index of the page's first row in the query's result. */
  offset: number;
  /** Added to the instance's `metadata`. */
  metadata?: Options["metadata"];
  signal?: AbortSignal;
}

/** An answer, or a query with the `params` that `run` got. */
export interface PageSource {
  query: string;
  params?: Params;
}

export interface Translation extends core.TranslationFields {
  status: "translated";
  trace: core.Trace;
}

export interface Answer extends Omit<Translation, "status">, Rows {
  status: "answered";
  /** The values of the placeholders in a skill's pinned query. */
  params?: Record<string, Value>;
}

export interface Declined {
  status: "declined";
  reason: core.Reason;
  explanation: string;
  /** With reason "unclear", where no stored value matches a filter. Ask again with `choose`. */
  choices?: core.Choice[];
  trace: core.Trace;
}

export interface Investigation {
  text: string;
  /** The model's last message, with the provider's own form of it under `raw`. */
  raw: unknown;
  trace: core.Trace;
}

type FinalStage = Omit<core.TraceStage, "stage" | "data"> & { stage: "final"; data: Answer | Translation | Declined };

/** As streamed. In a trace, the final stage holds only the status. */
export type Stage = Exclude<core.TraceStage, { stage: "final" }> | FinalStage;

export interface Tool {
  description: string;
  /** A JSON Schema, or a schema that converts to one, such as Zod's or the AI SDK's. */
  inputSchema: object;
  execute(input: never, options: { abortSignal?: AbortSignal }): unknown;
}

export type Tools = Record<string, Tool>;

export interface Skills {
  /** An empty `question` deletes the skill. */
  save(name: string, question: string, options?: { query?: string }): Promise<void>;
  get(name: string): Promise<core.Skill | undefined>;
  list(): Promise<core.Skill[]>;
  /** False where there is no such skill. */
  drop(name: string): Promise<boolean>;
  run(name: string, values?: Record<string, Value | bigint | Date>, options?: AskOptions): Promise<Answer | Declined>;
}
