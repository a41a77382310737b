// The panel acts on the query and the rows that it shows.
import { readFileSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { addFriends, graphEngines } from "../graphs/databases.ts";
import { formatQueryReply } from "../support/model.ts";
import {
  askQuestion,
  expectAccessible,
  expectTurnText,
  getButton,
  getLastTurn,
  getRows,
  runQuery,
  sendQuestion,
  waitUntilIdle,
} from "./page.ts";
import { PANEL_BODY, setUpEmbeddedPage } from "./panel-page.ts";

const COUNT = "SELECT count(*) AS n FROM customers";
const IN_BOSTON = `${COUNT} WHERE city = 'boston'`;
const ORDERS = "SELECT id, total FROM orders ORDER BY id";

const fixture = await setUpEmbeddedPage(PANEL_BODY);
const { db, model, setReplies } = fixture;
const bostonRows = [[String(db.selectValue(`${COUNT} WHERE city = 'Boston'`))]];
let page: Page;
beforeEach(() => {
  page = fixture.page;
});

const setQueries = (...queries) => setReplies(...queries.map((query) => formatQueryReply(query)));
const isFocused = (locator: Locator) => locator.evaluate((element) => element.matches(":focus"));

async function editTurn(query: string, turn = getLastTurn(page)) {
  await turn.getByRole("button", { name: "Edit" }).click();
  await turn.getByRole("textbox", { name: "Query" }).fill(query);
  await turn.getByRole("button", { name: "Run", disabled: false }).click();
  await turn.getByRole("button", { name: "Edit", disabled: false }).waitFor();
}

async function saveSkill(name: string) {
  await getButton(page, "Save as skill").click();
  await page.getByLabel("Name", { exact: true }).fill(name);
  await page.keyboard.press("Enter");
}

async function expectInViewport(locator: Locator) {
  const getVisibleRatio = (element) =>
    new Promise((resolve) => new IntersectionObserver(([entry]) => resolve(entry.intersectionRatio)).observe(element));
  await expect.poll(() => locator.evaluate(getVisibleRatio), { timeout: 10_000 }).toBeGreaterThan(0.99);
}

describe("a skill", () => {
  test("keeps the edited query", async () => {
    setQueries("SELECT sum(total) AS revenue FROM orders");
    await askQuestion(page, "What is the revenue?");
    const original = await getRows(page);
    await editTurn("SELECT sum(total) AS revenue FROM orders WHERE id > 100");
    const edited = await getRows(page);
    expect(edited).not.toEqual(original);
    await saveSkill("Revenue");
    await getButton(page, "Saved").waitFor();
    await getButton(page, "Skills").click();
    await getButton(page, "Run").click();
    await expectTurnText(page, "the skill Revenue");
    expect([await getRows(page), model.requests.length]).toEqual([edited, 1]);
  });

  test("with a name in use shows its error in the viewport", async () => {
    await page.setViewportSize({ width: 360, height: 520 });
    await fixture.qw.skills.save("Orders", "Another question");
    setQueries(ORDERS);
    await askQuestion(page, "List the orders");
    await saveSkill("Orders");
    await expectInViewport(page.getByRole("alert").filter({ hasText: "already a skill named “Orders”" }));
    expect((await fixture.qw.skills.get("Orders")).question).toBe("Another question");
    await expectAccessible(page);
  });
});

describe("a follow-up builds on", () => {
  test("a narrowed query", async () => {
    setQueries(ORDERS, "SELECT id FROM orders ORDER BY total DESC LIMIT 25", COUNT);
    await askQuestion(page, "List the orders");
    await getButton(page, "Narrow").click();
    await expectTurnText(page, "of 25 rows");
    await askQuestion(page, "Only this year");
    expect(model.requests[2].last).toMatch(/ORDER BY total DESC LIMIT 25\n```\n\nQuestion: Only this year/);
  });

  test("each written query", async () => {
    setQueries(COUNT);
    for (const table of ["products", "orders"]) {
      await runQuery(page, `SELECT count(*) FROM ${table}`);
      await expectTurnText(page, "1 row in");
    }
    await askQuestion(page, "Only this year");
    expect(model.requests[0].last).toMatch(/FROM products.*FROM orders\n```\n\nQuestion: Only this year/s);
  });

  test("an edited earlier turn, even where its question repeats", async () => {
    setQueries(`${COUNT} WHERE id > 1`, `${COUNT} WHERE id > 2`, COUNT);
    await askQuestion(page, "How many?");
    await askQuestion(page, "How many?");
    await expectTurnText(page, "118");
    await editTurn(`${COUNT} WHERE id > 3`, page.getByRole("article").first());
    await askQuestion(page, "And in total?");
    expect(model.requests[2].last.match(/id > \d/g)).toEqual(["id > 3", "id > 2"]);
  });
});

describe("review", () => {
  beforeEach(() => page.getByLabel("Review queries").check());

  test("shows the query with its stored values, and runs it only on request", async () => {
    setQueries(IN_BOSTON, COUNT);
    fixture.queries.length = 0;
    await askQuestion(page, "How many customers are in boston?");
    expect(await page.getByRole("textbox", { name: "Query" }).inputValue()).toContain("'Boston'");
    expect(fixture.queries.filter((query) => query.startsWith(COUNT))).toEqual([]);
    await getButton(page, "Run").click();
    expect(await getRows(page)).toEqual(bostonRows);
    expect(bostonRows).toEqual([["14"]]);
    await askQuestion(page, "And everywhere?");
    expect(model.requests[1].prompt).not.toContain("Boston");
  });

  test("offers choices first", async () => {
    setQueries(IN_BOSTON.replace("boston", "Bostn"));
    await askQuestion(page, "How many customers are in Bostn?");
    await page.getByRole("checkbox", { name: "Boston", exact: true }).check();
    await getButton(page, "Answer").click();
    await getButton(page, "Run").click();
    expect([await getRows(page), model.requests.length]).toEqual([bostonRows, 1]);
  });
});

test("Narrow is offered for an edited query, and starts from it", async () => {
  setQueries(COUNT, "SELECT id FROM customers LIMIT 5");
  await askQuestion(page, "How many customers are there?");
  expect(await getButton(page, "Narrow").count()).toBe(0);
  await editTurn("SELECT id FROM customers WHERE id <= 48");
  await getButton(page, "Narrow").click();
  await expectTurnText(page, "5 rows in");
  expect(model.requests[1].last).toContain("id <= 48");
});

test("Ask again keeps the answer and the focus when it is cancelled or fails", async () => {
  setReplies(
    formatQueryReply(COUNT, "Counts everyone."),
    { delayMs: 60_000 },
    { status: 401 },
    formatQueryReply(IN_BOSTON),
  );
  await askQuestion(page, "How many customers are there?");
  const askAgain = getButton(page, "Ask again");
  const expectUnchanged = async (text) => {
    await expectTurnText(page, text);
    await expectTurnText(page, "Counts everyone.");
    expect([await getRows(page), await isFocused(askAgain)]).toEqual([[["120"]], true]);
  };
  await askAgain.press("Enter");
  await expect.poll(() => model.requests.length, { timeout: 10_000 }).toBe(2);
  await page.keyboard.press("Escape");
  await expectUnchanged("Cancelled");
  await page.keyboard.press("Enter");
  await expectUnchanged("The model gave no usable reply.");
  await expectInViewport(page.getByRole("alert"));
  await page.keyboard.press("Enter");
  await expectTurnText(page, "'Boston'");
  expect([await getRows(page), await page.getByRole("alert").count()]).toEqual([bostonRows, 0]);
});

test("a double-click on Ask asks once", async () => {
  setReplies({ delayMs: 500, text: formatQueryReply(COUNT) });
  await page.getByRole("textbox", { name: "Question" }).fill("How many customers are there?");
  await getButton(page, "Ask").dblclick({ delay: 40 });
  expect([await getRows(page), await page.getByRole("article").count(), model.requests.length]).toEqual([
    [["120"]],
    1,
    1,
  ]);
});

test("a chart shows the measure that was asked for, by name or year", async () => {
  setQueries(
    `SELECT c.name, sum(o.total) AS spent_last_month, count(*) AS orders FROM customers c
     JOIN orders o ON o.customer_id = c.id GROUP BY c.id, c.name ORDER BY spent_last_month DESC LIMIT 5`,
    "SELECT sum(total) AS revenue, 2024 + id % 3 AS yr FROM orders GROUP BY yr ORDER BY yr",
  );
  await askQuestion(page, "Who spent the most last month?");
  await page.getByRole("img", { name: "A bar chart of spent_last_month by name" }).locator("canvas").waitFor();
  await askQuestion(page, "Revenue by year");
  await page.getByRole("img", { name: "A line chart of revenue by yr" }).locator("canvas").waitFor();
  expect((await getRows(page)).map(([, year]) => year)).toEqual(["2024", "2025", "2026"]);
});

describe("History", () => {
  const openHistory = async () => {
    await page.reload();
    await getButton(page, "History").click();
    await page.locator(".entry").first().waitFor();
  };

  test("lists each conversation once with its explanations, and reruns it with the stored values", async () => {
    setReplies(formatQueryReply(COUNT, "Counts everyone."), formatQueryReply(IN_BOSTON, "Counts one city."));
    for (let repeat = 0; repeat < 2; repeat++) {
      await getButton(page, "New").click();
      await askQuestion(page, "How many customers are there?");
      await askQuestion(page, "Only boston");
      await getRows(page);
    }
    await openHistory();
    expect(await page.locator(".entry").allInnerTexts()).toEqual([
      expect.stringMatching(/^How many customers are there\?\s+Counts everyone.\s+Only boston\s+Counts one city./),
    ]);
    await expectAccessible(page);
    await page.locator(".entry").click();
    expect(await getRows(page)).toEqual(bostonRows);
    const first = page.getByRole("article").first();
    expect(await first.innerText()).toContain("Counts everyone.");
    await first.getByRole("button", { name: "Run" }).click();
    await first.getByRole("cell", { name: "120" }).waitFor();
    const turns = await fixture.qw.history(await page.evaluate("panel.conversation"));
    expect([turns.length, model.requests.length]).toEqual([2, 2]);
  });

  test("reruns a pinned skill with its values, and reports one that was deleted", async () => {
    setReplies();
    await fixture.qw.skills.save("By city", "How many in {city}?", { query: `${COUNT} WHERE city = {city}` });
    await getButton(page, "Skills").click();
    await page.getByLabel("city", { exact: true }).fill("Boston");
    await getButton(page, "Run").click();
    await getRows(page);
    for (let repeat = 0; repeat < 2; repeat++) {
      await openHistory();
      expect(await page.locator(".entry").allInnerTexts()).toEqual([expect.stringContaining("Skill: By city")]);
      await page.locator(".entry").click();
      expect([await getRows(page), model.requests.length]).toEqual([bostonRows, 0]);
    }
    await fixture.qw.skills.drop("By city");
    await getButton(page, "Ask again").click();
    await expectTurnText(page, "This skill has been deleted or changed.");
  });
});

test("a graph has readable captions at 360 px, also without its nodes", async () => {
  const engine = await graphEngines.ladybug();
  onTestFinished(engine.stop);
  await addFriends(engine);
  await engine.run(`UNWIND range(1, 30) AS n MATCH (a:Person {name: 'Eve'})
    CREATE (a)-[:FRIEND {since: 1999}]->(:Person {name: 'Acquaintance ' + CAST(n AS STRING)})`);
  await fixture.openInstance({ database: engine.database });
  await page.setViewportSize({ width: 360, height: 740 });
  const drawGraph = async (query) => {
    await getButton(page, "New").click();
    await runQuery(page, query);
    await page.getByRole("application").locator("canvas").first().waitFor();
    return page.getByRole("application").evaluate(({ _cyreg: { cy } }) => ({
      edges: cy.edges().map((edge) => `${edge.source().data("caption")}>${edge.target().data("caption")}`),
      fontSizes: cy.nodes().map((node) => Math.round(node.numericStyle("font-size") * cy.zoom())),
      captionCount: cy.nodes().filter((node) => node.numericStyle("text-opacity") > 0).length,
    }));
  };
  for (const pattern of ["-[r]->", "<-[r]-", "-[r]-"]) {
    const { edges, captionCount } = await drawGraph(
      `MATCH (a:Person)${pattern}(b:Person) WHERE r.since > 2000 RETURN a.name, r, b.name`,
    );
    expect([edges.sort(), captionCount]).toEqual([
      ["Alice>Bob", "Alice>Carol", "Bob>David", "Carol>David", "David>Eve"],
      5,
    ]);
  }
  const { fontSizes, captionCount } = await drawGraph("MATCH (a:Person)-[r]->(b:Person) RETURN a, r, b");
  expect(fontSizes).toEqual(Array(35).fill(12));
  expect(captionCount).toBeGreaterThan(17);
  await expectAccessible(page);
});

describe("an error", () => {
  const setLocalSource = (modelOptions, options = {}) =>
    page.evaluate(`import("/pkg/index.js").then(async ({ open, openai }) => {
      const database = { dialect: "sqlite", query: (_, { signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject)) };
      const model = ${modelOptions ? `openai(${JSON.stringify(modelOptions)})` : "undefined"};
      panel.source = await open({ database, model, schema: "CREATE TABLE customers (id integer)", ...${JSON.stringify(options)} });
    })`);

  test("addresses the person asking, and has the technical message on request", async () => {
    await setLocalSource({ model: "scribe", baseUrl: model.baseUrl }, { queryTimeoutMs: 50, profile: false });
    await page.evaluate("addEventListener('failure', ({ detail }) => { window.code = detail.cause.code })");
    for (const [reply, message, option] of [
      [{ status: 401 }, "did not accept the key", "apiKey"],
      [{ status: 404 }, "was not found", "baseUrl"],
      [formatQueryReply(COUNT), "took too long", "queryTimeoutMs"],
    ]) {
      setReplies(reply);
      await askQuestion(page, "How many customers are there?");
      await expectTurnText(page, message);
      expect(await getLastTurn(page).textContent()).not.toContain(option);
      await getLastTurn(page).getByText("Technical details").click();
      await expectTurnText(page, option);
    }
    expect(await page.evaluate("code")).toBe("timeout");
    await expectAccessible(page);
    await setLocalSource(undefined, { profile: false });
    await askQuestion(page, "Is there a model?");
    await expectTurnText(page, "No model is set up");
  });

  test("says when the user is signed out", async () => {
    fixture.refusal = new Response(null, { status: 401 });
    await askQuestion(page, "How many customers are there?");
    await expectTurnText(page, "You are not signed in");
  });

  test("that is retried shows the wait", async () => {
    setReplies({ status: 429, headers: { "retry-after": "3" } }, formatQueryReply(COUNT));
    await sendQuestion(page, "How many customers are there?");
    await expectTurnText(page, "Trying again in 2\u00a0s");
    await waitUntilIdle(page);
    await expectTurnText(page, "Tried the model again after 3\u00a0s");
    expect(await getRows(page)).toEqual([["120"]]);
  });
});

describe("a capped result", () => {
  beforeEach(async () => {
    await fixture.openInstance({ maxRows: 20 });
    setQueries(`${ORDERS} LIMIT 45`);
    await askQuestion(page, "List the orders");
    await expectTurnText(page, "Capped at 20 rows");
  });

  test("pages past the cap with no model call", async () => {
    for (const first of [11, 21, 31, 41]) {
      await getButton(page, "Next page").click();
      await expectTurnText(page, `${first}–`);
      expect((await getRows(page))[0][0]).toBe(String(first));
    }
    await expectTurnText(page, "41–45 of 45 rows");
    expect(await getLastTurn(page).innerText()).not.toMatch(/Capped|so far/);
    expect(model.requests).toHaveLength(1);
  });

  test("downloads every row, also of an edited query", async () => {
    const downloadFile = async (name) => {
      const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, name).click()]);
      return readFileSync(await download.path(), "utf8");
    };
    expect(JSON.parse(await downloadFile("JSON"))).toEqual(db.selectObjects(`${ORDERS} LIMIT 45`));
    await editTurn("SELECT id FROM orders ORDER BY id DESC");
    const ids = db.selectValues("SELECT id FROM orders ORDER BY id DESC");
    expect(await downloadFile("CSV")).toBe(`\uFEFF${["id", ...ids].join("\r\n")}\r\n`);
  });

  test("saves no partial file when a download is cancelled or fails", async () => {
    const downloads = [];
    page.on("download", (download) => downloads.push(download));
    await page.route("**/api", () => {}, { times: 1 });
    await getButton(page, "CSV").click();
    await getButton(page, "Cancel download").click();
    await page.getByRole("button", { name: "CSV", disabled: false }).waitFor();
    fixture.refusal = new Response(null, { status: 503 });
    await getButton(page, "CSV").click();
    await expectInViewport(page.getByRole("alert").filter({ hasText: "could not be reached" }));
    expect(downloads).toEqual([]);
  });
});
