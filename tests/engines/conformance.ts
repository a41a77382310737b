// What every SQL adapter must do, against its real engine.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { QueryOptions } from "../../pkg-template/databases/types.ts";
import { toRows } from "../../pkg-template/values.ts";
import { type Engine, type EngineName, engines } from "./index.ts";
import { testIsolation } from "./isolation.ts";
import { isUnavailable } from "./servers.ts";
import { VALUES } from "./values.ts";

/** The options of a direct call to an adapter. */
export const createQueryOptions = (overrides: Partial<QueryOptions> = {}): QueryOptions => ({
  maxRows: 100,
  maxBytes: 32 << 20,
  timeoutMs: 60_000,
  signal: new AbortController().signal,
  ...overrides,
});

// A zone with an offset and daylight saving time, in which a date that is read as local time would move.
process.env.TZ = "America/New_York";

const DIGITS = "(SELECT 0 AS d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4)";
/** Ten billion rows, from a table of a hundred. */
const HUGE_CROSS_JOIN = "FROM hundred a, hundred b, hundred c, hundred d, hundred e";
const LONG_RUNNING_QUERY = `SELECT sum(a.n * b.n % (c.n + d.n * e.n + 1)) ${HUGE_CROSS_JOIN}, hundred f`;
const SESSION_STATE_QUERIES = {
  sqlite: "PRAGMA query_only",
  postgres: "SELECT name, setting FROM pg_settings UNION ALL SELECT name, statement FROM pg_cursors WHERE name <> ''",
  mysql: `SHOW SESSION VARIABLES WHERE Variable_name REGEXP '^(sql_|max_|tx_|transaction_|autocommit)'`,
  duckdb: "SELECT name, statement FROM duckdb_prepared_statements()",
};

export function testConformance(name: EngineName, registerDriverTests?: (engine: () => Engine) => void) {
  const { dialect, start, limits } = engines[name];
  describe.skipIf(isUnavailable(name))(name, () => {
    let engine: Engine;
    const read = async (text: string, overrides = {}) =>
      toRows(await engine.database.query(text, createQueryOptions(overrides)));
    const write = (text: string, overrides = {}) => engine.database.write?.(text, createQueryOptions(overrides));
    const names = async () => (await engine.rows("SELECT name FROM pets ORDER BY id")).flat();
    const mark = (position: number) => (dialect === "postgres" ? `$${position}` : "?");

    beforeAll(async () => {
      engine = await start();
      await engine.exec(`CREATE TABLE pets (id integer PRIMARY KEY, name varchar(40));
        INSERT INTO pets VALUES (1, 'Rex'), (2, 'Tom'), (3, '7');
        CREATE TABLE hundred (n integer);
        INSERT INTO hundred SELECT a.d * 25 + b.d * 5 + c.d FROM ${DIGITS} a, ${DIGITS} b, ${DIGITS} c WHERE a.d < 4`);
    });
    afterAll(() => engine?.stop());

    test("keeps columns that share a name, and names the columns of an empty result", async () => {
      const twice = await read("SELECT a.name, b.name FROM pets a, pets b WHERE a.id = 1 AND b.id = 2; -- both");
      expect(twice).toMatchObject({ columns: ["name", "name"], types: ["text", "text"], rows: [["Rex", "Tom"]] });
      expect(await read("SELECT id, name FROM pets WHERE id < 0")).toMatchObject({ columns: ["id", "name"], rows: [] });
    });

    const values = VALUES[dialect].filter(([, , , except = ""]) => !except.split(" ").includes(name.split(" ")[0]));
    test.each(values)("returns %s exactly", async (expression, type, value) => {
      const { types, rows } = await read(`SELECT ${expression}`);
      expect([types, rows]).toEqual([[type], [[value]]]);
    });

    test("binds an array and an object, and does not modify strings or comments", async () => {
      const byPosition = `SELECT name, '? $1 :id' /* ? :id */ FROM pets WHERE id > ${mark(1)} AND name <> ${mark(2)}`;
      expect((await read(byPosition, { params: [1, "7"] })).rows).toEqual([["Tom", "? $1 :id"]]);
      const byName = "SELECT name FROM pets WHERE (id = :id OR id = :id + 1) AND name <> :name ORDER BY id LIMIT :max";
      const params = { name: "'; DROP TABLE pets; \\", id: 1, max: 5, unused: 0 };
      expect((await read(byName, { params })).rows).toEqual([["Rex"], ["Tom"]]);
      expect((await read(`EXPLAIN ${byName}`, { params })).rows).not.toEqual([]);
      await expect(read(byPosition, { params: [1] })).rejects.toThrow("has no value for it");
    });

    test("binds null, a boolean, a fraction, bytes and a big integer", async () => {
      const bytes = { sqlite: "x'00ff'", mysql: "x'00ff'", postgres: "'\\x00ff'::bytea", duckdb: "'\\x00\\xff'::BLOB" };
      const text = `SELECT name FROM pets WHERE id = coalesce(:none, 1) AND :yes AND :half = 0.5 AND :bytes = ${bytes[dialect]}
        AND :big = 9007199254740993 AND :big <> 9007199254740992`;
      const params = { none: null, yes: true, half: 0.5, bytes: Uint8Array.of(0, 255), big: 9007199254740993n };
      expect((await read(text, { params })).rows).toEqual([["Rex"]]);
    });

    test("binds text that has quotes, backslashes and placeholders", async () => {
      for (const text of ["'", "\\", "\\'; --", "$1 ? :text", "é😀\n", "2024-03-10T02:30:00Z"])
        expect((await read("SELECT :text AS a", { params: { text } })).rows).toEqual([[text]]);
    });

    test("keeps the order of columns whose names are numbers", async () => {
      const result = await read(`SELECT 'a' AS "total", 'b' AS "2025", 'c' AS "2024"`);
      expect(result).toMatchObject({ columns: ["total", "2025", "2024"], rows: [["a", "b", "c"]] });
    });

    test("stops at the row limit, whatever the query's own LIMIT", async () => {
      const from = engine.database.needsLimit ? "FROM hundred a" : HUGE_CROSS_JOIN;
      expect((await read(`SELECT a.n ${from}`, { maxRows: 7 })).rows).toHaveLength(7);
      expect((await read(`SELECT a.n ${from} LIMIT 9000000000`, { maxRows: 7 })).rows).toHaveLength(7);
    });

    test.each([
      "DELETE FROM pets",
      "DROP TABLE pets",
      "SELECT 1; DELETE FROM pets",
      "COMMIT; DELETE FROM pets",
      "EXPLAIN SELECT 1; DELETE FROM pets",
      "WITH t AS (SELECT 1) DELETE FROM pets",
      "WITH t AS (SELECT 1) DELETE FROM pets RETURNING id",
      "WITH t AS (SELECT 1) UPDATE pets SET name = 'x'",
    ])("rejects %s with no guard before it", async (text) => {
      await expect(read(text)).rejects.toThrow();
      expect(await names()).toEqual(["Rex", "Tom", "7"]);
    });

    test("throws the driver's error, and preserves the connection's state", async () => {
      const state = () =>
        ["d1", "durable object"].includes(name) ? names() : engine.rows(SESSION_STATE_QUERIES[dialect]);
      const before = await state();
      await expect(read("SELECT nope FROM pets")).rejects.toThrow(/nope/);
      await read(`SELECT name FROM pets WHERE id = ${mark(1)}`, { params: [1] });
      expect(await state()).toEqual(before);
      await engine.exec("UPDATE pets SET name = 'Rex' WHERE id = 1");
    });

    test("serves many calls at once, some of which fail", async () => {
      const ask = (n: number) =>
        read(`SELECT ${n % 4 ? "n" : "nope"} FROM hundred WHERE n = :n`, { params: { n } }).then(
          ({ rows }) => rows[0][0],
          () => "failed",
        );
      const numbers = Array.from({ length: 24 }, (_, n) => n);
      expect(await Promise.all(numbers.map(ask))).toEqual(numbers.map((n) => (n % 4 ? n : "failed")));
    });

    test.skipIf(limits.includes("transaction"))("reads inside the user's transaction, and leaves it open", async () => {
      for (const [end, count] of [
        ["ROLLBACK", 3],
        ["COMMIT", 5],
      ] as const) {
        await engine.exec("BEGIN");
        await engine.exec("INSERT INTO pets VALUES (4, 'Kit')");
        // DuckDB has no savepoints, so there a read runs on a second connection.
        const uncommitted = await read("SELECT name FROM pets WHERE id = :id", { params: { id: 4 } });
        expect(uncommitted.rows).toEqual(dialect === "duckdb" ? [] : [["Kit"]]);
        await expect(read("SELECT nope FROM pets")).rejects.toThrow(/nope/);
        await expect(read("DELETE FROM pets")).rejects.toThrow();
        expect((await write("INSERT INTO pets VALUES (5, 'Bo')"))?.stats).toEqual({ rowsChanged: 1 });
        await engine.exec(end);
        expect(await names()).toHaveLength(count);
      }
      await engine.exec("DELETE FROM pets WHERE id > 3");
    });

    test("does not start once aborted", async () => {
      await expect(read("SELECT 1", { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });
    });

    // The query would run for days, so the next one shows that the engine really stopped it.
    test.skipIf(limits.includes("timeout"))("stops a runaway query at its timeout", async () => {
      await expect(read(LONG_RUNNING_QUERY, { timeoutMs: 200 })).rejects.toMatchObject({ name: "TimeoutError" });
      expect(await names()).toHaveLength(3);
    });

    test.skipIf(limits.includes("abort"))("stops runaway queries on abort", async () => {
      const stop = new AbortController();
      setTimeout(() => stop.abort(), 200);
      const calls = [1, 2, 3, 4].map(() =>
        read(`${LONG_RUNNING_QUERY} WHERE a.n > :n`, { params: { n: 1 }, timeoutMs: 0, signal: stop.signal }),
      );
      expect((await Promise.allSettled(calls)).map((call) => call.reason?.name)).toEqual(Array(4).fill("AbortError"));
      expect(await names()).toHaveLength(3);
    });

    test.runIf(dialect === "sqlite" && !limits.includes("streaming"))("stops between rows at its timeout", async () => {
      const slowRows = `SELECT a.n ${HUGE_CROSS_JOIN} WHERE (a.n + b.n + c.n + d.n + e.n) % 100 = 0`;
      await expect(read(slowRows, { timeoutMs: 50, maxRows: 1e9 })).rejects.toMatchObject({ name: "TimeoutError" });
    });

    test("writes when asked to, and counts the rows", async () => {
      const added = await write("INSERT INTO pets VALUES (8, :name), (9, :name)", { params: { name: "O'Hara" } });
      expect(added).toMatchObject({ rows: [], stats: { rowsChanged: 2 } });
      const selected = await write("SELECT name FROM pets WHERE id > 7", { maxRows: 1 });
      expect(selected).toMatchObject({ columns: ["name"], rows: [["O'Hara"]], stats: { rowsChanged: 0 } });
      await expect(write("INSERT INTO pets VALUES (8, 'twice')")).rejects.toThrow();
      await expect(write("DELETE FROM pets WHERE id = 8; DELETE FROM pets")).rejects.toThrow();
      const returning = name.includes("mysql") ? "" : "RETURNING id";
      expect((await write(`DELETE FROM pets WHERE id > 7 ${returning}`, { maxRows: 1 }))?.stats).toEqual({
        rowsChanged: 2,
      });
      expect(await names()).toHaveLength(3);
    });

    testIsolation(name, () => engine, read);
    registerDriverTests?.(() => engine);
  });
}
