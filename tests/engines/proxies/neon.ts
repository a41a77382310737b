// Neon's two endpoints in front of a local PostgreSQL, as @neondatabase/serverless calls them.
import { once } from "node:events";
import { connect } from "node:net";
import { json } from "node:stream/consumers";
import pg from "pg";
import { createWebSocketStream, WebSocketServer } from "ws";
import { startHttpServer } from "../../support/http.ts";

const TEXT_TYPES = { getTypeParser: () => (text) => text };

/** Runs each batch in one transaction, and cancels it if its client disconnects. */
export async function startNeonHttpProxy(options) {
  const pool = new pg.Pool({ ...options, max: 30 });
  const server = await startHttpServer(async (request, response) => {
    const body = await json(request);
    const client = await pool.connect();
    const cancel = () => pool.query("SELECT pg_cancel_backend($1)", [client.processID]);
    response.once("close", cancel);
    const results = [];
    let [status, reply] = [200, undefined];
    try {
      await client.query(request.headers["neon-batch-read-only"] === "true" ? "BEGIN READ ONLY" : "BEGIN");
      for (const { query: text, params: values } of body.queries ?? [body]) {
        const config = { text, values, types: TEXT_TYPES, rowMode: "array", queryMode: "extended" };
        const { fields, rows, command, rowCount } = await client.query(config);
        results.push({ fields, rows, command, rowCount });
      }
      await client.query("COMMIT");
      reply = body.queries ? { results } : results[0];
    } catch (error) {
      await client.query("ROLLBACK");
      [status, reply] = [400, { message: error.message, code: error.code }];
    }
    response.off("close", cancel);
    client.release();
    response.writeHead(status).end(JSON.stringify(reply));
  });
  return { url: server.url, close: () => server.close().then(() => pool.end()) };
}

/** Tunnels each WebSocket to the server at `options`. */
export async function startNeonWebSocketProxy({ host, port }) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (socket) => {
    const [client, upstream] = [createWebSocketStream(socket), connect({ host, port, noDelay: true })];
    client.on("error", () => upstream.destroy()).pipe(upstream);
    upstream.on("error", () => client.destroy()).pipe(client);
  });
  await once(server, "listening");
  return { address: `127.0.0.1:${server.address().port}`, close: () => server.close() };
}
