// Runtimes compile each wasm function on its first call. This calls those that a question needs.
// It uses no timer, randomness, stream or AbortController, none of which workerd allows at module level.
import type { CallHost, CallInfo, Core } from "../generated/core.js";
import { getLocalDate, readZoneClock } from "../host/clock.ts";

const SQL_SAMPLE = {
  dialect: "sqlite",
  schema: "CREATE TABLE t (id integer PRIMARY KEY, up integer REFERENCES t (id), name text)",
  options: { scope: { t: { id: 1 } } },
  query:
    "SELECT a.name, count(*) AS n FROM t a JOIN t b ON b.up = a.id WHERE a.name = 'x' GROUP BY a.name ORDER BY n DESC LIMIT 5",
} as const;
const GRAPH_SAMPLE = {
  dialect: "neo4j",
  schema: '{"nodes":[{"label":"T","properties":{"name":"STRING"}}]}',
  options: {},
  query: "MATCH (a:T)--(b) WHERE a.name = 'x' RETURN b.name, count(*) AS n ORDER BY n DESC LIMIT 5",
} as const;

const doNothing = () => undefined;

/** A host whose every operation succeeds at once. */
function createWarmUpHost(query: string): CallHost {
  const event = { choices: [{ delta: { content: `\`\`\`\n${query}\n\`\`\`\nText.` } }] };
  const value = new TextEncoder().encode(`data: ${JSON.stringify(event)}\n\ndata: [DONE]\n\n`);
  const reader = { read: async () => ({ value }), cancel: doNothing };
  const response = { status: 200, headers: new Map(), body: { getReader: () => reader } };
  const host = {
    hasDatabase: true,
    hasListener: true,
    store: { get: doNothing, put: doNothing, list: () => [] },
    getElapsedMs: () => 0,
    withDeadline: async (pending: unknown) => pending,
    joinSuffixes: () => "",
    fetchRows: () => [[1]],
    runQuery: () => ({ columns: [], rowCount: 0, truncated: false, inexactColumns: [] }),
    getEndpoint: () => ({ url: "", headers: {}, secrets: [], fetch: () => response }),
    beginModelRequest: () => ({ abort: doNothing }),
    ...{ wake: doNothing, emitStage: doNothing, beginOperation: doNothing, endModelRequest: doNothing },
  };
  return host as unknown as CallHost;
}

/** Asks a sample question on a core of its own, and discards the result. */
export async function warmUpCore(CoreClass: typeof Core, hasSql: boolean): Promise<void> {
  const { dialect, schema, options, query } = hasSql ? SQL_SAMPLE : GRAPH_SAMPLE;
  const core = new CoreClass(dialect, {}, schema);
  const info: CallInfo = {
    ...{ id: "", startedAt: "", ...getLocalDate(new Date(0)), clock: readZoneClock(undefined) },
    ...{ model: { api: "chat", name: "", id: "" }, needsLimit: true, hasEmbed: false, defersWrites: false },
  };
  const call = core.ask({ host: createWarmUpHost(query), overrides: [options], options: {}, info }, "Question");
  // Every promise settles within a few microtasks.
  while (!call.poll()) await undefined;
  call.free();
  core.free();
}
