import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { kv } from "querywright";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startModelServer } from "../support/model.ts";
import { startWorker } from "../support/worker.ts";
import { expected } from "./conformance.js";

const source = `
  import * as querywright from "querywright";
  import { observe } from "./stores/conformance.js";
  const { open, openai, d1, kv, memory, durableStorage } = querywright;

  async function manyKeys(store) {
    await Promise.all(Array.from({ length: 1100 }, (_, n) => store.put("many/" + n, "")));
    return new Set(await store.list("many/")).size;
  }

  export class Keeper {
    constructor(ctx, env) { Object.assign(this, { ctx, env }); }
    async fetch() {
      const store = durableStorage(this.ctx.storage);
      return Response.json([await observe(querywright, store, d1(this.env.DB)), await manyKeys(store)]);
    }
  }

  const shared = await open({ dialect: "sqlite", schema: "CREATE TABLE people (name text)" });

  export default {
    async fetch(request, env, ctx) {
      const { pathname, searchParams } = new URL(request.url);
      if (pathname === "/durableStorage") return env.KEEPER.get(env.KEEPER.idFromName("one")).fetch(request);
      if (pathname !== "/ask") {
        const store = pathname === "/kv" ? kv(env.KV) : memory();
        return Response.json([await observe(querywright, store, d1(env.DB)), await manyKeys(store)]);
      }
      const operations = [];
      const counted = Object.fromEntries(["get", "put", "delete", "list"].map((name) => [name, (...args) => (operations.push(name), env.KV[name](...args))]));
      const waiting = [];
      const qw = shared.with({
        database: d1(env.DB),
        store: kv(counted),
        namespace: searchParams.get("user"),
        model: openai({ model: "m", baseUrl: env.MODEL, apiKey: "sk-ZqMarkKey" }),
        waitUntil: (work) => (waiting.push(work), ctx.waitUntil(work)),
      });
      const before = searchParams.has("look") ? { traces: (await qw.traces()).length, skills: (await qw.skills.list()).length } : undefined;
      if (before) await qw.skills.save("everyone", "Who is there?");
      const { rows, cached, trace } = await qw.ask(searchParams.get("question"));
      if (searchParams.has("count")) await Promise.all(waiting);
      return Response.json({ before, rows, cached, question: trace.question, operations });
    },
  };`;

const directory = mkdtempSync(join(tmpdir(), "querywright-kv-"));
let server, worker;
async function launchWorker() {
  const options = {
    d1Databases: ["DB"],
    kvNamespaces: ["KV"],
    durableObjects: { KEEPER: "Keeper" },
    bindings: { MODEL: server.baseUrl },
  };
  worker = await startWorker({ source }, { ...options, resourcePersistencePath: directory });
  await (await worker.getD1Database("DB")).exec("CREATE TABLE IF NOT EXISTS people AS SELECT 'ZqMarkAda' AS name");
}
async function fetchJson(path) {
  const response = await worker.dispatchFetch(`http://worker${path}`);
  const text = await response.text();
  expect(response.status, text).toBe(200);
  return JSON.parse(text);
}
beforeAll(async () => {
  server = await startModelServer(({ last }) => ({
    text: `SELECT ${/Number (\d+)/.exec(last)?.[1] ?? "name"} FROM people`,
    delayMs: 20,
  }));
  await launchWorker();
});
afterAll(async () => {
  await Promise.all([worker.dispose(), server.close()]);
  rmSync(directory, { recursive: true });
});

test.each(["memory", "kv", "durableStorage"])("%s conforms in workerd, past one page of keys", async (name) => {
  expect(await fetchJson(`/${name}`)).toEqual([expected, 1100]);
});

test("a question costs two KV writes, a cached one costs one, and a table's profile one", async () => {
  const countWrites = async (question) =>
    (await fetchJson(`/ask?user=counted&question=${question}&count`)).operations.filter((name) => name === "put")
      .length;
  expect([await countWrites("First"), await countWrites("Hm"), await countWrites("Hm")]).toEqual([3, 2, 1]);
});

test("a rate-limited KV write is retried", async () => {
  const rateLimitErrors = [new Error("KV PUT failed: 429 Too Many Requests")];
  const written = [];
  const put = async (key) => (rateLimitErrors.length > 0 ? Promise.reject(rateLimitErrors.pop()) : written.push(key));
  await kv({ put, list() {} }).put("a", "1");
  expect(written).toEqual(["a"]);
});

test("200 questions concurrently on one instance each get their own answer and trace", async () => {
  const answers = await Promise.all(
    Array.from({ length: 200 }, (_, n) => fetchJson(`/ask?user=u${n % 7}&question=Number ${n}`)),
  );
  expect(answers.map(({ rows, question }) => [rows, question])).toEqual(answers.map((_, n) => [[[n]], `Number ${n}`]));
});

test("another instance on the same KV has the answer, the trace and a skill, with the model's server down", async () => {
  const path = "/ask?user=lasting&question=Who is there?&look";
  const readRecords = async () => {
    const store = kv(await worker.getKVNamespace("KV"));
    return Promise.all((await store.list("querywright/")).map(store.get));
  };
  expect(await fetchJson(path)).toMatchObject({
    before: { traces: 0, skills: 0 },
    rows: [["ZqMarkAda"]],
    cached: false,
  });
  // The writes go on after the response has ended.
  await expect
    .poll(
      async () =>
        (await readRecords()).filter(
          (record) => record?.includes("SELECT name FROM people") && record.includes("Who is there?"),
        ),
      { timeout: 60_000 },
    )
    .toHaveLength(1);
  await Promise.all([worker.dispose(), server.close()]);
  await launchWorker();
  expect(await fetchJson(path)).toMatchObject({
    before: { traces: 1, skills: 1 },
    rows: [["ZqMarkAda"]],
    cached: true,
  });
  expect((await readRecords()).join()).not.toContain("ZqMark");
});
