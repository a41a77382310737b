// Sets DuckDB's TimeZone for one query. The setting belongs to the icu extension, which duckdb-wasm loads on demand.
import { QuerywrightError } from "../../error.ts";
import type { QueryOptions } from "../types.ts";
import { quoteString, type Session } from "./session.ts";

const UTC = /^(Etc\/)?(UTC|GMT)$/i;
const ZONED_FUNCTION =
  /\b(now|today|current_(date|time\w*)|localtime\w*|\w+_timestamp|\w*timestamptz|with\s+time\s+zone)\b/i;
const DATE_OPERATION = /'\d{4}-\d|::|\b(cast|extract|date\w*|strftime|year|month|week|day\w*|hour)\s*\(/i;

async function getTimeZone(session: Session): Promise<string | undefined> {
  // `current_setting` is faster, but fails or starts a download where icu is not loaded.
  const text = session.isNative
    ? "SELECT current_setting('TimeZone')"
    : "SELECT value FROM duckdb_settings() WHERE name = 'TimeZone'";
  return (await session.readRows(text))[0]?.[0];
}

/** Whether `query` reads the clock, or converts or compares a TIMESTAMPTZ column. */
async function dependsOnTimeZone(session: Session, query: string, hasParams: boolean): Promise<boolean> {
  if (ZONED_FUNCTION.test(query)) return true;
  if (!hasParams && !DATE_OPERATION.test(query)) return false;
  const columns = await session.readRows(
    "SELECT DISTINCT lower(column_name) FROM duckdb_columns() WHERE NOT internal AND data_type LIKE '%WITH TIME ZONE%'",
  );
  return columns.some(([name = ""]) => query.toLowerCase().includes(name));
}

/** Applies `timeZone` outside any transaction. Returns a function that restores the setting, if it changed. */
export async function applyTimeZone(session: Session, query: string, { timeZone, params }: QueryOptions) {
  if (!timeZone) return undefined;
  let previous = await getTimeZone(session);
  if (previous === undefined) {
    if (!(await dependsOnTimeZone(session, query, Object.keys(params ?? {}).length > 0))) return undefined;
    previous = await session.readRows("SELECT current_setting('TimeZone')").then(
      (rows) => rows[0]?.[0],
      () => undefined,
    );
  }
  // Without icu, DuckDB evaluates in UTC.
  if (previous === timeZone || (UTC.test(previous ?? "UTC") && UTC.test(timeZone))) return undefined;
  if (previous === undefined) {
    throw new QuerywrightError(
      "config",
      `DuckDB needs its icu extension to evaluate this query in ${timeZone}. Run \`LOAD icu\`, or set \`timeZone\` to "UTC".`,
    );
  }
  const restore = `SET SESSION TimeZone = ${quoteString(previous)}`;
  await session.read(`SET SESSION TimeZone = ${quoteString(timeZone)}`);
  return async () => {
    // A session value would hide a later change to the global one, so it is set only if the reset is not enough.
    await session.read("RESET SESSION TimeZone");
    if ((await getTimeZone(session)) !== previous) await session.read(restore);
  };
}
