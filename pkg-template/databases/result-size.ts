// The approximate size of rows, for `maxBytes`.

/** The size of a number, a boolean or a null, and the overhead of any other value. */
const VALUE_BYTES = 8;

function estimateValueBytes(value: unknown): number {
  // A UTF-16 code unit counts as one byte, since measuring UTF-8 would read the whole string.
  if (typeof value === "string") return VALUE_BYTES + value.length;
  if (typeof value !== "object" || value === null) return VALUE_BYTES;
  if (Array.isArray(value)) return VALUE_BYTES + estimateRowBytes(value);
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return VALUE_BYTES + value.byteLength;
  if (value instanceof Map || value instanceof Set) return VALUE_BYTES + estimateRowBytes([...value]);
  let byteCount = VALUE_BYTES;
  for (const [key, item] of Object.entries(value)) byteCount += key.length + estimateValueBytes(item);
  return byteCount;
}

/** The approximate size of `row` in bytes, including nested values. */
export function estimateRowBytes(row: readonly unknown[]): number {
  let byteCount = 0;
  for (let index = 0; index < row.length; index++) byteCount += estimateValueBytes(row[index]);
  return byteCount;
}

export interface RowLimits {
  maxRows: number;
  maxBytes: number;
}

/** Collects rows until there are `maxRows`, or until the next one would take their total size past `maxBytes`. */
export class RowCollector<Row extends readonly unknown[] = unknown[]> {
  readonly rows: Row[] = [];
  byteCount = 0;
  /** Whether a row was dropped because of `maxBytes`. */
  truncated = false;
  readonly #maxRows: number;
  readonly #maxBytes: number;

  constructor({ maxRows, maxBytes }: RowLimits) {
    this.#maxRows = maxRows;
    this.#maxBytes = maxBytes;
  }

  get isFull(): boolean {
    return this.truncated || this.rows.length >= this.#maxRows;
  }

  /** Keeps `row` if it is within both limits. Returns whether there is room for another. */
  addRow(row: Row): boolean {
    if (this.isFull) return false;
    this.byteCount += estimateRowBytes(row);
    if (this.byteCount > this.#maxBytes) this.truncated = true;
    else this.rows.push(row);
    return !this.isFull;
  }
}
