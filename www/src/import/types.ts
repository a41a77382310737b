export type Cell = string | number | bigint | Uint8Array | null;
export type Row = string[];
export type ColumnKind = "text" | "number" | "date";

/** The number of rows that are searched for the header. */
export const HEAD_ROW_COUNT = 250;

export type Batches<Item> = Iterable<Item[]> | AsyncIterable<Item[]>;

/** Reads a source's rows from the start on each call, so that no pass holds all of them. */
export type Sheet = () => Batches<Row>;

export interface IndexedRow {
  /** The row's position in its source. */
  index: number;
  cells: Row;
}

export interface Column {
  name: string;
  type: "TEXT" | "INTEGER" | "REAL" | "BOOLEAN" | "DATE" | "DATETIME" | "BLOB";
  /** The column's position in its source, if the user can change its type. */
  index?: number;
}

export interface PreviewRow extends IndexedRow {
  isSummary: boolean;
  isBody: boolean;
}

export interface Table {
  name: string;
  columns: Column[];
  batches: Batches<Cell[]>;
  /** What was left out or not converted. It is complete once `batches` has been consumed. */
  notes: string[];
  /** The table's key in `Conventions.tables`. */
  id?: string;
  /** A sample of the source rows. `headerIndex` is absent if the format itself names the columns. */
  grid?: { headerIndex?: number; rows: PreviewRow[] };
}

export interface TablePreview extends Omit<Table, "batches"> {
  fileIndex: number;
}

/** The user's corrections to one table. Indexes are positions in the source. */
export interface TableOverrides {
  /** The index of the header row, or -1 for none. */
  headerIndex?: number;
  summaries?: Record<number, boolean>;
  kinds?: Record<number, ColumnKind>;
}

/** The conventions of each file, by its index, so that one file's choice does not apply to another. */
export type ImportSettings = Record<number, Conventions>;

/** Receives the completed fraction of an import, from 0 to 1. */
export type ProgressListener = (fraction: number) => void;

/** Resolves ambiguous input: 1,234, 01/02/2024, and rows that may be a header or data. */
export interface Conventions {
  decimal?: "." | ",";
  dates?: "day-first" | "month-first";
  /** Whether a row is a header, keyed by the row's JSON. */
  names?: Record<string, boolean>;
  tables?: Record<string, TableOverrides>;
}

export interface Choice {
  label: string;
  conventions: Conventions;
}

/** The conventions of one file or page, and the notes that apply to all of its tables. */
export interface ImportContext {
  conventions: Conventions;
  notes: string[];
  /** How to read 1.234: as a fraction "always", or by "default" unless another column has decimal commas. */
  decimalPoint?: "always" | "default";
}

/** Thrown for ambiguous cells. Importing again with one of `choices` resolves it. */
export class AmbiguousInputError extends Error {
  readonly choices: Choice[];

  constructor(message: string, choices: Choice[]) {
    super(message);
    this.choices = choices;
  }
}
