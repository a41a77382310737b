// The buttons under an exchange, and the views that they open.
import { html, nothing, type PropertyValues } from "lit";
import { Bookmark, Check, Download, Eye, Funnel, RotateCw, ThumbsDown, ThumbsUp, X } from "lucide";
import { describeError } from "../thread/errors.ts";
import type { Exchange } from "../thread/exchange.ts";
import type { Thread } from "../thread/thread.ts";
import { type DownloadMode, downloadPages } from "./download.ts";
import { renderError } from "./error-notice.ts";
import { renderModelCalls } from "./model-calls.ts";
import { FEEDBACK_MS, LightDomElement, renderButton } from "./ui.ts";

/** A server lowers it to its own `maxRows`. */
const DOWNLOAD_PAGE_ROWS = 10_000;

export class Actions extends LightDomElement {
  static override properties = {
    state: {},
    resultId: {},
    last: {},
    locked: {},
    opened: { state: true },
    isSaved: { state: true },
    downloadedRowCount: { state: true },
  };
  declare thread: Thread;
  declare exchange: Exchange;
  declare last: boolean;
  declare locked: boolean;
  declare private opened?: "sent" | "skill";
  declare private isSaved?: boolean;
  /** Set while a download fetches pages. */
  declare private downloadedRowCount?: number;
  #downloadController?: AbortController;

  protected override willUpdate(changed: PropertyValues) {
    // The form's defaults describe the previous query.
    if (changed.has("resultId") && this.opened === "skill") this.opened = undefined;
  }

  override disconnectedCallback() {
    super.disconnectedCallback();
    queueMicrotask(() => this.isConnected || this.#downloadController?.abort());
  }

  async #toggleView(view: "sent" | "skill") {
    this.opened = this.opened === view ? undefined : view;
    await this.updateComplete;
    this.querySelector(".sent")?.scrollIntoView({ block: "nearest" });
  }

  #onSaved = () => {
    [this.opened, this.isSaved] = [undefined, true];
    this.querySelector<HTMLElement>("[aria-expanded=true]")?.focus();
    setTimeout(() => {
      this.isSaved = false;
    }, FEEDBACK_MS);
  };

  async #download(mode: DownloadMode) {
    const { exchange } = this;
    const { kind, question, result } = exchange.snapshot;
    this.#downloadController = new AbortController();
    const { signal } = this.#downloadController;
    const setProgress = (rowCount?: number) => {
      if (result?.truncated) this.downloadedRowCount = rowCount;
    };
    setProgress(0);
    exchange.update({ error: undefined });
    try {
      await downloadPages(
        exchange.streamPages(DOWNLOAD_PAGE_ROWS, signal),
        mode,
        kind === "question" ? question : "",
        setProgress,
      );
    } catch (error) {
      if (!signal.aborted) exchange.update({ error: describeError(error) });
    }
    if (this.querySelector(".progress :focus")) this.querySelector<HTMLElement>(".downloads button")?.focus();
    setProgress(undefined);
  }

  #renderDownloads() {
    const { getText } = this.display;
    const disabled = this.exchange.busy || this.downloadedRowCount !== undefined;
    const renderMode = (mode: DownloadMode) =>
      renderButton(getText(mode), Download, () => this.#download(mode), { disabled });
    return html`<span class="row downloads" role="group" aria-label=${getText("download")}>${renderMode("csv")}${renderMode("json")}</span>`;
  }

  #renderProgress(count: number) {
    const { getText } = this.display;
    return html`<p class="row hint progress"><span role="status">${getText("downloadProgress", { count })}</span>
      ${renderButton(getText("cancelDownload"), X, () => this.#downloadController?.abort())}</p>`;
  }

  #renderRating() {
    const { exchange } = this;
    const renderRating = (key: "goodAnswer" | "badAnswer", shapes: typeof ThumbsUp, rating: 1 | 5) =>
      renderButton(this.display.getText(key), shapes, () => exchange.rate(rating), {
        variant: "bare",
        pressed: exchange.rating === rating,
        disabled: exchange.busy,
      });
    return html`<span class="row rating">${renderRating("goodAnswer", ThumbsUp, 5)}${renderRating("badAnswer", ThumbsDown, 1)}</span>`;
  }

  protected override render() {
    const { thread, exchange, display, last, locked, opened, isSaved } = this;
    const { getText } = display;
    const { question, result, outcome, stages, busy, restoredTurn, snapshot } = exchange;
    const canSave = result && !exchange.isPinned;
    const canShowPrompts = !display.hideQuery && (outcome || stages.some(({ stage }) => stage === "generation"));
    // A rerun's trace is not the one that cached its query.
    const canRate = !restoredTurn && (exchange.answer || outcome?.status === "declined");
    return html`<div class="row actions">
        ${question && last ? renderButton(getText("askAgain"), RotateCw, () => exchange.ask(true), { disabled: locked }) : nothing}
        ${snapshot.canNarrow && last ? renderButton(getText("narrow"), Funnel, () => thread.narrow(), { disabled: locked }) : nothing}
        ${canSave ? renderButton(getText(isSaved ? "saved" : "saveAsSkill"), isSaved ? Check : Bookmark, () => this.#toggleView("skill"), { expanded: opened === "skill", disabled: busy }) : nothing}
        ${result ? this.#renderDownloads() : nothing}
        ${canShowPrompts ? renderButton(getText("whatWasSent"), Eye, () => this.#toggleView("sent"), { expanded: opened === "sent", disabled: busy }) : nothing}
        ${canRate ? this.#renderRating() : nothing}
      </div>
      ${this.downloadedRowCount === undefined ? nothing : this.#renderProgress(this.downloadedRowCount)}
      ${result && !exchange.editing ? renderError(exchange.error, display) : nothing}
      ${opened === "skill" && canSave ? html`<querywright-skill-form .display=${display} .thread=${thread} .exchange=${exchange} .onSaved=${this.#onSaved}></querywright-skill-form>` : nothing}
      ${opened === "sent" && canShowPrompts && !busy ? html`<div class="card padded sent">${renderModelCalls(stages, display)}</div>` : nothing}`;
  }
}
