// Queries under `scope`, beside the same queries with a hand-written filter, on a tenant of a million orders.
import { type Database, open } from "../pkg/index.node.js";
import { engines } from "../tests/engines/index.ts";
import { assertBenchmark, type Figure, getMedian } from "./timing.ts";

const PAIR_COUNT = 300;

const SCRIPT = `
  CREATE TABLE customers (id integer PRIMARY KEY, org integer, name text);
  CREATE TABLE orders (id integer PRIMARY KEY, org integer, customer_id integer, total integer);
  WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 20000)
  INSERT INTO customers SELECT id, id % 2, 'Customer ' || id FROM n;
  WITH RECURSIVE n (id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n WHERE id < 99)
  INSERT INTO orders SELECT n.id * 20000 + c.id, c.org, c.id, (n.id + c.id) % 97 FROM n CROSS JOIN customers c;
  CREATE INDEX customers_by_org ON customers (org);
  CREATE INDEX orders_by_org ON orders (org);
  CREATE INDEX orders_by_customer ON orders (customer_id);
  ANALYZE`;

/** Each takes a function that returns the hand-written filter of an alias. */
const QUERIES: Record<string, (formatFilter: (alias: string) => string) => string> = {
  "point look-up": (formatFilter) => `SELECT o.total FROM orders o WHERE o.id = 5001${formatFilter("o")}`,
  join: (formatFilter) =>
    `SELECT c.name, o.total FROM customers c JOIN orders o ON o.customer_id = c.id
     WHERE c.id = 77${formatFilter("c")}${formatFilter("o")} ORDER BY o.id`,
  "correlated count": (formatFilter) =>
    `SELECT c.id, (SELECT count(*) FROM orders o WHERE o.customer_id = c.id${formatFilter("o")}) AS order_count
     FROM customers c WHERE c.id < 100${formatFilter("c")} ORDER BY c.id`,
};

/** The median time of one call of each function. The calls alternate, so that load affects both equally. */
async function measureInterleaved(...calls: (() => Promise<unknown>)[]): Promise<number[]> {
  const series = calls.map((call) => ({ call, times: [] as number[] }));
  for (let round = 0; round < PAIR_COUNT; round++) {
    for (const { call, times } of round % 2 ? series : series.toReversed()) {
      const start = performance.now();
      await call();
      times.push(performance.now() - start);
    }
  }
  return series.map(({ times }) => getMedian(times));
}

async function measureEngine(engineName: string, database: Database): Promise<Figure[]> {
  let repeatLastStatement = async (): Promise<unknown> => undefined;
  const recordStatement: Database["query"] = (text, options) => {
    repeatLastStatement = () => database.query(text, { ...options, signal: new AbortController().signal });
    return database.query(text, options);
  };
  const unscoped = await open({ database: { ...database, query: recordStatement } });
  const scoped = unscoped.with({ scope: { "*": { org: 1 } } });
  const figures: Figure[] = [];
  for (const [name, buildQuery] of Object.entries(QUERIES)) {
    const [query, filteredQuery] = [buildQuery(() => ""), buildQuery((alias) => ` AND ${alias}.org = 1`)];
    const runs = [() => scoped.run(query), () => unscoped.run(filteredQuery)];
    const [results, statements]: [string[], (typeof repeatLastStatement)[]] = [[], []];
    for (const run of runs) {
      results.push(JSON.stringify((await run()).rows));
      statements.push(repeatLastStatement);
    }
    assertBenchmark(results[0] !== "[]" && results[0] === results[1], `the ${name} differs`);
    for (const [part, calls] of Object.entries({ "`run`": runs, "the statement alone": statements })) {
      const [measured = Number.NaN, baseline] = await measureInterleaved(...calls);
      const description = `A scoped ${name} on ${engineName}, beside a hand-written filter: ${part}`;
      figures.push({ description, measured, baseline, unit: "ms" });
    }
  }
  return figures;
}

export async function runBenchmark(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const name of ["node:sqlite", "pg"] as const) {
    const engine = await engines[name].start();
    try {
      await engine.exec(SCRIPT);
      figures.push(...(await measureEngine(name, engine.database)));
    } finally {
      await engine.stop();
    }
  }
  return figures;
}
