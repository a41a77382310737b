// The HTTP pipeline of Hrana 2 in front of a local SQLite, as @libsql/client calls it.
import { DatabaseSync } from "node:sqlite";
import { json } from "node:stream/consumers";
import { startHttpServer } from "../../support/http.ts";

function decodeValue({ type, value, base64 }) {
  if (type === "blob") return Buffer.from(base64, "base64");
  return type === "integer" ? BigInt(value) : (value ?? null);
}

function encodeValue(value) {
  if (value === null) return { type: "null" };
  if (value instanceof Uint8Array) return { type: "blob", base64: Buffer.from(value).toString("base64") };
  if (typeof value === "bigint") return { type: "integer", value: String(value) };
  return { type: typeof value === "number" ? "float" : "text", value };
}

export async function startHranaProxy() {
  const db = new DatabaseSync(":memory:", { readBigInts: true, returnArrays: true });
  const readCounts = () => db.prepare("SELECT total_changes(), changes()").get();

  function execute({ sql, args = [] }) {
    const [statement, [before]] = [db.prepare(sql), readCounts()];
    const rows = statement.all(...args.map(decodeValue)).map((row) => row.map(encodeValue));
    const [after, changes] = readCounts();
    const cols = statement.columns().map(({ name, type }) => ({ name, decltype: type }));
    return { cols, rows, affected_row_count: after === before ? 0 : Number(changes) };
  }

  function handleRequest({ type, stmt, sql }) {
    try {
      if (type === "sequence") db.exec(sql);
      return { type: "ok", response: { type, result: type === "execute" ? execute(stmt) : undefined } };
    } catch (error) {
      return { type: "error", error: { message: `SQLite error: ${error.message}`, code: "SQLITE_UNKNOWN" } };
    }
  }

  const server = await startHttpServer(async (request, response) => {
    const { requests } = await json(request);
    response.end(JSON.stringify({ baton: null, results: requests.map(handleRequest) }));
  });
  return { url: server.url, close: () => server.close().then(() => db.close()) };
}
