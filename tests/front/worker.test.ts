// The panel in a plain page with no bundler, on the example Worker.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SignJWT } from "jose";
import { afterAll, expect, test } from "vitest";
import { rootDirectory } from "../../scripts/shell.ts";
import { launchChromium } from "../support/browser.ts";
import { startHttpServer } from "../support/http.ts";
import { formatQueryReply, startModelServer } from "../support/model.ts";
import { startWorker } from "../support/worker.ts";
import { askQuestion, expectAccessible, expectTurnText, getButton, getRows, runQuery, sendQuestion } from "./page.ts";

const PAGE = `<!doctype html><html lang="en"><title>Billing</title><link rel="icon" href="data:,">
  <main><h1>Billing</h1><querywright-panel theme="auto" views="table" conversation="kept"></querywright-panel></main>
  <script type="module">
    import { connect } from "/pkg/index.js";
    import "/pkg/panel/index.js";
    const panel = document.querySelector("querywright-panel");
    window.signIn = (url, token) => { panel.source = connect(url, { headers: { authorization: "Bearer " + token } }); };
  </script>`;
const TOKEN_SECRET = "a secret that only this test uses";
const NAMES = "SELECT name, plan_id * 10 AS seats FROM customers ORDER BY name";

const requestedPaths: string[] = [];
const site = await startHttpServer(({ url = "" }, response) => {
  requestedPaths.push(url);
  if (url === "/") response.setHeader("content-type", "text/html").end(PAGE);
  else response.setHeader("content-type", "text/javascript").end(readFileSync(join(rootDirectory, url)));
});
const model = await startModelServer(() => ({ thinking: "List them.", text: formatQueryReply(NAMES) }));
const example = join(rootDirectory, "examples/worker");
const worker = await startWorker(
  { file: join(example, "src/index.ts") },
  {
    d1Databases: ["DB"],
    durableObjects: { RECORDS: { className: "TenantRecords", useSQLite: true } },
    bindings: { MODEL: "scribe", MODEL_BASE_URL: model.baseUrl, TOKEN_SECRET, ALLOWED_ORIGINS: site.url },
  },
);
const db = await worker.getD1Database("DB");
for (const migration of ["0001_schema.sql", "0002_sample_rows.sql"])
  await db.prepare(readFileSync(join(example, "migrations", migration), "utf8").trim()).run();
const browser = await launchChromium();
const page = await browser.newPage();
await page.goto(site.url);

afterAll(() => Promise.all([browser.close(), worker.dispose(), model.close(), site.close()]));

async function signIn(tenant, secret = TOKEN_SECRET) {
  const claims = new SignJWT({ tenant, sub: "ann" }).setProtectedHeader({ alg: "HS256" }).setExpirationTime("1h");
  const token = await claims.sign(new TextEncoder().encode(secret));
  await page.evaluate(`signIn("${await worker.ready}", "${token}")`);
}

const getNames = async () => (await getRows(page)).map(([name]) => name);

test("shows a tenant its own rows, and no prompt, without loading any wasm", async () => {
  await signIn("acme");
  await askQuestion(page, "Who are my customers?");
  await expectTurnText(page, "thought for");
  expect(await getNames()).toEqual(["Alder Bakery", "Birch Cycles", "Cedar Print"]);
  await getButton(page, "What was sent").click();
  await expectTurnText(page, "The server does not show its prompts.");
  await getButton(page, "Good answer").click();
  await page.getByRole("button", { name: "Good answer", pressed: true }).waitFor();
  await expectAccessible(page);
  expect(requestedPaths.join()).not.toMatch(/packed|wasm|draw-/);
});

test("has the server check and run an edited query", async () => {
  await getButton(page, "Edit").click();
  await page.getByRole("textbox", { name: "Query" }).fill("SELECT password_hash FROM customers");
  await expectTurnText(page, "has no column password_hash");
  await page.getByRole("textbox", { name: "Query" }).fill("SELECT count(*) FROM customers");
  await getButton(page, "Run").click();
  await expectTurnText(page, "You edited the query");
  expect(await getRows(page)).toEqual([["3"]]);
});

test("clears the thread for another tenant, and restores each one's conversation", async () => {
  await signIn("globex");
  await page.getByRole("heading", { name: "What would you like to know?" }).waitFor();
  await runQuery(page, NAMES);
  expect(await getNames()).toEqual(["Delta Dental", "Echo Audio"]);
  await signIn("acme");
  await expectTurnText(page, "Who are my customers?");
  await expectTurnText(page, "SELECT count(*) FROM customers");
});

test("cancels a question, and shows a refusal", async () => {
  model.script = () => ({ thinking: "Slowly", delayMs: 60_000 });
  await sendQuestion(page, "And their invoices?");
  await expectTurnText(page, "Translating with");
  await getButton(page, "Cancel").click();
  await expectTurnText(page, "Cancelled");
  await signIn("acme", "another secret, which is not the Worker's");
  await page.getByRole("alert").filter({ hasText: "You are not signed in" }).waitFor();
  await page.getByText("Technical details").click();
  await page.getByText("Sign in again.").waitFor();
});
