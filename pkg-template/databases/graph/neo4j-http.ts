// Neo4j's HTTP Query API, in its typed JSON: https://neo4j.com/docs/query-api/current/typed-json/

import { mapValues } from "../../plain-data.ts";
import { toValue } from "../../values.ts";
import { parseInteger } from "../decode.ts";
import { createNode, createPath, createRelationship, decodeDynamicallyTypedRows, type Fields } from "./elements.ts";
import { readReply } from "./neo4j-reply.ts";
import { createPoint, type Plan, TEMPORAL, type Transport } from "./neo4j-transport.ts";
import { toNamedParams } from "./options.ts";

export interface Neo4jHttp {
  /** Such as `https://a1b2c3d4.databases.neo4j.io` or `http://localhost:7474`. */
  url: string | URL;
  username?: string;
  password?: string;
  /** A bearer token, in place of `username` and `password`. */
  token?: string;
  fetch?: typeof fetch;
}

type Typed = { $type: string; _value: unknown };

interface Entity {
  _element_id: string;
  _labels: string[];
  _type: string;
  _start_node_element_id: string;
  _end_node_element_id: string;
  _properties: Record<string, Typed>;
}

interface Reply {
  data?: { fields: string[]; values?: Typed[][] };
  errors?: { code: string; message: string }[];
  queryPlan?: Plan;
  counters?: object;
  transaction?: { id: string };
}

const TYPED_JSON = "application/vnd.neo4j.query";
const AFFINITY_HEADER = "neo4j-cluster-affinity";

function decodeValue({ $type, _value }: Typed): unknown {
  const entity = _value as Entity;
  switch ($type) {
    case "Integer":
      return parseInteger(_value as string);
    case "Float":
      return Number(_value);
    case "Base64":
      return Uint8Array.from(atob(_value as string), (character) => character.charCodeAt(0));
    case "List":
      return (_value as Typed[]).map(decodeValue);
    case "Map":
      return mapValues(_value as Record<string, Typed>, decodeValue);
    case "Node":
      return createNode(entity._element_id, entity._labels, mapValues(entity._properties, decodeValue));
    case "Relationship":
      return createRelationship(
        entity._element_id,
        entity._type,
        entity._start_node_element_id,
        entity._end_node_element_id,
        mapValues(entity._properties, decodeValue),
      );
    case "Path": {
      const decodeItemsOfType = (type: string) =>
        (_value as Typed[]).filter((item) => item.$type === type).map(decodeValue);
      return createPath(decodeItemsOfType("Node"), decodeItemsOfType("Relationship"));
    }
    case "Point": {
      const [, srid, coordinates = ""] = /SRID=(\d+);.*\((.*)\)/.exec(_value as string) ?? [];
      return createPoint(Number(srid), coordinates.split(" ").map(Number));
    }
    case "Vector": {
      const { coordinatesType, coordinates } = _value as { coordinatesType: string; coordinates: string[] };
      return coordinates.map((text) => (coordinatesType.startsWith("INT") ? parseInteger(text) : Number(text)));
    }
    default:
      return _value;
  }
}

function encodeParameter(value: unknown): Typed {
  const createTyped = ($type: string, _value: unknown) => ({ $type, _value });
  if (value === null || value === undefined) return createTyped("Null", null);
  if (typeof value === "boolean") return createTyped("Boolean", value);
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return createTyped("Integer", String(value));
  if (typeof value === "number") return createTyped("Float", String(value));
  if (typeof value !== "object") return createTyped("String", value);
  if (value instanceof Date) return createTyped("String", value.toISOString());
  if (value instanceof Uint8Array) return createTyped("Base64", toValue(value));
  return Array.isArray(value)
    ? createTyped("List", value.map(encodeParameter))
    : createTyped("Map", mapValues(value as Fields, encodeParameter));
}

function buildQueryUrl(url: string | URL, database: string): string {
  const text = String(url).replace(/\/+$/, "");
  // The message omits `url`, which may contain a password.
  if (!/^https?:\/\/[^@]+$/i.test(text)) {
    throw new TypeError(
      "neo4j() takes a driver, or an http(s) `url` with `username` and `password` as separate options.",
    );
  }
  return `${text}/db/${encodeURIComponent(database)}/query/v2`;
}

export function createHttpTransport(server: Neo4jHttp, database: string): Transport {
  const { url, username = "neo4j", password, token } = server;
  const address = buildQueryUrl(url, database);
  // Servers before 2025.11 know only the second type, which has no vectors.
  const accept = `${TYPED_JSON}.v1.1, ${TYPED_JSON};q=0.9, application/json;q=0.1`;
  const headers: Record<string, string> = { accept, "content-type": TYPED_JSON };
  if (token !== undefined) headers.authorization = `Bearer ${token}`;
  else if (password !== undefined)
    headers.authorization = `Basic ${toValue(new TextEncoder().encode(`${username}:${password}`))}`;

  // Servers before 5.26 have no explicit transactions.
  let hasTransactions = true;

  return async (statement, accessMode, { params, maxRows, maxBytes, timeoutMs, signal }) => {
    const body = JSON.stringify({
      statement,
      parameters: mapValues(toNamedParams(params), encodeParameter),
      accessMode,
      includeCounters: accessMode === "WRITE",
      maxExecutionTime: timeoutMs ? Math.ceil(timeoutMs / 1000) : undefined,
    });
    // workerd refuses a `fetch` that is called as a method.
    const send = server.fetch ?? fetch;
    const post = (target: string) => send(target, { method: "POST", headers, body, signal, redirect: "manual" });
    // Some servers apply `maxExecutionTime` only to an explicit transaction.
    const isExplicit = hasTransactions && accessMode === "READ" && Boolean(timeoutMs);
    let response = await post(isExplicit ? `${address}/tx` : address);
    if (isExplicit && response.status === 404) {
      await response.body?.cancel();
      response = await post(address);
      hasTransactions = !response.ok;
    }
    // Only the end of a write's response says whether it committed.
    const { reply, truncated } = await readReply<Reply>(
      response,
      accessMode === "READ" ? maxBytes : Number.POSITIVE_INFINITY,
    );
    if (reply?.transaction) {
      const affinity = response.headers.get(AFFINITY_HEADER);
      // If the rollback fails, or the reply was cut before its id, the transaction ends at its timeout.
      await send(`${address}/tx/${encodeURIComponent(reply.transaction.id)}`, {
        method: "DELETE",
        headers: { ...headers, ...(affinity && { [AFFINITY_HEADER]: affinity }) },
        signal,
        redirect: "manual",
      })
        .then((rollback) => rollback.body?.cancel())
        .catch(() => {});
    }
    signal.throwIfAborted();
    // A query that fails midway has a 202 status, and some rows before its error.
    const [failure] = reply?.errors ?? [];
    if (failure) throw Object.assign(new Error(failure.message), { code: failure.code });
    if (!response.ok || !reply?.data) {
      throw new Error(`Neo4j answered ${response.status} with no result. Check that the Query API is at ${address}.`);
    }
    const cells = reply.data.values?.slice(0, maxRows) ?? [];
    const result = decodeDynamicallyTypedRows(reply.data.fields, cells, decodeValue, (cell) => TEMPORAL[cell.$type]);
    return {
      result: { ...result, ...(truncated && { truncated }) },
      plan: reply.queryPlan,
      counters: reply.counters ?? {},
    };
  };
}
