// Derives the SQL names of tables and columns, which are what the model receives.
import type { Table, TablePreview } from "./types.ts";

/** Appends a numeric suffix to each case-insensitive duplicate in `names`. */
export function deduplicateNames(names: string[]): string[] {
  const usedNames = new Set<string>();
  return names.map((name) => {
    let candidate = name;
    for (let count = 2; usedNames.has(candidate.toLowerCase()); count++) candidate = `${name}_${count}`;
    usedNames.add(candidate.toLowerCase());
    return candidate;
  });
}

/** Returns a name that needs no quotes, from a file's name or a caption. */
export function toTableName(title: string): string {
  const words = title
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["data"];
  return words
    .join("_")
    .slice(0, 60)
    .replace(/^(?=\d|sqlite_)/, "t_");
}

/** Returns `tables` with unique SQL names that differ from `reservedNames`. */
export function assignNames<Source extends Table>(tables: Source[], reservedNames: string[] = []): Source[] {
  const names = deduplicateNames([...reservedNames, ...tables.map(({ name }) => toTableName(name))]).slice(
    reservedNames.length,
  );
  return tables.map((table, tableIndex) => {
    const columnNames = deduplicateNames(table.columns.map(({ name }) => name));
    const columns = table.columns.map((column, index) => ({ ...column, name: columnNames[index] ?? "" }));
    return { ...table, name: names[tableIndex] ?? "", columns };
  });
}

export function createPreview({ id, name, columns, grid, notes }: Table, fileIndex = 0): TablePreview {
  return { fileIndex, id, name, columns, grid, notes };
}
