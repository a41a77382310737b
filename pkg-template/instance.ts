// The object that `open` returns. Each method passes its arguments to one export of the core.
import type { Rows } from "./databases/types.ts";
import { QuerywrightError } from "./error.ts";
import type { Annotation, Backup, Config, Diagnostic, Schema, Trace, Turn, Verdict } from "./generated/core.js";
import type { StartCall } from "./host/call.ts";
import { runCall, runQuery, runQuestion, streamQuestion } from "./host/operations.ts";
import { type Load, Session } from "./host/session.ts";
import { parseOptions, rejectUndefined, splitOptions } from "./options.ts";
import { parsePageRequest, toAnswerParams } from "./page.ts";
import { isPlainObject, mapValues } from "./plain-data.ts";
import { buildToolSpecs } from "./tool-specs.ts";
import { type AgentTools, createAgentTools, type ToolOptions } from "./tools.ts";
import type {
  Answer,
  AskOptions,
  Declined,
  Investigation,
  Options,
  PageOptions,
  PageSource,
  RunOptions,
  Skills,
  Stage,
  Tools,
  Translation,
} from "./types.ts";

export class Querywright {
  readonly #session: Session;

  /** @internal Use `open`. */
  constructor(session: Session) {
    this.#session = session;
  }

  /** Translates `question` and runs the query. */
  async ask(question: string, options: AskOptions = {}): Promise<Answer | Declined> {
    return runQuestion(this.#session, (core, request) => core.ask(request, question), options);
  }

  /** Like `ask`, but reads no rows. */
  async translate(question: string, options: AskOptions = {}): Promise<Translation | Declined> {
    return runQuestion(this.#session, (core, request) => core.translate(request, question), options);
  }

  /** The stages of `ask`, or with `run: false` of `translate`. After an "error" stage it throws. */
  async *stream(question: string, options: AskOptions & { run?: boolean } = {}): AsyncIterable<Stage> {
    const [{ run = true }, rest] = splitOptions(options, ["run"]);
    yield* streamQuestion(this.#session, (core, request) => core[run ? "ask" : "translate"](request, question), rest);
  }

  /** Asks for the 25 or so results of a large answer that matter most. The model is told only how many rows it had. */
  async narrow(answer: Answer, options: AskOptions = {}): Promise<Answer | Declined> {
    if (typeof answer?.trace?.query !== "string" || !Array.isArray(answer.rows) || answer.model === "none") {
      throw new QuerywrightError("config", "`narrow` takes an answer that a model wrote, as `ask` returned it.");
    }
    // The trace's query, unlike the answer's, contains no stored value.
    const { question, query, share } = answer.trace;
    const narrowing = { question, query, share, rowCount: answer.rows.length, truncated: answer.truncated === true };
    return runQuestion(this.#session, (core, request) => core.narrow(request, narrowing), options);
  }

  /** Answers in prose, by a model that reads rows through tools. Needs `share: "rows"`. */
  async investigate(
    question: string,
    options: AskOptions & { system?: string; tools?: Tools } = {},
  ): Promise<Investigation> {
    const [{ tools }, rest] = splitOptions(options, ["tools"]);
    if (tools) rest.tools = await buildToolSpecs(tools);
    return runQuestion(this.#session, (core, request) => core.investigate(request, question), rest, tools);
  }

  /** Checks a query, with no I/O. */
  check(query: string): Verdict {
    return this.#session.invoke((core) => core.check(this.#session.overrides, query));
  }

  /** Runs a query through the guard, as it is. `warnings` is there only if the driver lost digits. */
  async run(query: string, options: RunOptions = {}): Promise<Rows & { warnings?: Diagnostic[] }> {
    return runQuery(this.#session, (core, request) => core.run(request, query), options);
  }

  /** The rows of an answer's query from `offset` on, with no model call. `truncated` says whether more follow. */
  async fetchPage(answer: PageSource, options: PageOptions): ReturnType<Querywright["run"]> {
    const [selected, rest] = splitOptions(options, ["offset"]);
    const { query, params, offset } = parsePageRequest(answer, selected.offset);
    const start: StartCall<Diagnostic[]> = (core, request) => core.fetchPage(request, query, offset);
    const page = await runQuery(this.#session, start, { ...rest, params });
    // A caller that advances by the page's length would never finish.
    if (page.truncated && page.rows.length === 0)
      throw new QuerywrightError("too-large", `The row at \`offset\` ${offset} exceeds \`maxResultBytes\`.`);
    return page;
  }

  /** An instance for one user or request, sharing this one's compiled schema. It can only add to `hide` and `scope`. */
  with(changes: Partial<Options & Config>): Querywright {
    return new Querywright(this.#session.with(changes));
  }

  /** @internal The same instance for a client of `handler`, whose stages and traces are redacted. */
  forClient(sendThinking: boolean): Querywright {
    return new Querywright(this.#session.forClient(sendThinking));
  }

  /** The whole schema, hidden parts too. */
  get schema(): Schema {
    return JSON.parse(this.#session.invoke((core) => core.getSchemaJson())) as Schema;
  }

  /** Reads the schema from the database again. */
  async refresh(): Promise<void> {
    await this.#session.refresh();
  }

  /** Samples every visible table now. The result can be reviewed and passed back as `annotate`. */
  async profile(): Promise<Record<string, Annotation>> {
    return runCall(this.#session, (core, request) => core.profile(request));
  }

  get config(): Config {
    return { ...this.#session.config };
  }

  configure(changes: Partial<Config>): void {
    this.#session.configure(changes);
  }

  /** Newest first. */
  async traces(count?: number): Promise<Trace[]> {
    return runCall(this.#session, (core, request) => core.listTraces(request, count));
  }

  /** Rates a trace, by default this instance's newest. A 1 or 2 removes its query from the cache and the examples. */
  async rate(rating: 1 | 2 | 3 | 4 | 5, options: { comment?: string; trace?: string } = {}): Promise<boolean> {
    const { comment, trace = this.#session.newestTraceId } = parseOptions(options, ["comment", "trace"]);
    return runCall(this.#session, (core, request) => core.rate(request, trace, rating, comment));
  }

  /** Oldest first. */
  async history(conversation: string): Promise<Turn[]> {
    return runCall(this.#session, (core, request) => core.listHistory(request, conversation));
  }

  get skills(): Skills {
    const session = this.#session;
    return {
      async save(name, question, options = {}) {
        const { query } = parseOptions(options, ["query"]);
        await runCall(session, (core, request) => core.saveSkill(request, name, question, query), { needsDate: true });
      },
      get: (name) => runCall(session, (core, request) => core.getSkill(request, name)),
      list: () => runCall(session, (core, request) => core.listSkills(request)),
      drop: (name) => runCall(session, (core, request) => core.dropSkill(request, name)),
      async run(name, values = {}, options = {}) {
        if (!isPlainObject(values)) throw new QuerywrightError("config", "`values` must be an object.");
        const defined = Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
        const texts = mapValues(defined, formatSkillValue);
        const result = await runQuestion<Answer | Declined>(
          session,
          (core, request, parameters) =>
            core.runSkill(request, name, { texts, params: mapValues(defined, (value) => parameters.preserve(value)) }),
          options,
        );
        const isPinned = result.status === "answered" && result.model === "none";
        if (isPinned && Object.keys(defined).length > 0) result.params = toAnswerParams(defined);
        return result;
      },
    };
  }

  /** Skills and remembered examples, as plain JSON. */
  async export(): Promise<Backup> {
    return runCall(this.#session, (core, request) => core.exportBackup(request));
  }

  async import(backup: Backup): Promise<void> {
    const json = JSON.stringify(backup);
    await runCall(this.#session, (core, request) => core.importBackup(request, json, backup?.version));
  }

  /** Deletes one conversation, or with no options every record of `user`, or else of the namespace. */
  async forget(options: { conversation?: string } = {}): Promise<void> {
    const { conversation } = parseOptions(options, ["conversation"]);
    // An id that turned out undefined must not mean "everything".
    rejectUndefined(options, ["conversation"]);
    await runCall(this.#session, (core, request) => core.forget(request, conversation));
  }

  /** Tools for an agent, as the Vercel AI SDK and MCP take them. */
  tools(options: ToolOptions = {}): AgentTools {
    return createAgentTools(this.#session, options);
  }

  /** Frees the compiled schema. The database and the store stay open, and calls in flight finish. */
  close(): void {
    this.#session.close();
  }
}

/** A skill's value as it reads in a question. */
function formatSkillValue(value: unknown): string {
  if (value instanceof Date) return value.toISOString();
  return Array.isArray(value) ? value.join(", ") : String(value);
}

export async function openWith(load: Load, options: Options & Partial<Config>): Promise<Querywright> {
  return new Querywright(await Session.open(load, options));
}
