// The arguments of `fetchPage`, for a local and a remote instance.
import type { Params, Value } from "./databases/types.ts";
import { QuerywrightError } from "./error.ts";
import { mapValues } from "./plain-data.ts";
import type { PageSource } from "./types.ts";
import { toValue } from "./values.ts";

const MAX_OFFSET = 2 ** 31 - 1;

/** By an answer's `params`, the values as they were bound, which may include a Date or a BigInt. */
const boundValues = new WeakMap<object, Params>();

/** The JSON form of a skill's `values`, from which `parsePageRequest` recovers the originals. */
export function toAnswerParams(values: Record<string, unknown>): Record<string, Value> {
  const params = mapValues(values, toValue);
  boundValues.set(params, values);
  return params;
}

export function parsePageRequest(source: PageSource, offset: unknown) {
  if (typeof source?.query !== "string")
    throw new QuerywrightError("config", "`fetchPage` takes an answer, or an object with `query` and `params`.");
  if (typeof offset !== "number" || !Number.isInteger(offset) || offset < 0 || offset > MAX_OFFSET) {
    const message = `Invalid option \`offset\`: expected an integer from 0 to ${MAX_OFFSET}, received ${String(offset)}.`;
    throw new QuerywrightError("config", message);
  }
  return { query: source.query, params: source.params && (boundValues.get(source.params) ?? source.params), offset };
}
