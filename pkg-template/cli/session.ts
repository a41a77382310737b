// Opens an instance from the command-line flags.
import {
  type AskOptions,
  anthropic,
  type Config,
  type Model,
  type Options,
  open,
  openai,
  type Querywright,
} from "querywright";
import { openDatabase } from "./databases/open.ts";
import { findEndpoint, PROVIDERS } from "./endpoint.ts";
import { parseObject, readText } from "./files.ts";
import { type Flags, parseEnumFlag, parseIntegerFlag, UsageError } from "./flags.ts";
import { createCommandModel } from "./model-command.ts";
import { createStagePrinter } from "./output.ts";
import { readSettings } from "./settings.ts";

const SQL_DIALECTS = ["sqlite", "postgres", "mysql", "duckdb"] as const;
const DIALECTS = [...SQL_DIALECTS, "neo4j", "falkordb", "ladybug", "gql", "ultipa"] as const;

interface CommandRequirements {
  database: "required" | "optional";
  model?: "required" | "optional";
  writes?: boolean;
  /** Settings that the options file can override. */
  defaults?: Partial<Config>;
}

const parseLanguageFlag = (flags: Flags) => parseEnumFlag(flags, "lang", ["auto", "sql", "cypher"]);

export function buildAskOptions(flags: Flags): AskOptions {
  const options = {
    language: parseLanguageFlag(flags),
    maxRepairs: parseIntegerFlag(flags, "max-repairs"),
    maxRows: parseIntegerFlag(flags, "max-rows"),
    onStage: flags.verbose ? createStagePrinter(process.stderr) : undefined,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

async function findModel(flags: Flags, required: boolean): Promise<Model | undefined> {
  if (flags["model-command"]) return createCommandModel(flags["model-command"], flags.model);
  const saved = await readSettings();
  const choice = {
    provider: parseEnumFlag(flags, "provider", PROVIDERS),
    baseUrl: flags["base-url"],
    model: flags.model,
  };
  const endpoint = await findEndpoint(process.env, choice, saved);
  if (endpoint) {
    const { provider, ...service } = endpoint;
    return (provider === "openai" ? openai : anthropic)({ ...service, effort: flags.effort });
  }
  if (!required) return undefined;
  const keys = saved.keyEnv ?? "OPENAI_API_KEY or ANTHROPIC_API_KEY";
  throw new Error(`There is no API key for the model. Set ${keys}, or give --base-url or --model-command.`);
}

async function readSchema(path: string): Promise<Options["schema"]> {
  const text = await readText(path);
  return text.trimStart().startsWith("{") ? parseObject(text, path) : text;
}

/** Opens the database and the model that the flags name, and closes them after `work`. */
export async function withInstance<Result>(
  flags: Flags,
  requirements: CommandRequirements,
  work: (qw: Querywright) => Promise<Result>,
) {
  const fileOptions: Options = flags.options ? parseObject(await readText(flags.options), flags.options) : {};
  const explicitDialect = parseEnumFlag(flags, "dialect", DIALECTS) ?? fileOptions.dialect;
  const isDialectOnly = requirements.database === "optional" && explicitDialect !== undefined;
  const target = flags.db ?? (isDialectOnly ? undefined : process.env.QUERYWRIGHT_DB);
  if (!target && !isDialectOnly) {
    const hint = requirements.database === "optional" ? " Without one, give --dialect." : "";
    throw new UsageError(`Name a database file or URL, with --db or in QUERYWRIGHT_DB.${hint}`);
  }
  const schema = flags.schema ? await readSchema(flags.schema) : fileOptions.schema;
  const model = requirements.model && (await findModel(flags, requirements.model === "required"));

  const connection = target ? await openDatabase(target, requirements.writes ?? false) : undefined;
  try {
    const dialect = explicitDialect ?? connection?.database.dialect;
    const derivesGraph = parseLanguageFlag(flags) === "cypher" && SQL_DIALECTS.some((sql) => sql === dialect);
    const defaults = { ...requirements.defaults, ...(derivesGraph && { graph: true as const }) };
    return await work(
      await open({ ...defaults, ...fileOptions, dialect, schema, model, database: connection?.database }),
    );
  } finally {
    await connection?.close();
  }
}
