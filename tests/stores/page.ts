// Serves a page that has the built package as `querywright`, and a real SQLite as `database`.
import { readFile } from "node:fs/promises";
import { join, normalize } from "node:path";
import { rootDirectory } from "../../scripts/shell.ts";
import { startHttpServer } from "../support/http.ts";

const SETUP = `
  import * as querywright from "/pkg/index.js";
  import loadSqlite from "/tests/node_modules/@sqlite.org/sqlite-wasm/dist/index.mjs";
  import { observe } from "/tests/stores/conformance.js";
  globalThis.sqlite3ApiConfig = { warn() {}, error() {} };
  const db = new (await loadSqlite()).oo1.DB();
  db.exec("CREATE TABLE people (name text); INSERT INTO people VALUES ('ZqMarkAda'), ('ZqMarkBo')");
  export const kit = { querywright, observe, database: querywright.sqlite(db) };`;

export function servePage() {
  return startHttpServer(async ({ url = "/" }, response) => {
    if (url === "/")
      return response.writeHead(200, { "content-type": "text/html" }).end("<!doctype html><title>Stores</title>");
    const body = url === "/kit.js" ? SETUP : await readFile(join(rootDirectory, normalize(url))).catch(() => undefined);
    response
      .writeHead(body ? 200 : 404, { "content-type": url.endsWith(".wasm") ? "application/wasm" : "text/javascript" })
      .end(body);
  });
}

/** Opens the page, and returns a function that runs code in it with the kit. */
export async function openPage(browser, url) {
  const page = await browser.newPage();
  await page.goto(url);
  // As text, since the test runner rewrites `import()` in a function.
  return (callback, argument = null) =>
    page.evaluate(`import("/kit.js").then(({ kit }) => (${callback})(kit, ${JSON.stringify(argument)}))`);
}
