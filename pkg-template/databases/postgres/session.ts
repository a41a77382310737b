// What the adapter needs of a driver: a `Lease`, which is exclusive use of one connection during a callback.
import type { QueryOptions, QueryResult } from "../types.ts";

export type Cells = (string | null)[];
export type Fields = { name: string; dataTypeID: number }[];

export interface Reply {
  fields: Fields;
  rows: Cells[];
  changed: number;
}

export interface Session {
  inTransaction: boolean;
  /** Set where `run` cannot drop rows as they arrive, so that batches must be small. */
  buffersRows?: boolean;
  /** Runs the adapter's own statements, which are never cancelled. Returns the first value of the last one. */
  runScript(text: string): Promise<string>;
  /** Runs one statement, and refuses a second. Cells past `maxBytes` may be emptied. */
  run(text: string, values?: Cells, maxBytes?: number): Promise<Reply>;
  /** Set where a reply has no column metadata. Declares the cursor, and returns the `run` for its FETCH statements. */
  declareCursor?(text: string, values: Cells): Promise<Session["run"]>;
}

export type Lease = <T>(stop: AbortSignal, work: (session: Session) => Promise<T>) => Promise<T>;

export const getChangedRowCount = (command: string, count: number | null) =>
  (/^(INSERT|UPDATE|DELETE|MERGE)/.test(command) && count) || 0;

export const DECLARE_CURSOR = "DECLARE querywright NO SCROLL CURSOR FOR";

export interface Statement {
  text: string;
  values: Cells;
  /** Names, each with the SQL for its value. */
  settings: [string, string][];
}

/** Runs whole calls, each in its own transaction. */
export interface Runners {
  /** How long a stopped call may take to restore its connection. */
  graceMs: number;
  read(statement: Statement, options: QueryOptions, stop: AbortSignal): Promise<QueryResult>;
  write(
    statement: Statement,
    options: QueryOptions,
    stop: AbortSignal,
  ): Promise<QueryResult & { stats: Record<string, number> }>;
}
