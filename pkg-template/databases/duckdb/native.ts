// Results of @duckdb/node-api.
import { parseJson } from "../../values.ts";
import { type Decoder, decodeRows, formatIsoInterval, shortenFloat32, toIsoTimestamp } from "../decode.ts";
import { RowCollector, type RowLimits } from "../result-size.ts";
import type { QueryResult } from "../types.ts";

interface Type {
  typeId: number;
  alias?: string;
  valueType?: Type;
  keyType?: Type;
  entryNames?: readonly string[];
  entryTypes?: readonly Type[];
  memberTags?: readonly string[];
  memberTypes?: readonly Type[];
}

export interface NativeConnection {
  instance?: { connect(): Promise<NativeConnection> };
  closeSync?(): void;
  interrupt(): void;
  stream(text: string): Promise<{
    columnNames(): string[];
    columnTypes(): Type[];
    fetchChunk(): Promise<{ rowCount: number; getRowValues(index: number): unknown[] } | null>;
    closeSync?(): void;
  }>;
}

const decodeInterval = (value: { months: number; days: number; micros: bigint }) =>
  formatIsoInterval(value.months, value.days, value.micros);

const decodeDate = (value: { days: number }) =>
  Math.abs(value.days) === 2 ** 31 - 1 ? String(value.days * Infinity).toLowerCase() : String(value);

/** Each decoder, with the numbers of its types in DuckDB's C API. */
const TYPES: [Decoder<never>, number[]][] = [
  [{ type: "boolean" }, [1]],
  [{ type: "number" }, [2, 3, 4, 6, 7, 8, 11]],
  [
    { type: "number", decode: (value: bigint) => (Number.isSafeInteger(Number(value)) ? Number(value) : value) },
    [5, 9, 16, 32, 35],
  ],
  [{ type: "number", decode: shortenFloat32 }, [10]],
  [{ type: "text" }, [17, 23]],
  [{ type: "decimal", decode: String }, [19]],
  [{ type: "date", decode: decodeDate }, [13]],
  [{ type: "time", decode: String }, [14, 30, 39]],
  [{ type: "timestamp", decode: (value) => toIsoTimestamp(String(value)) }, [12, 20, 21, 22, 31, 42]],
  [{ type: "interval", decode: decodeInterval }, [15]],
  [{ type: "bytes", decode: (value: { bytes: Uint8Array }) => value.bytes }, [18]],
];

function getDecoder(type: Type): Decoder<never> {
  const getNestedDecoder = (type: Type | undefined) => {
    const decode = type && getDecoder(type).decode;
    return (value: unknown) => (value === null || !decode ? value : decode(value as never));
  };
  const { keyType, valueType, entryNames, entryTypes, memberTags, memberTypes } = type;
  if (type.alias === "JSON") return { type: "json", decode: parseJson };
  if (keyType) {
    const [key, item] = [getNestedDecoder(keyType), getNestedDecoder(valueType)];
    type Entries = { entries: { key: unknown; value: unknown }[] };
    return {
      type: "json",
      decode: (map: Entries) => buildMapValue(map.entries.map((entry) => [key(entry.key), item(entry.value)])),
    };
  }
  if (valueType) {
    const item = getNestedDecoder(valueType);
    return { type: "json", decode: (list: { items: unknown[] }) => list.items.map(item) };
  }
  if (entryNames && entryTypes) {
    const fields = entryTypes.map(getNestedDecoder);
    const decodeNested = ({ entries, items }: { entries?: Record<string, unknown>; items?: unknown[] }) =>
      buildStructValue(
        entryNames,
        fields.map((field, index) => field(items ? items[index] : entries?.[entryNames[index] ?? ""])),
      );
    return { type: "json", decode: decodeNested };
  }
  if (memberTags && memberTypes) {
    const members = memberTypes.map(getNestedDecoder);
    return {
      decode: (union: { tag: string; value: unknown }) => members[memberTags.indexOf(union.tag)]?.(union.value),
    };
  }
  return TYPES.find(([, ids]) => ids.includes(type.typeId))?.[0] ?? { type: "text", decode: String };
}

/** A map is an object, unless its keys are themselves lists or structs. */
export const buildMapValue = (entries: [unknown, unknown][]) =>
  entries.some(([key]) => typeof key === "object")
    ? entries.map(([key, value]) => ({ key, value }))
    : Object.fromEntries(entries);

/** A struct is an object, unless its fields have no names. */
export const buildStructValue = (names: readonly string[], values: unknown[]) =>
  names.includes("") ? values : Object.fromEntries(values.map((value, index) => [names[index], value]));

export async function readNative(connection: NativeConnection, text: string, limits: RowLimits): Promise<QueryResult> {
  const result = await connection.stream(text);
  try {
    const collector = new RowCollector(limits);
    while (!collector.isFull) {
      const chunk = await result.fetchChunk();
      const rowCount = chunk?.rowCount;
      if (!rowCount) break;
      // Row by row, since a chunk of 2,048 large values may not fit in the JavaScript heap.
      for (let index = 0; index < rowCount && !collector.isFull; index++) collector.addRow(chunk.getRowValues(index));
    }
    const { rows, truncated } = collector;
    return { ...decodeRows(result.columnNames(), result.columnTypes().map(getDecoder), rows), truncated };
  } finally {
    result.closeSync?.();
  }
}
