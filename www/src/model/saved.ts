// The playground's choice of model, and the one that its server offers.
import { loadPreference, savePreference } from "../preferences.ts";
import type { ModelSettings } from "./settings.ts";

export function loadSavedModel(): ModelSettings | undefined {
  const json = loadPreference("model", "sessionStorage") ?? loadPreference("model");
  return json ? JSON.parse(json) : undefined;
}

/** Settings that hold a key are kept for this tab only. */
export function saveModel(settings: ModelSettings): void {
  const json = JSON.stringify(settings);
  savePreference("model", settings.apiKey ? json : undefined, "sessionStorage");
  savePreference("model", settings.apiKey ? undefined : json);
}

/** Applies the saved name and effort to the server's model, unless the server now has another provider or none. */
export function resolveModel(saved?: ModelSettings, served?: ModelSettings): ModelSettings | undefined {
  if (!saved?.served) return saved ?? served;
  return served?.provider === saved.provider ? { ...served, model: saved.model, effort: saved.effort } : served;
}

/** A static host answers 404, or with the page itself. */
export async function fetchServedModel(): Promise<ModelSettings | undefined> {
  const response = await fetch("api/model");
  if (response.status === 404 || !response.headers.get("content-type")?.includes("json")) return undefined;
  const { provider, model, api, baseUrl, error } = await response.json();
  if (!response.ok) throw new Error(error?.message ?? `The server's model is not available (${response.status}).`);
  return { provider, model, api, baseUrl: new URL(baseUrl, location.href).href, served: true };
}
