// Tools for an external agent, which has its own model. Querywright validates its queries.
import type { Params, Rows, Value } from "./databases/types.ts";
import { messageOf, QuerywrightError } from "./error.ts";
import type { AgentAccess } from "./generated/core.js";
import { runCall, runQuery, runQuestion } from "./host/operations.ts";
import type { Session } from "./host/session.ts";
import { parseOptions } from "./options.ts";
import { WRITES } from "./tool-specs.ts";
import type { Answer, Declined, Translation } from "./types.ts";

export interface ToolOptions {
  /** Lets `query` change data, but no files or settings. */
  allowWrites?: boolean;
  /** Adds `execute`, which runs any statement with no guard. */
  allowExecute?: boolean;
  /** Default 250. */
  maxRows?: number;
  /** `execute` fails on a larger result. Default 25,000. */
  maxExecuteRows?: number;
}

export interface ToolResult {
  columns: string[];
  rows: Value[][];
  row_count: number;
  truncated: boolean;
  error?: string;
  stats?: Record<string, number>;
  [more: string]: unknown;
}

interface ToolInput {
  question?: string;
  query?: string;
  params?: Params;
  graph?: string;
  name?: string;
  choose?: Record<string, string[]>;
}

type JsonSchema = { type: "object"; properties: Record<string, object>; required: string[] };

/** The Standard Schema interface, by which the AI SDK takes a schema from a library that it does not know. */
interface StandardSchema {
  "~standard": {
    version: 1;
    vendor: string;
    validate(value: unknown): { value: ToolInput };
    jsonSchema: Record<"input" | "output", () => Record<string, unknown>>;
  };
}

export interface AgentTool {
  description: string;
  inputSchema: JsonSchema & StandardSchema;
  execute(input?: ToolInput, options?: { abortSignal?: AbortSignal }): Promise<ToolResult>;
}

type ToolName = "get_data" | "get_query" | "query" | "get_schema" | "list_graphs" | "dialect";
export type AgentTools = Record<ToolName, AgentTool> & Record<string, AgentTool>;

const NO_ROWS = { columns: [], rows: [], row_count: 0, truncated: false };
const QUESTION = { question: { type: "string", description: "The question, in plain language" } };
const CHOOSE = {
  choose: {
    type: "object",
    additionalProperties: { type: "array", items: { type: "string" } },
    description: "After a result with `choices`: by each choice's `id`, the values that are meant",
  },
};
const QUERY = {
  query: { type: "string" },
  params: { type: "object", additionalProperties: {}, description: "Values for the query's named parameters" },
  graph: { type: "string", description: "One of list_graphs; by default the first" },
};

function createTool(
  description: string,
  properties: JsonSchema["properties"],
  required: string[],
  run: (input: ToolInput, signal?: AbortSignal) => Promise<Partial<ToolResult>>,
): AgentTool {
  const schema: JsonSchema = { type: "object", properties, required };
  const cloneSchema = () => structuredClone(schema);
  const standard = {
    version: 1,
    vendor: "querywright",
    validate: (value: unknown) => ({ value }),
    jsonSchema: { input: cloneSchema, output: cloneSchema },
  };
  return {
    description,
    // Not enumerable, so that the schema is still plain JSON to MCP.
    inputSchema: Object.defineProperty(cloneSchema(), "~standard", { value: standard }) as JsonSchema & StandardSchema,
    async execute(input, options) {
      try {
        return { ...NO_ROWS, ...(await run(input ?? {}, options?.abortSignal)) };
      } catch (error) {
        return { ...NO_ROWS, error: messageOf(error) };
      }
    },
  };
}

function toTableResult({
  columns,
  rows,
  truncated,
}: Pick<Rows, "columns" | "rows" | "truncated">): Partial<ToolResult> {
  return { columns, rows, row_count: rows.length, truncated };
}

type WithWarnings = { warnings?: { message: string; help?: string }[] };

function toWarningFields({ warnings = [] }: WithWarnings): Partial<ToolResult> {
  return warnings.length > 0
    ? { warnings: warnings.map(({ message, help }) => (help ? `${message}; ${help}` : message)) }
    : {};
}

function toQuestionResult(result: Answer | Translation | Declined): Partial<ToolResult> {
  if (result.status === "declined") {
    const { reason, explanation, choices } = result;
    return { error: `No query for this (${reason}): ${explanation}`, ...(choices && { choices }) };
  }
  const { query, language, explanation, resolvedValues } = result;
  return {
    ...(result.status === "answered" ? toTableResult(result) : {}),
    query,
    language,
    explanation,
    ...(resolvedValues.length > 0 && { resolvedValues }),
    ...toWarningFields(result),
  };
}

function parseToolOptions(session: Session, options: ToolOptions): Required<ToolOptions> {
  const defaults = { allowWrites: false, allowExecute: false, maxRows: 250, maxExecuteRows: 25_000 };
  const resolved = {
    ...defaults,
    ...parseOptions(options, ["allowWrites", "allowExecute", "maxRows", "maxExecuteRows"]),
  };
  const createConfigError = (message: string) => new QuerywrightError("config", message);
  for (const name of ["maxRows", "maxExecuteRows"] as const) {
    if (!Number.isInteger(resolved[name]) || resolved[name] < 1 || resolved[name] > 25_000)
      throw createConfigError(`\`${name}\` must be an integer from 1 to 25000.`);
  }
  for (const name of ["allowWrites", "allowExecute"] as const) {
    if (typeof resolved[name] !== "boolean") throw createConfigError(`\`${name}\` must be true or false.`);
    if (!resolved[name]) continue;
    if (session.invoke((core) => core.getInstanceInfo(session.overrides)).isRestricted)
      throw createConfigError(`\`${name}\` cannot be used with \`hide\` or \`scope\`.`);
    if (!session.dependencies.database?.write)
      throw createConfigError(`\`${name}\` needs a \`database\` that has a \`write\` method.`);
  }
  return resolved;
}

export function createAgentTools(session: Session, options: ToolOptions): AgentTools {
  const { allowWrites, allowExecute, maxRows, maxExecuteRows } = parseToolOptions(session, options);
  const { database, dialect } = session.dependencies;
  const listGraphs = async () => (await database?.graphs?.()) ?? [];

  async function query(
    { query, params, graph }: ToolInput,
    access: AgentAccess,
    rowLimit: number,
    signal?: AbortSignal,
  ) {
    const names = graph ? await listGraphs() : [];
    if (graph && !names.includes(graph)) throw new Error(`There is no graph "${graph}" here. See list_graphs.`);
    const isOtherGraph = Boolean(graph) && graph !== names[0];
    const target = graph && isOtherGraph ? session.with({ database: database?.forGraph?.(graph) }) : session;
    // Models send an empty object for "none".
    const nonEmptyParams = params && Object.keys(params).length > 0 ? params : undefined;
    if (typeof query !== "string") throw new Error("`query` must be a string.");
    const options = { params: nonEmptyParams, maxRows: rowLimit, signal };
    const result = await runQuery(
      target,
      (core, request) => core.runAgentQuery(request, { query, access, isOtherGraph }),
      options,
    );
    return { ...toTableResult(result), ...toWarningFields(result), ...(result.stats && { stats: result.stats }) };
  }

  const tools: AgentTools = {
    get_data: createTool(
      "Answers a question from the database, with the rows and the query that found them. Never changes data.",
      { ...QUESTION, ...CHOOSE },
      ["question"],
      async ({ question, choose }, signal) =>
        toQuestionResult(
          await runQuestion(session, (core, request) => core.ask(request, question as string), {
            maxRows,
            signal,
            choose: choose ?? undefined,
          }),
        ),
    ),
    get_query: createTool(
      "Writes the query for a question, and does not run it.",
      QUESTION,
      ["question"],
      async ({ question }, signal) =>
        toQuestionResult(
          await runQuestion(session, (core, request) => core.translate(request, question as string), { signal }),
        ),
    ),
    query: createTool(
      `Runs one ${dialect} query, which ${allowWrites ? "may read or change data" : "must only read"}.`,
      QUERY,
      ["query"],
      (input, signal) => query(input, allowWrites ? "write" : "read", maxRows, signal),
    ),
    get_schema: createTool(
      "Gives the tables or labels, with their columns, keys and formats, and the application's notes and glossary. Of a large schema, the part that suits `question`, or the one `name`.",
      { ...QUESTION, name: { type: "string", description: "A table, label or relationship type" } },
      [],
      async ({ question, name }, signal) => ({
        ...(await runCall(session, (core, request) => core.describeSchema(request, question, name || undefined), {
          needsDate: true,
          signal,
        })),
      }),
    ),
    list_graphs: createTool("Lists the graphs that `query` can reach.", {}, [], async () =>
      toTableResult({ columns: ["graph"], rows: (await listGraphs()).map((name) => [name]), truncated: false }),
    ),
    dialect: createTool("Names the database's query language, with notes on writing it.", {}, [], async () => {
      const { languages, notes } = session.invoke((core) => core.getInstanceInfo(session.overrides));
      return { dialect, languages, notes };
    }),
  };
  if (allowWrites) Object.assign(tools.query.execute, { [WRITES]: true });
  if (allowExecute) {
    tools.execute = createTool(
      `Runs any ${dialect} statement, with no guard.`,
      QUERY,
      ["query"],
      async (input, signal) => {
        const result = await query(input, "execute", maxExecuteRows, signal);
        if (result.truncated)
          throw new Error(`The statement ran, but returned more than ${maxExecuteRows} rows. Ask for fewer.`);
        return result;
      },
    );
    Object.assign(tools.execute.execute, { [WRITES]: true });
  }
  return tools;
}
