// The parts of Ladybug's drivers that the adapter uses, and reading their results.

import { RowCollector } from "../result-size.ts";
import type { Fields } from "./elements.ts";

type Awaitable<T> = T | Promise<T>;

/** The native driver throws, where the wasm builds may return a failure. */
interface Outcome {
  isSuccess?(): boolean;
  getErrorMessage?(): Awaitable<string>;
  close?(): unknown;
}

interface LadybugStatement extends Outcome {
  isReadOnly?(): boolean;
}

interface LadybugResult extends Outcome {
  hasNext(): boolean;
  getNext(): Awaitable<unknown>;
  getColumnNames(): Awaitable<string[]>;
  /** Native only, as is the next. It returns a row as an object. */
  getNextSync?(): Fields | null;
  getColumnDataTypes?(): Awaitable<string[]>;
  /** Wasm only, as are the next two. */
  getColumnTypes?(): Awaitable<string[]>;
  getNumTuples(): Awaitable<unknown>;
  getAllRows?(): Awaitable<unknown[][]>;
}

export interface LadybugConnection {
  query(text: string): Awaitable<unknown>;
  prepare(text: string): Awaitable<LadybugStatement>;
  execute(statement: never, params: never): Awaitable<unknown>;
  close?(): unknown;
}

export interface Table {
  columns: string[];
  types: string[];
  rows: unknown[][];
  truncated?: boolean;
}

const UNLIMITED = { maxRows: Number.POSITIVE_INFINITY, maxBytes: Number.POSITIVE_INFINITY };
type Limits = typeof UNLIMITED;

export async function awaitSuccess<T extends Outcome>(pending: Awaitable<T>): Promise<T> {
  const outcome = await pending;
  if (outcome.isSuccess?.() !== false) return outcome;
  const message = await outcome.getErrorMessage?.();
  await outcome.close?.();
  throw new Error(message);
}

async function fetchRows(
  result: LadybugResult,
  columns: string[],
  limits: Limits,
): Promise<Pick<Table, "rows" | "truncated">> {
  // Each row fetched singly from a worker costs several messages.
  if (result.getAllRows && Number(await result.getNumTuples()) <= limits.maxRows)
    return { rows: await result.getAllRows() };
  const duplicateName = columns.find((name, index) => columns.indexOf(name) < index);
  if (result.getNextSync && duplicateName !== undefined) {
    throw new Error(
      `Two columns are called \`${duplicateName}\`, and the driver would lose one. Give each its own alias.`,
    );
  }
  const collector = new RowCollector(limits);
  while (!collector.isFull && result.hasNext()) {
    const row = result.getNextSync?.();
    collector.addRow(row ? columns.map((name) => row[name]) : ((await result.getNext()) as unknown[]));
  }
  return { rows: collector.rows, truncated: collector.truncated };
}

export async function readTable(pending: Awaitable<unknown>, limits = UNLIMITED): Promise<Table> {
  const result = await awaitSuccess(pending as Awaitable<LadybugResult>);
  try {
    const columns = await result.getColumnNames();
    const types = (await (result.getColumnDataTypes ?? result.getColumnTypes)?.call(result)) ?? [];
    return { columns, types, ...(await fetchRows(result, columns, limits)) };
  } finally {
    await result.close?.();
  }
}

/** The rows of one of the adapter's own statements. */
export const queryRows = async (connection: LadybugConnection, text: string) =>
  (await readTable(connection.query(text))).rows;
