import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchProfile } from "../support/browser.ts";
import { startModelServer } from "../support/model.ts";
import { expected } from "./conformance.js";
import { openPage, servePage } from "./page.ts";

const profile = mkdtempSync(join(tmpdir(), "querywright-profile-"));
let site, browser, inPage;
async function launchBrowser() {
  browser = await launchProfile(profile);
  inPage = await openPage(browser, site.url);
}
beforeAll(async () => {
  site = await servePage();
  await launchBrowser();
});
afterAll(async () => {
  await Promise.all([browser.close(), site.close()]);
  rmSync(profile, { recursive: true });
});

test.each(["memory", "indexedDb"])("%s conforms in a page", async (name) => {
  expect(
    await inPage(
      ({ querywright, observe, database }, name) => observe(querywright, querywright[name]("conformance"), database),
      name,
    ),
  ).toEqual(expected);
});

test("indexedDb conforms in a Web Worker", async () => {
  const source = `import("${site.url}/kit.js").then(({ kit }) => kit.observe(kit.querywright, kit.querywright.indexedDb("worker"), kit.database)).then(postMessage, (error) => postMessage(String(error)))`;
  const inWorker = (_, source) =>
    new Promise((resolve) => {
      new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), { type: "module" }).onmessage =
        ({ data }) => resolve(data);
    });
  expect(await inPage(inWorker, source)).toEqual(expected);
});

test("concurrent writes from two tabs lose no records", async () => {
  const write = async ({ querywright, database }, tab) => {
    const qw = await querywright.open({ database, namespace: "tabs", model: async () => "SELECT 1", maxTraces: 100 });
    await Promise.all(
      Array.from({ length: 25 }, (_, n) => [
        qw.skills.save(`${tab}${n}`, "Hm"),
        qw.ask(`${tab}${n}`, { conversation: "c" }),
      ]).flat(),
    );
  };
  await Promise.all([inPage(write, "a"), (await openPage(browser, site.url))(write, "b")]);
  const count = async ({ querywright, database }) => {
    const qw = await querywright.open({ database, namespace: "tabs", maxTraces: 100 });
    return (await Promise.all([qw.skills.list(), qw.traces(), qw.history("c")])).map((records) => records.length);
  };
  expect(await inPage(count)).toEqual([50, 50, 50]);
});

test("a connection that was closed, or whose database was deleted, opens again", async () => {
  const reopen = async ({ querywright }) => {
    const { transaction } = IDBDatabase.prototype;
    let connection;
    IDBDatabase.prototype.transaction = function (...args) {
      connection = this;
      return transaction.apply(this, args);
    };
    const store = querywright.indexedDb("closing");
    await store.put("a", "1");
    connection.close();
    const storedValue = await store.get("a");
    await new Promise((resolve) => indexedDB.deleteDatabase("closing").addEventListener("success", resolve));
    await store.put("b", "2");
    return [storedValue, await store.list("")];
  };
  expect(await inPage(reopen)).toEqual(["1", ["b"]]);
});

test("a server that does not allow the page's origin is named as CORS", async () => {
  const other = await servePage();
  const ask = async ({ querywright, database }, baseUrl) => {
    const qw = await querywright.open({
      database,
      namespace: "cors",
      model: querywright.openai({ model: "m", baseUrl }),
    });
    return qw.ask("Hm").catch((error) => error.message);
  };
  expect(await inPage(ask, other.url)).toContain("CORS");
  await other.close();
});

test("the answer, the trace and a skill outlive the browser and the model's server, with no key and no row", async () => {
  const server = await startModelServer(() => "SELECT name FROM people");
  const ask = async ({ querywright, database }, baseUrl) => {
    const qw = await querywright.open({
      database,
      model: querywright.openai({ model: "m", baseUrl, apiKey: "sk-ZqMarkKey" }),
    });
    const before = { traces: (await qw.traces()).length, skills: (await qw.skills.list()).length };
    const { rows, cached } = await qw.ask("Who is there?");
    await qw.skills.save("everyone", "Who is there?");
    const store = querywright.indexedDb();
    return { before, rows, cached, stored: (await Promise.all((await store.list("")).map(store.get))).join() };
  };
  const rows = [["ZqMarkAda"], ["ZqMarkBo"]];
  expect(await inPage(ask, server.baseUrl)).toMatchObject({ before: { traces: 0, skills: 0 }, rows, cached: false });
  await Promise.all([browser.close(), server.close()]);
  await launchBrowser();
  const repeated = await inPage(ask, server.baseUrl);
  expect(repeated).toMatchObject({
    before: { traces: 1, skills: 1 },
    rows,
    cached: true,
    stored: expect.stringContaining("Who is there?"),
  });
  expect(repeated.stored).not.toContain("ZqMark");
});
