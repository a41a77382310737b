// Main-thread client of a database engine that runs in a Web Worker.
import { wrap } from "comlink";
import type { Database, Dialect, QueryOptions } from "querywright";
import type { Engine } from "./serve.ts";

export interface WorkerDatabase extends Database {
  /** Starts the engine. Awaiting this first keeps a slow download from counting against a query's timeout. */
  ready(): Promise<void>;
  close(): void;
}

/** Rejects if the worker's script cannot be loaded, in which case no call to it would ever settle. */
export const rejectOnWorkerError = (worker: Worker) =>
  new Promise<never>((_, reject) => {
    worker.onerror = ({ message }) =>
      reject(new Error(message ?? "A part of this page could not be loaded. Reload it."));
  });

/** A busy worker processes no messages, so cancellation terminates it. The next query spawns a new worker. */
export function createWorkerDatabase<Contents>(
  dialect: Dialect,
  spawn: () => Worker,
  contents: Contents,
): WorkerDatabase {
  let session: ReturnType<typeof startWorker> | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  function startWorker() {
    const worker = spawn();
    const engine = wrap<Engine<unknown>>(worker);
    const ended = new AbortController();
    const stopped = new Promise<never>((_, reject) => {
      ended.signal.onabort = () => reject(ended.signal.reason);
    });
    const failed = Promise.race([stopped, rejectOnWorkerError(worker)]);
    return { worker, engine, ended, failed, loaded: Promise.race([engine.load(contents), failed]) };
  }

  function stopWorker(reason: unknown) {
    session?.worker.terminate();
    session?.ended.abort(reason);
    session = undefined;
  }

  async function runQuery(text: string, { signal, ...options }: QueryOptions) {
    signal.throwIfAborted();
    session ??= startWorker();
    const { engine, loaded, failed } = session;
    const cancel = () => stopWorker(signal.reason);
    signal.addEventListener("abort", cancel);
    const outcome = await loaded
      .then(() => Promise.race([engine.query(text, options), failed]))
      .catch((error: unknown) => {
        stopWorker(error);
        throw error;
      })
      .finally(() => signal.removeEventListener("abort", cancel));
    if ("failure" in outcome) throw Object.assign(new Error(), outcome.failure);
    return outcome.result;
  }

  return {
    dialect,
    // Queries are serialized, so that terminating the worker aborts only the cancelled query.
    query(text, options) {
      const result = queue.then(() => runQuery(text, options));
      queue = result.catch(() => {});
      return result;
    },
    ready() {
      session ??= startWorker();
      return session.loaded;
    },
    close: () => stopWorker(new Error("The database was closed.")),
  };
}
