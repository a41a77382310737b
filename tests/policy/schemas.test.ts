// Tables of one name in two schemas stay distinct, in the checker and under `hide` and `scope`.
import { open, type Querywright } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Engine, engines, type oneOfEachDialect } from "../engines/index.ts";
import { isUnavailable } from "../engines/servers.ts";

const ATTACH = "ATTACH ':memory:' AS staging";
const SETUPS = [
  ["sqlite-wasm", "main", ATTACH],
  ["pg", "public", "CREATE SCHEMA staging"],
  ["mysql", "test", "CREATE DATABASE staging"],
  ["mariadb", "test", "CREATE DATABASE staging"],
  ["duckdb", "main", "CREATE SCHEMA staging"],
  // To DuckDB, `main.members.id` is a column of any catalog's `main.members`.
  ["duckdb", "memory.main", ATTACH],
] satisfies [(typeof oneOfEachDialect)[number] | "mariadb", string, string][];

const JOIN = "FROM own.members JOIN staging.members ON own.members.id = staging.members.id";
const QUERIES = [
  "SELECT id FROM own.members WHERE EXISTS (SELECT 1 FROM staging.members WHERE staging.members.id = own.members.id)",
  "SELECT members.id FROM members WHERE NOT EXISTS (SELECT 1 FROM staging.members WHERE members.id = own.members.id)",
  "SELECT id FROM members WHERE EXISTS (SELECT 1 FROM (SELECT 2 AS id) members WHERE members.id = own.members.id)",
  "SELECT id FROM members WHERE EXISTS (SELECT 1 FROM teams members WHERE members.id = 2 AND members.id < 3)",
  "SELECT (SELECT max(staging.members.id - own.members.id) FROM staging.members) AS gap FROM own.members",
  `SELECT own.members.nickname, staging.members.login ${JOIN}`,
  `SELECT nickname, login ${JOIN} ORDER BY staging.members.id`,
  "SELECT login FROM staging.members JOIN members ON staging.members.id = own.members.id + 1",
  "SELECT own.members.id, staging.members.id FROM own.members LEFT JOIN staging.members USING (id)",
  `SELECT own.members.id, own.members.nickname, count(*) AS n ${JOIN} GROUP BY own.members.id, own.members.nickname`,
  "SELECT id FROM teams WHERE EXISTS (SELECT 1 FROM staging.members teams WHERE teams.id = 4)",
];
const DIALECT_QUERIES = {
  sqlite: [`SELECT members.nickname, members.login ${JOIN}`],
  mysql: [`SELECT staging.members.*, own.members.* ${JOIN}`, `SELECT members.nickname, members.login ${JOIN}`],
  postgres: [
    `SELECT staging.members.*, postgres.public.members.* ${JOIN}`,
    `SELECT own.members.nickname, count(*) ${JOIN} GROUP BY own.members.id`,
    "SELECT members FROM members WHERE id IN (SELECT own.members.id FROM staging.members WHERE members.id = 4)",
    "SELECT id FROM teams WHERE EXISTS (SELECT 1 FROM staging.members teams WHERE teams.id = own.teams.id)",
  ],
  duckdb: [
    `SELECT memory.main.members.nickname ${JOIN}`,
    "SELECT members.nickname.upper() AS name FROM members WHERE id IN (SELECT own.members.id FROM staging.members)",
    `SELECT * EXCLUDE (own.members.id) ${JOIN}`,
    "SELECT memory.main.members.id FROM memory.main.members",
  ],
};

describe.each(SETUPS.filter(([name]) => !isUnavailable(name)))("%s, %s, %s", (name, ownSchema, createSchema) => {
  const { dialect } = engines[name];
  const queries = [...QUERIES, ...DIALECT_QUERIES[dialect]];
  if (name === "duckdb" && createSchema === ATTACH)
    queries.push("SELECT staging.main.members.login FROM staging.main.members");
  const qualify = (query: string) => query.replaceAll("own.", `${ownSchema}.`);
  const sortRows = (rows: unknown[][]) => rows.map((row) => JSON.stringify(row)).sort();
  let engine: Engine;
  let qw: Querywright;
  let scoped: Querywright;
  beforeAll(async () => {
    engine = await engines[name].start();
    await engine.exec(createSchema);
    const tables = `CREATE TABLE ${ownSchema}.members (id integer PRIMARY KEY, org integer, nickname text);
      CREATE TABLE staging.members (id integer PRIMARY KEY, org integer, login text);
      CREATE TABLE ${ownSchema}.teams (id integer);`;
    await engine.exec(`${tables} INSERT INTO teams VALUES (1), (2);
      INSERT INTO members VALUES (1, 7, 'a'), (2, 7, 'b'), (3, 7, 'c');
      INSERT INTO staging.members VALUES (2, 7, 'x'), (4, 7, 'y')`);
    // MySQL's catalog is read for the current database only.
    const declared = dialect === "mysql" && (await open({ dialect, schema: tables })).schema;
    qw = await open({
      database: engine.database,
      ...(declared && { schema: { ...declared, searchPath: [ownSchema] } }),
    });
    scoped = qw.with({ scope: { members: { org: 7 }, teams: {} } });
  });
  afterAll(() => engine?.stop());

  // Every row is in scope, so the rewrite must not change the result.
  test.each(queries.map(qualify))("%s", async (query) => {
    const expected = await qw.run(query);
    expect(expected.rows).not.toEqual([]);
    const actual = await scoped.run(query);
    expect([actual.columns, sortRows(actual.rows)]).toEqual([expected.columns, sortRows(expected.rows)]);
  });

  test("keeps a correlation under `hide`", async () => {
    expect((await qw.with({ hide: ["members.org"] }).run(qualify(QUERIES[0]))).rows).toEqual([[2]]);
  });

  test.each([
    [`SELECT own.members.login ${JOIN}`, "unknown-column"],
    ["SELECT own.members.id FROM staging.members", "unknown-table"],
    ["SELECT staging.members.id FROM members", "unknown-table"],
    [`SELECT members.id ${JOIN}`, dialect === "postgres" ? "ambiguous-table" : "ambiguous-column"],
  ])("rejects %s", (query, code) => {
    for (const instance of [qw, scoped]) {
      expect(instance.check(qualify(query)).diagnostics.map((diagnostic) => diagnostic.code)).toContain(code);
    }
  });
});
