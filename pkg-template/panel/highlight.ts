// Syntax-highlights a query and underlines its diagnostics. Display only: the guard has its own lexers.
import { html } from "lit";
import type { Diagnostic } from "../index.ts";

const KEYWORDS = new Set(
  `all and as asc between by call case cast collate contains create cross delete desc detach distinct drop else end ends
  escape except exists explain false fetch filter first for from full group having ilike in inner insert intersect
  interval into is join last lateral left let like limit match merge natural next not null nulls offset on optional or
  order outer over partition pragma qualify recursive remove return right select set shortest skip starts then true
  union unwind update using values when where window with xor yield`.split(/\s+/),
);

const WORDS = String.raw`(?<number>\d+(?:\.\d+)?)|(?<word>[\p{L}_][\p{L}\p{N}_$]*)|[^]`;
const TOKENS = {
  sql: new RegExp(
    String.raw`(?<comment>--.*|/\*[^]*?(?:\*/|$))|(?<string>'[^']*'?)|"[^"]*"?|\x60[^\x60]*\x60?|${WORDS}`,
    "gu",
  ),
  graph: new RegExp(
    String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|$))|(?<string>'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?)|\x60[^\x60]*\x60?|(?<label>:[\p{L}_][\p{L}\p{N}_]*)|${WORDS}`,
    "gu",
  ),
};

/** Longer queries are not highlighted, to keep input latency low. */
const MAX_HIGHLIGHT_LENGTH = 20_000;

function getTokenKind({ groups = {}, index, input, 0: text }: RegExpExecArray): string {
  if (!groups.word) return Object.keys(groups).find((kind) => groups[kind]) ?? "";
  if (input[index - 1] === ".") return "";
  if (KEYWORDS.has(text.toLowerCase())) return "keyword";
  return input[index + text.length] === "(" ? "function" : "";
}

const isGraphQuery = (query: string) => /^\s*(?:optional|match|unwind|return|call)\b/i.test(query);

export function highlightQuery(query: string, diagnostics: Diagnostic[] = [], graph = isGraphQuery(query)) {
  if (query.length > MAX_HIGHLIGHT_LENGTH) return query;
  return [...query.matchAll(TOKENS[graph ? "graph" : "sql"])].map((token) => {
    const [from, to] = [token.index, token.index + token[0].length];
    // An empty range marks the token that it touches, as for a query that ends too soon.
    const diagnostic = diagnostics.find(({ start, end }) =>
      start === end ? start > from && start <= to : start < to && end > from,
    );
    const classes = `${getTokenKind(token)} ${diagnostic ? `marked-${diagnostic.severity}` : ""}`.trim();
    return classes ? html`<span class=${classes}>${token[0]}</span>` : token[0];
  });
}
