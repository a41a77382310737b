import { expect, test } from "vitest";
import { sqlite } from "../../pkg-template/databases/sql.ts";
import { createQueryOptions, testConformance } from "./conformance.ts";

const drivers = ["sqlite-wasm", "sql.js", "better-sqlite3", "node:sqlite", "bun:sqlite"] as const;

for (const name of drivers) {
  testConformance(name, (engine) => {
    test("rejects what `query_only` allows, and what would turn it off", async () => {
      for (const text of ["ATTACH ':memory:' AS other", "PRAGMA query_only = 0", "BEGIN"]) {
        await expect(engine().database.query(text, createQueryOptions())).rejects.toThrow("not a read");
      }
    });

    test("compares a bound integer with text as it would a written one", async () => {
      const { rows } = await engine().database.query(
        "SELECT id FROM pets WHERE name = ?",
        createQueryOptions({ params: [7] }),
      );
      expect(rows).toEqual([[3]]);
    });
  });
}

test("lists the supported handles in its error", () => {
  expect(() => sqlite(Promise.resolve())).toThrow(/sql\.js.*await it first/);
});
