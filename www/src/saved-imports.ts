// Persists the user's files in IndexedDB.
import { createStore, del, set, values } from "idb-keyval";
import type { ImportedDatabase } from "./import/files.ts";
import type { ImportSettings } from "./import/types.ts";

/** The source files are kept so that a change in the preview can import them again. */
export interface SavedImport extends ImportedDatabase {
  files: File[];
  settings: ImportSettings;
}

const store = createStore("querywright-playground", "imports");

export const listImports = async () => values<SavedImport>(store);
export const saveImport = async (title: string, saved: SavedImport) => set(title, saved, store);
export const deleteImport = async (title: string) => del(title, store);
