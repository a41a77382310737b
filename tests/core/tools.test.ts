import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { expect, test } from "vitest";
import { COUNT, openShop } from "./support.ts";

const MANY_ROWS_QUERY = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 300) SELECT n FROM r";
const ERROR_RESULT = { error: expect.any(String), rows: [], row_count: 0 };

test("the six tools read, with plain JSON Schemas", async () => {
  const tools = (await openShop([COUNT, COUNT, "DECLINE write: No."])).qw.tools();
  expect(Object.keys(tools)).toEqual(["get_data", "get_query", "query", "get_schema", "list_graphs", "dialect"]);
  expect(JSON.parse(JSON.stringify(tools.get_data.inputSchema))).toEqual({
    type: "object",
    properties: { question: expect.anything(), choose: expect.anything() },
    required: ["question"],
  });
  expect(await tools.get_data.execute({ question: "How many?" })).toMatchObject({
    columns: ["n"],
    rows: [[3]],
    row_count: 1,
    truncated: false,
    query: COUNT,
  });
  expect(await tools.get_query.execute({ question: "How many now?" })).toMatchObject({
    rows: [],
    query: COUNT,
    language: "sql",
  });
  expect(await tools.get_data.execute({ question: "Delete them" })).toMatchObject(ERROR_RESULT);
  expect(await tools.query.execute({ query: MANY_ROWS_QUERY })).toMatchObject({ row_count: 250, truncated: true });
  expect(
    (await tools.query.execute({ query: "SELECT name FROM customers WHERE id = :id", params: { id: 2 } })).rows,
  ).toEqual([["Bo"]]);
  for (const input of [{ query: "DELETE FROM orders" }, { query: COUNT, graph: "other" }, {}])
    expect(await tools.query.execute(input)).toMatchObject(ERROR_RESULT);
  expect((await tools.get_schema.execute()).schema).toContain("orders(id int PK");
  expect(await tools.dialect.execute()).toMatchObject({ dialect: "sqlite", languages: ["sql"] });
});

test("allowWrites lets query change data, but no files or settings, and a question still never writes", async () => {
  const { qw, db } = await openShop(["DELETE FROM customers"]);
  const tools = qw.tools({ allowWrites: true });
  expect(await tools.query.execute({ query: "DELETE FROM orders WHERE id > 1" })).toMatchObject({
    stats: { rowsChanged: 2 },
  });
  for (const query of [
    "ATTACH 'x.db' AS x",
    "PRAGMA user_version = 1",
    "DELETE FROM orders; DELETE FROM customers",
    "DELETE FROM orders WHERE load_extension('x')",
  ]) {
    expect(await tools.query.execute({ query })).toMatchObject(ERROR_RESULT);
  }
  expect(await tools.get_data.execute({ question: "Delete the customers" })).toMatchObject(ERROR_RESULT);
  expect(db.selectArray("SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM customers)")).toEqual([1, 3]);
  expect(tools.execute).toBeUndefined();
});

test("allowExecute runs anything, reads the schema again, and fails past its rows", async () => {
  const { qw } = await openShop();
  const { execute } = qw.tools({ allowExecute: true, maxExecuteRows: 299 });
  expect(await execute.execute({ query: "CREATE TABLE later (a)" })).not.toHaveProperty("error");
  expect(qw.check("SELECT a FROM later").ok).toBe(true);
  expect(await execute.execute({ query: MANY_ROWS_QUERY })).toMatchObject(ERROR_RESULT);
});

test.each([[{ hide: ["orders"] }], [{ scope: { orders: {} } }]])(
  "allowWrites and allowExecute are rejected with %o",
  async (policy) => {
    const { qw } = await openShop([], policy);
    for (const options of [{ allowWrites: true }, { allowExecute: true }])
      expect(() => qw.tools(options)).toThrow(/`hide` or `scope`/);
  },
);

test("they pass as the AI SDK's tools, and its tools pass to investigate", async () => {
  const { qw, model: scriptedModel } = await openShop(["Done."], { share: "rows" });
  const model = new MockLanguageModelV3({
    doGenerate: async () => ({
      content: [{ type: "tool-call", toolCallId: "1", toolName: "query", input: JSON.stringify({ query: COUNT }) }],
      finishReason: { unified: "tool-calls" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    }),
  });
  const { toolResults } = await generateText({ model, prompt: "Hm", tools: qw.tools(), stopWhen: stepCountIs(1) });
  expect(toolResults[0].output.rows).toEqual([[3]]);
  expect(model.doGenerateCalls[0].tools[2].inputSchema.required).toEqual(["query"]);

  const schema = { type: "object", properties: { a: { type: "string" } } };
  await qw.investigate("Hm", {
    tools: { own: tool({ description: "Own", inputSchema: jsonSchema(schema), execute: () => 1 }) },
  });
  expect(scriptedModel.requests[0].tools.at(-1)).toEqual({ name: "own", description: "Own", inputSchema: schema });
});

test("an agent gets the notes, the glossary, column formats and warnings", async () => {
  const script = `CREATE TABLE visits (city text, created_at integer); INSERT INTO visits VALUES ('Oslo', ${Date.UTC(2026, 2, 5)});`;
  const { qw } = await openShop(undefined, { notes: "A clinic.", glossary: { local: "in Oslo" } }, script);
  const tools = qw.tools();
  for (const input of [{}, { name: "visits" }])
    expect(await tools.get_schema.execute(input)).toMatchObject({
      schema: expect.stringMatching(/epoch.ms/),
      notes: "A clinic.",
      glossary: ["local: in Oslo"],
    });
  const runFilter = (filter) => tools.query.execute({ query: `SELECT city FROM visits WHERE ${filter}` });
  for (const filter of ["city = 'oslo'", "created_at >= '2026-01-01'"]) {
    const { rows, warnings } = await runFilter(filter);
    const corrected = await tools.query.execute({ query: warnings[0].split("run this instead: ")[1] });
    expect([rows, corrected.rows, corrected.warnings]).toEqual([[], [["Oslo"]], undefined]);
  }
  expect((await runFilter("city = 'Rome'")).warnings).toEqual([expect.stringContaining("no stored")]);
  expect((await runFilter("city = NULL")).warnings).toHaveLength(1);
});
