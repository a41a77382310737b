import { type EvaluationCase, type EvaluationResult, evaluate, format } from "querywright";
import { parseObject, readText } from "../files.ts";
import { type Flags, UsageError } from "../flags.ts";
import { formatCount, printStderr, printStdout } from "../output.ts";
import { buildAskOptions, withInstance } from "../session.ts";

interface Outcome {
  question: string;
  result: "right" | "wrong" | "declined" | "failed";
  calls: number;
  input: number;
  output: number;
  ms: number;
  query?: string;
  message?: string;
}

function parseCase(line: string, location: string): EvaluationCase {
  if (!/^\{.*\}$/s.test(line)) throw new Error(`${location} is not a complete JSON object. Put each case on one line.`);
  const fields = parseObject(line, location);
  const { question, ordered, conversation } = fields;
  const query = [fields.query, fields.expected, fields.gold, fields.sql].find((field) => field !== undefined);
  if (typeof query !== "string" && query !== null)
    throw new Error(`${location} needs a "query": the expected one, or null where the model should decline.`);
  // `evaluate` validates the other fields.
  return { label: location, question, expected: query, ordered, conversation } as EvaluationCase;
}

async function readCases(path: string): Promise<EvaluationCase[]> {
  const lines = (await readText(path)).split(/\r\n|\r|\n/);
  const cases = lines.flatMap((line, index) =>
    line.trim() ? [parseCase(line.trim(), `${path}, line ${index + 1},`)] : [],
  );
  if (cases.length === 0) throw new Error(`${path} has no cases.`);
  return cases;
}

function parseMinAccuracy({ "min-accuracy": text = "0" }: Flags): number {
  const ratio = /^\d*\.?\d+%?$/.test(text) ? Number(text.replace("%", "e-2")) : Number.NaN;
  if (ratio <= 1) return ratio;
  throw new UsageError(`--min-accuracy expects a number from 0 to 1, or a percentage such as 90%, received "${text}".`);
}

function parseClock({ now }: Flags): (() => Date) | undefined {
  if (now === undefined) return undefined;
  if (!/^\d{4}-\d\d-\d\d/.test(now) || Number.isNaN(Date.parse(now)))
    throw new UsageError(`--now expects an ISO 8601 date or time, received "${now}".`);
  return () => new Date(now);
}

function toOutcome({ question, correct, status, query, message, trace, ms }: EvaluationResult): Outcome {
  const { calls = 0, input = 0, output = 0 } = trace?.usage ?? {};
  const result = correct ? "right" : status === "answered" ? "wrong" : status;
  return { question, result, calls, input, output, ms, query, message };
}

function summarizeOutcomes(outcomes: Outcome[]) {
  const sum = (field: "calls" | "input" | "output" | "ms") => outcomes.reduce((total, item) => total + item[field], 0);
  const right = outcomes.filter(({ result }) => result === "right").length;
  return {
    total: outcomes.length,
    right,
    calls: sum("calls"),
    input: sum("input"),
    output: sum("output"),
    ms: sum("ms"),
  };
}

function formatReport(outcomes: Outcome[]): string {
  const formatSeconds = (ms: number) => (ms / 1000).toFixed(1);
  const columns = ["question", "result", "calls", "tokens", "seconds"];
  const rows = outcomes.map((item) => [
    item.question,
    item.result,
    item.calls,
    item.input + item.output,
    formatSeconds(item.ms),
  ]);
  const failures = outcomes.filter(({ result }) => result !== "right");
  const { total, right, calls, input, output, ms } = summarizeOutcomes(outcomes);
  return [
    format({ columns, types: [], rows, truncated: false }, "box"),
    ...failures.map(({ question, result, query, message }) => `${result}: ${question}\n${query ?? message}\n`),
    `${right} of ${total} right (${Math.round((100 * right) / total)}%), ${formatCount(calls, "model call")}, ` +
      `${formatCount(input, "token")} in and ${output.toLocaleString("en")} out, ${formatSeconds(ms)} s\n`,
  ].join("\n");
}

export async function runCommand(flags: Flags, path: string): Promise<number> {
  const options = { ...buildAskOptions(flags), now: parseClock(flags) };
  const minAccuracy = parseMinAccuracy(flags);
  const cases = await readCases(path);
  const onResult = (result: EvaluationResult, index: number) => {
    if (process.stderr.isTTY) printStderr(`${index + 1}/${cases.length} ${toOutcome(result).result}`);
  };
  return withInstance(flags, { model: "required", database: "required" }, async (qw) => {
    const { accuracy, results } = await evaluate(qw, cases, { ...options, onResult });
    const outcomes = results.map(toOutcome);
    printStdout(
      flags.json
        ? `${JSON.stringify({ accuracy, ...summarizeOutcomes(outcomes), cases: outcomes }, null, 2)}\n`
        : formatReport(outcomes),
    );
    if (accuracy >= minAccuracy) return 0;
    printStderr(`The accuracy, ${Number(accuracy.toFixed(4))}, is below --min-accuracy ${minAccuracy}.`);
    return 1;
  });
}
