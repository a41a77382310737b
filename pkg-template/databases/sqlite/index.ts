// SQLite. With a synchronous driver, each call runs from start to end with nothing in between, so calls cannot overlap.
import { createHandleError, createQueryTimeoutError } from "../calls.ts";
import {
  type BunSql,
  type DrizzleHandle,
  getBunDialect,
  hasMember,
  isOrmHandle,
  type OrmHandle,
  unwrapDrizzle,
} from "../handles.ts";
import { RowCollector } from "../result-size.ts";
import { createNotReadOnlyError } from "../statements.ts";
import type { Database, QueryOptions, QueryResult } from "../types.ts";
import { bindParameters } from "./bind.ts";
import { type BufferedDriver, createBufferedDatabase } from "./buffered.ts";
import { adaptBunSql, adaptLibsql, adaptOrm, type LibsqlClient } from "./clients.ts";
import { adaptD1, adaptSqlStorage, type D1Binding, type SqlStorage } from "./d1.ts";
import { DEADLINE_PREDICATE, setDeadline, withDeadlineFunction } from "./deadline.ts";
import { createPrepare, NEEDS_EXACT, type SynchronousHandle } from "./drivers.ts";

export type SqliteHandle =
  SynchronousHandle | LibsqlClient | D1Binding | SqlStorage | { sql: SqlStorage } | BunSql | DrizzleHandle | OrmHandle;

export interface SqliteOptions {
  /** The module that @sqlite.org/sqlite-wasm's initialiser returned. With it, the timeout also stops a query between two rows. */
  sqlite3?: { capi: { sqlite3_progress_handler(db: never, steps: number, handler: never, data: never): unknown } };
}

const STEPS_BETWEEN_CHECKS = 50_000;

const ACCEPTED_HANDLES =
  "a database of @sqlite.org/sqlite-wasm, sql.js, node:sqlite, better-sqlite3 or bun:sqlite; a client of @libsql/client; " +
  "a D1 binding; a Durable Object's `ctx.storage.sql`; Bun.SQL on SQLite; or Drizzle, Kysely or Prisma Client";

function findBufferedDriver(db: unknown): BufferedDriver | undefined {
  if (isOrmHandle(db)) return adaptOrm(db);
  if (hasMember(db, "executeMultiple")) return adaptLibsql(db as LibsqlClient);
  if (hasMember(db, "batch") && hasMember(db, "prepare")) return adaptD1(db as D1Binding);
  if (getBunDialect(db) === "sqlite") return adaptBunSql(db as BunSql);
  const storage: unknown = Object(db).sql ?? db;
  return hasMember(storage, "databaseSize") ? adaptSqlStorage(storage as SqlStorage) : undefined;
}

/** For sqlite-wasm, sql.js, node:sqlite, better-sqlite3, bun:sqlite, Bun.SQL, libSQL, D1, Durable Objects and ORMs. */
export function sqlite(handle: SqliteHandle, options: SqliteOptions = {}): Database {
  const db = unwrapDrizzle(handle);
  const driver = findBufferedDriver(db);
  return driver ? createBufferedDatabase(driver) : createSynchronousDatabase(db as SynchronousHandle, options);
}

function createSynchronousDatabase(db: SynchronousHandle, { sqlite3 }: SqliteOptions): Database {
  const prepareStatement = createPrepare(db);
  if (!prepareStatement) throw createHandleError("sqlite", ACCEPTED_HANDLES);
  const prepare = withDeadlineFunction(db, prepareStatement);
  const setProgressHandler = (handler: (() => number) | 0) =>
    sqlite3?.capi.sqlite3_progress_handler(
      db as never,
      handler ? STEPS_BETWEEN_CHECKS : 0,
      handler as never,
      0 as never,
    );

  function readFirstRow(text: string): number[] {
    const statement = prepare(text, [], false);
    try {
      return (statement.next() ?? []) as number[];
    } finally {
      statement.close();
    }
  }

  function run(query: string, options: QueryOptions, { writes = false, exact = false }): QueryResult {
    const { params, timeoutMs, signal } = options;
    signal.throwIfAborted();
    const { text, values } = bindParameters(query, params);
    const deadline = timeoutMs > 0 ? Date.now() + timeoutMs : Number.POSITIVE_INFINITY;
    setDeadline(deadline);
    const statement = prepare(text, values, exact);
    const collector = new RowCollector(options);
    const { rows } = collector;
    try {
      // ATTACH, BEGIN and VACUUM INTO bypass `query_only`, but have no columns.
      if (!writes && statement.columns.length === 0) throw createNotReadOnlyError();
      if (timeoutMs > 0) setProgressHandler(() => Number(Date.now() > deadline));
      while (!collector.isFull || writes) {
        const row = statement.next();
        if (!row) break;
        collector.addRow(row);
        // Reading the clock costs as much as reading a small row.
        if (!writes && (rows.length < 64 || rows.length % 16 === 0) && Date.now() > deadline)
          throw createQueryTimeoutError(timeoutMs);
      }
      return { columns: statement.columns, rows, truncated: collector.truncated };
    } catch (error) {
      // sql.js drops the message of an error that a function throws, so only the time identifies it.
      throw Date.now() > deadline ? createQueryTimeoutError(timeoutMs) : error;
    } finally {
      if (timeoutMs > 0) setProgressHandler(0);
      statement.close();
    }
  }

  return {
    dialect: "sqlite",
    queryBound: sqlite3 ? undefined : { deadlinePredicate: DEADLINE_PREDICATE },
    async query(text, options) {
      const [wasReadOnly] = readFirstRow("PRAGMA query_only");
      readFirstRow("PRAGMA query_only = 1");
      try {
        return run(text, options, {});
      } catch (error) {
        if (error !== NEEDS_EXACT && (error as { code?: string })?.code !== "ERR_OUT_OF_RANGE") throw error;
        return run(text, options, { exact: true });
      } finally {
        readFirstRow(`PRAGMA query_only = ${wasReadOnly}`);
      }
    },
    async write(text, options) {
      const [before] = readFirstRow("SELECT total_changes()");
      const result = run(text, options, { writes: true, exact: true });
      // `changes()` keeps its value through a statement that changes nothing.
      const [after, changes = 0] = readFirstRow("SELECT total_changes(), changes()");
      return { ...result, stats: { rowsChanged: after === before ? 0 : changes } };
    },
  };
}
