// The Ladybug adapter's effect on the application's connection, and its timeout.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createQueryOptions } from "../engines/conformance.ts";
import { addFriends, graphEngines, readStoredNames } from "./databases.ts";

describe.each(["ladybug", "ladybug wasm", "ladybug wasm sync"] as const)("%s", (name) => {
  let engine;
  const query = (text: string, overrides = {}) => engine.database.query(text, createQueryOptions(overrides));
  beforeAll(async () => {
    engine = await graphEngines[name]();
    await addFriends(engine);
  });
  afterAll(() => engine.stop());

  test("a query is not interrupted once the engine is older than its timeout", async () => {
    await sleep(1100);
    for (let index = 0; index < 20; index++) {
      expect((await query("RETURN 1", { timeoutMs: 1000 })).rows).toEqual([[1]]);
    }
  });

  test.each([
    ["Binder", "MATCH (n:Missing) RETURN n"],
    ["Runtime", "RETURN 1 / 0"],
    ["Valid", "MATCH (p:Person) RETURN count(*)"],
  ])("the application's transaction survives: %s", async (personName, text) => {
    await engine.run(`BEGIN TRANSACTION; CREATE (:Person {name: '${personName}'})`);
    const outcome = await query(text).then(
      () => "Valid",
      (error) => error.message,
    );
    await engine.run("COMMIT");
    expect(outcome).toContain(name.endsWith("sync") ? "open transaction" : personName);
    expect(await readStoredNames(engine)).toContain(personName);
  });

  test("a query follows the connection's path settings", async () => {
    const text = "MATCH (:Person {name: 'Bob'})-[:FRIEND*]->(p) RETURN count(*)";
    expect((await query(text)).rows).toEqual([[2]]);
    await engine.run("CALL var_length_extend_max_depth=1");
    expect((await query(text)).rows).toEqual([[1]]);
  });

  test("a query sees the connection's projected graphs", async () => {
    await engine.run("CALL project_graph('friends', ['Person'], ['FRIEND'])");
    expect((await query("CALL show_projected_graphs() RETURN name")).rows).toEqual([["friends"]]);
  });

  test.runIf(name === "ladybug")("reading stops at maxBytes", async () => {
    const result = await query("UNWIND range(1, 50) AS i RETURN repeat('a', 1000)", { maxBytes: 3500 });
    expect([result.rows.length, result.truncated]).toEqual([3, true]);
  });
});
