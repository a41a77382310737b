// Exposes a database engine from a Web Worker.
import { expose } from "comlink";
import type { Database, QueryOptions, QueryResult } from "querywright";

export interface Engine<Contents> {
  load(contents: Contents): Promise<void>;
  query(
    text: string,
    options: Omit<QueryOptions, "signal">,
  ): Promise<{ result: QueryResult } | { failure: SerializedError }>;
}

/** An error's own properties, such as the driver's `code`, which structured cloning drops from a thrown error. */
type SerializedError = { name: string; message: string };

export function serveEngine<Contents>(open: (contents: Contents) => Promise<Database>): void {
  let database: Database;
  const engine: Engine<Contents> = {
    async load(contents) {
      database = await open(contents);
    },
    async query(text, options) {
      try {
        return { result: await database.query(text, { ...options, signal: new AbortController().signal }) };
      } catch (thrown) {
        const error = thrown instanceof Error ? thrown : new Error(String(thrown));
        return { failure: { ...error, name: error.name, message: error.message } };
      }
    },
  };
  expose(engine);
}
