// Random Cypher on random graphs returns the same rows on each SQL engine as on FalkorDB.

import { setImmediate } from "node:timers/promises";
import pg from "pg";
import { open, postgres } from "querywright";
import { beforeAll, test } from "vitest";
import { type Engine, engines, oneOfEachDialect } from "../engines/index.ts";
import { isUnavailable } from "../engines/servers.ts";
import { buildSqlScript, createRandomGraph, type Graph, MAPPINGS } from "./graph.ts";
import { startOracle } from "./oracle.ts";
import { createRandomQuery, type Query } from "./queries.ts";

const SEED = Number(process.env.SEED ?? 1);
const ENGINES = process.env.ENGINES?.split(",") ?? oneOfEachDialect;
const GRAPH_COUNT = 2;
/** For each graph and each mapping. */
const QUERIES = Number(process.env.QUERIES ?? 250);
const MAX_ROWS = 300;
const MAX_HOPS = 5;
/** On so few rows, planning is most of the time. MySQL by default evaluates every join order. */
const TUNING = {
  sqlite: "ANALYZE",
  postgres: "ANALYZE",
  mysql: "SET optimizer_search_depth = 3",
  duckdb: "SET threads = 1",
};
/** The checker rejects these queries, for which Cypher would return nulls or no rows. */
const SKIPPED_CODES = ["unknown-property", "impossible-pattern", "wrong-direction"];

/** Removes what may differ between engines: ids, the order of a collected list, and a float's last digits. */
function normalizeValue(value) {
  if (typeof value === "number") return Number(value.toPrecision(12)) + 0;
  if (Array.isArray(value)) return value.map((item) => JSON.stringify(normalizeValue(item))).sort();
  if (!value?.kind) return value;
  const { ids: _, ...properties } = value.properties;
  return [value.labels ?? value.type, Object.entries(properties).sort()];
}

function serializeRows(rows, isOrdered: boolean): string[] {
  const texts = rows.map((row) => JSON.stringify(row.map(normalizeValue)));
  return isOrdered ? texts : texts.sort();
}

const graphs = Array.from({ length: GRAPH_COUNT }, (_, index) => ({
  graph: createRandomGraph(SEED * 100 + index),
  cases: [] as (Query & { columns: string[]; expected: string[] })[],
}));

beforeAll(async () => {
  const oracle = await startOracle();
  let seed = SEED * 1_000_003;
  try {
    for (const [index, { graph, cases }] of graphs.entries()) {
      const queryOracle = await oracle.load(`graph${index}`, graph);
      const schema = buildSqlScript(graph, "sqlite").join(";");
      const checker = await open({ dialect: "sqlite", schema, ...MAPPINGS["foreign keys"] });
      while (cases.length < QUERIES * Object.keys(MAPPINGS).length) {
        seed += 7919;
        const query = createRandomQuery(seed);
        if (query.hops > MAX_HOPS) continue;
        const errors = checker.check(query.underTest).diagnostics.filter(({ severity }) => severity === "error");
        if (errors.some(({ code }) => SKIPPED_CODES.includes(code))) continue;
        const { columns, rows, truncated } = await queryOracle(query.oracle, query.params, MAX_ROWS).catch((error) => {
          throw new Error(`${error.message}\n${query.oracle}`);
        });
        // An empty result shows little, so few are kept.
        if (truncated || (rows.length === 0 && cases.length % 8 > 0)) continue;
        cases.push({ ...query, columns, expected: serializeRows(rows, query.isOrdered) });
      }
    }
  } finally {
    await oracle.stop();
  }
});

/** Uses a linguistic collation, as most servers do. */
async function startPostgresWithIcuLocale() {
  const engine = await engines.pg.start();
  await engine.exec("CREATE DATABASE english TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'");
  const client = new pg.Client({ ...engine.server.options, database: "english" });
  await client.connect();
  return { database: postgres(client), exec: (text) => client.query(text), stop: () => client.end().then(engine.stop) };
}

async function loadGraph({ exec }: Pick<Engine, "exec">, dialect: string, graph: Graph) {
  const script = buildSqlScript(graph, dialect);
  const tables = script.flatMap((statement) => /^CREATE TABLE (\S+)/.exec(statement)?.[1] ?? []);
  for (const table of tables.reverse()) await exec(`DROP TABLE IF EXISTS ${table}`);
  for (const statement of [...script, TUNING[dialect]]) await exec(statement);
}

test.concurrent.for(ENGINES.filter((name) => !isUnavailable(name)))(
  "%s",
  { timeout: 1_800_000 },
  async (name, { expect }) => {
    const engine = await (name === "pg" ? startPostgresWithIcuLocale() : engines[name].start());
    const failures = [];
    try {
      for (const { graph, cases } of graphs) {
        await loadGraph(engine, engines[name].dialect, graph);
        for (const [index, [mapping, options]] of Object.entries(MAPPINGS).entries()) {
          const qw = await open({ database: engine.database, ...options });
          for (const { underTest, oracle, params, isOrdered, columns, expected } of cases.slice(
            index * QUERIES,
            (index + 1) * QUERIES,
          )) {
            const actual = await qw.run(underTest, { params }).then(
              (result) => [result.columns, serializeRows(result.rows, isOrdered)],
              (error) => error.message,
            );
            const expectedResult = [columns, expected];
            if (JSON.stringify(actual) !== JSON.stringify(expectedResult))
              failures.push({ mapping, underTest, oracle, params, actual, expectedResult });
            // SQLite runs on this thread, and would keep the other engines waiting.
            await setImmediate();
          }
        }
      }
    } finally {
      await engine.stop();
    }
    expect(failures.slice(0, 5), `${failures.length} queries differ`).toEqual([]);
  },
);
