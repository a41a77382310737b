import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { servePage } from "../tests/stores/page.ts";
import { launchProfile } from "../tests/support/browser.ts";
import type { Figure } from "./timing.ts";

/** Runs in the page. It is text, since the TypeScript loader adds helpers to functions that the page lacks. */
const IN_PAGE = `(async () => {
  const start = performance.now();
  const { open } = await import("/pkg/index.js");
  (await open({ dialect: "sqlite" })).check("SELECT 1");
  const figures = [{ description: "Import to first verdict in Chromium", measured: performance.now() - start, unit: "ms" }];

  const { kit: { database } } = await import("/kit.js");
  const measureMedian = async (rounds, work) => {
    const batches = [];
    for (let batch = 0; batch < 9; batch++) {
      const start = performance.now();
      for (let round = 0; round < rounds; round++) await work(batch * rounds + round);
      batches.push((performance.now() - start) / rounds);
    }
    return batches.sort((a, b) => a - b)[4];
  };
  const query = "SELECT name FROM people";
  const qw = await open({ database, model: async () => query });
  for (let entry = 0; entry < 1000; entry++) await qw.ask("Question " + entry);
  const queryMs = await measureMedian(100, () => database.query(query, { maxRows: 501, timeoutMs: 0, signal: new AbortController().signal }));
  const times = [];
  for (let call = 0; call < 3000; call++) {
    const start = performance.now();
    await qw.ask("Question " + (call % 1000));
    times.push(performance.now() - start - queryMs);
  }
  const description = "A cached answer beyond its query, IndexedDB with 1,000 entries";
  figures.push({ description: description + ", median", measured: times.toSorted((a, b) => a - b)[1500], unit: "ms" });
  figures.push({ description: "The same, mean, with the trimming of old traces", measured: times.reduce((a, b) => a + b) / 3000, unit: "ms" });

  await import("/pkg/panel/index.js");
  const panel = document.body.appendChild(document.createElement("querywright-panel"));
  for (const rows of [5, 25000]) {
    const rowsQuery = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT " + rows + ") SELECT n, 'a' || n, 'b', 'c', 'd', 'e' FROM r";
    panel.source = qw.with({ model: async () => rowsQuery, maxRows: 25000, cache: false });
    await panel.updateComplete;
    const renderMs = await measureMedian(3, async () => {
      panel.reset();
      await panel.ask("Rows");
      await new Promise((resolve) => setTimeout(resolve));
      panel.offsetHeight;
    });
    figures.push({ description: "The panel, from question to table, " + rows.toLocaleString("en-US") + " rows", measured: renderMs, unit: "ms" });
  }
  return figures;
})()`;

export async function runBenchmark(): Promise<Figure[]> {
  const profile = mkdtempSync(join(tmpdir(), "querywright-bench-"));
  // With a profile, IndexedDB is on disk as it is for users.
  const [site, browser] = await Promise.all([servePage(), launchProfile(profile)]);
  const page = await browser.newPage();
  await page.goto(site.url);
  const figures = await page.evaluate<Figure[]>(IN_PAGE);
  await Promise.all([browser.close(), site.close()]);
  rmSync(profile, { recursive: true });
  return figures;
}
