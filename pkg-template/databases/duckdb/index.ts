// DuckDB, native or in WebAssembly.
import { toValue } from "../../values.ts";
import {
  createHandleError,
  RESTORE_GRACE_MS,
  runCancellable,
  withCleanup,
  withConnectionLock,
  withTimeout,
} from "../calls.ts";
import { encodeHex } from "../decode.ts";
import {
  createNotReadOnlyError,
  extractSingleStatement,
  maskNonCode,
  startsWithKeyword,
  toPositionalParams,
} from "../statements.ts";
import type { Database, QueryOptions, QueryResult } from "../types.ts";
import { type DuckdbConnection, NO_LIMITS, quoteString, Session } from "./session.ts";
import { applyTimeZone } from "./time-zone.ts";

export type { DuckdbConnection };

const READ_KEYWORDS =
  "select|with|from|values|table|pivot|unpivot|pivot_wider|pivot_longer|show|describe|desc|summarize|explain|pragma|call";
const POLICY = "transaction_invalidation_policy";
const LENIENT = "SYNTACTIC_ERRORS_DO_NOT_INVALIDATE";

/** A value as an argument of EXECUTE. duckdb-wasm's own prepared statements take no BigInt and cannot be cancelled. */
function formatArgument(value: unknown): string {
  if (value === null || value === undefined) return "NULL";
  if (typeof value === "string") return quoteString(value);
  if (typeof value === "number" && !Number.isSafeInteger(value)) return `'${value}'::DOUBLE`;
  if (typeof value !== "object") return String(value);
  if (value instanceof Date) return quoteString(value.toISOString());
  if (value instanceof Uint8Array) return `'${encodeHex(value, "\\x")}'::BLOB`;
  return Array.isArray(value) ? `[${value.map(formatArgument)}]` : quoteString(JSON.stringify(toValue(value)));
}

/** For a connection of @duckdb/node-api or of @duckdb/duckdb-wasm. */
export function duckdb(connection: DuckdbConnection): Database {
  if (!("interrupt" in Object(connection) || "cancelSent" in Object(connection))) {
    throw createHandleError(
      "duckdb",
      "a connection of @duckdb/node-api or @duckdb/duckdb-wasm, which connect() returns",
    );
  }
  const main = new Session(connection);

  // A BEGIN that fails would abort the application's transaction, so it cannot serve as the test.
  async function isInTransaction(): Promise<boolean> {
    const getId = async () => (await main.read("SELECT txid_current()")).rows[0]?.[0];
    const first = await getId();
    return first === (await getId());
  }

  /** From DuckDB 2 on, even a misspelt name aborts the application's transaction, unless this is set. */
  async function preventTransactionInvalidation(undoStatements: string[]): Promise<void> {
    const rows = await main.readRows(
      `SELECT name, value FROM duckdb_settings() WHERE name LIKE '%_${POLICY}' ORDER BY name`,
    );
    if (rows.length === 0 || rows.some(([, value]) => value === LENIENT)) return;
    await main.read(`SET current_${POLICY} = '${LENIENT}'`);
    undoStatements.push(`SET current_${POLICY} = ${formatArgument(rows[0]?.[1])}`);
  }

  async function runStatement(query: string, options: QueryOptions, writes: boolean): Promise<QueryResult> {
    const code = maskNonCode("duckdb", query);
    // COPY TO, SET and ATTACH bypass a read-only transaction.
    if (!writes && !startsWithKeyword(code, READ_KEYWORDS)) throw createNotReadOnlyError();
    const statement = toPositionalParams(
      "duckdb",
      extractSingleStatement("duckdb", query),
      options.params,
      (position) => `$${position}`,
    );

    const executeInSession = (session: Session, stop: AbortSignal, inTransaction: boolean) => {
      const undoStatements: string[] = [];
      let restoreTimeZone: (() => Promise<void>) | undefined;
      const prepareAndRun = async () => {
        let { text, values } = statement;
        if (inTransaction) await preventTransactionInvalidation(undoStatements);
        restoreTimeZone = await applyTimeZone(session, query, options);
        if (!writes) {
          await session.read("BEGIN READ ONLY");
          undoStatements.push("ROLLBACK");
        }
        if (values.length > 0) {
          const [explain = ""] =
            /^\s*explain\s+(analy[sz]e\s+|\((?!\s*(select|from|with|\())[^)]*\)\s*)?/i.exec(text) ?? [];
          await session.read(`PREPARE querywright AS ${text.slice(explain.length)}`);
          undoStatements.push("DEALLOCATE querywright");
          text = `${explain}EXECUTE querywright(${values.map(formatArgument)})`;
        }
        const mayRepeat = !writes || startsWithKeyword(code, "select|from") || !/\breturning\b/i.test(code);
        return runCancellable(
          stop,
          () => session.read(text, writes ? NO_LIMITS : options, mayRepeat),
          () => session.cancel(),
        );
      };
      return withCleanup(prepareAndRun, async () => {
        for (const text of undoStatements) await session.read(text);
        await restoreTimeZone?.();
      });
    };
    const runWithSession = async (stop: AbortSignal) => {
      const inTransaction = await isInTransaction();
      if (writes || !inTransaction) return executeInSession(main, stop, inTransaction);
      // With no savepoints, an error or an interrupt would abort the application's transaction.
      return main.withSibling(query, (sibling) => executeInSession(sibling, stop, false));
    };
    const lockAndWork = (stop: AbortSignal) =>
      withConnectionLock(connection, stop, () => main.holdApplicationCalls(() => runWithSession(stop)));
    return withTimeout(options, lockAndWork, RESTORE_GRACE_MS);
  }

  return {
    dialect: "duckdb",
    // Its streaming results cannot be cancelled, so duckdb-wasm materializes each result.
    needsLimit: !main.isNative,
    query: (text, options) => runStatement(text, options, false),
    async write(text, options) {
      const result = await runStatement(text, options, true);
      const code = maskNonCode("duckdb", text);
      const changes =
        /\b(insert|update|delete|merge|truncate)\b/i.test(code) && !startsWithKeyword(code, "select|from|explain");
      // Without RETURNING, the result is the number of rows changed.
      if (changes && !/\breturning\b/i.test(code)) {
        return { columns: [], rows: [], stats: { rowsChanged: Number(result.rows[0]?.[0] ?? 0) } };
      }
      const stats = { rowsChanged: changes ? result.rows.length : 0 };
      return { ...result, rows: result.rows.slice(0, options.maxRows), stats };
    },
  };
}
