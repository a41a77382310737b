// Runs one operation of the core for a session.
import { QuerywrightError } from "../error.ts";
import type { Call, CallRequest, Config, Core, Outcome, Trace, TraceStage } from "../generated/core.js";
import { getModelSpec, type Model } from "../models/types.ts";
import { Parameters } from "../parameters.ts";
import { toPlainOptions } from "../plain-data.ts";
import type { Store } from "../stores/types.ts";
import type { Options, Tools } from "../types.ts";
import { ActiveCall } from "./active-call.ts";
import { CallHost } from "./call-host.ts";
import { generateId, getLocalDate, readClock, readZoneClock } from "./clock.ts";
import type { CoreHandle } from "./core-handle.ts";
import { getDatabaseEpoch, QueryRunner, type ResultRows } from "./query-runner.ts";
import { mergeMetadata, reportTrace } from "./telemetry.ts";

/** What a call needs of its instance. */
export interface CallSession {
  readonly handle: CoreHandle;
  readonly dependencies: Pick<
    Options,
    "onTrace" | "metadata" | "database" | "model" | "embed" | "waitUntil" | "now" | "timeZone"
  > & {
    store: Store;
    databaseId?: string;
  };
  readonly overrides: readonly object[];
  readonly config: Config;
  readonly client?: { sendThinking: boolean };
  readonly writeQueue: { pending?: Promise<unknown> };
  newestTraceId?: string;
  invoke<T>(operation: (core: Core) => T): T;
  deferWrites(writes: Promise<void>): void;
}

export type StartCall<T> = (core: Core, request: CallRequest, parameters: Parameters) => Call<T>;

export interface CallSpec<T, Result> {
  start: StartCall<T>;
  /** The options that the core reads. */
  options?: Record<string, unknown>;
  params?: unknown;
  signal?: AbortSignal;
  model?: Model;
  tools?: Tools;
  isQuestion?: boolean;
  /** Set for a query of the caller's. Its trace, like a question's, goes to `onTrace`. */
  isQuery?: boolean;
  metadata?: Options["metadata"];
  /** Whether a call that is not a question reads today's date. */
  needsDate?: boolean;
  hasListener?: boolean;
  buildResult(value: T, rows: ResultRows | undefined, trace: Trace | undefined): Result;
}

/** Yields each stage if the call has a listener, and returns the result. Leaving early cancels the call. */
export async function* streamCall<T, Result>(
  session: CallSession,
  spec: CallSpec<T, Result>,
): AsyncGenerator<TraceStage, Result> {
  const { database, store, embed, waitUntil, now, timeZone, model: defaultModel } = session.dependencies;
  const { options = {}, signal, tools, model = defaultModel, isQuestion, hasListener = false } = spec;
  const metadata = mergeMetadata(session.dependencies.metadata, spec.metadata);
  const parameters = new Parameters();
  const time = readClock(now);
  const clock = readZoneClock(timeZone);
  const localDate = isQuestion || spec.needsDate ? getLocalDate(time, timeZone) : undefined;
  const queryRunner = database && new QueryRunner(database, parameters, clock.name);
  const timeoutMs = typeof options.timeoutMs === "number" ? options.timeoutMs : session.config.timeoutMs;
  const host = new CallHost({ queryRunner, model, store, embed, tools, signal, timeoutMs, hasListener, isQuestion });
  const request: CallRequest = {
    host,
    overrides: session.overrides,
    options: spec.params
      ? { ...toPlainOptions(options), params: parameters.preserve(spec.params) }
      : toPlainOptions(options),
    info: {
      id: generateId(),
      startedAt: time.toISOString(),
      today: localDate?.today ?? "",
      timeZone: localDate?.timeZone ?? "",
      clock,
      queryBound: database?.queryBound,
      model: isQuestion ? model && getModelSpec(model, model === defaultModel) : undefined,
      databaseEpoch: database ? getDatabaseEpoch(database) : 0,
      needsLimit: Boolean(database?.needsLimit),
      maxParameters: database?.maxParameters,
      databaseId: session.dependencies.databaseId,
      hasEmbed: Boolean(embed),
      defersWrites: Boolean(waitUntil),
      metadata: metadata && JSON.stringify(metadata),
      reportsTrace: Boolean(session.dependencies.onTrace && (isQuestion || spec.isQuery)),
      sendsThinkingToClient: session.client?.sendThinking,
    },
  };
  const call = new ActiveCall(
    session.handle.runtime,
    session.invoke((core) => spec.start(core, request, parameters)),
    host,
  );

  let outcome: Outcome | undefined;
  try {
    if (session.writeQueue.pending) await session.writeQueue.pending;
    for (outcome = call.poll(); !outcome; outcome = call.poll()) {
      for (const stage of host.stages.splice(0)) yield stage;
      await host.waitUntilAwake();
    }
  } finally {
    outcome ??= await call.cancel();
    const deferredWrites = call.finish();
    if (deferredWrites) session.deferWrites(deferredWrites);
    if (isQuestion && outcome?.trace) session.newestTraceId = outcome.trace.id;
    session.handle.saveSchema();
    if (outcome?.reportedTrace) await reportTrace(outcome.reportedTrace, session.dependencies);
  }

  const { value, error, trace } = outcome as Outcome;
  if (error) {
    yield* host.stages;
    const cause = host.cause?.code === error.code ? host.cause?.error : undefined;
    throw new QuerywrightError(error.code, error.message, {
      trace,
      cause,
      status: error.status,
      retryable: error.retryable,
    });
  }
  const result = spec.buildResult(value as T, queryRunner?.result, trace);
  for (const stage of host.stages) yield stage.stage === "final" ? ({ ...stage, data: result } as TraceStage) : stage;
  return result;
}

/** Runs `stages` to its end. An error of `onStage` cancels the call. */
export async function consumeStages<Stage, Result>(
  stages: AsyncGenerator<Stage, Result>,
  onStage?: (stage: Stage) => void,
): Promise<Result> {
  for (;;) {
    const step = await stages.next();
    if (step.done) return step.value;
    try {
      onStage?.(step.value);
    } catch (error) {
      await stages.return(undefined as never);
      throw error;
    }
  }
}
