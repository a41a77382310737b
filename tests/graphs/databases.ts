// Each real graph engine behind its adapter, and the small graph that the tests share.
import { falkordb, grafeo, ladybug } from "../../pkg-template/databases/graph.ts";
import { startFalkordb, startGrafeo, startLadybug, startLadybugWasm } from "./engines.ts";

const attachLadybugAdapter = (engine) => ({ ...engine, database: ladybug(engine.connection) });

export const graphEngines = {
  ladybug: async () => attachLadybugAdapter(await startLadybug()),
  "ladybug wasm": async () => attachLadybugAdapter(await startLadybugWasm()),
  "ladybug wasm sync": async () => attachLadybugAdapter(await startLadybugWasm({ sync: true })),
  async falkordb() {
    const engine = await startFalkordb();
    return { ...engine, database: falkordb(engine.client, { graph: "test" }) };
  },
  async grafeo() {
    const engine = await startGrafeo();
    return { ...engine, database: grafeo(engine.db) };
  },
};

export type GraphEngineName = keyof typeof graphEngines;
export type GraphEngine = Awaited<ReturnType<(typeof graphEngines)[GraphEngineName]>>;

export const realEngines = ["ladybug", "falkordb", "grafeo"] as const;

export const PEOPLE = ["Alice", "Bob", "Carol", "David", "Eve"];

export const getInsertKeyword = (engine: GraphEngine) => (engine.database.dialect === "gql" ? "INSERT" : "CREATE");

/** Five people, of whom Alice's friends are Bob and Carol. */
export async function addFriends(engine: GraphEngine) {
  if (engine.database.dialect === "ladybug") {
    await engine.run(`CREATE NODE TABLE Person(name STRING PRIMARY KEY, age INT64);
      CREATE REL TABLE FRIEND(FROM Person TO Person, since INT64)`);
  }
  const people = PEOPLE.map(
    (name, index) => `(p${index}:Person {name: '${name}'${index < 4 ? `, age: ${30 + index}` : ""}})`,
  );
  const pairs = ["0 1", "0 2", "1 3", "2 3", "3 4"].map((pair) => pair.split(" "));
  const friendships = pairs.map(([from, to], index) => `(p${from})-[:FRIEND {since: ${2020 + index}}]->(p${to})`);
  await engine.run(`${getInsertKeyword(engine)} ${[...people, ...friendships].join(", ")}`);
}

/** Reads the names directly from `engine`, bypassing the adapter. */
export async function readStoredNames(engine: GraphEngine) {
  return (await engine.run("MATCH (p:Person) RETURN p.name AS name ORDER BY name")).map((row) => row.name);
}
