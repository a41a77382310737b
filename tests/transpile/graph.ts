// A small random graph, stored in several ways. It has self-loops, parallel edges, nulls, and strings that some
// collations treat as equal.
import { createRandom } from "./random.ts";

export const NAMES = ["Ann", "ann", "Ann ", "Émile", "émile", "Bo%b", "O'Hara", 'a"b\\c', "Zoë", "_x", "12", "", null];
export const CODES = ["a,b", "a", "b:%", "B2"];

/** By type, the source label, the target label and the property. */
export const TYPES = {
  KNOWS: ["Person", "Person", "since"],
  LIKES: ["Person", "Person", "since"],
  VISITED: ["Person", "City", "since"],
  ROAD: ["City", "City", "km"],
  HOME: ["Person", "City"],
} as const;

export type Graph = ReturnType<typeof createRandomGraph>;

export function createRandomGraph(seed: number) {
  const { nextInt, nextBoolean, pickItem } = createRandom(seed);
  const orNull = (value) => (nextBoolean(20) ? null : value);
  const cities = CODES.map((code, index) => ({
    code,
    id: 100 + index,
    name: pickItem(NAMES),
    age: orNull(nextInt(50)),
  }));
  const people = [1, 2, 3, 4, 5, 11, 12].map((id) => ({
    id,
    name: pickItem(NAMES),
    age: orNull(nextInt(40) - 8),
    score: orNull((nextInt(40) - 10) / 4),
    active: orNull(nextBoolean(50)),
    home: orNull(pickItem(CODES)),
  }));
  const keys = { Person: people.map(({ id }) => id), City: CODES };
  const edges = people.flatMap(({ id, home }) => (home ? [{ type: "HOME", from: id, to: home, value: null }] : []));
  for (const [type, count] of Object.entries({ KNOWS: 9, LIKES: 6, VISITED: 7, ROAD: 5 })) {
    const edgesOfType = [];
    while (edgesOfType.length < count) {
      const edge = {
        type,
        from: pickItem(keys[TYPES[type][0]]),
        to: pickItem(keys[TYPES[type][1]]),
        value: orNull(nextInt(4)),
      };
      const isDuplicate = edgesOfType.some(({ from, to }) => from === edge.from && to === edge.to);
      if (!isDuplicate || type === "KNOWS" || type === "VISITED") edgesOfType.push(edge);
    }
    edges.push(...edgesOfType);
  }
  // Two identical rows, and a self-loop.
  edges.push({ ...edges.find(({ type }) => type === "KNOWS") }, { type: "KNOWS", from: 2, to: 2, value: 1 });
  return { cities, people, edges };
}

/** Case-insensitive string types, which are common in real schemas. */
const STRING_TYPES = {
  sqlite: "varchar(20) COLLATE NOCASE",
  postgres: "varchar(20)",
  mysql: "varchar(20) COLLATE utf8mb4_general_ci",
  duckdb: "varchar COLLATE NOCASE",
};

export function buildSqlScript({ cities, people, edges }: Graph, dialect: string): string[] {
  const formatLiteral = (value) =>
    typeof value === "string"
      ? `'${value.replaceAll("'", "''").replaceAll("\\", dialect === "mysql" ? "\\\\" : "\\")}'`
      : String(value);
  const buildInsert = (table, rows) =>
    `INSERT INTO ${table} VALUES ${rows.map((row) => `(${row.map(formatLiteral)})`)}`;
  const [City, Person] = ["City", "Person"].map((name) => (dialect === "mysql" ? name : `"${name}"`));
  const buildPersonKey = (column) => `FOREIGN KEY (${column}) REFERENCES ${Person} (id)`;
  const buildCityKey = (column) => `FOREIGN KEY (${column}) REFERENCES ${City} (code)`;
  const listEdgeRows = (edgeType) =>
    edges.filter(({ type }) => type === edgeType).map(({ from, to, value }) => [from, to, value]);
  const edgeTableRows = edges.map(({ type, from, to, value }, id) => {
    const [source, target, property] = TYPES[type];
    const values = ["since", "km"].map((name) => (name === property ? value : null));
    return [id, `${from}`, source.toLowerCase(), `${to}`, target.toLowerCase(), type, ...values];
  });
  return [
    `CREATE TABLE ${City} (code varchar(9) PRIMARY KEY, id integer, name ${STRING_TYPES[dialect]}, age integer)`,
    `CREATE TABLE ${Person} (id integer PRIMARY KEY, name ${STRING_TYPES[dialect]}, age smallint, score double precision,
      active boolean, home varchar(9), ${buildCityKey("home")})`,
    `CREATE TABLE knows (a integer, b integer, since integer, ${buildPersonKey("a")}, ${buildPersonKey("b")})`,
    `CREATE TABLE likes (a integer, b integer, since integer, PRIMARY KEY (a, b), ${buildPersonKey("a")}, ${buildPersonKey("b")})`,
    `CREATE TABLE visited (person_id integer, city_code varchar(9), since integer, ${buildPersonKey("person_id")}, ${buildCityKey("city_code")})`,
    `CREATE TABLE road (a varchar(9), b varchar(9), km integer, PRIMARY KEY (a, b), ${buildCityKey("a")}, ${buildCityKey("b")})`,
    `CREATE TABLE edges (id integer PRIMARY KEY, source_id varchar(9), source_name varchar(9), target_id varchar(9),
      target_name varchar(9), edge_type varchar(9), since integer, km integer)`,
    buildInsert(City, cities.map(Object.values)),
    buildInsert(Person, people.map(Object.values)),
    ...["KNOWS", "LIKES", "VISITED", "ROAD"].map((type) => buildInsert(type.toLowerCase(), listEdgeRows(type))),
    // The last row references a missing node, so it is not a relationship.
    buildInsert("edges", [...edgeTableRows, [999, "1", "person", "404", "person", "KNOWS", 1, null]]),
  ];
}

/** The options under which those tables are the same graph. */
export const MAPPINGS = {
  "foreign keys": { graph: true, hide: ["edges"] },
  "one edge table": {
    graph: {
      edgeTables: [
        {
          table: "edges",
          kinds: { person: "Person", city: "City" },
          types: Object.fromEntries(
            Object.entries(TYPES).map(([type, [from, to]]) => [type, [[from.toLowerCase(), to.toLowerCase()]]]),
          ),
          properties: ["since", "km"],
        },
      ],
    },
  },
};
