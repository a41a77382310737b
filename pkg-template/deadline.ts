// The one implementation of a timeout, for the adapters and for the host.

/** JavaScript's timers fire at once past this. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface Deadline {
  /** 0 for none. */
  timeoutMs: number;
  /** How long stopped work may take to settle, for example to restore its connection. */
  graceMs: number;
  createTimeoutError(): unknown;
  /** Tells the work to stop. */
  onStop(reason: unknown): void;
}

/** Stops a timeout's timer, and returns the function that starts it again. */
export type SuspendTimeout = () => () => void;

/** Awaits `pending`. After the timeout or a call of `stop`, `result` rejects once it settles or `graceMs` has passed. */
export function withDeadline<T>(
  pending: T | PromiseLike<T>,
  { timeoutMs, graceMs, createTimeoutError, onStop }: Deadline,
): { result: Promise<T>; stop(reason: unknown): void; suspend: SuspendTimeout } {
  const { promise: result, resolve, reject } = Promise.withResolvers<T>();
  let state: "running" | "settled" | { stopReason: unknown } = "running";
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isSuspended = false;

  function startTimer(): void {
    if (state !== "running" || isSuspended || timeoutMs <= 0) return;
    clearTimeout(timer);
    timer = setTimeout(() => stop(createTimeoutError()), Math.min(timeoutMs, MAX_TIMER_MS));
  }

  function suspend(): () => void {
    isSuspended = true;
    if (state === "running") clearTimeout(timer);
    return () => {
      isSuspended = false;
      startTimer();
    };
  }

  function stop(stopReason: unknown): void {
    if (state !== "running") return;
    state = { stopReason };
    clearTimeout(timer);
    if (graceMs > 0) timer = setTimeout(reject, graceMs, stopReason);
    else reject(stopReason);
    onStop(stopReason);
  }

  function settle<Outcome>(finish: (outcome: Outcome) => void, outcome: Outcome): void {
    clearTimeout(timer);
    if (typeof state === "object") reject(state.stopReason);
    else finish(outcome);
    state = "settled";
  }

  Promise.resolve(pending).then(
    (value) => settle(resolve, value),
    (error) => settle(reject, error),
  );
  // Work that has already settled, such as an in-memory store's, needs no timer.
  if (timeoutMs > 0) Promise.resolve().then(startTimer);
  return { result, stop, suspend };
}

/** A registered symbol, since the adapter and the host may come from different bundles. */
const TIMEOUTS = Symbol.for("querywright.timeouts");

/** Lets `excludeFromTimeout` suspend the timeouts of the work that has `signal`. They may be added to the array later. */
export function registerTimeouts(signal: AbortSignal, timeouts: SuspendTimeout[]): void {
  Reflect.set(signal, TIMEOUTS, timeouts);
}

export const getRegisteredTimeouts = (signal: AbortSignal): SuspendTimeout[] | undefined =>
  Reflect.get(signal, TIMEOUTS);

/** Awaits `waiting`, after which the timeouts that are registered for `signal` start again. */
export async function excludeFromTimeout<T>(signal: AbortSignal, waiting: Promise<T>): Promise<T> {
  const timeouts = getRegisteredTimeouts(signal);
  if (!timeouts) return waiting;
  // A timeout is registered only after the work that it bounds has started.
  const resumers = Promise.resolve().then(() => timeouts.map((suspend) => suspend()));
  try {
    return await waiting;
  } finally {
    for (const resume of await resumers) resume();
  }
}
