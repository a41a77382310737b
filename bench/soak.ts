// Memory usage: the JavaScript heap plus external memory, which includes the wasm memory.
import { open } from "../pkg/index.node.js";
import type { Figure } from "./timing.ts";
import { buildDdl, buildQuestion, REPLY } from "./workload.ts";

function measureMemoryMb(): number {
  for (const _ of [1, 2]) globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 1e6;
}

async function measureGrowth(
  description: string,
  roundCount: number,
  work: (round: number) => Promise<unknown>,
): Promise<Figure> {
  let baseline = 0;
  for (let round = 0; round < roundCount; round++) {
    if (round === roundCount / 10) baseline = measureMemoryMb();
    await work(round);
  }
  return {
    description: `Memory after ${roundCount.toLocaleString("en-US")} ${description}, beside a tenth`,
    measured: measureMemoryMb(),
    baseline,
    unit: "MB",
  };
}

export async function runBenchmark(): Promise<Figure[]> {
  const database = { dialect: "sqlite" as const, query: async () => ({ columns: ["a"], rows: [[1]] }) };
  const options = { database, schema: buildDdl(8), model: async () => REPLY };
  const qw = await open(options);
  const figures = [
    await measureGrowth("questions", 100_000, (round) =>
      qw.with({ notes: `Round ${round}` }).ask(buildQuestion(round)),
    ),
    await measureGrowth("rounds of `open` and `close`", 10_000, async () => (await open(options)).close()),
  ];
  const retainedMb = [];
  for (const tableCount of [1000, 10_000]) {
    const [schema, before] = [buildDdl(tableCount), measureMemoryMb()];
    await (await open({ ...options, schema })).ask(buildQuestion(1));
    retainedMb.push(measureMemoryMb() - before);
  }
  return [
    ...figures,
    {
      description: "Memory for 10,000 tables, beside a tenth",
      measured: retainedMb[1] ?? 0,
      baseline: retainedMb[0],
      unit: "MB",
    },
  ];
}
