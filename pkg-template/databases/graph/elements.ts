// The common representation of the values that graph adapters return.
import type { QueryResult, ValueType } from "../types.ts";

export type Fields = Record<string, unknown>;

/** A property that is null is absent, as it is on the engines that store no nulls. */
const omitNullProperties = (properties: Fields) =>
  Object.fromEntries(Object.entries(properties).filter(([, value]) => value !== null));

export const createNode = (id: unknown, labels: unknown, properties: Fields) => ({
  kind: "node",
  id: String(id),
  labels,
  properties: omitNullProperties(properties),
});

export const createRelationship = (id: unknown, type: unknown, from: unknown, to: unknown, properties: Fields) => ({
  kind: "relationship",
  id: String(id),
  type,
  from: String(from),
  to: String(to),
  properties: omitNullProperties(properties),
});

export const createPath = (nodes: unknown, relationships: unknown) => ({ kind: "path", nodes, relationships });

/** Decodes a result whose types are per value, not per column. `getType` returns the type that a string encodes. */
export function decodeDynamicallyTypedRows<Cell>(
  columns: string[],
  cells: Cell[][],
  decode: (cell: Cell) => unknown,
  getType: (cell: Cell) => ValueType | undefined,
): QueryResult {
  const rows = cells.map((row) => row.map((cell) => decode(cell)));
  const types = columns.map((_, column) => {
    const valueTypes = new Set<ValueType | undefined>();
    for (const [index, row] of cells.entries())
      if (rows[index]?.[column] !== null) valueTypes.add(getType(row[column] as Cell));
    return valueTypes.size > 1 ? "mixed" : [...valueTypes][0];
  });
  return { columns, rows, types };
}

/** The indexes of the columns that hold, at any depth, a number for which `isRounded` is true. */
export function findInexactColumns({ columns, rows }: QueryResult, isRounded: (value: number) => boolean): number[] {
  const hasRounded = (value: unknown): boolean =>
    typeof value === "number"
      ? isRounded(value)
      : typeof value === "object" &&
        value !== null &&
        !ArrayBuffer.isView(value) &&
        Object.values(value).some(hasRounded);
  return [...columns.keys()].filter((index) => rows.some((row) => hasRounded(row[index])));
}

/** The counters of a write that are not zero. */
export function filterNonZeroCounters(counters: object): Record<string, number> {
  return Object.fromEntries(Object.entries(counters).filter(([, count]) => typeof count === "number" && count !== 0));
}
