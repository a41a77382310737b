// The queries that the core writes itself, on each real engine.
import { open } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engines } from "../engines/index.ts";
import { getInsertKeyword, graphEngines, realEngines } from "../graphs/databases.ts";
import { createScriptedModel } from "./support.ts";

async function startSql(name) {
  const engine = await engines[name].start();
  await engine.exec("CREATE TABLE place (id integer, name varchar(40))");
  await engine.exec("INSERT INTO place VALUES (1, ' São Paulo'), (2, 'Oslo'), (3, NULL)");
  return { engine, named: (name) => `SELECT id FROM place WHERE name = ${name}` };
}

async function startGraph(name) {
  const engine = await graphEngines[name]();
  if (name === "ladybug") await engine.run("CREATE NODE TABLE place (id INT64 PRIMARY KEY, name STRING)");
  await engine.run(
    `${getInsertKeyword(engine)} (:place {id: 1, name: ' São Paulo'}), (:place {id: 2, name: 'Oslo'}), (:place {id: 3})`,
  );
  return { engine, named: (name) => `MATCH (p:place) WHERE p.name = ${name} RETURN p.id` };
}

describe.each([
  ...["sql.js", "d1", "pg", "mysql", "duckdb"].map((name) => [name, startSql]),
  ...realEngines.map((name) => [name, startGraph]),
])("%s", (name, start) => {
  let engine, named;
  beforeAll(async () => {
    ({ engine, named } = await start(name));
  });
  afterAll(() => engine.stop());
  const askQuestion = async (reply, question, options = {}) => {
    const model = createScriptedModel(reply);
    return { model, answer: await (await open({ database: engine.database, model, ...options })).ask(question) };
  };

  test("resolves a literal to its stored value, and warns if there is none", async () => {
    expect((await askQuestion(named("'sao paulo'"), "Which?")).answer).toMatchObject({ rows: [[1]], warnings: [] });
    expect((await askQuestion(named("'Rome'"), "Which?", { onUnknownValue: "warn" })).answer).toMatchObject({
      rows: [],
      warnings: [{ code: "suspect-no-such-value" }],
    });
  });

  test("offers the stored values for a typo, and answers with the chosen ones", async () => {
    const model = createScriptedModel(named("'Olso'"));
    const qw = await open({ database: engine.database, model, cache: false });
    const { choices } = await qw.ask("Which?");
    expect(choices).toMatchObject([{ column: "place.name", literal: "Olso", values: ["Oslo", " São Paulo"] }]);
    const { rows } = await qw.ask("Which?", { choose: { [choices[0].id]: choices[0].values } });
    expect([rows.flat().toSorted(), model.requests.length]).toEqual([[1, 2], 1]);
  });

  test("searches a column with many distinct values", async () => {
    const codes = Array.from({ length: 1100 }, (_, index) => `Item-${index}x`);
    const isSql = start === startSql;
    if (isSql) await engine.exec("CREATE TABLE item (code varchar(40))");
    if (name === "ladybug") await engine.run("CREATE NODE TABLE item (code STRING PRIMARY KEY)");
    if (isSql) await engine.exec(`INSERT INTO item VALUES ${codes.map((code) => `('${code}')`)}`);
    else await engine.run(`${getInsertKeyword(engine)} ${codes.map((code) => `(:item {code: '${code}'})`)}`);
    const askForCode = async (code) => {
      const source = isSql ? "SELECT i.code FROM item i" : "MATCH (i:item)";
      return (await askQuestion(`${source} WHERE i.code = '${code}' ${isSql ? "" : "RETURN i.code"}`, "Which?")).answer;
    };
    expect((await askForCode(isSql ? "item1077x" : "item 1077x")).rows).toEqual([["Item-1077x"]]);
    expect((await askForCode("1077x")).choices[0].values[0]).toBe("Item-1077x");
  });

  test.runIf(["pg", "duckdb"].includes(name))("resolves array elements, JSON fields and patterns", async () => {
    await engine.exec("CREATE TABLE team (id integer, tags text[], settings json)");
    await engine.exec(`INSERT INTO team VALUES (1, ARRAY['At-Risk'], '{"plan": "Pro"}'), (2, ARRAY['at_risk'], '{}')`);
    for (const [filter, rows] of [
      ["'at risk' = ANY(tags)", [[1], [2]]],
      ["EXISTS (SELECT 1 FROM unnest(tags) AS u(tag) WHERE tag = 'at risk')", [[1], [2]]],
      ["tags @> ARRAY['at risk']", [[1], [2]]],
      ["tags && ARRAY['at risk', 'absent']", [[1], [2]]],
      ["(settings ->> 'plan') = 'pro'", [[1]]],
      ["(settings ->> 'plan') LIKE 'pr%'", [[1]]],
    ]) {
      const { answer } = await askQuestion(`SELECT id FROM team WHERE ${filter} ORDER BY id`, "Which?");
      expect(answer, filter).toMatchObject({ rows, warnings: [] });
    }
  });

  const jsonFilters = {
    pg: [
      "EXISTS (SELECT 1 FROM jsonb_array_elements_text(cart.tags) AS tag WHERE tag = 'gift')",
      "EXISTS (SELECT 1 FROM jsonb_array_elements(details -> 'items') i WHERE i ->> 'sku' = 'ab1')",
      "tags ? 'gift'",
      "details ? 'items'",
      `tags @> '["gift"]'::jsonb`,
      `details -> 'items' @> '[{"sku": "ab1"}]'`,
      `details @> '{"plan": "pro"}'`,
    ],
    mysql: [
      "'gift' MEMBER OF (tags)",
      `JSON_CONTAINS(tags, '"gift"')`,
      `JSON_CONTAINS(details, '"pro"', '$.plan')`,
      `JSON_CONTAINS(details, '{"items": [{"sku": "ab1"}]}')`,
    ],
  }[name];
  test.runIf(jsonFilters)("resolves the members of JSON documents, and restores them in a turn", async () => {
    const type = name === "pg" ? "jsonb" : "json";
    await engine.exec(`CREATE TABLE cart (id integer, tags ${type}, details ${type})`);
    await engine.exec(
      `INSERT INTO cart VALUES (1, '["Gift"]', '{"plan": "Pro", "items": [{"sku": "AB-1"}]}'), (2, '[]', '{}')`,
    );
    const model = createScriptedModel();
    const qw = await open({ database: engine.database, model, cache: false });
    for (const filter of jsonFilters) {
      model.replies = [`SELECT id FROM cart WHERE ${filter}`];
      const answer = await qw.ask("Which?");
      expect([answer.rows, answer.warnings], filter).toEqual([[[1]], []]);
      await qw.run(answer.query ?? "SELECT 1", { question: "Which?", conversation: filter });
      expect(JSON.stringify(await qw.history(filter))).not.toMatch(/Gift|AB-1|Pro/);
    }
  });

  test.runIf(start === startGraph)("resolves list elements, functions, negations and alternatives", async () => {
    if (name === "ladybug")
      await engine.run("CREATE NODE TABLE team (id INT64 PRIMARY KEY, state STRING, tags STRING[])");
    await engine.run(`${getInsertKeyword(engine)} (:team {id: 1, state: 'ON_HOLD', tags: ['At-Risk']}),
      (:team {id: 2, state: 'On Hold', tags: ['at_risk']}), (:team {id: 3, state: 'Live', tags: ['new']})`);
    const askFilter = async (filter) =>
      (await askQuestion(`MATCH (t:team) WHERE ${filter} RETURN t.id AS id ORDER BY id`, "Which?")).answer;
    for (const [filter, rows] of [
      ["'at risk' IN t.tags", [[1], [2]]],
      ["t.state <> 'on hold'", [[3]]],
      ["trim(t.state) = 'live'", [[3]]],
      ["t.state = 'paused' OR t.state IN ['on hold', 'held']", [[1], [2]]],
    ])
      expect(await askFilter(filter), filter).toMatchObject({ rows, warnings: [] });
    expect((await askFilter("t.id IS NOT NULL AND t.state = 'zzz'")).choices[0].values).toHaveLength(3);
  });

  test.runIf(start === startSql)("resolves literals through an index", async () => {
    const rows = Array.from(
      { length: 1100 },
      (_, index) => `(${index}, 'USER${index}', '${index < 1099 ? "Paid" : "No_Show"}')`,
    );
    await engine.exec("CREATE TABLE account (id integer PRIMARY KEY, login varchar(40) UNIQUE, state varchar(40))");
    await engine.exec("CREATE INDEX account_state ON account (state)");
    await engine.exec(`INSERT INTO account VALUES ${rows}`);
    const { database } = engine;
    const results = [];
    const query = (text, options) => results.push(database.query(text, options)) && results.at(-1);
    const askFilter = async (filter) =>
      (await askQuestion(`SELECT id FROM account WHERE ${filter}`, "Which?", { database: { ...database, query } }))
        .answer;
    for (const filter of [
      "login = 'user1099'",
      "state IN ('no show', 'missed')",
      "id = 1099 AND trim(state) = 'no show'",
    ]) {
      results.length = 0;
      expect(await askFilter(filter), filter).toMatchObject({ rows: [[1099]], warnings: [] });
      // A failed look-up would fall back to a scan, and so go unnoticed.
      const failures = (await Promise.allSettled(results)).filter(({ status }) => status === "rejected");
      expect(failures.filter(({ reason }) => !/not authorized/.test(reason.message))).toEqual([]);
    }
    expect((await askFilter("state = 'payed'")).choices[0].values).toEqual(["Paid", "No_Show"]);
  });

  test("shares categorical values, and matches a question with no spaces", async () => {
    const shops = ["成都市", "北京市", "上海市", "都江堰"].map((city, id) => [id, city, id % 2 ? "B2B" : "retail"]);
    if (start === startSql) {
      await engine.exec("CREATE TABLE shop (id integer, city varchar(40), channel varchar(40))");
      await engine.exec(
        `INSERT INTO shop VALUES ${shops.map(([id, city, channel]) => `(${id}, '${city}', '${channel}')`)}`,
      );
    } else {
      if (name === "ladybug")
        await engine.run("CREATE NODE TABLE shop (id INT64 PRIMARY KEY, city STRING, channel STRING)");
      const nodes = shops.map(([id, city, channel]) => `(:shop {id: ${id}, city: '${city}', channel: '${channel}'})`);
      await engine.run(`${getInsertKeyword(engine)} ${nodes}`);
    }
    const { model } = await askQuestion(named("'Oslo'"), "成都有多少门店", { share: "values" });
    expect(model.prompt()).toMatch(/shop\.channel: 'B2B', 'retail'\n[\s\S]*shop\.city: '成都市'\n/);
    expect(model.prompt()).not.toMatch(/北京|cannot see/);
  });

  test("shares the values that match the question", async () => {
    const { model } = await askQuestion(named("'Oslo'"), "Is oslo near Paulo?", { share: "values" });
    expect(model.prompt()).toMatch(/place\.name: ('Oslo', ' São Paulo'|' São Paulo', 'Oslo')/);
  });

  test("binds a pinned skill's values", async () => {
    const qw = await open({ database: engine.database });
    await qw.skills.save("named", "Which is {name}?", { query: named("{name}") });
    expect((await qw.skills.run("named", { name: "Oslo" })).rows).toEqual([[2]]);
  });
});
