// Owns one compiled schema in the WebAssembly instance, and compiles it again after a trap.
import { QuerywrightError } from "../error.ts";
import type { Core } from "../generated/core.js";
import type { Glue, Runtime } from "./runtime.ts";

export const createClosedError = () => new QuerywrightError("config", "This instance is closed. Open another.");

export class CoreHandle {
  readonly runtime: Runtime;
  #createCore?: (exports: Glue) => Core;
  #current?: { exports: Glue; core: Core; schemaVersion: number };
  /** The schema as last read from the database. `check` is synchronous, so it could not read it again. */
  #schemaJson?: string;

  constructor(runtime: Runtime, createCore: (exports: Glue) => Core) {
    this.runtime = runtime;
    this.#createCore = createCore;
    this.invoke(() => {});
  }

  invoke<T>(operation: (core: Core) => T): T {
    return this.runtime.invoke(() => {
      const { exports } = this.runtime;
      if (!this.#createCore) throw createClosedError();
      if (this.#current?.exports !== exports) {
        const core = this.#createCore(exports);
        if (this.#schemaJson) core.setSchemaJson(this.#schemaJson);
        this.#current = { exports, core, schemaVersion: core.getSchemaVersion() };
      }
      return operation(this.#current.core);
    });
  }

  /** Copies the schema out of the instance if a call has read it from the database. */
  saveSchema(): void {
    const current = this.#current;
    if (current?.exports !== this.runtime.exports || current.core.getSchemaVersion() === current.schemaVersion) return;
    this.#schemaJson = this.invoke((core) => core.getSchemaJson());
    current.schemaVersion = current.core.getSchemaVersion();
  }

  close(): void {
    this.#current?.core.free();
    this.#current = this.#createCore = this.#schemaJson = undefined;
  }
}
