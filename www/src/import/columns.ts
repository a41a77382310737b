// Chooses each column's type from its profile, and converts its cells. A column is converted if most cells parse.
import { DATE_ORDERS, type DateOrder, toIsoDate } from "./dates.ts";
import {
  DECIMAL_SEPARATORS,
  type DecimalSeparator,
  formatPrecisionNote,
  normalizeAmount,
  parseNumber,
  removeFootnote,
  splitAmount,
  toSqliteNumber,
} from "./numbers.ts";
import { type ColumnProfile, isPresent } from "./profile.ts";
import { getSimpleUnit, parseSimpleNumber } from "./simple-numbers.ts";
import {
  AmbiguousInputError,
  type Cell,
  type Choice,
  type Column,
  type ColumnKind,
  type ImportContext,
} from "./types.ts";

export interface SourceColumn {
  name: string;
  index: number;
  profile: ColumnProfile;
  /** The type that the user selected. */
  kind?: ColumnKind;
}

export interface ColumnConverter {
  /** The source column's index. */
  index: number;
  columns: Column[];
  /** Appends a value for each of `columns` to `output`. */
  convert(cell: string, rowIndex: number, output: Cell[]): void;
  /** Reports the cells that `convert` changed or could not parse. */
  getNotes?(): string[];
}

interface CellParser {
  type: Column["type"];
  /** The number of the column's cells for which `parse` returns a value. */
  parsedCount: number;
  parse(cell: string): Cell | undefined;
}

const DATE_COLUMN_NAME =
  /\b(?:date|timestamp|fecha)\b|datum\b| (?:at|on|time)$|^(?:day|time|datetime|created|updated|modified)$/i;
const MEASURE_COLUMN_NAME =
  /amount|price|cost|total|count$|quantity|qty|units|sales|revenue|population|salary|weight|betrag|preis|montant|importe/i;

export const isDateName = (name: string) =>
  DATE_COLUMN_NAME.test(name.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ")) && !MEASURE_COLUMN_NAME.test(name);

/** Whether every number is a spreadsheet's count of days for the years 1954 to 2064. */
const areSerialDates = ({ amounts: [{ count, min, max, unitCounts }] }: ColumnProfile) =>
  count > 0 && min > 20_000 && max < 60_000 && unitCounts.size === 0;

const formatLongDate = (iso = "") =>
  new Date(iso.slice(0, 10)).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });

/** Returns the user's convention for the ambiguous `cell`, or throws `AmbiguousInputError`. */
function resolveAmbiguity<Kind extends "decimal" | "dates">(
  name: string,
  cell: string,
  kind: Kind,
  context: ImportContext,
) {
  const choices: Choice[] =
    kind === "decimal"
      ? DECIMAL_SEPARATORS.map((decimal) => ({ label: parseNumber(cell, decimal) ?? "", conventions: { decimal } }))
      : DATE_ORDERS.map((dates) => ({ label: formatLongDate(toIsoDate(cell, dates)), conventions: { dates } }));
  const format = context.conventions[kind];
  const labels = choices.map(({ label }) => label).join(" or ");
  if (!format)
    throw new AmbiguousInputError(`“${cell}” in the column “${name}” could be ${labels}. Which is it?`, choices);
  const chosen = choices.find(({ conventions }) => conventions[kind] === format);
  context.notes.push(`In “${name}”, “${cell}” is read as ${chosen?.label}.`);
  return format;
}

function createNumberParser(
  { name, profile, kind }: SourceColumn,
  decimal: DecimalSeparator,
  notes: string[],
): CellParser | undefined {
  const { type, count, unitCounts } = profile.amounts[decimal === "." ? 0 : 1];
  const units = [...unitCounts].sort(([, first], [, second]) => second - first);
  const bareCount = units.reduce((remainder, [, unitCount]) => remainder - unitCount, count);
  // Among bare numbers, the letters of 1.2 M change the magnitude, whereas a currency sign does not.
  const [unit = "", unitCount = 0] = units.find(([unit, count]) => count >= bareCount || !/^\p{L}+$/u.test(unit)) ?? [];
  const parsedCount = kind ? count : bareCount + unitCount;
  if (parsedCount * 3 < count * 2) {
    const unitNames = units.slice(0, 3).map(([unit]) => unit);
    notes.push(`“${name}” is kept as text, since it mixes units: ${unitNames.join(", ")}. Its sum is not meaningful.`);
    return undefined;
  }
  if (unit) notes.push(`“${name}” holds numbers in ${kind ? [...unitCounts.keys()].join(" and ") : unit}.`);
  if (type === "TEXT") notes.push(formatPrecisionNote(name));
  const parse = (cell: string) => {
    const simpleUnit = getSimpleUnit(cell);
    const value = parseSimpleNumber(cell, simpleUnit, decimal);
    if (value !== undefined && type !== "TEXT" && (simpleUnit === "" || simpleUnit === unit)) return value;
    const amount = splitAmount(cell);
    const normalized = amount?.unit && amount.unit !== unit && !kind ? undefined : normalizeAmount(amount, decimal);
    return normalized === undefined || type === "TEXT" ? normalized : toSqliteNumber(normalized);
  };
  return { type, parsedCount, parse };
}

const createDateParser = ({ hasTime, dateCounts }: ColumnProfile, order: DateOrder): CellParser => ({
  type: hasTime ? "DATETIME" : "DATE",
  parsedCount: dateCounts[order === "day-first" ? 0 : 1],
  parse: (cell) => toIsoDate(cell, order),
});

/** Parses a spreadsheet's count of days since 1899, or 20240131. */
function createNumericDateParser({ name, profile }: SourceColumn, notes: string[]): CellParser {
  const { type, count } = profile.amounts[0];
  if (!areSerialDates(profile)) {
    const parse = (cell: string) => toIsoDate(cell.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3"), "day-first");
    // The profile does not count these, so a column for unparsed cells is always added.
    return { type: "DATE", parsedCount: 0, parse };
  }
  notes.push(`“${name}” is read as a spreadsheet's dates, in which 45292 is 1 January 2024.`);
  const parse = (cell: string) => {
    const days = Number(parseNumber(cell, "."));
    const timestamp = new Date(Math.round((days - 25_569) * 86_400) * 1000).toJSON() as string | null;
    return timestamp?.slice(0, type === "INTEGER" ? 10 : 19).replace("T", " ");
  };
  return { type: type === "INTEGER" ? "DATE" : "DATETIME", parsedCount: count, parse };
}

function inferKind({ name, profile, kind }: SourceColumn): ColumnKind {
  if (kind) return kind;
  const { presentCount, numbers, dates, hasCode, hasLeadingZero, hasFormattedNumber } = profile;
  if (dates.parsedCount * 2 > presentCount) return "date";
  if (numbers.parsedCount === presentCount && isDateName(name) && areSerialDates(profile)) return "date";
  const isMeasure = hasFormattedNumber || MEASURE_COLUMN_NAME.test(name);
  if (numbers.parsedCount === 0 || ((hasCode || hasLeadingZero) && !isMeasure)) return "text";
  const isNumeric = numbers.parsedCount * 2 > presentCount || (isMeasure && numbers.parsedCount * 3 >= presentCount);
  return isNumeric ? "number" : "text";
}

/** Returns the index of the format that all columns of `kind` show, if they agree. */
function findCommonFormat(columns: SourceColumn[], kind: "number" | "date"): 0 | 1 | undefined {
  const formats = columns
    .filter((column) => inferKind(column) === kind)
    .map(({ profile }) => (kind === "number" ? profile.numbers : profile.dates).format)
    .filter((format) => format === 0 || format === 1);
  return new Set(formats).size === 1 ? formats[0] : undefined;
}

function createParser(
  column: SourceColumn,
  commonFormats: { number?: 0 | 1; date?: 0 | 1 },
  context: ImportContext,
): CellParser | undefined {
  const { name, profile } = column;
  const { presentCount, booleanCount, numbers, dates } = profile;
  if (column.kind !== "text" && booleanCount > 0 && booleanCount === presentCount) {
    const parse = (cell: string) => (isPresent(cell) ? Number(/^t/i.test(cell)) : undefined);
    return { type: "BOOLEAN", parsedCount: booleanCount, parse };
  }
  const kind = inferKind(column);
  if (kind === "text") {
    if (!column.kind && !profile.hasLeadingZero && numbers.parsedCount * 3 >= Math.max(1, presentCount))
      context.notes.push(`“${name}” is kept as text, since only some of its cells are numbers.`);
    return undefined;
  }
  if (kind === "date" && dates.parsedCount === 0) return createNumericDateParser(column, context.notes);
  const { format, ambiguousCell = "" } = kind === "number" ? numbers : dates;
  if (format === "mixed" && !column.kind) {
    context.notes.push(`“${name}” is kept as text, since its values are written in different ways.`);
    return undefined;
  }
  const ownFormat = format === 0 || format === 1 ? format : ambiguousCell ? undefined : 0;
  if (kind === "date") {
    const index = ownFormat ?? commonFormats.date;
    const order = index === undefined ? resolveAmbiguity(name, ambiguousCell, "dates", context) : DATE_ORDERS[index];
    return createDateParser(profile, order);
  }
  const defaultFormat = context.decimalPoint && ambiguousCell.includes(".") ? 0 : undefined;
  const index = ownFormat ?? (context.decimalPoint === "always" ? undefined : commonFormats.number) ?? defaultFormat;
  const decimal =
    index === undefined ? resolveAmbiguity(name, ambiguousCell, "decimal", context) : DECIMAL_SEPARATORS[index];
  return createNumberParser(column, decimal, context.notes);
}

/** Cells that `parser` rejects, other than missing-value markers, are preserved in a second column. */
function createConverter({ name, index, profile }: SourceColumn, parser?: CellParser): ColumnConverter {
  if (!parser)
    return { index, columns: [{ name, type: "TEXT", index }], convert: (cell, _, output) => output.push(cell || null) };
  const { type, parse } = parser;
  const columns: Column[] = [{ name, type, index }];
  if (parser.parsedCount < profile.presentCount) columns.push({ name: `${name}_text`, type: "TEXT" });
  const examples: { marker?: string; footnote?: string; unparsed?: string } = {};
  let unparsedCount = 0;
  return {
    index,
    columns,
    convert(cell, rowIndex, output) {
      const value = cell === "" ? null : parse(cell);
      const isUnparsed = value === undefined && isPresent(cell);
      output.push(value ?? null);
      if (columns.length > 1) output.push(isUnparsed ? cell : null);
      if (isUnparsed) {
        unparsedCount++;
        examples.unparsed ??= `row ${rowIndex + 1} has “${cell.slice(0, 60)}”`;
      } else if (value === undefined) examples.marker ??= cell;
      else if (!examples.footnote && cell.length > 1 && removeFootnote(cell) !== cell) examples.footnote = cell;
    },
    getNotes() {
      const { marker, footnote, unparsed } = examples;
      const subject = unparsedCount === 1 ? "1 cell is" : `${unparsedCount} cells are`;
      return [
        unparsed && `In “${name}”, ${subject} read as empty, and kept in “${name}_text”: ${unparsed}.`,
        marker && `In “${name}”, cells such as “${marker}” are read as empty.`,
        footnote && `In “${name}”, footnote marks such as that of “${footnote}” are left out.`,
      ].filter((note) => note !== undefined);
    },
  };
}

/** An ambiguous column takes the format of the other columns, or else the user's choice. */
export function createConverters(columns: SourceColumn[], context: ImportContext): ColumnConverter[] {
  const commonFormats = { number: findCommonFormat(columns, "number"), date: findCommonFormat(columns, "date") };
  return columns.map((column) => createConverter(column, createParser(column, commonFormats, context)));
}
