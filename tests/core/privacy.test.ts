import { memory, open, openai } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engines } from "../engines/index.ts";
import { startModelServer } from "../support/model.ts";
import { COUNT, dumpStore, getRejection, openShop } from "./support.ts";

const KEY = "sk-test-0123456789";
const MARKER = /ZqMark/;
const DATA = `
  CREATE TABLE people (id integer PRIMARY KEY, name varchar(40) DEFAULT 'ZqMarkDefault', city varchar(40));
  CREATE TABLE settings (extra text);
  INSERT INTO settings VALUES ('{"plan":"ZqMarkPlan","ZqMarkKey":1}');
  CREATE VIEW locals AS SELECT id FROM people WHERE city = 'ZqMarkView';
  INSERT INTO people VALUES (1, 'ZqMarkAda', 'ZqMarkTown'), (2, 'ZqMarkBo', 'ZqMarkTown');`;
const IN_TOWN = "SELECT name FROM people WHERE city = 'zqmarktown'";

/** On each engine, a query that fails while it runs and quotes a stored value. */
describe.each([
  ["sqlite-wasm", "SELECT json_extract('{}', name) FROM people"],
  ["pglite", "SELECT CAST(name AS integer) FROM people"],
  ["duckdb", "SELECT CAST(name AS integer) FROM people"],
  ["mysql", "SELECT bin_to_uuid((SELECT name FROM people WHERE id = 1)) FROM people"],
])("with the defaults on %s", (name, failing) => {
  let engine, server;
  beforeAll(async () => {
    [engine, server] = await Promise.all([engines[name].start(), startModelServer(() => IN_TOWN)]);
    await engine.exec(DATA);
  });
  afterAll(() => Promise.all([engine.stop(), server.close()]));

  test("no stored value reaches the model or the store, and no key the store", async () => {
    const store = memory();
    const qw = await open({
      database: engine.database,
      store,
      memory: true,
      model: openai({ model: "m", baseUrl: server.baseUrl, apiKey: KEY }),
    });
    const setReplies = (...replies) => {
      server.script = () => (replies.length > 1 ? replies.shift() : replies[0]);
    };
    const conversation = "c";

    const answer = await qw.ask("Who is in zqmarktown?", { conversation });
    expect(answer.rows).toEqual([["ZqMarkAda"], ["ZqMarkBo"]]);
    await qw.ask("Who is in zqmarktown?");
    await qw.narrow(answer);
    await qw.rate(4);
    await qw.run(`${answer.query} ORDER BY 1`, { question: "Who is in zqmarktown?", conversation });
    await qw.ask("And their names in zqmarktown?", { conversation });
    await qw.translate("People in zqmarktown");
    await qw.skills.save("town", "Who lives in {town}?");
    await qw.skills.run("town", { town: "zqmarktown" }, { conversation });
    await qw.tools().get_data.execute({ question: "Everyone in zqmarktown" });

    setReplies("SELECT id FROM people WHERE name IN ('ada', 'lovelace')");
    const { choices } = await qw.ask("Who is Ada?", { conversation });
    expect(choices[0].values[0]).toBe("ZqMarkAda");
    const chosen = await qw.ask("Who is Ada?", { conversation, choose: { [choices[0].id]: ["ZqMarkAda"] } });
    expect(chosen.resolvedValues).toMatchObject([{ values: ["ZqMarkAda"] }]);
    await qw.run(chosen.query, { question: "Who is Ada?", conversation });
    await qw.narrow(chosen);
    expect((await qw.ask("And Ada again?", { conversation })).rows).toEqual([[1]]);
    const { warnings } = await qw.tools().query.execute({ query: IN_TOWN });
    // MySQL's collation ignores case, so there the literal needs no correction.
    expect(MARKER.test(String(warnings))).toBe(name !== "mysql");
    setReplies("SELECT id FROM people WHERE name LIKE '%zqmark%' AND lower(city) <> 'zq mark town'");
    await qw.ask("Who else?", { conversation });

    setReplies(failing);
    expect((await getRejection(qw.ask("Break it", { conversation }))).message).toMatch(MARKER);
    setReplies(`${failing} WHERE city = 'zqmarktown'`, "SELECT nope FROM locals", IN_TOWN);
    await qw.ask("Break it and fix it", { conversation });
    const tool = (name, input) => ({ name, arguments: input });
    const samples = [IN_TOWN, failing, "SELECT * FROM people"].map((query) => tool("sample_query", { query }));
    setReplies(
      {
        toolCalls: [
          tool("schema_overview", {}),
          tool("describe", { name: "locals" }),
          tool("validate_query", { query: failing }),
          ...samples,
        ],
      },
      IN_TOWN,
    );
    await qw.ask("Look around", { pipeline: "agentic", conversation });

    expect(server.requests.length).toBeGreaterThan(12);
    expect(JSON.stringify(server.requests.map((request) => request.body))).not.toMatch(MARKER);
    expect(await dumpStore(store)).toContain("zqmarktown");
    expect(await dumpStore(store)).toContain("JSON {plan:text, …}");
    expect(await dumpStore(store)).not.toMatch(MARKER);
    expect(await dumpStore(store)).not.toContain(KEY);
  });
});

test("values shared with the model reach neither the store nor a later prompt", async () => {
  const queryWithValue = "SELECT name FROM customers WHERE city = 'São Paulo'";
  const toolCallReply = { toolCalls: [{ name: "run_query", input: { query: "SELECT secret FROM customers" } }] };
  const { qw, model, store } = await openShop(
    [queryWithValue, toolCallReply, { text: "It is s2.", thinking: "s2?" }, COUNT],
    {
      memory: true,
    },
  );
  await qw.ask("Customers near Paulo", { share: "values", conversation: "c" });
  await qw.investigate("Secrets?", { share: "rows", conversation: "c" });
  await qw.ask("More customers near Paulo", { conversation: "c" });
  expect(model.prompt()).not.toMatch(/São|s2/);
  expect(await dumpStore(store)).not.toMatch(/\bs2\b|Stored values like/);
});

test("a hidden name is in no prompt, help or tool result", async () => {
  const { qw, model } = await openShop(
    [
      "SELECT secrt FROM customers JOIN order_s",
      { toolCalls: [{ name: "schema_overview" }, { name: "describe", input: { name: "customers" } }] },
      COUNT,
    ],
    {
      hide: ["customers.secret", "orders"],
      notes: "A shop. Never show the secret column. Cities are in English.",
      glossary: { revenue: "sum of orders.total", local: "in Boston" },
      examples: [{ question: "Totals", query: "SELECT total FROM orders" }],
      annotate: { customers: { description: "Joined by orders.customer_id" } },
      pipeline: "agentic",
    },
  );
  await qw.ask("Hm");
  expect(model.prompt()).toMatch(/A shop\. Cities are in English[\s\S]*local: in Boston/);
  expect(model.prompt() + JSON.stringify(await qw.tools().get_schema.execute())).not.toMatch(/secret|orders/);
});

test("a resolved value does not leak through a column name, or a query copied from an answer", async () => {
  const query = "SELECT count(CASE WHEN city = 'sao paulo' THEN 1 END) FROM customers";
  const { qw, model, store } = await openShop([{ toolCalls: [{ name: "sample_query", input: { query } }] }, query]);
  const answer = await qw.ask("How many in sao paulo?", { pipeline: "agentic" });
  expect(answer.rows).toEqual([[1]]);
  await qw.run(answer.query, { question: "Those", conversation: "c" });
  await qw.ask("And now?", { conversation: "c" });
  expect(JSON.stringify(model.requests) + (await dumpStore(store))).not.toContain("São");
});

test("a query generated with shared values stays marked after a backup, and is not narrowed at shape", async () => {
  const { qw, model } = await openShop(["SELECT name FROM customers WHERE city = 'São Paulo'", COUNT], {
    memory: true,
  });
  const answer = await qw.ask("Customers near Paulo", { share: "values" });
  expect((await getRejection(qw.narrow(answer))).code).toBe("config");
  await qw.import(await qw.export());
  await qw.ask("More customers near Paulo");
  expect(model.prompt()).not.toContain("São");
});

test("a value that PostgreSQL's planner reads reaches neither the model nor the store", async ({ onTestFinished }) => {
  const engine = await engines.pglite.start();
  onTestFinished(engine.stop);
  await engine.exec(`${DATA}
    CREATE FUNCTION get_name(int) RETURNS text STABLE LANGUAGE sql AS 'SELECT name FROM people WHERE id = $1';
    CREATE FUNCTION raise_name() RETURNS int STABLE LANGUAGE plpgsql AS $$
      BEGIN RAISE undefined_column USING MESSAGE = (SELECT name FROM people WHERE id = 1); END $$`);
  const failing = ["get_name(2)::int", "raise_name()"].map((call) => `SELECT id FROM people WHERE id = ${call};`);
  for (const method of ["ask", "translate"]) {
    const replies = [...failing, "SELECT id FROM people WHERE id = now(); -- done", "SELECT 1"];
    const { qw, model, store } = await openShop(replies, {
      database: engine.database,
      maxRepairs: 3,
      allow: ["raise_name"],
    });
    await qw[method]("Break it");
    expect(model.requests).toHaveLength(4);
    expect(model.prompt() + (await dumpStore(store))).not.toMatch(MARKER);
  }
  const { qw, model } = await openShop(["SELECT id FROM people WHERE (id, 1) @> 2; -- done", "SELECT 1"], {
    database: engine.database,
  });
  await qw.ask("Break it");
  expect(model.prompt()).toContain("The database refused the query: operator does not exist");
});
