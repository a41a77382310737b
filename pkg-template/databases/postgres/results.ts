// Reads a reply up to the limits of a call, and decodes it.
import { decodeRows } from "../decode.ts";
import { RowCollector } from "../result-size.ts";
import type { QueryOptions, QueryResult } from "../types.ts";
import type { Reply, Session } from "./session.ts";
import { MAX_INT32 } from "./settings.ts";
import { createArrayDecoder, getDecoder } from "./values.ts";

type LimitedRows = Pick<Reply, "fields" | "rows"> & { truncated: boolean };

export function limitRows({ fields, rows }: Reply, options: QueryOptions): LimitedRows {
  const collector = new RowCollector<Reply["rows"][number]>(options);
  rows.every((row) => collector.addRow(row));
  return { fields, rows: collector.rows, truncated: collector.truncated };
}

/** Reads the cursor in growing batches, since the server computes a whole batch before it sends the first row. */
export async function fetchRows({ run, buffersRows }: Session, options: QueryOptions): Promise<LimitedRows> {
  const { maxRows, maxBytes = Infinity } = options;
  const collector = new RowCollector<Reply["rows"][number]>(options);
  const growthFactor = buffersRows ? 8 : 64;
  let batchSize = buffersRows ? 8 : 16;
  for (;;) {
    const count = Math.max(1, Math.floor(Math.min(batchSize, maxRows - collector.rows.length, MAX_INT32)));
    const { fields, rows } = await run(`FETCH ${count} FROM querywright`, [], maxBytes - collector.byteCount);
    if (!rows.every((row) => collector.addRow(row)) || rows.length < count) {
      return { fields, rows: collector.rows, truncated: collector.truncated };
    }
    const fittingRowCount = ((maxBytes - collector.byteCount) / (collector.byteCount || 1)) * collector.rows.length;
    batchSize = Math.min(batchSize * growthFactor, fittingRowCount + 1);
  }
}

export async function decodeResult(
  session: Pick<Session, "run">,
  { fields, rows, truncated }: LimitedRows,
): Promise<QueryResult> {
  const oids = fields.map((field) => field.dataTypeID);
  // An array of an enum has an OID that only the catalog knows.
  const unknownOids = oids.filter((oid, index) => !getDecoder(oid) && rows.some((row) => row[index]?.startsWith("{")));
  const findArrays = `SELECT oid FROM pg_catalog.pg_type WHERE typcategory = 'A' AND typdelim = ',' AND oid IN (${unknownOids})`;
  const arrays = unknownOids.length ? (await session.run(findArrays)).rows.map(([oid]) => Number(oid)) : [];
  const decoders = oids.map(
    (oid) => getDecoder(oid) ?? (arrays.includes(oid) ? createArrayDecoder({}) : { type: "text" as const }),
  );
  const names = fields.map((field) => field.name);
  return { ...decodeRows(names, decoders, rows), truncated };
}
