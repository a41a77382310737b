// SQLite behind a driver that runs a statement to its end, and has no read-only mode: D1, Durable Objects, libSQL, ORMs.
import { QuerywrightError } from "../../error.ts";
import { withTimeout } from "../calls.ts";
import { decodeHex, parseInteger } from "../decode.ts";
import { RowCollector, type RowLimits } from "../result-size.ts";
import { createNotReadOnlyError, maskNonCode, startsWithKeyword } from "../statements.ts";
import type { Database, QueryOptions, QueryResult } from "../types.ts";
import { bindParameters } from "./bind.ts";
import { isRounded } from "./drivers.ts";
import { rewriteForWorkerd } from "./workerd-limits.ts";

type Run<Result> = (text: string, values: unknown[], options: QueryOptions) => Promise<Result>;

export interface BufferedDriver {
  /** Whether the engine is workerd's, with its limits on compound selects, functions and parameters. */
  isWorkerd?: boolean;
  read: Run<QueryResult>;
  /** Reads a SELECT. Returns only the column names where the driver cannot return its values exactly. */
  select?: Run<QueryResult | string[]>;
  write: Run<QueryResult & { changed: number }>;
}

const MAX_WORKERD_PARAMETERS = 100;

/** No function can check the clock here, and workerd's is frozen during a query, so recursion is bounded by rows. */
const MAX_RECURSIVE_ROWS = 2_000_000;

function rethrowRecursionLimit(error: unknown): never {
  if (String(error).includes("querywright_path_limit")) {
    const message =
      "A variable-length relationship matched too many paths, or too long a path. Lower its upper bound, or return DISTINCT nodes.";
    throw new QuerywrightError("too-large", message);
  }
  if (!String(error).includes("querywright_recursion_limit")) throw error;
  const message = `A recursive CTE produced more than ${MAX_RECURSIVE_ROWS} rows. If the data has a cycle, use UNION or bound the depth.`;
  throw new QuerywrightError("too-large", message);
}

/** Every write that follows a WITH clause has one of these words, and SQLite reserves them. */
const WRITE_KEYWORD = /(?<![\w$\x80-\uffff])(delete|update|into)(?![\w$\x80-\uffff])/i;
/** A PRAGMA with any other argument sets a value. */
const READ_PRAGMA = /^[\s;]*pragma\s+[\w.']+(\s*$|_(x?info|list|check)\s*\()/i;

/** Whether `code`, a masked statement, is a SELECT. */
export const isSelect = (code: string) => startsWithKeyword(code, "select|with|values") && !WRITE_KEYWORD.test(code);

/** Keeps the rows within `limits`, and notes the columns in which an integer may have been rounded. */
function limitResult({ columns, rows: allRows, truncated }: QueryResult, limits: RowLimits): QueryResult {
  const collector = new RowCollector(limits);
  allRows.every((row) => collector.addRow(row));
  const { rows } = collector;
  const inexact = new Set<number>();
  for (const row of rows) {
    for (let index = 0; index < row.length; index++) {
      const value = row[index];
      if (isRounded(value)) inexact.add(index);
    }
  }
  return { columns, rows, inexact: [...inexact], truncated: truncated || collector.truncated };
}

/** `text` with each value as a string, which no driver converts: a literal, or a quote and then the text. */
function buildExactQuery(text: string, columnCount: number): string {
  const names = Array.from({ length: columnCount }, (_, index) => `c${index}`);
  const values = names.map((name) => `iif(typeof(${name}) = 'text', '''' || ${name}, quote(${name})) AS ${name}`);
  return `WITH querywright_exact(${names}) AS (${text}\n) SELECT ${values} FROM querywright_exact`;
}

function decodeLiteral(value: unknown): unknown {
  const literal = value as string;
  if (literal[0] === "'") return literal.slice(1);
  if (literal[0] === "X") return decodeHex(literal.slice(2, -1));
  if (literal === "NULL") return null;
  return /^-?\d+$/.test(literal) ? parseInteger(literal) : Number(literal.replace("Inf", "Infinity"));
}

/** A subquery makes duplicate column names unique, as `name:1`. This reverses that. */
export const restoreColumnNames = (columns: string[]) =>
  columns.map((name, index) => {
    const base = name.replace(/:\d+$/, "");
    return columns.slice(0, index).some((earlier) => earlier.toLowerCase() === base.toLowerCase()) ? base : name;
  });

export function createBufferedDatabase({ isWorkerd, read, select = read, write }: BufferedDriver): Database {
  const bind = (query: string, { params }: QueryOptions) =>
    bindParameters(query, params, isWorkerd ? MAX_WORKERD_PARAMETERS : undefined);

  async function runRead(query: string, options: QueryOptions): Promise<QueryResult> {
    const { text: boundText, values } = bind(query, options);
    const code = maskNonCode("sqlite", boundText);
    const text = isWorkerd ? rewriteForWorkerd(boundText, code) : boundText;
    if (!isSelect(code)) {
      if (!startsWithKeyword(code, "explain") && !READ_PRAGMA.test(code)) throw createNotReadOnlyError();
      return limitResult(await read(text, values, options), options);
    }
    const reply = await select(text, values, options);
    const names = Array.isArray(reply) ? reply : reply.columns;
    const columns = text === boundText ? names : restoreColumnNames(names);
    const result = Array.isArray(reply) ? undefined : limitResult(reply, options);
    if (result && !result.inexact?.length) return { ...result, columns };
    const { rows, truncated } = await read(buildExactQuery(text, columns.length), values, options);
    const decodedRows = rows.slice(0, options.maxRows).map((row) => row.map(decodeLiteral));
    return { ...limitResult({ columns, rows: decodedRows, truncated }, options), inexact: [] };
  }

  return {
    dialect: "sqlite",
    needsLimit: true,
    // Literals are no substitute for a long list, since workerd also limits the length of a statement.
    maxParameters: isWorkerd ? MAX_WORKERD_PARAMETERS : undefined,
    queryBound: { maxRecursiveRows: MAX_RECURSIVE_ROWS },
    query: (query, options) => withTimeout(options, () => runRead(query, options).catch(rethrowRecursionLimit)),
    write: (query, options) =>
      withTimeout(options, async () => {
        const { text, values } = bind(query, options);
        const result = await write(text, values, options);
        const rowsChanged = isSelect(maskNonCode("sqlite", text)) ? 0 : result.changed;
        return { ...limitResult(result, options), stats: { rowsChanged } };
      }),
  };
}
