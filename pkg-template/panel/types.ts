// The panel's public types. They must not reference Lit's types, because Lit is bundled and not a dependency.
import type { AskOptions, Value, ValueType } from "../index.ts";
import type { Source } from "../thread/types.ts";
import type { PanelText } from "./text.ts";

export interface CellContext {
  column: string;
  type: ValueType;
  /** The cell's row, and the names of its columns. */
  row: Value[];
  columns: string[];
}

export interface PanelMembers {
  /** The result of `open` or `connect`. Setting it clears the thread. */
  source?: Source;
  /** Passed with each question, such as `{ model }` or `{ instruction }`. */
  options: AskOptions;
  /** Questions to offer while the thread is empty. */
  suggestions: string[];
  /** The id of the conversation. Setting it shows that conversation's earlier turns. */
  conversation?: string;
  /** Whether each query waits for the user before it runs. */
  review: boolean;
  /** The title of the empty thread. Default: `text.heading`. */
  heading: string;
  /** Which of `table`, `chart` and `graph` the panel draws itself. */
  views: string;
  /** Returns the application's notes on the data that `query` reads, which are shown above its result. */
  getNotes?: (query: string) => string[];
  /** Hides each query, the editor, the prompts, and the technical details of steps and errors. */
  hideQuery: boolean;
  /** Hides the editor. Queries are still shown. */
  hideEditor: boolean;
  /** Returns a cell's text, or undefined for the default. It does not affect sorting or downloads. */
  formatCell?: (value: Value, context: CellContext) => string | undefined;
  /** The language tag for numbers, times and plural forms. */
  locale?: string;
  /** "local" or an IANA name, in which timestamps that have an offset are shown. */
  timeZone?: string;
  text: PanelText;

  /** Asks as if the user had. Resolves when the panel shows the outcome, a failure included. */
  ask(question: string): Promise<void>;
  /** Opens the editor on a query. */
  edit(query?: string): void;
  /** Stops the question or query in progress. */
  cancel(): void;
  /** Starts a new conversation. */
  reset(): void;
}
