// Query timeouts, cancellation and connection locks, for every adapter.
import { excludeFromTimeout, getRegisteredTimeouts, registerTimeouts, withDeadline } from "../deadline.ts";
import { QuerywrightError } from "../error.ts";
import type { QueryOptions } from "./types.ts";

/** How long the host waits for an aborted query to restore its connection. */
export const CLEANUP_TIMEOUT_MS = 2000;

/**
 * How long a connection may take to be restored after an abort, before it is destroyed. Longer than the host waits,
 * since a slow connection is still usable, and it stays checked out or held until then.
 */
export const DISCARD_TIMEOUT_MS = 10_000;

/** The `graceMs` of an adapter that restores its connection. */
export const RESTORE_GRACE_MS = DISCARD_TIMEOUT_MS + 500;

export const ignore = () => {};

export const createQueryTimeoutError = (timeoutMs: number) =>
  new DOMException(`The query ran for more than ${timeoutMs} ms.`, "TimeoutError");

/** Marks a driver's `error` as a timeout, for when the server's timeout expires first. */
export const markAsTimeout = (error: Error) => Object.defineProperty(error, "name", { value: "TimeoutError" });

export const createHandleError = (adapter: string, expected: string) =>
  new QuerywrightError("config", `${adapter}() takes ${expected}. If yours is a promise, await it first.`);

/** Runs `work`, whose signal fires at the timeout or on abort. It then has `graceMs` more to settle. */
export async function withTimeout<T>(
  options: QueryOptions,
  work: (stop: AbortSignal) => Promise<T>,
  graceMs = 0,
): Promise<T> {
  const { signal, timeoutMs } = options;
  signal.throwIfAborted();
  const controller = new AbortController();
  const onAbort = () => stop(signal.reason);
  const timeouts = getRegisteredTimeouts(signal);
  if (timeouts) registerTimeouts(controller.signal, timeouts);
  const { result, stop, suspend } = withDeadline(Promise.try(work, controller.signal), {
    timeoutMs,
    graceMs,
    createTimeoutError: () => createQueryTimeoutError(timeoutMs),
    onStop: (reason) => controller.abort(reason),
  });
  timeouts?.push(suspend);
  signal.addEventListener("abort", onAbort);
  return result.finally(() => signal.removeEventListener("abort", onAbort));
}

const lastLockHolder = new WeakMap<object, Promise<unknown>>();

/** Runs `work` once the calls before it on `connection` have ended, whichever adapter made them. */
export async function withConnectionLock<T>(connection: object, stop: AbortSignal, work: () => Promise<T>): Promise<T> {
  const previousHolder = lastLockHolder.get(connection);
  let releaseLock = ignore;
  const released = new Promise<void>((resolve) => {
    releaseLock = resolve;
  });
  const currentHolder = previousHolder ? previousHolder.then(() => released) : released;
  lastLockHolder.set(connection, currentHolder);
  currentHolder.then(() => lastLockHolder.get(connection) === currentHolder && lastLockHolder.delete(connection));
  try {
    if (previousHolder) {
      const aborted = new Promise((resolve) => stop.addEventListener("abort", resolve));
      await excludeFromTimeout(stop, Promise.race([previousHolder, aborted]));
    }
    stop.throwIfAborted();
    return await work();
  } finally {
    releaseLock();
  }
}

/** Runs `work`. If it has not settled `DISCARD_TIMEOUT_MS` after `stop` fires, calls `discard` and rejects. */
export async function withDiscard<T>(stop: AbortSignal, discard: () => unknown, work: () => Promise<T>): Promise<T> {
  stop.throwIfAborted();
  const discarded = Promise.withResolvers<never>();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const startTimer = () => {
    timer = setTimeout(() => {
      (async () => discard())().catch(ignore);
      discarded.reject(stop.reason);
    }, DISCARD_TIMEOUT_MS);
  };
  stop.addEventListener("abort", startTimer);
  try {
    return await Promise.race([discarded.promise, work()]);
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", startTimer);
  }
}

/** Waits for a pool's connection. Rejects as soon as `stop` fires, and releases a connection that arrives later. */
export function acquireConnection<T>(stop: AbortSignal, pending: Promise<T>, release: (connection: T) => void) {
  const acquired = new Promise<T>((resolve, reject) => {
    if (stop.aborted) reject(stop.reason);
    stop.addEventListener("abort", () => reject(stop.reason));
    pending.then((connection) => (stop.aborted ? release(connection) : resolve(connection)), reject);
  });
  return excludeFromTimeout(stop, acquired);
}

/** Runs one statement, and calls `cancel` if `stop` fires meanwhile. */
export async function runCancellable<T>(stop: AbortSignal, run: () => Promise<T>, cancel: () => unknown): Promise<T> {
  stop.throwIfAborted();
  let cancelling: Promise<unknown> | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isRunning = true;
  const requestCancel = () => {
    // A cancel request that arrives before its statement is lost, so it is retried.
    const scheduleRetry = () => {
      if (isRunning) timer = setTimeout(requestCancel, 250);
    };
    cancelling = (async () => cancel())().then(scheduleRetry, ignore);
  };
  stop.addEventListener("abort", requestCancel);
  try {
    return await run();
  } finally {
    isRunning = false;
    clearTimeout(timer);
    stop.removeEventListener("abort", requestCancel);
    // A cancel request still in flight could cancel the connection's next statement.
    await cancelling;
  }
}

/** Runs `work` and then `cleanUp`, whose failure counts only where `work` succeeded. */
export async function withCleanup<T>(
  work: () => Promise<T>,
  cleanUp: (failed: boolean) => Promise<unknown>,
): Promise<T> {
  const result = await work().catch(async (error) => {
    await cleanUp(true).catch(ignore);
    throw error;
  });
  await cleanUp(false);
  return result;
}
