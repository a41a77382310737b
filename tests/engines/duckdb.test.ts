import { expect, test } from "vitest";
import { createQueryOptions, testConformance } from "./conformance.ts";

for (const name of ["duckdb", "duckdb-wasm"] as const) {
  testConformance(name, (engine) => {
    const read = async (text, overrides = {}) =>
      (await engine().database.query(text, createQueryOptions(overrides))).rows;

    test("keeps the application's transaction through a run-time error and a timeout", async () => {
      const { exec, rows } = engine();
      await exec("CREATE TABLE drafts (n int); BEGIN; INSERT INTO drafts VALUES (1)");
      await expect(read("SELECT name::int FROM pets")).rejects.toThrow("Conversion");
      const endless = "SELECT sum(a.range * b.range % 7) FROM range(1000000) a, range(1000000) b";
      await expect(read(endless, { timeoutMs: 300 })).rejects.toMatchObject({ name: "TimeoutError" });
      await exec("INSERT INTO drafts VALUES (2); COMMIT");
      expect(await rows("SELECT n FROM drafts")).toHaveLength(2);
    });

    test("resolves names in a transaction as the application's connection does, or refuses", async () => {
      const { exec } = engine();
      await exec(`CREATE SCHEMA other; CREATE TABLE other.pets AS SELECT 'Other' AS name; USE other;
        CREATE TEMP TABLE hundred (n int); CREATE TEMP TABLE scratch (n int); BEGIN`);
      expect(await read("SELECT name FROM pets")).toEqual([["Other"]]);
      for (const text of ["SELECT * FROM pets, hundred", "SELECT * FROM scratch", "SELECT getvariable('a')"]) {
        await expect(read(text)).rejects.toMatchObject({ code: "config" });
      }
      await exec("COMMIT; USE main; DROP TABLE temp.hundred");
    });

    test.runIf(name === "duckdb")("restores a session's own time zone, and hides no later change", async () => {
      const getTimeZone = async () => (await engine().rows("SELECT current_setting('TimeZone')"))[0][0];
      for (const [scope, zone] of [
        ["GLOBAL", "Europe/Paris"],
        ["GLOBAL", "Europe/Rome"],
        ["SESSION", "Asia/Kolkata"],
      ]) {
        await engine().exec(`SET ${scope} TimeZone = '${zone}'`);
        await read("SELECT 1", { timeZone: "Asia/Tokyo" });
        expect(await getTimeZone()).toBe(zone);
      }
    });

    test.runIf(name === "duckdb-wasm")("without icu, refuses only a query that depends on timeZone", async () => {
      await engine().exec("CREATE TABLE sales AS SELECT TIMESTAMPTZ '2024-03-31 23:00:00Z' AS sold_at");
      const timeZone = "Asia/Tokyo";
      const filtered = "SELECT 1 FROM sales WHERE sold_at < '2024-04-01'";
      expect(await read("SELECT sold_at FROM sales", { timeZone })).toEqual([["2024-03-31T23:00:00Z"]]);
      await expect(read(filtered, { timeZone })).rejects.toMatchObject({ code: "config" });
      expect(await read(filtered, { timeZone: "UTC" })).toEqual([[1]]);
    });
  });
}
