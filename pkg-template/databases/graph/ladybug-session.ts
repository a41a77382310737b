// Runs a statement on Ladybug without changing the application's transaction or settings.

import { QuerywrightError } from "../../error.ts";
import { createQueryTimeoutError } from "../calls.ts";
import { type LadybugConnection, queryRows } from "./ladybug-driver.ts";

/** Reads the settings of a connection that change a query's result or its cost. */
const READ_SETTINGS = `${["threads", "var_length_extend_max_depth", "recursive_pattern_semantic"].map((name) => `CALL current_setting('${name}') `).join("")}RETURN *`;
/** Longer than any clock has run since its epoch, and still within 64 bits as nanoseconds. */
const UNREACHABLE_TIMEOUT_MS = 4e12;

const isInterrupted = (error: unknown) => error instanceof Error && error.message === "Interrupted.";

/**
 * Ladybug starts a statement's timer only if a timeout is already set. A `CALL timeout=` that sets the first one is
 * therefore measured from the clock's epoch, and can interrupt itself, unless its value is unreachable.
 */
async function setQueryTimeout(connection: LadybugConnection, timeoutMs: number): Promise<void> {
  for (const value of timeoutMs > 0 ? [UNREACHABLE_TIMEOUT_MS, timeoutMs] : [0]) {
    // A very short timeout can expire during the statement that sets or replaces it.
    for (let attempt = 1; ; attempt++) {
      try {
        await queryRows(connection, `CALL timeout=${value}`);
        break;
      } catch (error) {
        if (!isInterrupted(error) || attempt === 5) throw error;
      }
    }
  }
}

/** Runs `work` under the engine's own timeout. The drivers' `setQueryTimeout` does nothing in wasm. */
export async function runWithTimeout<T>(
  connection: LadybugConnection,
  timeoutMs: number,
  work: () => Promise<T>,
): Promise<T> {
  const previousMs = Number((await queryRows(connection, "CALL current_setting('timeout') RETURN *"))[0]?.[0]);
  try {
    await setQueryTimeout(connection, Math.min(Math.ceil(timeoutMs), UNREACHABLE_TIMEOUT_MS));
    return await work();
  } catch (error) {
    throw isInterrupted(error) ? createQueryTimeoutError(timeoutMs) : error;
  } finally {
    await setQueryTimeout(connection, previousMs);
  }
}

/** A second BEGIN would roll the transaction back, so this uses `current_timestamp()`, which is constant within one. */
async function hasOpenTransaction(connection: LadybugConnection): Promise<boolean> {
  const readTimestamp = async () => (await queryRows(connection, "RETURN CAST(current_timestamp() AS STRING)"))[0]?.[0];
  const first = await readTimestamp();
  const startMs = Date.now();
  // The engine's clock counts milliseconds. A timer would let the application's other tasks use the connection.
  for (let isLast = false; !isLast;) {
    isLast = Date.now() > startMs + 1;
    if ((await readTimestamp()) !== first) return false;
  }
  return true;
}

/** A projected graph exists only on the connection that made it. */
const mayUseProjectedGraph = async (connection: LadybugConnection, text: string) =>
  /\bCALL\b/i.test(text) && (await queryRows(connection, "CALL show_projected_graphs() RETURN *")).length > 0;

/**
 * Runs `work` on a connection with no open transaction, since Ladybug rolls one back on any binder or runtime error.
 * That is a new connection to the same database where possible, and otherwise `connection` itself.
 */
export async function runOutsideTransaction<T>(
  connection: LadybugConnection,
  text: string,
  work: (session: LadybugConnection) => Promise<T>,
): Promise<T> {
  // The synchronous wasm build keeps no reference to its database.
  const database = "_database" in connection ? connection._database : undefined;
  if (!database || (await mayUseProjectedGraph(connection, text))) {
    if (!(await hasOpenTransaction(connection))) return work(connection);
    throw new QuerywrightError(
      "config",
      "The Ladybug connection has an open transaction, which a failing query would roll back. End it first, or give ladybug() its own connection.",
    );
  }
  const [threadCount, maxDepth, semantic] = (await queryRows(connection, READ_SETTINGS))[0] ?? [];
  const Connection = connection.constructor as new (database: unknown, threadCount: number) => LadybugConnection;
  const session = new Connection(database, Number(threadCount));
  try {
    if (maxDepth !== "30") await queryRows(session, `CALL var_length_extend_max_depth=${maxDepth}`);
    if (semantic !== "WALK") await queryRows(session, `CALL recursive_pattern_semantic='${semantic}'`);
    return await work(session);
  } finally {
    await session.close?.();
  }
}
