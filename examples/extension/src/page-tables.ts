// Reads the active tab's tables and infers their column types.
import { assignNames, createPreview } from "querywright-playground/import/names";
import { readPageTable } from "querywright-playground/import/page";
import type { Conventions, ImportContext, Table } from "querywright-playground/import/types";
import { type Page, scrapePage } from "./scrape.ts";

/** Returns the conventions of `language`, which resolve ambiguous numbers and dates. */
function getConventions(language: string): Conventions {
  const locale = /^[a-z]{2,3}(?:-[a-z]{2})?$/i.test(language) ? language : navigator.language;
  const [first] = new Intl.DateTimeFormat(locale).formatToParts(0);
  return {
    decimal: (1.5).toLocaleString(locale).includes(",") ? "," : ".",
    dates: first?.type === "day" ? "day-first" : "month-first",
  };
}

export async function readPage(): Promise<Page> {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  const [injected] = await chrome.scripting
    .executeScript({ target: { tabId: tab?.id ?? -1 }, func: scrapePage })
    .catch(() => []);
  const page = injected?.result;
  if (!page)
    throw new Error("This page cannot be read yet. Click Querywright's button in the browser's toolbar to allow it.");
  return page;
}

export async function importPage(page: Page, conventions: Conventions) {
  const context: ImportContext = { conventions: { ...getConventions(page.language), ...conventions }, notes: [] };
  const parsedTables: Table[] = [];
  for (const [index, pageTable] of page.tables.entries()) {
    const table = await readPageTable(String(index), pageTable, context);
    // The rows are posted to a worker, so they must be arrays.
    if (table.columns.length > 0) parsedTables.push({ ...table, batches: await Array.fromAsync(table.batches) });
  }
  if (parsedTables.length === 0) throw new Error("This page has no tables.");
  const tables = assignNames(parsedTables);
  return { tables, previews: tables.map((table) => createPreview(table)) };
}
