// Base class and render helpers for the panel's elements.
import { html, LitElement, nothing, type PropertyDeclarations, svg } from "lit";
import type { IconNode } from "lucide";
import type { Display } from "./display.ts";

/** An element inside the panel. It has no shadow root of its own, so the panel's one style sheet reaches it. */
export class LightDomElement extends LitElement {
  static override properties: PropertyDeclarations = { display: {} };
  declare display: Display;

  protected override createRenderRoot() {
    return this;
  }
}

function renderShape([tag, attributes]: IconNode[number]) {
  if (tag === "circle") return svg`<circle cx=${attributes.cx} cy=${attributes.cy} r=${attributes.r} />`;
  if (tag === "line")
    return svg`<line x1=${attributes.x1} y1=${attributes.y1} x2=${attributes.x2} y2=${attributes.y2} />`;
  if (tag === "rect")
    return svg`<rect x=${attributes.x} y=${attributes.y} width=${attributes.width} height=${attributes.height} rx=${attributes.rx ?? 0} />`;
  return svg`<path d=${attributes.d} />`;
}

export const renderIcon = (shapes: IconNode) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">${shapes.map(renderShape)}</svg>`;

interface ButtonOptions {
  /** `bare` shows only the icon, and `compact` does so where the panel is narrow. */
  variant?: "primary" | "bare" | "compact";
  disabled?: boolean;
  pressed?: boolean;
  expanded?: boolean;
}

/** Uses `aria-disabled`, so that a button keeps keyboard focus when it becomes disabled. */
export function renderButton(label: string, shapes: IconNode, callback: () => unknown, options: ButtonOptions = {}) {
  const { variant = "", disabled, pressed, expanded } = options;
  return html`<button type="button" class=${variant} title=${variant === "bare" || variant === "compact" ? label : nothing}
    aria-disabled=${disabled ? "true" : nothing} aria-pressed=${pressed ?? nothing} aria-expanded=${expanded ?? nothing}
    @click=${() => disabled || callback()}>${renderIcon(shapes)}<span>${label}</span></button>`;
}

/** Renders backtick-delimited spans of `text` as `<code>`. */
export const renderInlineCode = (text: string) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

/** Returns a submit handler that passes the form's field values to `callback`. */
export const createSubmitHandler = (callback: (fields: Record<string, string>) => unknown) => (event: SubmitEvent) => {
  event.preventDefault();
  const fields = [...new FormData(event.target as HTMLFormElement)];
  callback(Object.fromEntries(fields.map(([name, value]) => [name, String(value)])));
};

/** How long a button shows that its action succeeded. */
export const FEEDBACK_MS = 2000;
