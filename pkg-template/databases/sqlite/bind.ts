// SQLite's parameters, for every driver.
import { toValue } from "../../values.ts";
import { encodeHex } from "../decode.ts";
import { extractSingleStatement, toPositionalParams } from "../statements.ts";
import type { Params } from "../types.ts";

const isInteger = (value: unknown) =>
  typeof value === "bigint" || typeof value === "boolean" || Number.isSafeInteger(value);

function encodeParameter(value: unknown): unknown {
  if (isInteger(value)) return String(BigInt(value as number));
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  return value instanceof Date ? value.toISOString() : JSON.stringify(toValue(value));
}

function formatLiteral(value: unknown): string {
  if (value instanceof Uint8Array) return `(x'${encodeHex(value)}')`;
  if (typeof value === "string") return `('${value.replaceAll("'", "''")}')`;
  return value === null || Number.isNaN(value) ? "(NULL)" : `(${String(value).replace("Infinity", "9e999")})`;
}

/** Values past the first `maxCount` are written as literals, for an engine that limits the number of parameters. */
export function bindParameters(query: string, params: Params | undefined, maxCount = Infinity) {
  const { text, values } = toPositionalParams(
    "sqlite",
    extractSingleStatement("sqlite", query),
    params,
    (position, value) => {
      const operand = position > maxCount ? formatLiteral(encodeParameter(value)) : "?";
      // Drivers bind an integer as a real, which a TEXT column compares as "7.0", or take no BigInt. So an integer
      // is bound as text and cast. The unary plus removes the cast's affinity.
      return isInteger(value) ? `(+CAST(${operand} AS INTEGER))` : operand;
    },
  );
  return { text, values: values.slice(0, maxCount).map(encodeParameter) };
}
