// Results of duckdb-wasm, which are Arrow batches. Arrow's own getters round times and misread intervals, so those are
// read from the buffers. Layouts: https://arrow.apache.org/docs/format/Columnar.html
import { parseJson } from "../../values.ts";
import { formatIsoInterval, formatScaledDecimal, shortenFloat32, trimTrailingZeros } from "../decode.ts";
import { bypassHold } from "../hold-calls.ts";
import { RowCollector, type RowLimits } from "../result-size.ts";
import type { QueryResult, ValueType } from "../types.ts";
import { buildMapValue, buildStructValue } from "./native.ts";

export interface WasmConnection {
  useUnsafe?<T>(callback: (database: { connect(): WasmConnection | Promise<WasmConnection> }) => T): T;
  close?(): unknown;
  cancelSent(): unknown;
  send(text: string): Promise<unknown>;
  query(text: string): unknown;
}

interface Field {
  name: string;
  metadata: Map<string, string>;
  type: {
    typeId: number;
    children: Field[];
    unit: number;
    precision: number;
    scale: number;
    listSize: number;
    timezone?: string;
  };
}

interface Vector {
  data: { values: ArrayBufferView; valueOffsets: Int32Array; typeIds: Int8Array }[];
  get(index: number): unknown;
  isValid(index: number): boolean;
  getChildAt(index: number): Vector;
}

interface Batch {
  numRows: number;
  getChildAt(index: number): Vector;
}

interface Result {
  schema: { fields: Field[] };
  batches: Iterable<Batch> | AsyncIterable<Batch>;
}

type Read = (index: number) => unknown;

const Arrow = {
  Dictionary: -1,
  Int: 2,
  Float: 3,
  Binary: 4,
  Utf8: 5,
  Bool: 6,
  Decimal: 7,
  Date: 8,
  Time: 9,
  Timestamp: 10,
  Interval: 11,
  List: 12,
  Struct: 13,
  Union: 14,
  FixedList: 16,
  Map: 17,
};

const DAY_MS = 86_400_000;

/** `count` units of 10^-`digits` seconds since 1970, in ISO form with no zone. */
function formatInstant(count: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const fraction = ((count % perSecond) + perSecond) % perSecond;
  const date = new Date(Number((count - fraction) / perSecond) * 1000);
  if (Number.isNaN(date.getTime())) return count < 0 ? "-infinity" : "infinity";
  return date.toISOString().slice(0, -5) + trimTrailingZeros(formatScaledDecimal(fraction, digits)).slice(1);
}

const readRange = (start: number, end: number, read: Read) =>
  Array.from({ length: end - start }, (_, position) => read(start + position));

/** Returns a column's type, and a reader for its non-null values. */
function getColumnLayout({ type, metadata }: Field, vector: Vector | undefined): [ValueType | undefined, Read] {
  const data = vector?.data[0];
  const { buffer, byteOffset, byteLength } = data?.values ?? new Uint8Array();
  const view = new DataView(buffer, byteOffset, byteLength);
  const int64 = (index: number) => view.getBigInt64(index * 8, true);
  const get: Read = (index) => vector?.get(index);
  const children = (type.children ?? []).map((child, position) =>
    createColumnReader(child, vector?.getChildAt(position)),
  );
  const [item = get] = children;
  const readItems = (index: number) =>
    readRange(data?.valueOffsets[index] ?? 0, data?.valueOffsets[index + 1] ?? 0, item);
  if (metadata.get("ARROW:extension:name") === "arrow.json")
    return ["json", (index) => parseJson(get(index) as string)];
  switch (type.typeId) {
    case Arrow.Bool:
      return ["boolean", get];
    case Arrow.Int:
      return ["number", get];
    case Arrow.Float:
      return ["number", type.precision === 1 ? (index) => shortenFloat32(get(index) as number) : get];
    case Arrow.Decimal: {
      const readUnscaled = (index: number) => (int64(2 * index + 1) << 64n) + BigInt.asUintN(64, int64(2 * index));
      // A HUGEINT, such as a sum of integers, has this Arrow type.
      if (type.precision === 38 && type.scale === 0) return ["number", readUnscaled];
      return ["decimal", (index) => formatScaledDecimal(readUnscaled(index), type.scale)];
    }
    case Arrow.Date:
      return [
        "date",
        (index) => formatInstant(BigInt(view.getInt32(index * 4, true)) * BigInt(DAY_MS), 3).replace(/T.*/, ""),
      ];
    case Arrow.Time:
      return [
        "time",
        (index) =>
          formatInstant(int64(index), type.unit * 3)
            .replace("1970-01-02T00", "24")
            .replace(/.*T/, ""),
      ];
    case Arrow.Timestamp: {
      const zone = type.timezone ? "Z" : "";
      return ["timestamp", (index) => formatInstant(int64(index), type.unit * 3).replace(/\d$/, `$&${zone}`)];
    }
    case Arrow.Interval: {
      const int32 = (index: number) => view.getInt32(index * 4, true);
      return [
        "interval",
        (index) => formatIsoInterval(int32(4 * index), int32(4 * index + 1), int64(2 * index + 1) / 1000n),
      ];
    }
    case Arrow.Binary:
      return ["bytes", get];
    case Arrow.List:
      return ["json", readItems];
    case Arrow.FixedList:
      return ["json", (index) => readRange(index * type.listSize, (index + 1) * type.listSize, item)];
    case Arrow.Map:
      return [
        "json",
        (index) => buildMapValue(readItems(index).map((entry) => Object.values(entry as object) as [unknown, unknown])),
      ];
    case Arrow.Struct: {
      const names = type.children.map((child) => child.name);
      const readChildValues = (index: number) => children.map((child) => child(index));
      return ["json", (index) => buildStructValue(names, readChildValues(index))];
    }
    case Arrow.Union:
      return [undefined, (index) => children[data?.typeIds[index] ?? 0]?.(index)];
    default:
      return [type.typeId === Arrow.Utf8 || type.typeId === Arrow.Dictionary ? "text" : undefined, get];
  }
}

function createColumnReader(field: Field, vector: Vector | undefined): Read {
  const [, read] = getColumnLayout(field, vector);
  return (index) => (vector?.isValid(index) ? read(index) : null);
}

const hasEnum = (fields: Field[]): boolean =>
  fields.some(({ type }) => type.typeId === Arrow.Dictionary || hasEnum(type.children ?? []));

/** Only `send` can be cancelled, but it returns enum values as null. Such a query is known to terminate, and is rerun. */
async function fetchResult(connection: WasmConnection, text: string, mayRepeat: boolean): Promise<Result> {
  if (mayRepeat) {
    const reader = (await bypassHold(() => connection.send(text))) as AsyncIterable<Batch> &
      Result & { open(): unknown };
    await reader.open();
    if (!hasEnum(reader.schema.fields)) return { schema: reader.schema, batches: reader };
  }
  return (await bypassHold(() => connection.query(text))) as Result;
}

export async function readWasm(
  connection: WasmConnection,
  text: string,
  limits: RowLimits,
  mayRepeat: boolean,
): Promise<QueryResult> {
  const { schema, batches } = await fetchResult(connection, text, mayRepeat);
  const { fields } = schema;
  const collector = new RowCollector(limits);
  for await (const batch of batches) {
    const readers = fields.map((field, position) => createColumnReader(field, batch.getChildAt(position)));
    for (let index = 0; index < batch.numRows && !collector.isFull; index++) {
      collector.addRow(readers.map((read) => read(index)));
    }
    if (collector.isFull) break;
  }
  return {
    columns: fields.map((field) => field.name),
    types: fields.map((field) => getColumnLayout(field, undefined)[0]),
    rows: collector.rows,
    truncated: collector.truncated,
  };
}
