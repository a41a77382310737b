// MySQL and MariaDB. A read sets some session variables, and restores them afterwards.
import { createHandleError, markAsTimeout, RESTORE_GRACE_MS, withCleanup, withTimeout } from "../calls.ts";
import { decodeRows } from "../decode.ts";
import { type BunSql, type DrizzleHandle, getBunDialect, hasMember, isOrmHandle, unwrapDrizzle } from "../handles.ts";
import { maskNonCode, toPositionalParams } from "../statements.ts";
import type { Database, QueryOptions } from "../types.ts";
import { createBunLease, createPlanetScaleLease, type PlanetScaleHandle } from "./clients.ts";
import { createMysql2Lease, type Mysql2Handle } from "./driver.ts";
import { prepareForWrite, restoreSession, restrictSession, type Undo } from "./restrict.ts";
import type { Lease, Session } from "./session.ts";
import { createSideEffectCheck } from "./side-effects.ts";
import { validateTextStatement } from "./text-statement.ts";
import { encodeParameter, formatLiteral, getDecoder } from "./values.ts";

export type MysqlHandle = Mysql2Handle | PlanetScaleHandle | BunSql | DrizzleHandle;

/** MySQL's and MariaDB's error numbers for a statement timeout. */
const TIMEOUT_ERROR_NUMBERS = [3024, 1969];

const ACCEPTED_HANDLES =
  "a connection or pool of mysql2; a client, connection or transaction of @planetscale/database; Bun.SQL on MySQL; or " +
  "Drizzle on one of those. Kysely and Prisma do not expose a MySQL result's columns, so pass a mysql2 pool instead";

/** `buffersRows` is set where the driver cannot stop reading, and `graceMs` is 0 where it cannot stop a statement. */
function selectDriver(handle: unknown): { lease: Lease; buffersRows?: boolean; graceMs: number } {
  if (getBunDialect(handle) === "mysql")
    return { lease: createBunLease(handle as BunSql), buffersRows: true, graceMs: RESTORE_GRACE_MS };
  if (!isOrmHandle(handle) && hasMember(handle, "execute")) {
    if (hasMember(handle, "escapeId"))
      return { lease: createMysql2Lease(handle as Mysql2Handle), graceMs: RESTORE_GRACE_MS };
    if (!hasMember(handle, "query") && (hasMember(handle, "config") || hasMember(handle, "conn")))
      return { lease: createPlanetScaleLease(handle as PlanetScaleHandle), buffersRows: true, graceMs: 0 };
  }
  throw createHandleError("mysql", ACCEPTED_HANDLES);
}

async function runStatement(
  session: Session,
  query: string,
  options: QueryOptions,
  stop: AbortSignal,
  writes: boolean,
) {
  const { params, maxRows, maxBytes, timeoutMs, timeZone } = options;
  const { isTextOnly } = session;
  const formatPlaceholder = (_: number, value: unknown) => {
    // A space before the literal would turn `--?` into a comment.
    const operand = isTextOnly ? `/**/${formatLiteral(value)} ` : "?";
    // A Date is bound in UTC, and the server reads it in the session's zone.
    return timeZone && value instanceof Date ? `CONVERT_TZ(${operand}, '+00:00', @@session.time_zone)` : operand;
  };
  const source = isTextOnly ? await validateTextStatement(session, query, writes) : query;
  const { text, values } = toPositionalParams("mysql", source, params, formatPlaceholder);
  const statement = { text, values: values.map(encodeParameter), maxRows, maxBytes, timeoutMs, writes };
  const reply = await session.execute(statement, stop).catch((error) => {
    throw TIMEOUT_ERROR_NUMBERS.includes(error?.errno) ? markAsTimeout(error) : error;
  });
  const names = reply.fields.map((field) => field.name);
  // MariaDB's RETURNING returns the rows instead of the affected row count.
  const returned = reply.count && /\breturning\b/i.test(writes ? maskNonCode("mysql", text) : "") ? reply.count : 0;
  const result = { ...decodeRows(names, reply.fields.map(getDecoder), reply.rows), truncated: reply.truncated };
  // The text protocol rounds a FLOAT to six significant digits.
  const mayBeRounded = (value: unknown) => typeof value === "number" && Number(value.toPrecision(5)) !== value;
  const inexact = reply.fields.flatMap(({ columnType }, index) =>
    isTextOnly && columnType === 4 && reply.rows.some((row) => mayBeRounded(row[index])) ? index : [],
  );
  return { result: { ...result, inexact }, changed: reply.changed || returned };
}

/** For mysql2, also behind Hyperdrive, and for PlanetScale, Bun.SQL and Drizzle. */
export function mysql(handle: MysqlHandle): Database {
  const { lease, buffersRows, graceMs } = selectDriver(unwrapDrizzle(handle));
  const checkSideEffects = createSideEffectCheck();

  function withSession<T>(
    options: QueryOptions,
    work: (session: Session, undo: Undo, stop: AbortSignal) => Promise<T>,
  ) {
    const undo: Undo = { transaction: [] };
    const runWithLease = (stop: AbortSignal) =>
      lease(stop, (session) =>
        withCleanup(
          () => work(session, undo, stop),
          () => restoreSession(session, undo),
        ),
      );
    return withTimeout(options, runWithLease, graceMs);
  }

  return {
    dialect: "mysql",
    // A query's own LIMIT overrides `sql_select_limit`.
    needsLimit: buffersRows,
    query: (text, options) =>
      withSession(options, async (session, undo, stop) => {
        await restrictSession(session, options, undo);
        stop.throwIfAborted();
        await checkSideEffects(session, text);
        stop.throwIfAborted();
        const { result } = await runStatement(session, text, options, stop, false);
        // A statement that is stopped may still end as if it had succeeded.
        stop.throwIfAborted();
        return result;
      }),
    write: (text, options) =>
      withSession(options, async (session, undo, stop) => {
        const hasOwnTransaction = await prepareForWrite(session, options, undo);
        const { result, changed } = await runStatement(session, text, options, stop, true);
        stop.throwIfAborted();
        if (hasOwnTransaction) undo.transaction = ["COMMIT"];
        return { ...result, stats: { rowsChanged: changed } };
      }),
  };
}
