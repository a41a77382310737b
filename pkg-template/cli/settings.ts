// The settings that `querywright config` saves.
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { PROVIDERS, type Settings } from "./endpoint.ts";
import { parseObject, readText } from "./files.ts";

/** Each setting, with the flag that saves it. */
export const SETTINGS = {
  provider: "provider",
  baseUrl: "base-url",
  model: "model",
  keyEnv: "key-env",
  urlEnv: "url-env",
  modelEnv: "model-env",
} as const satisfies Record<keyof Settings, string>;

export const settingsPath =
  process.env.QUERYWRIGHT_CONFIG ||
  join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "querywright", "config.json");

/** Returns an error message if `value` is invalid. The message omits `value`, which may be an API key. */
export function validateSetting(name: string, value: unknown): string | undefined {
  if (!Object.hasOwn(SETTINGS, name)) return `is not a setting. The settings are ${Object.keys(SETTINGS).join(", ")}`;
  if (typeof value !== "string" || value === "") return "must be a non-empty string";
  if (name === "provider" && !PROVIDERS.some((provider) => provider === value))
    return `must be ${PROVIDERS.join(" or ")}`;
  // Keys such as gsk_a1B2… differ from variable names only by their mixed case.
  if (name.endsWith("Env") && !/^([A-Z_][A-Z\d_]*|[a-z_]+\d?)$/.test(value))
    return "takes the name of an environment variable, such as OPENAI_API_KEY, and never its value";
  if (name !== "baseUrl") return undefined;
  if (!/^https?:\/\//.test(value) || !URL.canParse(value)) return "must start with http:// or https://";
  const { username, password, search } = new URL(value);
  return username || password || search
    ? "must not contain a user, password or query, which could be a key"
    : undefined;
}

export async function readSettings(): Promise<Settings> {
  if (!existsSync(settingsPath)) return {};
  const settings = parseObject(await readText(settingsPath), settingsPath);
  for (const [name, value] of Object.entries(settings)) {
    const errorMessage = validateSetting(name, value);
    if (errorMessage) throw new Error(`In ${settingsPath}, "${name}" ${errorMessage}.`);
  }
  return settings;
}

export function writeSettings(settings: Settings): void {
  mkdirSync(dirname(settingsPath), { recursive: true });
  const temporaryPath = `${settingsPath}.${process.pid}`;
  writeFileSync(temporaryPath, `${JSON.stringify(settings, null, 2)}\n`);
  renameSync(temporaryPath, settingsPath);
}
