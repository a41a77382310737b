// Cases that the differential test does not cover, with explicit expected rows.
import { open, type Querywright } from "querywright";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Engine, engines, oneOfEachDialect } from "../engines/index.ts";
import { isUnavailable } from "../engines/servers.ts";

const allPairs = [1, 2, 3, 4, 5, 6, 7, 8].flatMap((a, _, all) => all.filter((b) => b !== a).map((b) => `(${a}, ${b})`));

const buildSetupStatements = (dialect: string) => {
  const quote = (name) => (dialect === "mysql" ? `\`${name}\`` : `"${name.replaceAll('"', '""')}"`);
  return [
    "CREATE TABLE team (region varchar(9), num integer, code varchar(9) NOT NULL UNIQUE, PRIMARY KEY (region, num))",
    `CREATE TABLE person (id bigint PRIMARY KEY, name varchar(30), tenant integer, born date, pay decimal(9, 2), share double precision,
      secret varchar(9), boss_id bigint, region varchar(9), num integer, fan_of varchar(9), ${quote(`it's "odd"`)} integer,
      ${dialect === "duckdb" ? "" : "FOREIGN KEY (boss_id) REFERENCES person (id),"}
      FOREIGN KEY (region, num) REFERENCES team (region, num), FOREIGN KEY (fan_of) REFERENCES team (code))`,
    `CREATE TABLE knows (a bigint, b bigint, PRIMARY KEY (a, b),
      FOREIGN KEY (a) REFERENCES person (id), FOREIGN KEY (b) REFERENCES person (id))`,
    "CREATE TABLE stop (id integer PRIMARY KEY)",
    `CREATE TABLE route (a integer, b integer, PRIMARY KEY (a, b),
      FOREIGN KEY (a) REFERENCES stop (id), FOREIGN KEY (b) REFERENCES stop (id))`,
    "INSERT INTO team VALUES ('a:b', 1, 'red'), ('a', 1, 'blue'), ('a', 2, 'rosé')",
    `INSERT INTO person VALUES (1, 'Ann', 7, '1990-02-03', 10.50, 0.30000000000000004, 'x', NULL, 'a:b', 1, 'blue', 5),
      (2, 'Bob', 8, '2001-12-31', 3.25, NULL, 'y', 1, 'a', 1, NULL, NULL), (3, 'Cy', 7, NULL, NULL, NULL, 'z', 2, 'a', 1, 'red', NULL),
      (9007199254740993, 'Tab\tand\nline', 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`,
    "INSERT INTO knows VALUES (1, 2), (2, 3), (3, 1)",
    "INSERT INTO stop VALUES (1), (2), (3), (4), (5), (6), (7), (8)",
    `INSERT INTO route VALUES ${allPairs}`,
  ];
};

const VIEW = {
  nodes: [{ label: "Staff", table: "person", properties: ["name", "secret"] }],
  relationships: [
    { type: "REPORTS_TO", table: "person", from: "Staff", fromColumns: ["id"], to: "Staff", toColumns: ["boss_id"] },
    {
      type: "PLAYS_FOR",
      table: "person",
      from: "person",
      fromColumns: ["id"],
      to: "team",
      toColumns: ["region", "num"],
    },
  ],
};

const ROWS: [string, unknown[][]][] = [
  [
    "MATCH (p:person)-[:TEAM]->(t) WITH t, count(p) AS n RETURN t.code, n ORDER BY n",
    [
      ["red", 1],
      ["blue", 2],
    ],
  ],
  [
    "MATCH (p:person {id: 1})-[r]->(t:team) RETURN type(r) AS how, t.code ORDER BY how",
    [
      ["FAN_OF", "blue"],
      ["TEAM", "red"],
    ],
  ],
  [
    "MATCH (p:person) WITH p ORDER BY p.name DESC SKIP 1 RETURN collect(p.name), collect(DISTINCT p.tenant)",
    [
      [
        ["Cy", "Bob", "Ann"],
        [7, 8],
      ],
    ],
  ],
  [
    "MATCH (p:person) WITH p ORDER BY p.id DESC WITH p.tenant AS t, count(*) AS n RETURN t, n",
    [
      [7, 3],
      [8, 1],
    ],
  ],
  [
    "MATCH (p:person) RETURN p.tenant, count(*) + p.tenant ORDER BY p.tenant * -1",
    [
      [8, 9],
      [7, 10],
    ],
  ],
  [
    "MATCH (p:person {id: 1})-[:KNOWS]-(f) WITH collect(f) AS fs MATCH (o:person) WHERE NOT o IN fs RETURN count(o)",
    [[2]],
  ],
  [
    "MATCH (p:person) WITH collect(p.name) AS names RETURN 'Ann' IN names, 'An' IN names, size(names)",
    [[true, false, 4]],
  ],
  ["MATCH (p:person {id: 404}) RETURN collect(p), sum(p.id), avg(p.id), max(p.name)", [[[], 0, null, null]]],
  [
    "MATCH (p:person) WHERE p.id > 3 RETURN p {.id, .name, .born}",
    [[{ id: "9007199254740993", name: "Tab\tand\nline", born: null }]],
  ],
  [
    'MATCH (p:person {id: 1}) RETURN [p.share, p.born], p.`it\'s "odd"` AS `a? $1`, labels(p)',
    [[[0.30000000000000004, "1990-02-03"], 5, ["person"]]],
  ],
  [
    "MATCH (p:person) WHERE p.born >= date('2000-01-01') RETURN p.born.year, p.born.month, toString(p.born)",
    [[2001, 12, "2001-12-31"]],
  ],
  ["MATCH (p:person) RETURN toFloat(sum(p.pay)), sum(p.pay) / 2, round(max(p.pay) / 8, 2)", [[13.75, 6.875, 1.31]]],
  [
    "RETURN 7 / 2, -7 / 2, 7 / 2.0, 2000000000 * 4, toInteger('-1.9'), toInteger('1x'), round(-2.5)",
    [[3, -3, 3.5, 8e9, -1, null, -2]],
  ],
  ["RETURN trim(' \\ta\\n'), 'x\\\\\\'; --' + 1, 'B' < 'a'", [["a", "x\\'; --1", true]]],
  [
    "UNWIND [3, 1, null] AS id OPTIONAL MATCH (p:person {id: id}) RETURN id, p.name",
    [
      [3, "Cy"],
      [1, "Ann"],
      [null, null],
    ],
  ],
  ["MATCH (p:person {id: 1}) RETURN p.name AS v UNION ALL RETURN 2 AS v", [["Ann"], [2]]],
  [
    "MATCH p = (:person {id: 1})-[r:KNOWS*]->(b) RETURN b.name, length(p), size(r) ORDER BY length(p)",
    [
      ["Bob", 1, 1],
      ["Cy", 2, 2],
      ["Ann", 3, 3],
    ],
  ],
  ["RETURN toLower('ÉЖΩẠＡⰀȺ'), toUpper('éжωạａⰰⱥ')", [["éжωạａⰰⱥ", "ÉЖΩẠＡⰀȺ"]]],
  ["MATCH (t:team) WHERE toUpper(t.code) = 'ROSÉ' RETURN toUpper(max(t.code))", [["ROSÉ"]]],
  ["MATCH (p:person) WHERE p.tenant <> 7 AND 8 / (p.tenant - 7) = 8 RETURN p.name", [["Bob"]]],
  ["MATCH (p:person {id: 2}) RETURN CASE WHEN p.num = 1 THEN 0 ELSE 1 / (p.num - 1) END, sqrt(p.share)", [[0, null]]],
  // These 56 routes form too many trails to enumerate.
  ["MATCH (:stop {id: 1})-[:ROUTE*]->(b) RETURN count(DISTINCT b)", [[8]]],
  ["MATCH (a:stop) WHERE EXISTS { (a)-[:ROUTE*]-(a) } RETURN count(a)", [[8]]],
];

describe.each(
  (process.env.ENGINES?.split(",") ?? [...oneOfEachDialect, "sql.js", "mariadb"]).filter(
    (name) => !isUnavailable(name),
  ),
)("%s", (name) => {
  let engine: Engine;
  let qw: Querywright;
  const queryRows = async (query, instance = qw, params?) => (await instance.run(query, { params })).rows;
  beforeAll(async () => {
    engine = await engines[name].start();
    for (const statement of buildSetupStatements(engines[name].dialect)) await engine.exec(statement);
    qw = await open({ database: engine.database, graph: true });
  });
  afterAll(() => engine?.stop());

  test.each(ROWS)("%s", async (query, expected) => {
    expect(await queryRows(query)).toEqual(expected);
  });

  test.each(["1 / 0", "p.id / (p.num - 1)", "p.id % (p.num - 1)", "sqrt(-p.num)", "log(p.num - 1)", "log10(-p.num)"])(
    "fails on %s rather than return null",
    async (expression) => {
      await expect(queryRows(`MATCH (p:person {id: 1}) RETURN ${expression}`)).rejects.toThrow(/zero|range|negative/);
    },
  );

  test("collects in the order of a division, and skips one in a branch that is not taken", async () => {
    const sorted = "MATCH (s:stop) WHERE s.id < 4 WITH s ORDER BY 6 / s.id RETURN collect(s.id)";
    expect(await queryRows(sorted)).toEqual([[[3, 2, 1]]]);
    const guarded = "MATCH (p:person {id: 1}) RETURN CASE WHEN p.num = 1 THEN 5 ELSE p.id / (p.num - 1) END";
    expect(await queryRows(guarded)).toEqual([[5]]);
  });

  test.runIf(name === "pg")("compares text exactly under a nondeterministic collation", async () => {
    await engine.exec(`CREATE COLLATION insensitive (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
      CREATE TABLE tag (id int PRIMARY KEY, name text COLLATE insensitive); INSERT INTO tag VALUES (1, 'a'), (2, 'A')`);
    const tags = await open({ database: engine.database, graph: true });
    for (const [query, expected] of [
      ["MATCH (t:tag {name: 'a'}) RETURN count(t)", 1],
      ["MATCH (t:tag) WHERE t.name CONTAINS 'a' RETURN count(t)", 1],
      ["MATCH (t:tag), (u:tag) WHERE t.name = u.name RETURN count(t)", 2],
      ["MATCH (t:tag) RETURN count(DISTINCT t.name)", 2],
      ["MATCH (t:tag) WITH DISTINCT t.name AS name RETURN count(name)", 2],
    ]) {
      expect(await queryRows(query, tags), query).toEqual([[expected]]);
    }
  });

  test("binds a BigInt, a Date and text that is not ASCII, also after an OPTIONAL MATCH", async () => {
    const params = { id: 9007199254740993n, day: new Date("2000-01-01T12:00:00Z"), code: "rosé" };
    expect(
      await queryRows("MATCH (p:person) WHERE p.id = $id OR p.born > $day RETURN p.tenant ORDER BY p.id", qw, params),
    ).toEqual([[8], [7]]);
    for (const code of ["$code", "'rosé'"]) {
      const query = `MATCH (t:team) OPTIONAL MATCH (t)<-[:TEAM]-(p) WITH t, p WHERE t.code = ${code} RETURN t.num, p`;
      expect(await queryRows(query, qw, params)).toEqual([[2, null]]);
    }
  });

  test("returns nodes, relationships and paths as the graph adapters do", async () => {
    const result = await qw.run("MATCH p = (a:person)-[:KNOWS*2]->(b {id: 3})-[r:FAN_OF]->(t:team) RETURN a, r, t, p");
    const [[a, r, t, p]] = result.rows;
    expect([result.columns, result.types]).toEqual([
      ["a", "r", "t", "p"],
      ["node", "relationship", "node", "path"],
    ]);
    expect(t).toEqual({
      kind: "node",
      id: "team:a%3Ab:1",
      labels: ["team"],
      properties: { region: "a:b", num: 1, code: "red" },
    });
    expect(r).toEqual({
      kind: "relationship",
      id: expect.any(String),
      type: "FAN_OF",
      from: "person:3",
      to: t.id,
      properties: {},
    });
    expect(p.nodes).toEqual([
      a,
      expect.objectContaining({ id: "person:2" }),
      expect.objectContaining({ id: "person:3" }),
      t,
    ]);
    expect(p.relationships.map(({ from, to }) => [from, to])).toEqual([
      [a.id, "person:2"],
      ["person:2", "person:3"],
      [r.from, r.to],
    ]);
  });

  test("keeps hidden columns and other tenants' rows out, also in the middle of a path", async () => {
    const tenant = qw.with({ hide: ["person.secret"], scope: { person: { tenant: 7 }, knows: { $all: true } } });
    const reach = "MATCH (:person {name: $name})-[:KNOWS*]->(b) RETURN b.name ORDER BY b.name";
    expect(await queryRows(reach, qw, { name: "Cy" })).toEqual([["Ann"], ["Bob"], ["Cy"]]);
    expect(await queryRows(reach, tenant, { name: "Cy" })).toEqual([["Ann"]]);
    const [[ann]] = await queryRows("MATCH (p {name: 'Ann'}) RETURN p", tenant);
    expect([ann.properties.name, ann.properties.secret]).toEqual(["Ann", undefined]);
    expect(
      ["MATCH (p:person) RETURN p.secret", "MATCH (t:team) RETURN t"].map((query) => tenant.check(query).ok),
    ).toEqual([false, false]);
  });

  test.runIf(name === "sqlite-wasm")("reads SQLite's dates and booleans however they are stored", async () => {
    await engine.exec(`CREATE TABLE log (at DATETIME, ok BOOLEAN);
      INSERT INTO log VALUES ('2024-03-10 09:00', 'false'), ('2024-03-10T10:00:00', 0), (1710068400, 't'), (1710072000000, 1)`);
    const query = "MATCH (l:log) WHERE l.at > datetime('2024-03-10T09:30:00') RETURN l.at.hour, l.ok ORDER BY l.at";
    const actual = await queryRows(query, await open({ database: engine.database, graph: true }));
    expect(actual).toEqual([
      [10, false],
      [11, true],
      [12, true],
    ]);
  });

  test("applies a view, omitting parts that depend on hidden tables or columns", async () => {
    const viewed = await open({ database: engine.database, graph: VIEW });
    const chain =
      "MATCH (s:Staff {name: 'Cy'})-[:REPORTS_TO*]->(b)-[:PLAYS_FOR]->(t) RETURN properties(b), t.code ORDER BY b.name";
    expect(await queryRows(chain, viewed)).toEqual([
      [{ name: "Ann", secret: "x" }, "red"],
      [{ name: "Bob", secret: "y" }, "blue"],
    ]);
    const narrowed = viewed.with({ hide: ["team", "person.secret"] });
    expect(await queryRows("MATCH (:Staff {name: 'Cy'})-[r]->(b) RETURN type(r), properties(b)", narrowed)).toEqual([
      ["REPORTS_TO", { name: "Bob" }],
    ]);
  });
});

test("duckdb-wasm fails on a division by zero only where it is evaluated", async ({ onTestFinished }) => {
  const engine = await engines["duckdb-wasm"].start();
  onTestFinished(() => engine.stop());
  await engine.exec("CREATE TABLE stop (id integer PRIMARY KEY); INSERT INTO stop VALUES (0), (1), (2)");
  const qw = await open({ database: engine.database, graph: true });
  await expect(qw.run("MATCH (s:stop) RETURN 6 / s.id")).rejects.toThrow("division by zero");
  const { rows } = await qw.run("MATCH (s:stop) RETURN CASE WHEN s.id = 0 THEN 0 ELSE 6 / s.id END AS n ORDER BY n");
  expect(rows).toEqual([[0], [3], [6]]);
});

describe("with no database", () => {
  const schema = buildSetupStatements("sqlite").join(";");
  const getErrors = async (query) => {
    const { diagnostics } = (await open({ dialect: "sqlite", schema, graph: true })).check(query);
    return diagnostics.filter(({ severity }) => severity === "error");
  };

  test.each([
    "MATCH p = shortestPath((a:person)-[*]-(b:team)) RETURN p",
    "MATCH (p:person) WHERE p.name =~ 'A.*' RETURN p",
    "MATCH (p:person) RETURN [(p)-[:KNOWS]->(f) | f.name]",
    "MATCH (p:person) WITH collect(p) AS people UNWIND people AS one RETURN one",
    "MATCH (p:person) RETURN stDev(p.pay)",
    "MATCH (p:person) RETURN toString(p.share)",
    "MATCH (p:person) RETURN coalesce(p.share, p.tenant) / 2",
    "MATCH (p:person) WHERE p.born < datetime('2000-01-01T00:00:00+02:00') RETURN p",
    "MATCH (p:person) CALL { WITH p RETURN 1 AS one } RETURN one",
    `MATCH (p:person) RETURN ${"right(".repeat(40)}p.name${", 1)".repeat(40)}`,
    `MATCH (p:person)${"-[:KNOWS]->()".repeat(200)} RETURN p`,
  ])("reports unsupported-on-sql for %s", async (query) => {
    expect(await getErrors(query)).toMatchObject([
      { code: "unsupported-on-sql", help: "write the query in SQL instead" },
    ]);
  });

  test("handles the deepest and widest expressions that parse", async () => {
    expect(await getErrors(`MATCH (p:person) RETURN ${Array(20).fill("p.id").join(" + ")} AS sum`)).toEqual([]);
    for (const huge of [Array(190).fill("p.id").join(" + "), `[${Array(20_000).fill("p")}]`]) {
      expect(await getErrors(`MATCH (p:person) RETURN ${huge} AS it`)).toMatchObject([
        { help: expect.stringContaining("SQL") },
      ]);
    }
  });

  test("checks a query whose parameters are unbound", async () => {
    expect(
      await getErrors("MATCH (p:person {name: $a}) WHERE p.id IN $b AND p.born > date($c) RETURN p.id + $d LIMIT $e"),
    ).toEqual([]);
  });

  test.each([
    [{ nodes: [{ label: "P", table: "people" }] }, "`people`, which matches no label or table"],
    [{ nodes: [{ label: "P", table: "person", properties: ["nme"] }] }, "the column `nme`"],
    [{ relationships: [{ ...VIEW.relationships[1], toColumns: ["num"] }] }, "a different column count"],
    [{ edgeTables: [{ table: "knows", kinds: { p: "person" }, types: { KNOWS: [] } }] }, "the column `source_id`"],
    [{ edgeTables: [{ table: "knows", kinds: { p: "person" }, types: { KNOWS: [["p", "q"]] } }] }, "names in `kinds`"],
    [{ node: [] }, "node"],
    [{}, "`graph: true`"],
  ])("rejects the view %j", async (graph, message) => {
    await expect(open({ dialect: "sqlite", schema, graph })).rejects.toMatchObject({
      code: "config",
      message: expect.stringContaining(message),
    });
  });
});
