// Makes a driver's rows JSON-safe.
import { RowCollector } from "./databases/result-size.ts";
import type { Json, QueryResult, Rows, Value, ValueType } from "./databases/types.ts";

/** The value kinds seen in a column are tracked as a bit mask, in this order. */
const KINDS = [
  "text",
  "number",
  "boolean",
  "bigint",
  "timestamp",
  "bytes",
  "json",
  "node",
  "relationship",
  "path",
] as const;
const getKindBit = (kind: (typeof KINDS)[number]) => 1 << KINDS.indexOf(kind);
const [TEXT, NUMBER, BOOLEAN, BIGINT] = [
  getKindBit("text"),
  getKindBit("number"),
  getKindBit("boolean"),
  getKindBit("bigint"),
];
const GRAPH_FIELDS = { node: "labels", relationship: "from", path: "nodes" };

export interface RowOptions {
  maxRows?: number;
  maxBytes?: number;
  /** Indexes of the columns that hold JSON text, which is parsed. */
  jsonColumns?: number[];
}

/** The rows of `result` that fit in `maxRows` and `maxBytes`, as Values. */
export function toRows(result: QueryResult, options: RowOptions = {}): Rows {
  const { maxRows = Infinity, maxBytes = Infinity, jsonColumns = [] } = options;
  const { columns, types: declared = [] } = result;
  const collector = new RowCollector({ maxRows, maxBytes });
  for (const row of result.rows) {
    if (!Array.isArray(row)) throw new TypeError("A Database must return each row as an array of values.");
    if (!collector.addRow(row)) break;
  }
  const { rows } = collector;
  const kindMask = new Int32Array(columns.length);
  const holdsJsonText = columns.map((_, offset) => jsonColumns.includes(offset) && declared[offset] !== "json");
  for (let index = 0; index < rows.length; index++) {
    const originalRow = rows[index] as unknown[];
    let row = originalRow;
    for (let offset = 0; offset < kindMask.length; offset++) {
      let value = row[offset];
      let kind = 0;
      if (typeof value === "string" && !holdsJsonText[offset]) kind = TEXT;
      else if (typeof value === "number" && Number.isFinite(value)) kind = NUMBER;
      else if (value !== null) {
        if (typeof value === "string") value = parseJson(value);
        kind = getValueKind(value);
        // The rows may be the caller's own, so one that needs a change is copied.
        if (row === originalRow) row = rows[index] = originalRow.slice();
        row[offset] = toValue(value);
      }
      kindMask[offset] = (kindMask[offset] as number) | kind;
    }
  }
  const types = columns.map((_, offset) =>
    resolveColumnType(kindMask[offset] as number, jsonColumns.includes(offset) ? undefined : declared[offset]),
  );
  return {
    columns,
    types,
    rows: rows as Value[][],
    truncated: result.truncated === true || result.rows.length > rows.length,
  };
}

function resolveColumnType(kindMask: number, declared: ValueType | undefined): ValueType {
  if (kindMask & BIGINT && !(kindMask & ~(BIGINT | NUMBER))) return "bigint";
  if (declared || !kindMask) return declared ?? "null";
  return KINDS.find((kind) => getKindBit(kind) === kindMask) ?? "mixed";
}

const isSafeBigInt = (integer: bigint) => integer <= Number.MAX_SAFE_INTEGER && integer >= Number.MIN_SAFE_INTEGER;
const isBytes = (value: unknown) =>
  value instanceof Uint8Array || value instanceof ArrayBuffer || value instanceof DataView;

function getValueKind(value: unknown): number {
  if (value === null || value === undefined) return 0;
  if (typeof value === "boolean") return BOOLEAN;
  if (typeof value === "number") return NUMBER;
  if (typeof value === "bigint") return isSafeBigInt(value) ? NUMBER : BIGINT;
  if (typeof value !== "object") return TEXT;
  if (value instanceof Date) return getKindBit("timestamp");
  if (isBytes(value)) return getKindBit("bytes");
  const kind = "kind" in value ? (value.kind as keyof typeof GRAPH_FIELDS) : undefined;
  return getKindBit(kind && Object.hasOwn(GRAPH_FIELDS, kind) && GRAPH_FIELDS[kind] in value ? kind : "json");
}

/** Converts any driver value to JSON. */
export function toValue(value: unknown): Json {
  if (value === null || value === undefined) return null;
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value === "bigint") return isSafeBigInt(value) ? Number(value) : String(value);
  if (typeof value !== "object") return String(value);
  if (Array.isArray(value)) return value.map(toValue);
  if (isBytes(value)) return encodeBase64(value);
  if ("toJSON" in value && typeof value.toJSON === "function") return toValue(value.toJSON());
  if (Symbol.iterator in value && !(value instanceof Map)) return Array.from(value as Iterable<unknown>, toValue);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, item]) => [key, toValue(item)]));
}

function encodeBase64(source: Uint8Array | ArrayBuffer | DataView): string {
  const bytes = ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
  let binary = "";
  // Chunked, since the number of arguments in a call is limited.
  for (let offset = 0; offset < bytes.length; offset += 8192) {
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(offset, offset + 8192));
  }
  return btoa(binary);
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Like `JSON.parse`, but a number that would lose digits becomes an exact string. */
export function parseJson(text: string): Json {
  if (!/[\d.]{16}/.test(text)) return JSON.parse(text);
  const getSignificantDigits = (number: string) => number.replace(/[eE].*|\D/g, "").replace(/^0+|0+$/g, "");
  const preserveDigits = (token: string) => {
    if (token.length < 16 || token.startsWith('"')) return token;
    const number = Number(token);
    const isLossless = /[.eE]/.test(token)
      ? getSignificantDigits(String(number)) === getSignificantDigits(token)
      : Number.isSafeInteger(number);
    return isLossless ? token : `"${token}"`;
  };
  return JSON.parse(text.replace(STRING_OR_NUMBER, preserveDigits));
}
