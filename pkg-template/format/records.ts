// The modes that mark up each value by itself.
import type { Rows } from "../databases/types.ts";
import { CONTROL_CHARACTERS, escapeControlCharacters, escapeUnicode, formatDisplayRows } from "./cells.ts";
import { getDisplayWidth } from "./display-width.ts";

/** A repeated name becomes `name:1`, as in a SQLite view, since a JSON reader would keep only one of two equal keys. */
function deduplicateNames(columns: string[]): string[] {
  const usedNames = new Set(columns);
  const repeats = new Map<string, number>();
  return columns.map((name) => {
    let count = repeats.get(name) ?? 0;
    while (count > 0 && usedNames.has(`${name}:${count}`)) count++;
    repeats.set(name, count + 1);
    return count === 0 ? name : `${name}:${count}`;
  });
}

export function formatJson({ columns, rows }: Rows): string {
  const keys = deduplicateNames(columns).map((name) => JSON.stringify(name));
  const objects = rows.map(
    (row) => `{${keys.map((key, index) => `${key}:${JSON.stringify(row[index] ?? null)}`).join(",")}}`,
  );
  return `[${objects.join(",\n").replace(CONTROL_CHARACTERS, escapeUnicode)}]\n`;
}

export function formatLines(rows: Rows): string {
  const names = rows.columns.map((name) => escapeControlCharacters(name).replace(/\s/g, " "));
  const maxWidth = names.reduce((max, name) => Math.max(max, getDisplayWidth(name)), 5);
  const labels = names.map((name) => `${" ".repeat(maxWidth - getDisplayWidth(name))}${name} = `);
  // A value's further lines are indented, so that none can be mistaken for another column.
  const indent = `\n${" ".repeat(maxWidth + 3)}`;
  const formatRecord = (row: string[]) =>
    row.map((cell, index) => `${labels[index]}${cell.replaceAll("\n", indent)}\n`).join("");
  return formatDisplayRows(rows).map(formatRecord).join("\n");
}

const ENTITIES: Record<string, string> = { "<": "&lt;", ">": "&gt;", "&": "&amp;", '"': "&quot;", "'": "&#39;" };

export function formatHtml(rows: Rows, header: boolean): string {
  const escapeHtml = (text: string) => text.replace(/[<>&"']/g, (match) => ENTITIES[match] ?? match);
  const formatRow = (tag: string, cells: string[]) =>
    `<TR>${cells.map((cell) => `<${tag}>${escapeHtml(cell)}</${tag}>\n`).join("")}</TR>\n`;
  const body = formatDisplayRows(rows).map((cells) => formatRow("TD", cells));
  return (header ? formatRow("TH", rows.columns.map(escapeControlCharacters)) : "") + body.join("");
}
