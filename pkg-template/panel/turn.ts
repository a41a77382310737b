// Renders one exchange: the question, trace, query and result.
import { html, nothing } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { Check, Copy, Info, Pencil, Play } from "lucide";
import { describeError } from "../thread/errors.ts";
import { type Exchange, getTurnKind } from "../thread/exchange.ts";
import type { Thread } from "../thread/thread.ts";
import { renderChoices } from "./choices.ts";
import type { Display } from "./display.ts";
import { renderDiagnostics } from "./editor.ts";
import { renderError } from "./error-notice.ts";
import { highlightQuery } from "./highlight.ts";
import { renderTrace } from "./trace-view.ts";
import { FEEDBACK_MS, LightDomElement, renderButton, renderIcon } from "./ui.ts";

const LANGUAGE_LABELS = { sql: "SQL", cypher: "Cypher", gql: "GQL" };
const DECLINE_TEXT_KEYS = {
  write: "declinedWrite",
  unanswerable: "declinedUnanswerable",
  unclear: "declinedUnclear",
} as const;

export function getTurnTitle(question: string, { getText }: Display): string {
  const kind = getTurnKind(question);
  return kind === "question" ? question : getText(kind === "narrow" ? "narrowTitle" : "writtenQueryTitle");
}

export class Turn extends LightDomElement {
  static override properties = { state: {}, last: {}, locked: {}, getNotes: {}, isCopied: { state: true } };
  declare thread: Thread;
  declare exchange: Exchange;
  declare last: boolean;
  /** Whether any exchange in the thread is busy. */
  declare locked: boolean;
  declare getNotes?: (query: string) => string[];
  declare private isCopied?: boolean;
  #countdownTimer?: ReturnType<typeof setTimeout>;
  /** A question's first call shows no actions. A later one keeps them, so that the focused button stays. */
  #hasActions = false;

  protected override updated() {
    clearTimeout(this.#countdownTimer);
    const remainingMs = (this.exchange.snapshot.retryAt ?? 0) - Date.now();
    if (remainingMs > -1000) this.#countdownTimer = setTimeout(() => this.requestUpdate(), 250);
  }

  async #copyQuery(query: string) {
    try {
      await navigator.clipboard.writeText(query);
      this.isCopied = true;
      setTimeout(() => {
        this.isCopied = false;
      }, FEEDBACK_MS);
    } catch (error) {
      this.exchange.update({ error: describeError(error) });
    }
  }

  #stopEditing() {
    const { exchange } = this;
    if (!exchange.question && exchange.turnOrder === undefined) return this.thread.removeExchange(exchange);
    exchange.update({ editing: false, error: undefined });
    this.querySelector("h2")?.focus();
  }

  #renderQuery(isEditing: boolean) {
    const { exchange, display, locked, isCopied } = this;
    const { getText } = display;
    const { query, generatedQuery, result } = exchange;
    if (isEditing)
      return html`<querywright-editor class="card query" .display=${display} .query=${query ?? ""} .busy=${locked}
        .run=${(text: string) => exchange.run(text)} .check=${(text: string) => this.thread.source.check(text)}
        .cancel=${() => this.#stopEditing()}></querywright-editor>`;
    const needsRun = !result && exchange.canRun;
    const renderRunButton = (variant?: "primary") =>
      needsRun ? renderButton(getText("run"), Play, () => exchange.run(), { variant, disabled: locked }) : nothing;
    if (query === undefined || display.hideQuery) return renderRunButton("primary");
    return html`<div class="card query">
      <div class="row query-bar">
        <span class="grow">${generatedQuery ? LANGUAGE_LABELS[generatedQuery.language] : getText("query")}</span>
        ${renderRunButton()}
        ${renderButton(getText(isCopied ? "copied" : "copy"), isCopied ? Check : Copy, () => this.#copyQuery(query))}
        ${display.hideEditor ? nothing : renderButton(getText("edit"), Pencil, () => exchange.update({ editing: true }), { disabled: locked })}
      </div>
      <pre>${highlightQuery(query, generatedQuery?.warnings, generatedQuery && generatedQuery.language !== "sql")}</pre>
      ${generatedQuery?.sql ? html`<details><summary>${getText("ranAsSql")}</summary><pre>${highlightQuery(generatedQuery.sql)}</pre></details>` : nothing}
    </div>`;
  }

  #renderNotes() {
    const { query, result } = this.exchange;
    const notes = query && result ? this.getNotes?.(query) : undefined;
    if (!notes?.length) return nothing;
    return html`<p class="notice" role="note">${renderIcon(Info)}<span>${notes.join("\n")}</span></p>`;
  }

  protected override render() {
    const { thread, exchange, display, last, locked } = this;
    const { snapshot, busy, resultId } = exchange;
    const { question, outcome, explanation, result, error, warnings, choices } = snapshot;
    const isEditing = exchange.editing && !display.hideEditor;
    const declined = outcome?.status === "declined" ? outcome : undefined;
    const definitions = exchange.generatedQuery?.definitions;
    this.#hasActions ||= !busy;
    const results = html`<querywright-results .display=${display} .exchange=${exchange} .result=${result}
      .isLoading=${exchange.isLoadingPage}></querywright-results>`;
    const actions = html`<querywright-actions .display=${display} .thread=${thread} .exchange=${exchange} .state=${snapshot}
      .resultId=${resultId} .last=${last} .locked=${locked}></querywright-actions>`;
    return html`<article aria-busy=${busy}>
      <h2 tabindex="-1">${getTurnTitle(question, display)}</h2>
      ${renderTrace(exchange, display)}
      ${declined ? html`<p class="notice plain">${renderIcon(Info)}<span>${explanation}<small>${display.getText(DECLINE_TEXT_KEYS[declined.reason])}</small></span></p>` : nothing}
      ${choices.length > 0 && (last || exchange.restoredTurn) ? renderChoices(choices, display, locked, (selections) => exchange.choose(selections)) : nothing}
      ${this.#renderQuery(isEditing)}
      ${!result || exchange.editing ? renderError(error, display) : nothing}
      ${explanation && !declined ? html`<p class="explanation">${explanation}</p>` : nothing}
      ${definitions?.length ? html`<p class="hint">${display.getText("definitionsUsed", { names: definitions.join(", ") })}</p>` : nothing}
      ${isEditing ? nothing : renderDiagnostics(warnings, display)}
      ${this.#renderNotes()}
      ${result ? keyed(resultId, results) : nothing}
      ${this.#hasActions ? actions : nothing}
    </article>`;
  }
}
