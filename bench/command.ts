import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Figure, measureTime } from "./timing.ts";
import { buildDdl } from "./workload.ts";

export async function runBenchmark(): Promise<Figure[]> {
  const directory = mkdtempSync(join(tmpdir(), "querywright-bench-"));
  const db = new (await createRequire(import.meta.url)("sql.js")()).Database();
  db.exec(`${buildDdl(8)} WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT 25000)
    INSERT INTO agent SELECT n, 1, 'Agent ' || n, 'open', n / 4.0, n, '2026-01-01', 'north', 'x' FROM r`);
  const file = join(directory, "data.db");
  writeFileSync(file, db.export());
  const env = { ...process.env, XDG_CONFIG_HOME: directory };
  const timeNode = (args: string[]) =>
    measureTime(() => execFileSync(process.execPath, args, { env, maxBuffer: 1 << 28, stdio: "pipe" }));
  const buildArguments = (sql: string) => [
    "../pkg/cli/main.js",
    "query",
    file,
    "Hm",
    "--max-rows",
    "25000",
    "--model-command",
    `echo "${sql}"`,
  ];
  const baseline = await timeNode(["--eval", ""]);
  const figures = [
    {
      description: "`querywright query`, one row, beside an empty Node",
      measured: await timeNode(buildArguments("SELECT count(*) FROM agent")),
      baseline,
      unit: "ms",
    },
    {
      description: "`querywright query`, 25,000 rows in a box",
      measured: await timeNode(buildArguments("SELECT * FROM agent")),
      unit: "ms",
    },
  ];
  rmSync(directory, { recursive: true });
  return figures;
}
