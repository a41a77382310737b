// Grafeo, through @grafeo-db/js.

import { mapValues } from "../../plain-data.ts";
import { createHandleError, withTimeout } from "../calls.ts";
import { shortenFloat32 } from "../decode.ts";
import type { Database, QueryOptions } from "../types.ts";
import {
  createNode,
  createPath,
  createRelationship,
  decodeDynamicallyTypedRows,
  type Fields,
  filterNonZeroCounters,
} from "./elements.ts";
import { toNamedParams } from "./options.ts";

interface GrafeoResult {
  readonly columns: string[];
  readonly counters: { edgesCreated: number; edgesDeleted: number };
  rows(): unknown[][];
}

interface Executor {
  execute(query: string, params?: Fields): Promise<GrafeoResult>;
}

interface GrafeoDb extends Executor {
  currentEpoch(): bigint;
  asOf(epoch: bigint): Executor & { close(): void };
}

const isMap = (value: unknown): value is Fields => Object.prototype.toString.call(value) === "[object Object]";
const isDecimal = (value: unknown): value is { $decimal: string } => isMap(value) && typeof value.$decimal === "string";

function decodeValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(decodeValue);
  if (value instanceof Float32Array) return Array.from(value, shortenFloat32);
  if (isDecimal(value)) return value.$decimal;
  if (!isMap(value)) return value;
  if ("_id" in value && Array.isArray(value._labels)) {
    const { _id, _labels, ...properties } = value;
    return createNode(_id, _labels, mapValues(properties, decodeValue));
  }
  if ("_id" in value && "_type" in value && "_source" in value && "_target" in value) {
    const { _id, _type, _source, _target, ...properties } = value;
    return createRelationship(_id, _type, _source, _target, mapValues(properties, decodeValue));
  }
  const { nodes, edges, ...others } = value;
  const isPath = Array.isArray(nodes) && Array.isArray(edges) && nodes.length === edges.length + 1 && nodes[0]?._labels;
  return isPath && Object.keys(others).length === 0
    ? createPath(decodeValue(nodes), decodeValue(edges))
    : mapValues(value, decodeValue);
}

function decodeResult(result: GrafeoResult, { maxRows }: QueryOptions) {
  const getType = (value: unknown) => (isDecimal(value) ? "decimal" : undefined);
  return decodeDynamicallyTypedRows(result.columns, result.rows().slice(0, maxRows), decodeValue, getType);
}

/** An ISO GQL database from a `GrafeoDB`. Grafeo cannot stop a query, so a timeout only rejects the promise. */
export function grafeo(db: GrafeoDb): Database {
  if (typeof db?.asOf !== "function") throw createHandleError("grafeo", "a GrafeoDB of version 0.6 or later");
  return {
    dialect: "gql",
    needsLimit: true,
    query: (text, options) =>
      withTimeout(options, async () => {
        // A view of an epoch, even the current one, refuses to change data.
        const view = db.asOf(db.currentEpoch());
        try {
          return decodeResult(await view.execute(text, toNamedParams(options.params)), options);
        } finally {
          view.close();
        }
      }),
    // No timeout: a write that cannot be stopped must not be reported as having failed.
    async write(text, options) {
      options.signal.throwIfAborted();
      const result = await db.execute(text, toNamedParams(options.params));
      const { edgesCreated: relationshipsCreated, edgesDeleted: relationshipsDeleted, ...others } = result.counters;
      return {
        ...decodeResult(result, options),
        stats: filterNonZeroCounters({ ...others, relationshipsCreated, relationshipsDeleted }),
      };
    },
  };
}
