// A three-hop query on 100,000 edges: Cypher as transpiled, compared with equivalent handwritten SQL.
import { open } from "../pkg/index.node.js";
import { engines, oneOfEachDialect } from "../tests/engines/index.ts";
import { isUnavailable } from "../tests/engines/servers.ts";
import { createRandom } from "../tests/transpile/random.ts";

const PERSON_COUNT = 10_000;
const EDGE_COUNT = 100_000;
const START_NODE_COUNT = 100;
const ROUND_COUNT = 9;

const CYPHER = `MATCH (a:person)-[:KNOWS]->()-[:KNOWS]->()-[:KNOWS]->(d) WHERE a.id < ${START_NODE_COUNT}
  RETURN count(*) AS paths, count(DISTINCT d.name) AS names`;
/** It trusts the foreign keys, and so joins only the one person that it reads. */
const SQL = `SELECT count(*) AS paths, count(DISTINCT d.name) AS names
  FROM knows x JOIN knows y ON y.a = x.b JOIN knows z ON z.a = y.b JOIN person d ON d.id = z.b
  WHERE x.a < ${START_NODE_COUNT} AND x.id <> y.id AND y.id <> z.id AND x.id <> z.id`;

function* generateSetupStatements(dialect: string) {
  const { nextInt } = createRandom(1);
  yield "CREATE TABLE person (id integer PRIMARY KEY, name varchar(20))";
  yield `CREATE TABLE knows (id integer PRIMARY KEY, a integer NOT NULL, b integer NOT NULL,
    FOREIGN KEY (a) REFERENCES person (id), FOREIGN KEY (b) REFERENCES person (id))`;
  yield `INSERT INTO person VALUES ${Array.from({ length: PERSON_COUNT }, (_, id) => `(${id}, 'Person ${id}')`)}`;
  for (let first = 0; first < EDGE_COUNT; first += PERSON_COUNT) {
    yield `INSERT INTO knows VALUES ${Array.from({ length: PERSON_COUNT }, (_, index) => `(${first + index}, ${nextInt(PERSON_COUNT)}, ${nextInt(PERSON_COUNT)})`)}`;
  }
  yield "CREATE INDEX knows_from ON knows (a, b)";
  yield dialect === "mysql" ? "ANALYZE TABLE person, knows" : "ANALYZE";
}

export async function runBenchmark(): Promise<
  { description: string; measured: number; baseline: number; unit: string }[]
> {
  const figures = [];
  for (const name of oneOfEachDialect.filter((name) => !isUnavailable(name))) {
    const engine = await engines[name].start();
    try {
      for (const statement of generateSetupStatements(engines[name].dialect)) await engine.exec(statement);
      const qw = await open({ database: engine.database, graph: true });
      const fastest = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
      const answers = new Set<string>();
      for (let round = 0; round < ROUND_COUNT; round++) {
        for (const [index, query] of [CYPHER, SQL].entries()) {
          const start = performance.now();
          answers.add(JSON.stringify((await qw.run(query)).rows));
          fastest[index] = Math.min(fastest[index], performance.now() - start);
        }
      }
      if (answers.size > 1) throw new Error(`On ${name} the two queries disagree: ${[...answers].join(" and ")}`);
      figures.push({
        description: `Three hops on 100,000 edges, ${name}`,
        measured: fastest[0],
        baseline: fastest[1],
        unit: "ms",
      });
    } finally {
      await engine.stop();
    }
  }
  return figures;
}
