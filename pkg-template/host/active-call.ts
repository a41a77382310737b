// Polls one call of the core from its start to its outcome.
import type { QuerywrightError } from "../error.ts";
import type { CallHandle, Outcome } from "../generated/core.js";
import type { CallHost } from "./call-host.ts";
import type { Runtime } from "./runtime.ts";

export class ActiveCall {
  readonly #runtime: Runtime;
  readonly #handle: CallHandle;
  readonly #host: CallHost;
  #trapError?: QuerywrightError;

  constructor(runtime: Runtime, handle: CallHandle, host: CallHost) {
    this.#runtime = runtime;
    this.#handle = handle;
    this.#host = host;
    runtime.trapListeners.add(this.#onTrap);
    host.start();
  }

  readonly #onTrap = (error: QuerywrightError): void => {
    this.#trapError = error;
    this.#host.cancel();
    this.#host.dispose();
    this.#host.wake();
  };

  #invoke<T>(operation: () => T): T {
    if (this.#trapError) throw this.#trapError;
    return this.#runtime.invoke(operation);
  }

  /** Returns `undefined` while the call waits for I/O, or for its stages to be read. */
  poll(): Outcome | undefined {
    return this.#invoke(() => this.#handle.poll());
  }

  /** Cancels the call, and lets it store its trace. Never rejects. */
  async cancel(): Promise<Outcome | undefined> {
    this.#host.cancel();
    try {
      for (; ; await this.#host.waitUntilAwake()) {
        const outcome = this.poll();
        if (outcome) return outcome;
      }
    } catch {
      return undefined;
    }
  }

  /** Call after the outcome. Returns the writes to the store that remain, which never reject. */
  finish(): Promise<void> | undefined {
    this.#host.dispose();
    return this.#pollDeferredWrites() ? undefined : this.#awaitDeferredWrites();
  }

  #pollDeferredWrites(): boolean {
    try {
      if (!this.#invoke(() => this.#handle.pollDeferredWrites())) return false;
      this.#invoke(() => this.#handle.free());
    } catch {
      // A trap has discarded the writes, and a failing store never fails a question.
    }
    this.#runtime.trapListeners.delete(this.#onTrap);
    return true;
  }

  async #awaitDeferredWrites(): Promise<void> {
    do await this.#host.waitUntilAwake();
    while (!this.#pollDeferredWrites());
  }
}
