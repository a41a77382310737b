// The commands and their flags, from which both the parser and the help are made.
import { parseArgs } from "node:util";

/** Invalid command-line arguments. */
export class UsageError extends Error {}

interface Flag {
  /** The value's placeholder in the help text. A flag without one is boolean. */
  value?: string;
  short?: string;
  multiple?: boolean;
  help: string;
}

const FLAGS = {
  db: { value: "FILE|URL", short: "d", help: "The database; default $QUERYWRIGHT_DB" },
  schema: { value: "FILE", help: "Take the schema from DDL, or from the JSON of `schema --json`" },
  dialect: { value: "NAME", help: "The engine, where there is no database" },
  options: { value: "FILE", help: "JSON options for `open`: notes, glossary, examples, hide, scope and limits" },
  lang: { value: "auto|sql|cypher", help: "The query language; default auto" },
  model: { value: "NAME", short: "m", help: "The model" },
  "base-url": { value: "URL", help: "The model's server, such as http://localhost:11434/v1" },
  provider: { value: "openai|anthropic", help: "The API that the server implements" },
  "model-command": { value: "COMMAND", help: "Use a program that reads a prompt on stdin as the model" },
  effort: { value: "LEVEL", help: "How hard a reasoning model thinks, such as low or high" },
  verbose: { short: "v", help: "Print each stage on stderr" },
  "query-only": { short: "q", help: "Print the query without running it, and its language on stderr" },
  choose: {
    value: "NAME=VALUE",
    multiple: true,
    help: "The stored value that an unmatched literal, or its column, means",
  },
  "max-repairs": { value: "N", help: "Further model calls after the first; default 2" },
  "min-accuracy": { value: "RATIO", help: "Exit with status 1 below this accuracy, such as 0.9 or 90%" },
  now: { value: "TIME", help: "A fixed clock, such as 2027-01-31T12:00:00Z" },
  "max-rows": { value: "N", help: "The maximum number of rows in a result" },
  format: {
    value: "MODE",
    short: "f",
    help: "box (default), column, csv, json, line, list, markdown, table, html, ascii, tabs",
  },
  "no-header": { help: "Leave out the column names" },
  separator: { value: "TEXT", help: "The cell separator in csv, list, tabs and ascii" },
  "max-iterations": { value: "N", help: "Rounds of tool calls; default 8" },
  system: { value: "TEXT", help: "Replace the system prompt" },
  raw: { help: "Print the model's last message as JSON" },
  fix: { help: "Print the query with its safe fixes, and the diagnostics on stderr" },
  json: { help: "Print JSON" },
  "key-env": { value: "NAME", help: "The environment variable that holds the API key" },
  "url-env": { value: "NAME", help: "The environment variable that holds the base URL" },
  "model-env": { value: "NAME", help: "The environment variable that holds the model's name" },
  "allow-writes": { help: "Let the `query` tool change data" },
  "allow-execute": { help: "Add the unguarded `execute` tool" },
  help: { short: "h", help: "Show this help" },
} as const satisfies Record<string, Flag>;

type FlagName = keyof typeof FLAGS;
type FlagWith<Fields> = { [Name in FlagName]: (typeof FLAGS)[Name] extends Fields ? Name : never }[FlagName];
type ListFlag = FlagWith<{ multiple: true }>;
type TextFlag = Exclude<FlagWith<{ value: string }>, ListFlag>;
export type Flags = {
  [Name in FlagName]?: Name extends ListFlag ? string[] : Name extends TextFlag ? string : boolean;
};

const SOURCE = ["db", "schema", "dialect", "options"] as const;
const MODEL = ["model", "base-url", "provider", "model-command", "effort", "verbose"] as const;

export const COMMANDS = {
  query: {
    operand: '"QUESTION"',
    help: "Answer a question with rows",
    flags: [
      ...SOURCE,
      ...MODEL,
      "query-only",
      "choose",
      "lang",
      "max-repairs",
      "max-rows",
      "format",
      "no-header",
      "separator",
    ],
  },
  ask: {
    operand: '"QUESTION"',
    help: "Answer a question in prose; the model sees the rows that it reads",
    flags: [...SOURCE, ...MODEL, "max-iterations", "system", "raw"],
  },
  check: { operand: '"QUERY"', help: "Check a query without running it", flags: [...SOURCE, "lang", "fix", "json"] },
  schema: { operand: "", help: "Show the schema as the model sees it", flags: [...SOURCE, "json"] },
  eval: {
    operand: "CASES.jsonl",
    help: "Measure a model on questions with known queries",
    flags: [...SOURCE, ...MODEL, "lang", "max-repairs", "min-accuracy", "now", "json"],
  },
  mcp: {
    operand: "",
    help: "Serve the agent tools over MCP on stdio",
    flags: [...SOURCE, ...MODEL, "max-rows", "allow-writes", "allow-execute"],
  },
  config: {
    operand: "",
    help: "Show or save the model's settings; an empty value removes one",
    flags: ["model", "base-url", "provider", "key-env", "url-env", "model-env"],
  },
} as const satisfies Record<string, { operand: string; help: string; flags: FlagName[] }>;

export type CommandName = keyof typeof COMMANDS;

function formatHelpTable(entries: [string, string][]): string {
  const width = Math.max(...entries.map(([term]) => term.length));
  return entries.map(([term, help]) => `  ${term.padEnd(width)}  ${help}\n`).join("");
}

const takesDatabase = (name: CommandName) => (COMMANDS[name].flags as readonly string[]).includes("db");

function formatSynopsis(name: CommandName): string {
  return [name, takesDatabase(name) && "[DATABASE]", COMMANDS[name].operand].filter(Boolean).join(" ");
}

export function formatHelp(name?: CommandName): string {
  if (!name) {
    const names = Object.keys(COMMANDS) as CommandName[];
    return `Ask a database a question in plain language.

Usage: querywright COMMAND [OPTIONS]

${formatHelpTable(names.map((candidate) => [formatSynopsis(candidate), COMMANDS[candidate].help]))}
DATABASE is a SQLite, DuckDB or Ladybug file, or a postgres://, mysql://, neo4j:// or falkor:// URL.
See \`querywright COMMAND --help\` for a command's options.
`;
  }
  const flags = COMMANDS[name].flags.map((flag): [string, string] => {
    const { short, value, help }: Flag = FLAGS[flag];
    return [`${short ? `-${short}, ` : "    "}--${flag}${value ? ` ${value}` : ""}`, help];
  });
  return `${COMMANDS[name].help}.\n\nUsage: querywright ${formatSynopsis(name)} [OPTIONS]\n\n${formatHelpTable(flags)}`;
}

function readFlags(name: CommandName, args: string[]): { values: Flags; positionals: string[] } {
  const options = [...COMMANDS[name].flags, "help" as const].map((flag) => {
    const { short, value, multiple = false }: Flag = FLAGS[flag];
    return [flag, { type: value ? "string" : "boolean", multiple, ...(short && { short }) }];
  });
  try {
    return parseArgs({ args, options: Object.fromEntries(options), allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/ To specify a positional argument.*/, ""));
  }
}

/** A command's flags and its one operand. A database that is named before the operand counts as `--db`. */
export function parseCommandLine(name: CommandName, args: string[]): { flags: Flags; operand: string } {
  const { values: flags, positionals } = readFlags(name, args);
  const expectedOperand = COMMANDS[name].operand;
  const count = expectedOperand ? 1 : 0;
  if (flags.help) return { flags, operand: "" };
  if (positionals.length === count + 1 && takesDatabase(name) && flags.db === undefined) flags.db = positionals.shift();
  if (positionals.length < count) throw new UsageError(`\`${name}\` needs a ${expectedOperand.replaceAll('"', "")}.`);
  if (positionals.length > count)
    throw new UsageError(
      `\`${name}\` got too many arguments.${expectedOperand.startsWith('"') ? " Put the text in quotes." : ""}`,
    );
  return { flags, operand: positionals[0] ?? "" };
}

export function parseIntegerFlag(flags: Flags, name: TextFlag): number | undefined {
  const text = flags[name];
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text)) throw new UsageError(`--${name} expects a non-negative integer, received "${text}".`);
  return Number(text);
}

export function parseEnumFlag<Choice extends string>(flags: Flags, name: TextFlag, choices: readonly Choice[]) {
  const text = flags[name];
  const choice = choices.find((candidate) => candidate === text?.toLowerCase());
  if (text && !choice) throw new UsageError(`--${name} takes one of ${choices.join(", ")}, not "${text}".`);
  return choice;
}
