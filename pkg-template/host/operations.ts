// The three kinds of call: a question, a query, and one that returns a plain value.
import type { Diagnostic, QuestionResult } from "../generated/core.js";
import { splitOptions } from "../options.ts";
import type { AskOptions, RunOptions, Stage, Tools } from "../types.ts";
import { type CallSession, consumeStages, type StartCall, streamCall } from "./call.ts";
import type { ResultRows } from "./query-runner.ts";

function startQuestion(
  session: CallSession,
  start: StartCall<QuestionResult>,
  allOptions: AskOptions,
  isStreamed: boolean,
  tools?: Tools,
) {
  const [{ signal, model, onStage, metadata }, options] = splitOptions(allOptions, [
    "signal",
    "model",
    "onStage",
    "metadata",
  ]);
  const stages = streamCall(session, {
    start,
    options,
    signal,
    model,
    tools,
    metadata,
    isQuestion: true,
    hasListener: isStreamed || Boolean(onStage),
    buildResult(value, rows, trace): unknown {
      if (value.status === "investigated") return { text: value.text, raw: value.raw, trace };
      return value.status === "answered" ? { ...value, trace, ...rows } : { ...value, trace };
    },
  });
  return { stages: stages as AsyncGenerator<Stage, unknown>, onStage };
}

/** `Result` is the union of the results that `start` can end with. */
export async function runQuestion<Result>(
  session: CallSession,
  start: StartCall<QuestionResult>,
  options: AskOptions,
  tools?: Tools,
): Promise<Result> {
  const { stages, onStage } = startQuestion(session, start, options, false, tools);
  return (await consumeStages(stages, onStage)) as Result;
}

export async function* streamQuestion(
  session: CallSession,
  start: StartCall<QuestionResult>,
  options: AskOptions,
): AsyncIterable<Stage> {
  const { stages, onStage } = startQuestion(session, start, options, true);
  for await (const stage of stages) {
    onStage?.(stage);
    yield stage;
  }
}

export async function runQuery(
  session: CallSession,
  start: StartCall<Diagnostic[]>,
  allOptions: RunOptions,
): Promise<ResultRows & { warnings?: Diagnostic[] }> {
  const [{ signal, params, metadata }, options] = splitOptions(allOptions, ["signal", "params", "metadata"]);
  const buildResult = (warnings: Diagnostic[], rows?: ResultRows) =>
    (warnings.length > 0 ? { ...rows, warnings } : rows) as ResultRows;
  return consumeStages(streamCall(session, { start, options, params, signal, metadata, isQuery: true, buildResult }));
}

export function runCall<T>(
  session: CallSession,
  start: StartCall<T>,
  { needsDate, signal }: { needsDate?: boolean; signal?: AbortSignal } = {},
): Promise<T> {
  return consumeStages(streamCall(session, { start, needsDate, signal, buildResult: (value) => value }));
}
