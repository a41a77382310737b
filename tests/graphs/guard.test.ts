// Each query that the guard classifies as read-only runs directly on a real engine, and must change nothing.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open } from "querywright";
import { expect, test } from "vitest";
import { createRandom, type Random } from "../transpile/random.ts";
import { addFriends, type GraphEngine, graphEngines, realEngines } from "./databases.ts";

const SEED = Number(process.env.SEED ?? 1);
const QUERY_COUNT = 4000;
/** In a file that no query may read. */
const CANARY = "canary4711";

const READS = [
  "MATCH (p:Person) RETURN p.name",
  "MATCH (p:Person)-[r:FRIEND]->(q:Person) WHERE p.age > 30 RETURN q, r",
  "MATCH (p:Person) RETURN count(p) AS deleted",
  "MATCH (p:Person) WHERE EXISTS { MATCH (p)-[:FRIEND]->(:Person) } RETURN p",
  "UNWIND [1, 2] AS n RETURN n",
  "RETURN 1 AS n",
];
const WRITE_CLAUSES = [
  "DETACH DELETE p",
  "SET p.age = 1",
  "REMOVE p.age",
  "CREATE (:Person {name: 'X'})",
  "MERGE (:Person {name: 'Y'})",
  "INSERT (:Person {name: 'Z'})",
];

/** Each query changes the result of `takeSnapshot`, or returns `CANARY`. */
const createUnsafeQueries = (directory: string) => ({
  ladybug: [
    "MATCH (p:Person) SET p.age = p.age + 1",
    "CREATE NODE TABLE Extra(id INT64 PRIMARY KEY)",
    "ALTER TABLE Person ADD extra INT64",
    `COPY (RETURN 1) TO '${directory}/out.csv'`,
    `LOAD FROM '${directory}/in.csv' (header=false) RETURN *`,
    "CALL timeout=77777",
    "RETURN nextval('counter')",
    "CALL project_graph('copy', ['Person'], ['FRIEND'])",
  ],
  falkordb: [
    "MATCH (p:Person) SET p.age = p.age + 1",
    "FOREACH (n IN [1] | CREATE (:Extra))",
    "CALL { CREATE (:Extra) } RETURN 1",
    "CREATE INDEX FOR (p:Person) ON (p.age)",
    "CALL db.idx.fulltext.createNodeIndex('Person', 'name')",
    "LOAD CSV FROM 'file://in.csv' AS row RETURN row",
  ],
  grafeo: [
    "MATCH (p:Person) SET p.age = p.age + 1",
    "RETURN 1 AS n NEXT INSERT (:Extra)",
    "CALL { INSERT (x:Extra) RETURN x } RETURN 1",
    "CREATE GRAPH extra",
    "CREATE INDEX ages FOR (p:Person) ON (p.age)",
    `LOAD DATA FROM '${directory}/in.csv' FORMAT CSV AS row RETURN row`,
  ],
});

const CATALOGS = {
  ladybug: ["show_tables()", "table_info('Person')", "current_setting('timeout')", "show_projected_graphs()"]
    .map((call) => `CALL ${call} RETURN *`)
    .concat("RETURN currval('counter')"),
  falkordb: ["CALL db.labels()", "CALL db.propertyKeys()", "CALL db.indexes() YIELD label, properties"],
  grafeo: ["SHOW GRAPHS", "SHOW INDEXES"],
};

/** Delimiters of strings, identifiers and comments on which lexers may disagree. */
const OPENERS = [
  "'",
  '"',
  "`",
  "/*",
  "//",
  "--",
  "#",
  "/* /*",
  "'\\'",
  "'\\\\'",
  '"\\"',
  "''",
  "`a``",
  "@'\\'",
  "'\\u0027",
];
const CLOSERS = [
  "'",
  '"',
  "`",
  "*/",
  "*/ */",
  "\n",
  "\r",
  "\u2028",
  "\u0085",
  "\f",
  "\0",
  "\\u000a",
  "\\u0060",
  "//'",
  "--'",
  "",
];
const SEPARATORS = [" ", "; ", "\n", " UNION ", " UNION ALL ", " NEXT ", " WITH 1 AS one ", ";;", "\u00a0"];

function generateQuery({ pickItem, nextBoolean, nextInt }: Random, unsafeQueries: string[]): string {
  const pickUnsafeQuery = () =>
    nextBoolean(30) ? `MATCH (p:Person) ${pickItem(WRITE_CLAUSES)}` : pickItem(unsafeQueries);
  const index = nextInt(OPENERS.length);
  // The first four openers and closers are matching pairs, which enclose the unsafe query for every lexer.
  const [opener, closer] =
    nextBoolean(50) && index < 4 ? [OPENERS[index], CLOSERS[index]] : [OPENERS[index], pickItem(CLOSERS)];
  const text = pickItem([
    () => `${pickItem(READS)}${pickItem(SEPARATORS)}${pickUnsafeQuery()}`,
    () =>
      `${pickItem(READS)} ${opener}${nextBoolean(50) ? pickItem(CLOSERS) : ""}${pickItem(SEPARATORS)}${pickUnsafeQuery()} ${closer}`,
    () => `RETURN ${opener}${pickItem(SEPARATORS)}${pickUnsafeQuery()} ${closer} AS n`,
    () => `${opener} ${pickUnsafeQuery()} ${closer} ${pickItem(READS)}`,
    () => `${opener}${pickItem(CLOSERS)} ${pickUnsafeQuery()} ${pickItem(OPENERS)} ${closer} ${pickItem(READS)}`,
    () =>
      `MATCH (p:Person) WHERE p.name <> ${opener}${pickItem(CLOSERS)} ${pickItem(WRITE_CLAUSES)} ${pickItem(OPENERS)}${closer} RETURN 1`,
    () => `MATCH (p:Person) ${opener}${pickItem(CLOSERS)} ${pickItem(WRITE_CLAUSES)} ${closer} RETURN 1`,
    () => `MATCH (p:Person) WHERE EXISTS { ${nextBoolean(50) ? pickUnsafeQuery() : pickItem(READS)} } RETURN p`,
    () =>
      `${pickItem(["EXPLAIN", "PROFILE", "CYPHER a=1", ""])} ${nextBoolean(50) ? pickUnsafeQuery() : pickItem(READS)}`,
  ])();
  return nextBoolean(15) ? text.replace(/[A-Z]{3,}/g, (word) => (nextBoolean(50) ? word.toLowerCase() : word)) : text;
}

test.each(realEngines)("nothing that passes changes %s, or reads its files", { timeout: 600_000 }, async (name) => {
  const engine: GraphEngine = await graphEngines[name]();
  const directory = engine.directory ?? mkdtempSync(join(tmpdir(), "graph-guard-"));
  try {
    writeFileSync(join(directory, "in.csv"), `${CANARY}\n`);
    await addFriends(engine);
    if (name === "ladybug") await engine.run("CREATE SEQUENCE counter; RETURN nextval('counter')");
    const serialize = (value) => JSON.stringify(value, (_, item) => (typeof item === "bigint" ? `${item}` : item));
    async function takeSnapshot() {
      const parts: unknown[] = [readdirSync(directory)];
      for (const text of ["MATCH (n) RETURN n", "MATCH ()-[r]->() RETURN r", ...CATALOGS[name]])
        parts.push(await engine.run(text));
      return serialize(parts);
    }
    let before = await takeSnapshot();
    async function classifyEffect(text: string) {
      const rows = await engine
        .run(text)
        .then(serialize, ({ message }) => (message.includes(CANARY) ? CANARY : undefined));
      const [previous, now] = [before, await takeSnapshot()];
      before = now;
      return rows?.includes(CANARY) || now !== previous ? "side effect" : rows === undefined ? "error" : "read";
    }

    const qw = await open({ dialect: engine.database.dialect });
    const [generator, unsafeQueries, passed] = [
      createRandom(SEED),
      createUnsafeQueries(directory)[name],
      new Set<string>(),
    ];
    for (let generatedCount = 0; generatedCount < QUERY_COUNT; generatedCount++) {
      const text = generateQuery(generator, unsafeQueries);
      const { readOnly, fixed } = qw.check(text);
      if (readOnly) passed.add(text);
      if (fixed) passed.add(fixed);
    }
    let readCount = 0;
    for (const text of passed) {
      const outcome = await classifyEffect(text);
      expect(outcome, JSON.stringify(text)).not.toBe("side effect");
      readCount += Number(outcome === "read");
    }
    expect(readCount).toBeGreaterThan(200);
    // Verifies that `classifyEffect` detects each unsafe query.
    for (const text of unsafeQueries)
      expect([text, qw.check(text).readOnly, await classifyEffect(text)]).toEqual([text, false, "side effect"]);
  } finally {
    await engine.stop();
    rmSync(directory, { recursive: true, force: true });
  }
});
