// Ladybug, through @ladybugdb/core or any build of @ladybugdb/wasm-core.

import { createHandleError, ignore, withConnectionLock, withTimeout } from "../calls.ts";
import type { Database, QueryOptions, QueryResult } from "../types.ts";
import { filterNonZeroCounters } from "./elements.ts";
import { awaitSuccess, type LadybugConnection, queryRows, readTable, type Table } from "./ladybug-driver.ts";
import { runOutsideTransaction, runWithTimeout } from "./ladybug-session.ts";
import { collectLabels, Decoder, getValueType, type LadybugType, parseType } from "./ladybug-values.ts";
import { toNamedParams } from "./options.ts";

/** A Cypher database from a Ladybug `Connection`. */
export function ladybug(connection: LadybugConnection): Database {
  if (typeof connection?.prepare !== "function") throw createHandleError("ladybug", "a Ladybug Connection");
  /** Only the native driver reports whether a statement writes. The others need a read-only transaction. */
  const reportsReadOnly = "prepareSync" in connection;

  async function decode(session: LadybugConnection, { columns, types, rows, truncated }: Table): Promise<QueryResult> {
    const labels = new Set<string>();
    if (types.some((type) => /NODE|REL/.test(type))) collectLabels(rows, labels);
    const tables = new Map<string, Map<string, LadybugType>>();
    for (const label of labels) {
      const propertyRows = await queryRows(
        session,
        `CALL table_info('${label.replace(/['\\]/g, "\\$&")}') RETURN name, type`,
      );
      tables.set(label, new Map(propertyRows.map(([name, type]) => [`${name}`.toLowerCase(), parseType(`${type}`)])));
    }
    const parsed = types.map(parseType);
    const decoders = columns.map(() => new Decoder(tables));
    return {
      columns,
      rows: rows.map((row) => decoders.map((decoder, index) => decoder.decode(row[index], parsed[index]))),
      types: parsed.map(getValueType),
      inexact: decoders.flatMap((decoder, index) => (decoder.lostDigits ? [index] : [])),
      ...(truncated && { truncated }),
    };
  }

  /** Preparing, unlike `query`, refuses a second statement. */
  async function execute(
    session: LadybugConnection,
    text: string,
    options: QueryOptions,
    mayWrite: boolean,
  ): Promise<Table> {
    const statement = await awaitSuccess(session.prepare(text));
    try {
      if (!mayWrite && statement.isReadOnly?.() === false) throw new Error("Can not execute a write query here.");
      return await runWithTimeout(session, options.timeoutMs, () =>
        readTable(session.execute(statement as never, toNamedParams(options.params) as never), options),
      );
    } finally {
      await statement.close?.();
    }
  }

  async function read(session: LadybugConnection, text: string, options: QueryOptions): Promise<Table> {
    if (reportsReadOnly) return execute(session, text, options, false);
    await queryRows(session, "BEGIN TRANSACTION READ ONLY");
    try {
      return await execute(session, text, options, false);
    } finally {
      // An error may have ended the transaction already.
      await queryRows(session, "ROLLBACK").catch(ignore);
    }
  }

  async function countElements(session: LadybugConnection): Promise<number[]> {
    const count = async (pattern: string) =>
      Number((await queryRows(session, `MATCH ${pattern} RETURN count(*)`))[0]?.[0] ?? 0);
    return [
      await count("()"),
      await count("()-[]->()"),
      (await queryRows(session, "CALL show_tables() RETURN id")).length,
    ];
  }

  return {
    dialect: "ladybug",
    needsLimit: true,
    // The engine enforces the timeout, so that waiting for the connection lock does not count.
    query: (text, options) =>
      withTimeout({ ...options, timeoutMs: 0 }, (stop) =>
        withConnectionLock(connection, stop, () =>
          runOutsideTransaction(connection, text, async (session) =>
            decode(session, await read(session, text, options)),
          ),
        ),
      ),
    write: (text, options) =>
      withConnectionLock(connection, options.signal, () =>
        runOutsideTransaction(connection, text, async (session) => {
          // Ladybug has no write counters, so these are net differences.
          const before = await countElements(session);
          const result = await decode(session, await execute(session, text, options, true));
          const counters = (await countElements(session)).map((size, index) => {
            const delta = size - (before[index] ?? 0);
            return [["nodes", "relationships", "tables"][index] + (delta < 0 ? "Deleted" : "Created"), Math.abs(delta)];
          });
          return { ...result, stats: filterNonZeroCounters(Object.fromEntries(counters)) };
        }),
      ),
  };
}
