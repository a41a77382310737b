// Resolves the model endpoint. The precedence is flags, then environment variables, then saved settings.

export const PROVIDERS = ["openai", "anthropic"] as const;
export type Provider = (typeof PROVIDERS)[number];

export interface ModelSelection {
  provider?: Provider;
  baseUrl?: string;
  model?: string;
}

/** What `querywright config` saves. The `Env` fields name environment variables. */
export interface Settings extends ModelSelection {
  keyEnv?: string;
  urlEnv?: string;
  modelEnv?: string;
}

export interface Endpoint {
  provider: Provider;
  /** Ends with the API's version, as in `https://api.openai.com/v1`. */
  baseUrl: string;
  model: string;
  api?: "chat" | "responses";
  apiKey?: string;
}

const SERVICES = {
  openai: { prefix: "OPENAI", baseUrl: "https://api.openai.com/v1", model: "gpt-5.5" },
  anthropic: { prefix: "ANTHROPIC", baseUrl: "https://api.anthropic.com/v1", model: "claude-sonnet-5" },
};

function inferProvider(baseUrl: string | undefined, model: string | undefined, env: NodeJS.ProcessEnv): Provider {
  if (baseUrl) return baseUrl.startsWith("https://api.anthropic.com") ? "anthropic" : "openai";
  if (env.OPENAI_BASE_URL) return "openai";
  if (model?.startsWith("claude")) return "anthropic";
  return !env.OPENAI_API_KEY && (env.ANTHROPIC_API_KEY || env.ANTHROPIC_BASE_URL) ? "anthropic" : "openai";
}

/** Returns the model name if the server lists exactly one, as llama.cpp does. */
async function fetchSoleModelName(baseUrl: string, apiKey: string | undefined, modelEnv: string): Promise<string> {
  const headers: HeadersInit = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
  const modelList: { data?: { id: string }[] } = await fetch(`${baseUrl}/models`, {
    headers,
    signal: AbortSignal.timeout(10_000),
  })
    .then((response) => response.json())
    .catch(() => ({}));
  const [first, ...others] = modelList.data?.map(({ id }) => id) ?? [];
  if (first && others.length === 0) return first;
  const availableModels = first ? `It has ${[first, ...others].slice(0, 12).join(", ")}.` : "It did not list any.";
  throw new Error(`Set ${modelEnv} to the name of a model at ${new URL(baseUrl).origin}. ${availableModels}`);
}

/** Returns `undefined` if neither an API key nor a base URL is configured. */
export async function findEndpoint(
  env: NodeJS.ProcessEnv,
  flags: ModelSelection = {},
  saved: Settings = {},
): Promise<Endpoint | undefined> {
  const readVariable = (name: string | undefined) => (name ? env[name]?.trim() || undefined : undefined);
  const modelEnv = saved.modelEnv ?? "QUERYWRIGHT_MODEL";
  const model = flags.model ?? readVariable(modelEnv) ?? saved.model;
  const explicitUrl = flags.baseUrl ?? readVariable(saved.urlEnv);
  const provider = flags.provider ?? saved.provider ?? inferProvider(explicitUrl ?? saved.baseUrl, model, env);
  const service = SERVICES[provider];
  const url = flags.baseUrl ?? readVariable(saved.urlEnv ?? `${service.prefix}_BASE_URL`) ?? saved.baseUrl;
  const apiKey = readVariable(saved.keyEnv ?? `${service.prefix}_API_KEY`);

  let baseUrl = (url ?? service.baseUrl).replace(/\/+$/, "");
  if (!/^https?:\/\//.test(baseUrl) || !URL.canParse(baseUrl))
    throw new Error("The model's base URL must start with http:// or https://, as in http://localhost:11434/v1.");
  // Anthropic's own clients take ANTHROPIC_BASE_URL without the version.
  if (provider === "anthropic" && !baseUrl.endsWith("/v1")) baseUrl += "/v1";
  const isOfficialApi = baseUrl === service.baseUrl;
  if (isOfficialApi && !apiKey) return undefined;

  if (provider === "anthropic") return { provider, baseUrl, apiKey, model: model ?? service.model };
  if (isOfficialApi) return { provider, baseUrl, apiKey, model: model ?? service.model, api: "responses" };
  return {
    provider,
    baseUrl,
    apiKey,
    model: model ?? (await fetchSoleModelName(baseUrl, apiKey, modelEnv)),
    api: "chat",
  };
}
