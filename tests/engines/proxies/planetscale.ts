// PlanetScale's HTTP API in front of a local MySQL, as @planetscale/database calls it. It has none of Vitess's planning.
import { json } from "node:stream/consumers";
import { createConnection } from "mysql2/promise";
import { startHttpServer } from "../../support/http.ts";

const TYPE_NAMES = {
  ...{ 1: "INT8", 2: "INT16", 3: "INT32", 4: "FLOAT32", 5: "FLOAT64", 7: "TIMESTAMP", 8: "INT64", 9: "INT24" },
  ...{ 10: "DATE", 11: "TIME", 12: "DATETIME", 13: "YEAR", 16: "BIT", 245: "JSON", 246: "DECIMAL" },
};

function encodeField({ name, columnType, characterSet: charset }) {
  // Protobuf's JSON omits NULL_TYPE, which is the default.
  if (columnType === 6) return { name };
  return { name, charset, type: TYPE_NAMES[columnType] ?? (charset === 63 ? "VARBINARY" : "VARCHAR") };
}

const encodeRow = (cells) => ({
  lengths: cells.map((cell) => String(cell?.length ?? -1)),
  values: Buffer.concat(cells.filter(Boolean)).toString("base64"),
});

export async function startPlanetScaleProxy(options) {
  const connections = new Map();
  const server = await startHttpServer(async (request, response) => {
    const { query: sql, session: token } = await json(request);
    const session = token ?? { id: crypto.randomUUID() };
    if (!connections.has(session.id)) connections.set(session.id, await createConnection(options));
    const connection = connections.get(session.id);
    const reply = await connection.query({ sql, rowsAsArray: true, typeCast: (field) => field.buffer() }).then(
      ([rows, fields]) => ({
        result: fields
          ? { fields: fields.map(encodeField), rows: rows.map(encodeRow) }
          : { rowsAffected: String(rows.affectedRows) },
      }),
      (error) => ({
        error: { code: "UNKNOWN", message: `${error.message} (errno ${error.errno}) (sqlstate ${error.sqlState})` },
      }),
    );
    if (/^(COMMIT|ROLLBACK)$/.test(sql) && connections.delete(session.id)) await connection.end();
    response.end(JSON.stringify({ session, ...reply }));
  });
  async function close() {
    await server.close();
    for (const connection of connections.values()) connection.destroy();
  }
  return { url: server.url.replace("//", "//user:password@"), close };
}
