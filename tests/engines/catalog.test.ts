// A schema read from each real engine, and from the DDL that made it.

import { join } from "node:path";
import { open, postgres } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findOnPath, readProgramOutput } from "../../scripts/shell.ts";
import { type Engine, type EngineName, engines } from "./index.ts";
import { findMysqlProgram, getPostgresBinDirectory, isUnavailable } from "./servers.ts";

const COMMON_DDL = `
CREATE TABLE customers (id integer PRIMARY KEY, Email varchar(80) NOT NULL UNIQUE, note text, tier varchar(9) DEFAULT 'MARKER');
CREATE TABLE orders (
  shop integer NOT NULL, number integer NOT NULL, customer_id integer, net decimal(8,2),
  gross decimal(8,2) GENERATED ALWAYS AS (net * 2) STORED, PRIMARY KEY (shop, number),
  FOREIGN KEY (customer_id) REFERENCES customers (id));
CREATE TABLE items (shop integer, number integer, sku varchar(9), FOREIGN KEY (shop, number) REFERENCES orders (shop, number));
INSERT INTO customers (id, Email, note) VALUES (1, 'a@example.com', 'it''s; CREATE TABLE no (');
ALTER TABLE items ADD COLUMN amount integer;
CREATE TABLE tickets (state varchar(9) CHECK (state IN ('open', 'won''t')), kind varchar(9), owner varchar(9) CHECK (owner NOT IN ('x')),
  CONSTRAINT known_kind CHECK (kind IS NULL OR kind = 'bug' OR kind = 'task'));
CREATE UNIQUE INDEX one_each ON items (sku, shop);
CREATE VIEW mails AS SELECT id, Email AS address FROM customers WHERE tier <> 'MARKER';
CREATE VIEW all_mails AS SELECT * FROM mails;`;

const SCRIPTS = {
  sqlite: `${COMMON_DDL}
    CREATE TABLE pairs (a TEXT PRIMARY KEY, -- The left one
      customer REFERENCES customers) WITHOUT ROWID;
    CREATE VIRTUAL TABLE search USING fts5(note, content=customers);`,
  postgres: `${COMMON_DDL}
    CREATE SCHEMA crm; CREATE TYPE mood AS ENUM ('sad', 'glad'); ALTER TYPE mood ADD VALUE 'so-so' BEFORE 'glad';
    CREATE DOMAIN price AS numeric(6,2);
    CREATE TABLE crm."Calls" (id bigserial PRIMARY KEY, customer int REFERENCES customers, mood mood, moods mood[],
      cost price, at timestamp(3) with time zone);
    COMMENT ON TABLE crm."Calls" IS 'By phone'; COMMENT ON COLUMN crm."Calls".mood IS 'At the end';
    CREATE TABLE events (day date PRIMARY KEY, customer int REFERENCES customers) PARTITION BY RANGE (day);
    CREATE TABLE events_old PARTITION OF events DEFAULT;
    CREATE TABLE vip (perk text) INHERITS (items);
    CREATE MATERIALIZED VIEW nets AS SELECT net FROM orders;
    CREATE FUNCTION peek() RETURNS text STABLE LANGUAGE sql AS 'SELECT max(note) FROM customers';
    CREATE VIEW peeks AS SELECT id FROM customers WHERE peek() = '';`,
  mysql: `${COMMON_DDL}
    CREATE TABLE calls (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, mood ENUM('sad', 'it''s ok') COMMENT 'At the end',
      done boolean, secret int INVISIBLE) COMMENT 'By phone';`,
  duckdb: `${COMMON_DDL.replace(" STORED", "")}
    CREATE SCHEMA crm; CREATE TYPE mood AS ENUM ('sad', 'it''s ok');
    CREATE TABLE crm.calls (id bigint PRIMARY KEY, mood mood, tags text[], place STRUCT(City VARCHAR));
    COMMENT ON TABLE crm.calls IS 'By phone'; COMMENT ON COLUMN crm.calls.mood IS 'At the end';`,
};

const indexTablesByName = (schema) =>
  Object.fromEntries(schema.tables.map((table) => [table.name.toLowerCase(), table]));
const findColumn = (table, name) => table.columns.find((column) => column.name === name);
/** A server infers view column details that the DDL lacks. */
const normalizeTable = (table) =>
  table.view ? { ...table, columns: table.columns.map((column) => column.name) } : table;
const getNormalizedTables = (schema) => indexTablesByName({ tables: schema.tables.map(normalizeTable) });

for (const name of ["sqlite-wasm", "d1", "pg", "pglite", "mysql", "mariadb", "duckdb", "duckdb-wasm"] as EngineName[]) {
  const { dialect, start } = engines[name];
  describe.skipIf(isUnavailable(name))(name, () => {
    let engine: Engine;
    const read = async () => (await open({ database: engine.database })).schema;
    beforeAll(async () => {
      engine = await start();
      await engine.exec(SCRIPTS[dialect]);
    });
    afterAll(() => engine?.stop());

    test("returns keys, views and generated columns, and no default or view body", async () => {
      const schema = await read();
      const { customers, orders, items, mails, all_mails } = indexTablesByName(schema);
      expect(customers).toMatchObject({ primaryKey: ["id"], unique: [[dialect === "postgres" ? "email" : "Email"]] });
      expect(customers.columns.map((column) => column.notNull ?? false)).toEqual([true, true, false, false]);
      expect(orders.primaryKey).toEqual(["shop", "number"]);
      expect(findColumn(orders, "gross").reads).toEqual(["net"]);
      expect(items.unique).toEqual([["sku", "shop"]]);
      expect(items.foreignKeys).toMatchObject([
        { columns: ["shop", "number"], table: "orders", references: ["shop", "number"] },
      ]);
      expect(mails).toMatchObject({ view: true, reads: ["customers"], columns: [{ name: "id" }, { name: "address" }] });
      expect(all_mails.reads).toEqual(["mails"]);
      expect(JSON.stringify(schema)).not.toMatch(/MARKER/i);
    });

    test("returns the same schema as its DDL", async () => {
      const ddl = (dialect === "mysql" ? "USE test;" : "") + SCRIPTS[dialect];
      const [own, written] = [await read(), (await open({ dialect, schema: ddl })).schema];
      expect(getNormalizedTables(own)).toEqual(getNormalizedTables(written));
      expect(own.searchPath).toEqual(written.searchPath);
    });

    test.runIf(name === "pg" || name === "mysql")("returns the same schema as the server's dump", async () => {
      const { url, options } = engine.server;
      const mysqlArgs = ["--no-defaults", `-h${options.host}`, `-P${options.port}`, "-uroot", "--databases", "test"];
      const mysqldump = () => findOnPath("mysqldump") ?? join(findMysqlProgram("mysql"), "../mysqldump");
      const dump =
        name === "pg"
          ? readProgramOutput(join(getPostgresBinDirectory(), "pg_dump"), ["--clean", url])
          : readProgramOutput(mysqldump(), mysqlArgs);
      expect(getNormalizedTables((await open({ dialect, schema: dump })).schema)).toEqual(
        getNormalizedTables(await read()),
      );
    });

    test("returns the strings that a CHECK allows", async () => {
      const { columns } = indexTablesByName(await read()).tickets;
      expect(columns.map((column) => column.checkValues)).toEqual([["open", "won't"], ["bug", "task"], undefined]);
    });

    test.runIf(dialect !== "sqlite")("returns comments and enums", async () => {
      const { calls } = indexTablesByName(await read());
      const labels = dialect === "postgres" ? ["sad", "so-so", "glad"] : ["sad", "it's ok"];
      expect(calls.comment).toBe("By phone");
      expect(findColumn(calls, "mood")).toMatchObject({ comment: "At the end", labels });
    });

    test("runs a query through the guard, with its parameters, row limit and exact values", async () => {
      const qw = await open({ database: engine.database, maxRows: 1 });
      const query =
        "SELECT id, 9007199254740993 AS big FROM customers WHERE id = :id UNION ALL SELECT 2, 0 ORDER BY id;";
      const { rows, truncated, warnings = [] } = await qw.run(query, { params: { id: 1 } });
      expect([rows, truncated]).toEqual([[[1, "9007199254740993"]], true]);
      expect(warnings).toEqual([]);
    });

    test("hides anything that exposes a hidden column under another name", async () => {
      const qw = await open({ database: engine.database, hide: ["customers.note", "orders.net"] });
      const others = { sqlite: ["search", "search_data"], postgres: ["nets", "peeks"] }[dialect] ?? [];
      for (const table of ["all_mails", ...others]) expect(qw.check(`SELECT 1 FROM ${table}`).ok, table).toBe(false);
      expect(qw.check("SELECT gross FROM orders").ok).toBe(false);
      expect(qw.check("SELECT shop FROM orders").ok).toBe(true);
    });

    test.runIf(dialect === "postgres")("allowlists only functions that cannot reach a write", async () => {
      await engine.exec(`
        CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM items; SELECT 1';
        CREATE FUNCTION sly() RETURNS int STABLE LANGUAGE sql AS 'SELECT wipe()';
        CREATE FUNCTION slyer() RETURNS int IMMUTABLE LANGUAGE sql RETURN sly();
        CREATE FUNCTION built() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'SELECT wi' || 'pe()'; RETURN 1; END $$;
        CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 2';
        CREATE FUNCTION mixed(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
        CREATE FUNCTION mixed(text) RETURNS int LANGUAGE sql AS 'SELECT 1';
        CREATE FUNCTION step(int, int) RETURNS int LANGUAGE sql AS 'SELECT wipe()';
        CREATE AGGREGATE wiping(int) (SFUNC = step, STYPE = int);
        CREATE AGGREGATE product(int) (SFUNC = int4mul, STYPE = int)`);
      expect((await read()).routines).toEqual(["peek", "product", "twice"]);
    });

    test.runIf(dialect === "postgres")("shows a role only what it may read", async () => {
      await engine.exec(
        "CREATE ROLE clerk; GRANT SELECT (id) ON customers TO clerk; GRANT SELECT ON all_mails TO clerk",
      );
      const { tables } = (await open({ database: postgres(engine.handle, { role: "clerk" }) })).schema;
      expect(tables.map((table) => [table.name, table.columns.length, table.reads])).toEqual([
        ["all_mails", 2, undefined],
        ["customers", 1, undefined],
      ]);
    });

    test.runIf(dialect === "mysql")("returns the session's modes", async () => {
      await engine.exec("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,ONLY_FULL_GROUP_BY'");
      const schema = await read();
      expect(schema.modes.filter((mode) => mode !== "LOWER_CASE_TABLE_NAMES").sort()).toEqual([
        "ANSI_QUOTES",
        "NO_BACKSLASH_ESCAPES",
        "ONLY_FULL_GROUP_BY",
      ]);
      expect(indexTablesByName(schema).mails.reads).toEqual(["customers"]);
      await engine.exec("SET sql_mode = DEFAULT");
    });

    test.runIf(name === "sqlite-wasm" || dialect === "duckdb")("returns attached and temporary tables", async () => {
      await engine.exec(
        "ATTACH ':memory:' AS archive; CREATE TABLE archive.old (a int); CREATE TEMP TABLE scratch (b int)",
      );
      const schema = await read();
      const { old, scratch, orders } = indexTablesByName(schema);
      expect([old.schema, scratch.schema, orders.schema]).toEqual(["archive", "temp", "main"]);
      expect(schema.searchPath.slice(0, 2)).toEqual(["temp", "main"]);
    });

    test.runIf(dialect === "sqlite" || dialect === "mysql")(
      "leaves out a broken view, and keeps the rest",
      async () => {
        await engine.exec("CREATE TABLE gone (a int); CREATE VIEW broken AS SELECT a FROM gone; DROP TABLE gone");
        const tables = indexTablesByName(await read());
        expect([tables.broken, tables.mails.columns.length]).toEqual([undefined, 2]);
      },
    );

    test.runIf(dialect !== "sqlite")("estimates the rows that a query reads, not those that it returns", async () => {
      const digits = "(SELECT 0 AS d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3)";
      const sum = [..."abcdefg"].map((alias, at) => `${alias}.d * ${4 ** at}`).join(" + ");
      await engine.exec(`CREATE TABLE big (id integer PRIMARY KEY, n integer);
        INSERT INTO big SELECT ${sum}, ${sum} FROM ${[..."abcdefg"].map((alias) => `${digits} ${alias}`)};
        CREATE TABLE small AS SELECT id FROM big WHERE id < 500`);
      await engine.exec(dialect === "mysql" ? "ANALYZE TABLE big, small" : "ANALYZE");
      const qw = await open({ database: engine.database, maxRowsScanned: 5000 });
      const outcome = (query) =>
        qw.run(query).then(
          () => "ran",
          (error) => error.code,
        );
      expect(await outcome("SELECT count(*) FROM small WHERE id > 3")).toBe("ran");
      expect(await outcome("SELECT id FROM big WHERE n = 7")).toBe("too-large");
      expect(await outcome("SELECT max(a.id + b.id) FROM small a, small b")).toBe("too-large");
      if (dialect !== "duckdb") expect(await outcome("SELECT n FROM big WHERE id = 7")).toBe("ran");
      if (dialect !== "mysql") expect(await outcome("SELECT n FROM big LIMIT 5")).toBe("ran");
    });
  });
}

test("reads all of a catalog with more rows than any result may have, through a minimal Database", async () => {
  const engine = await engines["sqlite-wasm"].start();
  const columns = Array.from({ length: 1000 }, (_, at) => `c${at}`);
  await engine.exec(`CREATE TABLE wide (${columns})`);
  for (let at = 0; at < 30; at++) await engine.exec(`CREATE VIEW v${at} AS SELECT * FROM wide`);
  const texts = [];
  const query = async (text, { maxRows }) => {
    texts.push(text);
    const columnNames = [];
    const rows = engine.handle.exec({ sql: text, columnNames, returnValue: "resultRows", rowMode: "array" });
    return { columns: columnNames, rows: rows.slice(0, maxRows) };
  };
  const { tables } = (await open({ database: { dialect: "sqlite", query } })).schema;
  expect(tables.map((table) => table.columns.length)).toEqual(Array(31).fill(1000));
  expect(texts).toHaveLength(3);
  await engine.stop();
});

test("warns of the columns that an adapter marks as inexact", async () => {
  const database = { dialect: "sqlite", query: async () => ({ columns: ["big"], rows: [[2 ** 53]], inexact: [0] }) };
  const qw = await open({ database, schema: "CREATE TABLE t (big integer)" });
  const { warnings } = await qw.run("SELECT big FROM t");
  expect(warnings).toMatchObject([{ code: "inexact-number", message: expect.stringContaining("big") }]);
});
