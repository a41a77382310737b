// Values as text.
import type { GraphNode, GraphPath, GraphRelationship, Json, Rows, Value, ValueType } from "../databases/types.ts";

/** Control characters except tab and newline, plus bidirectional overrides and Unicode line separators. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: the pattern must match them
export const CONTROL_CHARACTERS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

export const escapeUnicode = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text that is safe to print in a terminal. Tabs and line breaks stay. */
export function escapeControlCharacters(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(CONTROL_CHARACTERS, escapeUnicode);
}

/** Formats `value` for machine-readable output. */
export function formatPlainValue(value: Value | undefined): string {
  if (value === null || value === undefined) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function formatElement(names: string[], properties: Record<string, Json>): string {
  const pairs = Object.entries(properties).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const parts = [names.map((name) => `:${name}`).join(""), pairs.length > 0 ? `{${pairs.join(", ")}}` : ""];
  return parts.filter(Boolean).join(" ");
}

const formatNode = ({ labels, properties }: GraphNode) => `(${formatElement(labels, properties)})`;
const formatRelationship = ({ type, properties }: GraphRelationship) => `[${formatElement([type], properties)}]`;

function formatPath({ nodes, relationships }: GraphPath): string {
  const steps = nodes.map((from, index) => {
    const edge = relationships[index];
    if (!edge) return formatNode(from);
    return (
      formatNode(from) + (edge.from === from.id ? `-${formatRelationship(edge)}->` : `<-${formatRelationship(edge)}-`)
    );
  });
  return steps.join("");
}

/** Formats `value` for display. Graph values use Cypher pattern syntax. */
function formatDisplayValue(value: Value, type: ValueType | undefined): string {
  if (value === null) return "";
  if (type === "node") return formatNode(value as GraphNode);
  if (type === "relationship") return formatRelationship(value as GraphRelationship);
  return type === "path" ? formatPath(value as GraphPath) : formatPlainValue(value);
}

/** Formats every cell for display. */
export function formatDisplayRows({ rows, types }: Rows): string[][] {
  return rows.map((row) =>
    row.map((value, index) => escapeControlCharacters(formatDisplayValue(value, types?.[index]))),
  );
}
