// Bun.SQL. With parameters it converts values in both directions, so every statement is sent as a simple query.
import { runCancellable } from "../calls.ts";
import { getChangedRowCount, type Session } from "./session.ts";
import { inlineParameters } from "./values.ts";

type BunResult = (Uint8Array | null)[][] & {
  columns: { name: string; type: number }[] | null;
  command: string;
  count: number;
};

interface BunQuery extends Promise<BunResult> {
  simple(): BunQuery;
  raw(): BunQuery;
  cancel(): unknown;
}

export interface BunConnection {
  unsafe(text: string): BunQuery;
}

export function createBunSession(sql: BunConnection, stop: AbortSignal, inTransaction: boolean): Session {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const createQuery = (text: string) => sql.unsafe(text).simple().raw();
  return {
    inTransaction,
    buffersRows: true,
    async runScript(text) {
      const results = await createQuery(text);
      // A script of several statements has a result for each.
      const value = (results.command ? results : (results.at(-1) as unknown as BunResult))[0]?.[0];
      return value ? decoder.decode(value) : "";
    },
    async run(text, values = []) {
      const query = createQuery(inlineParameters(text, values));
      const result = await runCancellable(stop, async () => query, query.cancel.bind(query));
      return {
        fields: (result.columns ?? []).map(({ name, type }) => ({ name, dataTypeID: type })),
        rows: Array.from(result, (row) => row.map((cell) => cell && decoder.decode(cell))),
        changed: getChangedRowCount(result.command, result.count),
      };
    },
  };
}
