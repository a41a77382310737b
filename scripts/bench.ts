// Benchmarks the built package against other libraries, and prints a Markdown table. Arguments name the files of bench/ to run.
import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { join } from "node:path";
import type { Figure } from "../bench/timing.ts";
import { buildPackage } from "./build.ts";
import { installNpmPackages, rootDirectory } from "./shell.ts";

const SUITES = [
  "check",
  "startup",
  "size",
  "question",
  "rows",
  "scope",
  "lookups",
  "scaling",
  "soak",
  "worker",
  "browser",
  "command",
  "import",
  "three-hops",
];

await buildPackage();
for (const directory of ["tests", "bench"]) installNpmPackages(directory);

const formatNumber = (value: number) =>
  Number(value.toPrecision(3)).toLocaleString("en-US", { maximumSignificantDigits: 3 });
console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}\n`);
console.log("| What | Querywright | Beside it | Ratio |\n|---|--:|--:|--:|");
for (const suite of process.argv.length > 2 ? process.argv.slice(2) : SUITES) {
  // Each in a process of its own, so that none runs on another's heap.
  const script = `const figures = await (await import("./${suite}.ts")).runBenchmark(); console.log("\\n" + JSON.stringify(figures)); process.exit()`;
  const nodeArguments = ["--expose-gc", "--input-type=module", "--eval", script];
  const output = execFileSync(process.execPath, nodeArguments, {
    cwd: join(rootDirectory, "bench"),
    encoding: "utf8",
    stdio: ["ignore", "pipe", 2],
  });
  for (const { description, measured, baseline, unit } of JSON.parse(
    output.trim().split("\n").at(-1) ?? "",
  ) as Figure[]) {
    const baselineCells =
      baseline === undefined ? " | " : `${formatNumber(baseline)} ${unit} | ${formatNumber(measured / baseline)}`;
    console.log(`| ${description} | ${formatNumber(measured)} ${unit} | ${baselineCells} |`);
  }
}
