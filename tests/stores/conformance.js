// Store conformance checks. They run in the store's runtime and return the observed values.
export async function observe({ open }, store, database) {
  const seen = {};
  const long = `é😀\u0000${"x".repeat(100_000)}`;
  await store.put("t/a/1", "first");
  await store.put("t/a/1", long);
  await store.put("t/ab", "beside");
  seen.values = [(await store.get("t/a/1")) === long, (await store.get("t/none")) ?? null];
  seen.prefix = await store.list("t/a/");
  await store.delete("t/a/1");
  await store.delete("t/none");
  seen.afterDelete = await store.list("t/");

  let calls = 0;
  const model = async () => `SELECT ${++calls} AS n`;
  const [one, two, other] = await Promise.all(
    ["same", "same", "other"].map((namespace) =>
      open({ database, store, model, namespace, memory: true, maxTraces: 3 }),
    ),
  );
  await one.ask("First?", { conversation: "c" });
  seen.cached = [(await two.ask("First?")).cached, (await other.ask("First?")).cached];
  seen.history = [(await two.history("c")).length, (await other.history("c")).length];
  seen.examples = (await two.export()).examples.length;
  seen.rated = [await two.rate(1), (await one.ask("First?")).cached];

  await Promise.all(Array.from({ length: 20 }, (_, n) => (n % 2 ? one : two).skills.save(`skill ${n}`, "Hm")));
  for (const n of [1, 2, 3, 4]) await one.ask(`Number ${n}`);
  seen.skills = [(await two.skills.list()).length, (await other.skills.list()).length];
  seen.traces = (await two.traces()).map((trace) => trace.question);
  await one.forget();
  seen.forgotten = [(await two.skills.list()).length, (await two.traces()).length, (await other.traces()).length];
  return seen;
}

export const expected = {
  values: [true, null],
  prefix: ["t/a/1"],
  afterDelete: ["t/ab"],
  cached: [true, false],
  history: [1, 0],
  examples: 1,
  rated: [true, false],
  skills: [20, 0],
  traces: ["Number 4", "Number 3", "Number 2"],
  forgotten: [0, 0, 1],
};
