import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { COUNT, getRejection, openShop } from "./support.ts";

test("rows past maxResultBytes are truncated", async () => {
  const { qw } = await openShop();
  const query = "SELECT hex(zeroblob(5000)) FROM customers";
  expect(await qw.run(query)).toMatchObject({ rows: { length: 3 }, truncated: false });
  expect(await qw.run(query, { maxResultBytes: 15_000 })).toMatchObject({ rows: { length: 1 }, truncated: true });
});

test.each([
  ["text", "x".repeat(1 << 16)],
  ["thinking", { thinking: "x".repeat(1 << 16) }],
])("an infinite stream of %s is closed at the reply limit", async (_, chunk) => {
  let chunkCount = 0;
  async function* model() {
    for (; ; chunkCount++) yield chunk;
  }
  expect((await getRejection((await openShop([], { model })).qw.ask("Which?"))).code).toBe("too-large");
  expect(chunkCount).toBeLessThanOrEqual(65);
});

test("after a trap, calls in flight reject and the next call works", async () => {
  const script = `
    import { DatabaseSync } from "node:sqlite";
    import { open, sqlite } from ${JSON.stringify(new URL("../../pkg/index.node.js", import.meta.url))};
    const db = new DatabaseSync(":memory:");
    db.exec("CREATE TABLE customers (id, secret); INSERT INTO customers VALUES (1, 's')");
    const tenant = (await open({ database: sqlite(db) })).with({ hide: ["customers.secret"] });
    const started = Promise.withResolvers();
    const getError = (promise) => promise.then(() => "none", (error) => error.code);
    const inFlight = getError(tenant.ask("Which?", { model: ({ signal }) => new Promise(() => started.resolve(signal)) }));
    const signal = await started.promise;
    const schema = Array.from({ length: 500_000 }, (_, index) => "CREATE TABLE t" + index + " (a, b, c, d, e, f, g, h, i);");
    const trapped = await getError(open({ dialect: "sqlite", schema: schema.join("") }));
    const outcome = [trapped, await inFlight, signal.aborted, tenant.check("SELECT secret FROM customers").ok];
    gc();
    await new Promise((resolve) => setTimeout(resolve, 10));
    const answer = await tenant.ask("How many?", { model: () => ${JSON.stringify(COUNT)} });
    console.log(JSON.stringify([...outcome, answer.rows]));`;
  // 1,024 pages are 64 MB, which the schema exhausts.
  const flags = ["--wasm-max-mem-pages=1024", "--expose-gc", "--input-type=module", "--eval", script];
  const { stdout } = await promisify(execFile)(process.execPath, flags);
  expect(JSON.parse(stdout)).toEqual(["internal", "internal", true, false, [[1]]]);
});
