import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { startHttpServer } from "../support/http.ts";

const cache = mkdtempSync(join(tmpdir(), "hub-"));
vi.stubEnv("QUERYWRIGHT_CACHE", cache);
const { downloadFile: download, HubUnavailableError } = await import("../../scripts/start/hub.ts");
afterAll(() => rmSync(cache, { recursive: true }));

async function useHub(listener) {
  const hub = await startHttpServer(listener);
  onTestFinished(hub.close);
  vi.stubEnv("HF_ENDPOINT", hub.url);
}

test("resumes an interrupted download, and then caches the file", async () => {
  const ranges = [];
  const partial = join(cache, "models/a/b/file.partial");
  await useHub(async ({ headers }, response) => {
    if (ranges.push(headers.range) > 1) return response.writeHead(206, { "content-length": 6 }).end("456789");
    response.writeHead(200, { "content-length": 10 }).write("0123");
    await vi.waitFor(() => expect(readFileSync(partial, "utf8")).toBe("0123"), 60_000);
    response.destroy();
  });
  await expect(download("a/b", "file")).rejects.toThrow("was interrupted");
  expect(readFileSync(await download("a/b", "file"), "utf8")).toBe("0123456789");
  await download("a/b", "file");
  expect(ranges).toEqual([undefined, "bytes=4-"]);
});

test("distinguishes an HTTP refusal from an interrupted download", async () => {
  await useHub((_, response) => response.writeHead(403).end());
  await expect(download("a/c", "file")).rejects.toBeInstanceOf(HubUnavailableError);
});
