// Differential test: each metric equals a reference that aggregates the distinct rows of its table, or is refused.
import { open } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engines } from "./index.ts";
import { isUnavailable } from "./servers.ts";

function createRandom(seed) {
  return (count) => {
    seed = (seed * 48271) % 2147483647;
    return seed % count;
  };
}

function createScript() {
  const random = createRandom(7);
  const insert = (table, rowCount, createRow) =>
    `INSERT INTO ${table} VALUES ${Array.from({ length: rowCount }, (_, id) => `(${id}, ${createRow().join()})`)};`;
  return `
    CREATE TABLE customers (id integer PRIMARY KEY, org integer, tier integer);
    CREATE TABLE orders (id integer PRIMARY KEY, org integer, customer_id integer, total integer);
    CREATE TABLE items (id integer PRIMARY KEY, org integer, order_id integer, quantity integer);
    ${insert("customers", 12, () => [random(2), random(3)])}
    ${insert("orders", 30, () => [random(2), random(6) ? random(9) : "NULL", random(5) ? random(9) : "NULL"])}
    ${insert("items", 60, () => [random(2), random(24), random(4)])}`;
}

const views = {
  big_orders: { sql: "SELECT id, org, customer_id, total * 2 AS total FROM orders WHERE total > 3;" },
  order_sizes: { sql: "SELECT order_id, min(org) AS org, units() AS size FROM items GROUP BY order_id -- comment" },
};
// The table, the definition, and the same aggregate over the reference's rows.
const METRICS = {
  revenue: ["orders", "sum(orders.total)", "sum(m.total)"],
  order_count: ["orders", "count(*)", "count(m.id)"],
  padded: ["orders", "sum(coalesce(total, 1))", "sum(CASE WHEN m.id >= 0 THEN coalesce(m.total, 1) END)"],
  surplus: ["orders", "revenue() - order_count()", "sum(m.total) - count(m.id)"],
  buyers: ["orders", "count(DISTINCT customer_id)", "count(DISTINCT m.customer_id)"],
  units: ["items", "sum(quantity)", "sum(m.quantity)"],
  customer_count: ["customers", "count(*)", "count(m.id)"],
  big_revenue: ["big_orders", "sum(total)", "sum(m.total)"],
};
const metrics = Object.fromEntries(Object.entries(METRICS).map(([name, [table, sql]]) => [name, { table, sql }]));
const EDGES = [
  ["customers.id", "orders.customer_id"],
  ["customers.id", "big_orders.customer_id"],
  ["orders.id", "items.order_id"],
  ["big_orders.id", "items.order_id"],
  ["orders.id", "order_sizes.order_id"],
  ["customers.tier", "items.quantity"],
].flatMap((edge) => [edge, edge.toReversed()]);
const getTable = (column) => column.split(".")[0];

function generateCase(random) {
  const pick = (items) => items[random(items.length)];
  const tables = [pick(["customers", "orders", "items", "big_orders"])];
  let from = tables[0];
  for (let joinCount = random(4); joinCount > 0; joinCount--) {
    const [left, right] = pick(EDGES.filter(([a, b]) => tables.includes(getTable(a)) && !tables.includes(getTable(b))));
    const kind = pick(["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN"]);
    const extra = pick(["", "", "", ` AND ${pick(tables)}.org = 1`, ` OR ${left} = 1`]);
    from += ` ${kind} ${getTable(right)} ON ${left} = ${right}${extra}`;
    tables.push(getTable(right));
  }
  from += pick(["", "", ` WHERE ${pick(tables)}.org = 0`]);
  const name = pick(Object.keys(METRICS).filter((name) => tables.includes(METRICS[name][0])));
  const [table, , aggregate] = METRICS[name];
  const group = `${pick(tables)}.org`;
  const isGrouped = random(3) > 0;
  const rows = `(SELECT DISTINCT ${isGrouped ? `${group} AS g, ` : ""}${table}.id FROM ${from}) d LEFT JOIN ${table} m ON m.id = d.id`;
  return isGrouped
    ? [`SELECT ${group}, ${name}() FROM ${from} GROUP BY ${group}`, `SELECT g, ${aggregate} FROM ${rows} GROUP BY g`]
    : [`SELECT ${name}() FROM ${from}`, `SELECT ${aggregate} FROM ${rows}`];
}

function formatReferenceCtes(filter) {
  return `WITH r_customers AS (SELECT * FROM customers ${filter}), r_orders AS (SELECT * FROM orders ${filter}),
    r_items AS (SELECT * FROM items ${filter}),
    r_big_orders AS (SELECT id, org, customer_id, total * 2 AS total FROM r_orders WHERE total > 3),
    r_order_sizes AS (SELECT order_id, min(org) AS org FROM r_items GROUP BY order_id) `;
}
const normalizeRows = (rows) => rows.map((row) => row.map(String).join()).toSorted();

describe.each(["node:sqlite", "pglite", isUnavailable("mysql") ? "mariadb" : "mysql", "duckdb"])("%s", (name) => {
  let engine: Awaited<ReturnType<typeof engines.pglite.start>>;
  beforeAll(async () => {
    engine = await engines[name].start();
    await engine.exec(createScript());
  }, 120_000);
  afterAll(() => engine.stop());

  test("a metric equals its reference under random joins, groupings and scopes, or is refused", async () => {
    const root = await open({ database: engine.database, views, metrics });
    const either = { $or: [{ org: 1 }, { id: 2 }] };
    const instances = [
      [root, ""],
      [root.with({ scope: { "*": { org: 1 } } }), "WHERE org = 1"],
      [root.with({ scope: { customers: either, orders: either, items: either } }), "WHERE org = 1 OR id = 2"],
    ];
    const random = createRandom(18);
    let acceptedJoinCount = 0;
    for (let index = 0; index < 400; index++) {
      const [query, reference] = generateCase(random);
      const [qw, filter] = instances[random(instances.length)];
      const errors = qw.check(query).diagnostics.filter(({ severity }) => severity === "error");
      if (errors.length > 0) {
        expect(errors, query).toMatchObject([{ code: "misused-definition", help: expect.any(String) }]);
        expect(query).toContain("JOIN");
        continue;
      }
      const renamed = reference.replaceAll(/\b(customers|orders|items|big_orders|order_sizes)\b/g, "r_$1");
      const expected = await engine.rows(formatReferenceCtes(filter) + renamed);
      expect(normalizeRows((await qw.run(query)).rows), `${query} ${filter}`).toEqual(normalizeRows(expected));
      if (query.includes("JOIN")) acceptedJoinCount++;
    }
    expect(acceptedJoinCount).toBeGreaterThan(30);
  }, 120_000);
});
