// `querywright/react` in Strict Mode, in a browser.
import { join } from "node:path";
import { build } from "esbuild";
import { beforeEach, expect, test } from "vitest";
import { formatQueryReply } from "../support/model.ts";
import { setUpEmbeddedPage } from "./panel-page.ts";

const COUNT = "SELECT count(*) AS n FROM customers";

const bundleScript = async (options) => {
  const alias = { react: join(import.meta.dirname, "../node_modules/react") };
  const { outputFiles } = await build({ bundle: true, format: "esm", write: false, alias, ...options });
  return outputFiles[0].text;
};
const script = await bundleScript({
  entryPoints: [join(import.meta.dirname, "react-app.js")],
  external: ["../../pkg/index.js"],
});
const fixture = await setUpEmbeddedPage('<div id="root"></div><script type="module" src="/app.js"></script>', {
  "/app.js": script,
});
const { model, setReplies } = fixture;
const evaluate = (code) => fixture.page.evaluate(code);
const expectTurns = (...expected) =>
  expect.poll(() => fixture.page.getByRole("listitem").allInnerTexts(), { timeout: 20_000 }).toEqual(expected);

beforeEach(() => fixture.page.waitForFunction("window.chat"));

test("streams stages, offers choices, and follows up", async () => {
  setReplies({ delayMs: 1000, text: formatQueryReply(`${COUNT} WHERE city = 'Bostn'`) }, formatQueryReply(COUNT));
  await evaluate("window.firstAsk = chat.ask; void chat.ask('How many in Bostn?')");
  await fixture.page.waitForFunction("chat.busy && chat.stages.at(-1)?.stage === 'grounding'");
  await expectTurns("declined");
  await evaluate("chat.choose(Object.fromEntries(chat.turns[0].choices.map(({ id, values }) => [id, [values[0]]])))");
  await expectTurns("answered 14");
  await evaluate("void (window.firstTurn = chat.turns[0]), chat.ask('And everywhere?')");
  await expectTurns("answered 14", "answered 120");
  expect(model.requests[1].last).toContain("How many in Bostn?");
  expect(await evaluate("[firstAsk === chat.ask, firstTurn === chat.turns[0]]")).toEqual([true, true]);
});

test("reports a failure as state, and cancels on request and on unmount", async () => {
  setReplies({ status: 400 }, { delayMs: 60_000 }, { delayMs: 60_000 });
  await evaluate("chat.ask('First')");
  for (const [index, cancel] of [
    [1, "chat.cancel()"],
    [2, "unmountChat()"],
  ]) {
    await evaluate("void chat.ask('Next')");
    await expect.poll(() => model.requests.length, { timeout: 20_000 }).toBe(index + 1);
    await evaluate(cancel);
    await expect.poll(() => model.requests[index].aborted, { timeout: 20_000 }).toBe(true);
    if (index === 1) await expectTurns("failed errorModel", "cancelled");
  }
});

test("reviews, pages, restores a conversation and resets", async () => {
  setReplies(formatQueryReply("SELECT id FROM orders ORDER BY id"), formatQueryReply(COUNT));
  await evaluate("renderChat({ conversation: 'saved', review: true })");
  await fixture.page.waitForFunction("chat.conversation === 'saved'");
  await evaluate("chat.ask('List the orders')");
  await expectTurns("ready");
  await evaluate("chat.run().then(() => chat.loadMore()).then(() => chat.runQuery('SELECT 7'))");
  await expectTurns("answered 900", "answered 7");

  await fixture.page.reload();
  await evaluate("renderChat({ conversation: 'saved' })");
  await expectTurns("ready", "ready");
  expect(await evaluate("chat.turns.map(({ kind }) => kind)")).toEqual(["question", "query"]);
  await evaluate("chat.run()");
  await expectTurns("ready", "answered 7");
  await evaluate("chat.reset(), chat.ask('How many customers are there?')");
  await expectTurns("answered 120");
  expect(model.requests[1].prompt).not.toContain("List the orders");
});

test("renders on a server", async () => {
  const contents = `import { createElement } from "react";
    import { renderToString } from "react-dom/server.browser";
    import { useQuerywright } from "../../pkg/react.js";
    export default renderToString(createElement(() => JSON.stringify(useQuerywright(undefined).turns)));`;
  const code = await bundleScript({ stdin: { contents, resolveDir: import.meta.dirname } });
  expect((await import(`data:text/javascript;base64,${Buffer.from(code).toString("base64")}`)).default).toBe("[]");
});
