// Converts JSON records to tables. Nested objects become columns, and nested lists of records become child tables.
import { type ColumnConverter, isDateName } from "./columns.ts";
import { createTable, normalizeCell } from "./grid.ts";
import { isCommonName, VALUE_PATTERN } from "./header.ts";
import { toTableName } from "./names.ts";
import { isMostly, isNumberOrDate } from "./profile.ts";
import { type Column, HEAD_ROW_COUNT, type ImportContext, type Row, type Table } from "./types.ts";

/** The source text of a number that a double may not hold. */
export class LongNumber {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }

  toJSON(): unknown {
    return (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(this.source);
  }
}

export type Json = string | number | boolean | null | LongNumber | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };
export type Field = [key: string, value: Json];
/** A column's values by row index. A missing field is a hole. */
type FieldColumn = [key: string, values: (Json | undefined)[]];

export const MAX_DEPTH = 8;
/** SQLite's limit. */
const MAX_COLUMN_COUNT = 2000;
const BATCH_ROW_COUNT = 2000;
const MILLISECONDS_PER_DAY = 86_400_000;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LongNumber);
export const isRecordList = (value: unknown): value is Json[] => Array.isArray(value) && value.some(isObject);
export const isValueKey = (key: string) => VALUE_PATTERN.test(key) || isNumberOrDate(key);
const isDefined = (value: Json | undefined): value is Json => value !== undefined && value !== null;

/** Whether `keys` read as the names of fields, and not as values such as customers. */
export const areFieldNames = (keys: string[]) =>
  keys.length > 0 && !keys.some(isValueKey) && keys.filter(isCommonName).length * 2 >= keys.length;

export function getFields(record: Json): Field[] {
  if (Array.isArray(record)) return record.map((value, index) => [`column_${index + 1}`, value]);
  return isObject(record) ? Object.entries(record) : [["value", record]];
}

export function formatValue(value: Json | undefined): string {
  if (value instanceof LongNumber) return value.source;
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

function toColumns(records: Iterable<Field[]>): { columns: FieldColumn[]; rowCount: number } {
  const columns = new Map<string, FieldColumn[1]>();
  let rowCount = 0;
  for (const fields of records) {
    for (const [key, value] of fields) {
      const values = columns.get(key) ?? [];
      if (values.length === 0 && columns.set(key, values).size > MAX_COLUMN_COUNT)
        throw new Error(`Its records have more than ${MAX_COLUMN_COUNT} different keys.`);
      values[rowCount] = value;
    }
    rowCount++;
  }
  return { columns: [...columns], rowCount };
}

/** Whether the keys of nested `objects` may be sent to the model. Those of a map, such as scores by person, may not. */
function haveFieldNames(objects: JsonObject[]): boolean {
  const fields = objects.slice(0, 1000).flatMap((object) => Object.entries(object));
  const keys = [...new Set(objects.flatMap((object) => Object.keys(object)))];
  const hasMixedTypes = new Set(fields.flatMap(([, value]) => (value === null ? [] : typeof value))).size > 1;
  const areIdentifiers = keys.every((key) => /^[a-z_]\w*$/.test(key));
  const areShared = keys.length <= 100 && (objects.length === 1 || fields.length > keys.length);
  return areShared && (areFieldNames(keys) || (areIdentifiers && hasMixedTypes));
}

function flattenColumn([key, values]: FieldColumn, depth = 0): FieldColumn[] {
  const objects = values.filter(isDefined);
  if (depth >= MAX_DEPTH || !objects.every(isObject) || !haveFieldNames(objects)) return [[key, values]];
  const { columns } = toColumns(values.values().map((value) => (isObject(value) ? Object.entries(value) : [])));
  return columns.flatMap(([innerKey, innerValues]) => flattenColumn([`${key}_${innerKey}`, innerValues], depth + 1));
}

function hasChildRecords([, values]: FieldColumn): boolean {
  const lists = values.filter(isDefined);
  if (!lists.every((list) => Array.isArray(list))) return false;
  const children = lists.flat();
  return children.every(isObject) && haveFieldNames(children);
}

/** Returns a converter for a column whose type JSON determines, since its strings must not be parsed or trimmed. */
function createPresetConverter([name, values]: FieldColumn, index: number, notes: string[]) {
  const createConverter = (type: Column["type"], format: (value: Json) => string): ColumnConverter => ({
    index,
    columns: [{ name, type, index }],
    convert: (_, rowIndex, output) => output.push(isDefined(values[rowIndex]) ? format(values[rowIndex]) : null),
  });
  const defined = values.filter(isDefined);
  // pandas writes dates as milliseconds since 1970.
  if (defined.length > 0 && defined.every((value) => typeof value === "number" && value > 1e11 && value < 5e12)) {
    const areDays = defined.every((value) => Number(value) % MILLISECONDS_PER_DAY === 0);
    if (!isDateName(name) && !(areDays && new Set(defined).size > 1)) return [];
    notes.push(`“${name}” is read as milliseconds since 1970, in UTC.`);
    const format = (value: Json) =>
      new Date(Number(value))
        .toISOString()
        .replace("T", " ")
        .replace(/(?:\.000)?Z/, "");
    return createConverter(areDays ? "DATE" : "DATETIME", (value) => format(value).slice(0, areDays ? 10 : undefined));
  }
  const strings = defined.filter((value) => typeof value === "string");
  const hasNumbers = defined.some((value) => typeof value === "number" || value instanceof LongNumber);
  // Among numbers, a placeholder such as "n/a" or a quoted number is converted.
  if (strings.length === 0 || (hasNumbers && strings.length * 2 <= defined.length)) return [];
  const areDates = !hasNumbers && strings.every((text) => /^\d{4}-\d\d-\d\d$/.test(text));
  if (!areDates && (hasNumbers || isMostly(strings, (text) => isNumberOrDate(text) && !/^\d{4}-\d\d-\d\d/.test(text))))
    notes.push(`“${name}” holds strings, so it is text. Change its type to compare it as numbers or dates.`);
  return createConverter(areDates ? "DATE" : "TEXT", formatValue);
}

function createColumnTable(name: string, fields: FieldColumn[], rowCount: number, context: ImportContext) {
  const columns = fields.map(([key, values]): FieldColumn => [normalizeCell(key) || "unnamed", values]);
  const getRows = (start: number, count: number): Row[] =>
    Array.from({ length: Math.min(count, rowCount - start) }, (_, offset) =>
      columns.map(([, values]) => normalizeCell(formatValue(values[start + offset]))),
    );
  function* sheet() {
    for (let start = 0; start < rowCount; start += BATCH_ROW_COUNT) yield getRows(start, BATCH_ROW_COUNT);
  }
  const notes: string[] = [];
  const kinds = context.conventions.tables?.[name]?.kinds;
  const converters = columns.flatMap((column, index) =>
    kinds?.[index] ? [] : createPresetConverter(column, index, notes),
  );
  const layout = { header: columns.map(([key]) => key), bodyIndex: 0, isStructured: true };
  return createTable(
    { id: name, name, sheet, head: getRows(0, HEAD_ROW_COUNT), layout, notes, converters },
    { ...context, decimalPoint: "always" },
  );
}

export async function createRecordTables(
  name: string,
  records: Iterable<Field[]>,
  context: ImportContext,
  depth = 0,
): Promise<Table[]> {
  const { columns: nestedColumns, rowCount } = toColumns(records);
  if (nestedColumns.length === 0) throw new Error("It holds no records.");
  const flatColumns = nestedColumns.flatMap((column) => flattenColumn(column));
  const listColumns = depth < MAX_DEPTH ? flatColumns.filter(hasChildRecords) : [];
  const columns = flatColumns.filter((column) => !listColumns.includes(column));
  // The parent and its children share the name of this column, so that the model sees how to join them.
  const joinKey = `${toTableName(name)}_row`;
  if (listColumns.length > 0) columns.unshift([joinKey, Array.from({ length: rowCount }, (_, index) => index + 1)]);
  const tables = [await createColumnTable(name, columns, rowCount, context)];
  for (const [key, lists] of listColumns) {
    const children = lists.flatMap((list, index) =>
      (Array.isArray(list) ? list : []).map((child): Field[] => [[joinKey, index + 1], ...getFields(child)]),
    );
    tables.push(...(await createRecordTables(`${name}_${key}`, children, context, depth + 1)));
  }
  return tables;
}
