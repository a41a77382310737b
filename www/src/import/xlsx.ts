import readXlsxFile from "read-excel-file/universal";
import { extractTable, normalizeCell } from "./grid.ts";
import { getColumn } from "./header.ts";
import { isQuantity } from "./page.ts";
import { AmbiguousInputError, HEAD_ROW_COUNT, type ImportContext, type Row, type Table } from "./types.ts";
import { type MergedRange, readMarkup } from "./xlsx-markup.ts";

/** A number in which the point may be a thousands separator. */
const AMBIGUOUS_NUMBER = /^\D{0,4}[1-9]\d{0,2}\.\d{3}\D{0,4}$/;

function formatCell(value: unknown): string {
  // Excel stores a timestamp as a fraction of days, and shows 15 significant digits of a number.
  if (value instanceof Date)
    return new Date(Math.round(value.getTime() / 1000) * 1000)
      .toISOString()
      .slice(0, 19)
      .replace(/T00:00:00|^1899-12-3[01]T/, "");
  if (typeof value === "number" && !Number.isInteger(value)) return String(Number(value.toPrecision(15)));
  return normalizeCell(String(value ?? ""));
}

/** Repeats a merged label in each of its rows. A merged quantity stays in the first. */
function fillMergedLabels(rows: Row[], ranges: MergedRange[]): void {
  const head = rows.slice(0, HEAD_ROW_COUNT);
  for (const { top, bottom, left } of ranges) {
    const [cell = "", columnCells] = [rows[top]?.[left], getColumn(head, left)];
    const columnName = columnCells.filter((other) => /^\D/.test(other)).join(" ");
    if (!isQuantity(cell, columnName, columnCells)) for (const row of rows.slice(top + 1, bottom + 1)) row[left] = cell;
  }
}

/** A cover sheet or a sheet of remarks has no header, and must not hold up the other sheets. */
async function extractSheet(name: string, rows: Row[], context: ImportContext): Promise<Table> {
  try {
    return await extractTable(name, () => [rows], context);
  } catch (error) {
    const conventions = error instanceof AmbiguousInputError ? error.choices.at(-1)?.conventions : undefined;
    if (!conventions?.names) throw error;
    return extractTable(name, () => [rows], { ...context, conventions: { ...context.conventions, ...conventions } });
  }
}

/** Returns a table for each sheet that has cells. A single table is named after the file. */
export async function readXlsx(name: string, bytes: ArrayBuffer, context: ImportContext): Promise<Table[]> {
  const workbook = await readXlsxFile(bytes).catch((cause: unknown) => {
    throw new Error("It is not a readable .xlsx workbook. It may be damaged, or have a password.", { cause });
  });
  const markup = readMarkup(new Uint8Array(bytes));
  const sheets = workbook
    .map((sheet, index) => ({ ...sheet, ...markup[index] }))
    .filter(({ data }) => data.some((row) => row.some((cell) => cell !== null)));
  if (sheets.length === 0) throw new Error("It is empty.");
  const tables: Table[] = [];
  for (const { sheet, data, mergedRanges = [], notes = [] } of sheets) {
    const hasAmbiguousText = data.some((row) =>
      row.some((cell) => typeof cell === "string" && AMBIGUOUS_NUMBER.test(cell)),
    );
    // A fourth decimal keeps a stored number apart from text that the user will be asked about.
    const formatUnambiguously = (value: unknown) =>
      typeof value === "number" ? formatCell(value).replace(AMBIGUOUS_NUMBER, "$&0") : formatCell(value);
    const rows = data.map((row) => row.map(hasAmbiguousText ? formatUnambiguously : formatCell));
    fillMergedLabels(rows, mergedRanges);
    const sheetContext: ImportContext = { ...context, decimalPoint: hasAmbiguousText ? undefined : "always" };
    const table = await (sheets.length === 1
      ? extractTable(name, () => [rows], sheetContext)
      : extractSheet(sheet, rows, sheetContext));
    table.notes.push(...notes);
    tables.push(table);
  }
  return tables;
}
