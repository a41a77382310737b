// Neo4j, through neo4j-driver or over HTTP.

import { createHandleError, markAsTimeout, withTimeout } from "../calls.ts";
import type { Database, QueryOptions, QueryResult } from "../types.ts";
import { filterNonZeroCounters } from "./elements.ts";
import { createBoltTransport, type Neo4jDriver } from "./neo4j-bolt.ts";
import { createHttpTransport, type Neo4jHttp } from "./neo4j-http.ts";
import type { Plan, Transport } from "./neo4j-transport.ts";
import { withGraphSelection } from "./options.ts";

export interface Neo4jOptions {
  /** Default: with a driver the user's home database, and over HTTP `neo4j`. */
  database?: string;
  /** Further databases that tools may access. */
  databases?: string[];
}

/** EXPLAIN returns no rows, so each operator of the plan becomes one. */
function flattenPlan({ operatorType, arguments: planArguments, children = [] }: Plan): unknown[][] {
  return [
    [operatorType, planArguments.Details ?? null, Number(planArguments.EstimatedRows ?? 0)],
    ...children.flatMap(flattenPlan),
  ];
}

/** A Cypher database from a neo4j-driver `Driver`, or from the address of a server's HTTP Query API. */
export function neo4j(server: Neo4jDriver | (Neo4jHttp & Neo4jOptions), options: Neo4jOptions = {}): Database {
  if (!(server && ("session" in server || "url" in server)))
    throw createHandleError("neo4j", "a Driver, or { url, username, password }");
  const isDriver = "session" in server;
  const { database, databases = [] } = isDriver ? options : { ...server, ...options };
  const transport: Transport = isDriver
    ? createBoltTransport(server, database)
    : createHttpTransport(server, database ?? "neo4j");

  async function send(text: string, mode: "READ" | "WRITE", options: QueryOptions) {
    try {
      const { result, plan, counters } = await transport(text, mode, options);
      const explained: QueryResult | undefined = plan && {
        columns: ["operator", "details", "estimatedRows"],
        rows: flattenPlan(plan).slice(0, options.maxRows),
      };
      return { result: explained ?? result, counters };
    } catch (error) {
      throw `${(error as { code?: unknown }).code}`.includes("TransactionTimedOut")
        ? markAsTimeout(error as Error)
        : error;
    }
  }

  return {
    dialect: "neo4j",
    needsLimit: !isDriver,
    query: (text, options) =>
      withTimeout(options, async (signal) => (await send(text, "READ", { ...options, signal })).result),
    // Only the server's timeout applies, so that a timeout means that nothing was written.
    async write(text, options) {
      options.signal.throwIfAborted();
      const { result, counters } = await send(text, "WRITE", options);
      return { ...result, stats: filterNonZeroCounters(counters) };
    },
    ...(database === undefined && databases.length === 0
      ? {}
      : withGraphSelection(database ?? "neo4j", databases, (name, allNames) =>
          neo4j(server, { database: name, databases: allNames }),
        )),
  };
}
