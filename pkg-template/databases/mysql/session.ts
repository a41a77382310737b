// What the adapter needs of a driver: a `Lease`, which is exclusive use of one connection during a callback.

export interface Field {
  name: string;
  columnType: number;
  characterSet: number;
  /** How MariaDB marks JSON, which it sends as text. */
  extendedFormat?: string;
}

export interface Statement {
  /** With `?` for each of `values` where the session prepares statements, and otherwise with literals. */
  text: string;
  values: unknown[];
  maxRows: number;
  maxBytes: number;
  timeoutMs: number;
  writes: boolean;
}

export interface Reply {
  fields: Field[];
  /** With values as mysql2 returns them. */
  rows: unknown[][];
  changed: number;
  /** The number of rows that arrived, including those past the limits. */
  count: number;
  truncated: boolean;
}

/** The server's status flags. */
export const [IN_TRANSACTION, AUTOCOMMIT] = [1, 2];
export const BINARY_CHARACTER_SET = 63;

export interface Session {
  /**
   * Set where only the text protocol is available. Such a session may be a pooler's, which keeps its server connection,
   * and so its variables, only during a transaction.
   */
  isTextOnly: boolean;
  /** Runs one of the adapter's own statements. Returns the status flags, where the driver exposes them. */
  sendCommand(text: string): Promise<number | undefined>;
  selectRows<Row>(text: string): Promise<Row[]>;
  /** The status flags. */
  getStatus(): Promise<number>;
  execute(statement: Statement, stop: AbortSignal): Promise<Reply>;
  /** Closes a connection that could not be restored. */
  discard(): void;
}

export type Lease = <T>(stop: AbortSignal, work: (session: Session) => Promise<T>) => Promise<T>;
