// Neon's `neon()`, which sends a whole transaction as one HTTP request. No connection lasts between two requests.
import { hasMember } from "../handles.ts";
import { maskNonCode, startsWithKeyword } from "../statements.ts";
import type { QueryOptions } from "../types.ts";
import { decodeResult, limitRows } from "./results.ts";
import { type Cells, DECLARE_CURSOR, getChangedRowCount, type Reply, type Runners } from "./session.ts";
import { buildSettingsStatement, MAX_INT32 } from "./settings.ts";

/** The function that `neon()` returns. */
export interface NeonQueryFunction {
  unsafe: unknown;
  query(text: string, values: never, options: never): unknown;
  transaction(queries: never, options: never): Promise<unknown>;
}

export const isNeonQueryFunction = (handle: unknown): handle is NeonQueryFunction =>
  typeof handle === "function" && hasMember(handle, "query") && hasMember(handle, "transaction");

type BatchStatement = [text: string, values?: Cells];
type NeonResult = Omit<Reply, "changed"> & { command: string; rowCount: number | null };

const TEXT_TYPES = { getTypeParser: () => (text: string) => text };

export function createNeonRunners(sql: NeonQueryFunction): Runners {
  /** Runs `statements` in one transaction, each by the extended protocol. Returns the reply at `replyIndex`. */
  async function runBatch(statements: BatchStatement[], replyIndex: number, signal: AbortSignal): Promise<Reply> {
    const queries = statements.map(([text, values = []]) =>
      sql.query(text, values as never, { types: TEXT_TYPES } as never),
    );
    const options = { arrayMode: true, fullResults: true, fetchOptions: { signal } };
    const results = (await sql.transaction(queries as never, options as never)) as NeonResult[];
    const { fields, rows, command, rowCount } = results.at(replyIndex) as NeonResult;
    return { fields, rows, changed: getChangedRowCount(command, rowCount) };
  }
  const decodeReply = (reply: Reply, options: QueryOptions, stop: AbortSignal) =>
    decodeResult({ run: (text) => runBatch([[text]], 0, stop) }, limitRows(reply, options));

  return {
    graceMs: 0,
    async read({ text, values, settings }, options, stop) {
      const rowCount = Math.max(1, Math.floor(Math.min(options.maxRows, MAX_INT32)));
      const statements: BatchStatement[] = startsWithKeyword(maskNonCode("postgres", text), "explain|show")
        ? [[text, values]]
        : [[`${DECLARE_CURSOR} ${text}`, values], [`FETCH ${rowCount} FROM querywright`]];
      const batch: BatchStatement[] = [
        // The server commits a batch, so the savepoint undoes what a read-only transaction allows.
        ["SAVEPOINT querywright"],
        [buildSettingsStatement([...settings, ["transaction_read_only", "'on'"]])],
        ...statements,
        ["ROLLBACK TO querywright"],
        ["SELECT pg_catalog.pg_advisory_unlock_all()"],
      ];
      return decodeReply(await runBatch(batch, -3, stop), options, stop);
    },
    async write({ text, values, settings }, options, stop) {
      const reply = await runBatch([[buildSettingsStatement(settings)], [text, values]], 1, stop);
      return { ...(await decodeReply(reply, options, stop)), stats: { rowsChanged: reply.changed } };
    },
  };
}
