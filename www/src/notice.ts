// A message above the panel.
import { html, nothing } from "lit";
import { CircleX, Info, X } from "lucide";
import { createIcon } from "./ui.ts";

export interface Notice {
  lines?: string[];
  error?: unknown;
  /** The completed fraction of an operation. At 0, the progress bar is indeterminate. */
  progress?: number;
  actions?: { label: string; act(): unknown }[];
}

export function renderNotice(notice: Notice | undefined, dismiss: () => void) {
  const { error, actions = [] } = notice ?? {};
  const lines = notice?.lines ?? [error instanceof Error ? error.message : String(error)];
  const content = html`<div class="notice ${error ? "error" : ""}">
    ${createIcon(error ? CircleX : Info)}
    <div class="lines">
      ${lines.map((line) => html`<p>${line}</p>`)}
      ${notice?.progress === undefined ? nothing : html`<progress aria-label="Progress" value=${notice.progress || nothing}></progress>`}
      ${actions.map(({ label, act }) => html`<button type="button" @click=${act}>${label}</button>`)}
    </div>
    <button type="button" class="bare" aria-label="Dismiss" @click=${dismiss}>${createIcon(X)}</button>
  </div>`;
  return html`<div class="notices" role="status">${notice ? content : nothing}</div>`;
}
