import { evaluate } from "querywright";
import { describe, expect, test, vi } from "vitest";
import { COUNT, getRejection, openShop } from "./support.ts";

const TOTAL = "SELECT sum(total) FROM orders";

describe("verified queries", () => {
  test("a pinned skill takes precedence over the cache until it is dropped", async () => {
    const { qw, model, store } = await openShop([COUNT], { maxTraces: 0 });
    await qw.ask("What's our MRR?");
    await qw.skills.save("mrr", "What's our MRR?", { query: TOTAL });
    expect(await qw.ask("What's  our MRR")).toMatchObject({ rows: [[35]], model: "none" });
    expect(await qw.translate("What's our MRR?")).toMatchObject({ status: "translated", query: TOTAL });
    expect((await qw.with({ scope: { orders: { customer_id: 2 } } }).ask("What's our MRR?")).rows).toEqual([[5]]);
    await qw.skills.drop("mrr");
    const list = vi.spyOn(store, "list");
    expect(await qw.ask("What's our MRR?")).toMatchObject({ rows: [[3]], cached: true });
    expect(list).not.toHaveBeenCalled();
    expect(model.requests).toHaveLength(1);
  });

  test("an imported skill matches, and a replaced question does not", async () => {
    const { qw } = await openShop();
    await qw.import({ version: 1, skills: [{ name: "mrr", question: "MRR?", query: TOTAL }], examples: [] });
    expect((await qw.ask("MRR?")).rows).toEqual([[35]]);
    await qw.skills.save("mrr", "Sales?", { query: TOTAL });
    expect((await qw.ask("MRR?")).rows).toEqual([[3]]);
  });

  test("an example runs unless it reads a hidden table, or the question is fresh", async () => {
    const { qw, model } = await openShop([COUNT], { examples: [{ question: "Sales?", query: TOTAL }] });
    expect((await qw.ask("Sales?")).rows).toEqual([[35]]);
    expect(model.requests).toHaveLength(0);
    expect((await qw.with({ hide: ["orders"] }).ask("Sales?")).rows).toEqual([[3]]);
    expect((await qw.ask("Sales?", { fresh: true })).rows).toEqual([[3]]);
  });
});

describe("evaluate", () => {
  test("scores rows and declines, with follow-ups and a fixed clock", async () => {
    const { qw, model } = await openShop([COUNT, COUNT, "DECLINE write: That deletes."]);
    const cases = [
      { question: "How many customers?", expected: "SELECT 3", conversation: "a" },
      { question: "And in Boston?", expected: "SELECT 2", conversation: "a" },
      { question: "Delete them", expected: null },
      { question: "Total?", expected: TOTAL },
    ];
    const { accuracy, results } = await evaluate(qw, cases, { now: () => new Date("2031-05-06T12:00:00Z") });
    expect(results.map(({ correct }) => correct)).toEqual([true, false, true, false]);
    expect([accuracy, results[0].query]).toEqual([0.5, COUNT]);
    expect(model.prompt(1)).toContain("How many customers?");
    expect(model.prompt(1)).toContain("2031-05-06");
    expect(model.prompt(2)).not.toContain("How many customers?");
  });

  test.each([[[]], [[{ question: "a" }]], [[null]], [[{ question: "a", expected: "SELECT nope" }]]])(
    "rejects %j before any model call",
    async (cases) => {
      const { qw, model } = await openShop();
      expect((await getRejection(evaluate(qw, cases))).code).toBe("config");
      expect(model.requests).toHaveLength(0);
    },
  );
});
