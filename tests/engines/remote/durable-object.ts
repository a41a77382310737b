// Runs in workerd: serves the SQL storage of one Durable Object.
import { sqlite } from "../../../pkg-template/databases/sql.ts";
import { createRpcHandler } from "./rpc.ts";

export class Storage {
  constructor({ storage }) {
    const { sql } = storage;
    const rows = (text) => [...sql.exec(text).raw()];
    this.handleRequest = createRpcHandler({
      database: { ...sqlite(sql), write: sqlite(storage).write },
      exec: rows,
      rows,
    });
  }

  fetch(request) {
    return this.handleRequest(request);
  }
}

export default { fetch: (request, env) => env.STORAGE.getByName("test").fetch(request) };
