import { PGlite } from "@electric-sql/pglite";
import pg from "pg";
import { expect, test } from "vitest";
import { postgres } from "../../pkg-template/databases/sql.ts";
import { createQueryOptions, testConformance } from "./conformance.ts";
import { startProxy } from "./isolation.ts";

const queryRows = async (database, text, overrides = {}) =>
  (await database.query(text, createQueryOptions(overrides))).rows;

for (const name of ["pglite", "pg", "pg pool", "postgres.js"] as const) {
  testConformance(name, (engine) => {
    test("applies a role and settings to each query, and to nothing after it", async () => {
      const { exec, handle, rows } = engine();
      await exec(`CREATE ROLE tenant; GRANT ALL ON pets TO tenant; ALTER TABLE pets ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON pets USING (id = current_setting('app.id')::int)`);
      const as = (id) =>
        postgres(handle, {
          role: "tenant",
          settings: { "app.id": id, "app.odd": "'\\" },
        });
      const seen = await Promise.all(
        [1, 2, 1].map((id) => queryRows(as(id), "SELECT name, current_setting('app.odd') FROM pets")),
      );
      expect(seen).toEqual([[["Rex", "'\\"]], [["Tom", "'\\"]], [["Rex", "'\\"]]]);
      expect(await queryRows(as(1), "SHOW transaction_read_only")).toEqual([["on"]]);
      if (name !== "pg pool") await exec("BEGIN");
      expect((await as(1).write("UPDATE pets SET name = name", createQueryOptions())).stats).toEqual({
        rowsChanged: 1,
      });
      expect(await rows("SELECT current_user::text, coalesce(current_setting('app.id', true), '')")).toEqual([
        ["postgres", ""],
      ]);
      if (name !== "pg pool") await exec("COMMIT");
    });

    test("accepts a time, a list and a boolean as parameters", async () => {
      const params = ["2024-03-10 02:30:00", ["a,b", null], "true", { a: 1 }];
      const rows = await queryRows(engine().database, "SELECT $1::timestamp, $2::text[], $3::boolean, $4::jsonb", {
        params,
      });
      expect(rows).toEqual([["2024-03-10T02:30:00", ["a,b", null], true, { a: 1 }]]);
    });

    test.skipIf(name === "pg pool")("returns the same values whatever the session's styles", async () => {
      await engine().exec("SET DateStyle = 'German'; SET TimeZone = 'Asia/Kolkata'; SET bytea_output = 'escape'");
      const rows = await queryRows(
        engine().database,
        "SELECT DATE '2024-03-10', TIMESTAMPTZ '2024-03-10 01:00Z', 'a'::bytea",
      );
      expect(rows).toEqual([["2024-03-10", "2024-03-10T01:00:00Z", Uint8Array.of(97)]]);
      await engine().exec("RESET ALL");
    });

    test.runIf(name === "pglite" || name === "postgres.js")(
      "works on the driver's own transaction, and outlives an error",
      async () => {
        const { handle } = engine();
        const seen = await handle[name === "pglite" ? "transaction" : "begin"](async (transaction) => {
          await expect(queryRows(postgres(transaction), "SELECT 1 / 0")).rejects.toMatchObject({ code: "22012" });
          return { rows: await queryRows(postgres(transaction), "SELECT count(*) FROM pets") };
        });
        expect(seen.rows).toEqual([[3]]);
      },
    );

    test("releases the advisory locks that a view acquires, and keeps the application's", async () => {
      const { database, exec, rows } = engine();
      const listLocks = () => rows("SELECT objid::int FROM pg_locks WHERE locktype = 'advisory'");
      await exec(`CREATE VIEW locking AS SELECT pg_try_advisory_lock(-5) AS a, pg_try_advisory_lock_shared(-1, n) AS b FROM hundred;
        CREATE FUNCTION take_lock() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN pg_try_advisory_lock(9); END'`);
      expect(await queryRows(database, "SELECT * FROM locking")).toHaveLength(100);
      await expect(queryRows(database, "SELECT a::int / (a::int - 1) FROM locking")).rejects.toThrow("division");
      expect(await listLocks()).toEqual([]);
      if (name === "pg pool") return;
      await exec("SELECT pg_advisory_lock(7)");
      expect(await queryRows(database, "SELECT take_lock(), $1::int", { params: [1] })).toEqual([[true, 1]]);
      await expect(queryRows(database, "SELECT * FROM locking")).rejects.toThrow("advisory lock");
      expect(await listLocks()).toEqual([[7]]);
      await exec("SELECT pg_advisory_unlock(7)");
    });

    test.runIf(name === "pg")("restores a slow connection before it rejects", async () => {
      const proxy = await startProxy(engine().server.options.port);
      const client = new pg.Client({ ...engine().server.options, port: proxy.port });
      await client.connect();
      proxy.delayMs = 400;
      const reading = queryRows(postgres(client), "SELECT pg_sleep(600)", {
        timeoutMs: 0,
        signal: AbortSignal.timeout(2500),
      });
      await expect(reading).rejects.toMatchObject({ name: "TimeoutError" });
      expect(client.getTransactionStatus()).toBe("I");
      await client.query("UPDATE pets SET name = name");
      await client.end();
    });

    test.runIf(name === "pg pool")("discards a connection that does not respond", async () => {
      const proxy = await startProxy(engine().server.options.port);
      const pool = new pg.Pool({ ...engine().server.options, port: proxy.port, max: 1 });
      await pool.query("SELECT 1");
      proxy.isFrozen = true;
      await expect(queryRows(postgres(pool), "SELECT 1", { timeoutMs: 50 })).rejects.toMatchObject({
        name: "TimeoutError",
      });
      proxy.isFrozen = false;
      expect(await queryRows(postgres(pool), "SELECT 1")).toEqual([[1]]);
      await pool.end();
    });

    test.runIf(name === "pg")("keeps a shorter server timeout", async () => {
      await engine().exec("SET statement_timeout = 100");
      await expect(queryRows(engine().database, "SELECT pg_sleep(600)")).rejects.toMatchObject({
        name: "TimeoutError",
      });
      await engine().exec("RESET ALL");
    });

    test.runIf(name === "pg pool")("returns a lost connection's error, and continues on another", async () => {
      await expect(queryRows(engine().database, "SELECT pg_terminate_backend(pg_backend_pid())")).rejects.toMatchObject(
        {
          code: "57P01",
        },
      );
      expect(await queryRows(engine().database, "SELECT 1")).toEqual([[1]]);
    });
  });
}

test("waits for a PGlite that is still starting", async () => {
  const db = new PGlite();
  expect(await queryRows(postgres(db), "SELECT 1")).toEqual([[1]]);
  await db.close();
});

test("rejects a role or a setting that would not restrict", () => {
  const client = new pg.Client();
  expect(() => postgres(client, { role: "none" })).toThrow("`role`");
  expect(() => postgres(client, { settings: { "app.id": undefined } })).toThrow("`app.id`");
});
