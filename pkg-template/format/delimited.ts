// The modes that put a separator between cells, for other programs to read.
import type { Rows, Value } from "../databases/types.ts";
import { CONTROL_CHARACTERS, escapeUnicode, formatPlainValue } from "./cells.ts";

function formatDelimited(
  rows: Rows,
  header: boolean,
  separator: string,
  end: string,
  formatCell: (value: Value) => string,
) {
  const lines = header ? [rows.columns, ...rows.rows] : rows.rows;
  return lines.map((line) => line.map(formatCell).join(separator) + end).join("");
}

const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r])/;
const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/**
 * A delimiter followed by a formula that assigns, calls or links. A spreadsheet set to another delimiter than the
 * file's splits a cell there, and ignores quotes that do not start one of its own cells.
 */
const EMBEDDED_FORMULA = /([;,\t\r\n])(?=[ "]*(?:[=＝](?![=>])|[+\-@＋－＠][^\s;,]{0,255}[(|!][^\s;,]))/g;

/** A spreadsheet shows a cell that starts with an apostrophe as text, where it would otherwise compute it. */
function escapeFormula(value: Value): string {
  const text = formatPlainValue(value);
  if (typeof value !== "string") return text;
  const escaped = text.replace(EMBEDDED_FORMULA, "$1'");
  return FORMULA.test(text) && !NUMBER.test(text) ? `'${escaped}` : escaped;
}

/** RFC 4180. As in the shell, empty text is quoted and null is not. */
export function formatCsv(rows: Rows, header: boolean, separator = ","): string {
  return formatDelimited(rows, header, separator, "\r\n", (value) => {
    const text = escapeFormula(value);
    const quoted = value === "" || /[^!#-&(-:<-~]/.test(text) || text.includes(separator);
    return quoted ? `"${text.replaceAll('"', '""')}"` : text;
  });
}

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Backslash escapes, so that every unescaped separator and line break is a delimiter. */
function escapeWithBackslashes(text: string, separator: string): string {
  const escaped = text
    .replace(/[\\\n\r\t]/g, (match) => ESCAPES[match] ?? match)
    .replace(CONTROL_CHARACTERS, escapeUnicode);
  return escaped.includes(separator) ? escaped.split(separator).join(`\\${separator}`) : escaped;
}

export function formatList(rows: Rows, header: boolean, separator = "|"): string {
  return formatDelimited(rows, header, separator, "\n", (value) =>
    escapeWithBackslashes(formatPlainValue(value), separator),
  );
}

export function formatAscii(rows: Rows, header: boolean, separator = "\x1f"): string {
  return formatDelimited(rows, header, separator, "\x1e", (value) =>
    escapeWithBackslashes(formatPlainValue(value), separator),
  );
}

/** Spreadsheets read this mode too, and would strip a leading quote to find a formula inside. */
export function formatTabs(rows: Rows, header: boolean, separator = "\t"): string {
  return formatDelimited(rows, header, separator, "\n", (value) =>
    escapeWithBackslashes(escapeFormula(value), separator).replace(/^"/, '\\"'),
  );
}
