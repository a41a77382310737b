import { open } from "../pkg/index.node.js";
import { engines } from "../tests/engines/index.ts";
import { isUnavailable } from "../tests/engines/servers.ts";
import { assertBenchmark, type Figure, measureTime } from "./timing.ts";

const COLUMNS =
  "a integer, b integer, c double precision, d text, e text, f integer, g text, h double precision, i text, j integer";

export async function runBenchmark(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const name of (["better-sqlite3", "sqlite-wasm", "sql.js", "pg", "mysql", "duckdb"] as const).filter(
    (name) => !isUnavailable(name),
  )) {
    const engine = await engines[name].start();
    const formatRow = (n: number) =>
      `(${n}, ${n * 7}, ${n / 8}, 'name ${n}', 'city ${n % 90}', ${n % 5}, 'a longer note on row ${n}', ${n / 4}, 'x', 1)`;
    await engine.exec(`CREATE TABLE t (${COLUMNS})`);
    await engine.exec(`INSERT INTO t VALUES ${Array.from({ length: 25_000 }, (_, n) => formatRow(n))}`);
    const qw = await open({ database: engine.database, maxRows: 25_000 });
    assertBenchmark((await qw.run("SELECT * FROM t")).rows.length === 25_000, "rows are missing");
    const [measured, baseline] = [
      await measureTime(() => qw.run("SELECT * FROM t")),
      await measureTime(() => engine.rows("SELECT * FROM t")),
    ];
    figures.push({
      description: `25,000 rows of 10 columns through \`run\`, beside ${name} alone`,
      measured,
      baseline,
      unit: "ms",
    });
    await engine.stop();
  }
  return figures;
}
