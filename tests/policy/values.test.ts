// A scope value matches only itself, whatever the column's collation or the engine's type coercion.
import { open } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Engine, engines, oneOfEachDialect } from "../engines/index.ts";
import { isUnavailable } from "../engines/servers.ts";

const TEXT_TYPES = {
  sqlite: ["text", "text COLLATE NOCASE", "text COLLATE RTRIM", "COLLATE NOCASE"],
  postgres: ["text", "citext", "text COLLATE insensitive", "varchar(20) COLLATE insensitive"],
  mysql: [
    "varchar(20)",
    "varchar(20) COLLATE utf8mb4_general_ci",
    "varchar(20) COLLATE utf8mb4_bin",
    "varchar(20) CHARACTER SET latin1",
    "varbinary(20)",
  ],
  duckdb: ["varchar", "varchar COLLATE NOCASE", "varchar COLLATE NOACCENT.NOCASE"],
};
const SETUP = {
  postgres: `CREATE EXTENSION citext; CREATE TYPE plan AS ENUM ('free', 'paid');
    CREATE COLLATION insensitive (provider = icu, locale = 'und-u-ks-level1', deterministic = false)`,
};
const TENANTS = ["acme", "ACME", "acme ", "acmé", "7", "07", "7abc", "0"];
const UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
const ENGINES = [...oneOfEachDialect, "mariadb", "duckdb-wasm", "d1"] as const;

describe.each(ENGINES.filter((name) => !isUnavailable(name)))("%s", (name) => {
  const { dialect } = engines[name];
  let engine: Engine;
  let tableCount = 0;
  beforeAll(async () => {
    engine = await engines[name].start();
    if (SETUP[dialect]) await engine.exec(SETUP[dialect]);
  });
  afterAll(() => engine?.stop());

  /** Returns a function from a scope value to the indexes of the `values` in scope, with the column visible or hidden. */
  async function createTable(type: string, values: (string | null)[]) {
    const table = `scoped_${tableCount++}`;
    const rows = values.map((value, index) => `(${index}, ${value === null ? "NULL" : `'${value}'`})`);
    await engine.exec(`CREATE TABLE ${table} (id integer, tenant ${type})`);
    await engine.exec(`INSERT INTO ${table} VALUES ${rows}`);
    const qw = await open({ database: engine.database });
    return async (tenant) => {
      const scoped = qw.with({ scope: { [table]: { tenant } } });
      const query = `SELECT id FROM ${table} ORDER BY id`;
      const { rows } = await scoped.with({ hide: [`${table}.tenant`] }).run(query);
      expect((await scoped.run(query)).rows).toEqual(rows);
      return rows.flat();
    };
  }
  const expectConfigError = (result) => expect(result).rejects.toMatchObject({ code: "config" });

  test.each(TEXT_TYPES[dialect])("compares %s bytewise", async (type) => {
    const selectIds = await createTable(type, [...TENANTS, null]);
    for (const [index, tenant] of TENANTS.entries()) expect(await selectIds(tenant), tenant).toEqual([index]);
    expect(await selectIds(["acme", "acmé", "7ABC"])).toEqual([0, 3]);
    expect(await selectIds(null)).toEqual([8]);
    expect(await selectIds([])).toEqual([]);
    await expectConfigError(selectIds(["acme", null]));
    await expectConfigError(selectIds("acme\0"));
  });

  test("does not convert a text column to a number", async () => {
    const selectIds = await createTable("varchar(20)", TENANTS);
    expect(await selectIds(7)).toEqual([4]);
    expect(await selectIds([0, "acme"])).toEqual([0, 7]);
    expect(await selectIds(false)).toEqual(dialect === "sqlite" || dialect === "mysql" ? [7] : []);
  });

  test("accepts only an exact integer for an integer column", async () => {
    const selectIds = await createTable("bigint", ["0", "7", "9007199254740992", "9007199254740993"]);
    expect(await selectIds("7")).toEqual([1]);
    expect(await selectIds(9007199254740993n)).toEqual([3]);
    expect(await selectIds([7, 9007199254740993n])).toEqual([1, 3]);
    for (const value of ["7abc", "acme", "", "6.5", 6.5, "07", " 7", 2 ** 53])
      await expectConfigError(selectIds(value));
  });

  test("does not round a value to a decimal column's scale", async () => {
    const selectIds = await createTable("decimal(5, 1)", ["7.0", "7.5"]);
    expect([await selectIds(7), await selectIds("7.5"), await selectIds("7.46")]).toEqual([[0], [1], []]);
  });

  test("compares dates, booleans, UUIDs and enums", async () => {
    const selectByDate = await createTable("date", ["2024-01-31", "2024-02-01"]);
    expect(await selectByDate("2024-02-01")).toEqual([1]);
    if (dialect !== "sqlite") await expectConfigError(selectByDate("2024-02-01 10:00"));
    const selectByTime = await createTable("timestamp", ["2024-01-31 09:30:00", "2024-01-31 09:31:00"]);
    expect(await selectByTime("2024-01-31 09:31:00")).toEqual([1]);
    expect(await (await createTable("boolean", ["0", "1"]))(true)).toEqual([1]);
    const selectByUuid = await createTable(name === "mysql" ? "char(36)" : "uuid", [UUID.replace("a", "b"), UUID]);
    expect(await selectByUuid(UUID)).toEqual([1]);
    if (dialect === "postgres" || dialect === "duckdb") expect(await selectByUuid(UUID.toUpperCase())).toEqual([1]);
    const enumType = { sqlite: "text", postgres: "plan" }[dialect] ?? "enum('free', 'paid')";
    const selectByPlan = await createTable(enumType, ["free", "paid"]);
    expect(await selectByPlan("paid")).toEqual([1]);
    if (dialect === "mysql") expect(await selectByPlan(["PAID", 1])).toEqual([]);
  });

  test("does not pad a value for char(n)", async () => {
    const selectIds = await createTable("char(8)", ["acme"]);
    expect([await selectIds("acme"), await selectIds("acme ")]).toEqual([[0], []]);
    // This is how PostgreSQL returns the stored value.
    if (dialect === "postgres") expect(await selectIds("acme    ")).toEqual([0]);
  });

  test("accepts a list of 100 strings", async () => {
    const selectIds = await createTable("varchar(20)", ["t99", "T99"]);
    expect(await selectIds(Array.from({ length: 100 }, (_, index) => `t${index}`))).toEqual([0]);
  });

  test.skipIf(dialect === "duckdb")("uses the index of a case-insensitive column", async () => {
    const rows = Array.from({ length: 2000 }, (_, index) => `(${index}, 't${index}')`);
    await engine.exec(`CREATE TABLE indexed_rows (id integer, tenant ${TEXT_TYPES[dialect][1]})`);
    await engine.exec(`INSERT INTO indexed_rows VALUES ${rows}`);
    await engine.exec("CREATE INDEX by_tenant ON indexed_rows (tenant)");
    if (dialect === "postgres") await engine.exec("ANALYZE indexed_rows");
    const qw = await open({ database: engine.database });
    let plan = "";
    const database = {
      dialect,
      async query(text, options) {
        const explain =
          dialect === "sqlite" ? "EXPLAIN QUERY PLAN" : name === "mysql" ? "EXPLAIN FORMAT=TREE" : "EXPLAIN";
        plan = JSON.stringify((await engine.database.query(`${explain} ${text}`, options)).rows);
        return engine.database.query(text, options);
      },
    };
    const schema = qw.schema;
    for (const tenant of ["t5", ["t5", "T6"]]) {
      const scoped = await open({ database, schema, scope: { indexed_rows: { tenant } } });
      expect((await scoped.run("SELECT id FROM indexed_rows")).rows).toEqual([[5]]);
      expect(plan).toMatch(/SEARCH t USING INDEX by_tenant|Index.* (using|on) by_tenant|"(ref|range)","by_tenant"/);
    }
  });
});
