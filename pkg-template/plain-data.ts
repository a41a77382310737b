// Options on their way into the core.
import { QuerywrightError } from "./error.ts";

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** A deep copy of an option as JSON data. Throws a `config` error for what JSON would change, such as a Map or NaN. */
function toPlainData(value: unknown, path: string): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (Array.isArray(value)) return Array.from(value, (item, index) => toPlainData(item, `${path}[${index}]`));
  const json = (value as { toJSON?: () => unknown } | undefined)?.toJSON?.();
  if (json !== undefined && json !== null) return toPlainData(json, path);
  if (isPlainObject(value)) {
    // Dropping an undefined tenant id would drop its filter.
    const isScope = path === "scope" || path.startsWith("scope.");
    const entries = Object.entries(value).filter(([, item]) => isScope || item !== undefined);
    return Object.fromEntries(entries.map(([key, item]) => [key, toPlainData(item, `${path}.${key}`)]));
  }
  const received =
    value instanceof Date ? "an invalid Date" : Object(value) === value ? value?.constructor.name : String(value);
  const [name] = path.split(/[.[]/);
  const location = name === path ? "" : ` at \`${path}\``;
  throw new QuerywrightError(
    "config",
    `Invalid option \`${name}\`: expected plain data${location}, received ${received}.`,
  );
}

/** A copy of `options`, so that changing the original later has no effect. */
export function toPlainOptions(options: Record<string, unknown>): Record<string, unknown> {
  return mapValues(options, toPlainData);
}

export function mapValues<T, U>(object: Record<string, T>, transform: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, transform(value, key)]));
}
