// Literal resolution in each SQL form, and the choices that are offered where nothing matches.
import { connect, handler } from "querywright";
import { expect, test } from "vitest";
import { dumpStore, getRejection, openShop } from "./support.ts";

const SCRIPT = `
  CREATE TABLE trips (id integer PRIMARY KEY, origin text, destination text, status text, details text);
  INSERT INTO trips VALUES (1, 'Paris', 'Северный мост', 'NO_SHOW', '{"seat": "Window", "tags": ["Red-Eye"], "bags": [{"kind": "SKIS"}]}'),
    (2, 'Saint-Étienne', 'paris', 'No Show', '{}'), (3, 'Oslo', 'Rome', 'CXLD', '{}');`;
const selectTrips = (filter) => `SELECT id FROM trips WHERE ${filter} ORDER BY id`;
const openTrips = (filter, options = {}) => openShop([selectTrips(filter)], options, SCRIPT);

test.each([
  ["status = 'no-show'", [1, 2]],
  ["status<>'no-show'", [3]],
  ["'no-show' <> status", [3]],
  ["status IS NOT 'no-show'", [3]],
  ["status NOT IN ('no-show', 'missed')", [3]],
  ["NOT (status = 'no-show')", [3]],
  ["lower(trim(origin)) = 'saint etienne'", [2]],
  ["json_extract(details, '$.seat') = 'window'", [1]],
  ["details ->> 'seat' = 'window'", [1]],
  ["EXISTS (SELECT 1 FROM json_each(details, '$.tags') WHERE value = 'red eye')", [1]],
  ["EXISTS (SELECT 1 FROM json_each(trips.details -> 'bags') b WHERE b.value ->> 'kind' IN ('skis', 'ski'))", [1]],
  ["'red eye' NOT IN (SELECT value FROM json_each(details, '$.tags'))", [2, 3]],
  ["origin LIKE '%saint etienne%'", [2]],
  ["origin NOT LIKE '%etienne'", [1, 3]],
  ["destination LIKE '%северный%'", [1]],
  ["lower(origin) LIKE '%étienne%'", [2]],
  ["'paris' IN (origin, destination)", [1, 2]],
  ["origin = 'Rome' OR destination = 'Rome'", [3]],
])("%s", async (filter, ids) => {
  const { qw } = await openTrips(filter);
  expect(await qw.ask("Which?")).toMatchObject({ rows: ids.map((id) => [id]), warnings: [] });
});

test.each(["status <> 'deleted'", "status = 'deleted' OR id = 1", "details = '2026-01-05'"])(
  "%s only warns",
  async (filter) => {
    const { qw } = await openTrips(filter);
    expect((await qw.ask("Which?")).warnings).toMatchObject([{ code: "suspect-no-such-value" }]);
  },
);

test("a selection is remembered, and its value reaches no prompt or record", async () => {
  const { qw, model, store } = await openTrips("status IN ('cancelled', 'canceled')");
  const conversation = "c";
  const { choices, reason } = await qw.ask("Which?", { conversation });
  expect([reason, choices.length, choices[0].values.length, choices[0].values[0]]).toEqual(["unclear", 1, 3, "CXLD"]);
  const answer = await qw.ask("Which?", { conversation, choose: { [choices[0].id]: ["CXLD"] } });
  expect([answer.rows, model.requests.length, (await qw.history(conversation)).length]).toEqual([[[3]], 1, 1]);
  await qw.run(answer.query, { question: "Which?", conversation });
  expect(await qw.ask("And again?", { conversation })).toMatchObject({ rows: [[3]], warnings: [] });
  expect(JSON.stringify(model.requests) + (await dumpStore(store))).not.toMatch(/CXLD|NO_SHOW/i);
  expect((await qw.ask("Which?", { fresh: true })).choices).toEqual(choices);
});

test("`choose` keeps the literal for [], and rejects other values", async () => {
  const { qw } = await openTrips("status = 'lost'");
  const [{ id }] = (await qw.ask("Which?")).choices;
  for (const values of [["other"], "CXLD"])
    expect((await getRejection(qw.ask("Which?", { choose: { [id]: values } }))).code).toBe("config");
  expect(await qw.ask("Which?", { choose: { [id]: [] } })).toMatchObject({
    rows: [],
    warnings: [{ code: "suspect-no-such-value" }],
  });
});

test("a search that times out fails the question", async () => {
  const { qw, adapter } = await openTrips("origin = 'oslo'");
  const query = (text, options) =>
    text.includes(" AS v ") ? Promise.reject({ name: "TimeoutError" }) : adapter.query(text, options);
  expect((await getRejection(qw.with({ database: { ...adapter, query } }).ask("Which?"))).code).toBe("timeout");
});

test("a client of `handler` can choose", async () => {
  const { qw } = await openTrips("status = 'cancelled'");
  const handle = handler(() => qw);
  const client = connect("https://example.test/", { fetch: (url, init) => handle(new Request(url, init)) });
  const [{ id }] = (await client.ask("Which?")).choices;
  expect((await client.ask("Which?", { choose: { [id]: ["CXLD"] } })).rows).toEqual([[3]]);
});

test("an agent can choose", async () => {
  const { get_data } = (await openTrips("status = 'cancelled'")).qw.tools();
  const [{ id }] = (await get_data.execute({ question: "Which?" })).choices;
  expect((await get_data.execute({ question: "Which?", choose: { [id]: ["CXLD"] } })).rows).toEqual([[3]]);
});
