// Downloads from the Hugging Face hub into the cache directory.
import { createWriteStream, existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { cacheDirectory } from "../shell.ts";

/** The request failed before any data arrived, as opposed to an interrupted download. */
export class HubUnavailableError extends Error {}

function createProgressBar(name: string, total: number): (receivedBytes: number) => void {
  // A log gets one line per 10%, and a terminal one line that is redrawn.
  const { isTTY } = process.stderr;
  const steps = isTTY ? 1000 : 10;
  let lastStep = -1;
  return (receivedBytes) => {
    const step = Math.floor((receivedBytes / total) * steps);
    if (step === lastStep) return;
    lastStep = step;
    const bar = "█".repeat(Math.round((receivedBytes / total) * 24)).padEnd(24, "░");
    const line = `${name} ${bar} ${Math.round(receivedBytes / 1e6)} of ${Math.round(total / 1e6)} MB`;
    process.stderr.write(isTTY ? `\r${line}${receivedBytes === total ? "\n" : ""}` : `${line}\n`);
  };
}

/** The path of a repository's file, downloaded unless cached. An interrupted download resumes on the next call. */
export async function downloadFile(repository: string, file: string): Promise<string> {
  const path = join(cacheDirectory, "models", repository, file);
  if (existsSync(path)) return path;
  const partial = `${path}.partial`;
  const resumeOffset = statSync(partial, { throwIfNoEntry: false })?.size ?? 0;

  const hub = process.env.HF_ENDPOINT ?? "https://huggingface.co";
  const headers = { "accept-encoding": "identity", ...(resumeOffset > 0 && { range: `bytes=${resumeOffset}-` }) };
  const response = await fetch(`${hub}/${repository}/resolve/main/${file}`, { headers }).catch((error: Error) => {
    throw new HubUnavailableError(`The hub could not be reached for ${repository} (${error.cause ?? error.message}).`);
  });
  if (response.status === 416) {
    rmSync(partial);
    return downloadFile(repository, file);
  }
  const { body } = response;
  if (!response.ok || !body) throw new HubUnavailableError(`The hub refused ${repository} (HTTP ${response.status}).`);

  let receivedBytes = response.status === 206 ? resumeOffset : 0;
  const total = receivedBytes + Number(response.headers.get("content-length"));
  const showProgress = total > 1e7 ? createProgressBar(basename(file), total) : undefined;
  async function* trackProgress(chunks: AsyncIterable<Uint8Array>) {
    for await (const chunk of chunks) {
      receivedBytes += chunk.length;
      showProgress?.(receivedBytes);
      yield chunk;
    }
  }
  mkdirSync(dirname(path), { recursive: true });
  await pipeline(trackProgress(body), createWriteStream(partial, { flags: receivedBytes > 0 ? "a" : "w" })).catch(
    (error: Error) => {
      throw new Error(
        `The download of ${file} was interrupted (${error.message}). Run the command again to resume it.`,
      );
    },
  );
  renameSync(partial, path);
  return path;
}
