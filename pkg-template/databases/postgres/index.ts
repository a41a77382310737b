// PostgreSQL. Each call has a transaction of its own, or a savepoint in the user's, and its settings end with that.
import { createQueryTimeoutError, markAsTimeout, RESTORE_GRACE_MS, withCleanup, withTimeout } from "../calls.ts";
import { type DrizzleHandle, hasMember, unwrapDrizzle } from "../handles.ts";
import { maskNonCode, startsWithKeyword, toPositionalParams } from "../statements.ts";
import type { Database, QueryOptions } from "../types.ts";
import { buildUnlockStatement, HELD_LOCKS, LOCK_CALL } from "./advisory-locks.ts";
import { DEADLINE_PREDICATE, isDeadlineError } from "./deadline.ts";
import { type ConnectionHandle, createLease } from "./drivers.ts";
import { createNeonRunners, isNeonQueryFunction, type NeonQueryFunction } from "./neon.ts";
import { decodeResult, fetchRows, limitRows } from "./results.ts";
import { DECLARE_CURSOR, type Lease, type Runners, type Session, type Statement } from "./session.ts";
import {
  buildSetConfigCalls,
  buildSettingsStatement,
  getApplicationSettings,
  getCallSettings,
  type PostgresOptions,
  type Settings,
} from "./settings.ts";
import { encodeParameter, quoteLiteral } from "./values.ts";

export type { PostgresOptions };
export type PostgresClient = ConnectionHandle | NeonQueryFunction | DrizzleHandle;

const ROLL_BACK_TO_SAVEPOINT = "ROLLBACK TO querywright; RELEASE querywright";

function readInSession(session: Session, { text, values, settings }: Statement, options: QueryOptions) {
  const { inTransaction, runScript: script, run } = session;
  let locksBefore: string | undefined;
  const runRead = async () => {
    const begin = inTransaction ? "SAVEPOINT querywright" : "BEGIN READ ONLY";
    const readOnly = buildSetConfigCalls([...settings, ["transaction_read_only", "'on'"]]);
    locksBefore = await script(`${begin}; SELECT ${HELD_LOCKS} AS locks, ${readOnly}`);
    if (startsWithKeyword(maskNonCode("postgres", text), "explain|show")) {
      return limitRows(await run(text, values, options.maxBytes), options);
    }
    // A cursor stops at `maxRows`, and accepts only a query.
    const declare = `${DECLARE_CURSOR} ${text}`;
    // Taking or releasing a lock that the application holds could not be undone afterwards.
    if (locksBefore && LOCK_CALL.test((await run(`EXPLAIN (VERBOSE) ${declare}`, values)).rows.join())) {
      throw new RangeError("The query uses an advisory lock, so it is not read-only.");
    }
    if (session.declareCursor)
      return fetchRows({ ...session, run: await session.declareCursor(text, values) }, options);
    await run(declare, values);
    return fetchRows(session, options);
  };
  const restoreSession = async () => {
    const locksAfter = await script(`${inTransaction ? ROLL_BACK_TO_SAVEPOINT : "ROLLBACK"}; SELECT ${HELD_LOCKS}`);
    const unlock = buildUnlockStatement(locksBefore ?? locksAfter, locksAfter);
    if (unlock) await script(unlock);
  };
  return withCleanup(async () => decodeResult(session, await runRead()), restoreSession);
}

function writeInSession(session: Session, { text, values, settings }: Statement, options: QueryOptions) {
  const { inTransaction, runScript: script, run } = session;
  const runWrite = async () => {
    await script(inTransaction ? "SAVEPOINT querywright" : "BEGIN");
    const current = settings.map(
      ([name], index) => `pg_catalog.current_setting(${quoteLiteral(name)}, true) AS c${index}`,
    );
    const [before = []] = inTransaction ? (await run(`SELECT ${current}`)).rows : [];
    await script(buildSettingsStatement(settings));
    const reply = await run(text, values, options.maxBytes);
    const result = await decodeResult(session, limitRows(reply, options));
    // Settings outlive a savepoint that is kept.
    const restored: Settings = settings.map(([name], index) => [name, quoteLiteral(before[index] ?? "")]);
    await script(inTransaction ? `${buildSettingsStatement(restored.reverse())}; RELEASE querywright` : "COMMIT");
    return { ...result, stats: { rowsChanged: reply.changed } };
  };
  return withCleanup(runWrite, async (failed) => failed && script(inTransaction ? ROLL_BACK_TO_SAVEPOINT : "ROLLBACK"));
}

const createSessionRunners = (lease: Lease): Runners => ({
  graceMs: RESTORE_GRACE_MS,
  read: (statement, options, stop) => lease(stop, (session) => readInSession(session, statement, options)),
  write: (statement, options, stop) => lease(stop, (session) => writeInSession(session, statement, options)),
});

/** For pg, Neon, postgres.js, Bun.SQL, PGlite and ORMs. */
export function postgres(handle: PostgresClient, options: PostgresOptions = {}): Database {
  const client = unwrapDrizzle<ConnectionHandle | NeonQueryFunction>(handle);
  const applicationSettings = getApplicationSettings(options);
  const { read, write, graceMs } = isNeonQueryFunction(client)
    ? createNeonRunners(client)
    : createSessionRunners(createLease(client));

  async function runStatement<T>(
    run: (statement: Statement, options: QueryOptions, stop: AbortSignal) => Promise<T>,
    query: string,
    options: QueryOptions,
  ): Promise<T> {
    const { text, values } = toPositionalParams("postgres", query, options.params, (position) => `$${position}`);
    const settings = [...applicationSettings, ...getCallSettings(options)];
    const statement = { text, values: values.map(encodeParameter), settings };
    return withTimeout(options, (stop) => run(statement, options, stop), graceMs).catch((error) => {
      if (isDeadlineError(error)) throw createQueryTimeoutError(options.timeoutMs);
      // Bun and Prisma have codes of their own in `code`.
      const sqlState = error?.errno ?? error?.meta?.driverAdapterError?.cause?.originalCode;
      if (typeof sqlState === "string") Object.assign(error, { sqlState });
      throw (sqlState ?? error?.code) === "57014" && /statement timeout/.test(error.message)
        ? markAsTimeout(error)
        : error;
    });
  }

  return {
    dialect: "postgres",
    queryBound: hasMember(client, "exec") ? { deadlinePredicate: DEADLINE_PREDICATE } : undefined,
    query: (query, options) => runStatement(read, query, options),
    write: (query, options) => runStatement(write, query, options),
  };
}
