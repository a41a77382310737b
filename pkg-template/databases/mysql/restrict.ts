// Sets a session's variables and transaction for one call, and restores them afterwards.
import type { QueryOptions } from "../types.ts";
import { AUTOCOMMIT, IN_TRANSACTION, type Session } from "./session.ts";
import { buildTimeZoneExpression } from "./time-zone.ts";

/** Vitess accepts no modifier after it. */
const ROLLBACK = "ROLLBACK";

/** Session variables, each with a function from its current value to the SQL for its new one. */
type Variables = Record<string, (current: string) => number | string>;

/** What restores a session: statements that end the adapter's transaction, and one that resets the variables. */
export interface Undo {
  transaction: string[];
  variables?: string;
}

const getTimeZoneVariables = ({ timeZone }: QueryOptions): Variables =>
  timeZone ? { time_zone: () => buildTimeZoneExpression(timeZone) } : {};

/** Sets those of `variables` that the server has, and returns its status flags. */
async function setVariables(session: Session, variables: Variables, undo: Undo): Promise<number | undefined> {
  const names = Object.keys(variables).map((name) => `'${name}'`);
  const current = await session.selectRows<[string, string]>(
    `SHOW SESSION VARIABLES WHERE Variable_name IN (${names})`,
  );
  const buildSet = (getValue: (name: string, current: string) => unknown) =>
    `SET ${current.map(([name, old]) => `SESSION ${name} = ${getValue(name, old)}`)}`;
  const serverStatus = await session.sendCommand(buildSet((name, old) => variables[name]?.(old)));
  undo.variables = buildSet((name, old) => (name === "time_zone" ? `'${old}'` : old));
  return serverStatus;
}

export async function restoreSession(session: Session, { transaction, variables }: Undo): Promise<void> {
  const errors: unknown[] = [];
  // The variables come first, since a pooler gives the connection to another client when the transaction ends.
  for (const statement of variables ? [variables, ...transaction] : transaction) {
    await session.sendCommand(statement).catch((error) => {
      // Otherwise the connection's next user would get a read-only session.
      if (statement === variables || statement === ROLLBACK) session.discard();
      errors.push(error);
    });
  }
  if (errors.length > 0) throw errors[0];
}

/** Makes the session read-only, capped and timed, and records in `undo` what restores it. */
export async function restrictSession(session: Session, options: QueryOptions, undo: Undo): Promise<void> {
  const { maxRows, timeoutMs } = options;
  const getShorterTimeout = (limit: number) => (current: string) =>
    Math.min(Number(current) || limit, limit || Number(current));
  // Which of these exist depends on the server's vendor and version.
  const variables: Variables = {
    ...getTimeZoneVariables(options),
    transaction_read_only: () => 1,
    tx_read_only: () => 1,
    sql_select_limit: () => Math.min(Math.floor(maxRows), Number.MAX_SAFE_INTEGER),
    max_execution_time: getShorterTimeout(Math.ceil(timeoutMs)),
    max_statement_time: getShorterTimeout(timeoutMs / 1000),
    // These two limits truncate a result silently. The timeout still stops an infinite recursion.
    group_concat_max_len: (current) => (Number(current) > 2 ** 26 ? current : 2 ** 26),
    max_recursive_iterations: () => 2 ** 32 - 1,
  };
  const serverStatus =
    (session.isTextOnly ? undefined : await setVariables(session, variables, undo)) ?? (await session.getStatus());
  if (serverStatus & IN_TRANSACTION) {
    // A transaction that has begun cannot become read-only.
    await session.sendCommand("SAVEPOINT querywright");
    undo.transaction.push("ROLLBACK TO querywright", "RELEASE SAVEPOINT querywright");
  } else if (session.isTextOnly) {
    undo.transaction.push(ROLLBACK);
    await session.sendCommand("START TRANSACTION READ ONLY");
  } else if (!(serverStatus & AUTOCOMMIT)) {
    undo.transaction.push("ROLLBACK AND NO CHAIN NO RELEASE");
  }
  if (session.isTextOnly) await setVariables(session, variables, undo);
}

/** Prepares the session for a write. Returns whether it began a transaction, which the caller must commit. */
export async function prepareForWrite(session: Session, options: QueryOptions, undo: Undo): Promise<boolean> {
  const beginsTransaction =
    session.isTextOnly && ((await session.getStatus()) & (IN_TRANSACTION | AUTOCOMMIT)) === AUTOCOMMIT;
  if (beginsTransaction) {
    undo.transaction.push(ROLLBACK);
    await session.sendCommand("START TRANSACTION");
  }
  if (options.timeZone) await setVariables(session, getTimeZoneVariables(options), undo);
  return beginsTransaction;
}
