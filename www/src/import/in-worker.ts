import { proxy, wrap } from "comlink";
import { rejectOnWorkerError } from "../engines/in-worker.ts";
import type { ImportResult, importFiles } from "./files.ts";
import type { ImportSettings, ProgressListener } from "./types.ts";

/** Aborting `signal` terminates the worker and rejects with its reason. */
export async function importInWorker(
  files: File[],
  settings: ImportSettings,
  signal: AbortSignal,
  onProgress: ProgressListener,
): Promise<ImportResult> {
  const worker = new Worker(new URL("./files.worker.ts", import.meta.url), { type: "module" });
  const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  try {
    return await Promise.race([
      wrap<typeof importFiles>(worker)(files, settings, proxy(onProgress)),
      rejectOnWorkerError(worker),
      aborted,
    ]);
  } finally {
    worker.terminate();
  }
}
