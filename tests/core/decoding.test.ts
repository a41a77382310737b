// Queries that treat encoded columns as dates and numbers, on real engines.
import { open } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engines } from "../engines/index.ts";
import { createScriptedModel, openShop } from "./support.ts";

// As text, `sold` and `price` sort in another order than their values.
const DATA = `
  CREATE TABLE sales (id integer PRIMARY KEY, sold text, shipped text, price text, created_at bigint, seen timestamp NULL,
    paid_at text, due_day integer, quantity integer);
  INSERT INTO sales VALUES
    (1, '31/01/2025', '1/31/2025 9:05', '$1,200.50', 1741132800000, '2026-03-31 15:00:00', '1741132800', 20250305, 2),
    (2, '02/03/2026', '3/2/2026 14:30', '$900.00', 1772708400000, '2026-04-02 09:00:00', '1772708400', 20260305, 3),
    (3, '', NULL, '$85.00', NULL, NULL, '', NULL, 1);
  CREATE TABLE returns (id integer PRIMARY KEY, sale integer, returned text, refund text);
  INSERT INTO returns VALUES (4, 1, '12/25/2025', '100'), (5, NULL, '01/13/2025', '20');
  CREATE TABLE scores (id integer PRIMARY KEY, last_day_score decimal(4, 1));
  INSERT INTO scores VALUES (1, 10.5), (2, 9.5);`;

const IDS = "SELECT id FROM sales";
const CASES = [
  [`${IDS} WHERE sold >= '2026-01-01'`, [2]],
  [`${IDS} WHERE shipped = '2025-01-31'`, [1]],
  [`${IDS} WHERE created_at >= '2026-01-01'`, [2]],
  [`${IDS} WHERE created_at BETWEEN '2026-03-01' AND '2026-03-05'`, [2]],
  [`${IDS} WHERE paid_at >= '2026-01-01'`, [2]],
  [`${IDS} WHERE due_day >= '2026-01-01'`, [2]],
  [`${IDS} WHERE price > 1000`, [1]],
  [`${IDS} WHERE price > '1000'`, [1]],
  [`${IDS} WHERE price * quantity > 2500`, [2]],
  [`${IDS} ORDER BY price`, [3, 2, 1]],
  [`${IDS} WHERE sold = (SELECT max(sold) FROM sales)`, [2]],
  [`${IDS} WHERE seen BETWEEN '2026-03-01' AND '2026-03-31'`, [1]],
  [`${IDS} WHERE seen <= DATE '2026-03-31'`, [1]],
  [`${IDS} WHERE seen > '2026-03-31'`, [2]],
  [`${IDS} WHERE sold > DATE '2025-06-30'`, [2]],
  [`${IDS} WHERE EXTRACT(year FROM created_at) = 2026`, [2]],
  [`${IDS} WHERE coalesce(shipped, sold) >= '2026-01-01'`, [2]],
  [`${IDS} WHERE coalesce(created_at, 0) >= '2026-01-01'`, [2]],
  [`${IDS} WHERE coalesce(shipped, sold) = '2026-03-02'`, [2]],
  [`${IDS} WHERE nullif(sold, '') >= '2026-01-01'`, [2]],
  [`${IDS} WHERE CASE WHEN sold > '2026-01-01' THEN price ELSE '0' END > 100`, [2]],
  [`${IDS} WHERE id NOT IN (SELECT sale FROM returns) ORDER BY id`, [2, 3]],
  [`${IDS} WHERE id NOT IN (SELECT sale FROM returns ORDER BY id LIMIT 2) ORDER BY id`, [2, 3]],
  ["SELECT id FROM scores ORDER BY last_day_score", [2, 1]],
  ["SELECT id, price FROM sales ORDER BY 2", [3, 2, 1]],
  ["SELECT * FROM sales ORDER BY price", [3, 2, 1]],
  ["SELECT * FROM sales ORDER BY 4", [3, 2, 1]],
  ["SELECT DISTINCT id, price FROM sales ORDER BY price", [3, 2, 1]],
  ["SELECT id, price FROM sales UNION SELECT id, refund FROM returns ORDER BY 2", [5, 3, 4, 2, 1]],
  ["SELECT s.id FROM sales s JOIN returns r ON r.sale = s.id WHERE r.returned > s.sold", [1]],
  ["SELECT id FROM (SELECT id, coalesce(price, '0') AS amount FROM sales) AS t ORDER BY amount", [3, 2, 1]],
  ["WITH t AS (SELECT max(sold) AS latest FROM sales) SELECT id FROM sales JOIN t ON sold = latest", [2]],
  [
    "WITH t AS (SELECT quantity, max(created_at) AS latest FROM sales GROUP BY quantity) SELECT quantity - 1 FROM t WHERE latest > '2026-01-02'",
    [2],
  ],
  [
    "SELECT count(*), coalesce(price, '0') AS amount FROM sales GROUP BY coalesce(price, '0') ORDER BY amount",
    [1, 1, 1],
  ],
];

describe.each(["sqlite-wasm", "pglite", "duckdb", "mysql"])("on %s", (name) => {
  let engine;
  let shared;
  beforeAll(async () => {
    engine = await engines[name].start();
    await engine.exec(DATA);
    shared = await open({ database: engine.database, maxRepairs: 0 });
  });
  afterAll(() => engine.stop());

  test.each(CASES)("%s", async (query, expected) => {
    const qw = shared.with({ model: createScriptedModel(query) });
    const [first, cached] = [await qw.ask(query), await qw.ask(query)];
    expect([first.rows.map((row) => row[0]), first.warnings], first.query).toEqual([expected, []]);
    expect(cached).toMatchObject({ cached: true, query: first.query, rows: first.rows, warnings: [] });
  });

  test("a value that does not fit its format is reported", async () => {
    await engine.exec("INSERT INTO sales (id, sold, price) VALUES (9, '12/31/2025', '12 or so')");
    for (const [filter, column, ids] of [
      ["price > 1000", "price", [1]],
      ["sold > '2026-01-02'", "sold", [2]],
    ]) {
      const { rows, warnings } = await shared.ask(filter, { model: createScriptedModel(`${IDS} WHERE ${filter}`) });
      expect(rows.flat()).toEqual(ids);
      expect(warnings).toMatchObject([{ message: expect.stringContaining(`\`sales.${column}\` holds values`) }]);
    }
  });
});

describe("on SQLite", () => {
  const script = `${DATA}
    CREATE TABLE notes (id integer PRIMARY KEY, author text, written text, logged text, zip text, day date);
    INSERT INTO notes VALUES (1, 'Émile', 'Jan 31, 2026', '2026-03-31T15:00:00Z', '900', '2026-03-01'),
      (2, 'émile', 'Feb 1, 2025', '2026-03-30T15:00:00Z', '10000', '2026-02-28');`;
  const ask = async (query) => (await openShop([query], { maxRepairs: 0 }, script)).qw.ask("Which?");

  test.each([
    [`${IDS} WHERE strftime('%Y', sold) = 2026`, [2]],
    ["SELECT id FROM (SELECT id, strftime('%m', seen) AS month FROM sales) WHERE month IN (3, 12)", [1]],
    ["SELECT CASE strftime('%m', seen) WHEN 3 THEN 1 ELSE 0 END FROM sales ORDER BY id", [1, 0, 0]],
    [`${IDS} WHERE sold LIKE '2026-03%'`, [2]],
    [`${IDS} WHERE created_at < strftime('%s', '2026-01-01')`, [1]],
    [`${IDS} WHERE datetime(created_at / 1000, 'unixepoch') BETWEEN '2026-03-01' AND '2026-03-05'`, [2]],
    [`${IDS} WHERE seen <= date('2026-03-30', '+2 days', '-1 day')`, [1]],
    [`${IDS} WHERE seen >= '2026-03-31T10:00:00' ORDER BY id`, [1, 2]],
    ["SELECT id FROM notes WHERE logged < '2026-03-31 16:00' ORDER BY id", [1, 2]],
    ["SELECT id FROM notes WHERE day >= '2026-03-01 00:00:00'", [1]],
    ["SELECT id FROM notes WHERE lower(author) = 'émile' ORDER BY id", [1, 2]],
    ["SELECT id FROM notes WHERE upper(author) = upper('émile') ORDER BY id", [1, 2]],
    ["SELECT id FROM notes WHERE author = 'ÉMILE' COLLATE NOCASE ORDER BY id", [1, 2]],
    ["SELECT id FROM notes WHERE author LIKE '%' || 'émi' || '%' ORDER BY id", [1, 2]],
  ])("%s", async (query, expected) => {
    const answer = await ask(query);
    expect([answer.rows.flat(), answer.warnings], answer.query).toEqual([expected, []]);
  });

  test.each([
    "SELECT id FROM notes ORDER BY written",
    "SELECT id FROM notes WHERE zip > 5000",
    "SELECT id FROM notes WHERE day > 2025",
    "SELECT substr(max(sold), 7) FROM sales",
    "SELECT max(returned) FROM (SELECT * FROM returns UNION ALL SELECT id, id, sold, price FROM sales)",
  ])("%s has no certain conversion, and warns", async (query) => {
    expect((await ask(query)).warnings.map((warning) => warning.code)).toEqual(["suspect-format"]);
  });
});
