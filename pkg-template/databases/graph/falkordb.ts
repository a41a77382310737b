// FalkorDB, over the Redis connection of its own client. That client's own replies would lose the digits of large
// integers, and the columns of an empty result.

import { createHandleError, markAsTimeout, withTimeout } from "../calls.ts";
import type { Database, QueryOptions, QueryResult } from "../types.ts";
import { filterNonZeroCounters } from "./elements.ts";
import { type Cell, decodeReply, type Names } from "./falkordb-values.ts";
import { toNamedParams, withGraphSelection } from "./options.ts";

interface RedisClient {
  sendCommand(command: string[], options?: object): Promise<unknown>;
}

type FalkordbClient = { readonly connection: Promise<RedisClient> } | RedisClient;

export interface FalkordbOptions {
  graph: string;
  /** Further graphs that tools may access. */
  graphs?: string[];
}

type Reply = [statistics: string[]] | [header: [unknown, string][], rows: Cell[][], statistics: string[]];

/** Asks node-redis for integer replies, whose RESP marker is a colon, as their digits. */
const EXACT_INTEGERS = { typeMapping: { [":".charCodeAt(0)]: String } };
const EXPLAIN = /^\s*EXPLAIN\b/i;

const hasErrorMessage = (error: unknown, words: string) => error instanceof Error && error.message.includes(words);

function quoteIdentifier(name: string): string {
  if (name.includes("`")) throw new TypeError(`FalkorDB cannot take a name with a backtick in it: ${name}`);
  return `\`${name}\``;
}

/** FalkorDB takes parameters only as literals ahead of the query. */
function formatLiteral(value: unknown): string {
  if (value === null || value === undefined) return "null";
  if (typeof value === "string") return `"${value.replace(/["\\]/g, "\\$&")}"`;
  if (value instanceof Date) return formatLiteral(value.toISOString());
  if (Array.isArray(value)) return `[${value.map(formatLiteral).join(",")}]`;
  if (typeof value === "object") {
    return `{${Object.entries(value).map(([name, item]) => `${quoteIdentifier(name)}:${formatLiteral(item)}`)}}`;
  }
  if (typeof value === "boolean" || typeof value === "bigint" || Number.isFinite(value)) return String(value);
  throw new TypeError(`FalkorDB cannot take ${String(value)} as a parameter.`);
}

function prependParams(text: string, { params }: QueryOptions): string {
  const assignments = Object.entries(toNamedParams(params)).map(
    ([name, value]) => `${quoteIdentifier(name)}=${formatLiteral(value)}`,
  );
  return assignments.length > 0 ? `CYPHER ${assignments.join(" ")} ${text}` : text;
}

/** `Nodes created: 2` as `nodesCreated: 2`. */
function parseStats(lines: string[]): Record<string, number> {
  const counters = lines.filter((line) => !line.includes("execution")).map((line) => line.split(": "));
  const toCamelCase = (words = "") =>
    words.toLowerCase().replace(/ (.)/g, (_, initial: string) => initial.toUpperCase());
  return filterNonZeroCounters(
    Object.fromEntries(counters.map(([words, count]) => [toCamelCase(words), Number(count)])),
  );
}

/** One graph of a FalkorDB server, from a `FalkorDB` client or a node-redis one. */
export function falkordb(client: FalkordbClient, options: FalkordbOptions): Database {
  if (!(client && ("sendCommand" in client || "connection" in client)))
    throw createHandleError("falkordb", "a FalkorDB client");
  if (typeof options?.graph !== "string") throw new TypeError("falkordb() needs a name: falkordb(client, { graph }).");
  const { graph, graphs = [] } = options;
  let serverRowLimit: number | undefined;

  async function send<T>(...command: string[]): Promise<T> {
    const connection = "sendCommand" in client ? client : await client.connection;
    return (await connection.sendCommand(command, EXACT_INTEGERS)) as T;
  }

  async function execute(command: string, text: string, timeoutMs: number): Promise<Reply> {
    try {
      return await send(
        command,
        graph,
        text,
        "--compact",
        ...(timeoutMs ? ["TIMEOUT", `${Math.ceil(timeoutMs)}`] : []),
      );
    } catch (error) {
      // The server's TIMEOUT_MAX is lower than `timeoutMs`, and applies by default.
      if (timeoutMs && hasErrorMessage(error, "TIMEOUT_MAX")) return execute(command, text, 0);
      if (!hasErrorMessage(error, "Query timed out")) throw error;
      throw markAsTimeout(error as Error);
    }
  }

  /** Fetched for each result, since a graph that is deleted and recreated renumbers its names. */
  async function fetchNames(): Promise<Names> {
    const list = async (procedure: string) =>
      (await send<[unknown, [string][]]>("GRAPH.RO_QUERY", graph, `CALL db.${procedure}()`))[1].flat();
    const [labels, types, keys] = await Promise.all([list("labels"), list("relationshipTypes"), list("propertyKeys")]);
    return { labels, types, keys };
  }

  /** A server silently drops the rows beyond its RESULTSET_SIZE. */
  async function rejectTruncatedResult(count: number) {
    const readSetting = () => send<[string, string]>("GRAPH.CONFIG", "GET", "RESULTSET_SIZE");
    // A user may lack permission to read settings.
    serverRowLimit ??= Number((await readSetting().catch(() => []))[1] ?? -1);
    if (count === serverRowLimit) {
      throw new Error(
        `The server's RESULTSET_SIZE truncated the result at ${count} rows. Raise it, or set maxRows below it.`,
      );
    }
  }

  async function buildResult(reply: Reply, { maxRows }: QueryOptions): Promise<QueryResult> {
    if (reply.length === 1) return { columns: [], rows: [] };
    const columns = reply[0].map(([, name]) => name);
    if (reply[1].length < maxRows) await rejectTruncatedResult(reply[1].length);
    return decodeReply(columns, reply[1].slice(0, maxRows), fetchNames);
  }

  async function read(text: string, options: QueryOptions): Promise<QueryResult> {
    try {
      if (!EXPLAIN.test(text)) {
        return await buildResult(
          await execute("GRAPH.RO_QUERY", prependParams(text, options), options.timeoutMs),
          options,
        );
      }
      // FalkorDB ignores an EXPLAIN keyword in the query text, and runs the query.
      const plan = await send<string[]>("GRAPH.EXPLAIN", graph, prependParams(text.replace(EXPLAIN, ""), options));
      return { columns: ["plan"], rows: plan.slice(0, options.maxRows).map((line) => [line]) };
    } catch (error) {
      // A graph exists only from its first write, and until then has no rows.
      if (hasErrorMessage(error, "empty key")) return { columns: [], rows: [] };
      throw error;
    }
  }

  return {
    dialect: "falkordb",
    needsLimit: true,
    query: (text, options) => withTimeout(options, () => read(text, options)),
    async write(text, options) {
      options.signal.throwIfAborted();
      const reply = await execute("GRAPH.QUERY", prependParams(text, options), options.timeoutMs);
      return { ...(await buildResult(reply, options)), stats: parseStats(reply[2] ?? (reply[0] as string[])) };
    },
    ...withGraphSelection(graph, graphs, (name, allNames) => falkordb(client, { graph: name, graphs: allNames })),
  };
}
