// PlanetScale's HTTP driver and Bun.SQL, which return whole results in the text protocol.
import { acquireConnection, ignore, runCancellable, withConnectionLock } from "../calls.ts";
import type { BunSql } from "../handles.ts";
import { RowCollector } from "../result-size.ts";
import {
  AUTOCOMMIT,
  BINARY_CHARACTER_SET,
  type Field,
  IN_TRANSACTION,
  type Lease,
  type Session,
  type Statement,
} from "./session.ts";
import { parseTextCell } from "./values.ts";

interface TextResult {
  fields: Field[];
  rows: (Uint8Array | null)[][];
  changed: number;
}

type TextDriver = Pick<Session, "getStatus" | "discard"> & {
  send(text: string): Promise<TextResult>;
  execute(statement: Statement, stop: AbortSignal): Promise<TextResult>;
};

const parseRow = (fields: Field[], row: TextResult["rows"][number]) =>
  fields.map((field, index) => (row[index] ? parseTextCell(field, row[index]) : null));

const createTextSession = ({ send, execute, getStatus, discard }: TextDriver): Session => ({
  isTextOnly: true,
  getStatus,
  discard,
  sendCommand: (text) => send(text).then(() => undefined),
  async selectRows<Row>(text: string) {
    const { fields, rows } = await send(text);
    // The adapter's own queries return only text, some of it in a binary collation.
    const textFields = fields.map((field) => ({ ...field, characterSet: 0 }));
    return rows.map((row) => parseRow(textFields, row) as Row);
  },
  async execute(statement, stop) {
    const { fields, rows, changed } = await execute(statement, stop);
    const collector = new RowCollector(statement);
    rows.every((row) => collector.addRow(parseRow(fields, row)));
    return { fields, rows: collector.rows, changed, count: rows.length, truncated: collector.truncated };
  },
});

/** A Client, a Connection or a transaction of @planetscale/database. */
export interface PlanetScaleHandle {
  execute(text: string): Promise<{ headers: string[]; fields: { name: string; type: string }[] }>;
}

interface PlanetScaleInternals {
  config?: object;
  /** On a Client. */
  connection?(): PlanetScaleInternals;
  execute(
    text: string,
    ...rest: unknown[]
  ): Promise<{
    fields: { name: string; type: string }[];
    rows: TextResult["rows"];
    rowsAffected: number;
  }>;
}

/** The protocol's type numbers, by Vitess's type names. */
const VITESS_TYPES: [RegExp, number][] = [
  [/INT64/, 8],
  [/^U?INT|YEAR/, 3],
  [/FLOAT32/, 4],
  [/FLOAT64/, 5],
  [/DECIMAL/, 246],
  [/DATETIME|TIMESTAMP/, 12],
  [/DATE/, 10],
  [/TIME/, 11],
  [/^BIT$/, 16],
  [/JSON/, 245],
  [/NULL/, 6],
];

const toField = ({ name, type }: { name: string; type: string }): Field => ({
  name,
  columnType: VITESS_TYPES.find(([pattern]) => pattern.test(type))?.[1] ?? 253,
  characterSet: /BLOB|BINARY|GEOMETRY|VECTOR/.test(type) ? BINARY_CHARACTER_SET : 0,
});

const RAW_OPTIONS = {
  as: "array",
  cast: (_: unknown, cell: string | null) =>
    cell === null ? null : Uint8Array.from(cell, (byte) => byte.charCodeAt(0)),
};

/** Vitess puts MySQL's codes in the message, before the query's text. */
function rethrowWithCodes(error: Error): never {
  const [, errno, sqlState] = /\(errno (\d+)\) \(sqlstate (\w{5})\)/.exec(error.message) ?? [];
  throw errno ? Object.assign(error, { errno: Number(errno), sqlState }) : error;
}

function createPlanetScaleSession(connection: PlanetScaleInternals, inTransaction: boolean): Session {
  // Before version 2, the second argument held the query's parameters. Its `execute` declares only one.
  const rest = connection.execute.length > 1 ? [RAW_OPTIONS] : [null, RAW_OPTIONS];
  async function send(text: string): Promise<TextResult> {
    const { fields, rows, rowsAffected } = await connection.execute(text, ...rest).catch(rethrowWithCodes);
    return { fields: fields.map(toField), rows, changed: rowsAffected };
  }
  // Vitess ignores `max_execution_time`, and takes a timeout in a comment.
  const addTimeout = ({ text, timeoutMs }: Statement) =>
    timeoutMs > 0 ? text.replace(/^\s*select\b/i, `$& /*vt+ QUERY_TIMEOUT_MS=${Math.ceil(timeoutMs)} */`) : text;
  return createTextSession({
    send,
    execute: (statement) => send(addTimeout(statement)),
    getStatus: async () => AUTOCOMMIT | (inTransaction ? IN_TRANSACTION : 0),
    discard: ignore,
  });
}

export function createPlanetScaleLease(handle: PlanetScaleHandle): Lease {
  const client = handle as unknown as PlanetScaleInternals;
  return (stop, work) => {
    if (!client.config) return withConnectionLock(client, stop, () => work(createPlanetScaleSession(client, true)));
    // A connection is only a session token, so each call has its own.
    const connection = client.connection?.() ?? Reflect.construct(client.constructor, [client.config]);
    return work(createPlanetScaleSession(connection, false));
  };
}

type BunResult<Cell> = Cell[][] & {
  columns: { name: string; type: number; flags: number }[] | null;
  affectedRows: number;
};

interface BunQuery {
  simple(): BunQuery;
  raw(): Promise<BunResult<Uint8Array | null>>;
  values(): Promise<BunResult<unknown>>;
}

interface BunConnection {
  unsafe(text: string): BunQuery;
  reserve(): Promise<BunConnection>;
  release?(): void;
  savepoint?: unknown;
  close(): Promise<void>;
  options: object;
}

const BINARY_FLAG = 128;
const isStringType = (columnType: number) => columnType === 15 || (columnType >= 249 && columnType <= 254);

/** Bun's `cancel` does not stop a MySQL statement, and the pool may have no free connection. */
async function killBunQuery({ options }: BunConnection, threadId: string): Promise<void> {
  const sql: BunConnection = new (Reflect.get(globalThis, "Bun").SQL)({ ...options, max: 1 });
  await sql
    .unsafe(`KILL QUERY ${threadId}`)
    .simple()
    .raw()
    .finally(() => sql.close());
}

function createBunSession(sql: BunConnection): Session {
  const toTextResult = (result: BunResult<Uint8Array | null>): TextResult => ({
    fields: (result.columns ?? []).map(({ name, type, flags }) => ({
      name,
      columnType: type,
      characterSet: flags & BINARY_FLAG ? BINARY_CHARACTER_SET : 0,
    })),
    rows: result,
    changed: result.affectedRows,
  });
  const send = async (text: string) => toTextResult(await sql.unsafe(text).simple().raw());
  return createTextSession({
    send,
    async execute({ text, writes }, stop) {
      const threadId = String((await sql.unsafe("SELECT CONNECTION_ID() LIMIT 1").simple().values())[0]?.[0]);
      const runUntilStopped = <T>(run: () => Promise<T>) =>
        runCancellable(stop, run, () => killBunQuery(sql, threadId));
      const result = await runUntilStopped(() => send(text));
      const mayBeText = (field: Field) => isStringType(field.columnType) && field.characterSet === BINARY_CHARACTER_SET;
      if (writes || result.rows.length === 0 || !result.fields.some(mayBeText)) return result;
      // Bun does not report a column's character set, and text in a binary collation has the same flag as bytes.
      const convertedRows = await runUntilStopped(() => sql.unsafe(text).simple().values());
      result.fields.forEach((field, index) => {
        if (convertedRows.some((row) => typeof row[index] === "string")) field.characterSet = 0;
      });
      return result;
    },
    async getStatus() {
      // Outside a transaction, a savepoint ends with its own statement.
      await send("SAVEPOINT querywright");
      return send("RELEASE SAVEPOINT querywright").then(
        () => AUTOCOMMIT | IN_TRANSACTION,
        () => AUTOCOMMIT,
      );
    },
    discard: () => void sql.close().catch(ignore),
  });
}

export function createBunLease(handle: BunSql): Lease {
  const sql = handle as unknown as BunConnection;
  return async (stop, work) => {
    if (sql.release || sql.savepoint) return withConnectionLock(sql, stop, () => work(createBunSession(sql)));
    const connection = await acquireConnection(stop, sql.reserve(), (lateConnection) => lateConnection.release?.());
    try {
      return await work(createBunSession(connection));
    } finally {
      connection.release?.();
    }
  };
}
