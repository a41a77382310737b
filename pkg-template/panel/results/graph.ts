import { html, nothing, type PropertyValues } from "lit";
import { styleMap } from "lit/directives/style-map.js";
import { Maximize, ZoomIn, ZoomOut } from "lucide";
import { renderButton } from "../ui.ts";
import { formatValue, getNodeCaption } from "./cells.ts";
import type { DrawnGraph } from "./draw-graph.ts";
import { CanvasElement, getSeriesColour, type Palette } from "./drawing.ts";
import type { Network } from "./network.ts";

const INDEX_DELTA_BY_KEY: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

export class Graph extends CanvasElement<DrawnGraph> {
  static override properties = { network: {}, selected: { state: true } };
  declare network: Network;
  /** An index into the nodes followed by the relationships. */
  declare private selected?: number;

  protected override willUpdate(changed: PropertyValues) {
    if (changed.has("network")) this.selected = undefined;
  }

  protected override updated(changed: PropertyValues) {
    if (changed.has("network")) this.redraw();
    else if (changed.has("selected")) this.drawn?.select(this.selected);
  }

  protected async load() {
    const { drawGraph } = await import("./draw-graph.ts");
    const selectElement = (index?: number) => {
      this.selected = index;
    };
    return (canvas: HTMLElement, palette: Palette) => drawGraph(canvas, this.network, palette, selectElement);
  }

  #onKey(event: KeyboardEvent) {
    const step = INDEX_DELTA_BY_KEY[event.key];
    if (!step) return;
    event.preventDefault();
    const total = this.network.nodes.length + this.network.relationships.length;
    this.selected = this.selected === undefined ? 0 : (this.selected + step + total) % total;
  }

  #renderDetails() {
    const { nodes, relationships } = this.network;
    const item = this.selected === undefined ? undefined : [...nodes, ...relationships][this.selected];
    if (!item) return nothing;
    const getCaption = (id: string) =>
      nodes.filter((node) => node.id === id).map(getNodeCaption)[0] || this.display.getText("unnamedNode");
    const [title, tag] =
      item.kind === "node"
        ? [getCaption(item.id), item.labels.join(":")]
        : [`${getCaption(item.from)} → ${getCaption(item.to)}`, item.type];
    const properties = Object.entries(item.properties).filter(([, value]) => value !== null);
    return html`<strong>${title}</strong> ${tag ? html`<span class="tag">${tag}</span>` : nothing}
      <dl>${properties.map(([name, value]) => html`<div><dt>${name}</dt><dd>${formatValue(value)}</dd></div>`)}</dl>`;
  }

  protected override render() {
    const { nodes, relationships, labels, types, onlyType, omitted } = this.network;
    const { getText } = this.display;
    const size = getText("graphSize", {
      nodes: getText("nodeCount", { count: nodes.length }),
      relationships: getText("relationshipCount", { count: relationships.length }),
    });
    const renderLegendItem = (label: string, index: number) =>
      html`<span class="key ${index < labels.length ? "" : "relationship"}"><i style=${styleMap({ background: getSeriesColour(index) })}></i>${label}</span>`;
    return html`
      <div class="row caption">
        ${labels.map(renderLegendItem)}
        ${onlyType ? html`<span class="key">→ ${onlyType}</span>` : types.map((type, index) => renderLegendItem(type, labels.length + index))}
        <span class="grow">${omitted ? getText("graphOmitted", { size, count: omitted }) : size}</span>
        <span class="row">
          ${renderButton(getText("zoomOut"), ZoomOut, () => this.drawn?.zoom(1 / 1.3), { variant: "bare" })}
          ${renderButton(getText("zoomIn"), ZoomIn, () => this.drawn?.zoom(1.3), { variant: "bare" })}
          ${renderButton(getText("fitToView"), Maximize, () => this.drawn?.fit(), { variant: "bare" })}
        </span>
      </div>
      <div class="canvas" tabindex="0" role="application" @keydown=${this.#onKey}
        style=${styleMap({ "--node-count": nodes.length })} aria-label=${getText("graph", { size })}></div>
      <div class="selection" role="status">${this.#renderDetails()}</div>
      ${this.renderStatus()}`;
  }
}
