// A button that names the model, and the dialog that changes it.
import { html, nothing } from "lit";
import { guard } from "lit/directives/guard.js";
import { live } from "lit/directives/live.js";
import { Sparkles } from "lucide";
import { createIcon, PageElement } from "../ui.ts";
import { EFFORTS, listModels, type ModelSettings, PROVIDERS } from "./settings.ts";

type Provider = ModelSettings["provider"];

const SERVED = "served";
const createDefaultSettings = (provider: Provider): ModelSettings => ({
  provider,
  model: PROVIDERS[provider].model,
  baseUrl: PROVIDERS[provider].baseUrl,
});

export class ModelPicker extends PageElement {
  static override properties = { settings: {}, served: {}, draft: { state: true }, names: { state: true } };
  declare settings?: ModelSettings;
  /** The model that the page's server offers, if it does. */
  declare served?: ModelSettings;
  /** Text that explains where the API key is stored. */
  declare keyNote: string;
  declare choose: (settings: ModelSettings) => void;
  declare private draft?: ModelSettings;
  declare private names?: string[];

  async open() {
    this.draft = this.settings ?? createDefaultSettings("openai");
    await this.updateComplete;
    this.querySelector("dialog")?.showModal();
  }

  #closeDialog() {
    this.querySelector("dialog")?.close();
  }

  /** Resets the settings, so that an API key is never sent to another provider. */
  #setProvider(event: Event) {
    const { value } = event.target as HTMLSelectElement;
    this.draft = value === SERVED ? this.served : createDefaultSettings(value as Provider);
    this.names = undefined;
  }

  #renderFields(draft: ModelSettings) {
    const createFieldSetter = (field: keyof ModelSettings) => (event: Event) => {
      const value = (event.target as HTMLInputElement).value.trim() || undefined;
      this.draft = { ...draft, [field]: value, ...(field === "baseUrl" && { apiKey: undefined }) };
    };
    const loadModelNames = async () => {
      this.names = draft.served ? undefined : await listModels(draft);
    };
    const compatible = draft.provider === "compatible";
    const baseUrlField = html`<label>Base URL <input type="url" required pattern="https?://.+" .value=${draft.baseUrl ?? ""} @input=${createFieldSetter("baseUrl")} /></label>`;
    const key = html`<label>API key${compatible ? ", if it needs one" : ""}
        <input type="password" autocomplete="off" ?required=${!compatible} .value=${live(draft.apiKey ?? "")} @input=${createFieldSetter("apiKey")} />
      </label>
      <p class="hint">${this.keyNote}</p>`;
    return html`
      ${compatible ? baseUrlField : nothing}
      ${draft.served ? html`<p class="hint">The key stays on the server.</p>` : key}
      <div class="fields">
        <label>Model <input required pattern=".*\\S.*" list="model-names" spellcheck="false" .value=${draft.model ?? ""} @input=${createFieldSetter("model")} @focus=${loadModelNames} /></label>
        <label>Effort <select @change=${createFieldSetter("effort")}>
          ${[undefined, ...EFFORTS].map((effort) => html`<option value=${effort ?? ""} .selected=${effort === draft.effort}>${effort ?? "default"}</option>`)}
        </select></label>
      </div>
      <datalist id="model-names">${this.names?.map((name) => html`<option value=${name}></option>`)}</datalist>`;
  }

  #renderForm(draft: ModelSettings) {
    const availableProviders = Object.entries(PROVIDERS).filter(
      ([name]) => name !== "chrome" || "LanguageModel" in globalThis,
    );
    const renderOption = (value: string, title: string) =>
      html`<option value=${value} .selected=${value === (draft.served ? SERVED : draft.provider)}>${title}</option>`;
    return html`<form method="dialog" @submit=${() => this.choose(draft)}>
      <h2 id="model-title">Choose a model</h2>
      <p class="hint">It is sent your question and the names and types of the columns, never the values in them.</p>
      <label>Provider <select @change=${this.#setProvider}>
        ${this.served ? renderOption(SERVED, "This page's server") : nothing}
        ${availableProviders.map(([name, { title }]) => renderOption(name, title))}
      </select></label>
      ${draft.provider === "chrome" ? nothing : this.#renderFields(draft)}
      <div class="buttons">
        <button type="button" @click=${this.#closeDialog}>Cancel</button>
        <button class="primary">Use this model</button>
      </div>
    </form>`;
  }

  protected override render() {
    const { settings, draft } = this;
    const name =
      settings &&
      html`<span class="unseen">Model: </span>${[settings.model, settings.effort].filter(Boolean).join(" · ")}`;
    return html`
      <button type="button" class=${settings ? "" : "primary"} aria-haspopup="dialog" @click=${this.open}>
        ${guard([], () => createIcon(Sparkles))}<span class="clipped">${name ?? "Choose a model"}</span>
      </button>
      <dialog aria-labelledby="model-title">${draft ? this.#renderForm(draft) : nothing}</dialog>`;
  }
}

customElements.define("model-picker", ModelPicker);

declare global {
  interface HTMLElementTagNameMap {
    "model-picker": ModelPicker;
  }
}
