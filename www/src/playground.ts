// The page: a choice of data and model around <querywright-panel>.
import { html, nothing } from "lit";
import { Database, SunMoon, Trash2, Upload } from "lucide";
import { open, type Querywright } from "querywright";
import "querywright/panel";
import logo from "../logo.svg";
import { createUserDataset, type Dataset, sampleDatasets } from "./datasets.ts";
import type { WorkerDatabase } from "./engines/in-worker.ts";
import { importInWorker } from "./import/in-worker.ts";
import type { ImportSettings, TableOverrides, TablePreview } from "./import/types.ts";
import { applyOverrides, getQueryNotes } from "./import-preview.ts";
import { deleteImport, listImports, saveImport } from "./saved-imports.ts";
import "./model/picker.ts";
import { fetchServedModel, loadSavedModel, resolveModel, saveModel } from "./model/saved.ts";
import { createAskOptions, type ModelSettings } from "./model/settings.ts";
import { type Notice, renderNotice } from "./notice.ts";
import { loadPreference, savePreference } from "./preferences.ts";
import "./schema-browser.ts";
import { createIcon, PageElement } from "./ui.ts";

const ACCEPTED_EXTENSIONS = ".sqlite,.sqlite3,.db,.db3,.csv,.tsv,.txt,.xlsx,.xlsm,.parquet,.json,.jsonl,.ndjson";

function toggleTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
  savePreference("theme", style.colorScheme);
}

document.documentElement.style.colorScheme = loadPreference("theme") ?? "";

/** Deletes the history, cached queries and skills of `namespace`, whose questions may quote its values. */
async function forgetNamespace(namespace: string) {
  const instance = await open({ schema: "CREATE TABLE removed (id INTEGER)", dialect: "sqlite", namespace });
  await instance.forget().finally(() => instance.close());
}

class Playground extends PageElement {
  static override properties = Object.fromEntries(
    ["datasets", "chosen", "instance", "model", "served", "notice", "browsing", "dragging"].map((name) => [
      name,
      { state: true },
    ]),
  );
  declare private datasets: Dataset[];
  declare private chosen?: Dataset;
  declare private instance?: Querywright;
  declare private model?: ModelSettings;
  declare private served?: ModelSettings;
  declare private notice?: Notice;
  /** Whether the sidebar is shown on a narrow screen. */
  declare private browsing?: boolean;
  declare private dragging?: boolean;
  #database?: WorkerDatabase;
  #hasFetchedModel = false;
  #importController?: AbortController;

  constructor() {
    super();
    this.datasets = sampleDatasets;
    this.model = loadSavedModel();
    this.#findModel();
    this.#restoreDatasets();
  }

  async #restoreDatasets() {
    const title = loadPreference("dataset") ?? sampleDatasets[0]?.title;
    const sample = sampleDatasets.find((dataset) => dataset.title === title);
    if (sample) this.#startDataset(sample);
    // Without IndexedDB there is nothing to restore, and saving reports the failure.
    const restored = (await listImports().catch(() => [])).map(createUserDataset);
    this.datasets = [
      ...this.datasets,
      ...restored.filter(({ title }) => !this.datasets.some((other) => other.title === title)),
    ];
    const dataset = this.datasets.find((other) => other.title === title) ?? sampleDatasets[0];
    if (dataset && !this.chosen) this.#startDataset(dataset);
  }

  async #removeDataset(dataset: Dataset) {
    if (dataset === this.chosen && sampleDatasets[0]) this.#selectDataset(sampleDatasets[0]);
    try {
      await deleteImport(dataset.title);
      await forgetNamespace(dataset.namespace);
    } catch (error) {
      this.notice = { error };
    }
    this.datasets = this.datasets.filter((other) => other !== dataset);
  }

  #cancelImport() {
    this.#importController?.abort();
    this.notice = undefined;
    // Reverts a control whose change was not applied.
    this.querySelector("import-preview")?.requestUpdate();
  }

  #setPreviewOpen(isOpen: boolean) {
    const preview = this.querySelector("import-preview");
    if (preview) preview.isOpen = isOpen;
  }

  async #findModel() {
    try {
      this.served = await fetchServedModel();
      this.model = resolveModel(this.model, this.served);
    } catch (error) {
      this.notice = { error };
    }
    this.#hasFetchedModel = true;
    this.requestUpdate();
  }

  async #selectDataset(dataset: Dataset) {
    this.browsing = false;
    this.#cancelImport();
    if (dataset !== this.chosen || !this.instance) await this.#startDataset(dataset);
  }

  async #startDataset(dataset: Dataset) {
    this.querySelector("querywright-panel")?.cancel();
    this.instance?.close();
    this.#database?.close();
    const database = dataset.start();
    [this.#database, this.chosen, this.instance] = [database, dataset, undefined];
    savePreference("dataset", dataset.title);
    try {
      await database.ready();
      const instance = await open({ database, namespace: dataset.namespace, ...dataset.definitions });
      if (database === this.#database) this.instance = instance;
      else instance.close();
    } catch (error) {
      if (database === this.#database) this.notice = { error };
    }
  }

  async #importFiles(files: File[], settings: ImportSettings = {}) {
    if (files.length === 0) return;
    this.browsing = false;
    this.#importController?.abort();
    this.#importController = new AbortController();
    const { signal } = this.#importController;
    const lines = [`Reading ${files.map(({ name }) => name).join(", ")}…`];
    const actions = [{ label: "Cancel", act: () => this.#cancelImport() }];
    let isRunning = true;
    const showProgress = (progress: number) => {
      // Progress messages use their own channel, and may arrive after the result.
      if (isRunning && !signal.aborted) this.notice = { lines, progress, actions };
    };
    showProgress(0);
    try {
      const result = await importInWorker(files, settings, signal, showProgress).finally(() => {
        isRunning = false;
      });
      if ("problem" in result) {
        const actions = result.choices.map(({ label, conventions }) => ({
          label,
          act: () => this.#importFiles(files, conventions),
        }));
        this.notice = actions.length > 0 ? { lines: [result.problem], actions } : { error: result.problem };
        return;
      }
      const imported = { ...result, files, settings };
      const dataset = createUserDataset(imported);
      this.datasets = [...this.datasets.filter(({ title }) => title !== dataset.title), dataset];
      this.#setPreviewOpen(true);
      const saving = saveImport(dataset.title, imported).catch(() => {
        this.notice = {
          error: `${dataset.title} could not be saved in this browser, and will be gone after a reload.`,
        };
      });
      await Promise.all([saving, this.#selectDataset(dataset)]);
    } catch (error) {
      if (!signal.aborted) this.notice = { error };
    }
  }

  #renderPreview() {
    const { files = [], settings = {}, previews = [], notes = [] } = this.chosen?.imported ?? {};
    const applyChanges = ({ fileIndex, id = "" }: TablePreview, changes: TableOverrides) =>
      this.#importFiles(files, { ...settings, [fileIndex]: applyOverrides(settings[fileIndex], id, changes) });
    return html`<import-preview .previews=${previews} .notes=${notes} .applyChanges=${applyChanges}></import-preview>`;
  }

  #onDrag(event: DragEvent) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    this.dragging = event.type === "dragover";
    if (event.type === "drop") this.#importFiles([...event.dataTransfer.files]);
  }

  #onFiles(event: Event) {
    const input = event.target as HTMLInputElement;
    this.#importFiles([...(input.files ?? [])]);
    input.value = "";
  }

  #renderHeader() {
    const choose = (settings: ModelSettings) => {
      this.model = settings;
      saveModel(settings);
    };
    const toggleSidebar = () => {
      this.browsing = !this.browsing;
    };
    return html`<header>
      <h1><img src=${logo} alt="" width="24" height="24" /><span class="name">Querywright <span class="hint">Playground</span></span></h1>
      <button type="button" class="narrow-only" aria-expanded=${this.browsing ?? false} @click=${toggleSidebar}>${createIcon(Database)}Data</button>
      <model-picker .settings=${this.model} .served=${this.served} .choose=${choose}
        .keyNote=${"The key is kept in this tab until you close it, and goes only to the provider."}></model-picker>
      <button type="button" class="bare" aria-label="Switch between light and dark" @click=${toggleTheme}>${createIcon(SunMoon)}</button>
    </header>`;
  }

  #renderSidebar() {
    const preview = (query: string) => {
      this.browsing = false;
      this.querySelector("querywright-panel")?.edit(query);
    };
    const renderDataset = (dataset: Dataset) => html`<li>
      <button type="button" class="dataset" aria-current=${dataset === this.chosen} @click=${() => this.#selectDataset(dataset)}>
        ${createIcon(dataset.icon)}<span class="clipped">${dataset.title}<br /><span class="hint">${dataset.description}</span></span>
      </button>
      ${dataset.imported && html`<button type="button" class="bare" aria-label="Remove ${dataset.title}" @click=${() => this.#removeDataset(dataset)}>${createIcon(Trash2)}</button>`}
    </li>`;
    const loadingStatus = html`<p class="hint" role="status">${this.notice?.error ? "Not loaded." : "Starting the database…"}</p>`;
    return html`<aside aria-label="Data">
      <h2>Data</h2>
      <ul>${this.datasets.map(renderDataset)}</ul>
      <label class="drop">
        ${createIcon(Upload)}<span>Open or drop your own files<br /><span class="hint">SQLite, CSV, Excel, Parquet or JSON</span></span>
        <input type="file" class="unseen" multiple accept=${ACCEPTED_EXTENSIONS} @change=${this.#onFiles} />
      </label>
      <h2>Schema</h2>
      ${this.instance ? html`<schema-browser .schema=${this.instance.schema} .preview=${preview}></schema-browser>` : loadingStatus}
    </aside>`;
  }

  protected override render() {
    const options = createAskOptions(this.model, () => this.querySelector("model-picker")?.open());
    const { previews, notes } = this.chosen?.imported ?? {};
    const getNotes = (query: string) => getQueryNotes(query, previews, notes);
    const noModelIntro = html`<span slot="intro">Choose a model to ask in plain language. Without one, you can still write, check and run queries.</span>`;
    return html`<div class="page ${this.browsing ? "browsing" : ""} ${this.dragging ? "dragging" : ""}"
      @dragover=${this.#onDrag} @dragleave=${this.#onDrag} @drop=${this.#onDrag}>
      ${this.#renderHeader()}
      ${this.#renderSidebar()}
      <main>
        ${renderNotice(this.notice, () => this.#cancelImport())}
        ${this.#renderPreview()}
        <querywright-panel @answer=${() => this.#setPreviewOpen(false)} .source=${this.instance} .getNotes=${getNotes} .options=${options} .suggestions=${this.chosen?.suggestions ?? []}
          .heading=${this.instance ? `Ask about ${this.chosen?.subject}` : "Starting the database…"}>
          ${this.model || !this.#hasFetchedModel ? nothing : noModelIntro}
        </querywright-panel>
      </main>
    </div>`;
  }
}

customElements.define("querywright-playground", Playground);
