// Starts the real graph engines, each empty and private to its caller, and installs what they need.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { cacheDirectory, runProgram } from "../../scripts/shell.ts";
import { installCondaEnvironment } from "../../scripts/tools.ts";

const require = createRequire(import.meta.url);
const FALKORDB_VERSION = "8.2.3-falkordb.4.16.3";
const LADYBUG_MEMORY = 512 << 20;

/** Native Ladybug, in memory. `run` returns rows as objects, with no guard and no read-only mode. */
export async function startLadybug() {
  const directory = dirname(require.resolve("@ladybugdb/core"));
  if (!existsSync(join(directory, "lbugjs.node"))) runProgram(process.execPath, ["install.js"], { cwd: directory });
  const { Database, Connection } = require("@ladybugdb/core");
  const database = new Database(":memory:", LADYBUG_MEMORY, true, false, 2 ** 32);
  const connection = new Connection(database, 1);
  return {
    connection,
    run: async (text: string) => [await connection.query(text)].flat().at(-1).getAllSync(),
    async stop() {
      await connection.close();
      await database.close();
    },
  };
}

/** Ladybug's WebAssembly build: in a worker, as a page uses it, or with `sync` on this thread. */
export async function startLadybugWasm({ sync = false } = {}) {
  const lbug = require(sync ? "@ladybugdb/wasm-core/nodejs/sync" : "@ladybugdb/wasm-core/nodejs");
  await lbug.init();
  const database = new lbug.Database(":memory:", LADYBUG_MEMORY, 1);
  const connection = new lbug.Connection(database, 1);
  return {
    connection,
    async run(text: string) {
      const results = [...(await connection.query(text))];
      for (const result of results) if (!result.isSuccess()) throw new Error(await result.getErrorMessage());
      return results.at(-1).getAllObjects();
    },
    async stop() {
      await connection.close();
      await database.close();
      await lbug.close?.();
    },
  };
}

export async function startGrafeo() {
  const db = require("@grafeo-db/js").GrafeoDB.create();
  return { db, run: async (text: string) => (await db.execute(text)).toArray(), stop: async () => db.close() };
}

/** The directory of FalkorDB's own build of its Redis module. */
function installFalkordbBinaries(): string {
  const name = `@falkordblite/${process.platform}-${process.arch}`;
  const prefix = join(cacheDirectory, `falkordb-${FALKORDB_VERSION}`);
  const directory = join(prefix, "node_modules", name, "bin");
  if (!existsSync(directory)) {
    mkdirSync(prefix, { recursive: true });
    runProgram("npm", ["install", "--silent", "--ignore-scripts", "--prefix", prefix, `${name}@${FALKORDB_VERSION}`]);
  }
  return directory;
}

/** A FalkorDB server on a socket of its own. `run` works on the graph `test` unless told another. */
export async function startFalkordb() {
  const binaries = installFalkordbBinaries();
  // The module needs a recent Redis: conda-forge's, or else the one that ships with it.
  const program = join(installCondaEnvironment("redis", ["redis-server"]) ?? binaries, "redis-server");
  const directory = mkdtempSync(join(tmpdir(), "falkordb-"));
  const module = ["--loadmodule", join(binaries, "falkordb.so"), "THREAD_COUNT", "2", "IMPORT_FOLDER", `${directory}/`];
  const path = join(directory, "socket");
  const server = spawn(program, ["--port", "0", "--unixsocket", path, "--save", "", ...module], { cwd: directory });
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);
  await new Promise<void>((resolve, reject) => {
    let log = "";
    server.stdout.on("data", (chunk) => {
      log += chunk;
      if (/ready to accept connections/i.test(log)) resolve();
    });
    server.once("error", reject).once("exit", () => reject(new Error(`FalkorDB did not start:\n${log}`)));
  });
  const client = await require("falkordb").FalkorDB.connect({ socket: { path } });
  return {
    client,
    /** Where LOAD CSV looks. */
    directory,
    run: async (text: string, graph = "test") => (await client.selectGraph(graph).query(text)).data ?? [],
    async stop() {
      await client.close();
      process.off("exit", kill);
      if (kill()) await once(server, "exit");
      rmSync(directory, { recursive: true });
    },
  };
}
