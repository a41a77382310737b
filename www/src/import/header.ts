// Locates the header row. Its cells are sent to the model, so a data row must never be selected.
import { isNumber } from "./numbers.ts";
import { isDate, isMostly, isNumberOrDate, isPresent } from "./profile.ts";
import { AmbiguousInputError, type ImportContext, type Row } from "./types.ts";

export interface Layout {
  /** The column names. An empty name is replaced by the column's number. */
  header: Row;
  /** The source rows from which `header` is derived. */
  headerRows?: Row[];
  /** The index of the last header row, or -1. It is absent if the format itself names the columns. */
  headerIndex?: number;
  bodyIndex: number;
  /** What the source's markup says of its rows, by index. */
  roles?: ReadonlyMap<number, "summary" | "section" | "emphasized">;
  /** Whether the source has records only, and no empty rows or footnotes. */
  isStructured?: boolean;
}

export const YEAR = /^(?:1[5-9]|20)\d\d$/;
/** An email address, URL, phone number, UUID or code such as AB-1234. */
export const VALUE_PATTERN = /\S@\S+\.\w|^https?:\/\/|^\+?\d[\d ()-]{8,}$|^[\da-f]{8}-[\da-f]{4}-|^[A-Z]{1,4}-\d{3,}$/;
const COLUMN_WORDS = new Set(
  `id no nr number code key sku name first last title label description note comment status type kind category group
  date day week month quarter year time timestamp created updated start end amount price cost total count quantity qty
  unit value score rating rank rate percent share age salary sale revenue profit budget balance tax fee discount debit
  credit net gross currency stock weight height length size area population point item product order invoice account
  customer client vendor supplier company employee user department team role email phone address street zip postcode
  city state country region lat lng lon latitude longitude url
  datum betrag preis menge anzahl umsatz kunde artikel stadt land ort jahr monat wert nom montant prix quantité produit
  ville pays année nombre fecha precio importe cantidad cliente producto ciudad país año nome data valor preço prezzo
  importo quantità naam bedrag aantal prijs дата сумма цена имя 日期 金额 数量 名称 日付 金額`.split(/\s+/),
);
const MAX_PREAMBLE_ROWS = 20;
const SAMPLE_ROW_COUNT = 200;

export const countFilledCells = (row: Row = []) => row.filter(Boolean).length;
export const quoteRow = (row: Row = []) => `“${row.filter(Boolean).join(" ").slice(0, 60)}”`;
export const getColumn = (rows: Row[], index: number) => rows.map((row) => row[index] ?? "");
export const getWidth = (rows: Row[]) => rows.reduce((max, row) => Math.max(max, row.length), 0);
export const isSameRow = (row: Row, other: Row) => row.every((cell, index) => cell === (other[index] ?? ""));
const getRowsBelow = (rows: Row[], index: number) => rows.slice(index + 1, index + 1 + SAMPLE_ROW_COUNT);
const isTypedColumn = (rows: Row[], index: number) => isMostly(getColumn(rows, index), isNumberOrDate);

/** Whether at least half of the words of `cell` are common in column names, as in unit_price but not Acme Product Ltd. */
export function isCommonName(cell: string): boolean {
  const words =
    cell
      .replace(/(?<=\p{Ll})(?=\p{Lu})|\(.*\)/gu, " ")
      .toLowerCase()
      .match(/\p{L}+/gu) ?? [];
  const commonWords = words.filter((word) => COLUMN_WORDS.has(word) || COLUMN_WORDS.has(word.replace(/s$/, "")));
  return commonWords.length > 0 && commonWords.length * 2 >= words.length && !VALUE_PATTERN.test(cell);
}

function countPreambleRows(rows: Row[]): number {
  const top = rows.slice(0, MAX_PREAMBLE_ROWS).map(countFilledCells);
  const maxWidth = Math.max(...top);
  // A metadata block is narrower than the table, and separated from it by an empty row.
  const gap = top.findLastIndex(
    (count, index) => count === 0 && Math.max(...top.slice(0, index)) < (top[index + 1] ?? 0),
  );
  const start = top.findIndex((count, index) => index > gap && count > maxWidth / 2);
  // A wide title is followed by a row at least as wide that is a header.
  const isCertainHeaderAt = (index: number) => isCertainHeader(rows[index] ?? [], getRowsBelow(rows, index));
  const headerIndex = top.findIndex((count, index) => index >= start && count === maxWidth && isCertainHeaderAt(index));
  const isTitle = (row: Row, offset: number) =>
    countFilledCells(row) < maxWidth
      ? !isData(row, getRowsBelow(rows, headerIndex))
      : row[0]?.endsWith(":") || top[start + offset + 1] === 0;
  if (headerIndex > start && rows.slice(start, headerIndex).every(isTitle)) return headerIndex;
  // Sparse rows above a row of data are no title: they are the header and the first rows.
  const first = top.findIndex(Boolean);
  const sparseHeader = gap < first && (top[first] ?? 0) > 1 && isData(rows[start] ?? [], getRowsBelow(rows, start));
  return sparseHeader ? first : start;
}

const getCellsAboveTypedColumns = (row: Row, below: Row[]) =>
  row.filter((cell, index) => isPresent(cell) && isTypedColumn(below, index));

/** Whether `cell` is a date or a month above numbers, as in a table with a column for each period. */
const isPeriod = (cell: string, index: number, below: Row[]) =>
  (isDate(cell) || /^\d{4}[-/ ]?(?:Q\d|[-/]\d\d)$/.test(cell)) && isMostly(getColumn(below, index), isNumber);

/** Whether `row` has words, periods or a series of years, which do not recur, wherever the rows below are typed. */
export function isHeader(row: Row, below: Row[], hasNames = row.some(isCommonName)): boolean {
  const cells = getCellsAboveTypedColumns(row, below);
  const isWord = (cell: string) => (/^\D*(?:\p{L}|$)/u.test(cell) || isCommonName(cell)) && !isNumberOrDate(cell);
  const years = cells.filter((cell) => !isWord(cell) && !isPeriod(cell, row.indexOf(cell), below));
  const step = Number(years[1]) - Number(years[0]);
  const isRegular = years.every((cell, index) => Number(cell) === Number(years[0]) + step * index);
  const isSeries =
    years.every((cell) => YEAR.test(cell)) && (hasNames || (isRegular && [1, 5, 10].includes(Math.abs(step))));
  const recurs = (cell: string, index: number) =>
    cell !== "" && below.some((other) => other[index] === cell && !isSameRow(row, other));
  const hasYearsBelow = (cell: string, index: number) =>
    years.includes(cell) && isMostly(getColumn(below, index), (other) => YEAR.test(other));
  return cells.length > 0 && (years.length === 0 || isSeries) && !row.some(recurs) && !row.some(hasYearsBelow);
}

/** One word above one numeric column may be a record's odd cell, so the row must also read as names. */
function isCertainHeader(row: Row, below: Row[]): boolean {
  if (row.some((cell) => VALUE_PATTERN.test(cell) && !isDate(cell))) return false;
  const cells = getCellsAboveTypedColumns(row, below);
  const commonCount = row.filter(isCommonName).length;
  if (cells.length === 0) {
    const hasNamesBelow = row.some((_, index) => isMostly(getColumn(below, index), isCommonName));
    return commonCount >= 2 && commonCount * 2 > countFilledCells(row) && !hasNamesBelow;
  }
  return (
    isHeader(row, below) &&
    (new Set(cells).size > 1 ||
      cells.some(isCommonName) ||
      commonCount * 2 >= countFilledCells(row) ||
      row.every((cell) => /^[a-z]{1,2}\d?$|^[a-z]+(?:_[a-z\d]+)+$/.test(cell)))
  );
}

/** Whether `row` has numbers, dates or addresses where the rows below it do. Years and periods may name columns. */
function isData(row: Row, below: Row[]): boolean {
  const sharesPattern = (cell: string, index: number) =>
    !isNumberOrDate(cell) && VALUE_PATTERN.test(cell) && VALUE_PATTERN.test(below[0]?.[index] ?? "");
  const cells = getCellsAboveTypedColumns(row, below);
  const isValue = (cell: string) => !YEAR.test(cell) && !isPeriod(cell, row.indexOf(cell), below);
  return row.some(sharesPattern) || (cells.every(isNumberOrDate) && cells.some(isValue));
}

/** Returns the user's choice of whether `words` are column names, or throws `AmbiguousInputError`. */
export function areColumnNames(subject: string, words: Row, { conventions: { names } }: ImportContext): boolean {
  const key = JSON.stringify(words);
  const answer = names?.[key];
  if (answer !== undefined) return answer;
  const createChoice = (label: string, answer: boolean) => ({
    label,
    conventions: { names: { ...names, [key]: answer } },
  });
  throw new AmbiguousInputError(
    `${subject}, ${quoteRow(words)}, could be column names or values. Names are sent to the model, and values are not.`,
    [createChoice("Column names", true), createChoice("Values", false)],
  );
}

export const hasCertainHeader = (rows: Row[]) => isCertainHeader(rows[0] ?? [], getRowsBelow(rows, 0));

/** Returns the layout for the header row that the user selected, if any. */
export function getSelectedLayout(id: string, head: Row[], { conventions }: ImportContext): Layout | undefined {
  const headerIndex = conventions.tables?.[id]?.headerIndex;
  if (headerIndex === undefined) return undefined;
  const row = head[headerIndex] ?? [];
  const header = Array.from({ length: getWidth(head) }, (_, index) => row[index] ?? "");
  return { header, headerRows: [row], headerIndex, bodyIndex: headerIndex + 1 };
}

/** Detects a header of two rows, such as Sales above 2023 and 2024, whose second row has no label of a record. */
function detectStackedLayout(rows: Row[], index: number): Layout | undefined {
  const [upper = [], lower = [], below] = [rows[index], rows[index + 1], getRowsBelow(rows, index + 1)];
  const isContinued = (cell: string, column: number) =>
    cell !== "" && (lower[column] === cell || !isPresent(lower[column] ?? ""));
  const subheadings = lower.map((cell, column) => (cell === upper[column] || !isPresent(cell) ? "" : cell));
  const isStacked =
    countFilledCells(upper) > 1 &&
    isContinued(upper[0] ?? "", 0) &&
    subheadings.every((cell, column) => !cell || isTypedColumn(below, column)) &&
    isHeader(subheadings, below, true) &&
    !upper.some((cell) => isNumberOrDate(cell) && !YEAR.test(cell));
  if (!isStacked) return undefined;
  const header = Array.from({ length: getWidth([upper, lower]) }, (_, column) => {
    const subheading = subheadings[column];
    return subheading ? `${upper.slice(0, column + 1).findLast(Boolean)} ${subheading}` : (upper[column] ?? "");
  });
  return { header, headerRows: [upper, lower], headerIndex: index + 1, bodyIndex: index + 2 };
}

export function checkRowWidth(cells: Row, index: number, width: number): void {
  if (cells.length > width && countFilledCells(cells.slice(width)))
    throw new Error(
      `Row ${index + 1} has ${cells.length} cells, but the table has ${width} columns: ${quoteRow(cells)}. ` +
        "Put quotes around values that hold the separator.",
    );
}

export function detectLayout(head: Row[], context: ImportContext): Layout {
  const first = head.findIndex(countFilledCells);
  const start = first + countPreambleRows(head.slice(first));
  const [row = [], below] = [head[start], getRowsBelow(head, start)];
  const stackedLayout = detectStackedLayout(head, start - 1) ?? detectStackedLayout(head, start);
  if (stackedLayout) return stackedLayout;
  for (const [offset, cells] of below.entries()) checkRowWidth(cells, start + 1 + offset, row.length);
  if (!isData(row, below) && (isCertainHeader(row, below) || areColumnNames("The first row", row, context)))
    return { header: row, headerRows: [row], headerIndex: start, bodyIndex: start + 1 };
  return { header: row.map(() => ""), headerIndex: -1, bodyIndex: start };
}
