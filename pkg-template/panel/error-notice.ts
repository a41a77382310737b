// An error in the words of the person asking, with the developer's message on request.
import { html, nothing, type PropertyValues } from "lit";
import { CircleX } from "lucide";
import type { TurnError } from "../thread/errors.ts";
import type { Display } from "./display.ts";
import { LightDomElement, renderIcon, renderInlineCode } from "./ui.ts";

export const renderError = (error: TurnError | string | undefined, display: Display) =>
  error ? html`<querywright-error .error=${error} .display=${display}></querywright-error>` : nothing;

export class ErrorNotice extends LightDomElement {
  static override properties = { error: {}, isExpanded: { state: true } };
  /** A string is shown as it is. */
  declare error: TurnError | string;
  declare private isExpanded?: boolean;

  protected override updated(changed: PropertyValues) {
    if (!changed.has("error")) return;
    this.scrollIntoView({ block: "nearest" });
    if (typeof this.error !== "string")
      this.dispatchEvent(new CustomEvent("failure", { detail: this.error, bubbles: true, composed: true }));
  }

  #getTexts(): { message: string; detail?: string } {
    if (typeof this.error === "string") return { message: this.error };
    const { getText, hideQuery } = this.display;
    const { key, detail } = this.error;
    if (hideQuery) return { message: getText(key === "errorOwnQuery" ? "errorDatabase" : key) };
    return { message: getText(key, { detail }), detail: key === "errorOwnQuery" ? undefined : detail };
  }

  protected override render() {
    const { message, detail } = this.#getTexts();
    const onToggle = (event: ToggleEvent) => {
      this.isExpanded = event.newState === "open";
    };
    const details = html`<details @toggle=${onToggle}><summary>${this.display.getText("errorDetails")}</summary>
      ${this.isExpanded ? html`<p>${renderInlineCode(detail ?? "")}</p>` : nothing}</details>`;
    return html`<div class="notice error">${renderIcon(CircleX)}
      <div><p role="alert">${renderInlineCode(message)}</p>${detail ? details : nothing}</div></div>`;
  }
}
