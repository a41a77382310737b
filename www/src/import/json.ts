// Finds the records in a JSON document, and decides which of its keys are names and which are values.
import { areColumnNames, hasCertainHeader } from "./header.ts";
import {
  areFieldNames,
  createRecordTables,
  type Field,
  formatValue,
  getFields,
  isObject,
  isRecordList,
  isValueKey,
  type Json,
  type JsonObject,
  LongNumber,
  MAX_DEPTH,
} from "./records.ts";
import { openSqlite } from "./sqlite.ts";
import type { ImportContext, Table } from "./types.ts";

interface RecordSet {
  name: string;
  records: Iterable<Field[]>;
}

const getKeys = (fields: Field[]) => fields.map(([key]) => key);
const areRowNumbers = (keys: string[]) => keys.length > 0 && keys.every((key, index) => key === String(index));
const toKeyValueRecord = ([key, value]: Field): Field[] => [
  ["key", key],
  ["value", value],
];

/** Adds a column for the key under which a record was found, with a name that none of its fields has. */
const prependKey = (key: Json, record: Field[]): Field[] => [
  [getKeys(record).includes("key") ? "parent_key" : "key", key],
  ...record,
];

function readList(list: Json[], context: ImportContext): Iterable<Field[]> {
  const head = list.slice(0, 1000);
  if (head.every((row) => Array.isArray(row))) {
    const rows = head.map((row) => row.map(formatValue));
    if (!hasCertainHeader(rows)) return list.values().map(getFields);
    return list.slice(1).map((row) => getFields(row).map(([key, value], index) => [rows[0]?.[index] || key, value]));
  }
  const keys = head.flatMap(getFields).map(([key]) => key);
  const distinctKeys = [...new Set(keys)];
  // Records that share few of their keys are maps.
  const areSparse = head.length > 1 && distinctKeys.length * 2 > keys.length && !areFieldNames(distinctKeys);
  const areValues =
    keys.some((key) => /\S@\S+\.\w/.test(key)) ||
    (areSparse &&
      !keys.some((key) => head.every((record) => isObject(record) && key in record)) &&
      !areColumnNames("Its keys", distinctKeys, context));
  if (!areValues) return list.values().map(getFields);
  return list.flatMap((record, index) =>
    getFields(record).map((field): Field[] => [["record", index + 1], ...toKeyValueRecord(field)]),
  );
}

/** Reads an object that has no list of records: one record, a map, or a data frame that pandas wrote by column or index. */
function readObject(object: JsonObject, context: ImportContext): Field[][] {
  const fields = Object.entries(object);
  const keys = getKeys(fields);
  const areNames = () => areFieldNames(keys) || (!keys.some(isValueKey) && areColumnNames("Its keys", keys, context));
  const areObjects = fields.length > 0 && fields.every(([, value]) => isObject(value));
  if (!areObjects && !(fields.length > 0 && fields.every(([, value]) => Array.isArray(value))))
    return areNames() ? [fields] : fields.map(toKeyValueRecord);

  const members = fields.map(([key, value]) => ({ key, fields: Object.entries(value as JsonObject) }));
  const innerKeys = [...new Set(members.flatMap(({ fields }) => getKeys(fields)))];
  // A wrapper such as {"customers": {"Ann": {…}}}.
  const [[, onlyValue] = []] = fields;
  if (fields.length === 1 && isObject(onlyValue) && Object.values(onlyValue).every(isObject))
    return readObject(onlyValue, context);
  const hasRowNumbers = areRowNumbers(innerKeys);
  const isByRow = areObjects && areFieldNames(innerKeys) && !areFieldNames(keys);
  if (!isByRow && ((areObjects && hasRowNumbers && !keys.some(isValueKey)) || areNames())) {
    const rows = new Map(innerKeys.map((label): [string, Field[]] => [label, []]));
    for (const { key, fields } of members) for (const [label, value] of fields) rows.get(label)?.push([key, value]);
    return [...rows].map(([label, record]) => (hasRowNumbers ? record : prependKey(label, record)));
  }
  const hasRowKeys = areRowNumbers(keys);
  const hasFieldNames =
    isByRow ||
    (areObjects && !innerKeys.some(isValueKey) && (hasRowKeys || areColumnNames("Its inner keys", innerKeys, context)));
  return members.flatMap(({ key, fields }) =>
    hasFieldNames
      ? [hasRowKeys ? fields : prependKey(key, fields)]
      : fields.map((field) => prependKey(key, areObjects ? toKeyValueRecord(field) : [["value", field[1]]])),
  );
}

/** Finds the lists of records at any depth of `object`, and the paths of everything else. */
function findLists(object: JsonObject, parentPath: string[] = []): { path: string[]; list?: Json[] }[] {
  return Object.entries(object).flatMap(([key, value]) => {
    const path = [...parentPath, key];
    const members = isObject(value) && path.length < MAX_DEPTH ? findLists(value, path) : [];
    if (members.some(({ list }) => list)) return members;
    return [{ path, list: isRecordList(value) ? value : undefined }];
  });
}

/** Reads the "split" and "table" formats of pandas. */
function readDataFrame({ columns, index, data, schema }: JsonObject, context: ImportContext) {
  if (!Array.isArray(data)) return undefined;
  if (isObject(schema) && Array.isArray(schema.fields)) return readList(data, context);
  if (!Array.isArray(columns) || !data.every((row) => Array.isArray(row))) return undefined;
  const names = columns.map((name) => [name].flat().map(formatValue).join(" "));
  const labels = Array.isArray(index) && !areRowNumbers(index.map(formatValue)) ? index : undefined;
  return data.map((row, rowIndex) => {
    const record = getFields(row).map(([key, value], column): Field => [names[column] ?? key, value]);
    return labels ? prependKey(labels[rowIndex] ?? null, record) : record;
  });
}

function readDocument(name: string, document: Json, context: ImportContext): RecordSet[] {
  if (!isObject(document)) return [{ name, records: readList([document].flat(), context) }];
  const dataFrame = readDataFrame(document, context);
  if (dataFrame) return [{ name, records: dataFrame }];
  const members = findLists(document);
  const lists = members.flatMap(({ path, list }) => (list ? { path, list } : []));
  if (lists.length === 0) return [{ name, records: readObject(document, context) }];
  // A map of records that each have lists, such as {"Ann": {"city": "Oslo", "orders": […]}}.
  const values = Object.values(document);
  const listKeys = new Set(lists.map(({ path }) => path.slice(1).join(".")));
  if (values.length > 1 && values.every(isObject) && listKeys.size < lists.length)
    return [{ name, records: readObject(document, context) }];
  const omittedPaths = members.filter(({ list }) => !list).map(({ path }) => path.join("."));
  if (omittedPaths.length > 0) {
    const suffix = omittedPaths.length > 10 ? ` and ${omittedPaths.length - 10} more` : "";
    context.notes.push(`Left out what is no list of records: ${omittedPaths.slice(0, 10).join(", ")}${suffix}.`);
  }
  if (lists.length === 1) return lists.map(({ list }) => ({ name, records: readList(list, context) }));

  // Lists with the same fields are usually groups of one table, keyed by a value such as a customer.
  const keys = lists.map(({ path }) => path.at(-1) ?? "");
  const [firstNames = [], ...otherNames] = lists.map(({ list }) => getKeys(getFields(list[0] ?? null)));
  const haveSameFields = otherNames.some(
    (names) => names.filter((key) => firstNames.includes(key)).length * 2 > names.length,
  );
  const areTableNames =
    keys.every((key) => /^[\p{L}_]+\d?$/u.test(key)) &&
    new Set(keys).size === keys.length &&
    (areFieldNames(keys) ||
      (!haveSameFields && keys.every((key) => /^\p{Ll}/u.test(key))) ||
      areColumnNames("Its keys", keys, context));
  if (areTableNames)
    return lists.map(({ list }, index) => ({ name: keys[index] ?? name, records: readList(list, context) }));
  context.notes.push("The keys of its lists are values, so the lists form one table with a “key” column.");
  const records = lists.flatMap(({ path, list }) =>
    [...readList(list, context)].map((record) => prependKey(path.join("."), record)),
  );
  return [{ name, records }];
}

function parseStrictJson(text: string): Json {
  // A reviver is several times slower, so it is used only if a number may exceed a double's precision.
  if (!/[\d.]{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value: Json, { source = "" }: { source?: string } = {}) =>
    typeof value === "number" && source.length > 15 && source !== String(value) ? new LongNumber(source) : value,
  );
}

/** Falls back to one record a line, and to SQLite's parser, which accepts comments, trailing commas and NaN. */
async function parseJson(text: string): Promise<Json> {
  const isJsonLines = /^\s*\{.*\}[ \t]*[\r\n]+\s*\{/.test(text);
  const lines = isJsonLines ? text.split(/\r\n?|\n/) : [];
  const json = isJsonLines ? `[${lines.filter((line) => line.trim()).join(",\n")}]` : text;
  try {
    return parseStrictJson(json);
  } catch {
    const db = await openSqlite([]);
    try {
      const getErrorPosition = (source: string) => Number(db.selectValue("SELECT json_error_position(?)", [source]));
      const errorPosition = getErrorPosition(json);
      if (errorPosition === 0) return parseStrictJson(String(db.selectValue("SELECT json(?)", [json])));
      const lineIndex = isJsonLines
        ? lines.findIndex((line) => line.trim() && getErrorPosition(line))
        : text.slice(0, errorPosition).split(/\r\n?|\n/).length - 1;
      const line = text.split(/\r\n?|\n/)[lineIndex]?.trim();
      throw new Error(`Line ${lineIndex + 1} is not valid JSON: “${line?.slice(0, 60)}”.`);
    } finally {
      db.close();
    }
  }
}

export async function readJson(name: string, text: string, context: ImportContext): Promise<Table[]> {
  const tables: Table[] = [];
  for (const recordSet of readDocument(name, await parseJson(text), context))
    tables.push(...(await createRecordTables(recordSet.name, recordSet.records, context)));
  return tables;
}
