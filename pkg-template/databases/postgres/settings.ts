// The settings of one call, which last until the end of its transaction.
import { QuerywrightError } from "../../error.ts";
import type { QueryOptions } from "../types.ts";
import { quoteLiteral } from "./values.ts";

export interface PostgresOptions {
  /** The role that every query runs as, for row-level security. */
  role?: string;
  /** Settings for every query, such as `{ "app.tenant_id": 7 }`. */
  settings?: Record<string, string | number | bigint | boolean>;
}

/** Names, each with the SQL for its value. */
export type Settings = [string, string][];

export const MAX_INT32 = 2 ** 31 - 1;

export const buildSetConfigCalls = (settings: Settings) =>
  settings.map(([name, value]) => `pg_catalog.set_config(${quoteLiteral(name)}, ${value}, true)`).join(", ");
export const buildSettingsStatement = (settings: Settings) => `SELECT ${buildSetConfigCalls(settings)}`;

const FIXED_SETTINGS: Settings = [
  // Compiling a query that runs once can take seconds, and `statement_timeout` cannot interrupt it.
  ["jit", "'off'"],
  // The guard reads strings, and the decoders read values, according to these settings.
  ["standard_conforming_strings", "'on'"],
  ["DateStyle", "'ISO'"],
  ["bytea_output", "'hex'"],
];

/** Keeps the server's `statement_timeout` if it is shorter than `timeoutMs`. */
function getTimeoutSettings(timeoutMs: number): Settings {
  const current = "extract(epoch FROM pg_catalog.current_setting('statement_timeout')::interval) * 1000";
  const limit = `least(nullif(${current}, 0), ${Math.min(Math.ceil(timeoutMs), MAX_INT32)})::int::text`;
  return timeoutMs > 0 ? [["statement_timeout", limit]] : [];
}

function getTimeZoneSettings(timeZone: string | undefined): Settings {
  // The server reads a numeric offset as POSIX does, with west positive.
  const name = timeZone?.replace(
    /^([+-])(\d\d):?(\d\d)?$/,
    (_, sign, hours, minutes = "00") => `${sign === "+" ? "-" : "+"}${hours}:${minutes}`,
  );
  return name ? [["TimeZone", quoteLiteral(name)]] : [];
}

export function getApplicationSettings({ role, settings = {} }: PostgresOptions): Settings {
  // The server takes this name for the connection's own user, whom row-level security may not bind.
  if (role === "none") throw new QuerywrightError("config", 'postgres() cannot take "none" as its `role`.');
  const entries = [...Object.entries(settings), ...(role === undefined ? [] : [["role", role] as const])];
  return entries.map(([name, value]) => {
    if (value === undefined || typeof value === "object") {
      throw new QuerywrightError("config", `postgres() needs a string, number or boolean for \`${name}\`.`);
    }
    return [name, quoteLiteral(String(value))];
  });
}

export const getCallSettings = ({ timeoutMs, timeZone }: QueryOptions): Settings => [
  ...FIXED_SETTINGS,
  ...getTimeoutSettings(timeoutMs),
  ...getTimeZoneSettings(timeZone),
];
