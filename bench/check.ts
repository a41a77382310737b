import { createRequire } from "node:module";
import { validateWithSchema } from "@polyglot-sql/sdk";
import { open } from "../pkg/index.node.js";
import { assertBenchmark, type Figure, measureTime } from "./timing.ts";
import {
  buildCypherQuery,
  buildDdl,
  buildGraphSchema,
  buildLongCypherQuery,
  buildLongSqlQuery,
  buildPolyglotSchema,
  buildSqlQuery,
} from "./workload.ts";

const { lintCypherQuery } = createRequire(import.meta.url)("@neo4j-cypher/language-support");

export async function runBenchmark(): Promise<Figure[]> {
  const figures: Figure[] = [];
  const compareWithBaseline = async (
    description: string,
    measured: (callIndex: number) => boolean,
    baseline: (callIndex: number) => unknown,
  ) => {
    assertBenchmark([0, 1, 2, 3, 4].every(measured), `${description}: a query is refused`);
    // The runtime takes seconds to optimise polyglot's wasm, and until then it is several times slower.
    await measureTime(baseline, 1000);
    figures.push({
      description,
      measured: await measureTime(measured),
      baseline: await measureTime(baseline),
      unit: "ms",
    });
  };
  for (const [size, tableCount, query] of [
    ["8 tables", 8, (callIndex: number) => buildSqlQuery(callIndex, 8)],
    ["200 tables", 200, (callIndex: number) => buildSqlQuery(callIndex, 200)],
    ["a 6 kB query", 8, () => buildLongSqlQuery(100)],
  ] as const) {
    const [qw, schema] = [
      await open({ dialect: "postgres", schema: buildDdl(tableCount) }),
      buildPolyglotSchema(tableCount),
    ];
    await compareWithBaseline(
      `SQL check, ${size}, beside polyglot`,
      (callIndex) => qw.check(query(callIndex)).ok,
      (callIndex) => validateWithSchema(query(callIndex), schema, "postgresql"),
    );
  }
  for (const [size, labelCount, query] of [
    ["8 labels", 8, (callIndex: number) => buildCypherQuery(callIndex, 8)],
    ["200 labels", 200, (callIndex: number) => buildCypherQuery(callIndex, 200)],
    ["a 6 kB query", 8, (callIndex: number) => `${buildLongCypherQuery(100)}, ${callIndex} AS n`],
  ] as const) {
    const schema = buildGraphSchema(labelCount);
    const qw = await open({ dialect: "neo4j", schema });
    const linterSchema = {
      labels: schema.nodes.map((node) => node.label),
      relationshipTypes: schema.relationships.map((kind) => kind.type),
      propertyKeys: ["name", "status", "amount"],
    };
    await compareWithBaseline(
      `Cypher check, ${size}, beside Neo4j's linter`,
      (callIndex) => qw.check(query(callIndex)).ok,
      (callIndex) => lintCypherQuery(query(callIndex), linterSchema),
    );
  }
  return figures;
}
