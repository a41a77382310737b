// A question in words, answered from each real graph engine with a scripted model.
import { open } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { formatQueryReply } from "../support/model.ts";
import { addFriends, type GraphEngine, graphEngines, PEOPLE, readStoredNames, realEngines } from "./databases.ts";

const QUESTION = "Names of Alice's friends";
const createFriendsQuery = (label) =>
  `MATCH (a:${label} {name: 'Alice'})-[:FRIEND]->(f:${label}) RETURN f.name AS name ORDER BY name`;

describe.each([...realEngines, "ladybug wasm"])("%s", (name) => {
  let engine: GraphEngine;
  beforeAll(async () => {
    engine = await graphEngines[name]();
    await addFriends(engine);
  });
  afterAll(() => engine?.stop());

  /** The model returns `replies` in order, then repeats the last. */
  async function openWithReplies(replies: string[], options = {}) {
    const prompts: string[] = [];
    const model = async ({ messages }) => {
      prompts.push(messages.map(({ content }) => content).join("\n"));
      const query = replies[Math.min(prompts.length, replies.length) - 1];
      return formatQueryReply(query, "Lists them.", name === "grafeo" ? "gql" : "cypher");
    };
    return { qw: await open({ database: engine.database, model, ...options }), prompts };
  }

  test.each(["Person", "person"])("answers in one call when the model writes the label %s", async (label) => {
    const { qw, prompts } = await openWithReplies([createFriendsQuery(label)]);
    expect(await qw.ask(QUESTION)).toMatchObject({ status: "answered", columns: ["name"], rows: [["Bob"], ["Carol"]] });
    expect(prompts).toHaveLength(1);
    expect(prompts[0]).toContain("FRIEND");
    expect(prompts[0]).not.toMatch(/Bob|Carol|David/);
  });

  test("changes nothing when the model deletes", async () => {
    const { qw } = await openWithReplies(["MATCH (p:Person) DETACH DELETE p"]);
    const outcome = await qw.ask(QUESTION).then(
      ({ status }) => status,
      ({ code }) => code,
    );
    expect(["declined", "invalid-query"]).toContain(outcome);
    expect(await readStoredNames(engine)).toEqual(PEOPLE);
  });

  test("reports when it capped the rows", async () => {
    const { qw } = await openWithReplies([]);
    const all = "MATCH (p:Person) RETURN p ORDER BY p.name";
    expect(await qw.run(all, { maxRows: 2 })).toMatchObject({ types: ["node"], rows: { length: 2 }, truncated: true });
    expect(await qw.run(all, { maxRows: 5 })).toMatchObject({ rows: { length: 5 }, truncated: false });
  });

  test("lets an agent add a label only with allowWrites, and then includes it in the schema", async () => {
    const { qw } = await openWithReplies([]);
    const query = {
      ladybug: "CREATE NODE TABLE Pet(name STRING PRIMARY KEY)",
      falkordb: "CREATE (:Pet {name: 'Rex'})",
      gql: "INSERT (:Pet {name: 'Rex'})",
    }[engine.database.dialect];
    expect(await qw.tools().query.execute({ query })).toMatchObject({ error: expect.any(String), rows: [] });
    const { stats } = await qw.tools({ allowWrites: true }).query.execute({ query });
    expect(stats.nodesCreated ?? stats.tablesCreated).toBe(1);
    expect(qw.schema.nodes.map(({ label }) => label)).toEqual(["Person", "Pet"]);
  });
});
