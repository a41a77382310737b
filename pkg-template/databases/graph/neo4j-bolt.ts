// Neo4j through neo4j-driver.

import { mapValues } from "../../plain-data.ts";
import { ignore } from "../calls.ts";
import { parseInteger, shortenFloat32 } from "../decode.ts";
import { RowCollector } from "../result-size.ts";
import {
  createNode,
  createPath,
  createRelationship,
  decodeDynamicallyTypedRows,
  type Fields,
  findInexactColumns,
} from "./elements.ts";
import { createPoint, type Plan, TEMPORAL, type Transport } from "./neo4j-transport.ts";
import { toNamedParams } from "./options.ts";

interface BoltResult extends AsyncIterable<{ values(): Iterable<unknown> }> {
  keys(): Promise<string[]>;
  summary(): Promise<{ plan: unknown; profile: unknown; counters: { updates(): object } }>;
}

export interface Neo4jDriver {
  session(config: { database?: string; defaultAccessMode: "READ" | "WRITE"; fetchSize: number }): {
    run(text: string, params: Fields, config: { timeout?: number }): BoltResult;
    close(): Promise<void>;
  };
}

/** The fields of the driver's classes, each of which has only some. */
interface Instance {
  elementId: string;
  labels: string[];
  type: string;
  startNodeElementId: string;
  endNodeElementId: string;
  properties: Fields;
  start: Instance;
  segments: { relationship: Instance; end: Instance }[];
  srid: unknown;
  x: number;
  y: number;
  z?: number;
  asTypedArray(): ArrayLike<number | bigint>;
}

const CLASSES = [
  "Integer",
  "Node",
  "Relationship",
  "Path",
  "Point",
  "Vector",
  "UUID",
  "UnsupportedType",
  ...Object.keys(TEMPORAL),
];

/** The driver marks each class's prototype, which a map with the same key cannot imitate. */
function getDriverClass(value: unknown): string | undefined {
  const prototype = typeof value === "object" && value !== null && Object.getPrototypeOf(value);
  return prototype ? CLASSES.find((name) => prototype[`__is${name}__`] === true) : undefined;
}

function decodeValue(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(decodeValue);
  if (value instanceof Int8Array) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  const instance = value as Instance;
  switch (getDriverClass(value)) {
    case undefined:
      return mapValues(value as Fields, decodeValue);
    case "Integer":
      return parseInteger(String(value));
    case "Node":
      return createNode(instance.elementId, instance.labels, mapValues(instance.properties, decodeValue));
    case "Relationship":
      return createRelationship(
        instance.elementId,
        instance.type,
        instance.startNodeElementId,
        instance.endNodeElementId,
        mapValues(instance.properties, decodeValue),
      );
    case "Path":
      return createPath(
        decodeValue([instance.start, ...instance.segments.map(({ end }) => end)]),
        decodeValue(instance.segments.map((segment) => segment.relationship)),
      );
    case "Point":
      return createPoint(Number(instance.srid), [instance.x, instance.y, instance.z]);
    case "Vector": {
      const coordinates = instance.asTypedArray();
      return coordinates instanceof Float32Array ? Array.from(coordinates, shortenFloat32) : Array.from(coordinates);
    }
    default:
      return String(value);
  }
}

/** The driver sends every number as a float, which LIMIT and list indexes refuse. */
function encodeParameter(value: unknown): unknown {
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  if (Array.isArray(value)) return value.map(encodeParameter);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array) return new Int8Array(value);
  return value?.constructor === Object ? mapValues(value as Fields, encodeParameter) : value;
}

export function createBoltTransport(driver: Neo4jDriver, database: string | undefined): Transport {
  // With `disableLosslessIntegers`, the driver turns an integer past 2^53 into an infinity.
  const config = (driver as { _config?: { disableLosslessIntegers?: boolean; useBigInt?: boolean } })._config;
  const isLossy = config?.disableLosslessIntegers && !config.useBigInt;
  return async (text, mode, { params, maxRows, maxBytes, timeoutMs, signal }) => {
    const session = driver.session({
      database,
      defaultAccessMode: mode,
      fetchSize: Math.min(Math.max(maxRows, 1), 1000),
    });
    // Closing a session resets its connection, which ends the query on the server.
    const cancel = () => session.close().catch(ignore);
    signal.addEventListener("abort", cancel);
    try {
      const pendingResult = session.run(
        text,
        mapValues(toNamedParams(params), encodeParameter),
        timeoutMs ? { timeout: Math.ceil(timeoutMs) } : {},
      );
      const collector = new RowCollector({ maxRows, maxBytes });
      for await (const record of pendingResult) if (!collector.addRow([...record.values()])) break;
      const { rows, truncated } = collector;
      const summary = await pendingResult.summary();
      const result = decodeDynamicallyTypedRows(
        await pendingResult.keys(),
        rows,
        decodeValue,
        (value) => TEMPORAL[getDriverClass(value) ?? ""],
      );
      if (isLossy) result.inexact = findInexactColumns(result, (value) => Math.abs(value) === Number.POSITIVE_INFINITY);
      const plan = summary.plan && !summary.profile ? (summary.plan as Plan) : undefined;
      return { result: { ...result, ...(truncated && { truncated }) }, plan, counters: summary.counters.updates() };
    } finally {
      signal.removeEventListener("abort", cancel);
      await session.close();
    }
  };
}
