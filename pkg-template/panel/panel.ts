// The panel: a toolbar, the thread of exchanges and the question box.
import { html, LitElement, nothing, type PropertyValues } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { ArrowRight, ArrowUp, Bookmark, Code, History, Plus, Square } from "lucide";
import type { AskOptions, Skill } from "../index.ts";
import type { Exchange } from "../thread/exchange.ts";
import { createConversationId, Thread } from "../thread/thread.ts";
import type { AnswerDetail, Source } from "../thread/types.ts";
import { DISPLAY_PROPERTIES, Display } from "./display.ts";
import { renderError } from "./error-notice.ts";
import type { HistoryEntry } from "./history.ts";
import type { LibraryTab } from "./library.ts";
import { baseStyles } from "./styles/base.ts";
import { frameStyles } from "./styles/frame.ts";
import { turnStyles } from "./styles/turn.ts";
import type { PanelText } from "./text.ts";
import type { PanelMembers } from "./types.ts";
import { renderButton, renderIcon } from "./ui.ts";

/** One sentence for a screen reader. An error announces itself. */
function summarizeExchange({ snapshot, userSteps }: Exchange, { getText }: Display): string {
  const { status, error, result, explanation = "" } = snapshot;
  if (error) return "";
  if (userSteps.at(-1)?.kind === "cancel") return getText("stepCancelled");
  if (result) return `${getText("rowCount", { count: result.rows.length })}. ${explanation}`;
  return status === "declined" ? `${getText("stepDeclined")}. ${explanation}` : getText("readyToReview");
}

export class Panel extends LitElement implements PanelMembers {
  static override styles = [baseStyles, frameStyles, turnStyles];
  static override properties = {
    source: { attribute: false },
    options: { attribute: false },
    suggestions: { type: Array },
    conversation: {},
    review: { type: Boolean, reflect: true },
    heading: {},
    views: {},
    getNotes: { attribute: false },
    hideQuery: { type: Boolean, attribute: "hide-query" },
    hideEditor: { type: Boolean, attribute: "hide-editor" },
    formatCell: { attribute: false },
    locale: {},
    timeZone: { attribute: "time-zone" },
    text: { type: Object },
  };

  declare source?: Source;
  declare options: AskOptions;
  declare suggestions: string[];
  declare conversation?: string;
  declare review: boolean;
  declare heading: string;
  declare views: string;
  declare getNotes?: PanelMembers["getNotes"];
  declare hideQuery: boolean;
  declare hideEditor: boolean;
  declare formatCell?: PanelMembers["formatCell"];
  declare locale?: string;
  declare timeZone?: string;
  declare text: PanelText;

  /** Absent while there is no `source`. */
  #thread?: Thread;
  #display = new Display();
  #generatedId?: string;
  #tab?: LibraryTab;
  #announcement = "";
  /** The exchange that was last scrolled to for being new or busy. */
  #activeExchange?: Exchange;

  constructor() {
    super();
    this.options = {};
    this.suggestions = [];
    this.review = false;
    this.heading = "";
    this.views = "table chart graph";
    this.hideQuery = false;
    this.hideEditor = false;
    this.text = {};
  }

  async ask(question: string): Promise<void> {
    if (question.trim()) await this.#prepareThread().ask(question);
  }

  edit(query = ""): void {
    if (this.hideQuery || this.hideEditor)
      throw new Error("`edit` is unavailable while `hideQuery` or `hideEditor` is set.");
    const exchange = this.#prepareThread().addExchange("");
    exchange.update({ query, editing: true });
    this.#scrollToExchange(exchange);
  }

  cancel(): void {
    this.#thread?.cancel();
  }

  reset(): void {
    this.#generatedId = createConversationId();
    this.#showConversation(this.#generatedId);
  }

  override focus(options?: FocusOptions): void {
    this.#findElement(".composer textarea")?.focus(options);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    // Frameworks move an element by removing it and putting it back.
    queueMicrotask(() => this.isConnected || this.cancel());
  }

  protected override willUpdate(changed: PropertyValues): void {
    if (DISPLAY_PROPERTIES.some((name) => changed.has(name))) this.#display = new Display(this);
    this.#syncConversation();
    const busyExchange = this.#thread?.exchanges.findLast(({ busy }) => busy);
    if (busyExchange && busyExchange !== this.#activeExchange) {
      this.#announcement = "";
      this.#scrollToExchange(busyExchange);
    }
    this.#activeExchange = busyExchange;
  }

  get #busy() {
    return this.#thread?.busy ?? false;
  }

  #findElement(selector: string) {
    return this.shadowRoot?.querySelector<HTMLElement>(selector);
  }

  #showConversation(conversation: string) {
    this.cancel();
    this.conversation = conversation;
    this.#thread =
      this.source &&
      new Thread(this.source, conversation, {
        getOptions: () => ({ ...this.options, review: this.review }),
        onChange: () => this.#onThreadChange(),
        onFinish: (exchange, detail) => this.#onFinish(exchange, detail),
      });
    this.#openTab(undefined);
  }

  /** Applies a `source` or `conversation` that the host has set. */
  #syncConversation() {
    const thread = this.#thread;
    if (this.source === thread?.source && (!thread || this.conversation === thread.conversation)) return;
    // A host-assigned conversation id persists when `source` changes.
    const hostId = this.conversation === this.#generatedId ? undefined : this.conversation;
    if (hostId) this.#restoreConversation(hostId);
    else this.reset();
  }

  /** Resolves to the last exchange, unless another conversation has been opened meanwhile. */
  async #restoreConversation(conversation: string) {
    this.#showConversation(conversation);
    const thread = this.#thread;
    await thread?.restore();
    const exchange = thread === this.#thread ? thread?.exchanges.at(-1) : undefined;
    this.#scrollToExchange(exchange);
    return exchange;
  }

  /** Renders the change, and refocuses the panel if that removed the focused control. */
  async #onThreadChange() {
    const focused = this.shadowRoot?.activeElement;
    await this.#waitUntilRendered();
    if (focused?.isConnected === false && this.ownerDocument.activeElement === this.ownerDocument.body)
      this.focus({ preventScroll: true });
  }

  #onFinish(exchange: Exchange, detail?: AnswerDetail) {
    if (exchange.context !== this.#thread) return;
    this.#announcement = summarizeExchange(exchange, this.#display);
    // An error scrolls itself into view.
    if (!exchange.error) this.#scrollToExchange(exchange);
    if (detail) this.dispatchEvent(new CustomEvent("answer", { detail, bubbles: true, composed: true }));
  }

  /** Shows the thread, and returns it. */
  #prepareThread(): Thread {
    this.#syncConversation();
    if (!this.#thread) throw new Error("Set the panel's `source` to what `open` or `connect` returns.");
    this.#openTab(undefined);
    return this.#thread;
  }

  async #waitUntilRendered() {
    this.requestUpdate();
    await this.updateComplete;
    // Child elements have rendered by the next frame.
    await new Promise(requestAnimationFrame);
  }

  async #scrollToExchange(exchange?: Exchange) {
    await this.#waitUntilRendered();
    const turn = exchange && !exchange.error && this.#findElement(`querywright-turn[data-id="${exchange.id}"]`);
    if (turn) this.#findElement(".thread")?.scrollTo({ top: turn.offsetTop + turn.clientTop });
  }

  #openTab(tab: LibraryTab | undefined) {
    this.#tab = tab;
    this.requestUpdate();
  }

  #reopenConversation = async ({ conversation, turns: [turn] }: HistoryEntry) => {
    this.focus();
    if (conversation !== undefined) {
      this.#generatedId = conversation;
      const exchange = await this.#restoreConversation(conversation);
      if (!this.review && exchange?.restoredTurn) exchange.run();
    } else if (turn) {
      this.reset();
      const exchange = this.#prepareThread().addExchange(turn.question);
      exchange.skill = turn.skill;
      exchange.ask();
    }
  };

  #runSkill = (skill: Skill, values: Record<string, string>) => {
    this.reset();
    this.#prepareThread().runSkill(skill, values);
  };

  #onSubmitClick(event: MouseEvent) {
    // The first click of a double-click has already turned Ask into Cancel, or Cancel into Ask.
    if (event.detail > 1) this.focus();
    else if (this.#busy) this.cancel();
    else this.#submitQuestion();
  }

  #submitQuestion() {
    const textarea = this.#findElement(".composer textarea") as HTMLTextAreaElement;
    textarea.focus();
    if (this.#busy || !this.source || !textarea.value.trim()) return;
    this.ask(textarea.value);
    textarea.value = "";
  }

  #onEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    this.#submitQuestion();
  }

  #onEscape(event: KeyboardEvent) {
    if (event.key !== "Escape" || event.defaultPrevented || event.isComposing || !(this.#tab || this.#busy)) return;
    event.preventDefault();
    if (!this.#tab) return this.cancel();
    this.#findElement(".toolbar [aria-expanded=true]")?.focus();
    this.#openTab(undefined);
  }

  protected override createRenderRoot() {
    const root = super.createRenderRoot();
    root.addEventListener("keydown", (event) => this.#onEscape(event as KeyboardEvent));
    return root;
  }

  #renderToolbar() {
    const { getText, hideQuery, hideEditor } = this.#display;
    const buttonOptions = { variant: "compact", disabled: !this.source } as const;
    const renderTab = (name: LibraryTab, shapes: typeof History) =>
      renderButton(getText(name), shapes, () => this.#openTab(this.#tab === name ? undefined : name), {
        ...buttonOptions,
        expanded: this.#tab === name,
      });
    const startConversation = () => {
      this.reset();
      this.focus();
    };
    const setReview = (event: Event) => {
      this.review = (event.target as HTMLInputElement).checked;
    };
    return html`<div class="row toolbar">
      ${renderButton(getText("newConversation"), Plus, startConversation, buttonOptions)}${renderTab("history", History)}${renderTab("skills", Bookmark)}
      ${hideEditor ? nothing : renderButton(getText("writeQuery"), Code, () => this.edit(), { ...buttonOptions, disabled: !this.source || this.#busy })}
      ${hideQuery ? nothing : html`<label class="check"><input type="checkbox" .checked=${this.review} @change=${setReview} /> ${getText("reviewQueries")}</label>`}
    </div>`;
  }

  #renderWelcome() {
    const { getText, hideEditor } = this.#display;
    const renderSuggestion = (question: string) =>
      renderButton(question, ArrowRight, () => this.ask(question), { disabled: !this.source });
    return html`<div class="welcome">
      <h2>${this.heading || getText("heading")}</h2>
      <p><slot name="intro">${getText(hideEditor ? "introWithoutEditor" : "intro")}</slot></p>
      <div class="suggestions">${this.suggestions.map(renderSuggestion)}</div>
    </div>`;
  }

  protected override render() {
    const [thread, display, busy] = [this.#thread, this.#display, this.#busy];
    const { getText } = display;
    const exchanges = thread?.exchanges ?? [];
    const renderTurn = (exchange: Exchange) =>
      html`<querywright-turn data-id=${exchange.id} .display=${display} .getNotes=${this.getNotes} .thread=${thread} .exchange=${exchange}
        .state=${exchange.snapshot} .last=${exchange === exchanges.at(-1)} .locked=${busy}></querywright-turn>`;
    const library = html`<querywright-library class="drawer" .display=${display} .source=${this.source} .tab=${this.#tab}
      .reopen=${this.#reopenConversation} .runSkill=${this.#runSkill}></querywright-library>`;
    const label = getText(busy ? "cancel" : "ask");
    const isFollowUp = exchanges.some(({ question, turnOrder }) => question || turnOrder);
    return html`
      ${this.#renderToolbar()}
      ${this.#tab ? library : nothing}
      <div class="thread" ?hidden=${this.#tab} tabindex="0" role="group" aria-label=${getText("conversation")}>
        ${renderError(thread?.error, display)}
        ${exchanges.length > 0 ? repeat(exchanges, ({ id }) => id, renderTurn) : this.#renderWelcome()}
      </div>
      <div class="footer">
        <div class="composer">
          <textarea rows="1" aria-label=${getText("question")} enterkeyhint="send" @keydown=${this.#onEnter}
            placeholder=${getText(isFollowUp ? "followUpPlaceholder" : "askPlaceholder")}></textarea>
          <button type="button" class="primary bare" title=${label} aria-disabled=${this.source ? nothing : "true"}
            @click=${this.#onSubmitClick}>${renderIcon(busy ? Square : ArrowUp)}<span>${label}</span></button>
        </div>
      </div>
      <p class="unseen" role="status">${this.#announcement}</p>`;
  }
}
