// The built extension, loaded in Chromium, with its side panel's page driven as a tab.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { launchProfile } from "../support/browser.ts";
import { startHttpServer } from "../support/http.ts";
import { formatQueryReply, startModelServer } from "../support/model.ts";
import { buildViteProject } from "./build.ts";
import {
  askQuestion,
  chooseModel,
  collectPageErrors,
  expectAccessible,
  getButton,
  getLastTurn,
  getRows,
  runQuery,
} from "./page.ts";

const PAGES = {
  "/cities": `<html lang="de"><title>Städte</title><h2>Cities</h2>
    <table>
      <tr><th rowspan="2">Country</th><th rowspan="2">City</th><th colspan="2">People</th></tr>
      <tr><th>2010</th><th>2020</th></tr>
      <tr><td rowspan="2">Chile</td><td>Arica<sup>[1]</sup></td><td>1.200</td><td>1.500</td></tr>
      <tr><td>Talca</td><td>900</td><td><span hidden>000</span>2.000</td></tr>
      <tr hidden><td>Nowhere</td><td>Hidden</td><td>1</td><td>1</td></tr>
      <tr><td>Peru</td><td>Cusco</td><td>n/a</td><td>4.000</td></tr>
      <tfoot><tr><td colspan="2">All</td><td>2.100</td><td>7.500</td></tr></tfoot>
    </table>
    <table><caption>Staff</caption><tr><td>Secretname</td><td>Cook</td></tr><tr><td>Bo</td><td>Clerk</td></tr></table>
    <table aria-label="Prices"><tr><td>Thing</td><td>Cost</td></tr><tr><td>Tea</td><td>2,50 €</td></tr></table>
    <table aria-label="Shifts"><tr><th>Secretlabel</th><td></td></tr><tr><th>Bo</th><td>Late</td></tr></table>
    <div role="grid" aria-label="Stock">
      <div role="row"><span role="columnheader">Item</span></div><div role="row"><span role="gridcell">Tea</span></div>
    </div>`,
  "/farms": `<html lang="en"><title>Farms</title>${[
    "<tr><th colspan=2>Secretland</th><th>4,500</th></tr>",
    '<tr style="font-weight:bold"><td colspan=2>Everywhere</td><td>4,500</td></tr>',
    "<tr><td colspan=3>Northern farms</td></tr>",
  ]
    .map(
      (summaryRow) => `<table aria-label="Farms"><tr><th>Year</th><th>Farm</th><th>Sheep</th></tr>${summaryRow}
      <tr><td rowspan=2>2020</td><td>A</td><td rowspan=2>3,000<sup>[citation needed]</sup></td></tr><tr><td>B</td></tr>
      <tr><td>2021</td><td>C</td><td>1,000†</td></tr><tr><td>2022</td><td>D</td><td>500<sup>2</sup><sup>3</sup></td></tr></table>`,
    )
    .join("")}`,
  "/plain": "<title>Plain</title><p>Only words.</p>",
};

const extension = await buildViteProject("examples/extension");
const profile = mkdtempSync(join(tmpdir(), "querywright-profile-"));
const site = await startHttpServer(({ url }, response) =>
  response.setHeader("content-type", "text/html; charset=utf-8").end(PAGES[url]),
);
const model = await startModelServer(() =>
  formatQueryReply('SELECT Country, sum("People 2020") AS people FROM cities GROUP BY 1 ORDER BY 1'),
);
const browser = await launchProfile(profile, { extension });
const background = browser.serviceWorkers()[0] ?? (await browser.waitForEvent("serviceworker"));
const [tab, panel] = [await browser.newPage(), await browser.newPage()];
const pageErrors = collectPageErrors(panel, [model.baseUrl]);
await panel.setViewportSize({ width: 320, height: 700 });
await panel.goto(new URL("side-panel.html", background.url()).href);

afterAll(async () => {
  await Promise.all([browser.close(), model.close(), site.close()]);
  for (const directory of [extension, profile]) rmSync(directory, { recursive: true });
});

async function loadPage(path) {
  await tab.goto(site.url + path);
  await tab.bringToFront();
  await getButton(panel, "Read this page").click();
}

test("reports when it may not read a page, or finds no tables there", async () => {
  await panel.getByText("This page cannot be read yet").waitFor();
  await loadPage("/plain");
  await panel.getByText("This page has no tables.").waitFor();
  await expectAccessible(panel);
});

test("answers from the page's tables with the user's key, and sends none of their cells", async () => {
  await loadPage("/cities");
  await panel.getByText("5 tables").waitFor();
  await chooseModel(panel, model.baseUrl, "sk-mine");
  await askQuestion(panel, "How many people live in each country?");
  expect(await getRows(panel)).toEqual([
    ["Chile", "3,500"],
    ["Peru", "4,000"],
  ]);
  await panel.getByRole("img", { name: "A bar chart" }).locator("canvas").waitFor();
  const [{ headers, prompt }] = model.requests;
  expect(headers.authorization).toBe("Bearer sk-mine");
  expect(prompt).toMatch(/staff\(column_1 text/);
  expect(prompt).toContain("prices(column_1 text, column_2 real)");
  expect(prompt).toContain("shifts(column_1 text, column_2 text)");
  expect(prompt).toContain("stock(Item text)");
  expect(prompt).not.toMatch(/Chile|Arica|Secret|Thing/);
  await expectAccessible(panel);

  await runQuery(panel, 'SELECT City, "People 2010" FROM cities');
  expect(await getRows(panel)).toEqual([
    ["Arica", "1,200"],
    ["Talca", "900"],
    ["Cusco", "null"],
  ]);
  await panel.reload();
  await panel.getByRole("button", { name: "Model: acme/scribe" }).waitFor();
  expect(pageErrors).toEqual([]);
});

test("counts summary rows and spanned numbers once, and lets the user restore a row", async () => {
  await loadPage("/farms");
  await panel.getByText("3 tables").waitFor();
  const queries = ["farms", "farms_2", "farms_3"].map((table) => `SELECT sum(Sheep), count(Year) FROM ${table}`);
  await runQuery(panel, queries.join(" UNION ALL "));
  expect(await getRows(panel)).toEqual(Array(3).fill(["4,500", "4"]));
  expect(await getLastTurn(panel).getByRole("note").innerText()).toMatch(
    /farms: .*Secretland.*farms_2: .*Everywhere.*farms_3: .*Northern farms/s,
  );
  await panel.getByText("Review names").click();
  await expectAccessible(panel);
  await panel.getByLabel("Leave out row 2").click();
  await expect.poll(() => panel.getByText("totals, “Secretland").count(), { timeout: 30_000 }).toBe(0);
});

test("reads any other site once its toolbar button is clicked there", async () => {
  // This hostname is also loopback, but the manifest has no host permission for it.
  await tab.goto(`${site.url.replace("127.0.0.1", "elsewhere.localhost")}/cities`);
  await tab.bringToFront();
  await getButton(panel, "Read this page").click();
  await panel.getByText("This page cannot be read yet").waitFor();

  const session = await browser.browser().newBrowserCDPSession();
  const { targetInfos } = await session.send("Target.getTargets", { filter: [{ type: "tab" }] });
  const { targetId } = targetInfos.find(({ url }) => url === tab.url());
  await session.send("Extensions.triggerAction", { id: new URL(background.url()).host, targetId });
  await panel.getByText("This page cannot be read yet").waitFor({ state: "detached" });
  await panel.getByText("5 tables").waitFor();
  const getSidePanels = () => background.evaluate("chrome.runtime.getContexts({ contextTypes: ['SIDE_PANEL'] })");
  await expect.poll(getSidePanels, { timeout: 30_000 }).toHaveLength(1);
});
