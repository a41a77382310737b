// Values to and from MySQL's protocols.
import { parseJson, toValue } from "../../values.ts";
import { type Decoder, encodeHex, parseInteger, shortenFloat32, toIsoTimestamp, trimTrailingZeros } from "../decode.ts";
import { BINARY_CHARACTER_SET, type Field } from "./session.ts";

const decodeJson = (value: unknown) => (typeof value === "string" ? parseJson(value) : value);
const decodeBits = (bytes: Uint8Array) => bytes.reduce((sum, byte) => sum * 256n + BigInt(byte), 0n);
const decodeTimestamp = (text: string) => toIsoTimestamp(trimTrailingZeros(text));

/** Each decoder, with the protocol's numbers for its types. */
const TYPES: [Decoder<never>, number[]][] = [
  [{ type: "number" }, [1, 2, 3, 5, 9, 13]],
  [{ type: "number", decode: shortenFloat32 }, [4]],
  [
    { type: "number", decode: (value: number | string) => (typeof value === "string" ? parseInteger(value) : value) },
    [8],
  ],
  [{ type: "number", decode: decodeBits }, [16]],
  [{ type: "decimal" }, [0, 246]],
  [{ type: "date" }, [10, 14]],
  [{ type: "time", decode: trimTrailingZeros }, [11]],
  [{ type: "timestamp", decode: decodeTimestamp }, [7, 12]],
  [{ type: "json", decode: decodeJson }, [245]],
  [{}, [6, 242, 255]],
];

export function getDecoder({ columnType, characterSet, extendedFormat }: Field): Decoder<never> {
  const entry = TYPES.find(([, numbers]) => numbers.includes(extendedFormat === "json" ? 245 : columnType));
  return entry?.[0] ?? { type: characterSet === BINARY_CHARACTER_SET ? "bytes" : "text" };
}

export function encodeParameter(value: unknown): unknown {
  // The driver would write a Date in this process's time zone.
  if (value instanceof Date) return value.toISOString().replace("T", " ").slice(0, -1);
  const isPlain = typeof value !== "object" || value === null || value instanceof Uint8Array;
  return isPlain ? value : JSON.stringify(toValue(value));
}

/** `value` as a literal that means the same in every `sql_mode`. */
export function formatLiteral(parameter: unknown): string {
  const value = encodeParameter(parameter);
  if (value instanceof Uint8Array) return `_binary X'${encodeHex(value)}'`;
  if (typeof value === "string") {
    const hasEscapes = value.includes("\\") || value.includes("\0");
    return hasEscapes
      ? `_utf8mb4 X'${encodeHex(new TextEncoder().encode(value))}'`
      : `'${value.replaceAll("'", "''")}'`;
  }
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`MySQL has no number ${value}.`);
  return String(value);
}

const utf8Decoder = /* @__PURE__ */ new TextDecoder("utf-8", { ignoreBOM: true });

/** Converts a cell of the text protocol to the value that mysql2 would return. */
export function parseTextCell(field: Field, bytes: Uint8Array): unknown {
  const { type } = getDecoder(field);
  if (type === "bytes" || [16, 242, 255].includes(field.columnType)) return bytes;
  const text = utf8Decoder.decode(bytes);
  return type === "number" && field.columnType !== 8 ? Number(text) : text;
}
