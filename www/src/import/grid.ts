// Converts a sheet of cells to a table in two passes: one to infer its types, and one to convert its rows.
import { type ColumnConverter, createConverters } from "./columns.ts";
import { countFilledCells, detectLayout, getSelectedLayout, type Layout, quoteRow } from "./header.ts";
import { type OmittedRow, readBody, type SheetScan, scanSheet } from "./scan.ts";
import { hasTotalLabel } from "./summaries.ts";
import {
  type Cell,
  HEAD_ROW_COUNT,
  type ImportContext,
  type IndexedRow,
  type PreviewRow,
  type Row,
  type Sheet,
  type Table,
} from "./types.ts";

export interface TableSource {
  id: string;
  name: string;
  sheet: Sheet;
  /** The first rows of `sheet`. */
  head: Row[];
  layout: Layout;
  notes?: string[];
  /** Converters that replace inference, unless the user selects a type. */
  converters?: ColumnConverter[];
}

const PREVIEW_ROW_COUNTS = { first: 100, listed: 100 };
const MAX_QUOTED_ROWS = 5;
const OMISSION_SUBJECTS: Record<OmittedRow["reason"], (count: number) => string> = {
  summary: (count) => (count === 1 ? "the row of totals" : `${count} rows of totals`),
  selected: (count) => (count === 1 ? "the row that you marked" : `${count} rows that you marked`),
  section: (count) => (count === 1 ? "the row that spans the table" : `${count} rows that span the table`),
  footnote: () => "what stands below the table",
};

/** Removes invisible characters and the NUL padding of fixed-width exports, and normalizes spaces and accents. */
export const normalizeText = (text: string) =>
  text.includes("\0") || text.includes("\u00a0") || /[\u0300-\uffff]/.test(text)
    ? text
        .replace(/[\0\u200b\u200e\u200f\ufeff]/g, "")
        .replaceAll("\u00a0", " ")
        .normalize("NFC")
    : text;

export const normalizeCell = (cell: string) => (/[^ -~]/.test(cell) ? normalizeText(cell) : cell).trim();

function quoteRows(rows: Row[]): string {
  const remainingCount = rows.length - MAX_QUOTED_ROWS;
  return (
    rows.slice(0, MAX_QUOTED_ROWS).map(quoteRow).join(", ") + (remainingCount > 0 ? ` and ${remainingCount} more` : "")
  );
}

function describeOmissions({ head, layout }: TableSource, { omittedRows, labelledRows }: SheetScan): string[] {
  const titles = head
    .slice(0, layout.bodyIndex)
    .filter((row) => countFilledCells(row) && !layout.headerRows?.includes(row));
  const notes = titles.length > 0 ? [`Left out what stands above the table: ${quoteRows(titles)}.`] : [];
  for (const [reason, rows] of Map.groupBy(omittedRows, ({ reason }) => reason))
    notes.push(`Left out ${OMISSION_SUBJECTS[reason](rows.length)}, ${quoteRows(rows.map(({ cells }) => cells))}.`);
  const keptRows = labelledRows.map(({ cells }) => cells).filter(hasTotalLabel);
  if (keptRows.length > 0) notes.push(`Kept ${quoteRows(keptRows)}, since the other rows do not add up to that.`);
  return notes;
}

function listPreviewRows({ head, layout }: TableSource, scan: SheetScan): PreviewRow[] {
  const omittedIndexes = new Set(scan.omittedRows.map(({ index }) => index));
  const rows: IndexedRow[] = [
    ...head.slice(0, PREVIEW_ROW_COUNTS.first).map((cells, index) => ({ index, cells })),
    ...scan.omittedRows.slice(0, PREVIEW_ROW_COUNTS.listed),
    ...scan.labelledRows.slice(0, PREVIEW_ROW_COUNTS.listed),
    ...scan.lastRows,
  ];
  return [...new Map(rows.map(({ index, cells }) => [index, cells]))]
    .filter(([, cells]) => cells.some(Boolean))
    .sort(([first], [second]) => first - second)
    .map(([index, cells]) => ({
      index,
      cells: cells.map((cell) => cell.slice(0, 60)),
      isSummary: omittedIndexes.has(index),
      isBody: index >= layout.bodyIndex,
    }));
}

export async function createTable(source: TableSource, context: ImportContext): Promise<Table> {
  const { id, name, sheet, head, layout } = source;
  const overrides = context.conventions.tables?.[id];
  const sample = head.slice(layout.bodyIndex, HEAD_ROW_COUNT).filter(countFilledCells);
  const scan = await scanSheet(sheet, sample, layout, overrides);
  const notes = [...describeOmissions(source, scan), ...(source.notes ?? [])];
  const presetConverters = (source.converters ?? []).filter(({ index }) => !overrides?.kinds?.[index]);
  const presetIndexes = new Set(presetConverters.map(({ index }) => index));
  const columns = scan.profiles.flatMap((profile, index) => {
    const title = layout.header[index]?.replace(/\s+/g, " ");
    if (presetIndexes.has(index) || (!title && profile.filledCount === 0)) return [];
    return { name: title || `column_${index + 1}`, index, profile, kind: overrides?.kinds?.[index] };
  });
  const converters = [...presetConverters, ...createConverters(columns, { ...context, notes })].sort(
    (first, second) => first.index - second.index,
  );
  const omittedIndexes = new Set(scan.omittedRows.map(({ index }) => index));

  async function* convertRows() {
    for await (const batch of readBody(sheet, layout)) {
      const rows: Cell[][] = [];
      for (const { index, cells } of batch) {
        if (omittedIndexes.has(index)) continue;
        const output: Cell[] = [];
        for (const converter of converters) converter.convert(cells[converter.index] ?? "", index, output);
        rows.push(output);
      }
      yield rows;
    }
    notes.push(...converters.flatMap((converter) => converter.getNotes?.() ?? []));
  }

  return {
    id,
    name,
    notes,
    columns: converters.flatMap(({ columns }) => columns),
    batches: convertRows(),
    grid: { headerIndex: layout.headerIndex, rows: listPreviewRows(source, scan) },
  };
}

/** Locates the table in a sheet that does not mark its header row. */
export async function extractTable(name: string, sheet: Sheet, context: ImportContext): Promise<Table> {
  let head: Row[] = [];
  for await (const batch of sheet()) {
    head = head.concat(batch);
    if (head.filter(countFilledCells).length >= HEAD_ROW_COUNT) break;
  }
  if (!head.some(countFilledCells)) throw new Error("It is empty.");
  const selectedLayout = getSelectedLayout(name, head, context);
  const layout = selectedLayout ?? detectLayout(head, context);
  const isNumbered = !selectedLayout && layout.headerIndex === -1;
  const notes = isNumbered ? ["The first row holds values, not names, so the columns are numbered."] : [];
  return createTable({ id: name, name, sheet, head, layout, notes }, context);
}
