import { memory, open, QuerywrightError } from "querywright";
import { expect, test } from "vitest";
import { createDatabase, createScriptedModel, dumpStore, getRejection, openShop } from "./support.ts";

const DATA = `
  CREATE TABLE sales (id integer PRIMARY KEY, sold text, shipped text, due text, price text, created_at bigint, seen timestamp);
  INSERT INTO sales VALUES
    (1, '31/01/2025', '1/31/2025 9:05', '01/02/2025', '$1,200.50', 1741132800000, '2026-03-31 15:00:00'),
    (2, '02/03/2026', '3/2/2026 14:30', '03/04/2026', '$900.00', 1772668800000, '2026-04-02 09:00:00'),
    (3, '', NULL, NULL, '$85.00', NULL, NULL);`;

test("day and month are not guessed, and `annotate` supplies them", async () => {
  const { qw } = await openShop(["SELECT id FROM sales WHERE due >= '2026-04-01'"], {}, DATA);
  expect((await qw.ask("Which?")).warnings.map((warning) => warning.code)).toEqual(["suspect-format"]);
  const annotate = { ...(await qw.profile()), "sales.due": { format: "DD/MM/YYYY" } };
  expect((await qw.with({ annotate, profile: false }).ask("Which?")).rows).toEqual([[2]]);
});

test("a value that does not fit is reported, and a cached answer does not sample", async () => {
  const { qw, db, queries } = await openShop(["SELECT sum(price) FROM sales"], {}, DATA);
  await qw.translate("Total?");
  expect(queries.join()).not.toContain("LIMIT 300");
  expect(await qw.ask("Total?")).toMatchObject({ columns: ["sum(price)"], rows: [[2185.5]], warnings: [] });
  queries.length = 0;
  await qw.ask("Total?");
  expect(queries).toHaveLength(1);
  db.exec("INSERT INTO sales (price) VALUES ('12 or so')");
  queries.length = 0;
  expect((await qw.ask("Total?")).warnings[0].message).toContain("do not fit");
  expect(queries.join()).not.toContain("LIMIT 300");
});

test("the prompt has formats and CHECK lists, and no stored text", async () => {
  const script = `CREATE TABLE teams (id integer PRIMARY KEY);
    CREATE TABLE people (team_id integer, state text CHECK (state IN ('OPN', 'CLS')), extra text, born text);
    INSERT INTO teams VALUES (1);
    INSERT INTO people VALUES (1, 'OPN', '{"plan":"zqmark","zqmark":1,"zqmark_id":2}', '31/01/1990');`;
  const { qw, model, store } = await openShop(["SELECT 1"], { hide: ["people.born"] }, script);
  await qw.ask("Who?");
  expect(model.prompt()).toContain("/* -> teams.id */, state enum('OPN','CLS'), extra text /* JSON {plan:text, …} */)");
  expect(model.prompt() + (await dumpStore(store))).not.toMatch(/zqmark|born/);
});

const createEvents = (...days) =>
  `CREATE TABLE events (id integer PRIMARY KEY, tenant integer, day text);
  INSERT INTO events (tenant, day) VALUES ${days.map((day, index) => `(${index}, '${day}')`)};`;
const MARCH = "SELECT count(*) FROM events WHERE strftime('%m', day) = '03'";

test.each([
  ["are NULL", "NULL"],
  ["do not tell day from month", "'01/01/2026'"],
])("a column whose first values %s is sampled further", async (_, value) => {
  const script = `CREATE TABLE events (day text);
    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400) INSERT INTO events SELECT ${value} FROM n;
    INSERT INTO events VALUES ('25/03/2026');`;
  const { qw } = await openShop([MARCH], {}, script);
  expect(await qw.ask("March?")).toMatchObject({ rows: [[1]], warnings: [] });
});

test("each scope has its own profile", async () => {
  const { qw } = await openShop([MARCH], { namespace: "app" }, createEvents("25/03/2026", "03/25/2026"));
  for (const tenant of [0, 1]) {
    const scoped = qw.with({ namespace: "shared", scope: { events: { tenant } } });
    expect(await scoped.ask("March?")).toMatchObject({ rows: [[1]], warnings: [] });
  }
});

test("each database has its own profile, and a query cached for another format is not reused", async () => {
  const { qw } = await openShop([MARCH], {}, createEvents("25/03/2026"));
  const others = ["03/25/2026", "2026-03-25"].map((day) =>
    qw.with({ database: createDatabase(createEvents(day)).adapter }),
  );
  for (const instance of [qw, ...others, qw]) {
    expect(await instance.ask("March?")).toMatchObject({ rows: [[1]], warnings: [] });
  }
});

test("with `waitUntil`, an answer does not wait for the profile's write, and another instance reuses it", async () => {
  const [store, writes, gate] = [memory(), [], Promise.withResolvers()];
  const slowStore = { ...store, put: (...entry) => gate.promise.then(() => store.put(...entry)) };
  const options = { store: slowStore, waitUntil: (write) => writes.push(write) };
  const { qw, adapter, queries } = await openShop([MARCH], options, createEvents("25/03/2026"));
  expect((await qw.ask("March?")).rows).toEqual([[1]]);
  gate.resolve();
  await Promise.all(writes);
  const model = createScriptedModel(MARCH);
  const other = await open({ database: adapter, store, model });
  queries.length = 0;
  await other.ask("In March?");
  expect([queries.length, model.prompt()]).toEqual([1, expect.stringContaining("DD/MM/YYYY")]);
});

test("a sample that times out fails the question, and one that is refused draws a warning", async () => {
  const { adapter } = createDatabase(createEvents("25/03/2026"));
  const ask = async (error) => {
    const query = (text, options) =>
      text.includes("LIMIT 300") ? Promise.reject(error) : adapter.query(text, options);
    return (await open({ database: { ...adapter, query }, model: createScriptedModel(MARCH) })).ask("March?");
  };
  expect((await getRejection(ask(new QuerywrightError("timeout", "Timed out.")))).code).toBe("timeout");
  expect((await ask(new Error("Refused."))).warnings[0].message).toContain("could not be sampled");
});

test.each([
  ["sum(p.price) FROM subscriptions s JOIN plans p ON p.id = s.plan_id", false],
  ["sum(c.hours) FROM enrollments e JOIN courses c ON c.id = e.course_id", false],
  [
    "sum(p.price) FROM plans p JOIN subscriptions s ON p.id = s.plan_id JOIN invoices i ON i.subscription_id = s.id",
    true,
  ],
  ["sum(i.fee) FROM invoices i JOIN invoice_lines l ON l.invoice_id = i.id", true],
  ["sum(u.balance) FROM users u JOIN enrollments e ON e.user_id = u.id", true],
])("SELECT %s is a fan-out: %s", async (query, expected) => {
  const schema = `CREATE TABLE products (id int PRIMARY KEY);
    CREATE TABLE users (id int PRIMARY KEY, balance int);
    CREATE TABLE courses (id int PRIMARY KEY, hours int);
    CREATE TABLE enrollments (user_id int REFERENCES users, course_id int REFERENCES courses);
    CREATE TABLE plans (id int PRIMARY KEY, product_id int REFERENCES products, price int, created_at date);
    CREATE TABLE subscriptions (id int PRIMARY KEY, plan_id int REFERENCES plans, seats int);
    CREATE TABLE invoices (id int PRIMARY KEY, subscription_id int REFERENCES subscriptions, fee int);
    CREATE TABLE invoice_lines (id int PRIMARY KEY, invoice_id int REFERENCES invoices);`;
  const { diagnostics } = (await open({ dialect: "sqlite", schema })).check(`SELECT ${query}`);
  expect(diagnostics.map(({ code }) => code)).toEqual(expected ? ["suspect-fan-out"] : []);
});
