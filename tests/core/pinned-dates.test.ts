// The relative dates of a pinned query move with the clock.
import { open } from "querywright";
import { expect, test } from "vitest";
import { createDatabase, createScriptedModel, getRejection, queryReply } from "./support.ts";

const selectWhere = (condition) => `SELECT id FROM orders WHERE ${condition.replaceAll("@", "placed")}`;

/** Pins the query on one day, and returns the instance on another. */
async function pinQuery(question, condition, savedOn, today, options = {}) {
  const qw = await open({ database: createDatabase().adapter, timeZone: "UTC", ...options });
  const atNoon = (day) => qw.with({ now: () => new Date(`${day}T12:00Z`) });
  await atNoon(savedOn).skills.save("tile", question, { query: selectWhere(condition) });
  return atNoon(today);
}

// Saved on Friday 2027-01-08 and run on Wednesday 2028-03-01.
test.each([
  ["Orders yesterday", "@ = '2027-01-07'", "@ = '2028-02-29'"],
  ["Pedidos de ayer", "@ >= '2027-01-07 00:00' AND @ < '2027-01-08'", "@ >= '2028-02-29 00:00' AND @ < '2028-03-01'"],
  ["昨天的订单", "@ LIKE '2027-01-07%'", "@ LIKE '2028-02-29%'"],
  ["Overdue orders", "@ < '2027-01-08'", "@ < '2028-03-01'"],
  ["Orders in the last 30 days", "@ > '2026-12-09'", "@ > '2028-01-31'"],
  ["Orders in the last seven days", "@ >= date('2027-01-08', '-7 days')", "@ >= date('2028-03-01', '-7 days')"],
  ["Orders last week", "@ BETWEEN '2026-12-28' AND '2027-01-03'", "@ BETWEEN '2028-02-21' AND '2028-02-27'"],
  ["Orders last week", "@ >= '2026-12-27' AND @ < '2027-01-03'", "@ >= '2028-02-20' AND @ < '2028-02-27'"],
  ["Orders last week", "@ >= '2027-01-01' AND @ <= '2027-01-08'", "@ >= '2028-02-23' AND @ <= '2028-03-01'"],
  ["Orders last month", "@ BETWEEN '2026-12-01' AND '2026-12-31'", "@ BETWEEN '2028-02-01' AND '2028-02-29'"],
  ["Orders last month", "strftime('%Y-%m', @) = '2026-12'", "strftime('%Y-%m', @) = '2028-02'"],
  ["Orders this month", "@ >= '2027-01-01' AND @ < '2027-01-09'", "@ >= '2028-03-01' AND @ < '2028-03-02'"],
  ["Orders in the past 3 months", "@ >= '2026-10-08'", "@ >= '2027-12-01'"],
  ["Orders last quarter", "@ >= '2026-10-01' AND @ < '2027-01-01'", "@ >= '2027-10-01' AND @ < '2028-01-01'"],
  ["Orders by month this year", "strftime('%Y', @) = '2027'", "strftime('%Y', @) = '2028'"],
  ["Orders from 2020 to yesterday", "@ >= '2020-01-01' AND @ < '2027-01-08'", "@ >= '2020-01-01' AND @ < '2028-03-01'"],
  ["Orders older than 30 days", "@ < '2026-12-09'", "@ < '2028-01-31'"],
  ["Orders on 2027-01-07", "@ = '2027-01-07'", "@ = '2027-01-07'"],
  ["Orders on January 7", "@ = '2027-01-07'", "@ = '2027-01-07'"],
  ["Orders in December", "@ >= '2026-12-01' AND @ < '2027-01-01'", "@ >= '2026-12-01' AND @ < '2027-01-01'"],
  ["Orders yesterday", "@ = date('now', '-1 day')", "@ = date('now', '-1 day')"],
])("%s: %s", async (question, condition, expected) => {
  const qw = await pinQuery(question, condition, "2027-01-08", "2028-03-01");
  expect((await qw.skills.run("tile")).query).toBe(selectWhere(expected));
  expect(await qw.ask(question)).toMatchObject({ query: selectWhere(expected), model: "none" });
});

test("the moved query returns the new day's rows, also after a backup or a second save", async () => {
  const qw = await pinQuery("Orders yesterday", "@ = '2026-12-03'", "2026-12-04", "2026-12-10");
  await qw.skills.save("tile", "Orders yesterday", { query: (await qw.skills.get("tile")).query });
  const other = qw.with({ namespace: "other" });
  await other.import(await qw.export());
  expect((await other.skills.run("tile")).rows).toEqual([[2]]);
});

test("a skill with no `pinnedOn` counts from its creation, in the instance's time zone", async () => {
  const options = { timeZone: "America/New_York", now: () => new Date("2026-12-10T17:00Z") };
  const qw = await open({ database: createDatabase().adapter, ...options });
  const skill = { name: "tile", question: "Orders yesterday", createdAt: "2026-12-05T02:00:00.000Z" };
  await qw.import({ version: 1, examples: [], skills: [{ ...skill, query: selectWhere("@ = '2026-12-03'") }] });
  expect((await qw.skills.run("tile")).rows).toEqual([[2]]);
});

test.each([
  ["Orders yesterday", "unixepoch(@) >= 1799280000"],
  ["Orders yesterday", "@ = '07/01/2027'"],
  ["Orders this month", "strftime('%Y', @) = '2027' AND strftime('%m', @) = '01'"],
  ["Orders yesterday", "@ = '07-JAN-27'"],
  ["Orders in the last 24 hours", "@ >= '2027-01-07 12:00:00'"],
  ["Orders in the last hour", "@ >= '2027-01-08 11:00:00'"],
  ["Top 10 overdue orders", "@ < '2027-01-08'"],
  ["Orders since Monday", "@ >= '2027-01-04'"],
  ["Large orders this year", "@ >= '2027-01-01' AND total > 2026"],
  ["Orders this month or this year", "@ >= '2027-01-01'"],
  ["Orders yesterday, or at the launch", "@ IN ('2027-01-07', '2026-11-15')"],
])("dates that cannot be moved go to the model: %s: %s", async (question, condition) => {
  const qw = await pinQuery(question, condition, "2027-01-08", "2027-02-15");
  expect((await getRejection(qw.skills.run("tile"))).message).toContain("out of date");
  expect((await qw.skills.run("tile", {}, { model: createScriptedModel(queryReply("SELECT 7")) })).rows).toEqual([[7]]);
});

test("an example with a relative question and a fixed date does not answer it", async () => {
  const examples = [{ question: "Orders yesterday", query: selectWhere("@ = '2026-12-03'") }];
  const qw = await open({
    database: createDatabase().adapter,
    examples,
    model: createScriptedModel(queryReply("SELECT 7")),
  });
  expect((await qw.ask("Orders yesterday")).rows).toEqual([[7]]);
});
