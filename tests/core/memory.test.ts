import { memory, open } from "querywright";
import { describe, expect, test } from "vitest";
import { COUNT, createScriptedModel, dumpStore, getRejection, openShop, queryReply } from "./support.ts";

describe("cache", () => {
  test("the same question needs no model, and the trace names the one that wrote the query", async () => {
    const { qw, model, db, adapter, store } = await openShop([
      { text: queryReply(COUNT, "Counts."), model: "writer-1" },
    ]);
    await qw.ask("How many customers?");
    db.exec("DELETE FROM customers WHERE id = 3");
    const repeated = await qw.ask("  How many\ncustomers ");
    expect(repeated).toMatchObject({
      cached: true,
      rows: [[2]],
      model: "writer-1",
      explanation: "Counts.",
      trace: { usage: { calls: 0 } },
    });
    expect(repeated.trace.stages.find((stage) => stage.stage === "cache").detail).toContain("writer-1");
    expect((await (await open({ database: adapter, store })).ask("How many customers?")).cached).toBe(true);
    expect(model.requests).toHaveLength(1);
  });

  test.each([
    ["a similar question", {}, {}, "How many customers not in Boston?"],
    ["case", {}, {}, "How many CUSTOMERS?"],
    ["notes", { notes: "n" }],
    ["glossary", { glossary: { a: "b" } }],
    ["examples", { examples: [{ question: "q", query: "SELECT 1" }] }],
    ["annotations", { annotate: { orders: { description: "d" } } }],
    ["hide", { hide: ["orders"] }],
    ["scope", { scope: { customers: { id: 1 } } }],
    ["time zone", { timeZone: "Asia/Tokyo" }],
    ["namespace", { namespace: "other" }],
    ["model", { model: Object.assign(createScriptedModel(COUNT), { id: "other" }) }],
    ["a call's own model", {}, { model: createScriptedModel(COUNT) }],
    ["instruction", {}, { instruction: "i" }],
    ["language", {}, { language: "sql" }],
    ["share", {}, { share: "values" }],
    ["cache: false", {}, { cache: false }],
  ])("misses on %s", async (_, overrides, options = {}, question = "How many customers?") => {
    const { qw } = await openShop();
    await qw.ask("How many customers?");
    expect((await qw.with(overrides).ask(question, options)).cached).toBe(false);
  });

  test("a query with today's dates lasts the day", async () => {
    let now = new Date("2027-01-02T10:00Z");
    const { qw } = await openShop(["SELECT count(*) FROM orders WHERE placed >= '2026-12-01'", COUNT], {
      now: () => now,
      timeZone: "UTC",
    });
    const cached = async () => [(await qw.ask("Orders since last month")).cached, (await qw.ask("How many?")).cached];
    await cached();
    expect(await cached()).toEqual([true, true]);
    now = new Date("2027-01-03T00:01Z");
    expect(await cached()).toEqual([false, true]);
  });

  test("a cached query that fails triggers a schema refresh and a new query", async () => {
    const { qw, db, model } = await openShop(["SELECT name FROM customers", "SELECT full_name FROM customers"]);
    await qw.ask("Names");
    db.exec("ALTER TABLE customers RENAME name TO full_name");
    expect(await qw.ask("Names")).toMatchObject({ cached: false, columns: ["full_name"] });
    expect(model.prompt()).toMatch(/full_name text[\s\S]*SELECT name FROM customers[\s\S]*no such column/);
    expect((await qw.ask("Names")).cached).toBe(true);
  });

  test("a saved query is checked again", async () => {
    const { qw, store, queries } = await openShop();
    await qw.ask("How many?");
    const key = (await store.list("")).find((key) => key.includes("/cache/"));
    await store.put(key, (await store.get(key)).replace(COUNT, "DELETE FROM customers"));
    expect(await qw.ask("How many?")).toMatchObject({ cached: false, rows: [[3]] });
    expect(queries.join()).not.toContain("DELETE");
  });

  test("fresh replaces the answer", async () => {
    const { qw } = await openShop(["SELECT 1", "SELECT 2"]);
    await qw.ask("Which?");
    await qw.ask("Which?", { fresh: true });
    expect(await qw.ask("Which?")).toMatchObject({ cached: true, rows: [[2]] });
  });

  test("translate does not reuse a query that depends on value resolution", async () => {
    const { qw } = await openShop(["SELECT name FROM customers WHERE city = 'boston'"]);
    await qw.ask("Who is in boston?");
    expect((await qw.translate("Who is in boston?")).cached).toBe(false);
    expect((await qw.ask("Who is in boston?")).cached).toBe(true);
  });

  test("is bounded", async () => {
    const { qw, store } = await openShop(["SELECT 1"], { maxTraces: 0 });
    for (let n = 0; n < 3000; n++) await qw.ask(`Question ${n}`);
    expect((await store.list("")).length).toBeLessThan(2400);
    expect((await qw.ask("Question 2999")).cached).toBe(true);
  });
});

describe("traces and ratings", () => {
  test("keeps the newest, failures too", async () => {
    const { qw, store } = await openShop([COUNT, COUNT, COUNT, "DROP TABLE orders"], {
      maxTraces: 3,
      cache: false,
      profile: false,
    });
    for (const question of ["a", "b", "c"]) await qw.ask(question);
    await getRejection(qw.ask("d"));
    expect((await qw.traces()).map(({ question, status }) => question + status)).toEqual([
      "dfailed",
      "canswered",
      "banswered",
    ]);
    expect(await qw.traces(1)).toHaveLength(1);
    expect(await store.list("")).toHaveLength(3);
  });

  test("rate updates this instance's newest trace, or the specified one", async () => {
    const { qw } = await openShop();
    expect(await qw.rate(5)).toBe(false);
    const { trace } = await qw.ask("a");
    await qw.ask("b");
    await qw.with({}).ask("c");
    expect([await qw.rate(6), await qw.rate(2.5), await qw.rate(5, { trace: "nope" })]).toEqual([false, false, false]);
    expect([await qw.rate(4, { comment: "good" }), await qw.rate(3, { trace: trace.id })]).toEqual([true, true]);
    expect((await qw.traces()).map(({ rating, comment }) => [rating, comment])).toEqual([
      [undefined, undefined],
      [4, "good"],
      [3, undefined],
    ]);
  });

  test("a low rating evicts the query from the cache and the examples", async () => {
    const { qw } = await openShop([COUNT], { memory: true });
    await qw.ask("How many customers?");
    await qw.ask("How many customers?");
    await qw.rate(2);
    expect(await qw.ask("How many customers?")).toMatchObject({ cached: false, trace: { examples: [] } });
  });
});

test.each([0, 2])("a rating of 1 evicts the query after its trace is trimmed, at maxTraces %i", async (maxTraces) => {
  const { qw } = await openShop([COUNT], { memory: true, maxTraces });
  const { trace } = await qw.ask("How many customers?");
  for (const question of ["a", "b", "c"]) await qw.ask(question);
  expect(await qw.rate(1, { trace: trace.id })).toBe(true);
  expect((await qw.export()).examples.map(({ question }) => question)).toEqual(["a", "b", "c"]);
  expect((await qw.ask("How many customers?")).cached).toBe(false);
});

describe("examples", () => {
  const getPromptExamples = async (qw, question, options = {}) =>
    (await qw.ask(question, options)).trace.examples.map((example) => example.question);

  test("the most similar are selected from a ring buffer", async () => {
    const { qw, model } = await openShop([COUNT], { memory: true, memorySize: 3, examplesTopK: 2 });
    for (const question of ["customers in Paris by name", "customers in Paris", "order totals", "customers"])
      await qw.ask(question);
    expect(await getPromptExamples(qw, "Paris customers by name")).toEqual(["customers in Paris", "customers"]);
    expect(model.prompt()).toContain(`customers in Paris\n\`\`\`sql\n${COUNT}`);
    expect((await qw.export()).examples).toHaveLength(3);
  });

  test("embed chooses by meaning, and its failure falls back to words", async () => {
    let embed = async (texts) => texts.map((text) => (/client|customer/.test(text) ? [1, 0] : [0, 1]));
    const { qw } = await openShop([COUNT], { memory: true, examplesTopK: 1, embed: (texts) => embed(texts) });
    for (const question of ["count customers", "tally orders"]) await qw.ask(question);
    expect(await getPromptExamples(qw, "tally clients", { instruction: "so that it is not remembered" })).toEqual([
      "count customers",
    ]);
    embed = () => Promise.reject(new Error("down"));
    expect(await getPromptExamples(qw, "tally the clients")).toEqual(["tally orders"]);
  });

  test("one that no longer fits the schema is not shown", async () => {
    const { qw, db } = await openShop(["SELECT total FROM orders", COUNT], { memory: true });
    await qw.ask("order totals");
    db.exec("DROP TABLE orders");
    await qw.refresh();
    expect(await getPromptExamples(qw, "all order totals")).toEqual([]);
  });
});

describe("skills", () => {
  test("are saved, listed, dropped and run", async () => {
    const { qw, model } = await openShop([COUNT], { now: () => new Date("2027-01-02T00:00Z") });
    await qw.skills.save("by city", "How many are in {city}?");
    await qw.skills.save("all", "How many?");
    expect(await qw.skills.list()).toEqual([
      { name: "all", question: "How many?", createdAt: "2027-01-02T00:00:00.000Z" },
      { name: "by city", question: "How many are in {city}?", createdAt: "2027-01-02T00:00:00.000Z" },
    ]);
    expect((await qw.skills.run("by city", { city: "{Boston}" })).rows).toEqual([[3]]);
    expect(model.prompt()).toContain("How many are in {Boston}?");
    expect((await getRejection(qw.skills.run("by city"))).message).toContain("`city`");
    await qw.skills.save("all", "");
    expect([await qw.skills.get("all"), await qw.skills.drop("all"), await qw.skills.drop("by city")]).toEqual([
      undefined,
      false,
      true,
    ]);
    expect((await getRejection(qw.skills.run("all"))).code).toBe("config");
  });

  test.each(["{city}", "'{city}'", ":city", "$city"])(
    "a pinned query binds %s and needs no model",
    async (placeholder) => {
      const { qw } = await openShop([], { model: undefined });
      await qw.skills.save("in", "Who is in {city}?", {
        query: `SELECT name FROM customers WHERE city = ${placeholder} ORDER BY 1`,
      });
      expect((await qw.skills.run("in", { city: "Boston" })).rows).toEqual([["Ada"], ["Cy"]]);
      expect((await qw.skills.run("in", { city: "x' OR '1' = '1" })).rows).toEqual([]);
      expect((await qw.with({ scope: { customers: { id: 3 } } }).skills.run("in", { city: "Boston" })).rows).toEqual([
        ["Cy"],
      ]);
    },
  );

  test("a pinned query must pass the guard, and bind every placeholder", async () => {
    const { qw } = await openShop();
    expect((await getRejection(qw.skills.save("x", "Clear", { query: "DELETE FROM orders" }))).code).toBe(
      "invalid-query",
    );
    expect(
      (await getRejection(qw.skills.save("x", "Like {a}", { query: "SELECT 1 WHERE 'b' LIKE '%{a}%'" }))).message,
    ).toContain("inside a string literal");
    await qw.import({
      version: 1,
      skills: [{ name: "x", question: "Clear", query: "DELETE FROM orders" }],
      examples: [],
    });
    expect((await getRejection(qw.skills.run("x"))).code).toBe("invalid-query");
  });

  test("export and import with the examples as JSON, atomically", async () => {
    const [from, to] = [await openShop([COUNT], { memory: true }), await openShop()];
    await from.qw.skills.save("n", "How many?", { query: COUNT });
    for (const question of ["first", "second"]) await from.qw.ask(question);
    const backup = JSON.parse(JSON.stringify(await from.qw.export()));
    for (const invalidBackup of [{ ...backup, version: 2 }, { ...backup, examples: [{}] }, null])
      expect((await getRejection(to.qw.import(invalidBackup))).code).toBe("config");
    expect(await to.store.list("")).toEqual([]);
    await to.qw.import(backup);
    await to.qw.import(backup);
    expect(await to.qw.export()).toEqual(backup);
  });
});

describe("conversations", () => {
  const [ALL, BOSTON] = ["SELECT name FROM customers", "SELECT name FROM customers WHERE city = 'Boston'"];

  test("a follow-up includes previous turns, and is never stored as a standalone question", async () => {
    const { qw, model } = await openShop([ALL, BOSTON], { memory: true });
    await qw.ask("List customers", { conversation: "c" });
    expect((await qw.ask("only those in Boston", { conversation: "c" })).trace.followsIn).toBe("c");
    expect(model.prompt()).toMatch(/Earlier[\s\S]*List customers\n```sql\nSELECT name FROM customers\n/);
    expect((await qw.export()).examples).toEqual([{ question: "List customers", query: ALL }]);
    expect((await qw.ask("only those in Boston")).cached).toBe(false);
    await qw.ask("List customers", { conversation: "d" });
    expect((await qw.ask("only those in Boston", { conversation: "d" })).cached).toBe(true);
  });

  test("the reply to an unclear sees the model's question", async () => {
    const { qw, model } = await openShop(["DECLINE unclear: By orders or by spend?", ALL]);
    await qw.ask("Best customers", { conversation: "c" });
    await qw.ask("By spend", { conversation: "c" });
    expect(model.prompt()).toMatch(/Best customers\nReply: By orders or by spend\?/);
  });

  test("run replaces a translated turn, and so does asking again", async () => {
    const { qw, model } = await openShop([ALL]);
    await qw.translate("List", { conversation: "c" });
    await qw.run(BOSTON, { question: "List", conversation: "c" });
    expect(await qw.history("c")).toMatchObject([{ question: "List", query: BOSTON }]);
    await qw.ask("List", { conversation: "c", fresh: true });
    expect(await qw.history("c")).toMatchObject([{ question: "List", query: ALL }]);
    expect(model.prompt()).not.toContain("Earlier");
  });

  test("a long one stays within its budget", async () => {
    const { qw, model } = await openShop([`SELECT ${"name, ".repeat(100)}id FROM customers`]);
    for (let n = 0; n < 20; n++) await qw.ask(`Turn ${n}.`, { conversation: "c" });
    expect([model.prompt().includes("Turn 18."), model.prompt().includes("Turn 12.")]).toEqual([true, false]);
    expect(await qw.history("c")).toHaveLength(20);
  });

  test("forget deletes one conversation, or one namespace", async () => {
    const { qw, store } = await openShop([COUNT], { namespace: "a" });
    const other = qw.with({ namespace: "a/b" });
    for (const [instance, conversation] of [
      [qw, "c"],
      [qw, "d"],
      [other, "c"],
    ])
      await instance.ask("Hm", { conversation });
    expect((await getRejection(qw.forget({ conversation: undefined }))).code).toBe("config");
    await qw.forget({ conversation: "c" });
    expect([await qw.history("c"), await qw.history("d")].map((turns) => turns.length)).toEqual([0, 1]);
    await qw.forget();
    expect([await qw.traces(), await other.traces()].map((traces) => traces.length)).toEqual([0, 1]);
    await other.forget();
    expect(await store.list("")).toEqual([]);
  });
});

describe("the store", () => {
  test.each(["get", "put", "list", "delete"])(
    "an error in %s does not fail the question, and is recorded in the trace",
    async (method) => {
      const store = { ...memory(), [method]: () => Promise.reject(new Error("The quota is full")) };
      const { qw } = await openShop([COUNT], { store, memory: true, maxTraces: 1 });
      await qw.ask("First");
      const answer = await qw.ask("How many?", { conversation: "c" });
      expect(answer.rows).toEqual([[3]]);
      expect(answer.trace.stages.map((stage) => stage.detail).join()).toContain("The quota is full");
      if (method === "put") expect((await getRejection(qw.skills.save("a", "b"))).code).toBe("storage");
    },
  );

  test("waitUntil receives the pending writes, and the same instance reads them", async () => {
    const inner = memory();
    let release;
    const writesReleased = new Promise((resolve) => {
      release = resolve;
    });
    const deferred = [];
    const store = { ...inner, put: (key, value) => writesReleased.then(() => inner.put(key, value)) };
    const { qw } = await openShop([COUNT], { store, profile: false, waitUntil: (promise) => deferred.push(promise) });
    await qw.ask("How many?");
    const rating = qw.rate(5);
    expect([deferred.length, await inner.list("")]).toEqual([1, []]);
    release();
    expect([await rating, (await inner.list("")).length]).toEqual([true, 2]);
  });

  test("a record from a newer version is left untouched, and a damaged one is replaced", async () => {
    const { qw, store } = await openShop([COUNT], { memory: true, memorySize: 1, maxTraces: 1 });
    await qw.ask("How many?");
    await qw.skills.save("a", "b");
    const keys = await store.list("");
    for (const key of keys) await store.put(key, "{not JSON");
    expect([(await qw.ask("How many?")).cached, (await qw.ask("How many?")).cached]).toEqual([false, true]);
    for (const key of keys) await store.put(key, '{"version":2,"shape":"new"}');
    expect((await qw.ask("How many?")).cached).toBe(false);
    expect((await getRejection(qw.skills.save("a", "c"))).code).toBe("storage");
    await qw.forget();
    expect(await dumpStore(store)).toBe(keys.map(() => '{"version":2,"shape":"new"}').join("\n"));
  });
});
