// Turns the user's files into one SQLite database.
import type { Database } from "@sqlite.org/sqlite-wasm";
import { readCsv } from "./csv.ts";
import { readJson } from "./json.ts";
import { assignNames, createPreview } from "./names.ts";
import { copyTables, insertTable, listSchemaNames, openSqlite, serializeDatabase } from "./sqlite.ts";
import { decodeChunks, detectEncoding } from "./text.ts";
import {
  AmbiguousInputError,
  type ImportContext,
  type ImportSettings,
  type ProgressListener,
  type Table,
  type TablePreview,
} from "./types.ts";

export interface ImportedDatabase {
  database: Blob;
  /** The notes that apply to whole files. Each preview has those of its table. */
  notes: string[];
  previews: TablePreview[];
}

export type ImportResult =
  ImportedDatabase | { problem: string; choices: { label: string; conventions: ImportSettings }[] };

/** SQLite and CSV files need memory only for the database, while the other formats are parsed whole. */
const MAX_MEGABYTES = { streamed: 256, parsed: 64 };
const PROGRESS_STEP_COUNT = 20;

const isDatabase = async (file: File) => (await file.slice(0, 16).text()) === "SQLite format 3\0";

function checkSize({ size }: File, maxMegabytes: number): void {
  if (size === 0) throw new Error("It is empty.");
  if (size > maxMegabytes * 2 ** 20)
    throw new Error(`It is larger than ${maxMegabytes} MB, the most that this page reads.`);
}

async function parseFile(file: File, context: ImportContext, onRead: (byteCount: number) => void): Promise<Table[]> {
  const [, name = file.name, extension = ""] = /^(.+)\.(\w+)$/.exec(file.name.toLowerCase()) ?? [];
  if (/^(?:csv|tsv|tab|txt)$/.test(extension)) return [await readCsv(name, file, context, onRead)];
  checkSize(file, MAX_MEGABYTES.parsed);
  if (extension === "parquet")
    return [await (await import("./parquet.ts")).readParquet(name, await file.arrayBuffer())];
  if (/^xls[xm]$/.test(extension)) return (await import("./xlsx.ts")).readXlsx(name, await file.arrayBuffer(), context);
  if (/^(?:json|jsonl|ndjson)$/.test(extension)) {
    const chunks = await Array.fromAsync(decodeChunks(file, await detectEncoding(file, context), onRead));
    return readJson(name, chunks.splice(0).join(""), context);
  }
  const hint = /^(?:xls|ods|numbers)$/.test(extension) ? " Save it as .xlsx." : "";
  throw new Error(`It is not a SQLite, CSV, .xlsx, Parquet or JSON file.${hint}`);
}

/** Returns a listener for the bytes read in both passes over `files`, which reports in steps, since each is a repaint. */
function createProgressReporter(files: File[], onProgress?: ProgressListener) {
  const totalBytes = 2 * files.reduce((sum, { size }) => sum + size, 0);
  let [readBytes, reportedStep] = [0, 0];
  return (byteCount: number) => {
    readBytes += byteCount;
    const step = Math.floor(PROGRESS_STEP_COUNT * Math.min(1, readBytes / totalBytes));
    if (step > reportedStep) onProgress?.(step / PROGRESS_STEP_COUNT);
    reportedStep = step;
  };
}

export async function importFiles(
  files: File[],
  settings: ImportSettings = {},
  onProgress?: ProgressListener,
): Promise<ImportResult> {
  const tables: (Table & { fileIndex: number })[] = [];
  const notes: string[] = [];
  const onRead = createProgressReporter(files, onProgress);
  let db: Database | undefined;
  let fileIndex = 0;
  try {
    for (const [index, file] of files.entries()) {
      fileIndex = index;
      checkSize(file, MAX_MEGABYTES.streamed);
      const context: ImportContext = { conventions: settings[index] ?? {}, notes: [] };
      if (!(await isDatabase(file)))
        tables.push(...(await parseFile(file, context, onRead)).map((table) => ({ ...table, fileIndex })));
      else if (db) {
        await copyTables(db, file);
        context.notes.push("Its tables are copied without their keys and indexes.");
      } else {
        db = await openSqlite(file);
        if (listSchemaNames(db).length === 0) throw new Error("It has no tables.");
        // A `File` becomes unreadable when it changes on disk, and a cancelled query reloads the database.
        if (files.length === 1) return { database: serializeDatabase(db), notes, previews: [] };
      }
      notes.push(...context.notes.map((note) => (files.length > 1 ? `${file.name}: ${note}` : note)));
    }
    db ??= await openSqlite([]);
    const namedTables = assignNames(tables, listSchemaNames(db));
    for (const table of namedTables) {
      fileIndex = table.fileIndex;
      await insertTable(db, table);
    }
    if (listSchemaNames(db).length === 0) throw new Error("It has no tables.");
    const previews = namedTables.map((table) => createPreview(table, table.fileIndex));
    return { database: serializeDatabase(db), notes, previews };
  } catch (error) {
    const problem = `${files[fileIndex]?.name}: ${error instanceof Error ? error.message : error}`;
    const choices = (error instanceof AmbiguousInputError ? error.choices : []).map(({ label, conventions }) => ({
      label,
      conventions: { ...settings, [fileIndex]: { ...settings[fileIndex], ...conventions } },
    }));
    return { problem, choices };
  } finally {
    db?.close();
  }
}
