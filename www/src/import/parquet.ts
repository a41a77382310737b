import { parquetMetadata, parquetReadObjects, parquetSchema, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { formatPrecisionNote, NumberStatistics, toSqliteNumber } from "./numbers.ts";
import type { Cell, Column, Table } from "./types.ts";

function formatTimestamp(count: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const remainder = ((count % perSecond) + perSecond) % perSecond;
  const second = new Date(Number((count - remainder) / perSecond) * 1000).toISOString().slice(0, -5).replace("T", " ");
  return `${second}.${String(remainder).padStart(digits, "0")}`.replace(/\.?0*$/, "");
}

// hyparquet's default parsers return a Date, which drops microseconds.
const parsers = {
  timestampFromMilliseconds: (count: bigint) => formatTimestamp(count, 3),
  timestampFromMicroseconds: (count: bigint) => formatTimestamp(count, 6),
  timestampFromNanoseconds: (count: bigint) => formatTimestamp(count, 9),
  dateFromDays: (days: number) => new Date(days * 86_400_000).toISOString().slice(0, -14),
};

function formatTime(
  count: unknown,
  { logical_type: logical, converted_type: converted }: SchemaElement,
): string | null {
  if (typeof count !== "number" && typeof count !== "bigint") return null;
  const unit = logical?.type === "TIME" ? logical.unit : converted === "TIME_MILLIS" ? "MILLIS" : "MICROS";
  return formatTimestamp(BigInt(count), { MILLIS: 3, MICROS: 6, NANOS: 9 }[unit]).slice(11);
}

function formatDecimal(unscaled: unknown, scale: number): string | undefined {
  if (unscaled === null || unscaled === undefined) return undefined;
  const integerValue =
    unscaled instanceof Uint8Array
      ? BigInt.asIntN(
          unscaled.length * 8,
          unscaled.reduce((sum, byte) => sum * 256n + BigInt(byte), 0n),
        )
      : BigInt(String(unscaled));
  const digits = String(integerValue < 0n ? -integerValue : integerValue).padStart(scale + 1, "0");
  return `${integerValue < 0n ? "-" : ""}${scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits}`;
}

function toCell(value: unknown): Cell {
  if (value === null || value === undefined) return null;
  if (typeof value === "boolean") return Number(value);
  if (typeof value === "string" || typeof value === "number" || value instanceof Uint8Array) return value;
  const toJsonInteger = (integer: bigint) =>
    Number.isSafeInteger(Number(integer)) ? Number(integer) : String(integer);
  return JSON.stringify(value, (_, inner: unknown) => (typeof inner === "bigint" ? toJsonInteger(inner) : inner));
}

interface ColumnData extends Column {
  values: Cell[];
}

function createNumberColumn(name: string, numbers: (string | undefined)[], notes: string[]): ColumnData {
  const statistics = new NumberStatistics();
  for (const text of numbers) if (text !== undefined) statistics.add(text);
  const { type } = statistics;
  if (type === "TEXT") notes.push(formatPrecisionNote(name));
  return { name, type, values: numbers.map((text) => (text && type !== "TEXT" ? toSqliteNumber(text) : text) ?? null) };
}

export async function readParquet(name: string, file: ArrayBuffer): Promise<Table> {
  const notes: string[] = [];
  const metadata = parquetMetadata(file);
  const fields = parquetSchema(metadata).children.map(({ element }) => {
    const kind = element.logical_type?.type ?? element.converted_type ?? element.type ?? "";
    // Without its type annotation, a decimal is read as its unscaled integer instead of being rounded to a float.
    if (kind === "DECIMAL") Object.assign(element, { converted_type: undefined, logical_type: undefined });
    return { element, kind };
  });
  const utf8 = !fields.some(({ element, kind }) => kind === "DECIMAL" && element.type === "BYTE_ARRAY");
  const records = await parquetReadObjects({ file, metadata, compressors, parsers, utf8 });
  const columns = fields.map(({ element, kind }): ColumnData => {
    const { name, scale = 0 } = element;
    const values: unknown[] = records.map((record) => record[name]);
    const sample = values.find((value) => value !== null && value !== undefined);
    if (kind === "DECIMAL")
      return createNumberColumn(
        name,
        values.map((value) => formatDecimal(value, scale)),
        notes,
      );
    if (/^TIME(?:_|$)/.test(kind))
      return { name, type: "TEXT", values: values.map((value) => formatTime(value, element)) };
    if (typeof sample === "bigint")
      return createNumberColumn(
        name,
        values.map((value) => value?.toString()),
        notes,
      );
    return { name, type: getColumnType(kind, sample), values: values.map(toCell) };
  });
  const rows = records.map((_, index) => columns.map(({ values }) => values[index] ?? null));
  return { name, notes, columns: columns.map(({ name, type }) => ({ name, type })), batches: [rows] };
}

function getColumnType(kind: string, sample: unknown): Column["type"] {
  if (kind === "DATE" || kind === "BOOLEAN") return kind;
  if (kind.startsWith("TIMESTAMP") || kind === "INT96") return "DATETIME";
  if (typeof sample === "number") return /FLOAT|DOUBLE/.test(kind) ? "REAL" : "INTEGER";
  return sample instanceof Uint8Array ? "BLOB" : "TEXT";
}
