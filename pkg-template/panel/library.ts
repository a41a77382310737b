// The lists of earlier conversations and of skills.
import { html, nothing, type PropertyValues } from "lit";
import { Play, Trash2 } from "lucide";
import type { Skill, Turn } from "../index.ts";
import { describeError, type TurnError } from "../thread/errors.ts";
import { PLACEHOLDER } from "../thread/thread.ts";
import type { Source } from "../thread/types.ts";
import { renderError } from "./error-notice.ts";
import { type HistoryEntry, listConversations } from "./history.ts";
import { getTurnTitle } from "./turn.ts";
import { createSubmitHandler, LightDomElement, renderButton, renderIcon } from "./ui.ts";

export type LibraryTab = "history" | "skills";

export class Library extends LightDomElement {
  static override properties = { source: {}, tab: {}, entries: { state: true }, error: { state: true } };
  declare source: Source;
  declare tab: LibraryTab;
  declare reopen: (entry: HistoryEntry) => void;
  declare runSkill: (skill: Skill, values: Record<string, string>) => void;
  declare private entries?: (HistoryEntry | Skill)[];
  declare private error?: TurnError;

  protected override willUpdate(changed: PropertyValues) {
    if (!changed.has("tab") && !changed.has("source")) return;
    this.entries = undefined;
    this.#loadEntries();
  }

  async #loadEntries(beforeLoad?: () => Promise<unknown>) {
    const { source, tab } = this;
    this.error = undefined;
    try {
      await beforeLoad?.();
      const entries = await (tab === "history" ? listConversations(source) : source.skills.list());
      if (tab === this.tab && source === this.source) this.entries = entries;
    } catch (error) {
      this.error = describeError(error);
    }
    this.querySelector("h2")?.focus();
  }

  #renderConversation(entry: HistoryEntry) {
    const { getText, historyFormat } = this.display;
    const renderTurn = ({ question, explanation, query, skill }: Turn) => {
      const summary = skill && !query ? getText("historySkill", { name: skill.name }) : explanation;
      return html`<span class="entry-turn">${getTurnTitle(question, this.display)}
        ${summary ? html`<span class="hint">${summary}</span>` : nothing}</span>`;
    };
    return html`<li><button type="button" class="entry" @click=${() => this.reopen(entry)}>
      ${entry.turns.map(renderTurn)}
      <span class="hint">${historyFormat.format(new Date(entry.lastUsedAt))}${entry.hasFailed ? ` · ${getText("historyUnanswered")}` : ""}</span>
    </button></li>`;
  }

  #renderSkill(skill: Skill) {
    const { getText } = this.display;
    const { name, question } = skill;
    const placeholders = new Set([...question.matchAll(PLACEHOLDER)].map(([, placeholder]) => placeholder));
    const deleteSkill = () =>
      confirm(getText("confirmDeleteSkill", { name })) && this.#loadEntries(() => this.source.skills.drop(name));
    return html`<li><form class="row skill" aria-label=${name} @submit=${createSubmitHandler((values) => this.runSkill(skill, values))}>
      <span class="grow"><strong>${name}</strong><br /><span class="hint">${question}</span></span>
      ${[...placeholders].map((placeholder) => html`<label>${placeholder} <input name=${placeholder} required autocomplete="off" /></label>`)}
      <button class="primary">${renderIcon(Play)}${getText("run")}</button>
      ${renderButton(getText("deleteSkill"), Trash2, deleteSkill, { variant: "bare" })}
    </form></li>`;
  }

  protected override render() {
    const { tab, entries, error, display } = this;
    const items = entries?.map((entry) =>
      "name" in entry ? this.#renderSkill(entry) : this.#renderConversation(entry),
    );
    return html`<h2 tabindex="-1">${display.getText(tab)}</h2>
      ${renderError(error, display)}
      ${items?.length ? html`<ul class="card">${items}</ul>` : html`<p class="hint">${items ? display.getText(`${tab}Empty`) : ""}</p>`}`;
  }
}
