// Under `hide` and `scope`, every accepted query returns the same result as on a copy with only permitted data.
import * as fc from "fast-check";
import { open } from "querywright";
import { describe, expect, test } from "vitest";
import { engines, oneOfEachDialect } from "../engines/index.ts";
import { createQueryArbitrary } from "./queries.ts";
import { dropStatements, fullDatabaseStatements, MARKER, policy, tenantCopyStatements } from "./shop.ts";

const QUERY_COUNT = 400;
const params = { least: 2 };
const CURRENT_SCHEMA = {
  sqlite: "'main'",
  postgres: "current_schema()",
  mysql: "database()",
  duckdb: "current_schema()",
};

/** The columns and the sorted rows, or the error's message. */
async function runQuery(qw, query: string) {
  try {
    const { columns, rows } = await qw.run(query, {
      maxRows: 5000,
      params: query.includes(":least") ? params : undefined,
    });
    // DuckDB names a subquery's column by its own rendering of it.
    const names = columns.map((name) => name.replace(/^\(SELECT.*/, "subquery"));
    return { names, rows: rows.map((row) => JSON.stringify(row)).sort() };
  } catch (error) {
    return { error: `${error.message}` };
  }
}

describe.each([...oneOfEachDialect, "mariadb", "duckdb-wasm", "pglite", "d1"] as const)("%s", (name) => {
  test("results match a copy that contains only the tenant's data", async () => {
    const { dialect, start } = engines[name];
    const engine = await start();
    const execute = async (statements: string[]) => {
      for (const statement of statements) await engine.exec(statement);
    };
    try {
      await execute(fullDatabaseStatements);
      const [[schema]] = await engine.rows(`SELECT ${CURRENT_SCHEMA[dialect]}`);
      const tenant = await open({ database: engine.database, ...policy });
      const sample = new Set(
        await fc.sample(createQueryArbitrary(dialect, `${schema}`), { seed: 7, numRuns: QUERY_COUNT }),
      );
      const accepted = [...sample].filter((query) => tenant.check(query).ok);
      const actual = [];
      for (const query of accepted) actual.push(await runQuery(tenant, query));

      await execute([...dropStatements, ...tenantCopyStatements]);
      const copy = await open({ database: engine.database });
      for (const [index, query] of accepted.entries()) {
        const expected = await runQuery(copy, query);
        expect(JSON.stringify(actual[index]), query).not.toMatch(new RegExp(MARKER));
        expect(actual[index], query).toEqual(expected.error ? { error: expect.any(String) } : expected);
      }
      expect(actual.filter(({ rows }) => rows?.length).length).toBeGreaterThan(sample.size / 2);
      expect(accepted.length).toBeLessThan(sample.size);
    } finally {
      await engine.stop();
    }
  });
});
