// The packed package answers a question in each runtime and under each bundler, with no configuration.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import loadSqlite from "@sqlite.org/sqlite-wasm";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { buildShopSql } from "../../samples/shop.ts";
import { findOnPath, rootDirectory } from "../../scripts/shell.ts";
import { installAptPackages, installCondaEnvironment } from "../../scripts/tools.ts";
import { launchChromium } from "../support/browser.ts";
import { startHttpServer } from "../support/http.ts";
import { installProject } from "../support/installed.ts";
import { formatQueryReply, startModelServer } from "../support/model.ts";

const EXPECTED_OUTPUT = JSON.stringify({ table: "顧客\n----\n120 \n", readOnly: [true, false] });
const CONTENT_TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
};
const LONG_TIMEOUT = { timeout: 600_000 };

let project: Awaited<ReturnType<typeof installProject>>;
let chromium: Awaited<ReturnType<typeof launchChromium>>;
let site: string;

async function serveShop() {
  const db = new (await loadSqlite()).oo1.DB().exec(buildShopSql());
  return startHttpServer(async (request, response) => {
    const { text, params } = await json(request);
    const columnNames = [];
    const bind = Object.keys(params ?? {}).length > 0 ? params : undefined;
    const rows = db.exec(text, { bind, columnNames, returnValue: "resultRows" });
    response.writeHead(200, { "access-control-allow-origin": "*" }).end(JSON.stringify({ columns: columnNames, rows }));
  });
}

function serveDirectory(directory: string) {
  return startHttpServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const body = await readFile(join(directory, pathname)).catch(() => undefined);
    response
      .writeHead(body ? 200 : 404, { "content-type": CONTENT_TYPES[extname(pathname)] ?? "text/plain" })
      .end(body);
  });
}

beforeAll(async () => {
  project = await installProject(fileURLToPath(new URL("consumer", import.meta.url)));
  chromium = await launchChromium();
  const model = await startModelServer(() => formatQueryReply('SELECT count(*) AS "顧客" FROM customers'));
  const [database, files] = await Promise.all([serveShop(), serveDirectory(project.directory)]);
  site = files.url;
  const services = { modelUrl: model.baseUrl, databaseUrl: database.url, shop: buildShopSql() };
  const exported = Object.entries(services).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
  project.write("services.js", exported.join("\n"));
  return () => Promise.all([model.close(), database.close(), files.close()]);
});

afterAll(() => Promise.all([chromium?.close(), project?.remove()]));

/** The text of a page's `count` outputs. An error in the page fails at once. */
async function readOutputs(url: string, count = 1): Promise<string[]> {
  const page = await chromium.newPage();
  const failed = new Promise<never>((_, reject) => page.on("pageerror", reject));
  await page.goto(url, { waitUntil: "commit" });
  await Promise.race([
    failed,
    page
      .locator("body > output")
      .nth(count - 1)
      .waitFor({ timeout: 90_000 }),
  ]);
  const texts = await page.locator("body > output").allTextContents();
  await page.close();
  return texts;
}

function writePage(script: string): string {
  project.write(`${script}.html`, `<!doctype html><body><script type="module" src="/${script}"></script>`);
  return `${site}/${script}.html`;
}

describe("runtimes", LONG_TIMEOUT, () => {
  test("Node, on SQLite", async () => {
    const script = 'console.log(await (await import("./on-sqlite.js")).askSqlite())';
    expect(await project.run("node", "--input-type=module", "--eval", script)).toBe(`${EXPECTED_OUTPUT}\n`);
  });

  test("Deno", async () => {
    expect(await project.run("deno", "run", "--allow-net=127.0.0.1", "print.js")).toBe(`${EXPECTED_OUTPUT}\n`);
  });

  test("Bun", async () => {
    await project.run("npm", "explore", "bun", "--", "node", "install.js");
    expect(await project.run("bun", "print.js")).toBe(`${EXPECTED_OUTPUT}\n`);
  });

  test("workerd, on D1, under wrangler", async () => {
    project.write("shop.sql", buildShopSql().replace(/^(BEGIN|COMMIT);$/gm, ""));
    await project.run("wrangler", "d1", "execute", "DB", "--local", "--file", "shop.sql");
    const worker = await project.serve("wrangler", "dev", "--port", "0", "--inspector-port", "0");
    expect(await (await fetch(worker.url)).text()).toBe(EXPECTED_OUTPUT);
    await worker.stop();
  });

  test("Chromium, from a plain script, on SQLite", async () => {
    expect(await readOutputs(`${site}/plain.html`)).toEqual([EXPECTED_OUTPUT]);
  });

  test("Firefox, from a plain script, on SQLite", async () => {
    const find = () => process.env.FIREFOX ?? findOnPath("firefox-esr") ?? findOnPath("firefox");
    const fromConda = () => installCondaEnvironment("firefox", ["firefox"])?.concat("/firefox");
    const executablePath = find() ?? (installAptPackages(["firefox-esr"]) ? find() : fromConda());
    if (!executablePath) throw new Error("No Firefox was found. Install one, or set FIREFOX to its path.");
    const puppeteer = createRequire(join(project.directory, "package.json"))("puppeteer-core");
    const firefox = await puppeteer.launch({ browser: "firefox", executablePath, timeout: 120_000 });
    try {
      const page = await firefox.newPage();
      await page.goto(`${site}/plain.html`, { timeout: 90_000 });
      const output = await page.waitForSelector("body > output", { timeout: 90_000 });
      expect(await output.evaluate((element) => element.textContent)).toBe(EXPECTED_OUTPUT);
    } finally {
      await firefox.close();
    }
  });
});

describe("bundlers", LONG_TIMEOUT, () => {
  test("Vite's development server, in a page and a Web Worker", async () => {
    const vite = await project.serve("vite", "--host", "127.0.0.1", "--port", "0");
    expect(await readOutputs(vite.url, 2)).toEqual([EXPECTED_OUTPUT, EXPECTED_OUTPUT]);
    await vite.stop();
  });

  test("Vite's build, in a page and a Web Worker", async () => {
    await project.run("vite", "build", "--base", "./", "--outDir", "vite");
    expect(await readOutputs(`${site}/vite/index.html`, 2)).toEqual([EXPECTED_OUTPUT, EXPECTED_OUTPUT]);
  });

  test("webpack", async () => {
    await project.run("webpack", "./web/page.js", "--mode", "production", "--output-path", "webpack");
    project.write("webpack.html", '<!doctype html><body><script src="/webpack/main.js"></script>');
    expect(await readOutputs(`${site}/webpack.html`)).toEqual([EXPECTED_OUTPUT]);
  });

  test("esbuild, for a page", async () => {
    await project.run("esbuild", "web/page.js", "--bundle", "--outfile=esbuild-page.js");
    expect(await readOutputs(writePage("esbuild-page.js"))).toEqual([EXPECTED_OUTPUT]);
  });

  test("esbuild, for Node", async () => {
    await project.run(
      "esbuild",
      "print.js",
      "--bundle",
      "--platform=node",
      "--format=esm",
      "--outfile=esbuild-node.js",
    );
    expect(await project.run("node", "esbuild-node.js")).toBe(`${EXPECTED_OUTPUT}\n`);
  });

  test("Next.js, in a route handler and a client page", async () => {
    await project.run("next", "build");
    const next = await project.serve("next", "start", "--hostname", "127.0.0.1", "--port", "0");
    expect(await (await fetch(`${next.url}/api`, { method: "POST" })).text()).toBe(EXPECTED_OUTPUT);
    expect(await readOutputs(next.url)).toEqual([EXPECTED_OUTPUT]);
    await next.stop();
  });
});

describe("the package itself", LONG_TIMEOUT, () => {
  test("has a command that opens a SQLite file with no driver installed", async () => {
    project.write("empty.db", "");
    expect(await project.run("querywright", "check", "empty.db", "SELECT 1")).toBe("ok\n");
  });

  test("has types that need nothing else installed", async () => {
    const tsc = join(rootDirectory, "node_modules", ".bin", "tsc");
    const settings = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2023", "--types", ""];
    expect(await project.run(tsc, "typed.ts", ...settings)).toBe("");
  });

  test("passes publint", async () => {
    expect(await project.run("publint", "run", project.tarball, "--strict")).toContain("All good");
  });

  test("passes attw, as an ES module", async () => {
    const assets = ["--exclude-entrypoints", "querywright.wasm", "graph.wasm"];
    const report = await project.run(
      "attw",
      project.tarball,
      "--profile",
      "esm-only",
      "--no-definitely-typed",
      ...assets,
    );
    expect(report).toContain("querywright/panel");
  });
});
