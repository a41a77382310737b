// Parses and validates a client's request.
import { QuerywrightError } from "../error.ts";
import type { Config } from "../generated/core.js";
import { isPlainObject } from "../plain-data.ts";

/** Fits the longest query that the core accepts, with its parameters. */
const MAX_BODY_BYTES = 512 << 10;
const MAX_ID_LENGTH = 256;

export type Fields = Record<string, unknown>;

/** An invalid request. The client receives the message unredacted. */
export class BadRequest extends QuerywrightError {}

export const createBadRequest = (message: string) => new BadRequest("config", message);

export function parseObject(value: unknown, name: string): Fields {
  if (value === undefined) return {};
  if (!isPlainObject(value)) throw createBadRequest(`\`${name}\` must be an object.`);
  return value;
}

export function parseString(fields: Fields, name: string): string {
  const value = fields[name];
  if (typeof value !== "string") throw createBadRequest(`\`${name}\` must be a string.`);
  return value;
}

export function parseInteger(fields: Fields, name: string, max = Number.MAX_SAFE_INTEGER): number {
  const value = fields[name];
  if (typeof value !== "number" || !Number.isInteger(value) || value < 0)
    throw createBadRequest(`\`${name}\` must be a non-negative integer.`);
  return Math.min(value, max);
}

/** Parses a string that becomes part of a store key. */
export function parseId(fields: Fields, name: string): string {
  const value = parseString(fields, name);
  if (value.length > MAX_ID_LENGTH) throw createBadRequest(`\`${name}\` may have ${MAX_ID_LENGTH} characters at most.`);
  return value;
}

export function parseOptional<Value>(read: (fields: Fields, name: string) => Value, fields: Fields, name: string) {
  return fields[name] === undefined ? undefined : read(fields, name);
}

export async function readBody(request: Request): Promise<Fields> {
  // A form on another site can post with the user's cookies, but not with this type.
  if (request.method !== "POST" || !/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? ""))
    throw createBadRequest("This address takes a POST of JSON from Querywright's `connect`.");
  let size = 0;
  const limited = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) controller.enqueue(chunk);
      else controller.error(new RangeError());
    },
  });
  const body = await new Response(request.body?.pipeThrough(limited)).json().catch(() => {
    if (size <= MAX_BODY_BYTES) throw createBadRequest("The request is not valid JSON.");
    throw new BadRequest("too-large", `The request is over the limit of ${MAX_BODY_BYTES >> 10} kB. Shorten it.`);
  });
  return parseObject(body, "request");
}

const LIMITS = ["maxRows", "maxResultBytes", "maxRepairs", "timeoutMs", "queryTimeoutMs"] as const;

export type Limits = Partial<Pick<Config, (typeof LIMITS)[number]>>;

/** The lower of the client's limit and the server's. A timeout of 0 is none, so it is the highest. */
function clampLimit(options: Fields, name: (typeof LIMITS)[number], config: Config): number {
  const isTimeout = name === "timeoutMs" || name === "queryTimeoutMs";
  const requested = parseInteger(options, name, isTimeout && config[name] === 0 ? undefined : config[name]);
  return isTimeout && requested === 0 ? config[name] : requested;
}

/** A call's options: limits, which can only be lowered, and `allowedNames`, whose types the core checks. */
export function parseCallOptions(request: Fields, config: Config, allowedNames: readonly string[]): Fields {
  const options = parseObject(request.options, "options");
  const readField = (name: string) => {
    const limit = LIMITS.find((limitName) => limitName === name);
    if (limit) return clampLimit(options, limit, config);
    if (allowedNames.includes(name)) return name === "conversation" ? parseId(options, name) : options[name];
    const allowed = [...allowedNames, ...LIMITS].join(", ");
    throw createBadRequest(`A client cannot set \`${name.slice(0, 40)}\`. It may set ${allowed}.`);
  };
  return Object.fromEntries(Object.keys(options).map((name) => [name, readField(name)]));
}
