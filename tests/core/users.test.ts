// What users of one namespace share, and what each keeps private.
import { connect, handler, kv } from "querywright";
import { describe, expect, test, vi } from "vitest";
import { COUNT, dumpStore, getRejection, openShop, queryReply } from "./support.ts";

const MINE = "SELECT total FROM orders WHERE customer_id = :user_id ORDER BY id";
const [ADA, BO] = [1, 2].map((id) => ({ id, email: `USER_MARKER${id}@example.com` }));

function connectTo(qw, options = {}) {
  const handle = handler(() => qw, { onError() {}, ...options });
  return connect("http://localhost/", { fetch: (url, init) => handle(new Request(url, init)) });
}

async function openUsers(replies, options = {}) {
  const shop = await openShop(
    replies.map((query) => queryReply(query)),
    options,
  );
  return { ...shop, ada: connectTo(shop.qw.with({ user: ADA })), bo: connectTo(shop.qw.with({ user: BO })) };
}

describe("user", () => {
  test("a literal that one user's question resolved does not enter another's conversation", async () => {
    const { qw } = await openUsers(["SELECT id FROM customers WHERE name = 'ADA'"]);
    const { query } = await qw.with({ user: ADA }).ask("Who is ADA?");
    expect(query).not.toContain("'ADA'");
    const other = qw.with({ user: BO });
    await other.run(query, { question: "Written", conversation: "a" });
    expect((await other.history("a"))[0].query).toBe(query);
  });

  test("a skill's placeholder cannot take the name of a user's parameter", async () => {
    const { qw } = await openUsers([], { user: ADA });
    const error = await getRejection(qw.skills.save("s", "Orders of {user_id}", { query: MINE }));
    expect(error.message).toContain("Write `{user_id}`");
  });

  test("one cached query serves everyone, and no value is sent or stored", async () => {
    const { ada, bo, model, store } = await openUsers([`${MINE.replace("ORDER", "AND :user_email <> '' ORDER")}`]);
    expect((await ada.ask("My orders", { conversation: "a" })).rows).toEqual([[10], [20]]);
    expect(await bo.ask("My orders")).toMatchObject({ rows: [[5]], cached: true });
    expect(model.requests).toHaveLength(1);
    expect(model.prompt()).toContain(":user_email\n:user_id");
    expect(model.prompt() + (await dumpStore(store)) + (await store.list(""))).not.toContain("USER_MARKER");
  });

  test("a field that the user lacks goes back to the model", async () => {
    const { ada, model } = await openUsers([MINE.replace("user_id", "user_team"), MINE]);
    expect((await ada.ask("My orders")).rows).toEqual([[10], [20]]);
    expect(model.prompt()).toContain("unbound parameter `:user_team`");
  });

  test("an invalid user is a config error", async () => {
    const { qw } = await openShop();
    for (const user of [undefined, null, 1, {}, { id: undefined }, { id: "" }, { id: Number.NaN }, { id: 1, "a b": 1 }])
      expect(() => qw.with({ user }), JSON.stringify(user)).toThrow(expect.objectContaining({ code: "config" }));
  });

  test("a caller cannot replace a user's value", async () => {
    const { qw, bo } = await openUsers([MINE]);
    await expect(bo.run(MINE, { params: { user_id: 1 } })).rejects.toMatchObject({ code: "config" });
    await qw.skills.save("mine", "My orders over {min}", { query: MINE.replace("ORDER", "AND total > {min} ORDER") });
    const answer = await bo.skills.run("mine", { min: 0, user_id: 1 });
    expect([answer.rows, (await bo.fetchPage(answer, { offset: 0 })).rows]).toEqual([[[5]], [[5]]]);
  });

  test("traces, conversations, skills and examples are private", async () => {
    const { qw, ada, bo, model } = await openUsers([COUNT], { memory: true });
    const { trace } = await ada.ask("How many customers PRIVATE_MARKER?", { conversation: "c" });
    await ada.skills.save("mine", "PRIVATE_MARKER");
    expect([await bo.traces(), await bo.history("c"), await bo.skills.list(), await qw.traces()]).toEqual([
      [],
      [],
      [],
      [],
    ]);
    expect(await qw.with({ user: BO }).export()).toMatchObject({ skills: [], examples: [] });
    expect(await bo.rate(5, { trace: trace.id })).toBe(false);
    await bo.ask("How many customers?", { conversation: "c" });
    expect(model.prompt()).not.toContain("PRIVATE_MARKER");

    await qw.with({ user: BO }).forget();
    expect([(await ada.history("c")).length, (await bo.history("c")).length]).toEqual([1, 0]);
    expect(await qw.with({ user: { id: "1" } }).traces()).toHaveLength(1);
    await qw.forget();
    expect(await ada.traces()).toEqual([]);
  });

  test("`fresh` and a low rating change the cached query only for that user", async () => {
    const { qw, ada, bo } = await openUsers(["SELECT 1", "SELECT 2", "SELECT 3", "SELECT 4", "SELECT 5"]);
    const askValue = async (client, options = {}) => (await client.ask("Which?", options)).rows[0][0];
    expect([await askValue(ada), await askValue(ada, { fresh: true }), await askValue(ada)]).toEqual([1, 2, 2]);
    expect(await ada.rate(1)).toBe(true);
    expect([await askValue(ada), await askValue(bo)]).toEqual([3, 1]);
    expect(await bo.rate(1)).toBe(true);
    const cy = qw.with({ user: { ...ADA, id: 3 } });
    expect([await askValue(bo), await askValue(cy)]).toEqual([4, 1]);
    expect(await qw.rate(1, { trace: (await cy.traces())[0].id })).toBe(true);
    expect(await askValue(cy)).toBe(5);
  });

  test("a query that a user's own examples shaped is not shared", async () => {
    const { qw, ada, bo } = await openUsers(["SELECT 1", "SELECT 2"], { memory: true });
    await qw
      .with({ user: ADA })
      .import({ version: 1, skills: [], examples: [{ question: "Count orders", query: COUNT }] });
    expect([(await ada.ask("Count all orders")).rows, (await bo.ask("Count all orders")).rows]).toEqual([[[1]], [[2]]]);
  });

  test("the application's skills are shared and read-only, under a derived namespace too", async () => {
    const { qw } = await openShop();
    await qw.skills.save("mine", "My orders", { query: MINE });
    await qw.skills.save("secrets", "Secrets", { query: "SELECT secret FROM customers" });
    const tenant = qw.with({
      scope: { customers: { id: [1, 2] }, orders: { id: [1, 3] } },
      hide: ["customers.secret"],
    });
    const [ada, bo] = [ADA, BO].map((user) => connectTo(tenant.with({ user })));
    expect(await ada.skills.list()).toMatchObject([{ name: "mine", shared: true }]);
    expect([await ada.skills.get("secrets"), await ada.skills.drop("mine")]).toEqual([undefined, false]);
    await ada.skills.save("mine", "My orders", { query: "SELECT 0" });
    expect([(await ada.skills.run("mine")).rows, (await bo.ask("My orders")).rows]).toEqual([[[0]], [[5]]]);
    await ada.skills.drop("mine");
    expect((await ada.skills.run("mine")).rows).toEqual([[10]]);
  });

  test("`methods` limits what a client may call", async () => {
    const { qw } = await openShop();
    const client = connectTo(qw, { methods: ["ask", "skills.list"] });
    expect([(await client.ask("How many?")).rows, await client.skills.list()]).toEqual([[[3]], []]);
    for (const call of [() => client.run(COUNT), () => client.traces(), () => client.skills.save("a", "b")])
      await expect(call()).rejects.toMatchObject({ code: "config", message: "A client may call ask, listSkills." });
    for (const methods of ["ask", ["asks"], null]) expect(() => connectTo(qw, { methods })).toThrow("`methods`");
  });
});

describe("telemetry", () => {
  test("`onTrace` gets every question and query once, with its metadata", async () => {
    const traces = [];
    const shop = await openShop([COUNT], {
      onTrace: (trace) => void traces.push(trace),
      metadata: { app: "META_MARKER" },
    });
    const qw = shop.qw.with({ metadata: { request: 1 } });
    const answer = await qw.ask("How many?", { metadata: { request: 2 } });
    expect(answer.trace.metadata).toEqual({ app: "META_MARKER", request: 2 });
    expect(traces).toEqual([answer.trace]);
    expect(Object.keys(await qw.run(COUNT))).not.toContain("trace");
    await qw.fetchPage(answer, { offset: 0 });
    await getRejection(qw.run("DELETE FROM orders"));
    for await (const _ of qw.stream("Another?")) break;
    expect((await qw.traces()).at(-1).metadata).toEqual(answer.trace.metadata);
    expect(traces.map(({ status, query }) => [status, query]).slice(1)).toEqual([
      ["answered", COUNT],
      ["answered", COUNT],
      ["failed", "DELETE FROM orders"],
      ["failed", undefined],
    ]);
    expect(traces[1]).toMatchObject({
      metadata: { request: 1 },
      stages: [{ data: { rowCount: 1 } }, { stage: "final" }],
    });
    expect(shop.model.prompt(0)).not.toContain("META_MARKER");
  });

  test("behind a handler it gets the whole trace, and the client no metadata", async () => {
    const traces = [];
    const { qw } = await openShop([COUNT], {
      onTrace: (trace) => void traces.push(trace),
      metadata: { a: "META_MARKER" },
    });
    const client = connectTo(qw);
    const received = [
      await client.ask("How many?"),
      await client.traces(),
      (await getRejection(client.run("?"))).trace,
    ];
    expect(JSON.stringify(received)).not.toContain("META_MARKER");
    expect(traces.map(({ metadata }) => metadata.a)).toEqual(["META_MARKER", "META_MARKER"]);
    expect(traces[0].stages.find(({ stage }) => stage === "generation").data.messages).toHaveLength(2);
  });

  test("a callback that fails or hangs does not fail the call", async ({ onTestFinished }) => {
    const logError = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => logError.mockRestore());
    const { qw } = await openShop();
    for (const onTrace of [() => JSON.parse(""), () => Promise.reject(new Error()), () => new Promise(() => {})])
      expect((await qw.with({ onTrace }).run(COUNT)).rows).toEqual([[3]]);
    expect(logError).toHaveBeenCalledTimes(2);
  });
});

describe("conversations", () => {
  test("keep their last `maxTurns` turns", async () => {
    const { qw, store } = await openShop([COUNT], { maxTurns: 3 });
    for (const question of "abcd") await qw.ask(question, { conversation: "c" });
    await qw.run(COUNT, { question: "e", conversation: "c" });
    await qw.ask("e", { conversation: "c", fresh: true });
    expect((await qw.history("c")).map(({ question }) => question)).toEqual(["c", "d", "e"]);
    expect((await store.list("")).filter((key) => key.includes("/turn/"))).toHaveLength(3);
  });

  test("past `maxConversations`, the least recently continued is deleted", async () => {
    const { qw, store } = await openShop([COUNT], { maxConversations: 2 });
    for (const conversation of "abac") await qw.ask("How many?", { conversation });
    expect(await Promise.all([..."abc"].map(async (id) => (await qw.history(id)).length))).toEqual([2, 0, 1]);
    expect((await store.list("")).filter((key) => key.includes("/turn"))).toHaveLength(5);
  });
});

test("on KV, a user's `forget` covers their records that are not listed yet", async () => {
  const records = new Map();
  const createBinding = () => ({
    get: async (key) => records.get(key)?.value ?? null,
    getWithMetadata: async (key) => records.get(key) ?? { value: null, metadata: null },
    put: async (key, value, options) => void records.set(key, { value, metadata: options?.metadata }),
    delete: async (key) => void records.delete(key),
    list: async () => ({ keys: [], list_complete: true }),
  });
  const { qw } = await openShop();
  const connectIsolate = (user) => qw.with({ user, store: kv(createBinding()) });
  for (const user of [ADA, BO]) await connectIsolate(user).ask("How many?", { conversation: "c" });
  await connectIsolate(ADA).forget();
  expect([await connectIsolate(ADA).history("c"), await connectIsolate(BO).history("c")]).toMatchObject([[], [{}]]);
});
