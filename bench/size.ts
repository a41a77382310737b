import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { measureBundleSize, PAGES } from "./bundle-size.ts";
import type { Figure } from "./timing.ts";

export async function runBenchmark(): Promise<Figure[]> {
  const polyglotWasm =
    gzipSync(readFileSync("node_modules/@polyglot-sql/sdk/dist/polyglot_sql.wasm"), { level: 9 }).length / 1000;
  return [
    {
      description: "`querywright`, bundled and gzipped, beside polyglot",
      measured: await measureBundleSize(PAGES.querywright),
      baseline: polyglotWasm + (await measureBundleSize('export { validateWithSchema } from "@polyglot-sql/sdk"')),
      unit: "kB",
    },
    {
      description: "`querywright/graph`, likewise, beside Neo4j's linter",
      measured: await measureBundleSize(PAGES["querywright/graph"]),
      baseline: await measureBundleSize('export { lintCypherQuery } from "@neo4j-cypher/language-support"'),
      unit: "kB",
    },
  ];
}
