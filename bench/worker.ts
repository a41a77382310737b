// A Worker's clock is frozen during computation, so requests are timed externally, minus an empty request.
import { startWorker } from "../tests/support/worker.ts";
import { assertBenchmark, type Figure, getMedian, measureTime } from "./timing.ts";
import { buildDdl, REPLY } from "./workload.ts";

const source = `
  import { open } from "querywright";
  const database = { dialect: "sqlite", query: async () => ({ columns: ["a"], rows: [[1]] }) };
  const shared = await open({ dialect: "sqlite", schema: ${JSON.stringify(buildDdl(8))}, model: async () => ${JSON.stringify(REPLY)} });
  export default {
    async fetch(request) {
      const question = new URL(request.url).searchParams.get("question");
      const scope = { asset: { region: "north" }, address: { $all: true } };
      return Response.json(question && (await shared.with({ database, namespace: "tenant", scope }).ask(question)).status);
    },
  };`;

export async function runBenchmark(): Promise<Figure[]> {
  const coldTimes: number[] = [];
  const figures: Figure[] = [];
  for (let round = 0; round < 7; round++) {
    const worker = await startWorker({ source });
    const fetchJson = async (query: string) => (await worker.dispatchFetch(`http://worker/${query}`)).json();
    const idleMs = await measureTime(() => fetchJson(""), 30);
    const start = performance.now();
    assertBenchmark((await fetchJson("?question=First")) === "answered", "the question is not answered");
    coldTimes.push(performance.now() - start - idleMs);
    if (round === 0) {
      const warmMs =
        (await measureTime((call) => fetchJson(`?question=Number ${call}`))) - (await measureTime(() => fetchJson("")));
      figures.push({ description: "A scoped question in workerd, warm", measured: warmMs, unit: "ms" });
    }
    await worker.dispose();
  }
  return [
    ...figures,
    { description: "A scoped question in workerd, an isolate's first", measured: getMedian(coldTimes), unit: "ms" },
  ];
}
