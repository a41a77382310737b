// Decodes the engines' output formats into exact values.
import type { QueryResult, ValueType } from "./types.ts";

/** Converts one column's values to the input of `toRows`. Without `decode`, they are unchanged. */
export interface Decoder<Raw> {
  type?: ValueType;
  decode?: (value: Raw) => unknown;
}

/** Decodes `rows` in place. */
export function decodeRows<Raw>(columns: string[], decoders: Decoder<Raw>[], rows: unknown[][]): QueryResult {
  decoders.forEach(({ decode }, index) => {
    if (!decode) return;
    for (const row of rows) if (row[index] !== null) row[index] = decode(row[index] as Raw);
  });
  return { columns, rows, types: decoders.map(({ type }) => type) };
}

export const parseInteger = (text: string) => (text.length < 16 ? Number(text) : BigInt(text));

/** The shortest number that is this 32-bit float: 1.1, not 1.100000023841858. */
export function shortenFloat32(value: number): number {
  for (let digits = 6; digits < 10; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return value;
}

const ZONED_TIMESTAMP = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.\d+)?([+-])(\d\d):?(\d\d)?:?(\d\d)?$/;

/** `2024-03-10 02:30:00` in ISO form. A timestamp with an offset is converted to UTC. */
export function toIsoTimestamp(text: string): string {
  if (text[10] !== " ") return text;
  const zoned = text.length > 21 && ZONED_TIMESTAMP.exec(text);
  if (!zoned) return `${text.slice(0, 10)}T${text.slice(11)}`;
  const [, date, time, fraction = "", sign, hours, minutes = 0, seconds = 0] = zoned;
  const offset = (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * (sign === "-" ? -1000 : 1000);
  const utc = offset ? new Date(Date.parse(`${date}T${time}Z`) - offset).toISOString().slice(0, -5) : `${date}T${time}`;
  return `${utc}${fraction}Z`;
}

/** `count` units of 10^-`digits`, as a decimal. */
export function formatScaledDecimal(count: bigint, digits: number): string {
  const text = String(count < 0 ? -count : count).padStart(digits + 1, "0");
  return `${count < 0 ? "-" : ""}${digits ? `${text.slice(0, -digits)}.${text.slice(-digits)}` : text}`;
}

export const trimTrailingZeros = (text: string) => (text.includes(".") ? text.replace(/\.?0*$/, "") : text);

/** An ISO 8601 duration, in which each part has its own sign, as in PostgreSQL's. */
export function formatIsoInterval(months: number, days: number, micros: bigint): string {
  const formatComponent = (amount: number | bigint | string, unit: string) =>
    Number(amount) ? `${amount}${unit}` : "";
  const date =
    formatComponent(Math.trunc(months / 12), "Y") + formatComponent(months % 12, "M") + formatComponent(days, "D");
  const seconds = trimTrailingZeros(formatScaledDecimal(micros % 60_000_000n, 6));
  const time =
    formatComponent(micros / 3_600_000_000n, "H") +
    formatComponent((micros / 60_000_000n) % 60n, "M") +
    formatComponent(seconds, "S");
  return date || time ? `P${date}${time && `T${time}`}` : "PT0S";
}

export function decodeHex(hex: string): Uint8Array {
  const readDigit = (index: number) => (hex.charCodeAt(index) & 15) + (hex.charCodeAt(index) > 57 ? 9 : 0);
  return new Uint8Array(hex.length / 2).map((_, index) => readDigit(2 * index) * 16 + readDigit(2 * index + 1));
}

export const encodeHex = (bytes: Uint8Array, prefix = "") =>
  Array.from(bytes, (byte) => prefix + byte.toString(16).padStart(2, "0")).join("");
