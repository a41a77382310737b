// A query to edit, checked as it is typed.
import { html, nothing, type PropertyValues } from "lit";
import { CircleCheck, CircleX, Play, TriangleAlert, WandSparkles, X } from "lucide";
import type { Diagnostic, DiagnosticCode, Verdict } from "../index.ts";
import { describeError } from "../thread/errors.ts";
import type { Display } from "./display.ts";
import { highlightQuery } from "./highlight.ts";
import { LightDomElement, renderButton, renderIcon, renderInlineCode } from "./ui.ts";

/** Debounce delay, so that a remote instance does not receive one request per keystroke. */
const CHECK_DEBOUNCE_MS = 150;

export const renderDiagnostics = (diagnostics: Diagnostic[], { getText, hideEditor }: Display) =>
  diagnostics.map(
    ({ severity, message, help }) => html`<p class="notice ${severity}">
      ${renderIcon(severity === "error" ? CircleX : TriangleAlert)}
      <span><span class="unseen">${getText(severity === "error" ? "severityError" : "severityWarning")}: </span>${renderInlineCode(message)}${help && !hideEditor ? html`<small>${renderInlineCode(help)}</small>` : nothing}</span>
    </p>`,
  );

export class Editor extends LightDomElement {
  static override properties = { query: {}, busy: {}, text: { state: true }, checked: { state: true } };
  /** The text to start from. */
  declare query: string;
  declare busy: boolean;
  declare check: (query: string) => Verdict | Promise<Verdict>;
  declare run: (query: string) => void;
  declare cancel: () => void;
  declare private text: string;
  declare private checked?: { text: string; verdict: Verdict };
  #timer?: ReturnType<typeof setTimeout>;

  protected override willUpdate(changed: PropertyValues) {
    if (changed.has("query")) this.text = this.query;
    if (!changed.has("text")) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#checkQuery(this.text), CHECK_DEBOUNCE_MS);
  }

  protected override firstUpdated() {
    this.querySelector("textarea")?.focus();
    this.scrollIntoView({ block: "nearest" });
  }

  override disconnectedCallback() {
    super.disconnectedCallback();
    clearTimeout(this.#timer);
  }

  async #checkQuery(text: string) {
    let verdict: Verdict = { ok: false, readOnly: false, diagnostics: [] };
    try {
      if (text.trim()) verdict = await this.check(text);
    } catch (error) {
      const { getText } = this.display;
      const { key, detail } = describeError(error);
      const message = `${getText("editorUnchecked")} ${getText(key, { detail })}`;
      verdict.diagnostics.push({ code: "unchecked" as DiagnosticCode, severity: "warning", message, start: 0, end: 0 });
    }
    if (text === this.text) this.checked = { text, verdict };
  }

  #runQuery() {
    if (this.text.trim() && !this.busy) this.run(this.text);
  }

  #onKey(event: KeyboardEvent) {
    if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) this.#runQuery();
    else if (event.key === "Escape" && !this.busy && !event.isComposing) this.cancel();
    else return;
    event.preventDefault();
  }

  #setText(text: string) {
    this.text = text;
    this.querySelector("textarea")?.focus();
  }

  protected override render() {
    const { getText } = this.display;
    const verdict = this.checked?.verdict;
    const currentVerdict = this.checked?.text === this.text ? verdict : undefined;
    const fixed = currentVerdict?.fixed;
    const hasErrors = currentVerdict?.diagnostics.some(({ severity }) => severity === "error") ?? false;
    return html`
      <div class="editor">
        <pre aria-hidden="true">${highlightQuery(this.text, currentVerdict?.diagnostics)}${"\n"}</pre>
        <textarea aria-label=${getText("query")} aria-invalid=${hasErrors} spellcheck="false" autocapitalize="off" autocomplete="off"
          placeholder=${getText("writeQuery")} .value=${this.text} @keydown=${this.#onKey}
          @input=${(event: InputEvent) => this.#setText((event.target as HTMLTextAreaElement).value)}></textarea>
      </div>
      <div class="verdict" role="status">
        ${renderDiagnostics(verdict?.diagnostics ?? [], this.display)}
        ${verdict?.ok ? html`<p class="notice good">${renderIcon(CircleCheck)}<span>${getText("editorValid")}</span></p>` : nothing}
      </div>
      <div class="row editor-actions">
        ${renderButton(getText("run"), Play, () => this.#runQuery(), { variant: "primary", disabled: this.busy || hasErrors || !this.text.trim() })}
        ${fixed && fixed !== this.text ? renderButton(getText("applyFix"), WandSparkles, () => this.#setText(fixed)) : nothing}
        ${renderButton(getText("discard"), X, () => this.cancel(), { disabled: this.busy })}
        <span class="hint">${getText("editorShortcut")}</span>
      </div>`;
  }
}
