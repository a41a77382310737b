// The side panel: the current page's tables in SQLite, behind <querywright-panel>.
import { html, nothing } from "lit";
import { RefreshCw } from "lucide";
import { open, type Querywright } from "querywright";
import "querywright/panel";
import type { WorkerDatabase } from "querywright-playground/engines/in-worker";
import { createSqliteDatabase } from "querywright-playground/engines/sqlite";
import type { Conventions, TableOverrides, TablePreview } from "querywright-playground/import/types";
import { applyOverrides, getQueryNotes } from "querywright-playground/import-preview";
import "querywright-playground/model/picker";
import { createAskOptions, type ModelSettings } from "querywright-playground/model/settings";
import { type Notice, renderNotice } from "querywright-playground/notice";
import "querywright-playground/schema-browser";
import { createIcon, PageElement } from "querywright-playground/ui";
import { importPage, readPage } from "./page-tables.ts";
import type { Page } from "./scrape.ts";

interface LoadedPage {
  page: Page;
  conventions: Conventions;
  previews: TablePreview[];
  database: WorkerDatabase;
  instance: Querywright;
}

class SidePanel extends PageElement {
  static override properties = { opened: { state: true }, model: { state: true }, notice: { state: true } };
  declare private opened?: LoadedPage;
  declare private model?: ModelSettings;
  declare private notice?: Notice;
  /** Identifies the latest load, so that a slower earlier one is discarded. */
  #loadId = 0;

  protected override async firstUpdated() {
    this.#loadPage();
    // Unlike the default, this keeps the key from scripts that run in pages.
    await chrome.storage.local.setAccessLevel?.({ accessLevel: "TRUSTED_CONTEXTS" }).catch(() => {});
    ({ model: this.model } = await chrome.storage.local.get<{ model?: ModelSettings }>("model"));
    const { id } = await chrome.windows.getCurrent();
    chrome.runtime.onMessage.addListener(({ readWindow }) => {
      if (readWindow === id) this.#loadPage();
    });
  }

  /** Imports `scrapedPage`, or else the active tab. */
  async #loadPage(scrapedPage?: Page, conventions: Conventions = {}) {
    const loadId = ++this.#loadId;
    let database: WorkerDatabase | undefined;
    try {
      const page = scrapedPage ?? (await readPage());
      const { tables, previews } = await importPage(page, conventions);
      database = createSqliteDatabase(tables);
      await database.ready();
      const instance = await open({ database, namespace: new URL(page.url).host || "file" });
      if (loadId !== this.#loadId) {
        instance.close();
        database.close();
        return;
      }
      this.opened?.instance.close();
      this.opened?.database.close();
      this.opened = { page, conventions, previews, database, instance };
      this.notice = undefined;
    } catch (error) {
      database?.close();
      if (loadId === this.#loadId) this.notice = { error };
    }
  }

  #renderTables({ page, conventions, previews, instance }: LoadedPage) {
    const applyChanges = ({ id = "" }: TablePreview, changes: TableOverrides) =>
      this.#loadPage(page, applyOverrides(conventions, id, changes));
    const tableCount = instance.schema.tables?.length;
    const preview = (query: string) => this.querySelector("querywright-panel")?.edit(query);
    return html`<details class="tables">
      <summary class="clipped">${tableCount} ${tableCount === 1 ? "table" : "tables"} <span class="hint">from ${page.title || "this page"}</span></summary>
      <schema-browser .schema=${instance.schema} .preview=${preview}></schema-browser>
    </details>
    <import-preview .previews=${previews} .applyChanges=${applyChanges}></import-preview>`;
  }

  protected override render() {
    const choose = (model: ModelSettings) => {
      this.model = model;
      chrome.storage.local.set({ model });
    };
    const options = createAskOptions(this.model, () => this.querySelector("model-picker")?.open());
    const closePreview = () => {
      const preview = this.querySelector("import-preview");
      if (preview) preview.isOpen = false;
    };
    const dismiss = () => {
      this.notice = undefined;
    };
    return html`
      <header>
        <h1 class="unseen">Querywright for tables</h1>
        <button type="button" @click=${() => this.#loadPage()}>${createIcon(RefreshCw)}Read this page</button>
        <model-picker .settings=${this.model} .choose=${choose}
          .keyNote=${"The key is kept in this browser's profile, and goes only to the provider."}></model-picker>
      </header>
      <main>
        ${renderNotice(this.notice, dismiss)}
        ${this.opened ? this.#renderTables(this.opened) : nothing}
        <querywright-panel heading="Ask about this page" @answer=${closePreview} .source=${this.opened?.instance} .options=${options} .getNotes=${(query: string) => getQueryNotes(query, this.opened?.previews)}>
          <span slot="intro">Its tables are copied into a database in your browser. The model sees their titles and headings, never their cells.</span>
        </querywright-panel>
      </main>`;
  }
}

customElements.define("side-panel", SidePanel);
