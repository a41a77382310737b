// Differential tests: a query runs on an engine where it is native, its autofix runs on the target, and the rows match.
import { open } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Engine, engines } from "./index.ts";
import { isUnavailable } from "./servers.ts";

const ENGINE_NAMES = {
  sqlite: "node:sqlite",
  postgres: "pglite",
  mysql: isUnavailable("mysql") ? "mariadb" : "mysql",
  duckdb: "duckdb",
} as const;
type Dialect = keyof typeof ENGINE_NAMES;

// SQLite stores each timestamp as it is written here: with a space, with a T, or as a date alone.
const createScript = (dialect: Dialect) => `
  CREATE TABLE t (id integer PRIMARY KEY, n integer, amount numeric(10, 2), ratio double precision, single real,
    name varchar(20), code varchar(5), d date, ts ${dialect === "mysql" ? "datetime" : "timestamp"}, epoch bigint);
  INSERT INTO t VALUES
    (1, 7, 2.5, 2.5, 12345.67, 'Émile', '7', '2024-01-31', '2024-01-31T09:00:00', 4000000000),
    (2, -7, -2.5, -2.5, 0.25, 'emile', '07', '2024-02-29', '2024-01-31 18:00:00', 1000000000),
    (3, 0, 3.5, 3.5, -1.5, 'a_b@c ', '12', '2023-12-31', '2024-01-31', 0),
    (4, 2024, 10.7, 10.7, 100, '成都 Ab', '-3', '2023-02-01', '2999-12-31T23:59:59', 1),
    (5, 1, -0.49, 1, 1, '', '0', '2024-02-01', '2023-02-28 00:00:00', 2),
    (6, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);`;

const instances: Record<string, { engine: Engine; qw?: Awaited<ReturnType<typeof open>> }> = {};
beforeAll(async () => {
  for (const [dialect, name] of Object.entries(ENGINE_NAMES)) {
    const engine = await engines[name].start();
    instances[dialect] = { engine };
    await engine.exec(createScript(dialect as Dialect));
    instances[dialect].qw = await open({ database: engine.database });
  }
}, 180_000);
afterAll(() => Promise.all(Object.values(instances).map(({ engine }) => engine.stop())));

/** Drivers return numbers as text, BigInt or boolean. MySQL divides to 4 decimal places. */
function normalizeValue(value, isText: boolean) {
  if (value === null || (typeof value === "string" && (isText || !/^-?\d+(\.\d+)?$/.test(value)))) return value;
  return Number(Number(value).toFixed(3)) + 0;
}

async function readRows(dialect: Dialect, query: string, isText: boolean) {
  const rows = await instances[dialect].engine.rows(query);
  return rows.map((row) => row.map((value) => normalizeValue(value, isText)));
}

/** Returns whether `query` has an autofix. Without one, it must be rejected with help. */
async function compareAutofix(native: Dialect, target: Dialect, query: string, isText = false) {
  const { ok, fixed, diagnostics } = instances[target].qw.check(query);
  expect(ok, query).toBe(false);
  if (fixed == null) {
    expect(
      diagnostics.some((diagnostic) => diagnostic.help),
      query,
    ).toBe(true);
    return false;
  }
  const expected = await readRows(native, query, isText);
  expect.soft(await readRows(target, fixed, isText), `${query}\n${fixed}`).toEqual(expected);
  return true;
}

const selectValue = (expression: string) => `SELECT ${expression} FROM t ORDER BY id`;
const orderBy = (expression: string) => `SELECT id FROM t WHERE n IS NOT NULL ORDER BY ${expression}, id`;
const selectDerived = (expression: string, use: string) =>
  `WITH s AS (SELECT id, ${expression} AS v FROM t) SELECT ${use} FROM s ORDER BY id`;

const NUMBER_CONTEXTS = [
  (value) => selectValue(`${value} / 4`),
  (value) => selectValue(`(${value} + 1) / 4 * 4`),
  (value) => `SELECT sum(${value}) / count(*) FROM t`,
  (value) => selectDerived(value, "v / 4"),
  (value) => selectValue(`(SELECT max(${value}) FROM t) / 7`),
  (value) => selectValue(`${value} = 2024, ${value} > 1, ${value} IN (1, 2)`),
  (value) => selectDerived(value, "v > 1"),
  (value) => selectValue(`${value} = '2024', ${value} > '1'`),
  (value) => selectValue(`${value} + 0 > '1'`),
  orderBy,
];

describe("a numeric autofix is exact in every context where it applies", () => {
  test.each<[Dialect, Dialect, string]>([
    ["postgres", "sqlite", "amount::int"],
    ["postgres", "sqlite", "code::int"],
    ["postgres", "sqlite", "n::float"],
    ["postgres", "sqlite", "floor(ratio)::bigint"],
    ["postgres", "sqlite", "EXTRACT(YEAR FROM d)::int"],
    ["postgres", "sqlite", "EXTRACT(MONTH FROM d)"],
    ["postgres", "sqlite", "EXTRACT(HOUR FROM ts)"],
    ["postgres", "sqlite", "date_part('day', ts)"],
    ["postgres", "sqlite", "strpos(name, 'm')"],
    ["postgres", "sqlite", "position('b' IN name)"],
    ["postgres", "sqlite", "char_length(name)"],
    ["postgres", "mysql", "amount::int"],
    ["postgres", "mysql", "ratio::int"],
    ["postgres", "mysql", "n::float"],
    ["postgres", "mysql", "ratio::numeric(8, 1)"],
    ["postgres", "mysql", "date_part('month', ts)"],
    ["mysql", "sqlite", "year(ts)"],
    ["mysql", "sqlite", "dayofmonth(d)"],
    ["mysql", "sqlite", "date_format(d, '%Y')"],
    ["mysql", "sqlite", "date_format(d, '%m')"],
    ["mysql", "sqlite", "locate('@', name)"],
    ["mysql", "postgres", "month(d)"],
    ["mysql", "postgres", "date_format(d, '%m')"],
    ["mysql", "postgres", "if(n > 0, 1, 0)"],
    ["mysql", "duckdb", "date_format(d, '%m')"],
    ["sqlite", "postgres", "ifnull(n, 3)"],
    ["sqlite", "postgres", "iif(n > 0, n, 2)"],
    ["sqlite", "postgres", "instr(name, 'm')"],
    ["duckdb", "sqlite", "subtract(n, 2)"],
    ["duckdb", "postgres", "multiply(n, 3)"],
    ["duckdb", "postgres", "len(name)"],
    ["duckdb", "mysql", "len(name)"],
  ])("%s to %s: %s", async (native, target, expression) => {
    expect(await compareAutofix(native, target, selectValue(expression))).toBe(true);
    for (const buildQuery of NUMBER_CONTEXTS) {
      const query = buildQuery(expression);
      // Not every engine accepts every context.
      const isNative = await instances[native].engine.rows(query).then(Boolean, () => false);
      if (isNative) await compareAutofix(native, target, query);
    }
  });
});

describe("a date literal or clock call compares as an instant on SQLite", () => {
  test.each([
    "DATE '2024-01-31'",
    "TIMESTAMP '2024-01-31'",
    "TIMESTAMP '2024-01-31 00:00:00'",
    "TIMESTAMP '2024-01-31 12:00:00'",
    "TIMESTAMP '2024-01-31T18:00'",
    "now()",
  ])("%s", async (value) => {
    for (const column of ["d", "ts"]) {
      const tests = ["=", "<>", "<", "<=", ">", ">="].flatMap((operator) => [
        `${column} ${operator} ${value}`,
        `${value} ${operator} ${column}`,
      ]);
      tests.push(`${column} BETWEEN DATE '2023-02-28' AND ${value}`, `${column} IN (${value}, DATE '2024-02-29')`);
      expect(await compareAutofix("postgres", "sqlite", selectValue(tests.join(", ")))).toBe(true);
    }
  });
});

describe("other autofixes return the native rows", () => {
  test.each<[Dialect, Dialect, string]>([
    ["postgres", "sqlite", selectValue("n::text, d::varchar, to_char(ts, 'YYYY-MM-DD HH24:MI:SS')")],
    ["postgres", "sqlite", selectValue("EXTRACT(MONTH FROM d) || '/' || EXTRACT(YEAR FROM d)")],
    ["postgres", "sqlite", selectValue("substring(name FROM 2 FOR 3), substring(name FROM 0 FOR 2)")],
    ["postgres", "sqlite", selectValue("name ILIKE '%AB', name NOT ILIKE 'E%'")],
    ["postgres", "sqlite", "SELECT id FROM t WHERE n >= ALL (SELECT n FROM t WHERE id < 4) ORDER BY id"],
    ["postgres", "sqlite", "SELECT id FROM t WHERE n >= ALL (SELECT n FROM t) ORDER BY id"],
    ["postgres", "sqlite", "SELECT id FROM t WHERE n > ALL (SELECT n FROM t WHERE id < 0) ORDER BY id"],
    ["postgres", "sqlite", "SELECT id FROM t WHERE n < ANY (SELECT n FROM t) ORDER BY id"],
    ["postgres", "sqlite", selectValue("id = ANY (SELECT n FROM t), id <> ALL (SELECT n FROM t)")],
    ["postgres", "sqlite", "(SELECT id FROM t ORDER BY id LIMIT 1) UNION (SELECT max(id) FROM t) ORDER BY 1"],
    ["postgres", "sqlite", "SELECT id FROM t ORDER BY id OFFSET 2 ROWS FETCH NEXT 3 ROWS ONLY"],
    ["postgres", "mysql", "SELECT id FROM t ORDER BY id FETCH FIRST ROW ONLY"],
    ["postgres", "mysql", selectValue("name ILIKE 'e%', name NOT ILIKE '%AB', name ILIKE 'a\\_b%'")],
    ["postgres", "mysql", selectValue("name::varchar(2), CAST(amount AS text), to_char(ts, 'HH24:MI')")],
    ["postgres", "mysql", selectValue("ts::date = d, ts < '2024-01-31 09:00:00.4'::timestamp")],
    ["postgres", "mysql", "SELECT id FROM t WHERE id IN (SELECT id FROM t ORDER BY id LIMIT 2) ORDER BY id"],
    ["postgres", "mysql", "SELECT count(*) FROM (SELECT n FROM t)"],
    ["postgres", "mysql", "SELECT string_agg(code, '; ') FROM t WHERE id IN (2, 6)"],
    ["mysql", "sqlite", selectValue("date_format(ts, '%Y-%m'), date_format(d, '%m') = '02'")],
    ["mysql", "sqlite", selectValue("date_format(d, '%Y') = 2024, date_format(d, '%Y%m') > 202401")],
    ["mysql", "sqlite", selectValue("ts < curdate(), year(now()) > year(d), current_date() > d")],
    ["mysql", "postgres", "SELECT id FROM t ORDER BY id LIMIT 1, 2"],
    ["mysql", "postgres", "SELECT count(*) AS c FROM t GROUP BY d WITH ROLLUP ORDER BY c"],
    ["mysql", "postgres", selectValue("`name`, lcase(code)")],
    ["sqlite", "postgres", selectValue("strftime('%Y/%m/%d %H', ts), d LIKE '2024%', substr(d, 1, 4)")],
    ["sqlite", "postgres", selectValue("code = 7, n == 7")],
    ["sqlite", "postgres", "SELECT sum(n > 0), group_concat(n) FROM t"],
    ["sqlite", "duckdb", selectValue("n LIKE '-%'")],
  ])("%s to %s: %s", async (native, target, query) => {
    expect(await compareAutofix(native, target, query, true)).toBe(true);
  });

  test("rounding a real keeps its digits", async () => {
    expect(await compareAutofix("sqlite", "postgres", selectValue("round(single, 2), round(ratio, 1)"))).toBe(true);
  });
});

describe("where no equivalent is exact, there is help and no autofix", () => {
  test.each<[Dialect, string]>([
    ["sqlite", selectValue("ratio::int")],
    ["sqlite", selectValue("ratio::text")],
    ["sqlite", selectValue("name::varchar(2)")],
    ["sqlite", selectValue("name::char")],
    ["sqlite", selectValue("epoch > now()")],
    ["sqlite", selectValue("epoch > DATE '2024-01-31'")],
    ["sqlite", selectValue("ts > coalesce(d, now())")],
    ["sqlite", selectValue("ts > TIMESTAMP '2024-01-31 09:00:00+02'")],
    ["sqlite", selectValue("d > DATE '2024-1-5'")],
    ["sqlite", selectDerived("now()", "v > 5")],
    ["sqlite", selectValue("year(epoch)")],
    ["sqlite", selectValue("date_format(d, '%Y-%m') = 2024")],
    ["sqlite", selectValue("ucase(name)")],
    ["sqlite", selectValue("locate('E', name)")],
    ["sqlite", selectValue("name ILIKE code")],
    ["sqlite", selectValue("substring(name FROM n FOR 2)")],
    ["sqlite", "(SELECT 1) UNION (SELECT 2) INTERSECT (SELECT 2)"],
    ["mysql", selectValue("amount::decimal")],
    ["mysql", selectValue("n::int / 2")],
    ["mysql", selectValue("CAST(ratio AS integer)")],
    ["mysql", selectValue("(n > 0)::text")],
    ["mysql", selectValue("abs(random()) % 10")],
    ["postgres", selectValue("code = 07")],
    ["postgres", selectValue("to_char(d, 'MM') = 1")],
    ["postgres", "SELECT id FROM t UNION SELECT TOP 1 n FROM t"],
  ])("%s: %s", async (target, query) => {
    expect(await compareAutofix(target, target, query)).toBe(false);
  });
});

describe.each(Object.keys(ENGINE_NAMES) as Dialect[])("full-width punctuation on %s", (dialect) => {
  test.each([
    ["SELECT id，n FROM t；", "SELECT id,n FROM t;"],
    ["SELECT id ，n AS 数量，code FROM t。", "SELECT id ,n AS 数量,code FROM t"],
    ["SELECT count（＊）　FROM t WHERE n＞＝1 AND n ≠2", "SELECT count(*) FROM t WHERE n>=1 AND n <>2"],
    [
      "SELECT id FROM t WHERE name IN（'甲，乙'、＇丙＇） -- 注，释",
      "SELECT id FROM t WHERE name IN('甲，乙','丙') -- 注，释",
    ],
    ["SELECT n AS 占比（％），id FROM t ORDER BY 占比（％）", "SELECT n AS 占比（％）,id FROM t ORDER BY 占比（％）"],
  ])("%s", async (query, expected) => {
    const { engine, qw } = instances[dialect];
    expect(qw.check(query).fixed).toBe(expected);
    await engine.rows(expected);
  });

  test("punctuation with no ASCII equivalent is an error, and a second statement is refused", () => {
    for (const query of ["SELECT id 「n」 FROM t", "SELECT id FROM t；DELETE FROM t"]) {
      const { ok, fixed } = instances[dialect].qw.check(query);
      expect([ok, fixed ?? null]).toEqual([false, null]);
    }
  });

  test("a column whose name contains it still resolves", async () => {
    const { engine } = instances[dialect];
    await engine.exec("CREATE TABLE w (金额（元） integer, 甲，乙 integer, b integer); INSERT INTO w VALUES (1, 2, 3)");
    const qw = await open({ database: engine.database });
    expect(qw.check("SELECT 金额（元）, w.甲，乙 FROM w").ok).toBe(true);
    const { fixed } = qw.check("SELECT max（金额（元）），max（甲，乙），max（b） FROM w");
    expect(await readRows(dialect, fixed, false)).toEqual([[1, 2, 3]]);
  });
});

test.each(["neo4j", "ladybug", "gql"] as const)("full-width punctuation is an error in %s", async (dialect) => {
  const qw = await open({ dialect });
  for (const tail of ["n.a，n.b", "n.a AS 甲，乙", "n.a；", "count（n）", "n.a＞1", "n.a、n.b", "1，2"]) {
    expect(qw.check(`MATCH (n) RETURN ${tail}`).ok, tail).toBe(false);
  }
});
