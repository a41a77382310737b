// Puts SQL, a database file or tables into an in-memory SQLite database.
import init, { type Database } from "@sqlite.org/sqlite-wasm";
import { createInserter } from "./inserter.ts";
import { deduplicateNames } from "./names.ts";
import type { Table } from "./types.ts";

/** SQL, a database file, or tables that have been through `assignNames`. */
export type Contents = string | Blob | Table[];

const COPY_CHUNK_BYTES = 2 ** 20;

let loading: ReturnType<typeof init> | undefined;
const loadSqlite = () => (loading ??= init());

const quoteIdentifier = (name: string) => `"${name.replaceAll('"', '""')}"`;

export async function insertTable(db: Database, { name, columns, batches }: Table): Promise<void> {
  const sqlite = await loadSqlite();
  const definitions = columns.map(({ name, type }) => `${quoteIdentifier(name)} ${type}`);
  db.exec(`BEGIN; CREATE TABLE ${quoteIdentifier(name)} (${definitions.join(", ")})`);
  const inserter = createInserter(sqlite, db, quoteIdentifier(name), columns.length);
  for await (const batch of batches) inserter.insertRows(batch);
  inserter.close();
  db.exec("COMMIT");
}

async function deserializeDatabase(db: Database, schema: string, file: Blob): Promise<void> {
  const { capi, wasm } = await loadSqlite();
  const pointer = wasm.alloc(file.size);
  for (let offset = 0; offset < file.size; offset += COPY_CHUNK_BYTES) {
    const chunk = await file.slice(offset, offset + COPY_CHUNK_BYTES).arrayBuffer();
    wasm.heap8u().set(new Uint8Array(chunk), pointer + offset);
  }
  // These two bytes mark write-ahead logging, which a database in memory cannot open.
  wasm.heap8u().fill(1, pointer + 18, pointer + Math.min(20, file.size));
  const flags = capi.SQLITE_DESERIALIZE_FREEONCLOSE | capi.SQLITE_DESERIALIZE_RESIZEABLE;
  db.checkRc(capi.sqlite3_deserialize(db, schema, pointer, file.size, file.size, flags));
}

export const listSchemaNames = (db: Database) => db.selectValues("SELECT name FROM main.sqlite_schema").map(String);

/** Copies the rows of each table and view of the database `file` into `db`, without keys or indexes. */
export async function copyTables(db: Database, file: Blob): Promise<void> {
  db.exec("ATTACH ':memory:' AS source");
  await deserializeDatabase(db, "source", file);
  const names = db
    .selectValues("SELECT name FROM source.sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'")
    .map(String);
  const uniqueNames = deduplicateNames([...listSchemaNames(db), ...names]).slice(-names.length);
  for (const [index, name] of names.entries())
    db.exec(
      `CREATE TABLE main.${quoteIdentifier(uniqueNames[index] ?? name)} AS SELECT * FROM source.${quoteIdentifier(name)}`,
    );
  db.exec("DETACH source");
}

export async function openSqlite(contents: Contents): Promise<Database> {
  const db = new (await loadSqlite()).oo1.DB(":memory:");
  if (typeof contents === "string") db.exec(contents);
  else if (Array.isArray(contents)) {
    db.exec("PRAGMA page_size = 16384");
    for (const table of contents) await insertTable(db, table);
  } else await deserializeDatabase(db, "main", contents);
  return db;
}

/** Copies a few pages at a time, since `sqlite3_serialize` would hold two more copies of the database. */
export function serializeDatabase(db: Database): Blob {
  const parts: Blob[] = [];
  let pages: Uint8Array<ArrayBuffer>[] = [];
  const statement = db.prepare("SELECT data FROM sqlite_dbpage ORDER BY pgno");
  while (statement.step()) {
    const page = statement.getBlob(0) as Uint8Array<ArrayBuffer>;
    if (pages.push(page) * page.length < COPY_CHUNK_BYTES) continue;
    parts.push(new Blob(pages));
    pages = [];
  }
  statement.finalize();
  return new Blob([...parts, ...pages]);
}
