// One DuckDB connection behind either driver, and the session state that a query needs on it.
import { QuerywrightError } from "../../error.ts";
import { bypassHold, holdCalls, returnPromise } from "../hold-calls.ts";
import type { QueryResult } from "../types.ts";
import { type NativeConnection, readNative } from "./native.ts";
import { readWasm, type WasmConnection } from "./wasm.ts";

export type DuckdbConnection = NativeConnection | WasmConnection;

export const NO_LIMITS = { maxRows: Infinity, maxBytes: Infinity };
const NATIVE_METHODS = ["run", "stream", "start", "startStream", "prepare", "createAppender"];
const WASM_METHODS = [
  "query",
  "send",
  "prepare",
  "insertArrowFromIPCStream",
  "insertCSVFromPath",
  "insertJSONFromPath",
];

export const quoteString = (text: string) => `'${text.replaceAll("'", "''")}'`;

export class Session {
  readonly #connection: DuckdbConnection;

  constructor(connection: DuckdbConnection) {
    this.#connection = connection;
  }

  get isNative(): boolean {
    return "interrupt" in this.#connection;
  }

  read(text: string, limits = NO_LIMITS, mayRepeat = true): Promise<QueryResult> {
    const connection = this.#connection;
    if ("interrupt" in connection) return bypassHold(() => readNative(connection, text, limits));
    return readWasm(connection, text, limits, mayRepeat);
  }

  async readRows(text: string): Promise<string[][]> {
    return (await this.read(text)).rows as string[][];
  }

  cancel(): unknown {
    return "interrupt" in this.#connection ? this.#connection.interrupt() : this.#connection.cancelSent();
  }

  /** Defers the application's statements during `work`. duckdb-wasm's blocking API, with no `bindings`, cannot wait. */
  holdApplicationCalls<T>(work: () => Promise<T>): Promise<T> {
    const names = this.isNative ? NATIVE_METHODS : "bindings" in this.#connection ? WASM_METHODS : [];
    return holdCalls(this.#connection, Object.fromEntries(names.map((name) => [name, returnPromise])), work);
  }

  /** Runs `work` for `query` on a second connection to the same database, with this one's settings. */
  async withSibling<T>(query: string, work: (sibling: Session) => Promise<T>): Promise<T> {
    await this.#checkIsPortable(query);
    const connection = this.#connection;
    const opened = await ("interrupt" in connection
      ? connection.instance?.connect()
      : connection.useUnsafe?.((database) => database.connect()));
    if (!opened) throw createTransactionError("this driver cannot open a second connection");
    try {
      const sibling = new Session(opened);
      // `search_path` implies `schema`.
      const listSettings = "SELECT name, value FROM duckdb_settings() WHERE name <> 'schema' AND value IS NOT NULL";
      const defaults = new Map((await sibling.readRows(listSettings)) as [string, string][]);
      for (const [name = "", value = ""] of await this.readRows(listSettings)) {
        if (defaults.get(name) === value || /profil|invalidation/.test(name)) continue;
        await sibling.read(`SET SESSION "${name}" = ${quoteString(value)}`);
      }
      return await work(sibling);
    } finally {
      await ("interrupt" in opened ? opened.closeSync?.() : opened.close?.());
    }
  }

  /** Throws where `query` uses a variable or a temporary table, which a second connection would resolve differently. */
  async #checkIsPortable(query: string): Promise<void> {
    if (/\bgetvariable\s*\(/i.test(query)) throw createTransactionError("a second connection has no variables");
    const temporaryTables = await this.readRows(`SELECT lower(name), nullif(bool_and(temporary), true) FROM (
        SELECT table_name AS name, temporary FROM duckdb_tables()
        UNION ALL SELECT view_name, temporary FROM duckdb_views() WHERE NOT internal
      ) GROUP BY 1 HAVING bool_or(temporary)`);
    for (const [name = "", shadowing] of temporaryTables) {
      // Any mention of a name that shadows a permanent table counts, since that would be read with no error.
      const prefix = shadowing === null ? String.raw`\b(from|join)\s+"?` : String.raw`(?<!\w)`;
      if (new RegExp(String.raw`${prefix}${name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}(?!\w)`, "i").test(query)) {
        throw createTransactionError(`a second connection cannot read the temporary table \`${name}\``);
      }
    }
  }
}

const createTransactionError = (reason: string) =>
  new QuerywrightError(
    "config",
    `The DuckDB connection is in a transaction, which a failing query would abort, and ${reason}. Commit or roll back first.`,
  );
