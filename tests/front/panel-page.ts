// Serves a page that embeds the built panel, connected to `handler` on a real database and a scripted model.
import { readFile } from "node:fs/promises";
import { join, normalize } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Page } from "playwright-core";
import { handler, open, openai } from "querywright";
import { afterAll, afterEach, beforeEach, expect } from "vitest";
import { buildShopSql } from "../../samples/shop.ts";
import { rootDirectory } from "../../scripts/shell.ts";
import { createDatabase } from "../core/support.ts";
import { launchChromium } from "../support/browser.ts";
import { startHttpServer } from "../support/http.ts";
import { startModelServer } from "../support/model.ts";
import { collectPageErrors } from "./page.ts";

export const PANEL_BODY = `<querywright-panel style="height: 100dvh"></querywright-panel>
  <script type="module">
    import { connect } from "/pkg/index.js";
    import "/pkg/panel/index.js";
    window.panel = document.querySelector("querywright-panel");
    panel.source = connect("/api");
  </script>`;

const createHtml = (
  body: string,
) => `<!doctype html><html lang="en" style="color-scheme: light dark"><meta charset="utf-8">
  <meta name="viewport" content="width=device-width"><title>Embedded</title><link rel="icon" href="data:,">
  <body style="margin: 0"><main><h1 style="position: absolute; left: -999px">Shop</h1>${body}</main>`;

/** Registers the hooks that give each test a new page and a new instance. `scripts` holds modules by path. */
export async function setUpEmbeddedPage(body: string, scripts: Record<string, string> = {}) {
  const { db, adapter, queries } = createDatabase(buildShopSql());
  const [model, browser] = await Promise.all([startModelServer(() => ""), launchChromium()]);
  const handleRequest = handler(() => fixture.refusal?.clone() ?? fixture.qw, { onError() {} });
  const server = await startHttpServer(async (incoming, response) => {
    const { url = "/", method, headers } = incoming;
    if (url === "/") return response.writeHead(200, { "content-type": "text/html" }).end(createHtml(body));
    if (url !== "/api") {
      const script = scripts[url] ?? (await readFile(join(rootDirectory, normalize(url))).catch(() => undefined));
      return response.writeHead(script ? 200 : 404, { "content-type": "text/javascript" }).end(script);
    }
    const reply = await handleRequest(new Request(server.url + url, { method, headers, body: await buffer(incoming) }));
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    // A disconnect cancels the body, which cancels the call.
    await pipeline(Readable.fromWeb(reply.body ?? new Blob().stream()), response).catch(() => {});
  });
  const fixture = {
    db,
    adapter,
    queries,
    model,
    url: server.url,
    page: undefined as Page,
    qw: undefined,
    /** A Response with which the server refuses each request. */
    refusal: undefined,
    pageErrors: [] as string[],
    async openInstance(options = {}) {
      fixture.qw = await open({
        database: adapter,
        model: openai({ model: "scribe", baseUrl: model.baseUrl }),
        ...options,
      });
    },
    setReplies(...replies) {
      model.requests.length = 0;
      model.script = (_, index) => replies[index];
    },
  };

  beforeEach(async () => {
    await fixture.openInstance();
    fixture.refusal = undefined;
    fixture.page = await browser.newPage({ locale: "en-US", timezoneId: "Asia/Tokyo" });
    fixture.page.setDefaultTimeout(30_000);
    fixture.pageErrors = collectPageErrors(fixture.page, [server.url, model.baseUrl]);
    await fixture.page.goto(server.url);
  });
  afterEach(async () => {
    await fixture.page.close();
    expect(fixture.pageErrors).toEqual([]);
  });
  afterAll(() => Promise.all([browser.close(), model.close(), server.close()]));
  return fixture;
}
