import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { createQueryOptions, testConformance } from "./conformance.ts";

const OPERATORS = ["UNION ALL", "UNION", "UNION ALL", "EXCEPT", "UNION ALL", "UNION ALL", "INTERSECT"];
const buildCompound = (termCount: number, operators: string[]) =>
  Array.from({ length: termCount }, (_, index) => {
    const term = `SELECT id, name AS id FROM pets WHERE id <> ${index % 5} /* UNION ( */`;
    return index ? `${operators[index % operators.length]} ${term}` : term;
  }).join("\n");

/** Valid SQLite that workerd rejects as written. */
const WORKERD_QUERIES = [
  `${buildCompound(6, ["UNION ALL"])} ORDER BY 1 DESC LIMIT 9`,
  `${buildCompound(24, OPERATORS)} ORDER BY 2 DESC, 1`,
  `${buildCompound(13, ["UNION ALL"])} ORDER BY id`,
  `${buildCompound(9, ["UNION"])} ORDER BY pets.id DESC`,
  `WITH t (a, b) AS (${buildCompound(11, ["UNION ALL"])}) SELECT count(*) AS n FROM t WHERE a IN (${buildCompound(7, ["UNION"]).replaceAll(", name AS id", "")})`,
  "SELECT id AS a FROM pets UNION ALL SELECT name FROM pets UNION ALL SELECT 1.0 UNION ALL SELECT '08' UNION ALL VALUES (NULL) UNION ALL SELECT '9'",
  "WITH power (n) AS (SELECT 1000) SELECT POWER(2, 3) AS a, ceiling (1.5) AS b, log10(n) AS c, if(1, 'if(', 0) AS d FROM power",
];

for (const name of ["d1", "durable object"] as const) {
  testConformance(name, (engine) => {
    const read = (text, overrides) => engine().database.query(text, createQueryOptions(overrides));

    test.each(WORKERD_QUERIES)("returns what SQLite does for query %# past workerd's limits", async (text) => {
      using reference = new DatabaseSync(":memory:", { returnArrays: true });
      reference.exec(`CREATE TABLE pets (id integer PRIMARY KEY, name varchar(40));
        INSERT INTO pets VALUES (1, 'Rex'), (2, 'Tom'), (3, '7')`);
      const statement = reference.prepare(text);
      await expect(engine().rows(text)).rejects.toThrow(/too many terms|not authorized/);
      expect(await read(text)).toMatchObject({
        columns: statement.columns().map(({ name }) => name),
        rows: statement.all(),
      });
    });

    test("leaves a compound select to fail where nesting could change its order", async () => {
      await expect(read(`${buildCompound(8, OPERATORS)} ORDER BY id`)).rejects.toThrow("too many terms");
    });

    test("takes more than 100 parameters", async () => {
      const values = ["it's", -1.5, null, 9007199254740993n, Uint8Array.of(0, 255)];
      const text = `SELECT 1 IN (${Array(100).fill("?")}), ${values.map(() => "?")}`;
      expect((await read(text, { params: [...Array(100).fill(2), ...values] })).rows).toEqual([[0, ...values]]);
    });

    test("returns big integers exactly, in order, and leaves big reals alone", async () => {
      const text = "SELECT id, 9007199254740992 + id AS id, 1e17 FROM pets WHERE id < ? ORDER BY 1 DESC; -- comment";
      expect(await read(text, { params: [3] })).toMatchObject({
        inexact: [],
        columns: ["id", "id", "1e17"],
        rows: [
          [2, 9007199254740994n, 1e17],
          [1, 9007199254740993n, 1e17],
        ],
      });
    });

    test("reports which columns of a write may have lost digits", async () => {
      const text = "SELECT 1 AS a, 9007199254740993 AS b, 1e300 AS c";
      expect((await engine().database.write(text, createQueryOptions())).inexact).toEqual([1]);
    });
  });
}

for (const name of [
  "libsql",
  "libsql http",
  "libsql intMode",
  "Bun.SQL sqlite",
  "kysely sqlite",
  "prisma sqlite",
] as const) {
  testConformance(name, (engine) => {
    const read = (text) => engine().database.query(text, createQueryOptions());

    test("rejects a statement that changes a setting or a file, and runs a PRAGMA that reads", async () => {
      for (const text of ["ATTACH ':memory:' AS other", "PRAGMA user_version = 1", "PRAGMA user_version(1)", "BEGIN"])
        await expect(read(text)).rejects.toThrow("not a read");
      expect((await read("PRAGMA table_info(pets)")).rows.map((row) => row[1])).toEqual(["id", "name"]);
    });

    test("returns stored values whatever the declared type, and names like keywords", async () => {
      await engine().exec(`CREATE TABLE loose (updated datetime, "delete" boolean);
        INSERT INTO loose VALUES ('soon', 2), (9007199254740993, 0.5)`);
      expect(await read('SELECT updated, "delete", updated FROM loose')).toMatchObject({
        columns: ["updated", "delete", "updated"],
        rows: [
          ["soon", 2, "soon"],
          [9007199254740993n, 0.5, 9007199254740993n],
        ],
      });
    });
  });
}
