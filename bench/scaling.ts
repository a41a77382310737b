// Each figure compares an input of ten times `smallSize` with one of `smallSize`.
import { createRequire } from "node:module";
import { memory, open, sqlite } from "../pkg/index.node.js";
import { type Figure, measureTime } from "./timing.ts";
import {
  buildDdl,
  buildGraphSchema,
  buildLongCypherQuery,
  buildLongSqlQuery,
  buildQuestion,
  REPLY,
} from "./workload.ts";

const model = async () => REPLY;

type Work = (callIndex: number) => unknown;

const CASES: [description: string, small: number, prepare: (size: number) => Promise<Work>][] = [
  [
    "`open` on DDL, 5,000 tables",
    500,
    async (tableCount) => {
      const schema = buildDdl(tableCount);
      return async () => (await open({ dialect: "sqlite", schema })).close();
    },
  ],
  [
    "`open` and a first `translate`, 5,000 tables",
    500,
    async (tableCount) => {
      const schema = buildDdl(tableCount);
      return async (callIndex) => {
        const qw = await open({ dialect: "sqlite", schema, model });
        await qw.translate(buildQuestion(callIndex));
        qw.close();
      };
    },
  ],
  [
    "`translate`, choosing among 5,000 tables",
    500,
    async (tableCount) => {
      const qw = await open({ dialect: "sqlite", schema: buildDdl(tableCount), model, cache: false });
      return (callIndex) => qw.translate(buildQuestion(callIndex));
    },
  ],
  [
    "`translate`, choosing among 5,000 labels",
    500,
    async (labelCount) => {
      const qw = await open({
        dialect: "neo4j",
        schema: buildGraphSchema(labelCount),
        model: async () => "RETURN 1",
        cache: false,
      });
      return (callIndex) => qw.translate(buildQuestion(callIndex));
    },
  ],
  [
    "`check`, a 120 kB SQL query",
    190,
    async (termCount) => {
      const [qw, query] = [await open({ dialect: "postgres", schema: buildDdl(8) }), buildLongSqlQuery(termCount)];
      return () => qw.check(query);
    },
  ],
  [
    "`check`, a 120 kB Cypher query",
    190,
    async (termCount) => {
      const [qw, query] = [
        await open({ dialect: "neo4j", schema: buildGraphSchema(8) }),
        buildLongCypherQuery(termCount),
      ];
      return () => qw.check(query);
    },
  ],
  [
    "`run`, 25,000 rows",
    2500,
    async (count) => {
      const db = new (await createRequire(import.meta.url)("sql.js")()).Database();
      db.exec(
        `CREATE TABLE t AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT ${count}) SELECT n, 'row ' || n AS name FROM r`,
      );
      const qw = await open({ database: sqlite(db), maxRows: 25_000 });
      return () => qw.run("SELECT * FROM t");
    },
  ],
  [
    "A cached `translate`, 2,000 entries",
    200,
    async (entryCount) => {
      const qw = await open({ dialect: "sqlite", schema: buildDdl(8), model, store: memory() });
      for (let callIndex = 0; callIndex < entryCount; callIndex++) await qw.translate(buildQuestion(callIndex));
      return (callIndex) => qw.translate(buildQuestion(callIndex % entryCount));
    },
  ],
];

export async function runBenchmark(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [description, smallSize, prepare] of CASES) {
    const baseline = await measureTime(await prepare(smallSize));
    figures.push({
      description: `${description}, beside a tenth`,
      measured: await measureTime(await prepare(10 * smallSize)),
      baseline,
      unit: "ms",
    });
  }
  return figures;
}
