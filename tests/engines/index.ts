// Starts each real SQL engine, empty and private to its caller:
//
//   const engine = await engines.pglite.start();
//   await engine.exec("CREATE TABLE t (a int)");
//   const qw = await open({ database: engine.database });
//   await engine.stop();
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Worker } from "node:worker_threads";
import { d1, duckdb, mysql, postgres, sqlite } from "../../pkg-template/databases/sql.ts";
import type { Database } from "../../pkg-template/databases/types.ts";
import * as edge from "./edge.ts";
import { startMysqlServer, startPostgresServer } from "./servers.ts";

const require = createRequire(import.meta.url);

export interface Engine<Handle = unknown> {
  /** The driver's own database, connection or pool. */
  handle: Handle;
  /** The adapter on `handle`. */
  database: Database;
  /** Runs any number of statements, with no guard and no read-only mode. */
  exec(script: string): Promise<unknown>;
  /** The rows of one statement as the driver returns them, with no guard and no read-only mode. */
  rows(text: string): Promise<unknown[][]>;
  stop(): Promise<unknown>;
}

async function startSqliteWasm() {
  Object.assign(globalThis, { sqlite3ApiConfig: { warn() {}, error() {} } });
  const sqlite3 = await (await import("@sqlite.org/sqlite-wasm")).default();
  const handle = new sqlite3.oo1.DB();
  return {
    handle,
    database: sqlite(handle, { sqlite3 }),
    exec: async (script) => handle.exec(script),
    rows: async (text) => handle.selectArrays(text),
    stop: async () => handle.close(),
  };
}

async function startSqlJs() {
  const handle = new (await require("sql.js")()).Database();
  return {
    handle,
    database: sqlite(handle),
    exec: async (script) => handle.exec(script),
    rows: async (text) => handle.exec(text)[0]?.values ?? [],
    stop: async () => handle.close(),
  };
}

const wrapNativeSqlite = (handle, rows) => ({
  handle,
  database: sqlite(handle),
  exec: async (script) => handle.exec(script),
  rows: async (text) => rows(handle.prepare(text)),
  stop: async () => handle.close(),
});

async function startBetterSqlite3() {
  const handle = new (require("better-sqlite3"))(":memory:");
  return wrapNativeSqlite(handle, (statement) => (statement.reader ? statement.raw().all() : statement.run() && []));
}

async function startNodeSqlite() {
  return wrapNativeSqlite(new (require("node:sqlite").DatabaseSync)(":memory:"), (statement) => {
    statement.setReturnArrays(true);
    return statement.all();
  });
}

async function startD1() {
  const { Miniflare, convertV4MiniflareOptions } = await import("miniflare");
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({ cf: false, modules: true, script: "export default {}", d1Databases: ["DB"] }),
  );
  const handle = await miniflare.getD1Database("DB");
  return {
    handle,
    database: d1(handle),
    // D1's own `exec` treats each line as a statement.
    exec: (script) => handle.prepare(script.trim()).run(),
    rows: (text) => handle.prepare(text).raw(),
    stop: () => miniflare.dispose(),
  };
}

async function startPglite() {
  const handle = await (await import("@electric-sql/pglite")).PGlite.create();
  return {
    handle,
    database: postgres(handle),
    exec: (script) => handle.exec(script),
    rows: async (text) => (await handle.query<unknown[]>(text, [], { rowMode: "array" })).rows,
    stop: () => handle.close(),
  };
}

async function startPg(kind: "Client" | "Pool") {
  const server = await startPostgresServer();
  const handle = new (require("pg")[kind])({ ...server.options, max: 3 });
  if (kind === "Client") await handle.connect();
  return {
    server,
    handle,
    database: postgres(handle),
    exec: (script) => handle.query(script),
    rows: async (text) => (await handle.query({ text, rowMode: "array" })).rows ?? [],
    stop: () =>
      handle
        .on("error", () => {})
        .end()
        .then(server.stop),
  };
}

async function startPostgresJs() {
  const server = await startPostgresServer();
  const handle = (await import("postgres")).default({ ...server.options, max: 1, onnotice() {} });
  return {
    server,
    handle,
    database: postgres(handle),
    exec: (script) => handle.unsafe(script),
    rows: async (text) => [...(await handle.unsafe(text).values())],
    stop: () => handle.end().then(server.stop),
  };
}

async function startMysql(
  kind: "mysql" | "mariadb",
  create: "createConnection" | "createPool",
  api = "mysql2/promise",
) {
  const server = await startMysqlServer(kind);
  const handle = await require(api)[create]({ ...server.options, multipleStatements: true, connectionLimit: 3 });
  const promised = api === "mysql2" ? handle.promise() : handle;
  return {
    server,
    handle,
    database: mysql(handle),
    exec: (script) => promised.query(script),
    rows: async (sql) => [(await promised.query({ sql, rowsAsArray: true }))[0]].filter(Array.isArray).flat(),
    stop: () => promised.end().finally(server.stop),
  };
}

async function startDuckdb() {
  const { DuckDBInstance } = await import("@duckdb/node-api");
  const instance = await DuckDBInstance.create(":memory:", { threads: "2", autoinstall_known_extensions: "false" });
  const handle = await instance.connect();
  return {
    handle,
    database: duckdb(handle),
    exec: (script) => handle.run(script),
    rows: async (text) => (await handle.runAndReadAll(text)).getRowsJS(),
    async stop() {
      handle.closeSync();
      instance.closeSync();
    },
  };
}

/** In a worker, as a page runs it. */
async function startDuckdbWasm() {
  const entry = require.resolve("@duckdb/duckdb-wasm/dist/duckdb-node.cjs");
  const { AsyncDuckDB, VoidLogger } = require(entry);
  const file = (name: string) => join(dirname(entry), name);
  const thread = new Worker(entry, { workerData: { mod: file("duckdb-node-eh.worker.cjs"), name: "", type: "" } });
  const worker = {
    addEventListener: (event, listener) => thread.on(event, (data) => listener({ data })),
    postMessage: (message, transfer) => thread.postMessage(message, transfer),
    terminate: () => thread.terminate(),
  };
  const db = new AsyncDuckDB(new VoidLogger(), worker);
  await db.instantiate(file("duckdb-eh.wasm"));
  const handle = await db.connect();
  await handle.query("SET autoinstall_known_extensions = false; SET autoload_known_extensions = false");
  return {
    handle,
    database: duckdb(handle),
    exec: (script) => handle.query(script),
    rows: async (text) => (await handle.query(text)).toArray().map((row) => row.toArray()),
    stop: () => db.terminate(),
  };
}

/**
 * What a driver cannot do: share the transaction that `exec` begins, stop reading at `maxBytes`, or stop a running query
 * at its timeout or on abort.
 */
type Limit = "transaction" | "streaming" | "timeout" | "abort";

const defineEngine = <E extends Engine>(dialect: Database["dialect"], start: () => Promise<E>, ...limits: Limit[]) => ({
  dialect,
  start,
  limits,
});

const SYNCHRONOUS = ["timeout", "abort"] as const;
const BUFFERED = ["transaction", "streaming", "timeout", "abort"] as const;

export const engines = {
  "sqlite-wasm": defineEngine("sqlite", startSqliteWasm, "abort"),
  "sql.js": defineEngine("sqlite", startSqlJs, ...SYNCHRONOUS),
  "better-sqlite3": defineEngine("sqlite", startBetterSqlite3, ...SYNCHRONOUS),
  "node:sqlite": defineEngine("sqlite", startNodeSqlite, ...SYNCHRONOUS),
  d1: defineEngine("sqlite", startD1, ...BUFFERED),
  pglite: defineEngine("postgres", startPglite, ...SYNCHRONOUS),
  pg: defineEngine("postgres", () => startPg("Client")),
  "pg pool": defineEngine("postgres", () => startPg("Pool"), "transaction"),
  "postgres.js": defineEngine("postgres", startPostgresJs),
  mysql: defineEngine("mysql", () => startMysql("mysql", "createConnection")),
  "mysql pool": defineEngine("mysql", () => startMysql("mysql", "createPool", "mysql2"), "transaction"),
  mariadb: defineEngine("mysql", () => startMysql("mariadb", "createConnection", "mysql2")),
  "mariadb pool": defineEngine("mysql", () => startMysql("mariadb", "createPool"), "transaction"),
  duckdb: defineEngine("duckdb", startDuckdb),
  "duckdb-wasm": defineEngine("duckdb", startDuckdbWasm),
  libsql: defineEngine("sqlite", () => edge.startLibsql("file"), ...BUFFERED),
  "libsql http": defineEngine("sqlite", () => edge.startLibsql("http"), ...BUFFERED),
  "libsql intMode": defineEngine("sqlite", () => edge.startLibsql("file", "string"), ...BUFFERED),
  "durable object": defineEngine("sqlite", edge.startDurableObject, ...BUFFERED),
  "bun:sqlite": defineEngine("sqlite", () => edge.startBun("bun:sqlite"), ...SYNCHRONOUS),
  "Bun.SQL sqlite": defineEngine("sqlite", () => edge.startBun("sqlite"), "streaming", ...SYNCHRONOUS),
  "Bun.SQL postgres": defineEngine("postgres", () => edge.startBun("postgres", "reserved")),
  "Bun.SQL postgres pool": defineEngine("postgres", () => edge.startBun("postgres"), "transaction"),
  "Bun.SQL mysql": defineEngine("mysql", () => edge.startBun("mysql", "reserved"), "streaming"),
  "Bun.SQL mysql pool": defineEngine("mysql", () => edge.startBun("mysql"), "transaction", "streaming"),
  "neon http": defineEngine("postgres", () => startPg("Pool").then(edge.startNeonHttp), "transaction", "streaming"),
  "neon pool": defineEngine("postgres", () => startPg("Pool").then(edge.startNeonPool), "transaction"),
  "mysql pooler": defineEngine("mysql", edge.startPooledMysql),
  "mysql planetscale": defineEngine(
    "mysql",
    () => startMysql("mysql", "createPool").then(edge.startPlanetScale),
    "transaction",
    "streaming",
    "abort",
  ),
  "kysely sqlite": defineEngine(
    "sqlite",
    () => startBetterSqlite3().then(edge.startKysely),
    "streaming",
    ...SYNCHRONOUS,
  ),
  "kysely postgres": defineEngine("postgres", () => startPg("Pool").then(edge.startKysely), "transaction", "abort"),
  "prisma sqlite": defineEngine("sqlite", edge.startPrismaSqlite, ...BUFFERED),
  "prisma postgres": defineEngine(
    "postgres",
    () => startPg("Pool").then(edge.startPrismaPostgres),
    "transaction",
    "abort",
  ),
};

export type EngineName = keyof typeof engines;

/** One engine for each dialect, for tests that are not about drivers. */
export const oneOfEachDialect = ["sqlite-wasm", "pg", "mysql", "duckdb"] as const satisfies EngineName[];
