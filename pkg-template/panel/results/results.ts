// A result: its table, and its chart or graph where it suits one.
import { html, nothing, type PropertyValues } from "lit";
import { ChevronsDown, Scissors } from "lucide";
import type { Rows } from "../../index.ts";
import type { Exchange } from "../../thread/exchange.ts";
import { LightDomElement, renderButton, renderIcon } from "../ui.ts";
import { type ChartPlan, planCharts, selectDefaultPlan } from "./chart-plan.ts";
import { extractNetwork, type Network } from "./network.ts";

export class Results extends LightDomElement {
  static override properties = { result: {}, isLoading: {} };
  declare exchange: Exchange;
  /** Changes only when a page is appended. */
  declare result: Rows;
  declare isLoading: boolean;
  #network?: Network;
  #plans: ChartPlan[] = [];

  protected override willUpdate(changed: PropertyValues) {
    const { result, display } = this;
    if (changed.has("result")) this.#network = extractNetwork(result, this.exchange.query);
    // A chart of a truncated result would appear complete.
    if (changed.has("result") || changed.has("display"))
      this.#plans =
        display.views.includes("chart") && !this.#network && !result.truncated ? planCharts(result, display) : [];
  }

  protected override render() {
    const { exchange, result, display, isLoading } = this;
    const loadMore = () => exchange.loadMore();
    const capped = html`<p class="notice warning capped">${renderIcon(Scissors)}
      <span class="grow">${display.getText("capped", { count: result.rows.length })}</span>
      ${renderButton(display.getText("loadMore"), ChevronsDown, loadMore, { disabled: isLoading })}</p>`;
    const table = html`<querywright-table class="card" .display=${display} .result=${result} .isLoading=${isLoading}
      .loadMore=${loadMore}></querywright-table>`;
    const renderChart = () => html`<querywright-chart class="card" .display=${display} .plans=${this.#plans}
      .defaultIndex=${selectDefaultPlan(this.#plans, exchange.question, exchange.query)}></querywright-chart>`;
    return html`
      ${result.truncated ? capped : nothing}
      ${this.#network && display.views.includes("graph") ? html`<querywright-graph class="card" .display=${display} .network=${this.#network}></querywright-graph>` : nothing}
      <div class="pair">
        ${display.views.includes("table") ? table : nothing}
        ${this.#plans.length > 0 ? renderChart() : nothing}
      </div>`;
  }
}
