// The form that saves an exchange's question, and optionally its query, as a skill.
import { html, nothing } from "lit";
import { describeError, type TurnError } from "../thread/errors.ts";
import type { Exchange } from "../thread/exchange.ts";
import { PLACEHOLDER, type Thread } from "../thread/thread.ts";
import { renderError } from "./error-notice.ts";
import { createSubmitHandler, LightDomElement } from "./ui.ts";

export class SkillForm extends LightDomElement {
  static override properties = { error: { state: true }, isPinned: { state: true } };
  declare thread: Thread;
  declare exchange: Exchange;
  declare onSaved: () => void;
  declare private error?: TurnError | string;
  declare private isPinned?: boolean;

  protected override firstUpdated() {
    this.scrollIntoView({ block: "nearest" });
    this.querySelector("input")?.focus();
  }

  #save = async ({ name = "", question = "", pin }: Record<string, string>) => {
    const { getText } = this.display;
    const { skills } = this.thread.source;
    const query = pin && this.exchange.query;
    this.error = undefined;
    try {
      const placeholder = query && question.match(PLACEHOLDER)?.find((placeholder) => !query.includes(placeholder));
      if (await skills.get(name.trim())) {
        this.error = getText("skillNameInUse", { name: name.trim() });
        this.querySelector("input")?.focus();
      } else if (placeholder) {
        this.error = getText("skillUnusedPlaceholder", { placeholder });
      } else {
        await skills.save(name.trim(), question, query ? { query } : {});
        this.onSaved();
      }
    } catch (error) {
      this.error = describeError(error, "query");
    }
  };

  protected override render() {
    const { getText } = this.display;
    const { kind, question } = this.exchange.snapshot;
    const needsPin = !this.thread.isStandalone(this.exchange);
    const setPinned = (event: Event) => {
      this.isPinned = (event.target as HTMLInputElement).checked;
    };
    return html`<form class="card padded skill-form" @submit=${createSubmitHandler(this.#save)}>
      <label>${getText("skillName")} <input name="name" required pattern=".*\\S.*" autocomplete="off" /></label>
      <label>${getText("question")} <input name="question" required pattern=".*\\S.*" autocomplete="off" value=${kind === "question" ? question : ""} /></label>
      <p class="hint">${getText("skillHint")}</p>
      <label class="check"><input type="checkbox" name="pin" ?checked=${needsPin} @change=${setPinned} /> ${getText("skillPin")}</label>
      ${needsPin && this.isPinned === false ? html`<p class="notice warning" role="status">${getText("skillUnpinned")}</p>` : nothing}
      ${renderError(this.error, this.display)}
      <button class="primary">${getText("saveSkill")}</button>
    </form>`;
  }
}
