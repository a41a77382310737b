// A small real database and a scripted model, for the tests of the loop.
import loadSqlite from "@sqlite.org/sqlite-wasm";
import { memory, open, sqlite } from "querywright";
import { expect } from "vitest";

export { formatQueryReply as queryReply } from "../support/model.ts";

Object.assign(globalThis, { sqlite3ApiConfig: { warn() {}, error() {} } });
const sqlite3 = await loadSqlite();

export const SHOP = `
  CREATE TABLE customers (id integer PRIMARY KEY, name text, city text, secret text);
  CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer REFERENCES customers (id), total real, placed date);
  INSERT INTO customers VALUES (1, 'Ada', 'Boston', 's1'), (2, 'Bo', 'São Paulo', 's2'), (3, 'Cy', 'Boston', 's3');
  INSERT INTO orders VALUES (1, 1, 10, '2026-12-03'), (2, 1, 20, '2026-12-09'), (3, 2, 5, '2027-01-01');`;

export const COUNT = "SELECT count(*) AS n FROM customers";

/** Returns `replies` in order, then repeats the last. `requests` records each request. */
export function createScriptedModel(...replies) {
  const model = async (request) => {
    const reply = model.replies.length > 1 ? model.replies.shift() : model.replies[0];
    model.requests.push(request);
    return typeof reply === "function" ? reply(request) : reply;
  };
  model.replies = replies;
  model.requests = [];
  model.prompt = (index = -1) => getRequestText(model.requests.at(index));
  return model;
}

export const getRequestText = (request) => request.messages.map((message) => message.content).join("\n");

export function createDatabase(script = SHOP) {
  const db = new sqlite3.oo1.DB();
  db.exec(script);
  const adapter = sqlite(db, { sqlite3 });
  const queries = [];
  const query = (text, options) => {
    queries.push(text);
    return adapter.query(text, options);
  };
  return { db, queries, adapter: { ...adapter, query } };
}

export async function openShop(replies = [COUNT], options = {}, script = SHOP) {
  const { db, queries, adapter } = createDatabase(script);
  const model = createScriptedModel(...replies);
  const store = memory();
  const qw = await open({ database: adapter, model, store, ...options });
  queries.length = 0;
  return { qw, db, model, queries, store, adapter };
}

export async function getRejection(promise) {
  const error = await promise.then(
    () => expect.unreachable("it did not fail"),
    (error) => error,
  );
  expect(error.name, error.stack).toBe("QuerywrightError");
  return error;
}

export const getStageNames = (trace) => trace.stages.map((stage) => stage.stage);

export async function dumpStore(store) {
  return (await Promise.all((await store.list("")).map((key) => store.get(key)))).join("\n");
}

/** A model that never answers. `started` returns the signal of its request. */
export function createHangingModel() {
  let start;
  const started = new Promise((resolve) => {
    start = resolve;
  });
  return { started, model: ({ signal }) => new Promise(() => start(signal)) };
}
