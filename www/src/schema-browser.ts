// A database's tables, or its labels and relationships, to look through and to query.
import { html, nothing } from "lit";
import { Circle, type IconNode, KeyRound, MoveRight, Table2 } from "lucide";
import type { Schema } from "querywright";
import { createIcon, PageElement } from "./ui.ts";

interface Entry {
  name: string;
  icon: IconNode;
  /** Text displayed next to the name. */
  badge?: string;
  fields: { name: string; type: string; key?: boolean }[];
  query: string;
}

const FILTER_THRESHOLD = 8;

const toFields = (types: Record<string, string> = {}) => Object.entries(types).map(([name, type]) => ({ name, type }));

function listEntries({ tables = [], nodes = [], relationships = [] }: Schema): Entry[] {
  const quoteIdentifier = (name: string) => (/^\w+$/.test(name) ? name : `\`${name}\``);
  return [
    ...tables.map(({ name, view, columns, primaryKey, foreignKeys }) => ({
      name,
      icon: Table2,
      badge: view ? "view" : undefined,
      query: `SELECT *\nFROM "${name.replaceAll('"', '""')}"\nLIMIT 100`,
      fields: columns.map(({ name, type }) => {
        const target = foreignKeys?.find(({ columns }) => columns.includes(name))?.table;
        return { name, type: target ? `→ ${target}` : (type?.toLowerCase() ?? ""), key: primaryKey?.includes(name) };
      }),
    })),
    ...nodes.map((node) => ({
      name: node.label,
      icon: Circle,
      query: `MATCH (n:${quoteIdentifier(node.label)})\nRETURN n\nLIMIT 100`,
      fields: toFields(node.properties),
    })),
    ...relationships.map((relationship) => ({
      name: relationship.type,
      icon: MoveRight,
      query: `MATCH (a:${quoteIdentifier(relationship.from)})-[r:${quoteIdentifier(relationship.type)}]->(b:${quoteIdentifier(relationship.to)})\nRETURN a, r, b\nLIMIT 100`,
      fields: [{ name: `${relationship.from} → ${relationship.to}`, type: "" }, ...toFields(relationship.properties)],
    })),
  ];
}

export class SchemaBrowser extends PageElement {
  static override properties = { schema: {}, filter: { state: true } };
  declare schema: Schema;
  declare preview: (query: string) => void;
  declare private filter?: string;

  #renderEntry({ name, badge, fields, query, icon: shapes }: Entry, open: boolean) {
    return html`<details ?open=${open}>
      <summary>${createIcon(shapes)}<span class="clipped">${name}</span><span class="hint">${badge}</span></summary>
      <ul>
        ${fields.map(
          ({ name, type, key }) => html`<li>
            <span class="clipped" title=${name}>${name}</span>
            ${key ? html`${createIcon(KeyRound)}<span class="unseen">primary key</span>` : nothing}
            <span class="hint">${type.toLowerCase()}</span>
          </li>`,
        )}
        <li><button type="button" class="link" @click=${() => this.preview(query)}>Query ${name}</button></li>
      </ul>
    </details>`;
  }

  protected override render() {
    const entries = listEntries(this.schema);
    const filter = entries.length > FILTER_THRESHOLD ? (this.filter?.trim().toLowerCase() ?? "") : "";
    const matchingEntries = entries.filter((entry) =>
      [entry, ...entry.fields].some(({ name }) => name.toLowerCase().includes(filter)),
    );
    const setFilter = (event: Event) => {
      this.filter = (event.target as HTMLInputElement).value;
    };
    return html`
      ${entries.length > FILTER_THRESHOLD ? html`<input type="search" aria-label="Filter the schema" placeholder="Filter" .value=${this.filter ?? ""} @input=${setFilter} />` : nothing}
      ${matchingEntries.map((entry, index) => this.#renderEntry(entry, filter !== "" || index === 0))}`;
  }
}

customElements.define("schema-browser", SchemaBrowser);
