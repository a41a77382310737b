// Inserts rows through SQLite's wasm exports, since `Statement.bind` allocates and converts arguments for each cell.
import type { Database, PreparedStatement, Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import type { Cell } from "./types.ts";

/** One statement inserts as many rows as this allows, to spread the cost of running it. */
const PARAMETER_COUNT = 256;
const TEXT_BUFFER_BYTES = 1024;

const encoder = new TextEncoder();

/** Returns the number of bytes written. Copying short ASCII text is faster than a call to `encodeInto`. */
function writeUtf8(text: string, buffer: Uint8Array): number {
  if (text.length > 32) return encoder.encodeInto(text, buffer).written;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 127) return encoder.encodeInto(text, buffer).written;
    buffer[index] = code;
  }
  return text.length;
}

export function createInserter({ capi, wasm }: Sqlite3Static, db: Database, quotedName: string, columnCount: number) {
  const { sqlite3_bind_double: bindDouble, sqlite3_bind_text: bindText, sqlite3_bind_null: bindNull } = wasm.exports;
  const { sqlite3_step: step, sqlite3_reset: reset } = wasm.exports;
  const tuple = `(${Array(columnCount).fill("?").join()})`;
  const prepare = (rowCount: number) =>
    db.prepare(`INSERT INTO ${quotedName} VALUES ${Array(rowCount).fill(tuple).join()}`);
  const groupSize = Math.ceil(PARAMETER_COUNT / columnCount);
  const [groupStatement, rowStatement] = [prepare(groupSize), prepare(1)];
  const textPointer = wasm.alloc(TEXT_BUFFER_BYTES * columnCount * groupSize);
  const buffers: Uint8Array[] = [];

  function bindRow(statement: PreparedStatement, pointer: unknown, row: Cell[], firstIndex: number): void {
    for (let column = 0; column < columnCount; column++) {
      const value = row[column] ?? null;
      const index = firstIndex + column;
      // The column's affinity converts an integral double to an integer.
      if (typeof value === "number") bindDouble(pointer, index + 1, value);
      else if (value === null) bindNull(pointer, index + 1);
      else if (typeof value === "string" && value.length * 3 <= TEXT_BUFFER_BYTES) {
        const offset = textPointer + index * TEXT_BUFFER_BYTES;
        // Growing the wasm memory detaches its views.
        if (!buffers[index]?.length) buffers[index] = wasm.heap8u().subarray(offset, offset + TEXT_BUFFER_BYTES);
        bindText(pointer, index + 1, offset, writeUtf8(value, buffers[index]), 0);
      } else statement.bind(index + 1, value);
    }
  }

  return {
    insertRows(rows: Cell[][]): void {
      for (let start = 0; start < rows.length;) {
        const rowCount = start + groupSize <= rows.length ? groupSize : 1;
        const statement = rowCount === 1 ? rowStatement : groupStatement;
        const { pointer } = statement;
        for (let offset = 0; offset < rowCount; offset++)
          bindRow(statement, pointer, rows[start++] ?? [], offset * columnCount);
        const resultCode = step(pointer);
        if (resultCode !== capi.SQLITE_DONE) db.checkRc(resultCode);
        reset(pointer);
      }
    },
    close(): void {
      groupStatement.finalize();
      rowStatement.finalize();
      wasm.dealloc(textPointer);
    },
  };
}
