// Ladybug's values. Its drivers return a DATE as a Date, an INTERVAL as a count and a DECIMAL as a float, so each value
// is read by its declared type.

import { mapValues } from "../../plain-data.ts";
import { formatIsoInterval, shortenFloat32 } from "../decode.ts";
import type { ValueType } from "../types.ts";
import { createNode, createPath, createRelationship, type Fields } from "./elements.ts";

export interface LadybugType {
  name: string;
  /** An element's type, a map's key and value, a struct's fields or a decimal's precision and scale. */
  parts: [field: string, type: LadybugType][];
}

type InternalId = { table: unknown; offset: unknown };
type Element = Fields & { _id: InternalId | null; _label: string; _src?: InternalId; _dst?: InternalId };

const UNKNOWN: LadybugType = { name: "", parts: [] };
/** A float holds any decimal of this many digits. */
const EXACT_DIGITS = 15;
const DAY_MS = 86_400_000;

export function parseType(text: string): LadybugType {
  const list = /\[\d*\]$/.exec(text);
  if (list) return { name: "LIST", parts: [["", parseType(text.slice(0, list.index))]] };
  const open = text.indexOf("(");
  if (open < 0) return { name: text, parts: [] };
  const name = text.slice(0, open);
  const segments = [""];
  let depth = 0;
  for (const character of text.slice(open + 1, -1)) {
    depth += Number(character === "(") - Number(character === ")");
    if (character === "," && depth === 0) segments.push("");
    else segments[segments.length - 1] += character;
  }
  const parts = segments.map((segment): [string, LadybugType] => {
    const [, field = "", type = segment.trim()] = /^ ?([^(]*[^(, ]) ([A-Z].*)$/s.exec(segment) ?? [];
    return [field, parseType(type)];
  });
  return { name, parts };
}

export function getValueType({ name }: LadybugType): ValueType | undefined {
  return (
    ({ DATE: "date", INTERVAL: "interval", DECIMAL: "decimal" } as const)[name] ??
    (name.startsWith("TIMESTAMP") ? "timestamp" : undefined)
  );
}

/** The labels of the nodes and relationships within `value`. */
export function collectLabels(value: unknown, labels: Set<string>): void {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return;
  if ("_label" in value && "_id" in value && typeof value._label === "string" && value._id) labels.add(value._label);
  else for (const item of Object.values(value)) collectLabels(item, labels);
}

const formatInternalId = (value: InternalId | null | undefined) => `${value?.table}:${value?.offset}`;

export class Decoder {
  /** Set when a value comes from a driver that has already rounded it. */
  lostDigits = false;

  /** Each label's property types. */
  private readonly tables: Map<string, Map<string, LadybugType>>;

  constructor(tables: Map<string, Map<string, LadybugType>>) {
    this.tables = tables;
  }

  decode(raw: unknown, type: LadybugType = UNKNOWN): unknown {
    // The wasm build boxes its numbers.
    const value = raw instanceof Number ? raw.valueOf() : raw;
    if (value === null || value === undefined) return null;
    const getPartType = (index: number) => type.parts[index]?.[1];
    switch (type.name) {
      case "NODE":
      case "REL":
        return this.decodeElement(value as Element);
      case "RECURSIVE_REL":
        return this.decodePath(value as { _nodes: Element[]; _rels: Element[] });
      case "INTERNAL_ID":
        return formatInternalId(value as InternalId);
      case "LIST":
        return (value as unknown[]).map((item) => this.decode(item, getPartType(0)));
      case "MAP":
        return mapValues(value as Fields, (item) => this.decode(item, getPartType(1)));
      case "STRUCT":
        return mapValues(value as Fields, (item, key) =>
          this.decode(item, type.parts.find(([field]) => field === key)?.[1]),
        );
      case "UNION":
        // The drivers do not say which member is set.
        return this.decode(Object.values(value)[0], type.parts.length === 1 ? getPartType(0) : UNKNOWN);
      case "FLOAT":
        return shortenFloat32(value as number);
      case "INTERVAL":
        return formatIsoInterval(
          0,
          Math.trunc(Number(value) / DAY_MS),
          BigInt(Math.round((Number(value) % DAY_MS) * 1000)),
        );
      case "DECIMAL":
        return this.decodeDecimal(value as number, Number(getPartType(1)?.name));
    }
    if (value instanceof Date) return formatTemporal(value, type.name);
    if (typeof value === "number" && /INT|SERIAL/.test(type.name) && !Number.isSafeInteger(value)) {
      this.lostDigits = true;
      return BigInt(value);
    }
    // With no declared type, as in a UNION, a large number may be a rounded integer.
    if (type === UNKNOWN && Number.isInteger(value) && !Number.isSafeInteger(value)) this.lostDigits = true;
    return value;
  }

  private decodeDecimal(value: number, scale: number): string {
    const integerPart = BigInt(Math.trunc(Math.abs(value))).toString();
    const availableDigits = EXACT_DIGITS - (integerPart === "0" ? 0 : integerPart.length);
    const fractionDigits = Math.max(0, Math.min(scale, availableDigits));
    this.lostDigits ||= scale > availableDigits;
    // Digits beyond a float's precision are meaningless, so they are replaced with zeros.
    const [digits, fraction = ""] = (availableDigits > 0 ? Math.abs(value).toFixed(fractionDigits) : integerPart).split(
      ".",
    );
    return `${value < 0 ? "-" : ""}${digits}${scale ? `.${fraction.padEnd(scale, "0")}` : ""}`;
  }

  private decodeElement({ _id, _label, _src, _dst, ...raw }: Element) {
    if (!_id) return null;
    const properties = mapValues(raw, (item, key) =>
      this.decode(item, this.tables.get(_label)?.get(key.toLowerCase())),
    );
    return _src
      ? createRelationship(formatInternalId(_id), _label, formatInternalId(_src), formatInternalId(_dst), properties)
      : createNode(formatInternalId(_id), [_label], properties);
  }

  private decodePath({ _nodes, _rels }: { _nodes: Element[]; _rels: Element[] }) {
    const [nodes, relationships] = [_nodes.map(this.decodeElement, this), _rels.map(this.decodeElement, this)];
    // An OPTIONAL MATCH with no match returns a path of null elements.
    if (nodes.includes(null) || relationships.includes(null)) return null;
    // A variable-length relationship has only its inner nodes, and is a list in Cypher.
    return nodes.length > relationships.length ? createPath(nodes, relationships) : relationships;
  }
}

function formatTemporal(value: Date, type: string): string {
  const text = value.toISOString().replace(".000Z", "Z");
  if (type === "DATE") return text.slice(0, text.indexOf("T"));
  return type === "TIMESTAMP_TZ" ? text : text.slice(0, -1);
}
