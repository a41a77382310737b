// Which handles each adapter takes, and a whole question through the package on each edge driver.
import { d1, mysql, open, postgres, sqlite } from "querywright";
import { describe, expect, onTestFinished, test } from "vitest";
import { createScriptedModel } from "../core/support.ts";
import { createQueryOptions } from "./conformance.ts";
import { startBun } from "./edge.ts";
import { engines } from "./index.ts";
import { isUnavailable } from "./servers.ts";

async function startEngine(name) {
  const engine = await engines[name].start();
  onTestFinished(engine.stop);
  await engine.exec(`CREATE TABLE pets (id bigint PRIMARY KEY, name varchar(40));
    INSERT INTO pets VALUES (9007199254740993, 'Rex'), (2, 'Tom')`);
  return engine;
}

async function expectAnswer(database) {
  const qw = await open({ database, model: createScriptedModel("SELECT id, name FROM pets WHERE name = 'rex'") });
  expect((await qw.ask("Which pet is rex?")).rows).toEqual([["9007199254740993", "Rex"]]);
  await expect(qw.run("SELECT nope FROM pets")).rejects.toMatchObject({ code: "invalid-query" });
}

describe("reads the catalog and answers", () => {
  for (const name of [
    ...["libsql http", "durable object", "bun:sqlite", "Bun.SQL sqlite", "Bun.SQL postgres pool", "Bun.SQL mysql pool"],
    ...["neon pool", "mysql pooler", "mysql planetscale"],
    ...["kysely sqlite", "kysely postgres", "prisma sqlite", "prisma postgres"],
  ])
    test.skipIf(isUnavailable(name))(name, async () => expectAnswer((await startEngine(name)).database));

  for (const [name, entry, adapter] of [
    ["better-sqlite3", "better-sqlite3", sqlite],
    ["libsql", "libsql", sqlite],
    ["d1", "d1", d1],
    ["pg pool", "node-postgres", postgres],
    ["neon http", "neon-http", postgres],
    ["mysql pool", "mysql2", mysql],
  ])
    test.skipIf(isUnavailable(name))(`Drizzle on ${name}`, async () => {
      const { drizzle } = await import(`drizzle-orm/${entry}`);
      const db = drizzle((await startEngine(name)).handle);
      await expectAnswer(adapter(db));
      if (!["libsql", "pg pool", "mysql pool"].includes(name)) return;
      await db.transaction(async (transaction) => {
        await (transaction.run ?? transaction.execute).call(transaction, "DELETE FROM pets WHERE id = 2");
        const { rows } = await adapter(transaction).query("SELECT name FROM pets", createQueryOptions());
        expect(rows).toEqual([["Rex"]]);
      });
    });
});

test("sqlite takes a D1 binding", async () => expectAnswer(sqlite((await startEngine("d1")).handle)));

test("postgres takes a Client of Neon's", async () => {
  const client = await (await startEngine("neon pool")).handle.connect();
  await expectAnswer(postgres(client)).finally(() => client.release());
});

for (const dialect of ["sqlite", "postgres", "mysql"] as const) {
  test.skipIf(isUnavailable(dialect))(
    `${dialect} reads inside a transaction of Bun.SQL, and outlives an error`,
    async () => {
      const { database, exec, stop } = await startBun(dialect, "transaction");
      onTestFinished(stop);
      await exec("CREATE TEMPORARY TABLE pets (id integer)");
      await exec("INSERT INTO pets VALUES (1)");
      await expect(database.query("SELECT nope FROM pets", createQueryOptions())).rejects.toThrow("nope");
      expect((await database.query("SELECT id FROM pets", createQueryOptions())).rows).toEqual([[1]]);
    },
  );
}

test.each([
  [sqlite, "@libsql/client"],
  [postgres, "neon()"],
  [mysql, "@planetscale/database"],
  [d1, "D1 binding"],
])("an unknown handle is a config error that lists the accepted ones (%#)", (adapter, accepted) => {
  for (const handle of [undefined, null, "postgres://", {}, () => {}, { from() {}, rpc() {} }, { execute() {} }]) {
    expect(() => adapter(handle)).toThrow(
      expect.objectContaining({ code: "config", message: expect.stringContaining(accepted) }),
    );
  }
});
