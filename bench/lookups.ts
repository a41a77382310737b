// The time that a question spends on profiles and look-ups, on 5 million rows: all of `ask` but its own query.
import { open } from "../pkg/index.node.js";
import { engines } from "../tests/engines/index.ts";
import { assertBenchmark, type Figure, getMedian } from "./timing.ts";

const ROW_COUNT = 5_000_000;
const TABLE = `
  CREATE TABLE orders AS
  WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${ROW_COUNT})
  SELECT n AS id, 'ORD-' || (10000000 + n) AS reference,
    CASE n % 4 WHEN 0 THEN 'open' WHEN 1 THEN 'paid' WHEN 2 THEN 'in_transit' ELSE 'cancelled' END AS status,
    1700000000000 + n * 10000 AS created_at
  FROM numbers;
  CREATE UNIQUE INDEX orders_reference ON orders (reference);`;

const FILTERS = {
  "a categorical column, as stored": "status = 'paid'",
  "a categorical column, likely forms": "status IN ('In transit', 'shipping', 'shipped')",
  "an indexed column, as stored": "reference = 'ORD-14999999'",
  // A search that cannot use the index reads only the first million rows.
  "an indexed column, in another case": "reference = 'ord-10999999'",
};

export async function runBenchmark(): Promise<Figure[]> {
  const engine = await engines["better-sqlite3"].start();
  await engine.exec(TABLE);
  let lastQueryMs = 0;
  const query: typeof engine.database.query = async (text, options) => {
    const start = performance.now();
    const result = await engine.database.query(text, options);
    lastQueryMs = performance.now() - start;
    return result;
  };
  const figures: Figure[] = [];
  for (const [description, filter] of Object.entries(FILTERS)) {
    const model = async () => `SELECT id FROM orders WHERE ${filter} AND created_at >= '2023-01-01' LIMIT 1`;
    const [first, warm]: [number[], number[]] = [[], []];
    for (let round = 0; round < 3; round++) {
      const qw = await open({ database: { ...engine.database, query }, model });
      for (const [index, times] of [first, warm, warm, warm].entries()) {
        const start = performance.now();
        const answer = await qw.ask(`Question ${index}`);
        times.push(performance.now() - start - lastQueryMs);
        assertBenchmark(answer.status === "answered" && answer.rows.length === 1, `no row has ${filter}`);
      }
      qw.close();
    }
    for (const [name, times] of Object.entries({ first, warm })) {
      figures.push({ description: `5 million rows, ${description}: ${name}`, measured: getMedian(times), unit: "ms" });
    }
  }
  await engine.stop();
  return figures;
}
