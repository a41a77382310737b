// Runs a regression suite of questions, and scores each answer by its rows.
import { hasTopLevelOrderBy, isSameAnswer } from "./compare.ts";
import type { Rows } from "./databases/types.ts";
import { QuerywrightError } from "./error.ts";
import type { Trace } from "./generated/core.js";
import type { Querywright } from "./instance.ts";
import { splitOptions } from "./options.ts";
import type { AskOptions } from "./types.ts";

const MAX_ROWS = 25_000;

export interface EvaluationCase {
  question: string;
  /** A query that returns the expected rows, or null where the question must be declined. */
  expected: string | null;
  /** Cases with the same value are turns of one conversation, in order. */
  conversation?: string;
  /** Whether row order counts. Default: whether `expected` ends in ORDER BY. */
  ordered?: boolean;
  /** Identifies the case in error messages. Default: its index. */
  label?: string;
}

export interface EvaluationResult {
  question: string;
  correct: boolean;
  status: "answered" | "declined" | "failed";
  query?: string;
  /** The explanation of a decline, or the message of an error. */
  message?: string;
  trace?: Trace;
  ms: number;
}

export interface Evaluation {
  /** From 0 to 1. */
  accuracy: number;
  results: EvaluationResult[];
}

export interface EvaluateOptions extends Omit<AskOptions, "conversation"> {
  /** The clock for every case. Default: the instance's. */
  now?: () => Date;
  onResult?: (result: EvaluationResult, index: number) => void;
}

function createCaseError(testCase: EvaluationCase, index: number, problem: string): QuerywrightError {
  return new QuerywrightError("config", `${testCase?.label ?? `\`cases[${index}]\``} ${problem}`);
}

function validateCase(testCase: EvaluationCase, index: number): void {
  const { question, expected, conversation = "", ordered = false } = Object(testCase) as EvaluationCase;
  const problem = [
    (typeof question !== "string" || !question.trim()) && 'needs a "question".',
    typeof expected !== "string" && expected !== null && 'needs "expected": a query, or null for a decline.',
    typeof conversation !== "string" && 'has a "conversation" that is not a string.',
    typeof ordered !== "boolean" && 'has an "ordered" that is neither true nor false.',
  ].find(Boolean);
  if (problem) throw createCaseError(testCase, index, problem);
}

async function fetchExpectedRows(qw: Querywright, testCase: EvaluationCase, index: number, signal?: AbortSignal) {
  if (testCase.expected === null) return undefined;
  const rows = await qw.run(testCase.expected, { maxRows: MAX_ROWS, signal }).catch((error: Error) => {
    if (signal?.aborted) throw error;
    throw createCaseError(testCase, index, `has a query that does not run: ${error.message}`);
  });
  if (rows.truncated)
    throw createCaseError(
      testCase,
      index,
      "has a query with over 25,000 rows or `maxResultBytes`, too many to compare.",
    );
  return rows;
}

async function evaluateCase(
  qw: Querywright,
  { question, expected, ordered = hasTopLevelOrderBy(expected ?? "") }: EvaluationCase,
  expectedRows: Rows | undefined,
  options: AskOptions,
): Promise<Omit<EvaluationResult, "ms">> {
  try {
    // No case may be answered from, or learn from, an earlier one.
    const answer = await qw.ask(question, { ...options, maxRows: MAX_ROWS, cache: false, memory: false });
    const { status, trace } = answer;
    if (status === "declined") return { question, correct: !expectedRows, status, message: answer.explanation, trace };
    const correct = expectedRows !== undefined && isSameAnswer(expectedRows, answer, ordered);
    return { question, correct, status, query: answer.query, trace };
  } catch (error) {
    const { code, trace, message } = error as QuerywrightError;
    if (code === "config" || options.signal?.aborted) throw error;
    return { question, correct: false, status: "failed", message, trace };
  }
}

/** Asks each question in order. Every expected query is run before the first model call. */
export async function evaluate(
  instance: Querywright,
  cases: readonly EvaluationCase[],
  options: EvaluateOptions = {},
): Promise<Evaluation> {
  if (!Array.isArray(cases) || cases.length === 0)
    throw new QuerywrightError("config", "`cases` must be an array of at least one case.");
  cases.forEach(validateCase);
  const [{ now, onResult }, askOptions] = splitOptions(options, ["now", "onResult"]);
  const qw = now ? instance.with({ now }) : instance;
  for (const [index, testCase] of cases.entries()) await fetchExpectedRows(qw, testCase, index, options.signal);

  // Unique ids keep the suite apart from real conversations and from other runs.
  const idPrefix = `evaluate-${crypto.getRandomValues(new Uint32Array(2)).join("-")}-`;
  const conversations = new Set<string>();
  const results: EvaluationResult[] = [];
  try {
    for (const [index, testCase] of cases.entries()) {
      const conversation = testCase.conversation === undefined ? undefined : idPrefix + testCase.conversation;
      if (conversation) conversations.add(conversation);
      // Fetched again, so that only one case's rows are in memory.
      const expectedRows = await fetchExpectedRows(qw, testCase, index, options.signal);
      const startTime = performance.now();
      const outcome = await evaluateCase(qw, testCase, expectedRows, { ...askOptions, conversation });
      const result = { ...outcome, ms: Math.round(performance.now() - startTime) };
      results.push(result);
      onResult?.(result, index);
    }
  } finally {
    await Promise.allSettled([...conversations].map((conversation) => qw.forget({ conversation })));
  }
  return { accuracy: results.filter(({ correct }) => correct).length / results.length, results };
}
