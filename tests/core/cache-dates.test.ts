// Which cached queries are reused on a later day.
import { memory, open } from "querywright";
import { describe, expect, test } from "vitest";
import { createScriptedModel, openShop, queryReply } from "./support.ts";

const PEOPLE = `CREATE TABLE people (id int, name text, birth_month int, monat text, 月 int, current_team text,
  status text, active int, total real, placed text);
  INSERT INTO people VALUES (1, 'Ada', 1, 'Januar', 1, 'a', 'paid', 1, 5, '2027-01-02')`;
const [FIRST_DAY, LATER_DAY] = [new Date("2027-01-15T12:00Z"), new Date("2027-02-15T12:00Z")];
const filterBy = (condition) => `SELECT name FROM people WHERE ${condition}`;

async function isReusedLater(question, query, options = {}) {
  let now = FIRST_DAY;
  const common = { model: createScriptedModel(queryReply(query)), store: memory(), now: () => now, timeZone: "UTC" };
  const qw = await open({ dialect: "sqlite", schema: PEOPLE, ...common, ...options });
  await qw.translate(question);
  expect((await qw.translate(question)).cached).toBe(true);
  now = LATER_DAY;
  return (await qw.translate(question)).cached;
}

describe("SQL", () => {
  test.each([
    ["Wer hat diesen Monat Geburtstag?", "birth_month = 1"],
    ["本月的订单", "月 = 1"],
    ["上个月的订单", "12 = 月"],
    ["Bestellungen in diesem Monat", "monat = 'Januar'"],
    ["Pedidos del mes", "lower(monat) IN ('enero', 'ene')"],
    ["本月的订单", "monat = '1月'"],
    ["This quarter", "monat = 'Q1'"],
    ["This week", "monat = 'Week 3'"],
    ["This month", "name = 'January'"],
    ["Around this month", "abs(birth_month - 1) < total"],
    ["MTD", "strftime('%m', placed) = '01'"],
    ["MTD", "placed >= date('now', '-14 days')"],
    ["MTD", "placed >= strftime('%Y-01-01', 'now')"],
    ["Birthdays now", "placed LIKE '%-01-15'"],
    ["Today", "CAST(strftime('%w', placed) AS int) = 0"],
    ["This month", "current_team = 'a' AND status <> 'unknown' AND birth_month = 1"],
    ["This month", "strftime('%Y', placed) = strftime('%Y', 'now') AND birth_month = 1"],
    ["This quarter", "status = 'paid' AND 月 BETWEEN 1 AND 3"],
    ["Top 1 this month", "birth_month = 1 LIMIT 1"],
    ["This month, above 100", "birth_month = 1 AND total > 100"],
    ["Last month", "placed >= '2026-12-01'"],
    ["So far in 2027", "placed BETWEEN '2027-01-01' AND '2027-01-15'"],
    ["Who is over 30", "2027 - total > 30"],
    ["Recent", "total > 1798761600"],
    ["This month", "total = 202701"],
  ])("%s: %s lasts one day", async (question, condition) => {
    expect(await isReusedLater(question, filterBy(condition))).toBe(false);
  });

  test.each([
    "SELECT name FROM people ORDER BY 1 LIMIT 5",
    "SELECT round(avg(total), 2), 100.0 * sum(CASE WHEN active = 1 THEN 1 ELSE 0 END) / count(*) FROM people",
    "SELECT birth_month, count(*) FROM people GROUP BY 1 HAVING count(*) > 1 ORDER BY 2 DESC",
    "SELECT strftime('%Y-%m', placed), coalesce(monat, 'none'), substr(name, 1, 3) FROM people",
    filterBy("status = 'paid' AND total > 10"),
    filterBy("status IN ('paid', 'unknown') AND EXISTS (SELECT 1 FROM people)"),
    filterBy("placed >= date('now', '-1 month')"),
    filterBy("placed >= date('now', 'start of month') AND placed >= strftime('%Y-%m-01', 'now')"),
    `${filterBy("active = 1")} -- as of 2027-01-15`,
  ])("%s is reused", async (query) => {
    expect(await isReusedLater("Zeige die Liste", query)).toBe(true);
  });

  test.each([
    ["Orders on 2024-03-01", "placed = '2024-03-01'"],
    ["2024年3月的订单", "strftime('%Y', placed) = '2024' AND 月 = 3"],
    ["Bestellungen im März", "monat = 'März'"],
    ["The last 14 days", "placed >= date('now', '-14 days')"],
  ])("%s states the literal of %s", async (question, condition) => {
    expect(await isReusedLater(question, filterBy(condition))).toBe(true);
  });
});

test.each([
  ["MATCH (p:Person) WHERE p.born.month = 1 RETURN p.name", false],
  ["MATCH (p:Person {monat: 'Januar'}) RETURN p.name", false],
  ["MATCH (p:Person) WHERE p.born > date('2027-01-01') RETURN p.name", false],
  ["MATCH (p:Person) WHERE p.born > date() - duration({days: 7}) RETURN p.name LIMIT 5", true],
  ["MATCH (p:Person {status: 'paid'})-[*1..3]-(q) RETURN labels(q)[0]", true],
])("Cypher: %s is reused: %s", async (query, expected) => {
  const properties = { name: "STRING", monat: "STRING", status: "STRING", born: "DATE" };
  const schema = { nodes: [{ label: "Person", properties }] };
  expect(await isReusedLater("Zeige die Liste", query, { dialect: "neo4j", schema })).toBe(expected);
});

test("a date-dependent entry that was stored without its day is not reused", async () => {
  const { qw, store } = await openShop([filterBy("birth_month = 1")], {}, PEOPLE);
  await qw.ask("Diesen Monat");
  const key = (await store.list("")).find((key) => key.includes("/cache/"));
  await store.put(key, (await store.get(key)).replace(/"day":"[^"]+","isDayReliable":true/, '"day":null'));
  expect((await qw.ask("Diesen Monat")).cached).toBe(false);
  expect((await qw.ask("Diesen Monat")).cached).toBe(true);
});

test("only a reusable query becomes an example", async () => {
  const [dated, reusable] = [filterBy("birth_month = 1"), filterBy("active = 1")];
  const { qw, model } = await openShop([dated, reusable], { memory: true }, PEOPLE);
  for (const question of ["People this month", "People who are members", "People"]) await qw.ask(question);
  expect(model.prompt()).toContain(reusable);
  expect(model.prompt()).not.toContain(dated);
});
