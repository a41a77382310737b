import { LitElement } from "lit";
import { createElement, type IconNode } from "lucide";

/** An element that the page's own style sheet reaches. */
export class PageElement extends LitElement {
  protected override createRenderRoot() {
    return this;
  }
}

export const createIcon = (shapes: IconNode) => createElement(shapes, { class: "icon", "aria-hidden": "true" });
