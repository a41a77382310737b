// Formats and sorts result values.
import type { GraphNode, GraphPath, GraphRelationship, Rows, Value } from "../../index.ts";
import { Display } from "../display.ts";
import { getColumnRole, isNumeric } from "./column-roles.ts";

type GraphValue = GraphNode | GraphRelationship | GraphPath;

const PLAIN_NUMBER = /^(-?\d+)(?:\.(\d+))?$/;
const ZONED_TIMESTAMP = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)$/;
/** Columns with at most this many decimal places are padded to a common number. */
const MAX_PADDED_SCALE = 4;
/** The limit of `Intl.NumberFormat`. */
const MAX_FRACTION_DIGITS = 100;
const collator = new Intl.Collator(undefined, { numeric: true });

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** A JSON column may hold a `kind` too, so the whole shape is checked. */
export function isGraphValue(value: unknown): value is GraphValue {
  if (!isRecord(value)) return false;
  const { kind, nodes, relationships } = value;
  const isListOf = (list: unknown, kind: string) =>
    Array.isArray(list) && list.every((item) => isGraphValue(item) && item.kind === kind);
  if (kind === "path") return isListOf(nodes, "node") && isListOf(relationships, "relationship");
  if (!isRecord(value.properties) || typeof value.id !== "string") return false;
  return kind === "node" ? Array.isArray(value.labels) : kind === "relationship" && typeof value.type === "string";
}

/** Never the node's id, which means nothing to a reader. */
export function getNodeCaption({ properties, labels }: GraphNode): string {
  const name =
    properties.name ?? properties.title ?? Object.values(properties).find((item) => typeof item === "string");
  return formatValue(name ?? properties.id ?? labels[0] ?? "");
}

export function formatValue(value: Value): string {
  if (typeof value !== "object") return String(value);
  if (value === null) return "null";
  if (!isGraphValue(value))
    return Array.isArray(value) && value.some(isGraphValue) ? value.map(formatValue).join(", ") : JSON.stringify(value);
  if (value.kind === "node") return getNodeCaption(value);
  if (value.kind === "relationship") return value.type;
  const formatStep = (node: GraphNode, index: number) => {
    const relationship = value.relationships[index];
    if (!relationship) return getNodeCaption(node);
    return `${getNodeCaption(node)} ${relationship.from === node.id ? `–${relationship.type}→` : `←${relationship.type}–`}`;
  };
  return value.nodes.map(formatStep).join(" ");
}

/** Rounds to 15 significant digits, as database shells do, which removes only floating-point error. */
const formatSignificantDigits = (value: Value) =>
  typeof value === "number" && !Number.isInteger(value) ? String(Number(value.toPrecision(15))) : formatValue(value);

/** Adds thousands separators and zero padding, and never rounds. */
function createMeasureFormatter({ rows }: Rows, column: number, locale: string): (value: Value) => string {
  const getFraction = (value: Value) => PLAIN_NUMBER.exec(formatSignificantDigits(value))?.[2] ?? "";
  const fractions = rows.map((row) => getFraction(row[column] ?? null));
  const getMaxLength = (texts: string[]) => texts.reduce((max, text) => Math.max(max, text.length), 0);
  let scale = getMaxLength(fractions);
  // Decimal division pads with up to 20 zeros.
  if (scale > MAX_PADDED_SCALE) scale = Math.max(2, getMaxLength(fractions.map((digits) => digits.replace(/0+$/, ""))));
  const minimumFractionDigits = scale <= MAX_PADDED_SCALE ? scale : 0;
  const format = new Intl.NumberFormat(locale, { minimumFractionDigits, maximumFractionDigits: MAX_FRACTION_DIGITS });
  return (value) => {
    const text = formatSignificantDigits(value);
    const isFormattable = PLAIN_NUMBER.test(text) && text.length <= MAX_FRACTION_DIGITS;
    // A string is formatted exactly, where a number would lose digits.
    return isFormattable ? format.format(text as Intl.StringNumericLiteral) : formatValue(value);
  };
}

/** Returns the function that produces the text of a row's cell in `column`. */
export function createColumnFormatter(result: Rows, column: number, display = new Display()): (row: Value[]) => string {
  const { columns, types } = result;
  const { formatCell, timestampFormat, getText, locale } = display;
  const formatDefault =
    getColumnRole(result, column) === "measure" ? createMeasureFormatter(result, column, locale) : formatValue;
  return (row) => {
    const value = row[column] ?? null;
    try {
      const text = formatCell?.(value, { column: columns[column] ?? "", type: types[column] ?? "null", row, columns });
      if (text !== undefined && text !== null) return String(text);
    } catch (error) {
      reportError(error);
    }
    if (value === null) return getText("nullValue");
    const time =
      timestampFormat && typeof value === "string" && ZONED_TIMESTAMP.test(value) ? Date.parse(value) : Number.NaN;
    return timestampFormat && !Number.isNaN(time) ? timestampFormat.format(time) : formatDefault(value);
  };
}

/** Exact for integers and decimals that a float would round. */
function compareNumbers(left: Value, right: Value): number {
  const floatDifference = Number(left) - Number(right);
  const [a, b] = [PLAIN_NUMBER.exec(formatValue(left)), PLAIN_NUMBER.exec(formatValue(right))];
  if (floatDifference !== 0 || !a || !b) return floatDifference || 0;
  const scale = Math.max(a[2]?.length ?? 0, b[2]?.length ?? 0);
  const toScaledInteger = ([, integerPart, fraction = ""]: RegExpExecArray) =>
    BigInt(integerPart + fraction.padEnd(scale, "0"));
  return Number(toScaledInteger(a) - toScaledInteger(b));
}

/** Returns the rows sorted by `column`, with nulls last in both directions. */
export function sortRows(result: Rows, column: number, descending: boolean): Value[][] {
  const numeric = isNumeric(result, column);
  const compareCells = (left: Value, right: Value) => {
    const [leftIsNumber, rightIsNumber] = [numeric || typeof left === "number", numeric || typeof right === "number"];
    if (leftIsNumber !== rightIsNumber) return leftIsNumber ? -1 : 1;
    return leftIsNumber ? compareNumbers(left, right) : collator.compare(formatValue(left), formatValue(right));
  };
  return result.rows.toSorted((first, second) => {
    const [left, right] = [first[column] ?? null, second[column] ?? null];
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    return compareCells(left, right) * (descending ? -1 : 1);
  });
}
