// Runs a call's queries on its adapter. Result rows stay here, and the core gets a summary.
import type { Database, Params, QueryOptions, QueryResult, Rows } from "../databases/types.ts";
import { QuerywrightError } from "../error.ts";
import type { Query, ResultOptions, ResultSummary } from "../generated/core.js";
import type { Parameters } from "../parameters.ts";
import { toRows } from "../values.ts";

export type ResultRows = Rows & { stats?: Record<string, number> };

const EPOCH_DURATION_MS = 60_000;
const epochs = new WeakMap<Database, { id: number; startTime: number }>();
let epochCount = 0;

/** The key of the core's cached look-ups. No two adapters share one, and it changes after `EPOCH_DURATION_MS`. */
export function getDatabaseEpoch(database: Database): number {
  let epoch = epochs.get(database);
  if (!epoch || Math.abs(Date.now() - epoch.startTime) >= EPOCH_DURATION_MS) {
    epoch = { id: ++epochCount, startTime: Date.now() };
    epochs.set(database, epoch);
  }
  return epoch.id;
}

export class QueryRunner {
  /** The result of the last query that ran for the caller. */
  result?: ResultRows;
  readonly #database: Database;
  readonly #parameters: Parameters;
  readonly #timeZone: string;

  constructor(database: Database, parameters: Parameters, timeZone: string) {
    this.#database = database;
    this.#parameters = parameters;
    this.#timeZone = timeZone;
  }

  #createOptions({ params, maxRows, timeoutMs }: Query, signal: AbortSignal): QueryOptions {
    const restored = (this.#parameters.restore(params) ?? undefined) as Params | undefined;
    return { params: restored, maxRows, maxBytes: Number.POSITIVE_INFINITY, timeoutMs, signal };
  }

  async fetchRows(query: Query, signal: AbortSignal): Promise<unknown[][]> {
    const result = await this.#database.query(query.text, this.#createOptions(query, signal));
    return toRows(validateResult(result), { maxRows: query.maxRows }).rows;
  }

  async runQuery(
    query: Query,
    { mode, maxBytes, skippedRowCount, columns, jsonColumns }: ResultOptions,
    signal: AbortSignal,
  ): Promise<ResultSummary> {
    const { text, maxRows } = query;
    // The additional row shows whether the result was truncated.
    const limits = { maxRows: skippedRowCount + maxRows + 1, maxBytes };
    const options = { ...this.#createOptions(query, signal), ...limits, timeZone: this.#timeZone };
    const database = this.#database;
    const result = validateResult(
      await (mode === "write" ? database.write?.(text, options) : database.query(text, options)),
    );
    const rows = toRows(skipRows(result, skippedRowCount), { maxRows, maxBytes, jsonColumns });
    if (columns.length > 0) rows.columns = columns;
    this.result = "stats" in result ? { ...rows, stats: result.stats as Record<string, number> } : rows;
    return {
      columns: rows.columns,
      rowCount: rows.rows.length,
      truncated: rows.truncated,
      inexactColumns: (result.inexact ?? []).map((index) => rows.columns[index] ?? ""),
      rows: mode === "sample" ? rows.rows : [],
    };
  }
}

function skipRows(result: QueryResult, rowCount: number): QueryResult {
  if (rowCount === 0) return result;
  if (result.truncated && result.rows.length <= rowCount) {
    const message = `This query is read from its first row, and the ${rowCount} rows before \`offset\` exceed \`maxResultBytes\`.`;
    throw new QuerywrightError("too-large", message);
  }
  return { ...result, rows: result.rows.slice(rowCount) };
}

function validateResult(result: QueryResult | undefined): QueryResult {
  if (Array.isArray(result?.columns) && Array.isArray(result.rows) && result.rows.slice(0, 1).every(Array.isArray))
    return result;
  throw new QuerywrightError("config", "A `database` must return `{ columns, rows }`, with each row an array.");
}
