// A statement's placeholders, first keyword and terminator. An adapter also runs without the core, so it cannot use
// the core's lexer.
import type { Params } from "./types.ts";

type SqlDialect = "sqlite" | "postgres" | "mysql" | "duckdb";
type TokenKind = "comment" | "quoted" | "placeholder" | "other";

const QUOTED = `'[^']*'|"[^"]*"`;
const WORD = String.raw`[\p{L}_][\p{L}\p{N}_$]*`;
const NAME = String.raw`[\p{L}\p{N}_]+`;
const POSTGRES_QUOTED = String.raw`${QUOTED}|[eE]'(?:[^'\\]|\\[^]|'')*'|\$(?<tag>[\p{L}_][\p{L}\p{N}_]*|)\$[^]*?(?:\$\k<tag>\$|$)`;
// A colon adjacent to an operand is part of a cast, a slice, a struct or a label.
const COLON = String.raw`(?<![\p{L}\p{N}_:'"\])]):${NAME}`;

const SYNTAX: Record<SqlDialect, [lineComment: string, quoted: string, placeholder: string]> = {
  sqlite: ["--[^\n]*", String.raw`${QUOTED}|\x60[^\x60]*\x60|\[[^\]]*\]`, String.raw`\?\d*|[:@$]${NAME}`],
  postgres: ["--[^\r\n]*", POSTGRES_QUOTED, String.raw`\$${NAME}|${COLON}`],
  duckdb: ["--[^\r\n]*", POSTGRES_QUOTED, String.raw`\?\d*|\$${NAME}|${COLON}`],
  mysql: [
    String.raw`(?:--(?=\s)|#)[^\n]*`,
    String.raw`'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"|\x60[^\x60]*\x60`,
    String.raw`\?|${COLON}`,
  ],
};

const scanners: Partial<Record<SqlDialect, RegExp>> = {};
const usesPostgresLexer = (dialect: SqlDialect) => dialect === "postgres" || dialect === "duckdb";

/** The offset after the block comment whose body starts at `start`. */
function findCommentEnd(text: string, start: number, canNest: boolean): number {
  let depth = 1;
  for (const match of text.slice(start).matchAll(canNest ? /\/\*|\*\//g : /\*\//g)) {
    depth += match[0] === "/*" ? 1 : -1;
    if (depth === 0) return start + match.index + 2;
  }
  return text.length;
}

/** `text` with each token replaced by the result of `replace`. */
function replaceTokens(dialect: SqlDialect, text: string, replace: (token: string, kind: TokenKind) => string): string {
  const [lineComment, quoted, placeholder] = SYNTAX[dialect];
  // Only slices and E'' strings need each word as a token of its own, and a run of words is faster to skip.
  const other = usesPostgresLexer(dialect) ? String.raw`${WORD}|\d+|\s+` : String.raw`(?:${WORD}|[\s\d,.()=]){1,256}`;
  scanners[dialect] ??= new RegExp(
    String.raw`(/\*|${lineComment})|(${quoted})|(?<placeholder>${placeholder})|${other}|[^]`,
    "uy",
  );
  const scanner = scanners[dialect];
  let result = "";
  for (let start = 0, end = 0; start < text.length; start = end) {
    scanner.lastIndex = start;
    const match = scanner.exec(text) as RegExpExecArray;
    end = match[0] === "/*" ? findCommentEnd(text, start + 2, usesPostgresLexer(dialect)) : scanner.lastIndex;
    const kind = match[1] ? "comment" : match[2] ? "quoted" : match.groups?.placeholder ? "placeholder" : "other";
    result += replace(text.slice(start, end), kind);
  }
  return result;
}

const OPERAND_END = /[\p{L}\p{N}_$?'")\]}]$/u;
const KEYWORD_BEFORE_OPERAND =
  /^(array|select|distinct|where|having|on|by|case|when|then|else|and|or|not|in|if|i?like|between|from|zone|returning)$/i;

/** Returns a function that takes each token, and tells whether a colon there belongs to a slice or a struct. */
function createSeparatorDetector(): (token: string, kind: TokenKind) => boolean {
  const openBrackets: string[] = [];
  let expectsSeparator = false;
  return (token, kind) => {
    if (kind === "comment" || /^\s/.test(token)) return false;
    const isSeparator = expectsSeparator && /[[{]/.test(openBrackets.at(-1) ?? "");
    if (/^[([{]/.test(token)) openBrackets.push(token);
    if (/^[)\]}]/.test(token)) openBrackets.pop();
    // After an operand `[` opens a subscript, whose lower bound may be absent. Elsewhere it opens a list.
    if (token !== "[") expectsSeparator = OPERAND_END.test(token) && !KEYWORD_BEFORE_OPERAND.test(token);
    return isSeparator;
  };
}

/**
 * `text` with every placeholder rewritten by `formatPlaceholder`, and the values in that order.
 * An array serves `?`, `?1` and `$1`; an object serves `:name` and `$name`.
 */
export function toPositionalParams(
  dialect: SqlDialect,
  text: string,
  params: Params | undefined,
  formatPlaceholder: (position: number, value: unknown) => string,
): { text: string; values: unknown[] } {
  const values: unknown[] = [];
  if (!/[?:@$]/.test(text)) return { text, values };
  const paramValues = (params ?? []) as Record<string, unknown>;
  const isNumbered = usesPostgresLexer(dialect);
  const detectSeparator = createSeparatorDetector();
  const positions = new Map<string, number>();
  let lastNumber = 0;
  const bound = replaceTokens(dialect, text, (match, kind) => {
    const isSeparator = isNumbered && detectSeparator(match, kind);
    if (kind !== "placeholder") return match;
    const name = match.slice(1);
    const isNumber = /^\d*$/.test(name);
    if (isNumbered && match.startsWith(":") && (isSeparator || isNumber || !Object.hasOwn(paramValues, name)))
      return match;
    const number = isNumber ? Number(name || lastNumber + 1) : 0;
    lastNumber = Math.max(lastNumber, number);
    const keys = Array.isArray(params) ? [`${number - 1}`] : [isNumber ? `${number}` : name, match];
    const key = keys.find((key) => Object.hasOwn(paramValues, key) && paramValues[key] !== undefined);
    if (key === undefined)
      throw new RangeError(`The query has the parameter ${match}, and \`params\` has no value for it.`);
    const position = (isNumbered && positions.get(key)) || values.push(paramValues[key]);
    positions.set(key, position);
    return formatPlaceholder(position, paramValues[key]);
  });
  return { text: bound, values };
}

/** `text` with its comments, strings and quoted identifiers masked, preserving offsets. */
export function maskNonCode(dialect: SqlDialect, text: string): string {
  return replaceTokens(dialect, text, (token, kind) =>
    kind === "comment" || kind === "quoted" ? (kind === "comment" ? " " : "'").repeat(token.length) : token,
  );
}

/** `text` up to its closing semicolon. Throws where a driver would drop, or silently run, a second statement. */
export function extractSingleStatement(dialect: SqlDialect, text: string): string {
  if (!text.includes(";")) return text;
  const code = maskNonCode(dialect, text);
  const [start] = /^[\s;]*(create\s+(temp\w*\s+)?trigger\b.*?;\s*end\b)?/is.exec(code) ?? [""];
  const end = code.indexOf(";", start.length);
  if (end < 0) return text;
  if (/[^;\s]/.test(code.slice(end))) throw new RangeError("Only one statement can be run at a time.");
  return text.slice(0, end);
}

export const createNotReadOnlyError = () =>
  new RangeError("The statement is not a read, and the connection is read-only.");

/** Whether the first word is one of the `|`-separated `words`. */
export const startsWithKeyword = (code: string, words: string) =>
  new RegExp(String.raw`^[\s(;]*(${words})\b`, "i").test(code);
