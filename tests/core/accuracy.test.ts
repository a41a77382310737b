import { open } from "querywright";
import { describe, expect, test } from "vitest";
import { COUNT, createScriptedModel, getRejection, openShop, SHOP } from "./support.ts";

const createToolCall = (name, input = {}) => ({ toolCalls: [{ name, input }] });
const getToolResults = (model) =>
  model.requests
    .at(-1)
    .messages.filter(({ role }) => role === "tool")
    .map(({ content }) => content);

describe("value resolution", () => {
  const filterByCity = (city) => `SELECT name FROM customers WHERE city = '${city}'`;

  test.each([
    ["sao paulo", "São Paulo"],
    [" BOSTON", "Boston"],
    ["o''hare", "O''Hare "],
    ["москва", "Москва"],
  ])("%s finds %s", async (literal, stored) => {
    const { qw } = await openShop(
      [filterByCity(literal)],
      {},
      `${SHOP} INSERT INTO customers (city) VALUES ('O''Hare '), ('Москва');`,
    );
    const answer = await qw.ask("Who?");
    expect([answer.query, answer.trace.query, answer.warnings]).toEqual([
      filterByCity(stored),
      filterByCity(literal),
      [],
    ]);
    expect(answer.rows).not.toEqual([]);
    expect(answer.trace.stages.find((stage) => stage.stage === "refinement").detail).toContain(stored);
  });

  test("a literal matches every stored spelling, and an absent list member draws no warning", async () => {
    const query = "SELECT id FROM customers WHERE city IN ('sao paulo', 'boston', 'Oslo')";
    const { qw } = await openShop([query], {}, `${SHOP} INSERT INTO customers (city) VALUES ('BOSTON');`);
    expect(await qw.ask("Who?")).toMatchObject({
      rows: [[1], [2], [3], [4]],
      warnings: [],
      resolvedValues: [
        { column: "customers.city", literal: "sao paulo", values: ["São Paulo"] },
        { column: "customers.city", literal: "boston", values: ["Boston", "BOSTON"] },
      ],
    });
  });

  test("value lookups respect the scope", async () => {
    const { qw } = await openShop([filterByCity("sao paulo")], { scope: { customers: { id: 1 } } });
    expect(await qw.ask("Who?")).toMatchObject({ status: "declined", choices: [{ values: ["Boston"] }] });
  });

  test("the prompt requests exact equality only if literals will be resolved", async () => {
    const { qw, model } = await openShop([COUNT], { cache: false });
    await qw.ask("Hm");
    await qw.translate("Hm");
    expect([0, 1].map((index) => model.prompt(index).includes("Match text ignoring case"))).toEqual([false, true]);
  });

  test('at share: "values" the prompt has the values that match, and no others', async () => {
    const { qw, model } = await openShop([COUNT], { share: "values" });
    await qw.ask("How many customers are in boston or near Paulo?");
    expect(model.prompt()).toContain("customers.city: 'Boston', 'São Paulo'");
    expect(model.prompt()).not.toContain("Ada");
  });
});

describe("wide schemas", () => {
  const paddingTables = Array.from(
    { length: 400 },
    (_, n) => `CREATE TABLE sensor_${n} (id integer PRIMARY KEY, reading_${n} real, taken date);`,
  );
  const schema = `${paddingTables.join("\n")}
    CREATE TABLE authors (id integer PRIMARY KEY, fullName text);
    CREATE TABLE books (id integer PRIMARY KEY, title text);
    CREATE TABLE ab (a integer REFERENCES authors (id), b integer REFERENCES books (id));
    CREATE TABLE tbl_gl (amount real);
    CREATE TABLE 客户 (名称 text);
    CREATE TABLE Заказы (сумма real);
    CREATE TABLE survey (${Array.from({ length: 900 }, (_, n) => `q${n} text`)}, shoe_size integer);`;
  const openWideSchema = async (replies = ["SELECT 1"], options = {}) => {
    const model = createScriptedModel(...replies);
    return { model, qw: await open({ dialect: "sqlite", schema, model, schemaTokens: 300, ...options }) };
  };

  test.each([
    ["Which author wrote the most books?", ["authors", "books", "ab"]],
    ["有多少客户？", ["客户"]],
    ["Сколько заказов?", ["Заказы"]],
    ["What is our turnover?", ["tbl_gl"]],
  ])("%s shows its tables within the budget", async (question, tables) => {
    const { qw, model } = await openWideSchema(undefined, { glossary: { turnover: "sum of tbl_gl.amount" } });
    expect((await qw.translate(question)).trace.tables.slice(0, tables.length).toSorted()).toEqual(tables.toSorted());
    expect(model.prompt().split("Schema:")[1].length).toBeLessThan(300 * 5);
    expect(model.prompt()).toContain("Not shown: ");
  });

  test("a table with hundreds of columns shows those that match", async () => {
    const { qw, model } = await openWideSchema();
    await qw.translate("Average shoe size in the survey");
    expect(model.prompt()).toMatch(/survey\(q0, .*shoe_size, …\d+ more\)/);
  });

  test.each([["NEED tbl_gl"], ["SELECT nope FROM tbl_gl"]])("%s brings the table", async (reply) => {
    const { qw, model } = await openWideSchema([reply, "SELECT amount FROM tbl_gl"], { schemaTopK: 2 });
    const { trace } = await qw.translate("Books by author");
    expect([0, 1].map((index) => model.prompt(index).includes("tbl_gl(amount real)"))).toEqual([false, true]);
    expect(trace.tables).toHaveLength(3);
  });

  test("graph schemas are pruned in the same way", async () => {
    const labels = Array.from({ length: 300 }, (_, n) => `Kind${n}`);
    const schema = {
      nodes: [...labels, "Person", "Film"].map((label) => ({ label, properties: { name: "STRING" } })),
      relationships: [
        ...labels.map((label) => ({ type: "NEXT", from: label, to: "Kind0" })),
        ...["RATED", "DIRECTED", "SAW"].map((type) => ({ type, from: "Person", to: "Film" })),
      ],
    };
    const model = createScriptedModel("MATCH (p:Person) RETURN p");
    const qw = await open({
      dialect: "neo4j",
      schema,
      model,
      schemaTopK: 2,
      patternsTopK: 1,
      annotate: { DIRECTED: { twoWay: true } },
    });
    const { trace } = await qw.translate("Who directed the most films?");
    expect([trace.tables.toSorted(), trace.relationships]).toEqual([["Film", "Person"], ["DIRECTED"]]);
    expect(model.prompt()).toMatch(
      /\(:Person \{name: string\}\) title: name[\s\S]*\(:Person\)-\[:DIRECTED\]->\(:Film\) two-way/,
    );
  });
});

describe("the agentic pipeline", () => {
  test("answers each call as a stage, and returns a sample's rows only where they may be shared", async () => {
    const calls = [
      createToolCall("schema_overview"),
      createToolCall("describe", { name: "orders" }),
      createToolCall("validate_query", { query: "DELETE FROM orders" }),
      createToolCall("sample_query", { query: "SELECT name FROM customers" }),
    ];
    const { qw, model } = await openShop([...calls, COUNT], { pipeline: "agentic" });
    const answer = await qw.ask("How many?");
    expect(answer.rows).toEqual([[3]]);
    const [overview, details, verdict, sample] = getToolResults(model);
    expect([overview, details]).toEqual([expect.stringContaining("2 tables"), expect.stringContaining("total real")]);
    expect(JSON.parse(verdict)).toMatchObject({ readOnly: false, ok: false });
    expect(sample).toMatch(/^{"columns":\["name"\],"row_count":3,"truncated":false}\s+No tool call is left/);
    expect(answer.trace.stages.filter(({ stage }) => stage === "tool")[1].data).toEqual({
      name: "describe",
      arguments: { name: "orders" },
      result: details,
    });

    model.replies = [calls[3], COUNT];
    await qw.ask("How many?", { share: "rows" });
    expect(JSON.parse(getToolResults(model)[0]).rows).toEqual([["Ada"], ["Bo"], ["Cy"]]);
  });

  test("reports an invalid tool call to the model, and stops an unbounded tool loop", async () => {
    const { qw, model } = await openShop(
      [createToolCall("nope"), createToolCall("describe", "{broken"), createToolCall("schema_overview")],
      {
        pipeline: "agentic",
        maxSteps: 2,
        maxRepairs: 1,
      },
    );
    expect((await getRejection(qw.ask("How many?"))).code).toBe("model");
    expect(model.requests).toHaveLength(4);
    expect(getToolResults(model)).toEqual([
      expect.stringMatching(/^Error: There is no such tool/),
      expect.stringMatching(/^Error: `name`/),
    ]);
  });

  test("offers a graph's algorithms", async () => {
    const model = createScriptedModel(
      createToolCall("list_algorithms"),
      createToolCall("describe_algorithm", { name: "algo.pagerank" }),
      "MATCH (n) RETURN n",
    );
    await (await open({ dialect: "ultipa", model, pipeline: "agentic" })).translate("Anything");
    expect(getToolResults(model)).toEqual([expect.stringContaining("algo.louvain"), expect.stringContaining("YIELD")]);
  });
});

describe("investigate", () => {
  test("needs rows to be shared", async () => {
    expect(await getRejection((await openShop()).qw.investigate("Why?"))).toMatchObject({
      code: "config",
      message: expect.stringContaining('share: "rows"'),
    });
  });

  test("answers in prose from guarded reads and the caller's tools", async () => {
    const replies = [
      createToolCall("run_query", { query: "DELETE FROM orders" }),
      createToolCall("run_query", { query: COUNT }),
      createToolCall("weather", { city: "Boston" }),
      "Three, in the rain.",
    ];
    const { qw, model, db } = await openShop(replies, { share: "rows" });
    const weather = {
      description: "The weather",
      inputSchema: { type: "object" },
      execute: async ({ city }) => ({ city, sky: "rain" }),
    };
    const result = await qw.investigate("How many?", { system: "Be terse.", tools: { weather } });
    expect(result).toMatchObject({
      text: "Three, in the rain.",
      raw: { role: "assistant" },
      trace: { usage: { calls: 4 } },
    });
    expect(getToolResults(model)).toEqual([
      expect.stringContaining("not-read-only"),
      expect.stringContaining("[[3]]"),
      '{"city":"Boston","sky":"rain"}',
    ]);
    expect([model.prompt().startsWith("Be terse."), db.selectValue("SELECT count(*) FROM orders")]).toEqual([true, 3]);
  });

  test("rejects tools that write", async () => {
    const { qw } = await openShop(["Done."], { share: "rows" });
    expect((await qw.investigate("Hm", { tools: qw.tools() })).text).toBe("Done.");
    expect((await getRejection(qw.investigate("Hm", { tools: qw.tools({ allowWrites: true }) }))).code).toBe("config");
  });
});

test("narrow sends the question, the query and the count, and does not modify the cache", async () => {
  const { qw, model } = await openShop(["SELECT name FROM customers", "SELECT name FROM customers LIMIT 1"], {
    maxRows: 2,
  });
  const narrowed = await qw.narrow(await qw.ask("Everyone"));
  expect(narrowed.rows).toEqual([["Ada"]]);
  expect(model.prompt()).toMatch(/Everyone[\s\S]*more than 2 rows[\s\S]*SELECT name FROM customers\n[\s\S]*25 or so/);
  expect(await qw.ask("Everyone")).toMatchObject({ cached: true, truncated: true });
});

test("with `graph`, the model may answer in Cypher, and a pinned language narrows the prompt", async () => {
  const cypher = "MATCH (c:customers) WHERE c.city = 'sao paulo' RETURN c.name";
  const { qw, model } = await openShop([cypher], { graph: true, maxRepairs: 0 });
  expect(await qw.ask("Who?")).toMatchObject({
    language: "cypher",
    columns: ["c.name"],
    rows: [["Bo"]],
    sql: expect.stringMatching(/^SELECT/),
  });
  await qw.ask("Who?", { language: "cypher" });
  expect((await getRejection(qw.ask("Who?", { language: "sql" }))).message).toContain("must be in SQL");
  expect(
    [0, 1, 2].map((index) => [
      model.prompt(index).includes("customers(id"),
      model.prompt(index).includes("(:customers"),
    ]),
  ).toEqual([
    [true, true],
    [false, true],
    [true, false],
  ]);
  expect((await qw.run("MATCH (c:customers {id: $id}) RETURN c.name", { params: { id: 1 } })).rows).toEqual([["Ada"]]);
});

test("a lookup that fails leaves a warning", async () => {
  const { qw, adapter } = await openShop(["SELECT name FROM customers WHERE city = 'boston'"]);
  const query = (text, options) =>
    text.includes(" AS v ") ? Promise.reject(new Error("out of memory")) : adapter.query(text, options);
  expect((await qw.with({ database: { ...adapter, query } }).ask("Who?")).warnings).toMatchObject([
    { code: "unchecked-value" },
  ]);
});
