// Runs in Bun: serves bun:sqlite, or Bun.SQL at the URL in the first argument, and prints the address.
import { Database } from "bun:sqlite";
import { SQL, serve } from "bun";
import { mysql, postgres, sqlite } from "../../../pkg-template/databases/sql.ts";
import { createRpcHandler } from "./rpc.ts";

function openBunSqlite() {
  const db = new Database(":memory:");
  return { database: sqlite(db), exec: (script) => db.run(script), rows: (text) => db.prepare(text).values() };
}

async function openBunSql(url: string, kind: string) {
  const pool = new SQL(url, { max: 3 });
  // The callback never settles, so the transaction stays open.
  const beginTransaction = () =>
    new Promise((resolve) => pool.begin((transaction) => new Promise(() => resolve(transaction))));
  const sql = kind === "pool" ? pool : await (kind === "reserved" ? pool.reserve() : beginTransaction());
  return {
    database: { sqlite, postgres, mysql }[pool.options.adapter](sql),
    exec: (script) => sql.unsafe(script),
    rows: async (text) => [...(await sql.unsafe(text).values())],
  };
}

const [url, kind] = process.argv.slice(2);
const engine = url ? await openBunSql(url, kind) : openBunSqlite();
console.log(String(serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch: createRpcHandler(engine) }).url));
process.stdin.on("end", () => process.exit()).resume();
