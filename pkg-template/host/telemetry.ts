// Passes a finished call's trace to `onTrace`.
import { withDeadline } from "../deadline.ts";
import type { Trace } from "../generated/core.js";
import { toPlainOptions } from "../plain-data.ts";
import type { Options } from "../types.ts";

/** How long a call waits for `onTrace` where there is no `waitUntil`. The callback itself is not stopped. */
const REPORT_TIMEOUT_MS = 1000;

/** A validated copy of `base` with the fields of `added`. */
export function mergeMetadata(base: Options["metadata"], added: Options["metadata"]): Options["metadata"] {
  return added ? (toPlainOptions({ metadata: { ...base, ...added } }).metadata as Options["metadata"]) : base;
}

/** Never rejects, since telemetry must not fail the call that it describes. */
export async function reportTrace(trace: Trace, { onTrace, waitUntil }: Pick<Options, "onTrace" | "waitUntil">) {
  const report = (async () => onTrace?.(trace))().catch((error) => console.error("`onTrace` failed:", error));
  if (waitUntil) return waitUntil(report);
  const deadline = { timeoutMs: REPORT_TIMEOUT_MS, graceMs: 0, createTimeoutError() {}, onStop() {} };
  await withDeadline(report, deadline).result.catch(() => {});
}
