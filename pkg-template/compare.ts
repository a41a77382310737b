// Compares two query results for equivalence.
import type { Rows, Value, ValueType } from "./databases/types.ts";

/** Returns one string for equivalent values: 2, 2.0 and the decimal "2.00", or two sums that differ by rounding. */
function canonicalizeValue(value: Value | undefined, type: ValueType | undefined): string {
  const exact = typeof value === "string" && (type === "decimal" || type === "bigint");
  if (exact && /^-?\d+(\.0*)?$/.test(value)) return value.replace(/\..*/, "");
  if (!exact && typeof value !== "number" && typeof value !== "boolean") return JSON.stringify(value);
  const number = Number(value);
  return String(Number.isInteger(number) ? number : Number(number.toPrecision(10)));
}

function getCanonicalColumns({ columns, types, rows }: Rows): string[][] {
  return columns.map((_, index) => rows.map((row) => canonicalizeValue(row[index], types[index])));
}

/** Columns may have other names and come in another order. Rows may too, unless `ordered`. */
export function isSameAnswer(expected: Rows, actual: Rows, ordered: boolean): boolean {
  if (actual.truncated || expected.columns.length !== actual.columns.length) return false;
  if (expected.rows.length !== actual.rows.length) return false;
  const expectedColumns = getCanonicalColumns(expected);
  const computeDigest = (rows: string[]) => (ordered ? rows : rows.toSorted()).join("\n");
  const appendColumn = (rows: string[], column: string[]) => rows.map((row, index) => `${row},${column[index]}`);

  // Backtracks to assign each expected column one of `unmatchedColumns`, keeping the row prefixes equal.
  const matchColumns = (expectedRows: string[], actualRows: string[], unmatchedColumns: string[][]): boolean => {
    const next = expectedColumns[expectedColumns.length - unmatchedColumns.length];
    if (!next) return true;
    const targetRows = appendColumn(expectedRows, next);
    const targetDigest = computeDigest(targetRows);
    const distinct = new Map(unmatchedColumns.map((column) => [column.join("\n"), column]));
    return [...distinct.values()].some((column) => {
      const rows = appendColumn(actualRows, column);
      return (
        computeDigest(rows) === targetDigest &&
        matchColumns(targetRows, rows, unmatchedColumns.toSpliced(unmatchedColumns.indexOf(column), 1))
      );
    });
  };
  const emptyRows = expected.rows.map(() => "");
  return matchColumns(emptyRows, emptyRows, getCanonicalColumns(actual));
}

/** Whether the query sorts its result, and not only a subquery or a window. */
export function hasTopLevelOrderBy(query: string): boolean {
  const tokens = query.match(/'[^']*'|"[^"]*"|`[^`]*`|--\s.*|\/\*[\s\S]*?\*\/|[(){}]|\border\s+by\b|\breturn\b/gi);
  let depth = 0;
  let sorted = false;
  for (const token of tokens ?? []) {
    if (token === "(" || token === "{") depth++;
    else if (token === ")" || token === "}") depth--;
    else if (depth === 0 && /^[or]/i.test(token)) sorted = /^o/i.test(token);
  }
  return sorted;
}
