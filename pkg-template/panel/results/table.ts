import { html, nothing, type PropertyValues } from "lit";
import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight, ChevronsUpDown } from "lucide";
import type { Rows, Value } from "../../index.ts";
import { LightDomElement, renderButton, renderIcon } from "../ui.ts";
import { createColumnFormatter, isGraphValue, sortRows } from "./cells.ts";
import { isNumeric } from "./column-roles.ts";

const PAGE_SIZE = 10;
const MAX_CELL_LENGTH = 400;

export class Table extends LightDomElement {
  static override properties = { result: {}, isLoading: {}, page: { state: true }, order: { state: true } };
  /** Changes only when a page is appended. */
  declare result: Rows;
  declare isLoading: boolean;
  declare loadMore: () => Promise<void>;
  declare private page: number;
  declare private order?: { column: number; descending: boolean };
  #rows: Value[][] = [];
  #formatters: ((row: Value[]) => string)[] = [];

  protected override willUpdate(changed: PropertyValues) {
    const { result, display } = this;
    if (changed.has("result") || changed.has("display"))
      this.#formatters = result.columns.map((_, column) => createColumnFormatter(result, column, display));
    if (!changed.has("result") && !changed.has("order")) return;
    // Appended rows change every page of a sorted table.
    if (!this.hasUpdated || this.order || changed.has("order")) this.page = 0;
    this.#rows = this.order ? sortRows(this.result, this.order.column, this.order.descending) : this.result.rows;
  }

  #renderHeading(name: string, column: number) {
    const order = this.order?.column === column ? this.order : undefined;
    const toggleSort = () => {
      this.order = order?.descending ? undefined : { column, descending: order !== undefined };
    };
    return html`<th scope="col" class=${isNumeric(this.result, column) ? "numeric" : ""}
      aria-sort=${order ? (order.descending ? "descending" : "ascending") : nothing}>
      <button type="button" @click=${toggleSort}>
        ${name.trim() || this.display.getText("unnamedColumn", { number: column + 1 })}${renderIcon(order ? (order.descending ? ArrowDown : ArrowUp) : ChevronsUpDown)}
      </button>
    </th>`;
  }

  #renderCell(row: Value[], column: number) {
    const value = row[column] ?? null;
    const formatted = this.#formatters[column]?.(row) ?? "";
    const label = isGraphValue(value) && value.kind === "node" ? value.labels.join(":") : "";
    const classes = [
      isNumeric(this.result, column) && "numeric",
      value === null && "null",
      formatted.length > 32 && "long",
    ];
    const content =
      formatted.length > MAX_CELL_LENGTH
        ? html`<details><summary>${formatted.slice(0, 120)}…</summary>${formatted.slice(120)}</details>`
        : formatted;
    return html`<td class=${classes.filter(Boolean).join(" ")}>${content}${label ? html` <span class="tag">${label}</span>` : nothing}</td>`;
  }

  async #showNextPage() {
    const { page } = this;
    const start = (page + 1) * PAGE_SIZE;
    if (start >= this.#rows.length) {
      const isPageFull = start === this.#rows.length;
      await this.loadMore();
      // The appended rows have reached this element by the next frame.
      await new Promise(requestAnimationFrame);
      if (!isPageFull) return;
    }
    if (start < this.#rows.length && page === this.page) this.page++;
  }

  #renderPager(first: number) {
    const { getText } = this.display;
    const { truncated } = this.result;
    const count = this.#rows.length;
    const last = Math.min(first + PAGE_SIZE, count);
    const isAtEnd = last === count && (!truncated || this.isLoading || this.order !== undefined);
    return html`<div class="row pager">
      <span role="status">${getText(truncated ? "partialPageRange" : "pageRange", { first: first + 1, last, count })}</span>
      ${renderButton(getText("previousPage"), ChevronLeft, () => this.page--, { variant: "bare", disabled: first === 0 })}
      ${renderButton(getText("nextPage"), ChevronRight, () => this.#showNextPage(), { variant: "bare", disabled: isAtEnd })}
    </div>`;
  }

  protected override render() {
    const { columns, rows } = this.result;
    const first = this.page * PAGE_SIZE;
    const page = this.#rows.slice(first, first + PAGE_SIZE);
    const isSingleNumericRow =
      rows.length === 1 && !this.result.truncated && columns.every((_, column) => isNumeric(this.result, column));
    return html`
      <div class="scroller" tabindex="0" role="group" aria-label=${this.display.getText("result")}>
        <table class=${isSingleNumericRow ? "figure" : ""}>
          <thead><tr>${columns.map((name, column) => this.#renderHeading(name, column))}</tr></thead>
          <tbody>
            ${page.map((row) => html`<tr>${row.map((_, column) => this.#renderCell(row, column))}</tr>`)}
            ${rows.length === 0 ? html`<tr><td class="null" colspan=${columns.length || 1}>${this.display.getText("noRows")}</td></tr>` : nothing}
          </tbody>
        </table>
      </div>
      ${rows.length > PAGE_SIZE || this.result.truncated ? this.#renderPager(first) : nothing}`;
  }
}
