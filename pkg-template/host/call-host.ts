// What the core's bindings see of one call: its adapters, its signal and its timeout.
import { CLEANUP_TIMEOUT_MS } from "../databases/calls.ts";
import { getRegisteredTimeouts, registerTimeouts, withDeadline } from "../deadline.ts";
import { messageOf, QuerywrightError } from "../error.ts";
import type * as core from "../generated/core.js";
import { getRetryDetails } from "../models/failure.ts";
import type { HttpModel, Model, ModelFunction } from "../models/types.ts";
import type { Store } from "../stores/types.ts";
import type { Options, Tools } from "../types.ts";
import { listZoneTransitions } from "./clock.ts";
import { ModelStream } from "./model-stream.ts";
import type { QueryRunner } from "./query-runner.ts";
import { computeSimilarities } from "./similarity.ts";

/** How long a store gets for an operation once the call has ended. */
const STORE_GRACE_MS = 500;
/** An adapter settles once its connection is restored. */
const QUERY_GRACE_MS = CLEANUP_TIMEOUT_MS + 500;

export interface CallDependencies {
  queryRunner?: QueryRunner;
  model?: Model;
  store: Store;
  embed?: Options["embed"];
  tools?: Tools;
  signal?: AbortSignal;
  timeoutMs: number;
  hasListener: boolean;
  isQuestion?: boolean;
}

export class CallHost implements core.CallHost {
  readonly store: Store;
  readonly hasDatabase: boolean;
  readonly hasListener: boolean;
  /** Emitted by the core, and not yet yielded. */
  readonly stages: core.TraceStage[] = [];
  /** The last error of an adapter, with the code that it was given. */
  cause?: { code: core.ErrorCode; error: unknown };

  readonly #dependencies: CallDependencies;
  readonly #startTime = performance.now();
  #timer?: ReturnType<typeof setTimeout>;
  /** Set once the call has been cancelled or has timed out. */
  #endFailure?: core.Failure;
  #hasReportedEnd = false;
  #hasSecrets = false;
  #stopOperation?: (reason: unknown) => void;
  #operationController?: AbortController;
  #closeModelRequest?: () => void;
  #isAwake = false;
  #resolveWake?: () => void;

  constructor(dependencies: CallDependencies) {
    this.#dependencies = dependencies;
    this.store = dependencies.store;
    this.hasDatabase = Boolean(dependencies.queryRunner);
    this.hasListener = dependencies.hasListener;
  }

  /** Starts listening to the signal and the timeout. */
  start(): void {
    const { signal, timeoutMs } = this.#dependencies;
    if (signal?.aborted) this.cancel();
    signal?.addEventListener("abort", this.cancel);
    if (timeoutMs > 0) this.#timer = setTimeout(this.#timeOut, timeoutMs);
  }

  /** Releases the timer, the signal and any request to the model that is still open. */
  dispose(): void {
    clearTimeout(this.#timer);
    this.#dependencies.signal?.removeEventListener("abort", this.cancel);
    this.#closeModelRequest?.();
  }

  readonly cancel = (): void => this.#end({ code: "aborted", message: "The call was cancelled." });

  readonly #timeOut = (): void => {
    const message = `The call timed out after ${this.#dependencies.timeoutMs} ms. Raise \`timeoutMs\`, or use a faster model.`;
    this.#end({ code: "timeout", message });
  };

  #end(failure: core.Failure): void {
    this.#endFailure ??= failure;
    this.#stopOperation?.(this.#endFailure);
  }

  wake(): void {
    this.#isAwake = true;
    this.#resolveWake?.();
  }

  /** Resolves when the core can make progress. */
  async waitUntilAwake(): Promise<void> {
    if (!this.#isAwake) {
      await new Promise<void>((resolve) => {
        this.#resolveWake = resolve;
      });
    }
    this.#isAwake = false;
  }

  emitStage(stage: core.TraceStage): void {
    this.stages.push(stage);
  }

  getElapsedMs(): number {
    return performance.now() - this.#startTime;
  }

  listZoneTransitions(timeZone: string): number[] {
    return listZoneTransitions(timeZone);
  }

  beginOperation(operation: core.Operation): void {
    const { timeoutMs } = this.#dependencies;
    const isStore = operation.startsWith("store");
    // A model or driver that never yields to the event loop gives the timer no chance to fire.
    if (!isStore && timeoutMs > 0 && this.getElapsedMs() > timeoutMs) this.#timeOut();
    // A call that has ended still stores its trace.
    if (this.#endFailure && !(isStore && (this.#hasReportedEnd || operation === "store.put"))) throw this.#endFailure;
    this.#operationController = undefined;
  }

  withDeadline(pending: unknown, operation: core.Operation, timeoutMs: number): Promise<unknown> {
    const isStore = operation.startsWith("store");
    const isLastWrite = isStore && this.#endFailure !== undefined;
    const limitMs = isLastWrite ? STORE_GRACE_MS : timeoutMs;
    const controller = this.#operationController;
    const { result, stop, suspend } = withDeadline(pending, {
      timeoutMs: limitMs,
      graceMs: operation === "query" ? QUERY_GRACE_MS : isStore && !isLastWrite ? STORE_GRACE_MS : 0,
      createTimeoutError: () => new DOMException(`\`${operation}\` timed out after ${limitMs} ms.`, "TimeoutError"),
      onStop: () => controller?.abort(),
    });
    if (controller) getRegisteredTimeouts(controller.signal)?.push(suspend);
    this.#stopOperation = stop;
    // The application's own code may have cancelled the call while the operation started.
    if (this.#endFailure && !isStore) stop(this.#endFailure);
    return result;
  }

  toFailure(error: unknown, operation: core.Operation, timeoutMs: number): core.Failure {
    if (this.#endFailure && error === this.#endFailure) {
      this.#hasReportedEnd = true;
      return this.#endFailure;
    }
    const { name, sqlState, code: driverCode } = Object(error) as Record<string, unknown>;
    if (operation === "query" && name === "TimeoutError") {
      const message = `The query ran for more than ${timeoutMs} ms. Narrow it, or raise \`queryTimeoutMs\`.`;
      return { code: "timeout", message, origin: "query" };
    }
    const defaultCode = operation === "query" ? "database" : operation === "model" ? "model" : "storage";
    const isOwnError = error instanceof QuerywrightError && defaultCode !== "storage";
    const code = isOwnError ? error.code : defaultCode;
    // The runtime's error for a request can quote the API key.
    if (!isOwnError && !(code === "model" && this.#hasSecrets)) this.cause = { code, error };
    if (code === "model") return { code, message: messageOf(error), ...getRetryDetails(error) };
    const origin = [sqlState, isOwnError ? undefined : driverCode].filter((part) => typeof part === "string").join(" ");
    return { code, message: messageOf(error), origin: code === "database" ? origin : undefined };
  }

  joinSuffixes(keys: unknown[], prefix: string): string {
    const suffixes: string[] = [];
    for (const key of keys)
      if (typeof key === "string" && key.slice(0, prefix.length) === prefix) suffixes.push(key.slice(prefix.length));
    return suffixes.sort().join("\n");
  }

  #createOperationSignal(): AbortSignal {
    this.#operationController = new AbortController();
    // So that load does not change an answer, only `timeoutMs` bounds a question's wait for a connection.
    if (this.#dependencies.isQuestion) registerTimeouts(this.#operationController.signal, []);
    return this.#operationController.signal;
  }

  fetchRows(query: core.Query): Promise<unknown[][]> {
    return (this.#dependencies.queryRunner as QueryRunner).fetchRows(query, this.#createOperationSignal());
  }

  runQuery(query: core.Query, options: core.ResultOptions): Promise<core.ResultSummary> {
    return (this.#dependencies.queryRunner as QueryRunner).runQuery(query, options, this.#createOperationSignal());
  }

  async getEndpoint(): ReturnType<HttpModel["endpoint"]> {
    const endpoint = await (this.#dependencies.model as HttpModel).endpoint();
    this.#hasSecrets = endpoint.secrets.length > 0;
    return endpoint;
  }

  beginModelRequest(): AbortController {
    const controller = new AbortController();
    this.#closeModelRequest = () => controller.abort();
    return controller;
  }

  endModelRequest(): void {
    this.#closeModelRequest = undefined;
  }

  openModelStream(messages: core.Message[], tools: core.ToolSpec[]): ModelStream {
    // The error of a request that is retried is not the cause of a later failure.
    if (this.cause?.code === "model") this.cause = undefined;
    const stream = new ModelStream(this.#dependencies.model as ModelFunction, messages, tools);
    this.#closeModelRequest = () => stream.close();
    return stream;
  }

  async runTool(name: string, input: unknown): Promise<string> {
    const abortSignal = this.#createOperationSignal();
    const result = await this.#dependencies.tools?.[name]?.execute(input as never, { abortSignal });
    if (typeof result === "string") return result;
    return JSON.stringify(result, (_, value) => (typeof value === "bigint" ? String(value) : value)) ?? "null";
  }

  scoreSimilarity(question: string, texts: string[]): Promise<number[]> {
    return computeSimilarities(this.#dependencies.embed as NonNullable<Options["embed"]>, question, texts);
  }
}
