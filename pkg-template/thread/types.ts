// The public types that the panel and the React hook share.
import type {
  Answer,
  AskOptions,
  Choice,
  Declined,
  Diagnostic,
  Querywright,
  Rows,
  Stage,
  Translation,
  Verdict,
} from "../index.ts";
import type { TurnError } from "./errors.ts";

type SharedMethod = "ask" | "translate" | "run" | "fetchPage" | "traces" | "rate" | "history" | "skills";

/** The results of `open` and `connect` both implement it. */
export interface Source extends Pick<Querywright, SharedMethod> {
  check(query: string): Verdict | Promise<Verdict>;
}

/** A new set of rows. */
export interface AnswerDetail extends Rows {
  question: string;
  query: string;
  /** Absent where the user wrote or changed the query. */
  answer?: Answer;
}

/** Stored values by `Choice` id. */
export type Selections = NonNullable<AskOptions["choose"]>;

export type Outcome = Answer | Translation | Declined;

/** An immutable snapshot of one question or written query. */
export interface TurnState {
  /** Unique and stable, for use as a key. */
  id: number;
  /** A "narrow" turn's `question` is an instruction to the model, and a "query" turn's is empty. */
  kind: "question" | "narrow" | "query";
  question: string;
  /** "ready" has a query that has not run: it awaits review, or was restored from the store. */
  status: "running" | "ready" | "answered" | "declined" | "failed" | "cancelled";
  /** Consecutive "thinking" stages are merged. */
  stages: Stage[];
  /** The result of the last call that wrote a query or declined. */
  outcome?: Outcome;
  query?: string;
  /** Absent once the user has changed `query`. */
  explanation?: string;
  result?: Rows;
  warnings: Diagnostic[];
  choices: Choice[];
  /** The failure of the last operation. An earlier `result` stays beside it. */
  error?: TurnError;
  rating?: number;
  /** While the model's request awaits a retry, the time of that retry in epoch milliseconds. */
  retryAt?: number;
  canNarrow: boolean;
}
