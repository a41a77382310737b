import { open } from "querywright";
import { open as openGraph } from "querywright/graph";
import { expect, test } from "vitest";
import { COUNT, createDatabase, createScriptedModel, getRejection, openShop, SHOP } from "./support.ts";

test.each([
  [{ maxRow: 5 }, /`maxRow` is not an option.*`maxRows`/],
  [{ modle: () => "" }, /`modle`/],
  [{ maxRows: "5" }, /`maxRows`/],
  [{ maxRows: 25_001 }, /`maxRows`.*25000/],
  [{ maxRows: Number.NaN }, /`maxRows`/],
  [{ share: "all" }, /`share`.*shape/],
  [{ hide: "orders" }, /`hide`/],
  [{ hide: ["order"] }, /`order`.*`orders`/],
  [{ scope: { orders: { customer_id: undefined } } }, /orders\.customer_id/],
  [{ scope: { orders: { tenant: 1 } } }, /orders\.tenant/],
  [{ scope: { orders: new Map([["customer_id", 1]]) } }, /`scope`/],
  [{ annotate: { orders: { descripton: "" } } }, /descripton/],
  [{ model: "gpt" }, /`model`/],
  [{ store: {} }, /`store`/],
  [{ database: {} }, /`database`/],
  [{ timeZone: "Mars/Base" }, /`timeZone`/],
  [{ dialect: "oracle" }, /`dialect`.*sqlite/],
  [{ dialect: undefined }, /`dialect`/],
  [{ maxRowsScanned: 10 }, /`maxRowsScanned`.*SQLite/],
  [
    { dialect: "neo4j", schema: { nodes: [{ label: "A" }] }, scope: { A: { $via: "b" } } },
    /`\$via` needs a SQL database/,
  ],
  [{ schema: { tabels: [] } }, /tabels/],
  [{ schema: undefined, hide: ["orders"] }, /need a schema/],
])("open rejects %o", async (options, message) => {
  const pendingOpen = open({ dialect: "sqlite", schema: SHOP, ...options }).then((qw) => qw.check("SELECT 1"));
  expect(await getRejection(pendingOpen)).toMatchObject({ code: "config", message: expect.stringMatching(message) });
});

test.each([
  [{ frsh: true }, /`frsh`.*`fresh`/],
  [{ hide: ["orders"] }, /`hide` is not an option here/],
  [{ language: "cypher" }, /`graph`/],
  [{ signal: true }, /`signal`/],
  [{ conversation: 5 }, /`conversation`/],
])("ask rejects %o", async (options, message) => {
  expect(await getRejection((await openShop()).qw.ask("Hm", options))).toMatchObject({
    code: "config",
    message: expect.stringMatching(message),
  });
});

test("a question must be text, and needs a model", async () => {
  const { qw } = await openShop([], { model: undefined });
  for (const [question, message] of [
    [" ", /empty/],
    [undefined, /`question`/],
    ["Hm", /no `model`/],
  ]) {
    expect(await getRejection(qw.ask(question))).toMatchObject({
      code: "config",
      message: expect.stringMatching(message),
    });
  }
});

test("input past a limit is too large", async () => {
  const { qw, model } = await openShop(["x".repeat(5 << 20)]);
  const long = `SELECT '${"x".repeat(300_000)}'`;
  const calls = [
    qw.ask("x".repeat(40_000)),
    qw.run(long),
    qw.run(`SELECT 1${"+1".repeat(20_000)}`),
    qw.ask("Hm"),
    open({ dialect: "sqlite", schema: " ".repeat(33 << 20) }),
  ];
  expect((await Promise.all(calls.map(getRejection))).map((error) => error.code)).toEqual(calls.map(() => "too-large"));
  expect(model.requests).toHaveLength(1);
  expect(qw.check(long)).toMatchObject({ ok: false, readOnly: false, diagnostics: [{ code: "too-large" }] });
});

test("configure changes one instance, and a bad change changes nothing", async () => {
  const { qw } = await openShop();
  const before = qw.with({});
  qw.configure({ maxRows: 1 });
  expect(() => qw.configure({ maxRows: 2, notes: "x" })).toThrow(/`notes`/);
  expect([qw, before, qw.with({})].map((instance) => instance.config.maxRows)).toEqual([1, 500, 1]);
  expect((await qw.run("SELECT id FROM customers")).truncated).toBe(true);
  expect(before.config).toEqual({
    onUnknownValue: "clarify",
    ...{
      share: "shape",
      profile: true,
      pipeline: "direct",
      maxRepairs: 2,
      maxRows: 500,
      timeoutMs: 120_000,
      queryTimeoutMs: 30_000,
    },
    ...{
      maxResultBytes: 32 << 20,
      schemaTokens: 2800,
      cache: true,
      memory: false,
      memorySize: 256,
      examplesTopK: 3,
      maxTraces: 32,
      maxTurns: 100,
    },
  });
});

test("with does no I/O, and only adds to hide and scope", async () => {
  const { adapter, queries } = createDatabase();
  const root = await open({
    dialect: "sqlite",
    schema: SHOP,
    hide: ["customers.secret"],
    scope: { customers: { city: "Boston" } },
  });
  const request = root.with({ database: adapter, hide: [], scope: { customers: { id: 1 }, orders: {} } });
  expect(queries).toEqual([]);
  expect((await request.run("SELECT * FROM customers")).rows).toEqual([[1, "Ada", "Boston"]]);
  expect((await request.with({ scope: { customers: { id: 2 } } }).run(COUNT)).rows).toEqual([[0]]);
  expect(request.check("SELECT * FROM orders").ok).toBe(false);
});

test("a database passed to with supplies the schema if none is set", async () => {
  const root = await open({ dialect: "sqlite", model: createScriptedModel(COUNT) });
  expect((await root.with({ database: createDatabase().adapter }).ask("How many?")).trace.tables).toContain(
    "customers",
  );
});

test("a closed instance throws, and lets an in-flight question finish", async () => {
  const { qw } = await openShop();
  const derived = qw.with({});
  qw.with({}).close();
  const pendingAnswer = qw.ask("How many?");
  qw.close();
  qw.close();
  expect((await pendingAnswer).rows).toEqual([[3]]);
  expect(() => derived.check(COUNT)).toThrow(/closed/);
});

test("the graph build checks graphs, and names the import for SQL", async () => {
  expect((await openGraph({ dialect: "neo4j" })).check("MATCH (n) DELETE n").readOnly).toBe(false);
  expect((await getRejection(openGraph({ dialect: "sqlite" }))).message).toContain('Import from "querywright"');
});

test("with rejects a scope or namespace that is undefined, and isolates each database's schema", async () => {
  const root = await open({ dialect: "sqlite" });
  for (const name of ["scope", "namespace"])
    expect(() => root.with({ [name]: undefined })).toThrow(`\`${name}\` is undefined`);
  await root.with({ database: createDatabase().adapter }).run(COUNT);
  const other = root.with({ database: createDatabase("CREATE TABLE own (a)").adapter });
  expect((await other.tools().get_schema.execute()).schema).toBe("own(a)\n");
});

test.each(["\r", "\r\n"])("DDL with %j between its lines reads as with line feeds", async (lineEnding) => {
  const ddl = "-- plants\nCREATE TABLE plants (\n  name text -- in Latin\n);\n";
  const parseSchema = async (schema) => (await open({ dialect: "sqlite", schema })).schema;
  expect(await parseSchema(`\ufeff${ddl.replaceAll("\n", lineEnding)}`)).toEqual(await parseSchema(ddl));
});
