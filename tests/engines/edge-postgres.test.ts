import { expect, test } from "vitest";
import { postgres } from "../../pkg-template/databases/sql.ts";
import { createQueryOptions, testConformance } from "./conformance.ts";

const NAMES = [
  "neon http",
  "neon pool",
  "Bun.SQL postgres",
  "Bun.SQL postgres pool",
  "kysely postgres",
  "prisma postgres",
] as const;

for (const name of NAMES) {
  testConformance(name, (engine) => {
    const read = (text, overrides, database = engine().database) => database.query(text, createQueryOptions(overrides));

    test("decodes domains, enums, records and plans, and infers the types of parameters", async () => {
      await engine().exec("CREATE DOMAIN cents AS bigint; CREATE TYPE mood AS ENUM ('ok')");
      const text =
        "SELECT 5::cents, ARRAY['ok'::mood], ROW(NULL, NULL), 'a'::char(2), $1::boolean, $2::jsonb, $3::text[]";
      const { rows } = await read(text, { params: [false, { a: 1 }, ["a,b", null]] });
      expect(rows).toEqual([[5, ["ok"], "(,)", "a ", false, { a: 1 }, ["a,b", null]]]);
      expect((await read("EXPLAIN (FORMAT JSON) SELECT 1")).rows[0][0][0]).toHaveProperty("Plan");
    });

    test("leaves no advisory lock held", async () => {
      await read("SELECT pg_try_advisory_lock(5)");
      expect(await engine().rows("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'")).toEqual([]);
    });

    test.skipIf(name.startsWith("Bun"))("applies row-level security to a role and JWT claims", async () => {
      await engine().exec(`CREATE ROLE authenticated; GRANT ALL ON pets TO authenticated;
        ALTER TABLE pets ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON pets USING (name = current_setting('request.jwt.claims')::jsonb ->> 'sub')`);
      const settings = { "request.jwt.claims": JSON.stringify({ sub: "Tom", note: "a;b" }) };
      const database = postgres(engine().handle, { role: "authenticated", settings });
      expect((await read("SELECT id FROM pets", {}, database)).rows).toEqual([[2]]);
      expect((await database.write("UPDATE pets SET id = id", createQueryOptions())).stats).toEqual({ rowsChanged: 1 });
      expect((await read("SELECT count(*) FROM pets")).rows).toEqual([[3]]);
    });

    test.runIf(/kysely|prisma/.test(name))("reads inside the ORM's transaction, and outlives an error", async () => {
      const { handle } = engine();
      const rollback = new Error("Roll back");
      const work = async (transaction) => {
        const database = postgres(transaction);
        await database.write("INSERT INTO pets VALUES (4, 'Kit')", createQueryOptions());
        await expect(read("SELECT 1 / 0", {}, database)).rejects.toThrow("division");
        expect((await read("SELECT count(*) FROM pets", {}, database)).rows).toEqual([[4]]);
        throw rollback;
      };
      const pending = handle.$transaction?.(work, { timeout: 60_000 }) ?? handle.transaction().execute(work);
      await expect(pending).rejects.toBe(rollback);
      expect((await read("SELECT count(*) FROM pets")).rows).toEqual([[3]]);
    });
  });
}
