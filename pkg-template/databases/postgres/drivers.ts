// pg and its forks, postgres.js, Bun.SQL and PGlite, each as a `Lease`.
import { QuerywrightError } from "../../error.ts";
import {
  acquireConnection,
  createHandleError,
  DISCARD_TIMEOUT_MS,
  ignore,
  runCancellable,
  withConnectionLock,
  withDiscard,
} from "../calls.ts";
import { type BunSql, getBunDialect, hasMember, isOrmHandle, type OrmHandle } from "../handles.ts";
import { bypassHold, type DeferredResult, holdCalls, returnPromise } from "../hold-calls.ts";
import { type BunConnection, createBunSession } from "./bun.ts";
import { createOrmLease } from "./orm.ts";
import { type Cells, type Fields, getChangedRowCount, type Lease, type Session } from "./session.ts";

interface PgClient {
  query(config: never): unknown;
  escapeLiteral: unknown;
}

interface PgPool {
  totalCount: number;
  connect(): Promise<unknown>;
}

type PgResult = { fields: Fields; rows: Cells[]; rowCount: number | null; command: string };

/** What the adapter uses of pg's Client. Its published types leave much of it out. */
interface PgInternals {
  query(config: object | string): Promise<PgResult>;
  getTransactionStatus?(): string | null;
  release(destroy: boolean): void;
  end(): unknown;
  on(event: string, listener: () => void): unknown;
  off(event: string, listener: () => void): unknown;
  cancel(client: object, query: unknown): void;
  connection: Pick<PgInternals, "on"> & { stream?: { destroy(): void } };
  host: string;
  port: number;
  processID: number;
  secretKey: number;
}

/** An instance of postgres.js, a reserved connection or a transaction. */
interface PostgresJs {
  unsafe(text: string, values: never, options: never): unknown;
  typed(value: never, oid: number): unknown;
}

interface PostgresJsInternals {
  unsafe(text: string, values: unknown[], options: object): PostgresJsQuery;
  typed(value: unknown, oid: number): unknown;
  reserve?(): Promise<PostgresJsInternals & { release(): void }>;
  savepoint?<T>(work: (sql: PostgresJsInternals) => Promise<T>): Promise<T>;
  options?: { max: number };
}

type PostgresJsResult = ({ toString(): string } | null)[][] & {
  columns?: { name: string; type: number }[];
  count: number | null;
  command: string;
};

interface PostgresJsQuery extends Promise<PostgresJsResult> {
  raw(): PostgresJsQuery;
  forEach(onRow: (row: PostgresJsResult[number]) => void): PostgresJsQuery;
  values(): PostgresJsQuery;
  parsers?(choose: () => null): unknown;
  transform?(on: false): unknown;
  cancel(): unknown;
}

/** A PGlite, its worker or a transaction of either. */
interface Pglite {
  waitReady?: Promise<void>;
  exec(text: string): Promise<{ rows: unknown[] }[]>;
  query(
    text: string,
    values: never,
    options: never,
  ): Promise<{ fields: Fields; rows: unknown[]; affectedRows?: number }>;
  transaction?<T>(work: (transaction: Pglite) => Promise<T>): Promise<T>;
  isInTransaction?(): boolean;
}

export type ConnectionHandle = PgClient | PgPool | PostgresJs | Pglite | BunSql | OrmHandle;

const ACCEPTED_HANDLES =
  "a Client or Pool of pg or @neondatabase/serverless; Neon's `neon()`; postgres.js; Bun.SQL on PostgreSQL; a PGlite; " +
  "or Drizzle, Kysely or Prisma Client. For Supabase or Prisma 8, pass a pg Pool on the same database";

export function createLease(client: ConnectionHandle): Lease {
  if (isOrmHandle(client)) return createOrmLease(client);
  if (getBunDialect(client) === "postgres")
    return createTaggedTemplateLease(client, (sql, ...rest) =>
      createBunSession(sql as unknown as BunConnection, ...rest),
    );
  if (typeof client === "function" && hasMember(client, "typed"))
    return createTaggedTemplateLease(client, createPostgresJsSession);
  if (typeof client === "object" && client !== null) {
    if ("exec" in client && "query" in client) return createPgliteLease(client);
    if ("totalCount" in client) return createPgPoolLease(client);
    if ("escapeLiteral" in client) return createPgClientLease(client as unknown as PgInternals);
  }
  throw createHandleError("postgres", ACCEPTED_HANDLES);
}

const asText = (text: string) => text;
const getFirstValue = (row: unknown) => String(Object.values(row ?? {})[0] ?? "");

/** Passes cells through, up to and including the one that exceeds `maxBytes`, and empties the rest to free them. */
function createCellLimiter(maxBytes: number) {
  let byteCount = 0;
  return (text: string) => {
    if (byteCount > maxBytes) return "";
    byteCount += text.length;
    return text;
  };
}

/** Outside a transaction, a simple query starts its own at the same instant. */
const IS_IN_TRANSACTION = "SELECT 1 WHERE pg_catalog.now() <> pg_catalog.statement_timestamp()";

/** Sends the protocol's cancel request, which goes over a connection of its own. */
function cancelPg({ constructor: Client, host, port, processID, secretKey }: PgInternals): Promise<void> {
  const canceller: PgInternals = Reflect.construct(Client, [{ host, port, ssl: false }]);
  return new Promise((resolve) => {
    const closeCanceller = () => {
      clearTimeout(timer);
      canceller.connection.stream?.destroy();
      resolve();
    };
    const timer = setTimeout(closeCanceller, DISCARD_TIMEOUT_MS);
    canceller.connection.on("error", closeCanceller);
    canceller.connection.on("end", closeCanceller);
    canceller.cancel({ activeQuery: canceller, processID, secretKey }, canceller);
  });
}

/** pg's Query class. */
type QueryClass = new (
  config: object,
  callback: (error: Error | undefined, result: PgResult) => void,
) => { queryMode?: string; requiresPreparation(): boolean };

/** Sends `config` by the extended protocol, which refuses a second statement. */
function sendExtendedQuery(client: PgInternals, config: object): Promise<PgResult> {
  const extendedConfig = { ...config, queryMode: "extended" };
  const { Query } = client.constructor as { Query?: QueryClass };
  const { promise, resolve, reject } = Promise.withResolvers<PgResult>();
  const query = Query && new Query({ ...extendedConfig }, (error, result) => (error ? reject(error) : resolve(result)));
  if (!query || query.queryMode) return bypassHold(() => client.query(extendedConfig));
  // Neon's fork of pg has no `queryMode`.
  query.requiresPreparation = () => true;
  bypassHold(() => client.query(query));
  return promise;
}

function createPgSession(client: PgInternals, stop: AbortSignal, inTransaction: boolean): Session {
  return {
    inTransaction,
    runScript: async (text) => getFirstValue([await bypassHold(() => client.query(text))].flat().at(-1)?.rows[0]),
    async run(text, values, maxBytes = Infinity) {
      const limitCell = createCellLimiter(maxBytes);
      const types = { getTypeParser: () => limitCell };
      const sendStatement = () => sendExtendedQuery(client, { text, values, types, rowMode: "array" });
      const { fields, rows, command, rowCount } = await runCancellable(stop, sendStatement, () => cancelPg(client));
      return { fields, rows, changed: getChangedRowCount(command, rowCount) };
    },
  };
}

/** pg's `query` returns a cursor or a stream as it was passed. */
const returnPgResult: DeferredResult = (args, result) =>
  "submit" in Object(args[0]) ? args[0] : returnPromise(args, result);

const createPgClientLease =
  (client: PgInternals): Lease =>
  (stop, work) => {
    const runCallback = async () => {
      // A query to a client that was never connected would wait for ever.
      if (client.processID === null)
        throw new QuerywrightError("config", "The pg Client is not connected. Await its connect() first.");
      // The driver's transaction status would miss a BEGIN that is still in flight.
      const { rows } = await bypassHold(() => client.query(IS_IN_TRANSACTION));
      stop.throwIfAborted();
      isModified = true;
      return work(createPgSession(client, stop, rows.length > 0));
    };
    // Until then the connection may only be busy with a long statement of the application's.
    let isModified = false;
    const discardConnection = () => isModified && client.end();
    return withConnectionLock(client, stop, () =>
      holdCalls(client, { query: returnPgResult }, () => withDiscard(stop, discardConnection, runCallback)),
    );
  };

const createPgPoolLease =
  (pool: PgPool): Lease =>
  async (stop, work) => {
    const client = await acquireConnection(stop, pool.connect() as Promise<PgInternals>, (lateConnection) =>
      lateConnection.release(false),
    );
    // While it is checked out, a lost connection would otherwise be an uncaught error.
    client.on("error", ignore);
    let isUnresponsive = false;
    const discardConnection = () => {
      isUnresponsive = true;
    };
    try {
      return await withDiscard(stop, discardConnection, () => work(createPgSession(client, stop, false)));
    } finally {
      client.off("error", ignore);
      client.release(isUnresponsive || (client.getTransactionStatus?.() ?? "I") !== "I");
    }
  };

/** As this type, a parameter bypasses postgres.js's serialisers, and the server infers its real one. */
const UNKNOWN = 705;

function createPostgresJsSession(sql: PostgresJsInternals, stop: AbortSignal, inTransaction: boolean): Session {
  return {
    inTransaction,
    runScript: async (text) => getFirstValue((await sql.unsafe(text, [], { simple: true })).flat().at(-1)),
    async run(text, values = [], maxBytes = Infinity) {
      const typed = values.map((value) => sql.typed(value, UNKNOWN));
      const query = sql.unsafe(text, typed, { simple: false, prepare: false });
      // Before version 4, the server's text is available only as bytes.
      const returnsText = query.values().parsers?.(() => null) !== undefined;
      if (!returnsText) query.raw();
      query.transform?.(false);
      const limitCell = createCellLimiter(maxBytes);
      const rows: Cells[] = [];
      const addRow = (row: PostgresJsResult[number]) => {
        rows.push(row.map((cell) => (cell === null ? null : limitCell(cell.toString()))));
      };
      const result = await runCancellable(stop, () => query.forEach(addRow), query.cancel.bind(query));
      const fields = (result.columns ?? []).map(({ name, type }) => ({ name, dataTypeID: type }));
      return { fields, rows, changed: getChangedRowCount(result.command, result.count) };
    },
  };
}

/** For postgres.js, and for Bun.SQL, which has the same pool API. */
function createTaggedTemplateLease(client: object, createSession: typeof createPostgresJsSession): Lease {
  const sql = client as PostgresJsInternals;
  const isInTransaction = async (stop: AbortSignal) =>
    Boolean(await createSession(sql, stop, false).runScript(IS_IN_TRANSACTION));
  return async (stop, work) => {
    const { savepoint } = sql;
    // Bun's reserved connection also has `reserve`, which returns another connection.
    const reserve = "release" in sql ? undefined : sql.reserve;
    // Only the driver's own savepoint keeps it from failing the whole transaction for a query that failed.
    if (savepoint)
      return withConnectionLock(sql, stop, () =>
        savepoint((connection) => work(createSession(connection, stop, true))),
      );
    const runOnReservedConnection = async () => {
      const connection =
        reserve && (await acquireConnection(stop, reserve(), (lateConnection) => lateConnection.release()));
      try {
        stop.throwIfAborted();
        return await work(createSession(connection ?? sql, stop, false));
      } finally {
        connection?.release();
      }
    };
    if (reserve && sql.options?.max !== 1) return runOnReservedConnection();
    // A single connection may be inside a manual BEGIN, which releasing it would roll back.
    return withConnectionLock(sql, stop, async () =>
      (await isInTransaction(stop)) ? work(createSession(sql, stop, true)) : runOnReservedConnection(),
    );
  };
}

function createPgliteLease(db: Pglite): Lease {
  const identityCodecs = new Proxy({}, { get: () => asText });
  const options = { rowMode: "array", parsers: identityCodecs, serializers: identityCodecs };
  const createSession = (connection: Pglite, stop: AbortSignal): Session => ({
    inTransaction: true,
    buffersRows: true,
    runScript: async (text) => getFirstValue((await bypassHold(() => connection.exec(text))).at(-1)?.rows[0]),
    async run(text, values = []) {
      stop.throwIfAborted();
      const {
        fields,
        rows,
        affectedRows = 0,
      } = await bypassHold(() => connection.query(text, values as never, options as never));
      return { fields, rows: rows as Cells[], changed: affectedRows };
    },
  });
  const isInTransaction = async () => {
    if (!db.isInTransaction) return db.exec("SAVEPOINT querywright; RELEASE querywright").then(Boolean, () => false);
    // One made by `transaction()` ends before the empty query runs.
    return db.isInTransaction() && (await db.exec("").then(() => db.isInTransaction?.()));
  };
  return (stop, work) =>
    withConnectionLock(db, stop, async () => {
      await db.waitReady;
      if (!db.transaction || (await isInTransaction())) {
        return holdCalls(db, { query: returnPromise, exec: returnPromise }, () => work(createSession(db, stop)));
      }
      // This also keeps the application's own queries waiting, and so out of the adapter's transaction.
      return db.transaction((connection) => work(createSession(connection, stop)));
    });
}
