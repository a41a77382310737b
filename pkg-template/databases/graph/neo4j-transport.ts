// What Neo4j's two protocols have in common.
import type { QueryOptions, QueryResult, ValueType } from "../types.ts";

export interface Plan {
  operatorType: string;
  arguments: { Details?: unknown; EstimatedRows?: unknown };
  children?: Plan[];
}

export type Transport = (
  text: string,
  mode: "READ" | "WRITE",
  options: QueryOptions,
) => Promise<{ result: QueryResult; plan?: Plan; counters: object }>;

/** By Neo4j's own names for them. */
export const TEMPORAL: Record<string, ValueType | undefined> = {
  Date: "date",
  Time: "time",
  LocalTime: "time",
  DateTime: "timestamp",
  LocalDateTime: "timestamp",
  OffsetDateTime: "timestamp",
  ZonedDateTime: "timestamp",
  Duration: "interval",
};

export function createPoint(srid: number, [x, y, z]: (number | undefined)[]) {
  return z === undefined ? { srid, x, y } : { srid, x, y, z };
}
