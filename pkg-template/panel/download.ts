import { formatCsv } from "../format/delimited.ts";
import { formatJson } from "../format/records.ts";
import type { Rows } from "../index.ts";

export type DownloadMode = "csv" | "json";

/** The file's text, one chunk for each page. */
async function* formatPages(pages: AsyncIterable<Rows>, mode: DownloadMode, onProgress: (rowCount: number) => void) {
  let [rowCount, header] = [0, true];
  // Without a byte-order mark, Excel does not read a CSV file as UTF-8.
  yield mode === "csv" ? "\uFEFF" : "[";
  for await (const page of pages) {
    if (mode === "csv") yield formatCsv(page, header);
    else if (page.rows.length > 0) yield (rowCount > 0 ? ",\n" : "") + formatJson(page).trimEnd().slice(1, -1);
    [rowCount, header] = [rowCount + page.rows.length, false];
    onProgress(rowCount);
  }
  if (mode === "json") yield "]\n";
}

/** Saves no file unless every page arrives. */
export async function downloadPages(
  pages: AsyncIterable<Rows>,
  mode: DownloadMode,
  question: string,
  onProgress: (rowCount: number) => void,
): Promise<void> {
  // The browser keeps a Blob outside the JavaScript heap and can move it to disk, so the heap holds one page.
  const parts: Blob[] = [];
  for await (const chunk of formatPages(pages, mode, onProgress)) parts.push(new Blob([chunk]));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(parts, { type: mode === "csv" ? "text/csv" : "application/json" }));
  link.download = `${
    question
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 60) ?? "result"
  }.${mode}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
