// Decides whether a result suits a chart, and which.
import type { Rows, Value } from "../../index.ts";
import { Display } from "../display.ts";
import { createColumnFormatter, formatValue } from "./cells.ts";
import { getColumnRole, isNumeric, splitWords } from "./column-roles.ts";
import { SERIES_COLOUR_COUNT } from "./drawing.ts";

export interface ChartPlan {
  kind: "bar" | "line";
  measure: string;
  /** The index of the measure's column. */
  column: number;
  by: string;
  labels: string[];
  /** For a line chart, each label's timestamp, so that gaps in the data are visible. */
  positions?: number[];
  series: { name: string; values: (number | null)[]; texts: string[] }[];
}

const MAX_BARS = 30;
const MAX_COLUMNS = 5;
const PERIOD = /^(?:19|2\d)\d\d(?:-\d\d(?:-\d\d(?:[T ].+)?)?)?$/;

const getUnique = (texts: string[]) => [...new Set(texts)];

/** Returns one plan per measure column. */
export function planCharts(result: Rows, display = new Display()): ChartPlan[] {
  const { columns, rows, types } = result;
  if (rows.length < 2 || columns.length > MAX_COLUMNS) return [];
  const indexes = columns.map((_, index) => index);
  const getCells = (column: number) => rows.map((row) => formatValue(row[column] ?? null));
  const roles = indexes.map((index) => getColumnRole(result, index));
  const numbers = indexes.filter((index) => roles[index] === "measure");
  const measures = numbers.length === columns.length ? numbers.slice(1) : numbers;
  const keys = indexes
    .filter((index) => !measures.includes(index) && !["json", "bytes", "path"].includes(types[index] ?? ""))
    .sort(
      (left, right) =>
        Number(roles[left] === "identifier") - Number(roles[right] === "identifier") ||
        Number(isNumeric(result, left)) - Number(isNumeric(result, right)),
    );
  const isPeriod = (column: number) =>
    roles[column] !== "identifier" &&
    getCells(column).every((cell) => PERIOD.test(cell) && !Number.isNaN(Date.parse(cell)));

  // The axis is a unique key column. Otherwise, with two key columns, one is the axis and the other defines the
  // series.
  let axis = keys.find((key) => getUnique(getCells(key)).length === rows.length);
  let seriesColumn: number | undefined;
  if (axis === undefined && keys.length === 2)
    [axis, seriesColumn] = keys.toSorted((a, b) => +isPeriod(b) - +isPeriod(a));
  if (axis === undefined) return [];

  const [axisCells, seriesCells] = [getCells(axis), seriesColumn === undefined ? [] : getCells(seriesColumn)];
  const isLineChart = isPeriod(axis);
  const labels = isLineChart
    ? getUnique(axisCells).sort((left, right) => Date.parse(left) - Date.parse(right))
    : getUnique(axisCells);
  const names = seriesColumn === undefined ? [undefined] : getUnique(seriesCells);
  const createRowKey = (label?: string, name?: string) => JSON.stringify([label, name]);
  const rowsByKey = new Map<string, Value[]>(
    rows.map((row, index) => [createRowKey(axisCells[index], seriesCells[index]), row]),
  );
  const exceedsLimit = names.length > SERIES_COLOUR_COUNT || (!isLineChart && labels.length * names.length > MAX_BARS);
  if (exceedsLimit || rowsByKey.size < rows.length) return [];

  const formatters = indexes.map((index) => createColumnFormatter(result, index, display));
  const formatCell = (row: Value[] | undefined, column: number) => (row && formatters[column]?.(row)) ?? "";
  const rowsByLabel = new Map(rows.map((row, index) => [axisCells[index], row]));
  const captions = labels.map((label) => formatCell(rowsByLabel.get(label), axis));
  return measures.map((column) => ({
    kind: isLineChart ? "line" : "bar",
    measure: columns[column] ?? "",
    column,
    by: columns[axis] ?? "",
    labels: captions,
    positions: isLineChart ? labels.map((label) => Date.parse(label)) : undefined,
    series: names.map((name) => {
      const seriesRows = labels.map((label) => rowsByKey.get(createRowKey(label, name)));
      return {
        name: seriesColumn === undefined ? (columns[column] ?? "") : formatCell(seriesRows.find(Boolean), seriesColumn),
        values: seriesRows.map((row) => ((row?.[column] ?? null) === null ? null : Number(row?.[column]))),
        texts: seriesRows.map((row) => formatCell(row, column)),
      };
    }),
  }));
}

/** The index of the plan whose measure was asked for: the query's sort key, or else the one that `question` names. */
export function selectDefaultPlan(plans: ChartPlan[], question: string, query = ""): number {
  const sortKey =
    [...query.matchAll(/\border\s+by\s+(.+?)\s*(?:\b(?:asc|desc|nulls|limit)\b|[,;]|$)/gis)].at(-1)?.[1] ?? "";
  // Four letters match most inflections, such as "spend" and "spent".
  const getStems = (text: string) => splitWords(text).map((word) => word.slice(0, 4));
  const questionStems = new Set(getStems(question));
  const scores = plans.map(({ measure, column, series: [first] }) => {
    const isSortKey =
      sortKey === String(column + 1) || splitWords(sortKey.replace(/^\w+\./, "")).join() === splitWords(measure).join();
    const stems = getStems(measure);
    const namedShare = stems.filter((stem) => questionStems.has(stem)).length / (stems.length || 1);
    const values = first?.values.filter((value) => value !== null) ?? [];
    const isDescending = values.length > 2 && values.every((value, index) => value <= (values[index - 1] ?? value));
    return 8 * Number(isSortKey) + 4 * namedShare + Number(isDescending);
  });
  return scores.lastIndexOf(Math.max(...scores));
}
