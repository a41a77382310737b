// The playground as a static site, in a directory of its host.
import { readFileSync, rmSync } from "node:fs";
import type { Page } from "playwright-core";
import { preview } from "vite";
import { afterAll, afterEach, beforeEach, describe, expect, test } from "vitest";
import { launchChromium } from "../support/browser.ts";
import { formatQueryReply, startModelServer } from "../support/model.ts";
import { buildViteProject } from "./build.ts";
import {
  askQuestion,
  chooseModel,
  collectPageErrors,
  expectAccessible,
  expectTurnText,
  getButton,
  getLastTurn,
  getRows,
  runQuery,
  sendQuestion,
} from "./page.ts";

const BY_CATEGORY = "SELECT category, count(*) AS products FROM products GROUP BY category ORDER BY category";
const COUNT = "SELECT count(*) AS customers FROM customers";
const INFINITE_QUERY = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";

const outputDirectory = await buildViteProject("www");
const server = await preview({
  configFile: false,
  base: "/demo/",
  build: { outDir: outputDirectory },
  preview: { port: 0, host: "127.0.0.1" },
});
const site = server.resolvedUrls.local[0];
const model = await startModelServer(() => "");
const browser = await launchChromium();
let page: Page;
let pageErrors: string[];

function setReplies(...scripted) {
  model.requests.length = 0;
  model.script = (_, index) => scripted[index];
}

const openFile = (name, text) =>
  page
    .getByLabel("Open or drop your own files")
    .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

beforeEach(async () => {
  page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
  pageErrors = collectPageErrors(page, [site, model.baseUrl]);
  await page.goto(site);
  await page.getByRole("heading", { name: "Ask about the coffee shop" }).waitFor();
});

afterEach(async () => {
  await page.close();
  expect(pageErrors).toEqual([]);
});

afterAll(async () => {
  await Promise.all([browser.close(), model.close(), server.close()]);
  rmSync(outputDirectory, { recursive: true });
});

describe("with no model", () => {
  test("checks a query as it is typed, and runs it", async () => {
    await expectAccessible(page);
    await getButton(page, "Query customers").click();
    const editor = page.getByRole("textbox", { name: "Query" });
    await editor.fill("DELETE FROM customers");
    await page.getByRole("button", { name: "Run", disabled: true }).waitFor();
    await editor.fill("SELECT nmae FROM customers");
    await expectTurnText(page, "has no column nmae");
    expect(await page.locator(".marked-error").allInnerTexts()).toEqual(["nmae"]);
    await expectAccessible(page);
    await editor.fill(COUNT);
    await expectTurnText(page, "Valid and read-only");
    await page.keyboard.press("Control+Enter");
    expect(await getRows(page)).toEqual([["120"]]);
    await sendQuestion(page, "How many customers are there?");
    await page.getByRole("dialog", { name: "Choose a model" }).waitFor();
    await expectAccessible(page);
  });

  test("cancels a non-terminating query, and continues", async () => {
    await runQuery(page, INFINITE_QUERY);
    await expectTurnText(page, "Running…");
    await getButton(page, "Cancel").click();
    await expectTurnText(page, "Cancelled");
    await page.getByRole("textbox", { name: "Query" }).fill(COUNT);
    await getButton(page, "Run").click();
    expect(await getRows(page)).toEqual([["120"]]);
  });

  test("uses the model of its origin server", async () => {
    const json = { provider: "openai", model: "served-model", api: "chat", baseUrl: model.baseUrl };
    await page.route("**/api/model", (route) => route.fulfill({ json }));
    await page.reload();
    await getButton(page, "Model: served-model").waitFor();
    setReplies(formatQueryReply(COUNT));
    await askQuestion(page, "How many customers are there?");
    expect(await getRows(page)).toEqual([["120"]]);
    expect(model.requests[0].headers.authorization).toBeUndefined();
  });
});

test("the theme, and a model that needs no key, survive a reload and reach a new tab", async () => {
  await getButton(page, "Switch between light and dark").click();
  await chooseModel(page, model.baseUrl, "");
  await page.evaluate("sessionStorage.clear()");
  await page.reload();
  await page.getByRole("button", { name: "Model: acme/scribe" }).waitFor();
  expect(await page.evaluate("getComputedStyle(document.documentElement).colorScheme")).toBe("dark");
});

describe("an imported file", () => {
  const waitForDataset = (name) => page.getByRole("heading", { name: `Ask about ${name}` }).waitFor();

  test("can be corrected in the preview, survives a reload, and can be removed", async () => {
    await openFile("fees.csv", "vendor,amount,code\nAcme,10,1\nBeta,20,5\nTotal,30,\n");
    await waitForDataset("fees.csv");
    await page.getByRole("note").getByText("Left out the row of totals").waitFor();
    await expectAccessible(page);
    await runQuery(page, "SELECT sum(amount) FROM fees");
    await getLastTurn(page).getByRole("note").getByText("Left out the row of totals, “Total 30”").waitFor();
    await page.getByText("Review names").click();
    await page.getByLabel("Leave out row 4").click();
    await expect.poll(() => page.getByRole("note").count(), { timeout: 30_000 }).toBe(0);
    await page.getByLabel("Type of code").selectOption("text");
    await page.locator("schema-browser li", { hasText: /code\s+text/ }).waitFor();

    await page.reload();
    await waitForDataset("fees.csv");
    await runQuery(page, "SELECT sum(amount), typeof(max(code)) FROM fees");
    expect(await getRows(page)).toEqual([["60", "text"]]);
    await page.getByText("Review names").click();
    await page.getByLabel("Header row").selectOption("None");
    await page.getByLabel("Type of column_1").waitFor();

    await getButton(page, "Remove fees.csv").click();
    await getButton(page, "Remove fees.csv").waitFor({ state: "detached" });
    await page.reload();
    await waitForDataset("the coffee shop");
    expect(await page.getByText("fees.csv").count()).toBe(0);
    expect(JSON.stringify(await page.context().storageState({ indexedDB: true }))).not.toContain("fees");
  });

  test("shows progress, and is stopped by Cancel or by a later file", async () => {
    const largeCsv = `item,amount\n${"a,1.5\n".repeat(2_000_000)}`;
    const countImportWorkers = () => page.workers().filter((worker) => worker.url().includes("files.worker")).length;
    await openFile("large.csv", largeCsv);
    await page.getByRole("progressbar").waitFor();
    await getButton(page, "Cancel").click();
    await page.getByRole("progressbar").waitFor({ state: "detached" });
    await openFile("large.csv", largeCsv);
    await openFile("small.csv", "item,amount\na,1\n");
    await waitForDataset("small.csv");
    await expect.poll(countImportWorkers, { timeout: 30_000 }).toBe(0);
    expect(await page.getByText("large.csv").count()).toBe(0);
  });
});

describe("the picker", () => {
  const text = formatQueryReply(COUNT);
  const output = [{ type: "message", content: [{ type: "output_text", text }] }];

  test.each([
    {
      provider: "openai",
      paths: ["https://api.openai.com/v1/models", "https://api.openai.com/v1/responses"],
      headers: { authorization: "Bearer sk-private" },
      effort: { reasoning: { effort: "high" } },
      event: { type: "response.completed", response: { output } },
    },
    {
      provider: "anthropic",
      paths: ["https://api.anthropic.com/v1/models", "https://api.anthropic.com/v1/messages"],
      headers: { "x-api-key": "sk-private", "anthropic-dangerous-direct-browser-access": "true" },
      effort: { output_config: { effort: "high" } },
      event: { type: "message", content: [{ type: "text", text }], stop_reason: "end_turn" },
    },
  ])(
    "sends a key only to $provider, and stores it only in the tab",
    async ({ provider, paths, headers, effort, event }) => {
      // The page's `fetch` is mocked, so no request leaves the browser.
      await page.evaluate((event) => {
        const [realFetch, calls] = [fetch, []];
        const scripted = async (...args) => {
          const request = new Request(...args);
          if (request.url.startsWith(location.origin)) return realFetch(request);
          calls.push({ url: request.url, headers: Object.fromEntries(request.headers), body: await request.text() });
          if (request.method === "GET") return Response.json({ data: [{ id: "listed" }] });
          return new Response(`data: ${JSON.stringify(event)}\n\n`, {
            headers: { "content-type": "text/event-stream" },
          });
        };
        Object.assign(window, { calls, fetch: scripted });
      }, event);
      const key = page.getByLabel("API key");
      await getButton(page, "Choose a model").click();
      await page.getByLabel("Provider").selectOption(provider);
      await key.fill("sk-private");
      await page.getByRole("combobox", { name: "Model" }).fill("listed");
      await page.locator("datalist option[value=listed]").waitFor({ state: "attached" });
      await page.getByLabel("Effort").selectOption("high");
      await getButton(page, "Use this model").click();
      await askQuestion(page, "How many customers are there?");
      expect(await getRows(page)).toEqual([["120"]]);
      const calls = await page.evaluate("calls");
      expect(calls).toMatchObject(paths.map((url) => ({ url, headers })));
      expect(JSON.parse(calls[1].body)).toMatchObject({ model: "listed", ...effort });

      const persistedState = JSON.stringify(await page.context().storageState({ indexedDB: true }));
      expect(persistedState).toContain("How many customers are there?");
      expect(persistedState).not.toContain("sk-private");
      await page.reload();
      await getButton(page, "Model: listed · high").click();
      expect(await key.inputValue()).toBe("sk-private");
      await page.getByLabel("Provider").selectOption("compatible");
      expect(await key.inputValue()).toBe("");
      await key.fill("sk-local");
      await page.getByLabel("Base URL").fill(model.baseUrl);
      expect(await key.inputValue()).toBe("");
    },
  );
});

describe("with a model", () => {
  beforeEach(() => chooseModel(page, model.baseUrl, "sk-test"));

  test("shows its thinking, then the answer, and what was sent", async () => {
    setReplies({
      thinking: "Group the products.",
      delayMs: 1500,
      text: formatQueryReply(BY_CATEGORY, "Counts each category."),
    });
    await page.evaluate(() => addEventListener("answer", ({ detail }) => Object.assign(window, { detail })));
    await sendQuestion(page, "How many products are in each category?");
    await expectTurnText(page, "Translating with scribe…");
    await expectTurnText(page, "Group the products.");
    await expectTurnText(page, "6 rows in");
    await expectTurnText(page, "thought for");
    await expectTurnText(page, "Counts each category.");
    expect((await getRows(page))[0]).toEqual(["Accessories", "5"]);
    await page.getByRole("img", { name: "A bar chart of products by category" }).locator("canvas").waitFor();
    expect(await page.evaluate("detail")).toMatchObject({
      query: BY_CATEGORY,
      rows: { length: 6 },
      answer: { cached: false },
    });

    const [{ headers, body }] = model.requests;
    expect([headers.authorization, body.reasoning_effort]).toEqual(["Bearer sk-test", "low"]);
    await getButton(page, "What was sent").click();
    expect((await page.locator(".messages pre").allTextContents()).slice(0, -1)).toEqual(
      body.messages.map(({ content }) => content),
    );
    await getButton(page, "Copy").click();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(BY_CATEGORY);
    await expectAccessible(page);
    await page.setViewportSize({ width: 320, height: 640 });
    await expectAccessible(page);
  });

  test("answers a suggested question with the sample's view and metric", async () => {
    setReplies(
      formatQueryReply(
        "SELECT country, average_order_value() FROM sales JOIN customers c ON c.id = customer_id GROUP BY 1",
      ),
    );
    await getButton(page, "What is the average order value in each country?").click();
    expect((await getRows(page)).length).toBeGreaterThan(1);
    await expectTurnText(page, "Definitions used: sales, average_order_value");
    await expectAccessible(page);
  });

  test("shows a rejection, its repair and a fix", async () => {
    setReplies(
      formatQueryReply("SELECT count(*) FROM clients"),
      formatQueryReply("SELECT DISTINCT country FROM customers WHERE city = 'paris'"),
    );
    await askQuestion(page, "Which country is paris in?");
    expect(await page.getByRole("list", { name: "Steps" }).innerText()).toMatch(
      /Rejected: .*clients.*for a repair.*stored spelling.*1 row in/s,
    );
    expect(await getRows(page)).toEqual([["France"]]);
  });

  test("offers stored values for a literal that matches none", async () => {
    setReplies(formatQueryReply("SELECT DISTINCT country FROM customers WHERE city = 'Pariss'"));
    await askQuestion(page, "Which country is Pariss in?");
    await expectAccessible(page);
    await page.getByRole("checkbox", { name: "Paris", exact: true }).check();
    await getButton(page, "Answer").click();
    expect([await getRows(page), model.requests.length]).toEqual([[["France"]], 1]);
  });

  test("answers from the cache after a reload, until it is asked again or rated badly", async () => {
    setReplies(formatQueryReply(COUNT), formatQueryReply("SELECT count(*) FROM orders"), formatQueryReply(COUNT));
    await askQuestion(page, "How many are there?");
    await page.reload();
    await getButton(page, "History").click();
    await expectAccessible(page);
    await page.getByRole("button", { name: "How many are there?" }).click();
    expect(await getRows(page)).toEqual([["120"]]);
    await getButton(page, "New").click();
    await askQuestion(page, "How many are there?");
    await expectTurnText(page, "Used cached query, no API call");
    expect([await getRows(page), model.requests.length]).toEqual([[["120"]], 1]);

    await getButton(page, "Ask again").click();
    await expectTurnText(page, "900");
    expect(model.requests[1].prompt).not.toContain(COUNT);
    await getButton(page, "Bad answer").click();
    await page.getByRole("button", { name: "Bad answer", pressed: true }).waitFor();
    await getButton(page, "New").click();
    await askQuestion(page, "How many are there?");
    expect(model.requests).toHaveLength(3);
  });

  test("reports why there is no query, and what a failure was", async () => {
    setReplies("DECLINE unanswerable: Nothing here records the weather.", { status: 401, text: "Bad key" });
    await askQuestion(page, "Will it rain?");
    await expectTurnText(page, "No query for this");
    await expectTurnText(page, "Nothing here records the weather.");
    await askQuestion(page, "Are you sure?");
    expect(await page.getByRole("alert").innerText()).toContain("key");
    await expectAccessible(page);
  });

  test("pages, sorts and narrows a capped answer", async () => {
    setReplies(
      formatQueryReply("SELECT id, total FROM orders ORDER BY id"),
      formatQueryReply("SELECT id FROM orders LIMIT 25", "Leaves out the rest."),
    );
    await askQuestion(page, "List the orders");
    await expectTurnText(page, "Capped at 500 rows");
    await getButton(page, "Next page").click();
    await expectTurnText(page, "11–20 of 500 rows");
    expect((await getRows(page))[0][0]).toBe("11");
    await getButton(page, "id").dblclick();
    await page.locator("[aria-sort=descending]").waitFor();
    expect((await getRows(page))[0][0]).toBe("500");
    await getButton(page, "Narrow").click();
    await expectTurnText(page, "1–10 of 25 rows");
    await expectTurnText(page, "Leaves out the rest.");
  });

  test("holds a query for review, and builds a follow-up on its edited form", async () => {
    setReplies(formatQueryReply(COUNT, "Counts everyone."), formatQueryReply(COUNT));
    await page.getByLabel("Review queries").check();
    await askQuestion(page, "How many customers are there?");
    const editor = page.getByRole("textbox", { name: "Query" });
    expect([await editor.inputValue(), await page.getByRole("table").count()]).toEqual([COUNT, 0]);
    await editor.fill(`${COUNT} WHERE id <= 7`);
    await getButton(page, "Run").click();
    expect(await getRows(page)).toEqual([["7"]]);
    expect(await getLastTurn(page).innerText()).not.toContain("Counts everyone.");
    await askQuestion(page, "And all of them?");
    expect(model.requests[1].prompt).toContain("id <= 7");

    await page.reload();
    await getButton(page, "History").click();
    await page.getByRole("button", { name: "And all of them?" }).click();
    await expectTurnText(page, "And all of them?");
    expect(await page.getByRole("article").first().innerText()).toContain("id <= 7");
  });

  test("saves, runs and deletes a skill", async () => {
    setReplies(formatQueryReply(COUNT), formatQueryReply("SELECT DISTINCT country FROM customers WHERE city = 'Lyon'"));
    await askQuestion(page, "Where is Paris?");
    await getButton(page, "Save as skill").click();
    await page.getByLabel("Name", { exact: true }).fill("Locate");
    await page.locator(".skill-form").getByLabel("Question").fill("Where is {city}?");
    await page.getByLabel("Always run this query").check();
    await getButton(page, "Save skill").click();
    await expectTurnText(page, "the same answer for any {city}");
    await page.getByLabel("Always run this query").uncheck();
    await getButton(page, "Save skill").click();
    await getButton(page, "Saved").waitFor();
    await getButton(page, "Skills").click();
    await page.getByLabel("city").fill("Lyon");
    await expectAccessible(page);
    await getButton(page, "Run").click();
    await expectTurnText(page, "France");
    expect(model.requests[1].last).toContain("Where is Lyon?");
    setReplies(formatQueryReply(COUNT));
    await getButton(page, "Ask again").click();
    await expectTurnText(page, "120");
    await getButton(page, "Skills").click();
    page.once("dialog", (dialog) => dialog.accept());
    await getButton(page, "Delete").click();
    await page.getByText("Save an answer as a skill").waitFor();
  });

  test("is operable with only the keyboard", async () => {
    const tabTo = async (target, key = "Shift+Tab") => {
      const focused = () => target.evaluate((element) => element.matches(":focus"));
      for (let presses = 0; presses < 40 && !(await focused()); presses++) await page.keyboard.press(key);
      expect(await focused()).toBe(true);
    };
    setReplies({ thinking: "Hmm", delayMs: 60_000 }, formatQueryReply(BY_CATEGORY));
    await tabTo(page.getByRole("textbox", { name: "Question" }), "Tab");
    await page.keyboard.type("Products by category\n");
    await expectTurnText(page, "Hmm");
    await page.keyboard.press("Escape");
    await expectTurnText(page, "Cancelled");
    await expect.poll(() => model.requests[0].aborted).toBe(true);
    await tabTo(getButton(page, "Ask again"));
    await page.keyboard.press("Enter");
    await expectTurnText(page, "6 rows in");
    await tabTo(getButton(page, "products"));
    await page.keyboard.press("Space");
    expect((await getRows(page)).at(-1)).toEqual(["Tea", "6"]);
    await tabTo(getButton(page, "Edit"));
    await page.keyboard.press("Enter");
    await page.keyboard.press("Control+End");
    await page.keyboard.type(" LIMIT 2");
    await page.keyboard.press("Control+Enter");
    await expectTurnText(page, "2 rows in");
    await page.locator(".composer textarea:focus").waitFor();
  });

  test("reads the user's file, sends none of its values, and keeps them text", async () => {
    const markup = "<img src=x onerror=document.title='run'>";
    await openFile(
      "Sales.csv",
      `\uFEFFUmsatz;;\r\nitem;price;day\r\n${markup};1.234,50;01/02/2024\r\n=1+2;7,25;03/04/2024\r\n`,
    );
    await getButton(page, "1 February 2024").click();
    await page.getByText("Left out what stands above the table: “Umsatz”").waitFor();
    await page.getByRole("heading", { name: "Ask about Sales.csv" }).waitFor();
    setReplies({ thinking: markup, text: formatQueryReply("SELECT * FROM sales", `Lists ${markup}`) });
    await askQuestion(page, "List the sales");
    expect(await getRows(page)).toEqual([
      [markup, "1,234.50", "2024-02-01"],
      ["=1+2", "7.25", "2024-04-03"],
    ]);
    expect(await getLastTurn(page).locator("img").count()).toBe(0);
    expect(model.requests[0].prompt).not.toMatch(/onerror|1234|Umsatz/);

    const downloadFile = async (name) => {
      const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, name).click()]);
      return readFileSync(await download.path(), "utf8");
    };
    expect(await downloadFile("CSV")).toMatch(/^"?'=1\+2"?,7.25,/m);
    expect(JSON.parse(await downloadFile("JSON"))[1]).toEqual({ item: "=1+2", price: 7.25, day: "2024-04-03" });
    const dataTransfer = await page.evaluateHandle(() => new DataTransfer());
    await dataTransfer.evaluate(({ items }) => items.add(new File([], "empty.csv")));
    await page.getByRole("main").dispatchEvent("drop", { dataTransfer });
    await page.getByText("empty.csv: It is empty.").waitFor();
    await expectAccessible(page);
  });

  test("asks whether a file of only text has a header, and sends none of its values", async () => {
    await openFile("staff.csv", "Secretname,Cook\nBo,Clerk\n");
    await page.getByText("The first row, “Secretname Cook”, could be column names or values.").waitFor();
    await getButton(page, "Values").click();
    await page.getByRole("heading", { name: "Ask about staff.csv" }).waitFor();
    setReplies(formatQueryReply("SELECT column_1 FROM staff"));
    await askQuestion(page, "Who is there?");
    expect(await getRows(page)).toEqual([["Secretname"], ["Bo"]]);
    expect(model.requests[0].prompt).not.toMatch(/Secretname|Cook/);
  });

  test("draws an answer from the sample graph, which loads only when it is chosen", async () => {
    const getLoadedResources = () =>
      page.evaluate(() =>
        performance
          .getEntriesByType("resource")
          .map(({ name }) => name)
          .join(),
      );
    expect(await getLoadedResources()).not.toMatch(/ladybug|draw-/);
    await page.getByRole("button", { name: "Company graph" }).click();
    await page.getByRole("heading", { name: "Ask about the company" }).waitFor({ timeout: 90_000 });
    setReplies(
      formatQueryReply(
        "MATCH (p:Person)<-[w:WORKS_ON]-(j:Project {name: 'Harbor'}) RETURN p, w, j ORDER BY p.name",
        "On Harbor.",
        "cypher",
      ),
    );
    await askQuestion(page, "Who works on Harbor?");
    await expectTurnText(page, "Fixed without the model");
    const canvas = page.getByRole("application", { name: "A graph of 3 nodes and 2 relationships" });
    await canvas.locator("canvas").first().waitFor();
    expect(await getLoadedResources()).toMatch(/ladybug.*draw-graph/);
    await canvas.press("ArrowRight");
    expect(await page.locator(".selection").innerText()).toMatch(/Emeka Okafor.*Engineer.*2021-09-13/s);
    await expectAccessible(page);

    await runQuery(page, "MATCH (j:Project {name: 'Atlas'}) RETURN j");
    const single = page.getByRole("application", { name: "A graph of 1 node" });
    await single.locator("canvas").first().waitFor();
    const { width, height } = await single.boundingBox();
    await single.click({ position: { x: width / 2, y: height / 2 - 8 } });
    await expectTurnText(page, "420000");
  });
});
