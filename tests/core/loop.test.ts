import { open } from "querywright";
import { describe, expect, test } from "vitest";
import {
  COUNT,
  createDatabase,
  createHangingModel,
  createScriptedModel,
  getRejection,
  getStageNames,
  openShop,
  queryReply,
} from "./support.ts";

describe("ask", () => {
  test("answers in one model call", async () => {
    const { qw, model } = await openShop([queryReply(COUNT, "Counts the customers.")]);
    const answer = await qw.ask("How many customers are there?");
    expect(answer).toMatchObject({
      status: "answered",
      query: COUNT,
      language: "sql",
      explanation: "Counts the customers.",
    });
    expect(answer).toMatchObject({
      columns: ["n"],
      types: ["number"],
      rows: [[3]],
      truncated: false,
      warnings: [],
      cached: false,
    });
    expect(model.requests).toHaveLength(1);
    expect(answer.trace).toMatchObject({ status: "answered", tables: ["customers", "orders"], usage: { calls: 1 } });
    expect(getStageNames(answer.trace)).toEqual([
      "start",
      "routing",
      "cache",
      "grounding",
      "generation",
      "validation",
      "execution",
      "final",
    ]);
  });

  test("orders the prompt from static to dynamic content", async () => {
    const { qw, model } = await openShop([COUNT], {
      notes: "A bike shop.",
      glossary: { revenue: "sum of orders.total" },
      examples: [{ question: "All names", query: "SELECT name FROM customers" }],
      annotate: { "orders.total": { description: "in euros" } },
      now: () => new Date("2027-01-02T23:30:00Z"),
      timeZone: "Asia/Tokyo",
    });
    await qw.ask("How many?", { instruction: "Be brief." });
    await qw.with({ now: () => new Date("2030-05-05") }).ask("And now?");
    const parts = [
      "customer_id int -> customers.id, total real /* in euros */",
      "A bike shop.",
      "revenue: sum",
      "Sunday 2027-01-03",
      "All names",
      "Be brief.",
      "How many?",
    ];
    const offsets = parts.map((part) => model.prompt(0).indexOf(part));
    expect(offsets).not.toContain(-1);
    expect(offsets).toEqual(offsets.toSorted((a, b) => a - b));
    expect(model.requests[1].messages[0]).toEqual(model.requests[0].messages[0]);
  });

  test("caps rows, sets truncated, and does not modify the query", async () => {
    const query = "SELECT name FROM customers UNION SELECT city FROM customers ORDER BY 1 DESC";
    const { qw, queries } = await openShop([query], { profile: false });
    expect(await qw.ask("Words", { maxRows: 2 })).toMatchObject({
      rows: [["São Paulo"], ["Cy"]],
      truncated: true,
      query,
    });
    expect(queries).toEqual([query]);
    expect(await qw.ask("Words", { maxRows: 5 })).toMatchObject({ truncated: false });
  });

  test("adds a LIMIT clause for a driver with needsLimit", async () => {
    const { adapter, queries } = createDatabase();
    const qw = await open({ database: { ...adapter, needsLimit: true }, maxRows: 2 });
    expect(await qw.run("SELECT id, id FROM customers -- all")).toMatchObject({
      columns: ["id", "id"],
      truncated: true,
    });
    expect(queries.at(-1)).toMatch(/LIMIT 3/);
    expect((await qw.run("SELECT id FROM customers LIMIT 1")).rows).toEqual([[1]]);
  });

  test.each(["write", "unanswerable", "unclear"])("declines: %s", async (reason) => {
    const { qw, queries } = await openShop([`DECLINE ${reason}: Because.`], { profile: false });
    expect(await qw.ask("Hm")).toMatchObject({
      status: "declined",
      reason,
      explanation: "Because.",
      trace: { status: "declined" },
    });
    expect(queries).toEqual([]);
  });

  test("never runs a write", async () => {
    const { qw, db, queries, model } = await openShop(["DELETE FROM orders"], { profile: false });
    const error = await getRejection(qw.ask("Clear the orders"));
    expect(error).toMatchObject({ code: "invalid-query", trace: { status: "failed" } });
    expect([model.requests.length, queries, db.selectValue("SELECT count(*) FROM orders")]).toEqual([3, [], 3]);
  });

  test("autofixes without a second model call", async () => {
    const { qw, model } = await openShop(["SELECT customer\\_id FROM orders"]);
    const answer = await qw.ask("Who ordered?");
    expect([answer.query, model.requests.length]).toEqual(["SELECT customer_id FROM orders", 1]);
    expect(answer.trace.stages.find((stage) => stage.stage === "refinement").data.kind).toBe("fix");
  });
});

describe("repair", () => {
  test("sends back the diagnostic, the attempt and the question", async () => {
    const { qw, model } = await openShop(["SELECT city FROM orders", COUNT]);
    expect((await qw.ask("Which cities?")).rows).toEqual([[3]]);
    const [, , attempt, repair] = model.requests[1].messages;
    expect(attempt).toMatchObject({ role: "assistant", content: "SELECT city FROM orders" });
    expect(repair.content).toMatch(/unknown-column[\s\S]*customers\.city[\s\S]*Which cities\?/);
  });

  test("forwards an error that EXPLAIN also raises", async () => {
    const { qw, db, model } = await openShop(["SELECT count(*) FROM orders", COUNT]);
    db.exec("DROP TABLE orders");
    await qw.translate("How many?");
    expect(model.prompt()).toContain("no such table: orders");
  });

  test("redacts a runtime-only error from the prompt", async () => {
    const { qw, model } = await openShop(["SELECT json_extract('{}', name) FROM customers"], { maxRepairs: 1 });
    expect(await getRejection(qw.ask("Paths"))).toMatchObject({
      code: "database",
      message: expect.stringContaining("Ada"),
    });
    expect(model.prompt()).toContain("failed while it ran");
    expect(model.prompt()).not.toContain("Ada");
  });

  test.each([
    ["a code", Object.assign(new Error("read failed"), { code: "ECONNRESET" })],
    ["no code", new Error("gone")],
  ])("propagates a connection error with %s, and recovers", async (_, connectionError) => {
    const { adapter } = createDatabase();
    let isDown = false;
    const model = createScriptedModel(COUNT);
    const qw = await open({
      database: {
        dialect: "sqlite",
        query: (...args) => (isDown ? Promise.reject(connectionError) : adapter.query(...args)),
      },
      model,
    });
    isDown = true;
    expect(await getRejection(qw.ask("How many?"))).toMatchObject({ code: "database", cause: connectionError });
    expect(model.requests).toHaveLength(1);
    isDown = false;
    expect((await qw.ask("How many?")).rows).toEqual([[3]]);
  });

  test.each([
    ["is cut off", { text: "SELECT name FROM customers", truncated: true }],
    ["is empty", ""],
    ["has a parameter", "SELECT name FROM customers WHERE id = ?"],
  ])("does not run a reply that %s", async (_, reply) => {
    const { qw, queries } = await openShop([reply, COUNT], { profile: false });
    await qw.ask("How many?");
    expect(queries).toEqual([COUNT]);
  });

  test("retries once on a retry warning, and keeps the query if the retry is no better", async () => {
    const suspect = "SELECT name FROM customers WHERE city = NULL";
    const better = await openShop([suspect, "SELECT name FROM customers WHERE city IS NULL"]);
    expect(await better.qw.ask("No city")).toMatchObject({ warnings: [], query: expect.stringContaining("IS NULL") });
    for (const second of [suspect, "SELECT nope FROM customers", "DECLINE unclear: eh"]) {
      const { qw, model } = await openShop([suspect, second]);
      const answer = await qw.ask("No city");
      expect([answer.query, answer.trace.query, model.requests.length]).toEqual([suspect, suspect, 2]);
      expect(answer.warnings[0].code).toMatch(/^suspect-/);
    }
  });
});

describe("translate and run", () => {
  test("translate prepares the query and reads no rows", async () => {
    const query = "SELECT name FROM customers WHERE city = 'boston'";
    const { qw, queries } = await openShop([query]);
    const translation = await qw.translate("Who is in boston?");
    expect(translation).toMatchObject({ status: "translated", query });
    expect(translation).not.toHaveProperty("rows");
    expect(queries).toEqual([`EXPLAIN ${query}`]);
  });

  test("needs only a dialect and DDL", async () => {
    const qw = await open({
      dialect: "postgres",
      schema: "CREATE TABLE t (a int)",
      model: createScriptedModel("SELECT a FROM t"),
    });
    expect((await qw.translate("All")).query).toBe("SELECT a FROM t");
    expect((await getRejection(qw.ask("All"))).code).toBe("config");
  });

  test("run binds parameters, applies the guard, and never autofixes", async () => {
    const { qw } = await openShop();
    expect((await qw.run("SELECT ?, ?, ?", { params: [2n ** 60n, 0.1 + 0.2, new Uint8Array([1])] })).rows).toEqual([
      ["1152921504606846976", 0.1 + 0.2, "AQ=="],
    ]);
    expect((await getRejection(qw.run("DELETE FROM orders"))).code).toBe("invalid-query");
    expect((await getRejection(qw.run("SELECT customer\\_id FROM orders"))).code).toBe("invalid-query");
  });

  test("check indexes the JavaScript string", async () => {
    const query = "SELECT '😀é\ud800', nope FROM customers";
    const [{ start, end }] = (await openShop()).qw.check(query).diagnostics;
    expect(query.slice(start, end)).toBe("nope");
  });

  test("refresh reads the schema again, and the schema opens another instance", async () => {
    const { qw, db } = await openShop();
    db.exec("CREATE TABLE later (a)");
    expect(qw.check("SELECT a FROM later").ok).toBe(false);
    await qw.refresh();
    const copy = await open({ dialect: "sqlite", schema: JSON.parse(JSON.stringify(qw.schema)) });
    expect([qw, copy].map((instance) => instance.check("SELECT a FROM later").ok)).toEqual([true, true]);
  });
});

describe("stream", () => {
  test("yields every stage, with streamed thinking and cumulative token counts", async () => {
    async function* reply() {
      yield { thinking: "Count " };
      yield { thinking: "them." };
      yield* `SELECT '😀', count(*) FROM customers`.split("");
      yield { usage: { input: 50, output: 7, cached: 20 }, model: "real-1" };
    }
    const stages = [];
    for await (const stage of (await openShop([reply])).qw.stream("How many?")) stages.push(stage);
    expect(stages.filter((stage) => stage.stage === "thinking").map((stage) => stage.data.text)).toEqual([
      "Count ",
      "them.",
    ]);
    expect(stages.at(-1)).toMatchObject({
      stage: "final",
      tokens: { input: 50, output: 7, cached: 20 },
      data: { rows: [["😀", 3]], model: "real-1" },
    });
    expect(stages.at(-1).data.trace.usage.byModel).toEqual({
      "real-1": { calls: 1, input: 50, output: 7, cached: 20 },
    });
    const times = stages.map((stage) => stage.elapsedMs);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
  });

  test("throws after an error stage", async () => {
    const { qw } = await openShop(["DROP TABLE orders"], { maxRepairs: 0 });
    const stageNames = [];
    const consumeStream = async () => {
      for await (const { stage } of qw.stream("Drop", { run: false })) stageNames.push(stage);
    };
    expect([(await getRejection(consumeStream())).code, stageNames.at(-1)]).toEqual(["invalid-query", "error"]);
  });

  test("breaking out of the stream aborts the request, and the trace records it", async () => {
    async function* generateForever() {
      for (;;) yield { thinking: "hm" };
    }
    const { qw, model, queries } = await openShop([generateForever], { profile: false });
    for await (const { stage } of qw.stream("How many?")) if (stage === "thinking") break;
    expect([model.requests[0].signal.aborted, queries]).toEqual([true, []]);
    expect((await qw.traces())[0].stages.at(-1).data.code).toBe("aborted");
  });
});

describe("stopping", () => {
  test("a signal ends a model that ignores it", async () => {
    const { model, started } = createHangingModel();
    const controller = new AbortController();
    const pendingError = getRejection((await openShop()).qw.ask("How many?", { model, signal: controller.signal }));
    const signal = await started;
    controller.abort();
    expect([(await pendingError).code, signal.aborted]).toEqual(["aborted", true]);
  });

  test("an already aborted signal makes no model call", async () => {
    const { qw, model } = await openShop();
    expect([(await getRejection(qw.ask("How many?", { signal: AbortSignal.abort() }))).code, model.requests]).toEqual([
      "aborted",
      [],
    ]);
  });

  test("the timeout ends a stalled model, and the next question works", async () => {
    const { qw } = await openShop();
    expect(await getRejection(qw.ask("How many?", { model: createHangingModel().model, timeoutMs: 30 }))).toMatchObject(
      {
        code: "timeout",
        trace: { status: "failed" },
      },
    );
    expect((await qw.ask("How many?")).rows).toEqual([[3]]);
  });

  test("the query timeout ends a non-terminating query", async () => {
    const { qw } = await openShop();
    const infiniteQuery = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r";
    expect(await getRejection(qw.run(infiniteQuery, { queryTimeoutMs: 50 }))).toMatchObject({
      code: "timeout",
      message: expect.stringContaining("queryTimeoutMs"),
    });
  });

  test("the timeout ends a model that never stops and never waits", async () => {
    async function* generateForever() {
      for (;;) yield "x";
    }
    expect((await getRejection((await openShop([generateForever])).qw.ask("How many?", { timeoutMs: 50 }))).code).toBe(
      "timeout",
    );
  });

  test("an unbounded model reply is truncated at the reply limit", async () => {
    async function* generateForever() {
      for (;;) yield "x".repeat(100_000);
    }
    expect((await getRejection((await openShop([generateForever])).qw.ask("How many?"))).code).toBe("too-large");
  });
});

test("200 questions concurrently each get their own answer and trace", async () => {
  const reply = async (request) => {
    const n = Number(/Number (\d+)/.exec(request.messages[1].content)[1]);
    await new Promise((resolve) => setTimeout(resolve, (n * 7) % 20));
    return `SELECT ${n} AS n`;
  };
  const { qw } = await openShop([reply]);
  const answers = await Promise.all(Array.from({ length: 200 }, (_, n) => qw.ask(`Number ${n}`)));
  expect(answers.map(({ rows, trace }) => [rows[0][0], trace.question, trace.usage.calls])).toEqual(
    answers.map((_, n) => [n, `Number ${n}`, 1]),
  );
  expect(new Set(answers.map((answer) => answer.trace.id)).size).toBe(200);
});
