import { html, type PropertyValues } from "lit";
import { styleMap } from "lit/directives/style-map.js";
import type { ChartPlan } from "./chart-plan.ts";
import { CanvasElement, type Palette } from "./drawing.ts";

const BAR_HEIGHT_PX = 30;

export class Chart extends CanvasElement<{ destroy(): void }> {
  static override properties = { plans: {}, selectedIndex: { state: true } };
  declare plans: ChartPlan[];
  declare defaultIndex: number;
  declare private selectedIndex?: number;

  get #selectedPlan() {
    return this.plans[this.selectedIndex ?? this.defaultIndex];
  }

  protected override updated(changed: PropertyValues) {
    if (changed.has("plans") || changed.has("selectedIndex")) this.redraw();
  }

  protected async load() {
    const { drawChart } = await import("./draw-chart.ts");
    return (canvas: HTMLElement, palette: Palette) =>
      drawChart(canvas, this.#selectedPlan as ChartPlan, palette, this.display.locale);
  }

  #selectPlan(event: Event) {
    this.selectedIndex = (event.target as HTMLSelectElement).selectedIndex;
  }

  protected override render() {
    if (!this.#selectedPlan) return undefined;
    const { getText } = this.display;
    const { kind, measure, by, labels, series } = this.#selectedPlan;
    const height =
      kind === "line" ? 260 : labels.length * series.length * BAR_HEIGHT_PX + (series.length > 1 ? 70 : 36);
    const options = this.plans.map(
      (plan) => html`<option .selected=${plan === this.#selectedPlan}>${plan.measure}</option>`,
    );
    return html`
      <p class="row caption">
        ${this.plans.length > 1 ? html`<select aria-label=${getText("chartColumn")} @change=${this.#selectPlan}>${options}</select>` : measure}
        ${getText("chartBy", { column: by })}
      </p>
      <div class="canvas" style=${styleMap({ height: `${height}px` })} role="img"
        aria-label=${getText(`${kind}Chart`, { measure, column: by })}></div>
      ${this.renderStatus()}`;
  }
}
