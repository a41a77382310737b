// Names the endpoints of relationships that a query returns without their nodes, as in `RETURN a.name, r, b.name`.
import type { GraphRelationship, Rows } from "../../index.ts";
import { formatValue, isGraphValue } from "./cells.ts";

/** A relationship variable between two nodes. The second node is a lookahead, since it may start the next hop. */
const HOP = /\(\s*(\w*)[^()]*\)\s*(<?)-\s*\[\s*(\w+)[^\]]*\]\s*-(>?)\s*(?=\(\s*(\w*))/g;
const ALIAS = /(?<![\w.])(\w+(?:\.\w+)?)\s+AS\s+(?:`([^`]+)`|(\w+))/gi;

/** Each column's expression, such as `a.name` for `a.name AS person`. */
function listExpressions(columns: string[], query: string): string[] {
  const aliases = new Map(
    [...query.matchAll(ALIAS)].map(([, expression, quoted, plain]) => [quoted ?? plain, expression]),
  );
  return columns.map((name) => aliases.get(name) ?? name);
}

/** The index of the column that best names the node `variable`, or -1. */
function findCaptionColumn({ types }: Rows, expressions: string[], variable = ""): number {
  const columns = [...expressions.keys()].filter((index) => variable && expressions[index]?.startsWith(`${variable}.`));
  const nameColumn = columns.find((index) => /\.(?:name|title)$/i.test(expressions[index] ?? ""));
  return nameColumn ?? columns.find((index) => types[index] === "text") ?? columns[0] ?? -1;
}

/** Captions by node id. A node is absent if the rows do not determine its caption. */
export function inferEndpointCaptions(result: Rows, query: string): Map<string, string> {
  const expressions = listExpressions(result.columns, query);
  const candidates = new Map<string, (string | undefined)[]>();
  const restrictCandidates = (id: string, captions: (string | undefined)[]) =>
    candidates.set(
      id,
      [...new Set(candidates.get(id) ?? captions)].filter((caption) => captions.includes(caption)),
    );
  const undirected: [GraphRelationship, (string | undefined)[]][] = [];

  for (const [, left, incoming, variable = "", outgoing, right] of query.matchAll(HOP)) {
    const relationshipColumn = expressions.indexOf(variable);
    const columns = (incoming ? [right, left] : [left, right]).map((node) =>
      findCaptionColumn(result, expressions, node),
    );
    for (const row of result.rows) {
      const relationship = row[relationshipColumn];
      if (!isGraphValue(relationship) || relationship.kind !== "relationship") continue;
      const captions = columns.map((column) =>
        (row[column] ?? null) === null ? undefined : formatValue(row[column] ?? null),
      );
      const isDirected = Boolean(incoming) !== Boolean(outgoing);
      if (!isDirected) undirected.push([relationship, captions]);
      for (const [index, id] of [relationship.from, relationship.to].entries()) {
        if (!isDirected) restrictCandidates(id, captions);
        else if (captions[index] !== undefined) restrictCandidates(id, [captions[index]]);
      }
    }
  }
  // An undirected row holds both captions in either order, so one known endpoint determines the other.
  for (const [{ from, to }, captions] of undirected) {
    for (const [known, other] of [
      [from, to],
      [to, from],
    ] as const) {
      const knownCaptions = candidates.get(known);
      if (knownCaptions?.length === 1) restrictCandidates(other, [captions[1 - captions.indexOf(knownCaptions[0])]]);
    }
  }
  return new Map(
    [...candidates].flatMap(([id, captions]) => (captions.length === 1 && captions[0] ? [[id, captions[0]]] : [])),
  );
}
