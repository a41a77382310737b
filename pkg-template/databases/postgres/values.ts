// Values to and from PostgreSQL's text forms. Every driver is asked for the server's own text, so that neither its parsers
// nor the time zone of this process affect the values.
import { parseJson, toValue } from "../../values.ts";
import { type Decoder, decodeHex, encodeHex, formatIsoInterval, parseInteger, toIsoTimestamp } from "../decode.ts";
import { extractSingleStatement, toPositionalParams } from "../statements.ts";
import type { Cells } from "./session.ts";

const INTERVAL =
  /^(?:([+-]?\d+) years? ?)?(?:([+-]?\d+) mons? ?)?(?:([+-]?\d+) days? ?)?(?:([+-]?)(\d+):(\d+):([\d.]+))?$/;

function decodeInterval(text: string): string {
  const match = INTERVAL.exec(text);
  if (!match) return text;
  const [, years = 0, months = 0, days = 0, sign, hours = 0, minutes = 0, seconds = 0] = match;
  const micros = (BigInt(hours) * 60n + BigInt(minutes)) * 60_000_000n + BigInt(Math.round(Number(seconds) * 1e6));
  return formatIsoInterval(Number(years) * 12 + Number(months), Number(days), sign === "-" ? -micros : micros);
}

export function createArrayDecoder({ decode = (text) => text }: Decoder<string>): Decoder<string> {
  const parseText = (text: string) => {
    const stack: unknown[][] = [[]];
    // Skips the optional array bounds before the first brace.
    for (const [token] of text.slice(text.indexOf("{")).matchAll(/[{}]|"[^"\\]*(?:\\.[^"\\]*)*"|[^{},"]+/gs)) {
      if (token === "{") stack.push([]);
      else if (token === "}") stack.at(-2)?.push(stack.pop());
      else if (token === "NULL") stack.at(-1)?.push(null);
      else stack.at(-1)?.push(decode(token.startsWith('"') ? token.slice(1, -1).replace(/\\(.)/gs, "$1") : token));
    }
    return stack[0]?.[0];
  };
  return { type: "json", decode: parseText };
}

/** Each decoder, with the OIDs of its types and of their arrays. */
const TYPES: [Decoder<string>, number[], number[]][] = [
  [{ type: "boolean", decode: (text) => text === "t" }, [16], [1000]],
  [{ type: "number", decode: Number }, [21, 23, 26, 700, 701], [1005, 1007, 1028, 1021, 1022]],
  [{ type: "number", decode: parseInteger }, [20], [1016]],
  [{ type: "decimal" }, [1700], [1231]],
  [{ type: "date" }, [1082], [1182]],
  [{ type: "time" }, [1083, 1266], [1183, 1270]],
  [{ type: "timestamp", decode: toIsoTimestamp }, [1114, 1184], [1115, 1185]],
  [{ type: "interval", decode: decodeInterval }, [1186], [1187]],
  [{ type: "bytes", decode: (text) => decodeHex(text.slice(2)) }, [17], [1001]],
  [{ type: "json", decode: parseJson }, [114, 3802], [199, 3807]],
  [{ type: "text" }, [18, 19, 25, 1042, 1043, 2950], [1002, 1003, 1009, 1014, 1015, 2951]],
];

export function getDecoder(oid: number): Decoder<string> | undefined {
  const [decoder, scalarOids] =
    TYPES.find(([, scalarOids, arrayOids]) => scalarOids.includes(oid) || arrayOids.includes(oid)) ?? [];
  return decoder && (scalarOids?.includes(oid) ? decoder : createArrayDecoder(decoder));
}

/** A parameter as text, whose type the server infers. */
export function encodeParameter(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array) return `\\x${encodeHex(value)}`;
  if (!Array.isArray(value)) return typeof value === "object" ? JSON.stringify(toValue(value)) : String(value);
  const encodeElement = (item: unknown) => {
    const text = encodeParameter(item);
    return text === null ? "NULL" : Array.isArray(item) ? text : `"${text.replace(/["\\]/g, "\\$&")}"`;
  };
  return `{${value.map(encodeElement).join(",")}}`;
}

export const quoteLiteral = (text: string) => `E'${text.replace(/['\\]/g, "$&$&")}'`;

/** The one statement in `text`, with `values` as untyped literals, whose types the server infers as for parameters. */
export function inlineParameters(text: string, values: Cells): string {
  const formatLiteral = (_: number, value: unknown) =>
    typeof value === "string" ? `(${quoteLiteral(value)})` : "(NULL)";
  // The server would end the query at that character.
  if ([text, ...values].some((value) => value?.includes("\0")))
    throw new RangeError("PostgreSQL does not accept the character U+0000 in a query or a parameter.");
  return toPositionalParams("postgres", extractSingleStatement("postgres", text), values, formatLiteral).text;
}
