// Carries a query's parameters through the core, which renumbers them.
import { isPlainObject, mapValues } from "./plain-data.ts";

/** A value that JSON cannot hold, such as a BigInt or a Date, stays here, and the core gets its index. */
export class Parameters {
  readonly #preserved: unknown[] = [];

  preserve(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.preserve(item));
    if (isPlainObject(value) && !("$preserved" in value)) return mapValues(value, (item) => this.preserve(item));
    const isJson = value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
    return isJson ? value : { $preserved: this.#preserved.push(value) - 1 };
  }

  restore(value: unknown): unknown {
    if (this.#preserved.length === 0) return value;
    if (Array.isArray(value)) return value.map((item) => this.restore(item));
    if (!isPlainObject(value)) return value;
    const index = value.$preserved;
    return typeof index === "number" ? this.#preserved[index] : mapValues(value, (item) => this.restore(item));
  }
}
