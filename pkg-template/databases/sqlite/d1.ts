// Cloudflare's D1 and the SQL storage of a Durable Object, which both run workerd's SQLite.
import { createHandleError } from "../calls.ts";
import { type DrizzleHandle, unwrapDrizzle } from "../handles.ts";
import { RowCollector } from "../result-size.ts";
import type { Database, QueryOptions } from "../types.ts";
import { type BufferedDriver, createBufferedDatabase } from "./buffered.ts";

interface D1Statement {
  bind(...values: unknown[]): D1Statement;
  raw(options: { columnNames: true }): Promise<unknown[][]>;
  all(): Promise<{ results: Record<string, unknown>[]; meta: { changes: number } }>;
}

/** A D1 binding, or a session of one. */
export interface D1Binding {
  prepare(text: string): D1Statement;
}

/** `ctx.storage.sql` of a Durable Object. */
export interface SqlStorage {
  databaseSize: number;
  exec(text: string, ...values: never[]): { columnNames: string[]; raw(): Iterable<unknown[]> };
}

/** D1 sends a blob as an array of numbers. */
const decodeBlobs = (row: unknown[]) => row.map((value) => (Array.isArray(value) ? Uint8Array.from(value) : value));

export function adaptD1(db: D1Binding): BufferedDriver {
  const prepare = (text: string, values: unknown[]) => db.prepare(text).bind(...values);
  return {
    isWorkerd: true,
    async read(text, values) {
      const [columns = [], ...rows] = await prepare(text, values).raw({ columnNames: true });
      return { columns: columns as string[], rows: rows.map(decodeBlobs) };
    },
    async write(text, values) {
      // Only this form counts the changes.
      const { results, meta } = await prepare(text, values).all();
      return {
        columns: Object.keys(results[0] ?? {}),
        rows: results.map(Object.values).map(decodeBlobs),
        changed: meta.changes,
      };
    },
  };
}

export function adaptSqlStorage(storage: SqlStorage): BufferedDriver {
  function run(text: string, values: unknown[], options: QueryOptions) {
    const cursor = storage.exec(text, ...(values as never[]));
    const collector = new RowCollector(options);
    // A cursor cannot be closed, and one that is not read to its end keeps its tables locked.
    for (const row of cursor.raw()) collector.addRow(row);
    return { columns: cursor.columnNames, rows: collector.rows, truncated: collector.truncated };
  }
  const readCounts = () => [...storage.exec("SELECT total_changes(), changes()").raw()][0] as number[];
  return {
    isWorkerd: true,
    read: async (text, values, options) => run(text, values, options),
    async write(text, values, options) {
      const [before] = readCounts();
      const result = run(text, values, options);
      const [after, changes = 0] = readCounts();
      return { ...result, changed: after === before ? 0 : changes };
    },
  };
}

export function d1(handle: D1Binding | DrizzleHandle): Database {
  const db = unwrapDrizzle<D1Binding>(handle);
  if (typeof db?.prepare !== "function")
    throw createHandleError("d1", "a D1 binding, such as env.DB, or Drizzle on one");
  return createBufferedDatabase(adaptD1(db));
}
