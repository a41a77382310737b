// Starts the drivers of edge runtimes and the ORMs, each on a local engine.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { mysql, postgres, sqlite } from "../../pkg-template/databases/sql.ts";
import { connectRpcEngine } from "./remote/rpc.ts";
import { startMysqlServer, startPostgresServer } from "./servers.ts";

const require = createRequire(import.meta.url);

/** `engine` with its adapter on `handle`, which `close` releases before the engine stops. */
export const replaceHandle = (engine, handle, close = () => {}) => ({
  ...engine,
  handle,
  database: { sqlite, postgres, mysql }[engine.database.dialect](handle),
  stop: () => Promise.try(close).finally(engine.stop),
});

export async function startLibsql(transport: "file" | "http", intMode = "number") {
  const proxy = transport === "http" ? await (await import("./proxies/hrana.ts")).startHranaProxy() : undefined;
  const handle = (await import("@libsql/client")).createClient({ url: proxy?.url ?? ":memory:", intMode });
  return {
    handle,
    database: sqlite(handle),
    exec: (script) => handle.executeMultiple(script),
    rows: async (text) => (await handle.execute(text)).rows.map((row) => Array.from(row)),
    stop: async () => [handle.close(), await proxy?.close()],
  };
}

export async function startDurableObject() {
  const { startWorker } = await import("../support/worker.ts");
  const miniflare = await startWorker(
    { file: join(import.meta.dirname, "remote/durable-object.ts") },
    { durableObjects: { STORAGE: { className: "Storage", useSQLite: true } } },
  );
  return connectRpcEngine(await miniflare.ready, () => miniflare.dispose());
}

export async function startBun(target: "bun:sqlite" | "sqlite" | "postgres" | "mysql", kind = "pool") {
  const server = await { postgres: startPostgresServer, mysql: startMysqlServer }[target]?.();
  const url = server?.url ?? (target === "sqlite" ? "sqlite://:memory:" : "");
  // The `bun` package's install script would only link this platform's program.
  const [program] = globSync(join(import.meta.dirname, "../node_modules/@oven/*/bin/bun{,.exe}"));
  const child = spawn(program, ["--no-install", join(import.meta.dirname, "remote/bun.ts"), url, kind], {
    env: { ...process.env, DO_NOT_TRACK: "1" },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const [address] = await Promise.race([once(child.stdout, "data"), exited]);
  if (!Buffer.isBuffer(address)) throw new Error(`Bun exited with status ${address}.`);
  return connectRpcEngine(String(address).trim(), async () => [child.kill(), await exited, await server?.stop()]);
}

/** `engine` is a pg Pool, which also serves the test's own statements. */
export async function startNeonHttp(engine) {
  const { neon, neonConfig } = await import("@neondatabase/serverless");
  const proxy = await (await import("./proxies/neon.ts")).startNeonHttpProxy(engine.server.options);
  neonConfig.fetchEndpoint = proxy.url;
  return replaceHandle(engine, neon(engine.server.url), proxy.close);
}

export async function startNeonPool(engine) {
  const { Pool, neonConfig } = await import("@neondatabase/serverless");
  const proxy = await (await import("./proxies/neon.ts")).startNeonWebSocketProxy(engine.server.options);
  Object.assign(neonConfig, { wsProxy: () => proxy.address, useSecureWebSocket: false, pipelineConnect: false });
  const pool = new Pool({ connectionString: engine.server.url, max: 3 }).on("error", () => {});
  return replaceHandle(engine, pool, () => pool.end().then(proxy.close));
}

/** `engine` is a mysql2 pool, which also serves the test's own statements. */
export async function startPlanetScale(engine) {
  const proxy = await (await import("./proxies/planetscale.ts")).startPlanetScaleProxy(engine.server.options);
  const { Client } = await import("@planetscale/database");
  return replaceHandle(engine, new Client({ url: proxy.url }), proxy.close);
}

export async function startPooledMysql() {
  const server = await startMysqlServer();
  const pooler = await (await import("./proxies/pooler.ts")).startMysqlPooler(server.options);
  const options = { ...server.options, port: pooler.port, multipleStatements: true, disableEval: true };
  const handle = await require("mysql2/promise").createConnection(options);
  return {
    server,
    handle,
    database: mysql(handle),
    exec: (script) => handle.query(script),
    rows: async (sql) => (await handle.query({ sql, rowsAsArray: true }))[0],
    stop: () => handle.end().then(pooler.close).finally(server.stop),
  };
}

/** `engine` is a pg Pool or a better-sqlite3 database. */
export async function startKysely(engine) {
  const { CamelCasePlugin, Kysely, PostgresDialect, SqliteDialect } = await import("kysely");
  const { handle } = engine;
  const dialect = engine.server ? new PostgresDialect({ pool: handle }) : new SqliteDialect({ database: handle });
  return replaceHandle(engine, new Kysely({ dialect, plugins: [new CamelCasePlugin()] }));
}

/** The client that `prisma generate` writes for a schema with no models. */
function createPrismaClient(provider: "postgresql" | "sqlite", adapter) {
  const compiler = `@prisma/client/runtime/query_compiler_fast_bg.${provider}`;
  const PrismaClient = require("@prisma/client/runtime/client").getPrismaClient({
    previewFeatures: [],
    clientVersion: require("@prisma/client/package.json").version,
    activeProvider: provider,
    inlineSchema: `datasource db {\n  provider = "${provider}"\n}\n`,
    runtimeDataModel: { models: {}, enums: {}, types: {} },
    parameterizationSchema: { strings: [], graph: "AAAA" },
    compilerWasm: {
      importName: "./query_compiler_fast_bg.js",
      getRuntime: async () => require(`${compiler}.js`),
      getQueryCompilerWasmModule: async () =>
        new WebAssembly.Module(Buffer.from(require(`${compiler}.wasm-base64.js`).wasm, "base64")),
    },
  });
  return new PrismaClient({ adapter });
}

/** `engine` is a pg Pool. */
export async function startPrismaPostgres(engine) {
  const prisma = createPrismaClient("postgresql", new (require("@prisma/adapter-pg").PrismaPg)(engine.handle));
  return replaceHandle(engine, prisma, () => prisma.$disconnect());
}

export async function startPrismaSqlite() {
  const handle = createPrismaClient(
    "sqlite",
    new (require("@prisma/adapter-libsql").PrismaLibSql)({ url: ":memory:" }),
  );
  return {
    handle,
    database: sqlite(handle),
    async exec(script) {
      for (const statement of script.split(";")) await handle.$executeRawUnsafe(statement);
    },
    rows: async (text) => (await handle.$queryRawUnsafe(text)).map(Object.values),
    stop: () => handle.$disconnect(),
  };
}
