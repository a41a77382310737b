// Importing this defines <querywright-panel>.

import type { TurnError } from "../thread/errors.ts";
import type { AnswerDetail } from "../thread/types.ts";
import { Actions } from "./actions.ts";
import { Editor } from "./editor.ts";
import { ErrorNotice } from "./error-notice.ts";
import { Library } from "./library.ts";
import { Panel } from "./panel.ts";
import { Chart } from "./results/chart.ts";
import { Graph } from "./results/graph.ts";
import { Results } from "./results/results.ts";
import { Table } from "./results/table.ts";
import { SkillForm } from "./skill-form.ts";
import { Turn } from "./turn.ts";
import type { PanelMembers } from "./types.ts";

export type { Source } from "../thread/types.ts";
export { defaultText, type PanelText } from "./text.ts";
export type { CellContext } from "./types.ts";
export type { AnswerDetail, TurnError };

export interface QuerywrightPanel extends HTMLElement, PanelMembers {}
export const QuerywrightPanel: new () => QuerywrightPanel = Panel;

const childElements = {
  actions: Actions,
  chart: Chart,
  editor: Editor,
  error: ErrorNotice,
  graph: Graph,
  library: Library,
  results: Results,
  "skill-form": SkillForm,
  table: Table,
  turn: Turn,
};

// Two copies of the package may share a page.
for (const [name, element] of Object.entries({ ...childElements, panel: Panel }))
  if (!customElements.get(`querywright-${name}`)) customElements.define(`querywright-${name}`, element);

declare global {
  interface HTMLElementEventMap {
    answer: CustomEvent<AnswerDetail>;
    failure: CustomEvent<TurnError>;
  }
  interface HTMLElementTagNameMap {
    "querywright-panel": QuerywrightPanel;
  }
}
