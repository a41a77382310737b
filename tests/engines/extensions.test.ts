// PostgreSQL's extensions, DuckDB's PIVOT and a byte order mark, on real engines.
import { PGlite } from "@electric-sql/pglite";
import { fuzzystrmatch } from "@electric-sql/pglite/contrib/fuzzystrmatch";
import { pg_trgm } from "@electric-sql/pglite/contrib/pg_trgm";
import { unaccent } from "@electric-sql/pglite/contrib/unaccent";
import { open, postgres } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engines } from "./index.ts";

describe("PostgreSQL", () => {
  const DDL = `CREATE EXTENSION unaccent; CREATE EXTENSION IF NOT EXISTS "pg_trgm" WITH SCHEMA public;
    CREATE EXTENSION fuzzystrmatch;
    CREATE TABLE shops (org int, name text); INSERT INTO shops VALUES (1, 'Café Sul'), (1, 'Bar'), (2, 'Café Sol');
    CREATE FUNCTION soundex(int) RETURNS int LANGUAGE sql AS 'DELETE FROM shops; SELECT 1';`;
  let db;
  beforeAll(async () => {
    db = await PGlite.create({ extensions: { unaccent, pg_trgm, fuzzystrmatch } });
    await db.exec(DDL);
  });
  afterAll(() => db.close());

  test.each([
    ["the catalog", {}],
    ["the DDL", { schema: DDL }],
  ])("allows pure extension functions from %s, also under a scope", async (_, options) => {
    const qw = await open({ database: postgres(db), scope: { shops: { org: 1 } }, ...options });
    for (const condition of [
      "unaccent(name) ILIKE '%cafe%'",
      "public.similarity(name, 'Café') > 0.3",
      "name % 'Café' AND name <->>> 'Café' < 0.9",
      "levenshtein(name, 'Cafe Sul') = 1",
    ])
      expect((await qw.run(`SELECT name FROM shops WHERE ${condition}`)).rows, condition).toEqual([["Café Sul"]]);
    for (const call of ["set_limit(0.1)", "soundex(1)", "st_area(name)"])
      expect(qw.check(`SELECT ${call} FROM shops`).readOnly, call).toBe(false);
  });

  test("allows PostGIS and pgvector only while the DDL has them", async () => {
    const schema = `CREATE EXTENSION postgis; CREATE EXTENSION vector;
      CREATE TABLE sites (id int, area geometry(Polygon, 4326), embedding vector(3));`;
    const queries = [
      "SELECT id FROM sites WHERE ST_DWithin(area::geography, ST_SetSRID(ST_MakePoint(1, 2), 4326)::geography, 50)",
      "SELECT id, ST_AsText(ST_Union(area)) FROM sites WHERE area &&& area GROUP BY id",
      "SELECT cosine_distance(embedding, '[1,2,3]'::vector) FROM sites ORDER BY embedding <=> '[1,2,3]'",
    ];
    const installed = await open({ dialect: "postgres", schema });
    const dropped = await open({ dialect: "postgres", schema: `${schema} DROP EXTENSION postgis, vector;` });
    for (const query of queries) {
      expect(installed.check(query).diagnostics, query).toEqual([]);
      expect(dropped.check(query).readOnly, query).toBe(false);
    }
    expect(installed.check("SELECT DropGeometryTable('sites')").readOnly).toBe(false);
  });

  test("runs a query that starts with a byte order mark", async () => {
    const qw = await open({ database: postgres(db) });
    expect((await qw.run("\ufeffSELECT count(*)::int FROM shops")).rows).toEqual([[3]]);
    const scoped = qw.with({ scope: { shops: { org: 2 } } });
    expect((await scoped.run("\ufeffSELECT name FROM shops")).rows).toEqual([["Café Sol"]]);
    expect(qw.check("\ufeffDELETE FROM shops").readOnly).toBe(false);
  });
});

describe("DuckDB's PIVOT", () => {
  let engine, qw;
  beforeAll(async () => {
    engine = await engines.duckdb.start();
    await engine.exec(`CREATE TYPE grain AS ENUM ('rye', 'oat');
      CREATE TABLE harvests (farm text, crop text, season int, tonnes int);
      INSERT INTO harvests VALUES ('Hill', 'rye', 1, 4), ('Hill', 'oat', 2, 6), ('Dale', 'oat', 2, 9);`);
    qw = await open({ database: engine.database, scope: { harvests: { farm: "Hill" } } });
  });
  afterAll(() => engine.stop());

  test.each([
    ["PIVOT (max(tonnes) FOR season IN (1, 2) GROUP BY farm)", [["Hill", 4, 6]]],
    ["PIVOT (max(tonnes) AS a, min(tonnes) b, FOR season IN (1 AS one,) GROUP BY farm,) p", [["Hill", 4, 4]]],
    ["PIVOT (max(tonnes) FOR season IN (1, 2) crop IN ('oat'))", [["Hill", null, 6]]],
    ["PIVOT (max(tonnes) FOR (season, crop) IN ((1, 'rye'), (2, 'oat')))", [["Hill", 4, 6]]],
    ["PIVOT (max(tonnes) + 1 FOR crop IN grain GROUP BY farm)", [["Hill", 5, 7]]],
    [
      "UNPIVOT INCLUDE NULLS ((a, b) FOR kind IN ((season, tonnes) AS pair)) WHERE a = 1",
      [["Hill", "rye", "pair", 1, 4]],
    ],
  ])("runs %s", async (clause, expectedRows) => {
    expect((await qw.run(`SELECT * FROM harvests ${clause}`)).rows).toEqual(expectedRows);
  });

  test.each([
    ["PIVOT harvests ON season IN (1, 2) USING max(tonnes) GROUP BY farm ORDER BY farm LIMIT 5;", [["Hill", 4, 6]]],
    ["PIVOT harvests h ON season IN (2), crop IN ('oat', 'rye') USING sum(tonnes) AS t", [["Hill", 6, null]]],
    ["WITH h AS (SELECT farm, crop FROM harvests) PIVOT h ON crop IN ('oat')", [["Hill", 1]]],
    ["SELECT rye FROM (PIVOT (FROM harvests) ON crop IN ('rye') USING sum(tonnes) GROUP BY farm)", [[4]]],
    ["SELECT max(amount) FROM (UNPIVOT harvests ON season, tonnes INTO NAME kind VALUE amount)", [[6]]],
  ])("runs the statement %s", async (query, expectedRows) => {
    expect((await qw.run(query)).rows).toEqual(expectedRows);
  });

  test.each([
    "PIVOT harvests ON season USING sum(tonnes)",
    "PIVOT harvests ON season IN (1), crop",
    "PIVOT harvests ON season IN (SELECT season FROM harvests)",
    "PIVOT harvests ON season IN (nextval('s'))",
    "PIVOT harvests ON season IN (1) USING max(nextval('s'))",
    "PIVOT read_text('a') ON size IN (1)",
    "UNPIVOT harvests ON season INTO NAME kind VALUE nextval('s')",
  ])("refuses the statement %s", (query) => {
    expect(qw.check(query).ok).toBe(false);
  });

  test.each([
    "PIVOT (max(@) FOR season IN (1))",
    "PIVOT (max(tonnes) FOR @ IN (1))",
    "PIVOT (max(tonnes) FOR season IN (@))",
    "PIVOT (max(tonnes) FOR season IN @)",
    "PIVOT (max(tonnes) FOR season IN (1) crop IN ((SELECT @)))",
    "PIVOT (max(tonnes) FOR season IN (1) GROUP BY @)",
    "PIVOT (1 IN @ FOR season IN (1))",
    "UNPIVOT (a FOR b IN (@))",
  ])("refuses an unsafe call in %s", (clause) => {
    expect(qw.check(`FROM harvests ${clause.replace("@", "nextval('s')")}`).readOnly).toBe(false);
  });
});
