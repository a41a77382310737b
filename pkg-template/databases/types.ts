// The adapter interface, and the types of result values.
import type { Dialect, QueryBound } from "../generated/core.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export type GraphNode = { kind: "node"; id: string; labels: string[]; properties: { [key: string]: Json } };
export type GraphRelationship = {
  kind: "relationship";
  id: string;
  type: string;
  from: string;
  to: string;
  properties: { [key: string]: Json };
};
export type GraphPath = { kind: "path"; nodes: GraphNode[]; relationships: GraphRelationship[] };

/** JSON. Decimals, and integers past 2^53, are exact strings; dates are ISO strings; bytes are base64. */
export type Value = Json | GraphNode | GraphRelationship | GraphPath;

/** What a column holds. `null` is for a column with no values, `mixed` for one with several kinds. */
export type ValueType =
  | "null"
  | "boolean"
  | "number"
  | "bigint"
  | "decimal"
  | "text"
  | "date"
  | "time"
  | "timestamp"
  | "interval"
  | "bytes"
  | "json"
  | "node"
  | "relationship"
  | "path"
  | "mixed";

export interface Rows {
  columns: string[];
  types: ValueType[];
  rows: Value[][];
  /** Whether the query had more rows than the limit. */
  truncated: boolean;
}

export type Params = unknown[] | Record<string, unknown>;

export interface QueryOptions {
  params?: Params;
  maxRows: number;
  /** The adapter may stop reading once the rows exceed this size, and must then set `truncated`. */
  maxBytes: number;
  /** 0 for no limit. */
  timeoutMs: number;
  /** The IANA time zone in which the session evaluates dates. Absent for catalog queries. */
  timeZone?: string;
  signal: AbortSignal;
}

export interface QueryResult {
  columns: string[];
  rows: unknown[][];
  /** By column, where the values alone do not tell: a decimal or a date that arrives as a string. */
  types?: (ValueType | undefined)[];
  /** Indexes of the columns in which the driver may already have lost digits. */
  inexact?: number[];
  /** Set where reading stopped at `maxBytes` with rows left. */
  truncated?: boolean;
}

/** The interface that an adapter implements. */
export interface Database {
  dialect: Dialect;
  /** Runs one read, and stops after `maxRows`. */
  query(text: string, options: QueryOptions): Promise<QueryResult>;
  /** Set where the driver cannot stop early, so that the core puts `maxRows` in the query's own LIMIT. */
  needsLimit?: boolean;
  /** Set where the driver binds fewer parameters than its engine does, so that an oversized `scope` is a `config` error. */
  maxParameters?: number;
  /** Set where the driver cannot be interrupted, so that the core makes a runaway query fail. */
  queryBound?: QueryBound;
  /** Runs one statement outside read-only mode. Only tools with `allowWrites` or `allowExecute` call it. */
  write?(text: string, options: QueryOptions): Promise<QueryResult & { stats: Record<string, number> }>;
  /** The graphs that this adapter may access, its own first. */
  graphs?(): Promise<string[]>;
  /** The same adapter on another of its `graphs`. */
  forGraph?(name: string): Database;
}
