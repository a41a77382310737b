// The same graph in FalkorDB, which provides each query's expected rows.
//
// FalkorDB departs from openCypher in two ways that matter: a pattern may use a relationship twice, and a
// variable-length hop may not revisit a node. So each relationship lists its own id in `ids`, for queries to
// compare, and every trail is first stored as one relationship that lists the ids along it.
import { falkordb } from "../../pkg-template/databases/graph.ts";
import { toRows } from "../../pkg-template/values.ts";
import { createQueryOptions } from "../engines/conformance.ts";
import { startFalkordb } from "../graphs/engines.ts";
import { type Graph, TYPES } from "./graph.ts";

/** The variable-length hops that queries may contain. There are few enough ROAD edges for unbounded walks. */
export const WALKS = [
  { types: "KNOWS", isDirected: true, maxLength: 3 },
  { types: "KNOWS", isDirected: false, maxLength: 3 },
  { types: "KNOWS|LIKES", isDirected: true, maxLength: 2 },
  { types: "HOME|VISITED", isDirected: false, maxLength: 2 },
  { types: "LIKES|HOME|ROAD", isDirected: true, maxLength: 3 },
  { types: "ROAD", isDirected: true, maxLength: Number.POSITIVE_INFINITY },
  { types: "ROAD", isDirected: false, maxLength: Number.POSITIVE_INFINITY },
];

export async function startOracle() {
  const engine = await startFalkordb();
  return {
    stop: engine.stop,
    async load(name: string, { cities, people, edges }: Graph) {
      const database = falkordb(engine.client, { graph: name });
      const runWrite = async (text, params?) => (await database.write(text, createQueryOptions({ params }))).stats;
      await runWrite("UNWIND $cities AS row CREATE (n:City) SET n = row", { cities });
      await runWrite("UNWIND $people AS row CREATE (n:Person) SET n = row", { people });
      for (const [id, { type, from, to, value }] of edges.entries()) {
        const properties = { ids: [id], [TYPES[type][2] ?? "none"]: value };
        const matchEndpoints = "MATCH (a), (b) WHERE coalesce(a.code, a.id) = $from AND coalesce(b.code, b.id) = $to";
        await runWrite(`${matchEndpoints} CREATE (a)-[r:${type}]->(b) SET r = $properties`, { from, to, properties });
      }
      for (const [index, { types, isDirected, maxLength }] of WALKS.entries()) {
        await runWrite(`MATCH (a) CREATE (a)-[:WALK${index} {ids: []}]->(a)`);
        const extendWalks = `MATCH (a)-[t:WALK${index}]->(b) WHERE size(t.ids) = $length
          WITH a, t, b MATCH (b)-[r:${types}]-${isDirected ? ">" : ""}(c) WHERE NOT r.ids[0] IN t.ids
          WITH a, c, collect(t.ids + r.ids) AS trails UNWIND trails AS ids CREATE (a)-[:WALK${index} {ids: ids}]->(c)`;
        for (
          let length = 0;
          length < maxLength && (await runWrite(extendWalks, { length })).relationshipsCreated;
          length++
        );
      }
      return async (text, params, maxRows) =>
        toRows(await database.query(text, createQueryOptions({ params, maxRows: maxRows + 1 })), { maxRows });
    },
  };
}
