import { open } from "querywright";
import { describe, expect, test } from "vitest";
import { COUNT, getRejection, openShop, SHOP } from "./support.ts";

const scopeTo = (id) => ({ customers: { id }, orders: { customer_id: id } });

describe("a missing or malformed security option is a config error", () => {
  test.each([
    [{ orders: undefined }, "scope.orders"],
    [{ orders: { customer_id: Infinity } }, "scope.orders.customer_id"],
    [{ orders: { customer_id: Number.NaN } }, "scope.orders.customer_id"],
    [{ orders: { customer_id: [1, undefined] } }, "scope.orders.customer_id[1]"],
    [{ orders: { customer_id: [[1]] } }, "orders.customer_id"],
    [{ orders: { customer_id: Symbol.iterator } }, "scope.orders.customer_id"],
    [{ orders: { placed: new Date("x") } }, "scope.orders.placed"],
    [{ orders: null }, "`scope`"],
    [null, "`scope`"],
    [undefined, "`scope` is undefined"],
  ])("scope %o", async (scope, expectedText) => {
    const expected = { code: "config", message: expect.stringContaining(expectedText) };
    expect(await getRejection(open({ dialect: "sqlite", schema: SHOP, scope }))).toMatchObject(expected);
    const { qw } = await openShop([COUNT], { scope: scopeTo(1) });
    expect(await getRejection((async () => qw.with({ scope }))())).toMatchObject(expected);
  });

  test.each(["database", "store", "hide", "namespace"])("with({ %s: undefined })", async (name) => {
    const { qw } = await openShop();
    expect(() => qw.with({ [name]: undefined })).toThrow(`\`${name}\` is undefined`);
  });
});

describe("a scope without a namespace", () => {
  test.each([{}, { namespace: "application" }])("isolates each tenant's records under %o", async (options) => {
    const { qw } = await openShop([COUNT], { ...options, memory: true });
    const [first, second] = [1, 2].map((id) => qw.with({ scope: scopeTo(id) }));
    await first.ask("Private question", { conversation: "c" });
    await first.skills.save("mine", "Private skill");
    const readRecords = async (tenant) => [
      await tenant.traces(),
      await tenant.history("c"),
      await tenant.skills.list(),
      (await tenant.export()).examples,
    ];
    expect(await readRecords(second)).toEqual([[], [], [], []]);
    await second.forget();
    const reordered = qw.with({ scope: { orders: { customer_id: 1 }, customers: { id: 1 } } });
    expect((await readRecords(reordered)).map((records) => records.length)).toEqual([1, 1, 1, 1]);
  });

  test("leaves unscoped records readable through an explicit namespace", async () => {
    const { qw } = await openShop();
    await qw.skills.save("old", "How many?");
    expect(await qw.with({ scope: scopeTo(1) }).skills.list()).toEqual([]);
    expect(await qw.with({ scope: scopeTo(1), namespace: "" }).skills.list()).toHaveLength(1);
  });

  test("keeps the namespace of an earlier `with`", async () => {
    const tenant = (await openShop()).qw.with({ namespace: "acme" });
    await tenant.skills.save("own", "How many?");
    expect(await tenant.with({ scope: scopeTo(1) }).skills.list()).toHaveLength(1);
  });
});

test("an ordinary word that equals a hidden name keeps its note, glossary entry and description", async () => {
  const options = {
    hide: ["payment"],
    notes: "Late means no payment in 30 days. The payment table is secret.",
    glossary: { overdue: "no payment after the due date", paid: "sum(payment.amount)" },
    annotate: { orders: { description: "Awaiting payment" } },
  };
  const { qw, model } = await openShop([COUNT], options, `${SHOP}; CREATE TABLE payment (amount real)`);
  await qw.ask("Overdue orders");
  expect(model.prompt()).toMatch(/Awaiting payment[\s\S]*no payment in 30 days[\s\S]*overdue: no payment after/);
  expect(model.prompt()).not.toMatch(/payment table|payment\.amount/);
});
