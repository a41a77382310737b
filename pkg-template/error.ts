import type { ErrorCode, Trace } from "./generated/core.js";

/** Every failure of Querywright's. */
export class QuerywrightError extends Error {
  override readonly name = "QuerywrightError";
  readonly code: ErrorCode;
  /** What had happened up to the failure, where a question or query had begun. */
  readonly trace?: Trace;
  /** The HTTP status from the model's server, or from the server that `connect` called. */
  readonly status?: number;
  /** Whether the same call may succeed later. It is `undefined` where that is unknown. */
  readonly retryable?: boolean;

  constructor(
    code: ErrorCode,
    message: string,
    options: { trace?: Trace; cause?: unknown; status?: number; retryable?: boolean } = {},
  ) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    this.code = code;
    this.trace = options.trace;
    this.status = options.status;
    this.retryable = options.retryable;
  }
}

export function messageOf(error: unknown): string {
  const { message, code } = Object(error) as { message?: unknown; code?: unknown };
  // Node throws an AggregateError with no message when every address of a host fails to connect.
  return String(message || code || error);
}
