// Models behind an HTTP endpoint. The wire formats are the core's; this module holds the URL and the API key.
import { QuerywrightError } from "../error.ts";
import type { Api } from "../generated/core.js";
import { parseOptions } from "../options.ts";
import { hasCacheBreakpoints } from "./caching.ts";
import type { HttpModel } from "./types.ts";

export interface ProviderOptions {
  model: string;
  /** A function is read at each call. On the provider's own server, the default is its usual environment variable. */
  apiKey?: string | (() => string | undefined | Promise<string | undefined>);
  baseUrl?: string;
  /** How hard a reasoning model thinks, in the provider's words: "low", "medium", "high"... */
  effort?: string;
  /** The maximum number of tokens in a reply, thinking included. */
  maxTokens?: number;
  headers?: Record<string, string>;
  fetch?: typeof fetch;
}

interface Provider {
  defaultBaseUrl: string;
  keyVariable: string;
  api(official: boolean): Api;
  path(base: string, api: Api): string;
  headers(key: string | undefined): Record<string, string>;
}

const createConfigError = (message: string) => new QuerywrightError("config", message);

function createHttpModel(provider: Provider, options: ProviderOptions): HttpModel {
  const { model, apiKey, baseUrl = provider.defaultBaseUrl, effort, maxTokens, headers = {}, fetch } = options;
  if (typeof model !== "string" || !model.trim()) throw createConfigError("`model` must be the model's name.");
  if (effort !== undefined && typeof effort !== "string")
    throw createConfigError('`effort` must be a string, such as "low".');
  if (maxTokens !== undefined && !(Number.isInteger(maxTokens) && maxTokens > 0 && maxTokens < 2 ** 31))
    throw createConfigError("`maxTokens` must be a positive integer.");
  const pageUrl = globalThis.location?.href;
  const url = URL.canParse(baseUrl, pageUrl) ? new URL(baseUrl, pageUrl) : undefined;
  if (!url?.protocol.startsWith("http"))
    throw createConfigError('`baseUrl` must be an http or https address, such as "http://localhost:11434/v1".');
  const official = url.origin === new URL(provider.defaultBaseUrl).origin;
  const api = provider.api(official);
  url.pathname = provider.path(url.pathname.replace(/(\/chat\/completions|\/responses|\/messages)?\/*$/, ""), api);
  const id = [api, url.origin + url.pathname, model, effort].join(" ");

  async function endpoint(): ReturnType<HttpModel["endpoint"]> {
    const explicitKey = typeof apiKey === "function" ? await apiKey() : apiKey;
    // The environment's key belongs to the provider, and goes to no other server.
    const rawKey: unknown = explicitKey ?? (official ? globalThis.process?.env?.[provider.keyVariable] : undefined);
    const key = (typeof rawKey === "string" && rawKey.trim()) || undefined;
    const isSecret = ([name]: [string, string]) => /auth|key|token|secret/i.test(name);
    const headerSecrets = Object.entries(headers)
      .filter(isSecret)
      .map(([, value]) => String(value).replace(/^Bearer /, ""));
    if (!key && official && headerSecrets.length === 0)
      throw createConfigError(`There is no API key. Pass \`apiKey\`, or set ${provider.keyVariable}.`);
    try {
      const requestHeaders = new Headers({ "content-type": "application/json", ...provider.headers(key) });
      for (const [name, value] of Object.entries(headers)) requestHeaders.set(name, value);
      return {
        url: String(url),
        headers: requestHeaders,
        secrets: [key ?? "", ...headerSecrets].filter((secret) => secret.length >= 6),
        fetch,
      };
    } catch {
      // The runtime's own message would quote the key.
      throw createConfigError("`apiKey` or `headers` has a character that is invalid in an HTTP header.");
    }
  }

  const spec = { api, name: model, id, origin: url.origin, official, effort, maxTokens };
  return { spec: { ...spec, hasCacheBreakpoints: hasCacheBreakpoints(model) }, endpoint };
}

const OPTIONS = ["model", "apiKey", "baseUrl", "effort", "maxTokens", "headers", "fetch"] as const;

/** OpenAI, and every server compatible with it. `api` defaults to "responses" on OpenAI's own, else to "chat". */
export function openai(options: ProviderOptions & { api?: "chat" | "responses" }): HttpModel {
  const { api, ...rest } = validateOptionNames(options, [...OPTIONS, "api"]);
  if (api !== undefined && api !== "chat" && api !== "responses")
    throw createConfigError('`api` must be "chat" or "responses".');
  return createHttpModel(
    {
      defaultBaseUrl: "https://api.openai.com/v1",
      keyVariable: "OPENAI_API_KEY",
      api: (official) => api ?? (official ? "responses" : "chat"),
      path: (base, selectedApi) => `${base}/${selectedApi === "chat" ? "chat/completions" : "responses"}`,
      headers: (key): Record<string, string> => (key ? { authorization: `Bearer ${key}` } : {}),
    },
    rest,
  );
}

export function anthropic(options: ProviderOptions): HttpModel {
  return createHttpModel(
    {
      defaultBaseUrl: "https://api.anthropic.com",
      keyVariable: "ANTHROPIC_API_KEY",
      api: () => "anthropic",
      // Anthropic's SDK takes a base without /v1, and most others take one with it.
      path: (base) => `${base.replace(/\/v1$/, "")}/v1/messages`,
      headers: (key) => ({
        "anthropic-version": "2023-06-01",
        "anthropic-dangerous-direct-browser-access": "true",
        ...(key && { "x-api-key": key }),
      }),
    },
    validateOptionNames(options, OPTIONS),
  );
}

/** Here `model` is a name, so it must not be checked as the instance's option of that name is. */
function validateOptionNames<T extends ProviderOptions>(options: T, names: readonly (keyof T & string)[]): T {
  parseOptions({ ...options, model: undefined }, names);
  return options;
}
