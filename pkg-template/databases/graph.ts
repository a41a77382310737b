export { type FalkordbOptions, falkordb } from "./graph/falkordb.ts";
export { grafeo } from "./graph/grafeo.ts";
export { ladybug } from "./graph/ladybug.ts";
export { type Neo4jOptions, neo4j } from "./graph/neo4j.ts";
export type { Neo4jHttp } from "./graph/neo4j-http.ts";
