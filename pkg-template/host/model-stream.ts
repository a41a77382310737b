// The reply of a model function, read chunk by chunk.
import { QuerywrightError } from "../error.ts";
import type { Message, ToolSpec } from "../generated/core.js";
import type { ModelFunction, ModelPiece } from "../models/types.ts";

const CHUNK_FIELDS = ["text", "toolCalls", "thinking", "usage", "model", "truncated", "refused", "raw"];

export class ModelStream {
  readonly #controller = new AbortController();
  readonly #callModel: () => ReturnType<ModelFunction>;
  #iterator?: AsyncIterator<ModelPiece>;
  #isFinished = false;
  /** The first half of a surrogate pair that ended the last chunk. */
  #pendingSurrogate = "";

  constructor(model: ModelFunction, messages: Message[], tools: ToolSpec[]) {
    this.#callModel = () =>
      model({ messages, tools: tools.length > 0 ? tools : undefined, signal: this.#controller.signal });
  }

  /** Returns `undefined` at the end. The first read calls the model. */
  async readChunk(): Promise<unknown> {
    if (this.#isFinished) return undefined;
    if (!this.#iterator) {
      const reply = await this.#callModel();
      if (!(Symbol.asyncIterator in Object(reply))) {
        this.#isFinished = true;
        return toPlainChunk(reply as ModelPiece);
      }
      this.#iterator = (reply as AsyncIterable<ModelPiece>)[Symbol.asyncIterator]();
    }
    const { done, value } = await this.#iterator.next();
    this.#isFinished ||= Boolean(done);
    if (done) return undefined;
    if (typeof value !== "string") return toPlainChunk(value);
    const text = this.#pendingSurrogate + value;
    this.#pendingSurrogate = /[\ud800-\udbff]$/.test(text) ? text.slice(-1) : "";
    return this.#pendingSurrogate ? text.slice(0, -1) : text;
  }

  close(): void {
    if (this.#isFinished) return;
    this.#isFinished = true;
    this.#controller.abort();
    // The core calls this, so an iterator's error must not propagate.
    Promise.try(() => this.#iterator?.return?.()).catch(() => {});
  }
}

function toPlainChunk(chunk: ModelPiece): unknown {
  if (typeof chunk === "string") return chunk;
  // A provider's `raw` may hold class instances and undefined fields.
  if (CHUNK_FIELDS.some((field) => field in Object(chunk))) return JSON.parse(JSON.stringify(chunk));
  throw new QuerywrightError(
    "model",
    "A model function must return a string, `{ text }`, or an async iterable of those.",
  );
}
