// Collects the nodes and relationships of a result, including those nested in lists and paths.
import type { GraphNode, GraphRelationship, Rows } from "../../index.ts";
import { isGraphValue } from "./cells.ts";
import { inferEndpointCaptions } from "./endpoint-captions.ts";

export interface Network {
  nodes: GraphNode[];
  relationships: GraphRelationship[];
  /** The distinct first labels. A label's index selects its colour. */
  labels: string[];
  /** The distinct relationship types. Their colours follow those of `labels`. */
  types: string[];
  /** Set if all relationships have the same type, which the legend then shows once. */
  onlyType?: string;
  /** Number of nodes and relationships dropped by `MAX_NODES` and `MAX_RELATIONSHIPS`. */
  omitted: number;
}

// Layout time is quadratic in the node count.
const MAX_NODES = 200;
const MAX_RELATIONSHIPS = 600;

export function extractNetwork(result: Rows, query = ""): Network | undefined {
  const nodesById = new Map<string, GraphNode>();
  const relationshipsByKey = new Map<string, GraphRelationship>();
  const pending: unknown[] = result.rows.flat();
  for (const value of pending) {
    if (typeof value !== "object" || value === null) continue;
    if (!isGraphValue(value) || value.kind === "path") for (const inner of Object.values(value)) pending.push(inner);
    else if (value.kind === "node") nodesById.set(value.id, value);
    else relationshipsByKey.set(JSON.stringify([value.type, value.id]), value);
  }
  // A query may return a relationship without its endpoint nodes.
  const missingIds = [...relationshipsByKey.values()]
    .flatMap(({ from, to }) => [from, to])
    .filter((id) => !nodesById.has(id));
  const captions = missingIds.length > 0 ? inferEndpointCaptions(result, query) : undefined;
  for (const id of missingIds) {
    const name = captions?.get(id);
    nodesById.set(id, { kind: "node", id, labels: [], properties: name ? { name } : {} });
  }
  if (nodesById.size === 0) return undefined;

  const nodes = [...nodesById.values()].slice(0, MAX_NODES);
  const ids = new Set(nodes.map(({ id }) => id));
  const drawable = [...relationshipsByKey.values()].filter(({ from, to }) => ids.has(from) && ids.has(to));
  const relationships = drawable.slice(0, MAX_RELATIONSHIPS);
  const labels = [...new Set(nodes.flatMap(({ labels }) => labels.slice(0, 1)))];
  const types = [...new Set(relationships.map(({ type }) => type))];
  const omitted = nodesById.size + relationshipsByKey.size - nodes.length - relationships.length;
  return { nodes, relationships, labels, types, onlyType: types.length === 1 ? types[0] : undefined, omitted };
}
