// The WebAssembly instance that all calls share. A trap leaves its memory inconsistent, so it is replaced.
import { createGlue } from "#glue";
import { messageOf, QuerywrightError } from "../error.ts";
import type { Failure } from "../generated/core.js";

export type Glue = typeof import("../generated/core.js") & {
  /** Turns every later call into this instance, such as a finalizer's, into a no-op. */
  detach(): void;
};

export class Runtime {
  /** The exports of the current instance. */
  exports: Glue;
  /** One listener for each call in flight. */
  readonly trapListeners = new Set<(error: QuerywrightError) => void>();
  readonly #module: WebAssembly.Module;

  constructor(module: WebAssembly.Module) {
    this.#module = module;
    this.exports = this.#instantiate();
  }

  #instantiate(): Glue {
    const exports = createGlue();
    exports.initSync({ module: this.#module });
    return exports;
  }

  /** Runs `operation`, which calls into the instance. An exception other than a "CoreError" is a trap. */
  invoke<T>(operation: () => T): T {
    try {
      return operation();
    } catch (thrown) {
      if (thrown instanceof QuerywrightError) throw thrown;
      if (!(thrown instanceof Error) || thrown.name !== "CoreError") throw this.#restart(thrown);
      const { code, message } = thrown.cause as Failure;
      throw new QuerywrightError(code, message);
    }
  }

  #restart(cause: unknown): QuerywrightError {
    this.exports.detach();
    this.exports = this.#instantiate();
    const message = `The WebAssembly core trapped (${messageOf(cause)}), usually for lack of memory, and was restarted. Retry the call.`;
    const error = new QuerywrightError("internal", message, { cause });
    for (const listener of this.trapListeners) listener(error);
    this.trapListeners.clear();
    return error;
  }
}
