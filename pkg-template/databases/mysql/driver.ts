// mysql2, through its callback API, which the promise API wraps.
import {
  acquireConnection,
  DISCARD_TIMEOUT_MS,
  ignore,
  runCancellable,
  withConnectionLock,
  withDiscard,
} from "../calls.ts";
import { bypassHold, type DeferredResult, holdCalls } from "../hold-calls.ts";
import { estimateRowBytes, RowCollector } from "../result-size.ts";
import { createNotReadOnlyError, maskNonCode, startsWithKeyword } from "../statements.ts";
import type { Field, Lease, Reply, Session, Statement } from "./session.ts";

/** A connection or a pool of mysql2 or mysql2/promise. */
export interface Mysql2Handle {
  execute(text: string): unknown;
  unprepare?(text: string): unknown;
}

interface Header {
  serverStatus: number;
  affectedRows: number;
}

type Callback<T> = (error: Error | null, result: T) => void;

interface Events {
  on(event: string, listener: (value: never) => void): Events;
}

interface Connection extends Events {
  config: { typeCast?: unknown; stream?: unknown; host?: string };
  threadId: number;
  /** The command in progress. */
  _command?: unknown;
  stream?: { destroy(): void };
  query(options: object, callback: Callback<never>): unknown;
  query(options: object): Events;
  prepare(options: object, callback: Callback<{ columns: unknown[] }>): unknown;
  execute(options: object): Events;
  unprepare(options: object): unknown;
  off(event: string, listener: (value: never) => void): unknown;
  end(callback: () => void): void;
  destroy(): void;
  release?(): void;
}

interface Pool {
  getConnection(callback: Callback<Connection>): void;
}

const promisifyCall = <T>(start: (callback: Callback<T>) => void) =>
  new Promise<T>((resolve, reject) =>
    bypassHold(() => start((error, result) => (error ? reject(error) : resolve(result)))),
  );

/** Every statement passes through `addCommand`, which returns its argument. `end` must stay behind those. */
const HELD_METHODS: Record<string, DeferredResult> = { addCommand: ([command]) => command, end: ignore };

/** `destroy` alone only half-closes the socket, which an unresponsive server would keep open. */
function discardConnection(connection: Connection): void {
  connection.destroy();
  connection.stream?.destroy();
}

/** By connection or pool. */
const textOnlyHandles = new WeakMap<object, boolean>();

/** Whether the server, or a proxy such as Hyperdrive, rejects prepared statements. */
async function detectTextOnly(connection: Connection): Promise<boolean> {
  if (connection.config.host?.endsWith(".hyperdrive.local")) return true;
  const options = buildExactOptions(connection, "SELECT 'querywright'");
  try {
    await promisifyCall((callback) => connection.prepare(options, callback));
  } catch (error) {
    if (/prepare|unknown command/i.test(String(error))) return true;
    throw error;
  }
  bypassHold(() => connection.unprepare(options));
  return false;
}

async function createSession(connection: Connection, handle: object): Promise<Session> {
  const isTextOnly = textOnlyHandles.get(handle) ?? (await detectTextOnly(connection));
  textOnlyHandles.set(handle, isTextOnly);
  const sendCommand = async (text: string) => (await sendStatement(connection, text)).serverStatus;
  return {
    isTextOnly,
    sendCommand,
    selectRows: (text) => sendStatement(connection, text),
    getStatus: () => sendCommand("DO 0"),
    execute: (statement, stop) => (isTextOnly ? executeText : executePrepared)(connection, statement, stop),
    discard: () => discardConnection(connection),
  };
}

export function createMysql2Lease(handle: Mysql2Handle): Lease {
  const wrapper = handle as { pool?: Pool; connection?: Connection };
  const core = wrapper.connection ?? wrapper.pool ?? (handle as unknown as Pool | Connection);
  return async <T>(stop: AbortSignal, work: (session: Session) => Promise<T>): Promise<T> => {
    const runOnConnection = (connection: Connection) =>
      withDiscard(
        stop,
        () => discardConnection(connection),
        async () => work(await createSession(connection, core)),
      );
    if (!("getConnection" in core)) {
      const runWhenIdle = async () => {
        // A long statement of the application's must not count as an unresponsive connection.
        if (core._command) await sendStatement(core, "DO 0");
        return runOnConnection(core);
      };
      return withConnectionLock(core, stop, () => holdCalls(core, HELD_METHODS, runWhenIdle));
    }
    const pending = promisifyCall<Connection>((callback) => core.getConnection(callback));
    const connection = await acquireConnection(stop, pending, (lateConnection) => lateConnection.release?.());
    try {
      return await runOnConnection(connection);
    } finally {
      connection.release?.();
    }
  };
}

/** Query options that return exact values, regardless of the connection's configuration. */
const buildExactOptions = (connection: Connection, sql: string) => ({
  sql,
  rowsAsArray: true,
  nestTables: false,
  namedPlaceholders: false,
  supportBigNumbers: true,
  bigNumberStrings: false,
  decimalNumbers: false,
  dateStrings: true,
  jsonStrings: true,
  // Only a function overrides the connection's own function.
  typeCast: typeof connection.config.typeCast === "function" ? (_: unknown, next: () => unknown) => next() : true,
});

/** Runs one of the adapter's own statements. */
const sendStatement = <T = Header>(connection: Connection, text: string) =>
  promisifyCall<T>((callback) => connection.query(buildExactOptions(connection, text), callback));

/** Stops the connection's statement as the mysql client does: from a second connection. */
async function killQuery(connection: Connection, threadId: number): Promise<void> {
  const { config } = connection;
  // A stream that the user supplied cannot be opened twice.
  if (typeof config.stream === "object") throw new Error("No second connection can be made.");
  const ConnectionClass = connection.release ? Object.getPrototypeOf(connection.constructor) : connection.constructor;
  const killConnection: Connection = new ConnectionClass({
    config: Object.assign(Object.create(config), { connectTimeout: DISCARD_TIMEOUT_MS }),
  });
  killConnection.on("error", ignore);
  try {
    await sendStatement(killConnection, `KILL QUERY ${threadId}`);
  } finally {
    killConnection.end(ignore);
  }
}

/** Rows past a limit are dropped as they arrive. After this many rows or bytes, stopping the statement is cheaper. */
const MAX_DROPPED_ROWS = 20_000;
const MAX_DROPPED_BYTES = 8 << 20;

/** Collects the rows of the command that `send` starts, and kills it on `threadId` once `stop` fires. */
async function streamRows(
  connection: Connection,
  statement: Statement,
  stop: AbortSignal,
  threadId: number,
  send: () => Events,
): Promise<Reply> {
  const collector = new RowCollector(statement);
  let droppedBytes = 0;
  const reply = { fields: [] as Field[], rows: collector.rows, changed: 0, count: 0 };
  const cancelController = new AbortController();
  const cancelStatement = () => cancelController.abort();
  let fail: (error: unknown) => void = ignore;
  const runStatement = () =>
    new Promise<void>((resolve, reject) => {
      fail = reject;
      // A lost connection is reported here, and not to the statement.
      connection.on("error", fail);
      const onResult = (row: unknown[] | Header) => {
        if (!Array.isArray(row)) {
          reply.changed = row.affectedRows;
          return;
        }
        reply.count++;
        if (!collector.isFull) collector.addRow(row);
        else if (!statement.writes) {
          droppedBytes += estimateRowBytes(row);
          if (droppedBytes > MAX_DROPPED_BYTES || reply.count - reply.rows.length > MAX_DROPPED_ROWS) cancelStatement();
        }
      };
      const onFields = (fields: Field[] | undefined) => Object.assign(reply, fields && { fields });
      bypassHold(send).on("fields", onFields).on("result", onResult).on("error", reject).on("end", resolve);
    });
  stop.addEventListener("abort", cancelStatement);
  try {
    stop.throwIfAborted();
    await runCancellable(cancelController.signal, runStatement, () => killQuery(connection, threadId));
  } catch (error) {
    if (stop.aborted || !cancelController.signal.aborted) throw error;
  } finally {
    connection.off("error", fail);
  }
  return { ...reply, truncated: collector.truncated };
}

/** Runs a statement as a prepared one, so that values are bound and a second statement is refused. */
async function executePrepared(connection: Connection, statement: Statement, stop: AbortSignal): Promise<Reply> {
  const { text, values, writes } = statement;
  const options = buildExactOptions(connection, text);
  const { columns } = await promisifyCall<{ columns: unknown[] }>((callback) => connection.prepare(options, callback));
  try {
    // INTO OUTFILE bypasses a read-only session, but has no columns. EXPLAIN and SHOW report theirs only when run.
    if (!(writes || columns.length || startsWithKeyword(maskNonCode("mysql", text), "explain|describe|desc|show")))
      throw createNotReadOnlyError();
    return await streamRows(connection, statement, stop, connection.threadId, () =>
      connection.execute({ ...options, values }),
    );
  } finally {
    bypassHold(() => connection.unprepare(options));
  }
}

async function executeText(connection: Connection, statement: Statement, stop: AbortSignal): Promise<Reply> {
  // Behind a pooler, the id from the handshake could be that of another client's server connection.
  const [[threadId]] = await sendStatement<[[number]]>(connection, "SELECT CONNECTION_ID() LIMIT 1");
  const options = buildExactOptions(connection, statement.text);
  return streamRows(connection, statement, stop, threadId, () => connection.query(options));
}
