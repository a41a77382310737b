import { execFileSync } from "node:child_process";
import { type Figure, getMedian } from "./timing.ts";
import { buildCypherQuery, buildDdl, buildGraphSchema, buildPolyglotSchema, buildSqlQuery } from "./workload.ts";

/** The time that `script` takes in a new process, excluding Node's startup. */
function timeFirstVerdict(script: string): number {
  const timed = `const start = performance.now(); ${script}; const ms = performance.now() - start; console.log(ms); process.exit()`;
  const runScript = () =>
    Number(execFileSync(process.execPath, ["--input-type=module", "--eval", timed], { encoding: "utf8" }));
  return getMedian(Array.from({ length: 9 }, runScript));
}

export async function runBenchmark(): Promise<Figure[]> {
  const json = JSON.stringify;
  const timeQuerywright = (file: string, options: object, query: string) =>
    timeFirstVerdict(`(await (await import("../pkg/${file}.node.js")).open(${json(options)})).check(${json(query)})`);
  return [
    {
      description: "Import to first SQL verdict, beside polyglot",
      measured: timeQuerywright("index", { dialect: "postgres", schema: buildDdl(8) }, buildSqlQuery(1, 8)),
      baseline: timeFirstVerdict(
        `(await import("@polyglot-sql/sdk")).validateWithSchema(${json(buildSqlQuery(1, 8))}, ${json(buildPolyglotSchema(8))}, "postgresql")`,
      ),
      unit: "ms",
    },
    {
      description: "Import to first Cypher verdict, beside Neo4j's linter",
      measured: timeQuerywright("graph", { dialect: "neo4j", schema: buildGraphSchema(8) }, buildCypherQuery(1, 8)),
      baseline: timeFirstVerdict(
        `(await import("node:module")).createRequire(process.cwd() + "/")("@neo4j-cypher/language-support").lintCypherQuery(${json(buildCypherQuery(1, 8))}, {})`,
      ),
      unit: "ms",
    },
  ];
}
