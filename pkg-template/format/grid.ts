// The modes that align cells in columns.
import type { Rows } from "../databases/types.ts";
import { escapeControlCharacters, formatDisplayRows } from "./cells.ts";
import { getDisplayWidth } from "./display-width.ts";

/** The left border, the separator between cells, and the right border. */
type Edges = readonly [string, string, string];

interface Style {
  cells: Edges;
  dash: string;
  /** The rules' corners, by where the rule is. */
  top?: Edges;
  middle: Edges;
  bottom?: Edges;
  /** The row separator when some rows span several lines. Default: the middle rule. */
  rowGap?: string;
  leftHeadings?: boolean;
  escape?: (text: string) => string;
}

type Line = { text: string; width: number };

function measureLines(cell: string): Line[] {
  return cell.split("\n").map((line) => {
    if (!line.includes("\t")) return { text: line, width: getDisplayWidth(line) };
    const expanded = { text: "", width: 0 };
    for (const segment of line.split(/(\t)/)) {
      const text = segment === "\t" ? " ".repeat(8 - (expanded.width % 8)) : segment;
      expanded.text += text;
      expanded.width += getDisplayWidth(text);
    }
    return expanded;
  });
}

/** Past this many columns, a cell no longer widens its column: one huge value would pad every row to its length. */
const MAX_COLUMN_WIDTH = 1000;

function formatGrid(rows: Rows, header: boolean, style: Style): string {
  const splitCell = (cell: string) => measureLines(style.escape ? style.escape(cell) : cell);
  const head = rows.columns.map((name) => splitCell(escapeControlCharacters(name)));
  const body = formatDisplayRows(rows).map((row) => row.map(splitCell));
  if (!header && body.length === 0) return "";
  const allRows = [head, ...body];

  const widths = rows.columns.map((_, index) => {
    let maxWidth = 1;
    for (const row of allRows) for (const line of row[index] ?? []) maxWidth = Math.max(maxWidth, line.width);
    return Math.min(maxWidth, MAX_COLUMN_WIDTH);
  });
  const joinCells = ([left, middle, right]: Edges, cells: string[]) => `${left}${cells.join(middle)}${right}\n`;
  const dashes = widths.map((size) => style.dash.repeat(size));
  const formatRule = (edges?: Edges) => (edges ? joinCells(edges, dashes) : "");
  const getRowHeight = (row: Line[][]) => row.reduce((maxHeight, cell) => Math.max(maxHeight, cell.length), 1);
  const formatRow = (row: Line[][], centred: boolean) => {
    let output = "";
    for (let lineIndex = 0, end = getRowHeight(row); lineIndex < end; lineIndex++) {
      const cells = widths.map((size, index) => {
        const line = row[index]?.[lineIndex];
        const padding = Math.max(0, size - (line?.width ?? 0));
        const before = centred ? padding >> 1 : 0;
        return " ".repeat(before) + (line?.text ?? "") + " ".repeat(padding - before);
      });
      output += joinCells(style.cells, cells);
    }
    return output;
  };

  const gap = body.some((row) => getRowHeight(row) > 1) ? (style.rowGap ?? formatRule(style.middle)) : "";
  const heading = header ? formatRow(head, !style.leftHeadings) + formatRule(style.middle) : "";
  return (
    formatRule(style.top) + heading + body.map((row) => formatRow(row, false)).join(gap) + formatRule(style.bottom)
  );
}

export function formatBox(rows: Rows, header: boolean): string {
  return formatGrid(rows, header, {
    cells: ["│ ", " │ ", " │"],
    dash: "─",
    top: ["┌─", "─┬─", "─┐"],
    middle: ["├─", "─┼─", "─┤"],
    bottom: ["└─", "─┴─", "─┘"],
  });
}

export function formatTable(rows: Rows, header: boolean): string {
  const formatRule = ["+-", "-+-", "-+"] as const;
  return formatGrid(rows, header, {
    cells: ["| ", " | ", " |"],
    dash: "-",
    top: formatRule,
    middle: formatRule,
    bottom: formatRule,
  });
}

export function formatColumns(rows: Rows, header: boolean): string {
  const gaps = ["", "  ", ""] as const;
  return formatGrid(rows, header, { cells: gaps, dash: "-", middle: gaps, rowGap: "\n", leftHeadings: true });
}

/** An underscore inside a word is no emphasis, so `total_amount` stays as it is. */
const MARKUP = /[\\|`*[\]<~]|&(?=#?\w+;)|(?<![a-z\d])_|_(?![a-z\d])/gi;

export function formatMarkdown(rows: Rows, header: boolean): string {
  return formatGrid(rows, header, {
    cells: ["| ", " | ", " |"],
    dash: "-",
    middle: ["|-", "-|-", "-|"],
    escape: (text) => text.replace(MARKUP, "\\$&").replaceAll("\n", "<br>"),
  });
}
