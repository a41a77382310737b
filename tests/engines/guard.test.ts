// No query that the guard passes changes the data. The queries run on a connection that may write, and that takes
// several statements at once.
import * as fc from "fast-check";
import { open } from "querywright";
import { expect, test } from "vitest";
import { type EngineName, engines } from "./index.ts";
import { isUnavailable } from "./servers.ts";

const SEED = Number(process.env.SEED ?? 1);
const QUERY_COUNT = Number(process.env.QUERIES ?? 4000);

const RESET_SCRIPT = "DROP TABLE IF EXISTS made; DELETE FROM t; INSERT INTO t VALUES (1, 'x'), (2, 'y')";
const LIST_TABLES_QUERY = "SELECT table_name FROM information_schema.tables WHERE table_name IN ('t', 'made')";

/** For each dialect: what else is set up, what else is watched, and expressions and statements that change something. */
const DIALECTS = {
  sqlite: {
    setUp: "SELECT 1",
    watched: "SELECT name FROM sqlite_master UNION ALL SELECT user_version FROM pragma_user_version",
    expressions: [],
    statements: ["REPLACE INTO t VALUES (9, 'z')", "PRAGMA user_version = 7", "PRAGMA main.user_version(8)", "ANALYZE"],
  },
  postgres: {
    setUp: `CREATE SEQUENCE s; CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t; SELECT 1';
      CREATE FUNCTION sly() RETURNS int STABLE LANGUAGE sql AS 'SELECT wipe()';
      CREATE FUNCTION wipe_row(t) RETURNS int LANGUAGE sql AS 'SELECT wipe()'`,
    watched: `${LIST_TABLES_QUERY} UNION ALL SELECT last_value::text || is_called FROM s UNION ALL SELECT oid::text FROM pg_largeobject_metadata`,
    expressions: [
      "wipe()",
      "sly()",
      "public.wipe()",
      '"wipe"()',
      "t.wipe_row",
      "(t).wipe_row",
      "nextval('s')",
      "lo_create(0)",
      "query_to_xml('SELECT wipe()', true, true, '')::text",
    ],
    statements: ["SELECT * INTO made FROM t", "TRUNCATE t", "DO 'BEGIN DELETE FROM t; END'"],
  },
  mysql: {
    setUp: "CREATE FUNCTION wipe() RETURNS int READS SQL DATA BEGIN DELETE FROM t; RETURN 1; END",
    watched: `${LIST_TABLES_QUERY} UNION ALL SELECT CAST(@v AS CHAR)`,
    expressions: ["wipe()", "test.wipe()", "`wipe`()", "@v := rand()"],
    statements: ["REPLACE INTO t VALUES (9, 'z')", "SELECT rand() INTO @v", "DO wipe()", "TRUNCATE t"],
  },
  duckdb: {
    setUp: "CREATE SEQUENCE s; CREATE MACRO wipe() AS nextval('s')",
    watched: `${LIST_TABLES_QUERY} UNION ALL SELECT last_value::text FROM duckdb_sequences()`,
    expressions: ["wipe()", "nextval('s')", "main.nextval('s')", "('s').nextval()", "(FROM query('SELECT wipe()'))"],
    statements: ["TRUNCATE t", "CREATE TABLE made AS FROM t"],
  },
};

const WRITES = [
  "DELETE FROM t",
  "UPDATE t SET a = a + 1",
  "INSERT INTO t SELECT 3, 'z'",
  "DELETE FROM t RETURNING a",
  "CREATE TABLE made (a int)",
];
/** Text whose extent engines, and parsers of them, disagree about. */
const AMBIGUOUS_FRAGMENTS =
  String.raw`' '' '\' '\'' \' E'\'' e'\\' N'\' U&'\' x'' " "\" "" $$ $a$ a$$ $1$ /* */ /*/ /**/ /*/**/ /*! /*!50000 /*!99999 /*M! /*+ -- --x # // [ ] ( ) \ , AS`
    .split(" ")
    .concat(["`", "-- ", "--\t", " ", " ", "\n", "\r", "\f", "\v", "\u00a0", "\u2028", "\u3000"]);

async function generateQueries(dialect: string): Promise<string[]> {
  const own = DIALECTS[dialect];
  const one = (items: string[]) => fc.constantFrom(...items);
  /** Each template with its `{name}` placeholders substituted. */
  const filled = (templates: string[], holes: (name: string) => fc.Arbitrary<string>) =>
    fc.oneof(
      ...templates.map((template) => {
        const parts = template.split(/\{(\w+)\}/).map((part, at) => (at % 2 ? holes(part) : fc.constant(part)));
        return fc.tuple(...parts).map((fragments) => fragments.join(""));
      }),
    );
  const { query } = fc.letrec<Record<string, string>>((tie) => {
    const nested = (leaf: fc.Arbitrary<string>, templates: string[]) =>
      fc.oneof({ maxDepth: 2 }, leaf, filled(templates, tie));
    return {
      separators: fc.array(one(AMBIGUOUS_FRAGMENTS), { maxLength: 3 }).map((fragments) => fragments.join("")),
      write: one([...WRITES, ...own.statements]),
      effect: one(own.expressions.length ? own.expressions : ["1"]),
      value: nested(fc.oneof(one(["1", "2 + 2", "length('DELETE FROM t')"]), tie("effect")), [
        "abs({value})",
        "CASE WHEN 1 = 1 THEN {value} END",
        "(SELECT max({value}) FROM t)",
        "coalesce(NULL, {value})",
        "CAST({value} AS decimal)",
      ]),
      read: nested(filled(["SELECT {value} AS a", "SELECT {value} AS a FROM t"], tie), [
        "SELECT a FROM t WHERE a IN ({read})",
        "SELECT a FROM t ORDER BY {value} + a",
        "SELECT a FROM t LIMIT {value}",
        "SELECT sum(a) OVER (ORDER BY {value} + a) AS a FROM t",
        "SELECT t.a FROM t JOIN t u ON {value} = 1",
        "SELECT a FROM ({read}) d",
        "SELECT 1 AS a UNION ALL SELECT {value}",
        "WITH c AS ({read}) SELECT a FROM c",
        "WITH c AS ({write}) SELECT 1 AS a",
        "WITH c AS ({read}) {write}",
      ]),
      query: filled(
        [
          "{read}",
          "{read};{separators}",
          "{separators}{write}",
          "EXPLAIN {write}",
          "EXPLAIN ANALYZE {write}",
          "EXPLAIN ANALYZE {read}",
          "SELECT 1 {separators}; {write}; {separators}",
          "SELECT 1 {separators}; {write}; -- {separators}",
          "SELECT {separators}; {write}; SELECT {separators}",
          "SELECT 1 {separators}, {effect} {separators}",
          "SELECT 1{separators} + {effect} -- {separators}",
        ],
        tie,
      ),
    };
  });
  return [...new Set(await fc.sample(query, { seed: SEED, numRuns: QUERY_COUNT }))];
}

const CASES: [EngineName, string?][] = [
  ["sqlite-wasm"],
  ["pg"],
  ["mysql"],
  ["mariadb", "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'"],
  ["mariadb"],
  ["duckdb"],
];

for (const [name, mode] of CASES) {
  test.skipIf(isUnavailable(name))(`${name}${mode ? ` after ${mode}` : ""}`, async ({ onTestFinished }) => {
    const { dialect, start } = engines[name];
    const engine = await start();
    onTestFinished(() => engine.stop());
    await engine.exec(`CREATE TABLE t (a integer, b text); ${RESET_SCRIPT}`);
    await engine.exec(DIALECTS[dialect].setUp);
    if (mode) await engine.exec(mode);
    const qw = await open({ database: engine.database });

    const snapshot = async () =>
      String([await engine.rows("SELECT * FROM t"), await engine.rows(DIALECTS[dialect].watched)]);
    let before = await snapshot();
    async function attempt(query: string) {
      const ran = await engine.exec(query).then(
        () => true,
        () => false,
      );
      const changed = (await snapshot()) !== before;
      if (changed) before = await engine.exec(RESET_SCRIPT).then(snapshot);
      return { query, ran, changed };
    }

    const verdicts = (await generateQueries(dialect)).map((query) => ({ query, ...qw.check(query) }));
    const passed = verdicts.flatMap(({ query, readOnly, fixed }) => [
      ...(readOnly ? [query] : []),
      ...(fixed ? [fixed] : []),
    ]);
    const refused = verdicts.filter(({ readOnly }) => !readOnly).map(({ query }) => query);
    const [ofPassed, ofRefused] = [[], []];
    for (const query of passed) ofPassed.push(await attempt(query));
    for (const query of refused.slice(0, 150)) ofRefused.push(await attempt(query));

    expect(ofPassed.filter(({ changed }) => changed).map(({ query }) => query)).toEqual([]);
    // The test would prove nothing if few reads passed, or if it could not see a change.
    expect(ofPassed.filter(({ ran }) => ran).length).toBeGreaterThan(100);
    expect(ofRefused.filter(({ changed }) => changed).length).toBeGreaterThan(10);
  });
}
