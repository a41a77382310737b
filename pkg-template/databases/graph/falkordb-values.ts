// FalkorDB's compact replies: https://docs.falkordb.com/design/client-spec.html

import { formatIsoInterval, parseInteger, shortenFloat32 } from "../decode.ts";
import type { QueryResult, ValueType } from "../types.ts";
import {
  createNode,
  createPath,
  createRelationship,
  decodeDynamicallyTypedRows,
  findInexactColumns,
} from "./elements.ts";

/** A value's tag, and the value. */
export type Cell = [string, unknown];
type Property = [key: string, ...Cell];

/** A compact reply refers to these names by index. */
export type Names = Record<"labels" | "types" | "keys", string[]>;

const KINDS = [
  ...["unknown", "null", "string", "integer", "boolean", "double", "list", "relationship", "node", "path"],
  ...["map", "point", "vector", "timestamp", "date", "time", "interval"],
];
const TEMPORAL: ValueType[] = ["timestamp", "date", "time", "interval"];

const DAY_SECONDS = 86_400;

const getCellKind = ([tag]: Cell) => KINDS[Number(tag)];

function parseDouble(text: string): number {
  return text.endsWith("inf") ? Number(text.replace("inf", "Infinity")) : Number(text);
}

/** A double, such as any `sum`, arrives with 15 digits. An integer of more digits is a BigInt by now. */
const isRoundedDouble = (value: number) => Number.isFinite(value) && Math.abs(value) >= 1e15;

/** Temporal values are seconds since 1970, and a duration is encoded as the epoch plus that duration. */
function formatTemporal(kind: string, seconds: number): string {
  const instant = new Date(seconds * 1000);
  const [date = "", time = ""] = instant.toISOString().slice(0, -".000Z".length).split("T");
  if (kind !== "interval") return kind === "date" ? date : kind === "time" ? time : `${date}T${time}`;
  const months = Math.max(0, (instant.getUTCFullYear() - 1970) * 12 + instant.getUTCMonth());
  const rest = seconds - Date.UTC(1970, months) / 1000;
  return formatIsoInterval(months, Math.trunc(rest / DAY_SECONDS), BigInt(rest % DAY_SECONDS) * 1_000_000n);
}

function decodeCell(cell: Cell, name: (list: keyof Names, index: string) => string): unknown {
  const [kind, value] = [getCellKind(cell), cell[1]];
  const properties = (list: Property[]) =>
    Object.fromEntries(list.map(([key, ...item]) => [name("keys", key), decodeCell(item, name)]));
  switch (kind) {
    case "null":
    case "string":
      return value;
    case "integer":
      return parseInteger(value as string);
    case "boolean":
      return value === "true";
    case "double":
      return parseDouble(value as string);
    case "list":
      return (value as Cell[]).map((item) => decodeCell(item, name));
    case "node": {
      const [id, labels, list] = value as [string, string[], Property[]];
      return createNode(
        id,
        labels.map((label) => name("labels", label)),
        properties(list),
      );
    }
    case "relationship": {
      const [id, type, from, to, list] = value as [string, string, string, string, Property[]];
      return createRelationship(id, name("types", type), from, to, properties(list));
    }
    case "path": {
      const [nodes, relationships] = value as [Cell, Cell];
      return createPath(decodeCell(nodes, name), decodeCell(relationships, name));
    }
    case "map": {
      const flat = value as unknown[];
      return Object.fromEntries(
        flat.flatMap((key, position) => (position % 2 ? [] : [[key, decodeCell(flat[position + 1] as Cell, name)]])),
      );
    }
    case "point": {
      const [latitude, longitude] = (value as string[]).map((text) => shortenFloat32(Math.fround(Number(text))));
      return { latitude, longitude };
    }
    case "vector":
      return (value as string[]).map((text) => shortenFloat32(Math.fround(parseDouble(text))));
    case "timestamp":
    case "date":
    case "time":
    case "interval":
      return formatTemporal(kind, Number(value));
    default:
      throw new TypeError(`FalkorDB sent a value of an unknown type (${cell[0]}). Return it as a string.`);
  }
}

function containsGraphElement(cell: Cell): boolean {
  const kind = getCellKind(cell);
  if (kind !== "list" && kind !== "map") return kind === "node" || kind === "relationship" || kind === "path";
  return (cell[1] as (Cell | string)[]).some((item) => Array.isArray(item) && containsGraphElement(item));
}

export async function decodeReply(
  columns: string[],
  rows: Cell[][],
  readNames: () => Promise<Names>,
): Promise<QueryResult> {
  const names = rows.some((row) => row.some(containsGraphElement)) ? await readNames() : undefined;
  const name = (list: keyof Names, index: string) => {
    const resolvedName = names?.[list][Number(index)];
    if (resolvedName === undefined)
      throw new Error("The graph was replaced while it was being read. Run the query again.");
    return resolvedName;
  };
  const getType = (cell: Cell) => TEMPORAL.find((type) => type === getCellKind(cell));
  const result = decodeDynamicallyTypedRows(columns, rows, (cell) => decodeCell(cell, name), getType);
  return { ...result, inexact: findInexactColumns(result, isRoundedDouble) };
}
