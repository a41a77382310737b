// Shows what an import left out and the names that the model receives, and lets the user correct each table.
import { html, nothing } from "lit";
import { live } from "lit/directives/live.js";
import {
  type Column,
  type ColumnKind,
  type Conventions,
  HEAD_ROW_COUNT,
  type TableOverrides,
  type TablePreview,
} from "./import/types.ts";
import { PageElement } from "./ui.ts";

const KINDS: ColumnKind[] = ["text", "number", "date"];

const getKind = (type: Column["type"]) => (type.startsWith("DATE") ? "date" : type === "TEXT" ? "text" : "number");
const getValue = ({ target }: Event) => (target as HTMLSelectElement).value;

/** Returns `conventions` with `changes` merged into the overrides of the table `id`. */
export function applyOverrides(conventions: Conventions = {}, id: string, changes: TableOverrides): Conventions {
  const current = conventions.tables?.[id];
  const merged = {
    ...current,
    ...changes,
    kinds: { ...current?.kinds, ...changes.kinds },
    summaries: { ...current?.summaries, ...changes.summaries },
  };
  return { ...conventions, tables: { ...conventions.tables, [id]: merged } };
}

/** Returns the notes of the tables that `query` names, after the `fileNotes` that apply to all. */
export function getQueryNotes(query: string, previews: TablePreview[] = [], fileNotes: string[] = []): string[] {
  const words = new Set(query.toLowerCase().match(/[\p{L}\p{M}\p{N}_]+/gu));
  const tables = previews.filter(({ name }) => words.has(name));
  const tableNotes = tables.flatMap(({ name, notes }) =>
    tables.length > 1 ? notes.map((note) => `${name}: ${note}`) : notes,
  );
  return [...tableNotes, ...fileNotes];
}

const formatNoteCount = ({ length }: string[]) =>
  length === 0 ? "" : ` ·\u00a0${length}\u00a0${length === 1 ? "note" : "notes"}`;

export class ImportPreview extends PageElement {
  static override properties = { previews: {}, notes: {}, isOpen: {}, tableIndex: { state: true } };
  declare previews: TablePreview[];
  /** The notes that apply to every table. */
  declare notes?: string[];
  declare isOpen?: boolean;
  declare applyChanges: (preview: TablePreview, changes: TableOverrides) => void;
  declare private tableIndex?: number;

  #renderColumn(preview: TablePreview, { name, type, index }: TablePreview["columns"][number]) {
    if (index === undefined)
      return html`<th scope="col">${name}<br /><span class="hint">${type.toLowerCase()}</span></th>`;
    const selectKind = (event: Event) =>
      this.applyChanges(preview, { kinds: { [index]: getValue(event) as ColumnKind } });
    return html`<th scope="col">${name}<select aria-label="Type of ${name}" @change=${selectKind}>
      ${KINDS.map((kind) => html`<option .selected=${live(kind === getKind(type))}>${kind}</option>`)}
    </select></th>`;
  }

  #renderTable(preview: TablePreview) {
    const { name, columns, grid } = preview;
    const selectHeader = (event: Event) => this.applyChanges(preview, { headerIndex: Number(getValue(event)) });
    const headerSelect =
      grid?.headerIndex !== undefined &&
      html`<label>Header row <select @change=${selectHeader}>
      ${[-1, ...grid.rows.map(({ index }) => index).filter((index) => index < HEAD_ROW_COUNT)].map(
        (index) =>
          html`<option value=${index} .selected=${live(index === grid.headerIndex)}>${index < 0 ? "None" : `Row ${index + 1}`}</option>`,
      )}
    </select></label>`;
    const rows = grid?.rows.map(({ index, cells, isSummary, isBody }) => {
      const toggleSummary = () => this.applyChanges(preview, { summaries: { [index]: !isSummary } });
      return html`<tr class=${isSummary || !isBody ? "omitted" : ""}>
        <th scope="row">${index + 1}</th>
        <td>${isBody ? html`<input type="checkbox" aria-label="Leave out row ${index + 1}" .checked=${live(isSummary)} @change=${toggleSummary} />` : nothing}</td>
        ${columns.map((column) => html`<td>${cells[column.index ?? -1]}</td>`)}
      </tr>`;
    });
    return html`${headerSelect || nothing}
      <p class="hint">The model is sent the name “${name}”, and these column names and types. It is sent no cells.</p>
      <div class="grid" role="group" aria-label="Preview of ${name}" tabindex="0"><table>
        <thead><tr>
          ${grid ? html`<th scope="col">Row</th><th scope="col">Leave out</th>` : nothing}
          ${columns.map((column) => this.#renderColumn(preview, column))}
        </tr></thead>
        <tbody>${rows}</tbody>
      </table></div>`;
  }

  protected override render() {
    const preview = this.previews[this.tableIndex ?? 0] ?? this.previews[0];
    const selectTable = (event: Event) => {
      this.tableIndex = Number(getValue(event));
    };
    const syncOpenState = ({ target }: Event) => {
      this.isOpen = (target as HTMLDetailsElement).open;
    };
    const tableSelect = html`<label>Table <select @change=${selectTable}>
      ${this.previews.map((other, index) => html`<option value=${index} .selected=${live(other === preview)}>${other.name}${formatNoteCount(other.notes)}</option>`)}
    </select></label>`;
    const allNotes = [...this.previews.flatMap(({ notes }) => notes), ...(this.notes ?? [])];
    const notes = [...(preview?.notes ?? []), ...(this.notes ?? [])];
    const noteList = html`<div class="notes" role="note" aria-label="Import notes" tabindex="0">${notes.map((note) => html`<p>${note}</p>`)}</div>`;
    if (!preview) return nothing;
    return html`<details .open=${this.isOpen ?? false} @toggle=${syncOpenState}>
      <summary>Review names, types and summary rows<span class="hint">${formatNoteCount(allNotes)}</span></summary>
      ${this.isOpen ? [this.previews.length > 1 ? tableSelect : nothing, notes.length > 0 ? noteList : nothing, this.#renderTable(preview)] : nothing}
    </details>`;
  }
}

customElements.define("import-preview", ImportPreview);

declare global {
  interface HTMLElementTagNameMap {
    "import-preview": ImportPreview;
  }
}
