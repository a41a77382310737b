// Workers KV's `get` is current where a key was written, while its `list` omits new keys for a minute.
import { kv } from "querywright";
import { expect, test } from "vitest";
import { openShop } from "../core/support.ts";
import { startWorker } from "../support/worker.ts";

/** Each call of `createStore` stands for another isolate. */
function createLaggingKv() {
  const values = new Map();
  const createStore = () =>
    kv({
      get: async (key) => values.get(key) ?? null,
      put: async (key, value) => void values.set(key, value),
      delete: async (key) => void values.delete(key),
      list: async () => ({ keys: [], list_complete: true }),
    });
  return { values, createStore };
}

test("a follow-up on another isolate sees its own conversation", async () => {
  const { values, createStore } = createLaggingKv();
  const { qw } = await openShop(["SELECT 'a'", "SELECT 'more a'", "SELECT 'b'", "SELECT 'more b'"]);
  const ask = (question, conversation) => qw.with({ store: createStore() }).ask(question, { conversation });
  for (const conversation of ["a", "b"]) {
    await ask(`First ${conversation}`, conversation);
    expect((await ask("And more?", conversation)).rows).toEqual([[`more ${conversation}`]]);
  }
  expect(await qw.with({ store: createStore() }).history("a")).toHaveLength(2);
  for (const conversation of ["a", "b"]) await qw.with({ store: createStore() }).forget({ conversation });
  expect([...values.keys()].filter((key) => key.includes("/turn"))).toEqual([]);
});

test("a rating of 1 on another isolate evicts the cached query and the example", async () => {
  const { values, createStore } = createLaggingKv();
  const { qw } = await openShop(["SELECT 1"], { memory: true });
  const { trace } = await qw.with({ store: createStore() }).ask("Which?");
  expect(await qw.with({ store: createStore() }).rate(1, { trace: trace.id })).toBe(true);
  expect([...values.keys()].map((key) => key.split("/")[2])).toEqual(["trace", "profile", "profile"]);
});

test("forget deletes keys that are not listed yet", async () => {
  const { values, createStore } = createLaggingKv();
  const { qw } = await openShop(["SELECT 1"], { memory: true, store: createStore() });
  await qw.ask("Which?", { conversation: "c" });
  await qw.skills.save("skill", "Which?");
  expect(values.size).toBe(8);
  await qw.forget();
  expect([...values.keys()]).toEqual([]);
});

test("forget covers the keys that another isolate wrote and that are not listed yet", async ({ onTestFinished }) => {
  const worker = await startWorker({ source: "export default {}" }, { kvNamespaces: ["KV"] });
  onTestFinished(() => worker.dispose());
  const binding = await worker.getKVNamespace("KV");
  let isLagging = true;
  const { qw } = await openShop(["SELECT 1", "SELECT 2"], { memory: true });
  const createIsolate = (namespace = "tenant") => {
    const methods = ["get", "getWithMetadata", "put", "delete"].map((name) => [
      name,
      (...args) => binding[name](...args),
    ]);
    const list = async (options) => (isLagging ? { keys: [], list_complete: true } : binding.list(options));
    return qw.with({ namespace, store: kv({ ...Object.fromEntries(methods), list }) });
  };
  await createIsolate().ask("Which?", { conversation: "c" });
  for (const namespace of ["tenant", "other"]) await createIsolate(namespace).skills.save("skill", "Which?");
  await createIsolate().forget();

  for (isLagging of [true, false]) {
    const reader = createIsolate();
    expect([await reader.history("c"), await reader.traces(), await reader.skills.list()]).toEqual([[], [], []]);
    expect((await reader.export()).examples).toEqual([]);
    expect(await reader.skills.get("skill")).toBeUndefined();
  }
  expect(await createIsolate("other").skills.list()).toHaveLength(1);
  expect(await createIsolate().ask("Which?")).toMatchObject({ cached: false, rows: [[2]] });
  expect(await createIsolate().ask("Which?")).toMatchObject({ cached: true, rows: [[2]] });

  for (const namespace of ["tenant", "other"]) await createIsolate(namespace).forget();
  expect((await binding.list({ prefix: "querywright/" })).keys).toEqual([]);
});
