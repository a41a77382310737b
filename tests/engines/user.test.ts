// The `user` option's parameters on real engines.
import { open } from "querywright";
import { expect, onTestFinished, test } from "vitest";
import { addFriends, graphEngines } from "../graphs/databases.ts";
import { formatQueryReply } from "../support/model.ts";
import { engines } from "./index.ts";

const user = { id: 1, name: "USER_MARKER", teams: ["red", "blue"], none: [] };

function createModel(...queries) {
  const prompts = [];
  const model = async ({ messages }) => formatQueryReply(queries[prompts.push(JSON.stringify(messages)) - 1]);
  return Object.assign(model, { prompts });
}

test.each(["node:sqlite", "pglite", "mysql", "mariadb", "duckdb"])("%s", { timeout: 120_000 }, async (name) => {
  const engine = await engines[name].start();
  onTestFinished(() => engine.stop());
  await engine.exec(`CREATE TABLE deals (id integer PRIMARY KEY, owner_id integer, team varchar(9), org integer);
    INSERT INTO deals VALUES (1, 1, 'red', 7), (2, 2, 'blue', 7), (3, 1, 'green', 7), (4, 1, 'red', 8)`);
  const qw = await open({ database: engine.database, graph: true, cache: false, user });
  for (const [instance, otherIds] of [
    [qw, [4]],
    [qw.with({ scope: { deals: { org: 7 } } }), []],
  ]) {
    for (const [query, ids] of [
      ["SELECT id FROM deals WHERE owner_id = :user_id AND team <> :user_name", [1, 3, ...otherIds]],
      ["SELECT id FROM deals WHERE team IN (:user_teams)", [1, 2, ...otherIds]],
      ["SELECT id FROM deals WHERE team IN (:user_none)", []],
      ["SELECT id FROM deals WHERE team NOT IN (:user_none) AND id NOT IN (:user_none)", [1, 2, 3, ...otherIds]],
      ["MATCH (d:deals) WHERE d.team IN $user_teams AND d.owner_id = $user_id RETURN d.id AS id", [1, ...otherIds]],
    ]) {
      const answer = await instance.ask("Mine?", { model: createModel(`${query} ORDER BY id`) });
      expect(answer.rows.flat(), query).toEqual(ids);
      expect((await instance.fetchPage(answer, { offset: 1 })).rows.flat(), query).toEqual(ids.slice(1));
    }
  }
  const model = createModel("SELECT id FROM deals WHERE id = :user_name", "SELECT 1");
  const answer = await qw.ask("Mine?", { model });
  expect(JSON.stringify([model.prompts, answer, await qw.traces()])).not.toContain("USER_MARKER");
});

test("ladybug", { timeout: 120_000 }, async () => {
  const engine = await graphEngines.ladybug();
  onTestFinished(() => engine.stop());
  await addFriends(engine);
  const model = createModel(
    "MATCH (:Person {name: $user_id})-[:FRIEND]->(f:Person) RETURN f.name AS name ORDER BY name",
  );
  const qw = await open({ database: engine.database, model });
  const askAs = async (id) => (await qw.with({ user: { id } }).ask("My friends")).rows.flat();
  expect([await askAs("Alice"), await askAs("David")]).toEqual([["Bob", "Carol"], ["Eve"]]);
  expect(model.prompts.join()).toMatch(/\$user_id/);
});
