// Converts a table scraped from a web page.
import { createTable, normalizeCell } from "./grid.ts";
import { getSelectedLayout, getWidth, isHeader, type Layout, VALUE_PATTERN, YEAR } from "./header.ts";
import { isNumber } from "./numbers.ts";
import { isNumberOrDate } from "./profile.ts";
import type { ImportContext, Row, Table } from "./types.ts";

export interface PageRow {
  cells: Row;
  /** What the markup says of the row. */
  role?: "header" | "summary" | "section" | "emphasized";
  /** The indexes of the cells that repeat a cell of the row above, through `rowspan`. */
  rowSpanIndexes: number[];
  /** The indexes of the cells that repeat the previous cell, through `colspan`. */
  columnSpanIndexes: number[];
}

export interface PageTable {
  title: string;
  rows: PageRow[];
}

const IDENTIFIER_COLUMN = /\b(?:id|no|nr|rank|code|zip|year|season|round|week|group)\b|#/i;

/** Whether a merged `cell` is a quantity, which is counted once, and not a label, which applies to each of its rows. */
export function isQuantity(cell: string, columnName: string, columnCells: string[]): boolean {
  const isYear = YEAR.test(cell) && columnCells.every((other) => !isNumber(other) || YEAR.test(other));
  return isNumber(cell) && !isYear && !IDENTIFIER_COLUMN.test(columnName);
}

const isTitle = ({ cells, columnSpanIndexes }: PageRow) =>
  cells.length > 1 && columnSpanIndexes.length === cells.length - 1;

/** Whether a row of header cells holds values. Years and consecutive integers may name columns. */
function containsValues({ cells, rowSpanIndexes }: PageRow, above?: PageRow): boolean {
  const ownCells = cells.map((cell, index) => (rowSpanIndexes.includes(index) ? "" : cell));
  const numbers = [...new Set(ownCells.filter((cell) => isNumber(cell) && !YEAR.test(cell)))];
  const isSequence = numbers.length > 1 && numbers.every((cell, index) => Number(cell) === Number(numbers[0]) + index);
  // Below a row that already names every column, a row with a label and digits is a summary.
  const isBelowNames = above?.columnSpanIndexes.length === 0 && rowSpanIndexes.length === 0;
  return (
    (numbers.length > 0 && !isSequence) ||
    (isBelowNames && ownCells[0] !== "" && ownCells.some((cell) => /^\P{L}*\d/u.test(cell))) ||
    ownCells.some((cell) => !isNumberOrDate(cell) && /\p{L}/u.test(cell) && VALUE_PATTERN.test(cell))
  );
}

function detectLayout(rows: PageRow[]): Layout {
  const firstDataIndex = rows.findIndex((row, index) => row.role !== "header" || containsValues(row, rows[index - 1]));
  const headerCount = firstDataIndex < 0 ? rows.length : firstDataIndex;
  // Only a marked header row supplies names, since they are sent to the model.
  const headerRows = rows.slice(0, headerCount).flatMap((row) => (isTitle(row) ? [] : [row.cells]));
  const sheet = rows.map(({ cells }) => cells);
  const header = Array.from({ length: getWidth(sheet) }, (_, column) =>
    [...new Set(headerRows.map((row) => row[column] ?? ""))].join(" ").trim(),
  );
  if (headerRows.length > 0)
    return { header, headerRows, headerIndex: sheet.indexOf(headerRows.at(-1) ?? []), bodyIndex: headerCount };
  const hasUnmarkedHeader = isHeader(sheet[headerCount] ?? [], sheet.slice(headerCount + 1));
  return { header, headerIndex: -1, bodyIndex: headerCount + Number(hasUnmarkedHeader) };
}

export function readPageTable(id: string, table: PageTable, context: ImportContext): Promise<Table> {
  const rows = table.rows.map((row) => ({ ...row, cells: row.cells.map(normalizeCell) }));
  const head = rows.map(({ cells }) => cells);
  const layout = getSelectedLayout(id, head, context) ?? detectLayout(rows);
  const sample = head.slice(layout.bodyIndex, layout.bodyIndex + 50);
  const roles = new Map<number, "summary" | "section" | "emphasized">();
  const spannedColumns = new Set<string>();
  for (const [rowIndex, { cells, role, rowSpanIndexes, columnSpanIndexes }] of rows.entries()) {
    const isHeaderRow = layout.headerRows?.some((row) => row === cells || row.join() === cells.join());
    if (isHeaderRow) continue;
    for (const index of columnSpanIndexes) cells[index] = "";
    if (role === "header") roles.set(rowIndex, layout.headerIndex === -1 ? "emphasized" : "summary");
    else if (role) roles.set(rowIndex, role);
    for (const index of rowSpanIndexes) {
      const columnName = layout.header[index] || `column_${index + 1}`;
      const columnCells = sample.map((row) => row[index] ?? "");
      if (!isQuantity(cells[index] ?? "", columnName, columnCells)) continue;
      cells[index] = "";
      spannedColumns.add(columnName);
    }
  }
  const notes = [...spannedColumns].map((name) => `In “${name}”, a number that spans rows is kept only in the first.`);
  return createTable(
    { id, name: table.title, sheet: () => [head], head, layout: { ...layout, roles }, notes },
    context,
  );
}
