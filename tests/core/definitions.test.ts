import { expect, test } from "vitest";
import { buildShopSql, shopDefinitions } from "../../samples/shop.ts";
import { getRejection, openShop } from "./support.ts";

const views = {
  big_orders: { sql: "SELECT id, customer_id, total FROM orders WHERE total > 7.25", description: "Large orders" },
  people: { sql: "SELECT * FROM customers" },
  flagged: { sql: "SELECT name FROM people WHERE secret = 's1'" },
};
const metrics = { revenue: { table: "big_orders", sql: "sum(total)", description: "Sales in euros" } };
const BY_CITY = "SELECT c.city, revenue() FROM big_orders o JOIN customers c ON c.id = o.customer_id GROUP BY c.city";

test("the model sees views and metrics without their SQL, and the answer has the expansion", async () => {
  const { qw, model } = await openShop([`${BY_CITY} HAVING revenue() > 1 ORDER BY revenue()`], { views, metrics });
  const answer = await qw.ask("Revenue by city");
  expect(answer).toMatchObject({ columns: ["city", "revenue"], rows: [["Boston", 30]], warnings: [] });
  expect(answer.definitions).toEqual(["big_orders", "revenue"]);
  expect(answer.sql).toContain("7.25");
  expect(model.prompt()).toContain("Large orders");
  expect(model.prompt()).toMatch(/view big_orders\(.*revenue\(\) metric.*Sales in euros/);
  expect(model.prompt()).not.toMatch(/7\.25|s1/);
  expect((await qw.ask("Revenue by city")).cached).toBe(true);
  const changed = qw.with({ metrics: { revenue: { ...metrics.revenue, sql: "sum(total) * 2" } } });
  expect(await changed.ask("Revenue by city")).toMatchObject({ cached: false, rows: [["Boston", 60]] });
});

test("a query that ignores a named metric gets a review retry", async () => {
  const replies = ["SELECT sum(total) FROM orders", "SELECT revenue() FROM big_orders"];
  const { qw, model } = await openShop(replies, { views, metrics });
  expect((await qw.ask("What is our revenue?")).rows).toEqual([[30]]);
  expect(model.prompt()).toContain("does not use it");
});

test("a wide schema shows the metric that the question names, and not the others", async () => {
  const tables = Array.from({ length: 400 }, (_, index) => `t${index}`);
  const script = tables.map((name) => `CREATE TABLE ${name} (id integer PRIMARY KEY, amount real, note text);`);
  const options = {
    schemaTokens: 300,
    metrics: { churn: { table: "t377", sql: "count(*)" }, backlog: { table: "t399", sql: "count(*)" } },
  };
  const { qw, model } = await openShop(["SELECT churn() FROM t377"], options, script.join(""));
  await qw.ask("What is the churn?");
  expect(model.prompt(0)).toMatch(/t377\(.*churn\(\)/);
  expect(model.prompt(0)).not.toContain("backlog");
});

test("`hide` and `scope` apply inside definitions", async () => {
  const { qw } = await openShop([], { views, metrics });
  const restricted = qw.with({ hide: ["customers.secret", "orders"] });
  expect((await restricted.run("SELECT * FROM people")).columns).toEqual(["id", "name", "city"]);
  for (const query of ["SELECT * FROM flagged", "SELECT secret FROM people", "SELECT revenue() FROM big_orders"]) {
    expect([qw.check(query).ok, restricted.check(query).ok], query).toEqual([true, false]);
  }
  const scoped = qw.with({ scope: { orders: { id: 2 } } });
  expect((await scoped.run("SELECT revenue() FROM big_orders")).rows).toEqual([[20]]);
  expect(scoped.check("SELECT * FROM people").ok).toBe(false);
  for (const [id, revenue] of [
    [1, 30],
    [2, null],
  ]) {
    const tenant = qw.with({ scope: { customers: { id }, orders: { $via: "customer_id" } } });
    expect((await tenant.run("SELECT revenue() FROM big_orders")).rows).toEqual([[revenue]]);
  }
});

test("a view's columns are decoded and looked up like the stored ones", async () => {
  const script = `CREATE TABLE visits (id integer PRIMARY KEY, city text, day text, seen text);
    INSERT INTO visits VALUES (1, 'São Paulo', '02/01/2026', '25/01/2026'), (2, 'São Paulo', '01/02/2026', '13/02/2026'),
      (3, 'São Paulo', '01/03/2026', '14/03/2026'), (4, 'Boston', '01/04/2026', '15/04/2026');`;
  const options = {
    views: { later: { sql: "SELECT city AS town, day AS visited, seen FROM visits WHERE id <> 3" } },
    metrics: { visit_count: { table: "later", sql: "count(*)" } },
    annotate: { "visits.day": { format: "DD/MM/YYYY", description: "Day of arrival" } },
  };
  const query =
    "SELECT visit_count() FROM later WHERE town = 'sao paulo' AND visited > '2026-01-15' AND seen > '2026-02-01'";
  const { qw, model } = await openShop([query], options, script);
  expect(await qw.ask("Visit count in sao paulo since February")).toMatchObject({ rows: [[1]], warnings: [] });
  expect(model.prompt()).toMatch(/view later\(.*Day of arrival.*seen.*DD\/MM\/YYYY/);
});

test("neither the model nor an agent reads a definition in a database error", async () => {
  const views = { paths: { sql: "SELECT json_extract('{}', 'private_path') AS value FROM orders" } };
  const { qw, model } = await openShop(["SELECT value FROM paths"], { views, metrics: {} });
  const error = await getRejection(qw.ask("List the paths"));
  expect(String(error.cause)).toContain("private_path");
  const tools = qw.tools();
  const results = [
    await tools.query.execute({ query: "SELECT value FROM paths" }),
    await tools.get_data.execute({ question: "List the paths" }),
  ];
  expect(results.map((result) => result.error)).toEqual(Array(2).fill(expect.stringContaining("withheld")));
  expect(JSON.stringify(model.requests)).not.toContain("private_path");
});

test("an agent's tools show and run definitions without their SQL", async () => {
  const { qw } = await openShop([BY_CITY], { views, metrics });
  const tools = qw.tools();
  const results = [
    await tools.get_schema.execute({ name: "big_orders" }),
    await tools.get_query.execute({ question: "Revenue by city" }),
    await tools.query.execute({ query: "SELECT revenue(), (SELECT count(*) FROM big_orders) FROM big_orders" }),
  ];
  expect(JSON.stringify(results[0])).toContain("revenue() metric");
  expect(results[2].rows).toEqual([[30, 2]]);
  expect(JSON.stringify(results)).not.toMatch(/7\.25|sum\(/);
});

test.each([
  ["SELECT 2 * margin() FROM orders", 64],
  [
    "SELECT margin() FROM orders JOIN (SELECT DISTINCT id FROM customers WHERE city = 'Boston') c ON c.id = customer_id",
    28,
  ],
  ["SELECT margin() FROM orders JOIN (SELECT customer_id AS c FROM orders GROUP BY 1) g ON c = customer_id", 32],
  ["SELECT margin() - max(n) FROM orders, (SELECT count(*) AS n FROM customers) c", 29],
  ["\ufeffSELECT margin() FROM orders WHERE EXISTS (SELECT 1 FROM orders o WHERE o.total > orders.total)", 13],
])("computes %s", async (query, expected) => {
  const { qw } = await openShop([], { metrics: { margin: { table: "orders", sql: "sum(total) - count(*)" } } });
  expect((await qw.run(query)).rows).toEqual([[expected]]);
});

test("the size of an expansion is bounded", async () => {
  const { qw } = await openShop([], { views: { long: { sql: `SELECT '${"x".repeat(100_000)}' AS text` } } });
  const query = Array(100).fill("SELECT text FROM long").join(" UNION ");
  expect((await getRejection(qw.run(query))).code).toBe("too-large");
});

test.each([
  "SELECT revenue() FROM big_orders JOIN (SELECT DISTINCT customer_id, total FROM orders) o USING (customer_id)",
  "SELECT revenue() FROM big_orders, (SELECT count(*) AS n FROM customers GROUP BY city) c",
  "WITH orders AS (SELECT 1 AS id, 1 AS customer_id, 99 AS total) SELECT revenue() FROM big_orders",
  "SELECT revenue() FROM big_orders, customers",
  "SELECT revenue() FROM orders",
  "SELECT revenue(total) FROM big_orders",
  "SELECT revenue() OVER () FROM big_orders",
  "SELECT 1 FROM big_orders WHERE revenue() > 1",
  "EXPLAIN SELECT * FROM big_orders",
])("refuses %s", async (query) => {
  const { qw } = await openShop([], { views, metrics });
  expect((await getRejection(qw.run(query))).code).toBe("invalid-query");
});

test.each([
  [{ views: { v: { sql: "SELECT id,\n  nope FROM orders" } } }, "view `v`: at line 2, column 3"],
  [{ views: { v: { sql: "DELETE FROM orders" } } }, "view `v`"],
  [{ views: { a: { sql: "SELECT * FROM b" }, b: { sql: "SELECT * FROM a" } } }, "view `a`"],
  [{ views: { orders: { sql: "SELECT 1 AS n" } } }, "has that name"],
  [{ metrics: { m: { table: "orders", sql: "sum(nope)" } } }, "metric `m`: at line 1, column 5"],
  [{ metrics: { m: { table: "orders", sql: "total" } } }, "expected an aggregate"],
  [{ metrics: { select: { table: "orders", sql: "count(*)" } } }, "reserved word"],
  [{ metrics: { m: { table: "nope", sql: "count(*)" } } }, "no table or view `nope`"],
])("`open` rejects %j", async (options, message) => {
  expect(await getRejection(openShop([], options))).toMatchObject({
    code: "config",
    message: expect.stringContaining(message),
  });
});

test("the sample shop's metrics equal the totals of its orders", async () => {
  const query =
    "SELECT c.country, revenue(), average_order_value() FROM sales s JOIN customers c ON c.id = s.customer_id GROUP BY 1";
  const { qw, db } = await openShop([query], shopDefinitions, buildShopSql());
  const expected = db.selectArrays(`SELECT c.country, sum(total), avg(total) FROM orders o JOIN customers c
    ON c.id = o.customer_id WHERE status NOT IN ('cancelled', 'refunded') GROUP BY 1`);
  const answer = await qw.ask("What is the average order value in each country?");
  expect(answer.rows).toEqual(
    expected.map(([country, sum, average]) => [country, expect.closeTo(sum, 1), expect.closeTo(average, 1)]),
  );
  expect(answer).toMatchObject({ definitions: ["sales", "revenue", "average_order_value"], warnings: [] });
});
