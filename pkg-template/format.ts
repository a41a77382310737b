// Rows as text, in the output modes of the sqlite3 shell.
import type { Rows } from "./databases/types.ts";
import { QuerywrightError } from "./error.ts";
import { formatAscii, formatCsv, formatList, formatTabs } from "./format/delimited.ts";
import { formatBox, formatColumns, formatMarkdown, formatTable } from "./format/grid.ts";
import { formatHtml, formatJson, formatLines } from "./format/records.ts";
import { parseOptions } from "./options.ts";

const MODES = {
  box: formatBox,
  column: formatColumns,
  csv: formatCsv,
  json: formatJson,
  line: formatLines,
  list: formatList,
  markdown: formatMarkdown,
  table: formatTable,
  html: formatHtml,
  ascii: formatAscii,
  tabs: formatTabs,
};

export type FormatMode = keyof typeof MODES;

export interface FormatOptions {
  /** Whether the column names come first; true by default. `json` and `line` always name their values. */
  header?: boolean;
  /** What goes between cells in `csv`, `list`, `tabs` and `ascii`. */
  separator?: string;
}

// Without the annotation, a bundler keeps every mode in an application that formats nothing.
export const formatModes = /* @__PURE__ */ Object.keys(MODES) as FormatMode[];

/** The rows as text that ends with the mode's row terminator. Each cell is escaped for the mode. */
export function format(rows: Rows, mode: FormatMode, options: FormatOptions = {}): string {
  const createConfigError = (message: string) => new QuerywrightError("config", message);
  if (!Array.isArray(rows?.columns) || !Array.isArray(rows.rows))
    throw createConfigError(
      "`format` takes a result with `columns` and `rows`, such as `run` or an answered `ask` returns.",
    );
  if (!Object.hasOwn(MODES, mode))
    throw createConfigError(`There is no format "${mode}". Use one of ${formatModes.join(", ")}.`);
  const { header = true, separator } = parseOptions(options, ["header", "separator"]);
  if (typeof header !== "boolean") throw createConfigError("`header` must be true or false.");
  if (separator !== undefined && (typeof separator !== "string" || !/^[^"\\\r\n]+$/.test(separator)))
    throw createConfigError(
      "`separator` must be one or more characters, with no double quote, backslash or line break.",
    );
  return MODES[mode](rows, header, separator);
}
