// Separates the options that are JavaScript objects, which are validated here, from those that the core validates.
import { QuerywrightError } from "./error.ts";
import { isValidTimeZone } from "./host/clock.ts";
import { isModel } from "./models/types.ts";
import { isPlainObject } from "./plain-data.ts";

type Rule = [isValid: (value: unknown) => boolean, expected: string];

const isFunction = (value: unknown) => typeof value === "function";
const hasMethods = (methods: string[]) => (value: unknown) =>
  methods.every((method) => isFunction(Object(value)[method]));

const RULES: Record<string, Rule> = {
  database: [(value) => hasMethods(["query"])(value) && "dialect" in Object(value), "an adapter, such as `sqlite(db)`"],
  dialect: [(value) => typeof value === "string", "a string"],
  schema: [(value) => typeof value === "string" || isPlainObject(value), "DDL text or a Schema"],
  model: [isModel, "a function, or a model such as `openai({ model })`"],
  store: [
    hasMethods(["get", "put", "delete", "list"]),
    "an object with get, put, delete and list, such as `kv(env.KV)`",
  ],
  waitUntil: [isFunction, "a function"],
  onTrace: [isFunction, "a function"],
  metadata: [isPlainObject, "an object"],
  embed: [isFunction, "a function"],
  now: [isFunction, "a function that returns a Date"],
  timeZone: [isValidTimeZone, 'a time zone\'s name, such as "Europe/Paris"'],
  wasm: [(value) => typeof value === "object" && value !== null, "a WebAssembly.Module, a URL or bytes"],
  signal: [hasMethods(["addEventListener"]), "an AbortSignal"],
  onResult: [isFunction, "a function"],
  onStage: [isFunction, "a function"],
  run: [(value) => typeof value === "boolean", "true or false"],
  params: [(value) => Array.isArray(value) || isPlainObject(value), "an array or an object"],
  tools: [
    (value) => isPlainObject(value) && Object.values(value).every(hasMethods(["execute"])),
    "an object of tools, each with `execute`",
  ],
};

/** The options in `names` that are defined, each validated, and then all the others. */
export function splitOptions<T extends object, K extends keyof T & string>(
  options: T,
  names: readonly K[],
): [Pick<T, K>, Record<string, unknown>] {
  if (!isPlainObject(options)) throw new QuerywrightError("config", "The options must be an object.");
  const selected: Record<string, unknown> = {};
  const rest: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const isSelected = (names as readonly string[]).includes(name);
    const [isValid, expected] = (isSelected && RULES[name]) || [];
    if (isValid && !isValid(value)) throw new QuerywrightError("config", `\`${name}\` must be ${expected}.`);
    (isSelected ? selected : rest)[name] = value;
  }
  return [selected as Pick<T, K>, rest];
}

/** Like `splitOptions`, but any other option is an error. */
export function parseOptions<T extends object, K extends keyof T & string>(
  options: T,
  names: readonly K[],
): Pick<T, K> {
  const [selected, rest] = splitOptions(options, names);
  const [unknownName] = Object.keys(rest);
  if (unknownName)
    throw new QuerywrightError(
      "config",
      `\`${unknownName}\` is not an option here. Expected one of: ${names.join(", ")}.`,
    );
  return selected;
}

/** A tenant's setting that turned out undefined must not fall back to the parent's, or to none. */
export function rejectUndefined<T extends object>(options: T, names: (keyof T & string)[]): void {
  const name = names.find((name) => name in options && options[name] === undefined);
  if (name) throw new QuerywrightError("config", `\`${name}\` is undefined. Pass a value, or omit the option.`);
}
