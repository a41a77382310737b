// Drives the panel as its user would.
import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";

export const getButton = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last();

export const getLastTurn = (page: Page) => page.getByRole("article").last();

/** Waits until the last exchange contains `text`. A failure reports the actual text. */
export const expectTurnText = (page: Page, text: string) =>
  expect.poll(() => getLastTurn(page).innerText(), { timeout: 30_000 }).toContain(text);

export const waitUntilIdle = (page: Page) => getLastTurn(page).and(page.locator("[aria-busy=false]")).waitFor();

/** Sends a question, and does not wait for its answer. */
export async function sendQuestion(page: Page, question: string) {
  await page.getByRole("button", { name: "Ask", exact: true, disabled: false }).waitFor();
  await page.getByRole("textbox", { name: "Question" }).last().fill(question);
  await page.keyboard.press("Enter");
}

export async function askQuestion(page: Page, question: string) {
  await sendQuestion(page, question);
  await waitUntilIdle(page);
}

export async function runQuery(page: Page, query: string) {
  await getButton(page, "Write a query").click();
  await page.getByRole("textbox", { name: "Query" }).fill(query);
  await getButton(page, "Run").click();
}

export async function getRows(page: Page) {
  await getLastTurn(page).getByRole("table").waitFor();
  const texts = await getLastTurn(page).locator("tbody tr").allInnerTexts();
  return texts.map((row) => row.split("\t"));
}

export async function chooseModel(page: Page, baseUrl: string, key: string) {
  await getButton(page, "Choose a model").click();
  await page.getByLabel("Provider").selectOption("compatible");
  await page.getByLabel("Base URL").fill(baseUrl);
  await page.getByLabel("API key").fill(key);
  await page.getByRole("combobox", { name: "Model" }).fill("acme/scribe-2025-01-31");
  await page.getByLabel("Effort").selectOption("low");
  await getButton(page, "Use this model").click();
}

/** Checks the page with axe in light and dark, and that nothing is wider than the window. */
export async function expectAccessible(page: Page) {
  await page.evaluate(`window.axe || (() => { ${axe.source} })()`);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false })");
    const violationMessages = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect(violationMessages).toEqual([]);
  }
  const getOverflow = (element: Element) => element.scrollWidth - element.clientWidth;
  for (const selector of ["html", "querywright-panel", ".thread"])
    expect(await page.locator(selector).evaluate(getOverflow)).toBe(0);
}

/** Collects uncaught page errors, and the URL of each request outside `origins`. */
export function collectPageErrors(page: Page, origins: string[]) {
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(String(error)));
  page.on("request", (request) => {
    const { protocol, origin } = new URL(request.url());
    if (protocol.startsWith("http") && !origins.some((allowed) => allowed.startsWith(origin)))
      errors.push(request.url());
  });
  return errors;
}
