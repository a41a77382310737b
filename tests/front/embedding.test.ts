// The properties with which an application adapts the panel.
import { expect, test } from "vitest";
import { formatQueryReply } from "../support/model.ts";
import { askQuestion, expectAccessible, expectTurnText, getButton, getRows, runQuery } from "./page.ts";
import { PANEL_BODY, setUpEmbeddedPage } from "./panel-page.ts";

const fixture = await setUpEmbeddedPage(PANEL_BODY);
const setAttributes = (attributes) =>
  fixture.page.locator("querywright-panel").evaluate((panel, attributes) => {
    for (const [name, value] of Object.entries(attributes)) panel.setAttribute(name, value);
  }, attributes);
const getPanelText = () => fixture.page.evaluate("panel.shadowRoot.querySelector('.thread').textContent");
const countButtons = (name) => fixture.page.getByRole("button", { name }).count();

test("hide-query leaves no query text in the panel", async () => {
  const { page, setReplies } = fixture;
  await setAttributes({ "hide-query": "" });
  setReplies(formatQueryReply("SELECT count(*) FROM clients"), formatQueryReply("SELECT count(*) AS n FROM customers"));
  await askQuestion(page, "How many are there?");
  expect(await getRows(page)).toEqual([["120"]]);
  expect(await getPanelText()).not.toMatch(/SELECT|clients|customers/);
  expect([
    await countButtons(/Edit|Copy|Write a query|What was sent/),
    await page.getByRole("checkbox").count(),
  ]).toEqual([0, 0]);
  await expect(page.evaluate("panel.edit()")).rejects.toThrow("hideQuery");
  await expectAccessible(page);
});

test("hide-editor shows a query for review, and runs it unchanged", async () => {
  const { page, setReplies } = fixture;
  await setAttributes({ "hide-editor": "", review: "" });
  setReplies(formatQueryReply("SELECT count(*) AS n FROM customers"));
  await askQuestion(page, "How many are there?");
  await expectTurnText(page, "FROM customers");
  expect([await countButtons(/Edit|Write a query/), await page.getByRole("table").count()]).toEqual([0, 0]);
  await getButton(page, "Run").click();
  expect(await getRows(page)).toEqual([["120"]]);
});

test("formatCell, locale and time-zone format the cells", async () => {
  const { page } = fixture;
  const getCells = async () => (await getRows(page))[0].map((text) => text.replace(/\s/g, " "));
  await runQuery(
    page,
    "SELECT 1234.5 AS price, 1234.5 AS weight, '2026-03-08T20:30:00Z' AS sent, '2026-03-08 20:30:00' AS naive",
  );
  expect(await getCells()).toEqual(["1,234.5", "1,234.5", "2026-03-08T20:30:00Z", "2026-03-08 20:30:00"]);
  await setAttributes({ "time-zone": "local" });
  await page.evaluate(
    "panel.formatCell = (value, { column }) => column === 'price' ? '<b>$' + value.toFixed(2) : undefined; 0",
  );
  expect(await getCells()).toEqual(["<b>$1234.50", "1,234.5", "Mar 9, 2026, 5:30:00 AM GMT+9", "2026-03-08 20:30:00"]);
  await setAttributes({ "time-zone": "Europe/Berlin", locale: "de-DE" });
  expect((await getCells()).slice(1, 3)).toEqual(["1.234,5", "08.03.2026, 21:30:00 MEZ"]);

  await setAttributes({ "time-zone": "Mars/Olympus" });
  expect((await getCells())[2]).toBe("2026-03-08T20:30:00Z");
  await expect.poll(() => fixture.pageErrors).toEqual([expect.stringContaining("Invalid panel property `timeZone`")]);
  fixture.pageErrors.length = 0;
});

test("text replaces every word of the panel's own", async () => {
  const { page, setReplies } = fixture;
  setReplies(formatQueryReply("SELECT id AS é FROM orders", "Ĺ."), { status: 400 });
  await askQuestion(page, "Ĺ?");
  await askQuestion(page, "Ĺ!");
  await getButton(page, "Save as skill").click();
  await page.evaluate(`import("/pkg/panel/index.js").then(({ defaultText }) => {
    const text = Object.fromEntries(Object.keys(defaultText).map((key) => [key, "§"]));
    panel.locale = "pl";
    panel.text = { ...text, stepRows: { few: "{count} ż", many: "{count} ź", other: "{count} ž" } };
  })`);
  const text = await page.evaluate(`[...panel.shadowRoot.querySelectorAll("*:not(style, pre, pre *)")]
    .flatMap((element) => [...["aria-label", "title", "placeholder"].map((name) => element.getAttribute(name)),
      ...[...element.childNodes].filter(({ nodeType }) => nodeType === 3).map(({ data }) => data)]).join(" ")`);
  expect(text.match(/[a-z]+/gi)).toEqual(["SQL"]);
  expect(text).toContain("500 ź");
});
