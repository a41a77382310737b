// State of one question in the thread: its outcome, query, result and stages.
import type { Answer, AskOptions, Diagnostic, PageSource, Rows, Stage, Translation, Turn } from "../index.ts";
import { createTurnError, describeError, type TurnError } from "./errors.ts";
import type { AnswerDetail, Outcome, Selections, Source, TurnState } from "./types.ts";

export interface ExchangeContext {
  readonly source: Source;
  readonly conversation: string;
  /** Settles when the conversation's earlier turns have loaded. */
  readonly restored: Promise<void>;
  getOptions(): AskOptions & { review?: boolean };
  /** The `occurrence` option that identifies the stored turn of `exchange`. */
  getOccurrence(exchange: Exchange): number;
  onChange(): void;
  onFinish(exchange: Exchange, detail?: AnswerDetail): void;
}

/** What happened after the last stage. */
export type UserStep = { kind: "edit" | "cancel" } | { kind: "run"; rowCount: number; durationMs: number };

type QuestionCall = (options: AskOptions, review: boolean) => Promise<Outcome>;
type RunResult = Rows & { warnings?: Diagnostic[] };

const NARROW_ABOVE_ROWS = 25;
/** Asked as a follow-up, so that it builds on an edited query, awaits review, and becomes a turn itself. */
export const NARROW_QUESTION =
  "That is too many rows to take in. Narrow it to the 25 or so results that matter most, and say what is left out.";

/** The question under which a written query is stored as a turn. */
const WRITTEN_QUESTION = "Run this query, which I wrote.";

export function getTurnKind(question: string): TurnState["kind"] {
  if (question === NARROW_QUESTION) return "narrow";
  return !question || question === WRITTEN_QUESTION ? "query" : "question";
}

let sequenceNumber = 0;

export class Exchange {
  readonly id = ++sequenceNumber;
  readonly question: string;
  readonly context: ExchangeContext;
  stages: Stage[] = [];
  userSteps: UserStep[] = [];
  outcome?: Outcome;
  query?: string;
  result?: RunResult;
  /** Changes with each new `result`, but not when a page is appended to it. */
  resultId = 0;
  error?: TurnError;
  editing = false;
  rating?: number;
  /** Orders the exchanges that have a stored turn as the store does. */
  turnOrder?: number;
  /** The stored turn that this exchange was restored from, until it is asked again or edited. */
  restoredTurn?: Turn;
  skill?: Turn["skill"];
  #retryAt?: number;
  #snapshot?: TurnState;
  #abortController?: AbortController;
  #pageController?: AbortController;
  #pageSource?: PageSource;
  /** Repeats the last question call with the user's selections. */
  #choose?: (selections: Selections) => Promise<void>;

  constructor(question: string, context: ExchangeContext, restoredTurn?: Turn) {
    this.question = question === WRITTEN_QUESTION ? "" : question;
    this.context = context;
    if (!restoredTurn) return;
    this.restoredTurn = restoredTurn;
    this.query = restoredTurn.query;
    this.skill = restoredTurn.skill;
    this.turnOrder = this.id;
  }

  get busy(): boolean {
    return this.#abortController !== undefined;
  }

  get isLoadingPage(): boolean {
    return this.#pageController !== undefined;
  }

  /** The source's outcome, or undefined if the user has since edited `query`. */
  get generatedQuery(): Answer | Translation | undefined {
    return this.outcome?.status !== "declined" && this.outcome?.query === this.query ? this.outcome : undefined;
  }

  /** Whether `query` is a skill's pinned query, which the conversation does not hold. */
  get isPinned(): boolean {
    return this.generatedQuery?.model === "none" && this.generatedQuery.trace.skill !== undefined;
  }

  get canRun(): boolean {
    return this.query !== undefined || (this.restoredTurn?.skill !== undefined && !this.outcome);
  }

  get answer(): Answer | undefined {
    const { generatedQuery, result } = this;
    return (
      generatedQuery && result && { ...generatedQuery, ...result, warnings: this.#listWarnings(), status: "answered" }
    );
  }

  /** The same object until the exchange changes. */
  get snapshot(): TurnState {
    const { id, question, stages, outcome, query, result, error, rating } = this;
    const declined = outcome?.status === "declined" ? outcome : undefined;
    this.#snapshot ??= {
      ...{ id, question, stages, outcome, query, result, error, rating },
      kind: getTurnKind(question),
      status: this.#getStatus(),
      explanation: (declined ?? this.generatedQuery ?? this.restoredTurn)?.explanation || undefined,
      warnings: this.#listWarnings(),
      choices: declined?.choices ?? [],
      retryAt: this.#retryAt,
      canNarrow: result !== undefined && !this.isPinned && (result.truncated || result.rows.length > NARROW_ABOVE_ROWS),
    };
    return this.#snapshot;
  }

  #getStatus(): TurnState["status"] {
    if (this.busy) return "running";
    if (this.result) return "answered";
    if (this.outcome?.status === "declined") return "declined";
    if (this.error) return "failed";
    if (this.canRun) return "ready";
    return this.restoredTurn ? "declined" : "cancelled";
  }

  #listWarnings(): Diagnostic[] {
    const warnings = [...(this.generatedQuery?.warnings ?? []), ...(this.result?.warnings ?? [])];
    return [...new Map(warnings.map((warning) => [warning.message, warning])).values()];
  }

  update(changes: Partial<Pick<Exchange, "editing" | "rating" | "error" | "query">> = {}): void {
    Object.assign(this, changes);
    this.#snapshot = undefined;
    this.context.onChange();
  }

  cancel(): void {
    this.#abortController?.abort();
    this.#pageController?.abort();
  }

  ask(fresh = false): Promise<void> {
    const { question, skill } = this;
    const { source } = this.context;
    return this.#requestQuery(async (options, review) => {
      // A pinned query was reviewed when it was saved.
      if (skill && (!review || (await source.skills.get(skill.name))?.query))
        return source.skills.run(skill.name, skill.values, { ...options, fresh });
      if (review) return source.translate(question, { ...options, fresh, resolveValues: true });
      return source.ask(question, { ...options, fresh });
    });
  }

  async choose(selections: Selections): Promise<void> {
    await this.#choose?.(selections);
  }

  /** Runs `query`, by default the current one. A changed query replaces this exchange's stored turn. */
  async run(query = this.query): Promise<void> {
    if (this.restoredTurn && !this.outcome && query === this.query) return this.#rerunTurn(this.restoredTurn);
    if (query === undefined) return;
    const { source, conversation } = this.context;
    const { maxRows, queryTimeoutMs } = this.context.getOptions();
    const isChanged = query !== this.query || this.turnOrder === undefined;
    await this.#runTask(true, async (signal) => {
      const turn = isChanged && {
        question: this.question || WRITTEN_QUESTION,
        conversation,
        occurrence: this.context.getOccurrence(this),
      };
      const started = performance.now();
      const result = await source.run(query, { maxRows, queryTimeoutMs, signal, ...turn });
      if (isChanged && this.query && this.question) this.userSteps.push({ kind: "edit" });
      this.userSteps.push({ kind: "run", rowCount: result.rows.length, durationMs: performance.now() - started });
      if (isChanged) this.restoredTurn = undefined;
      if (this.outcome?.status === "declined") this.outcome = undefined;
      this.turnOrder ??= ++sequenceNumber;
      Object.assign(this, { query, editing: false });
      this.#setResult(result, { query });
    });
  }

  /** A stored query has the model's own literals, so `run` would not match the stored values. */
  async #rerunTurn({ question, query, skill }: Turn): Promise<void> {
    const { source } = this.context;
    if (query !== undefined) {
      const occurrence = this.context.getOccurrence(this);
      await this.#requestQuery((options) => source.ask(question, { ...options, rerun: true, occurrence }), true);
    } else if (skill) {
      await this.#requestQuery(
        ({ conversation: _, ...options }) => source.skills.run(skill.name, skill.values, options),
        true,
      );
    }
  }

  async rate(rating: 1 | 5): Promise<void> {
    if (!this.outcome) return;
    try {
      const isRated = await this.context.source.rate(rating, { trace: this.outcome.trace.id });
      this.update(isRated ? { rating, error: undefined } : { error: createTurnError("errorNotRated") });
    } catch (error) {
      this.update({ error: describeError(error) });
    }
  }

  /** Appends the next page to a truncated `result`. */
  async loadMore(): Promise<void> {
    const { result } = this;
    if (!result?.truncated || !this.#pageSource || this.isLoadingPage || this.busy) return;
    const controller = new AbortController();
    this.#pageController = controller;
    this.update({ error: undefined });
    try {
      const { maxRows } = this.context.getOptions();
      const options = { offset: result.rows.length, maxRows, signal: controller.signal };
      const page = await this.context.source.fetchPage(this.#pageSource, options);
      controller.signal.throwIfAborted();
      const types = result.types.map((type, column) => (type === "null" && page.types[column]) || type);
      this.result = { ...result, types, rows: [...result.rows, ...page.rows], truncated: page.truncated };
    } catch (error) {
      if (!controller.signal.aborted) this.error = describeError(error);
    }
    this.#pageController = undefined;
    this.update();
  }

  /** Every row of the result, a page at a time. */
  async *streamPages(maxRows: number, signal: AbortSignal): AsyncGenerator<Rows> {
    const [result, pageSource] = [this.result, this.#pageSource];
    if (!result || !pageSource) return;
    if (!result.truncated) return yield result;
    // Starts again at 0, so that a result that fits one page is one consistent read.
    for (let offset = 0; ;) {
      const page = await this.context.source.fetchPage(pageSource, { offset, maxRows, signal });
      yield page;
      if (!page.truncated) return;
      offset += page.rows.length;
    }
  }

  #setResult(result?: RunResult, pageSource?: PageSource) {
    this.result = result;
    this.#pageSource = pageSource;
    this.resultId++;
  }

  #appendStage(stage: Stage) {
    const last = this.stages.at(-1);
    this.stages =
      stage.stage === "thinking" && last?.stage === "thinking"
        ? this.stages.with(-1, { ...stage, data: { text: last.data.text + stage.data.text } })
        : [...this.stages, stage];
    this.#retryAt = stage.stage === "retry" ? Date.now() + stage.data.delayMs : undefined;
    this.update();
  }

  /** The current outcome and result stay until `call` succeeds. */
  #requestQuery(call: QuestionCall, isRerun = false, choose?: Selections): Promise<void> {
    const { review = false, ...hostOptions } = this.context.getOptions();
    const onStage = (stage: Stage) => {
      this.#appendStage(stage);
      hostOptions.onStage?.(stage);
    };
    return this.#runTask(false, async (signal) => {
      const { stages, userSteps } = this;
      // A choice makes no model call, so the earlier ones remain what was sent.
      this.stages = choose ? stages.slice(0, stages.findLastIndex(({ stage }) => stage === "generation") + 1) : [];
      this.userSteps = [];
      this.update();
      const options = {
        ...hostOptions,
        ...(choose && { choose }),
        conversation: this.context.conversation,
        signal,
        onStage,
      };
      const outcome = await call(options, review).catch((error) => {
        if (this.outcome || this.result) Object.assign(this, { stages, userSteps });
        throw error;
      });
      this.#choose = (selections) => this.#requestQuery(call, isRerun, { ...choose, ...selections });
      if (!isRerun) this.restoredTurn = undefined;
      this.turnOrder ??= ++sequenceNumber;
      Object.assign(this, { outcome, rating: undefined, editing: outcome.status === "translated" });
      this.query = outcome.status === "declined" ? undefined : outcome.query;
      if (outcome.status !== "answered") return this.#setResult();
      const { columns, types, rows, truncated } = outcome;
      this.#setResult({ columns, types, rows, truncated }, outcome);
    });
  }

  async #runTask(isOwnQuery: boolean, task: (signal: AbortSignal) => Promise<void>): Promise<void> {
    if (this.busy) return;
    this.cancel();
    const controller = new AbortController();
    const previousResultId = this.resultId;
    this.#abortController = controller;
    this.userSteps = this.userSteps.filter(({ kind }) => kind !== "cancel");
    this.update({ error: undefined });
    try {
      await this.context.restored;
      controller.signal.throwIfAborted();
      await task(controller.signal);
    } catch (error) {
      if (controller.signal.aborted) this.userSteps.push({ kind: "cancel" });
      else this.error = describeError(error, isOwnQuery ? "query" : this.skill && "skill");
    }
    this.#abortController = this.#retryAt = undefined;
    this.update();
    const { question, query = "", result, answer } = this;
    const hasNewRows = result && this.resultId !== previousResultId;
    this.context.onFinish(this, hasNewRows ? { ...result, question, query, answer } : undefined);
  }
}
