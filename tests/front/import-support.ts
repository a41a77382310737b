// Runs the playground's importer, and reads back the database that it builds.
import { installNpmPackages } from "../../scripts/shell.ts";

installNpmPackages("www");
export const { importFiles } = await import("../../www/src/import/files.ts");
export const { openSqlite, serializeDatabase } = await import("../../www/src/import/sqlite.ts");

/** Returns the table names, and the columns and rows of the table at `tableIndex`. */
export async function importContent(content, name = "sales.csv", settings = {}, tableIndex = 0) {
  const imported = await importFiles([new File([content], name)], settings);
  if ("problem" in imported) return imported;
  const db = await openSqlite(imported.database);
  const notes = [...imported.previews.flatMap(({ notes }) => notes), ...imported.notes];
  const tables = db.selectValues("SELECT name FROM sqlite_schema");
  const columns = db.selectValues("SELECT name || ' ' || type FROM pragma_table_info(?)", [tables[tableIndex]]);
  return { tables, columns, rows: db.selectArrays(`SELECT * FROM "${tables[tableIndex]}"`), notes };
}
