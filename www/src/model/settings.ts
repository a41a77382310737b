// Which model to ask, and how to reach it.
import { type AskOptions, anthropic, chromeAi, type Model, openai } from "querywright";

export const PROVIDERS = {
  openai: { title: "OpenAI", baseUrl: "https://api.openai.com/v1", model: "gpt-5.5" },
  anthropic: { title: "Anthropic", baseUrl: "https://api.anthropic.com/v1", model: "claude-sonnet-5" },
  compatible: { title: "OpenAI-compatible, such as Ollama", baseUrl: "http://localhost:11434/v1", model: "" },
  chrome: { title: "Chrome's built-in model", baseUrl: "", model: "Gemini Nano" },
};

export const EFFORTS = ["low", "medium", "high"];

export interface ModelSettings {
  provider: keyof typeof PROVIDERS;
  model: string;
  baseUrl: string;
  apiKey?: string;
  effort?: string;
  api?: "chat" | "responses";
  /** Whether this is the model of the server that serves the page, which adds the key itself. */
  served?: boolean;
}

function createModel({ provider, model, baseUrl, apiKey, effort, api }: ModelSettings): Model {
  if (provider === "chrome") return chromeAi();
  const options = { model, baseUrl, apiKey: apiKey || undefined, effort };
  return provider === "anthropic" ? anthropic(options) : openai({ ...options, api });
}

/** With no model, cached answers and pinned skills still work, and any other question calls `onNoModel`. */
export function createAskOptions(settings: ModelSettings | undefined, onNoModel: () => void): AskOptions {
  if (settings) return { model: createModel(settings) };
  return { onStage: (stage) => stage.stage === "error" && stage.data.code === "config" && onNoModel() };
}

/** Returns the provider's model names, or an empty list on failure, since a name can always be typed. */
export async function listModels({ provider, baseUrl, apiKey }: ModelSettings): Promise<string[]> {
  if (!apiKey && provider !== "compatible") return [];
  const headers: HeadersInit =
    provider === "anthropic"
      ? {
          "x-api-key": apiKey ?? "",
          "anthropic-version": "2023-06-01",
          "anthropic-dangerous-direct-browser-access": "true",
        }
      : { ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  try {
    const response = await fetch(`${baseUrl.replace(/\/+$/, "")}/models`, { headers, redirect: "error" });
    const { data }: { data: { id: string }[] } = await response.json();
    return data.map(({ id }) => id).sort();
  } catch {
    return [];
  }
}
