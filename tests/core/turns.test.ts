// The options with which a UI reviews, replaces and reruns the turns of a conversation.
import { expect, test } from "vitest";
import { COUNT, dumpStore, getRejection, openShop, queryReply } from "./support.ts";

const IN_BOSTON = `${COUNT} WHERE city = 'boston'`;
const conversation = "chat";

test("resolveValues returns the query that ask would run, without running it or storing a value", async () => {
  const { qw, model, queries, store } = await openShop([queryReply(IN_BOSTON)]);
  const translation = await qw.translate("How many in boston?", { resolveValues: true, conversation });
  expect(translation).toMatchObject({ status: "translated", query: `${COUNT} WHERE city = 'Boston'` });
  expect(queries.filter((query) => query.startsWith(COUNT))).toEqual([]);
  expect((await dumpStore(store)) + model.prompt()).not.toContain("Boston");
  expect(await qw.ask("How many in boston?")).toMatchObject({ cached: true, query: translation.query, rows: [[2]] });
});

test("occurrence selects the turn that run replaces, however old", async () => {
  const { qw } = await openShop();
  const runTurn = (value, occurrence) => qw.run(`SELECT ${value}`, { question: "Which?", conversation, occurrence });
  for (let value = 0; value < 10; value++) await runTurn(value, 0);
  await runTurn(20, 10);
  await runTurn(29);
  const values = (await qw.history(conversation)).map(({ query }) => Number(query.slice(7)));
  expect(values).toEqual([20, 1, 2, 3, 4, 5, 6, 7, 8, 29]);
  expect((await getRejection(runTurn(0, -1))).message).toContain("occurrence");
});

test("rerun resolves a stored turn's literals, with no model call and no new turn", async () => {
  const { qw, model } = await openShop([queryReply(IN_BOSTON), queryReply(COUNT)]);
  await qw.ask("How many?", { conversation });
  await qw.ask("How many?", { conversation });
  const rerun = (options, instance = qw) => instance.ask("How many?", { conversation, rerun: true, ...options });
  expect([(await rerun()).rows, (await rerun({ occurrence: 2 })).rows]).toEqual([[[3]], [[2]]]);
  expect([model.requests.length, (await qw.history(conversation)).length]).toEqual([2, 2]);
  for (const options of [{ occurrence: 3 }, { conversation: undefined }])
    expect((await getRejection(rerun(options))).code).toBe("config");
  const restricted = qw.with({ hide: ["customers.city"] });
  expect((await getRejection(rerun({ occurrence: 2 }, restricted))).code).toBe("invalid-query");
});

test("a skill's turn and trace name it, with only the values in its question", async () => {
  const { qw } = await openShop();
  await qw.skills.save("by city", "How many in {city}?", {
    query: `${COUNT} WHERE city = {city} AND secret <> :secret`,
  });
  const { trace } = await qw.skills.run("by city", { city: "Boston", secret: "s1" }, { conversation });
  const skill = { name: "by city", values: { city: "Boston" } };
  expect([trace.conversation, trace.skill, (await qw.history(conversation))[0].skill]).toEqual([
    conversation,
    skill,
    skill,
  ]);
});

test("a retry is a stage, emitted before its delay", async () => {
  const failTransiently = () => Promise.reject(Object.assign(new Error("Busy"), { status: 503 }));
  const { qw, model } = await openShop([failTransiently, COUNT]);
  const retries = [];
  await qw.ask("How many?", {
    onStage: ({ stage, data }) => stage === "retry" && retries.push([data, model.requests.length]),
  });
  expect(retries).toEqual([[{ delayMs: 500 }, 1]]);
});

test("resolveValues converts an encoded column, and warns that its values are unchecked", async () => {
  const script = "CREATE TABLE fees (amount text); INSERT INTO fees VALUES ('$1,200.00'), ('$3,400.50'), ('$5.00')";
  const { qw } = await openShop([queryReply("SELECT sum(amount) FROM fees")], {}, script);
  const { query, warnings } = await qw.translate("What is the sum of the fees?", { resolveValues: true });
  expect((await qw.run(query)).rows).toEqual([[4605.5]]);
  expect(warnings).toMatchObject([{ code: "suspect-format", message: expect.stringContaining("may hold values") }]);
});
