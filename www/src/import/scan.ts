// The first pass over a sheet: profiles its columns, and finds the rows to leave out.
import { checkRowWidth, countFilledCells, getColumn, isSameRow, type Layout } from "./header.ts";
import { ColumnProfile, isMostly, isNumberOrDate } from "./profile.ts";
import { hasTotalLabel, SummaryDetector } from "./summaries.ts";
import type { IndexedRow, Row, Sheet, TableOverrides } from "./types.ts";

export interface OmittedRow extends IndexedRow {
  reason: "summary" | "section" | "footnote" | "selected";
}

export interface SheetScan {
  profiles: ColumnProfile[];
  omittedRows: OmittedRow[];
  /** Rows that have the label of a summary, but are kept. */
  labelledRows: IndexedRow[];
  lastRows: IndexedRow[];
}

const TAIL_ROW_COUNT = 20;
const FOOTNOTE_START =
  /^(?:[*†‡¹²³©]|\[\w\]|\(\w\) |(?:sources?|notes?|quelle|stand|hinweis|fuente|nota) ?:|(?:generated|exported|printed|end of report)\b|\(?\d+ (?:rows?|records?)\b)/i;

/** Returns the body of `sheet`, without empty rows and repeated headers. */
export async function* readBody(sheet: Sheet, layout: Layout): AsyncGenerator<IndexedRow[]> {
  const { header, headerIndex = -1, headerRows = [header], bodyIndex, isStructured } = layout;
  let index = -1;
  for await (const batch of sheet()) {
    const rows: IndexedRow[] = [];
    for (const cells of batch) {
      if (++index < bodyIndex || (!isStructured && !cells.some(Boolean))) continue;
      checkRowWidth(cells, index, header.length);
      if (headerIndex < 0 || !headerRows.some((row) => isSameRow(row, cells))) rows.push({ index, cells });
    }
    yield rows;
  }
}

/** Returns the position in `tail` at which the remarks below the table start. */
function findFootnoteStart(tail: IndexedRow[], sample: Row[], width: number): number {
  const isFirstColumnTyped = isMostly(getColumn(sample, 0), isNumberOrDate);
  const isRemark = ({ cells }: IndexedRow) =>
    countFilledCells(cells) === 1
      ? !isNumberOrDate(cells[0] || "0")
      : countFilledCells(cells) * 2 <= width && FOOTNOTE_START.test(cells[0] ?? "");
  const runStart = tail.findLastIndex((row) => !isRemark(row)) + 1;
  const start = tail.findIndex(({ index, cells }, position) => {
    const previous = tail[position - 1];
    if (width < 2 || position < runStart || !previous) return false;
    const isDetached = previous.index < index - 1 || hasTotalLabel(previous.cells);
    return isDetached || isFirstColumnTyped || FOOTNOTE_START.test(cells[0] ?? "");
  });
  return start < 0 ? tail.length : start;
}

export async function scanSheet(
  sheet: Sheet,
  sample: Row[],
  layout: Layout,
  { summaries: selections, kinds }: TableOverrides = {},
): Promise<SheetScan> {
  const { header, roles, isStructured = false } = layout;
  const profiles = header.map((_, index) => new ColumnProfile(kinds?.[index] !== undefined));
  const detector = new SummaryDetector(profiles, sample, isStructured);
  const omittedRows: OmittedRow[] = [];
  const restoredRows: IndexedRow[] = [];
  const omitRow = ({ index, cells }: IndexedRow, reason: OmittedRow["reason"]) =>
    selections?.[index] === false ? restoredRows.push({ index, cells }) : omittedRows.push({ index, cells, reason });
  let isFirst = true;
  const addRow = (row: IndexedRow, isLast = false) => {
    const role = roles?.get(row.index);
    if (role === "summary" || role === "section") omitRow(row, role);
    // A row that the user marks may be a subtotal, or a part of a total that must still be found.
    else detector.add(row, isFirst || isLast, role === "emphasized" || selections?.[row.index] === true);
    isFirst = false;
  };

  // The last rows are held back, since footnotes and totals are recognized by their distance from the end.
  let tail: IndexedRow[] = [];
  for await (const batch of readBody(sheet, layout)) {
    const rows = tail.concat(batch);
    tail = rows.splice(-TAIL_ROW_COUNT);
    for (const row of rows) addRow(row);
  }
  const footnoteStart = isStructured ? tail.length : findFootnoteStart(tail, sample, header.length);
  for (const [position, row] of tail.entries())
    if (position < footnoteStart) addRow(row, position === footnoteStart - 1);
    else omitRow(row, "footnote");

  const summaries = detector.findSummaries();
  const labelledRows: IndexedRow[] = [];
  for (const row of detector.candidates) {
    if (summaries.has(row.index)) omitRow(row, "summary");
    else if (selections?.[row.index]) omitRow(row, "selected");
    else if (selections?.[row.index] === false) restoredRows.push(row);
    else {
      detector.addToProfiles(row.cells);
      if (row.label || row.evidence === "emphasis") labelledRows.push(row);
    }
  }
  for (const { cells } of restoredRows) detector.addToProfiles(cells);
  omittedRows.sort((first, second) => first.index - second.index);
  return { profiles, omittedRows, labelledRows, lastRows: [...restoredRows, ...tail] };
}
