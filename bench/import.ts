// The playground's importer on a 50 MB CSV file. It is the only work of its process, so the peak memory is its own.
import { appendFileSync, mkdtempSync, openAsBlob, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installNpmPackages } from "../scripts/shell.ts";
import type { Figure } from "./timing.ts";

const FILE_BYTES = 50_000_000;
// A computed specifier keeps the playground's dependencies out of the package's type check.
const IMPORTER_URL = new URL("../www/src/import/files.ts", import.meta.url).href;

function formatRow(id: number): string {
  const date = new Date(Date.UTC(2024, 0, 1 + (id % 366))).toISOString().slice(0, 10);
  const [price, amount] = [(id * 7919) % 10_000, (id * 104_729) % 100_000].map((cents) => (cents / 100).toFixed(2));
  return `${id},${date},Region ${id % 12},Customer ${(id * 31) % 50_000},Product ${id % 300},${1 + (id % 20)},${price},${amount}\n`;
}

export async function runBenchmark(): Promise<Figure[]> {
  installNpmPackages("www");
  const directory = mkdtempSync(join(tmpdir(), "querywright-bench-"));
  const path = join(directory, "sales.csv");
  writeFileSync(path, "id,date,region,customer,product,units,price,amount\n");
  for (let start = 0; statSync(path).size < FILE_BYTES; start += 1000)
    appendFileSync(path, Array.from({ length: 1000 }, (_, offset) => formatRow(start + offset)).join(""));
  const { importFiles } = await import(IMPORTER_URL);
  const usageBefore = process.cpuUsage();
  const { problem } = await importFiles([new File([await openAsBlob(path)], "sales.csv")]);
  const { user, system } = process.cpuUsage(usageBefore);
  rmSync(directory, { recursive: true });
  if (problem) throw new Error(problem);
  return [
    { description: "Importing a 50 MB CSV file, CPU time", measured: (user + system) / 1000, unit: "ms" },
    { description: "The process's peak memory meanwhile", measured: process.resourceUsage().maxRSS / 1024, unit: "MB" },
  ];
}
