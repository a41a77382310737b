// Parses localized numbers.
import { getSimpleUnit, isDigitAt } from "./simple-numbers.ts";

export const DECIMAL_SEPARATORS = [".", ","] as const;
export type DecimalSeparator = (typeof DECIMAL_SEPARATORS)[number];

/** A number whose decimal separator is not yet known. */
export interface Amount {
  /** The sign, digits and separators. */
  digits: string;
  unit: string;
  /** The power of ten of a word such as "million". */
  exponent: number;
}

const UNIT_BEFORE = /^([-+]?)([A-Z]{0,2}\p{Sc}|(?:[A-Z]{3}|R)(?= )|USD|EUR|GBP|CHF|(?:kr|Rs|Rp|Fr)\.?) ?(.+)$/u;
const UNIT_AFTER = /^(.*\d)(?: ?(\p{Sc}|%|°[CF]|[円元원]|k[gm]|[cm]m|ml|ms|lbs?|oz)| (\p{L}{1,3}[23.]?(?:\/\p{L})?))$/u;
const MAGNITUDE = /(?<=\d) ?(thousand|[mb]illions?|trillions?|mn|bn|mio|mrd|[kmb]|万|[亿億])\.?(?= ?\p{Sc}?$)/iu;
const EXPONENTS: [RegExp, number][] = [
  [/^(?:th|k)/i, 3],
  [/万/, 4],
  [/[亿億]/, 8],
  [/^(?:b|mrd)/i, 9],
  [/^m/i, 6],
  [/^tr/i, 12],
];
// No leading zeros: 01067 is a postcode. Groups of two are Indian lakhs and crores.
const DIGITS = {
  ".": /^([-+]?)(0|[1-9]\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|(?=\.))(?:\.(\d+))?(?:e([-+]?\d+))?$/i,
  ",": /^([-+]?)(0|[1-9]\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(\d+))?(?:e([-+]?\d+))?$/i,
};
const PHONE = /^\+[\d ]{8,}$/;
/** Excel's accounting format shows zero as a dash. */
const ACCOUNTING_ZERO = /^(?:(\p{Sc}) *[-–—]|[-–—] *(\p{Sc}))$/u;
/** Marks around a value. In 10², the superscript is an exponent. */
const FOOTNOTE =
  /^(?:[~≈*†‡]+|(?:ca?|approx|est)\.) ?(?=\p{Sc}?\d)|(?: ?(?:\[[^\]]{1,30}\]|[*†‡§])| \((?:\p{L}[^()]{0,20}|\d{4}|[\d.,]+ ?%)\)|(?<=\d) ?(?:\([\da-z]\)|\p{Lm}|est\.)|(?<=\d)(?<!(?:^|[^\d.,])10)[⁰¹²³⁴-⁹]+⁾?)+$/gu;
const MAX_NUMBER_LENGTH = 64;

export function removeFootnote(cell: string): string {
  const isBare = isDigitAt(cell, 0) && isDigitAt(cell, cell.length - 1);
  return isBare || cell.length > MAX_NUMBER_LENGTH || getSimpleUnit(cell) ? cell : cell.replace(FOOTNOTE, "");
}

/** Separates the digits of `text` from its unit, footnote marks and accounting notation. */
export function splitAmount(text: string): Amount | undefined {
  const zero = ACCOUNTING_ZERO.exec(text);
  if (zero) return { digits: "0", unit: zero[1] ?? zero[2] ?? "", exponent: 0 };
  const cell = removeFootnote(text);
  // NFKC would merge an exponent or a vulgar fraction into the number.
  if (cell.length > MAX_NUMBER_LENGTH || PHONE.test(cell) || /\d\p{No}/u.test(cell)) return undefined;
  let signed = cell
    .normalize("NFKC")
    .replace(/[−–]/g, "-")
    .replace(/^(\p{Sc}) *(?:\((.+)\)$)?/u, (_, unit: string, negative?: string) =>
      negative ? `-${unit}${negative}` : unit,
    )
    .replace(/(?<=\d[.,])--?(?=$| )/, "00")
    .replace(/^\((.+)\)$|^(.*\d)-$/, "-$1$2");
  // Without a currency, 5 m is a length and 12B is a code.
  const word = MAGNITUDE.exec(signed)?.[1] ?? "";
  const isMagnitude = word !== "" && (!/^[kmb]$/i.test(word) || /\p{Sc}/u.test(signed));
  if (isMagnitude) signed = signed.replace(MAGNITUDE, "");
  const before = UNIT_BEFORE.exec(signed);
  const after = before ? null : UNIT_AFTER.exec(signed);
  return {
    digits: before ? `${before[1]}${before[3]}` : (after?.[1] ?? signed),
    unit: before?.[2] ?? after?.[2] ?? after?.[3] ?? "",
    exponent: isMagnitude ? (EXPONENTS.find(([pattern]) => pattern.test(word))?.[1] ?? 0) : 0,
  };
}

/** Returns the canonical form of `amount`, such as -1234.5. */
export function normalizeAmount(amount: Amount | undefined, decimal: DecimalSeparator): string | undefined {
  const match = amount && DIGITS[decimal].exec(amount.digits);
  if (!match) return undefined;
  const [, sign, integerPart = "", fraction, exponentText = 0] = match;
  const exponent = Number(exponentText) + amount.exponent;
  const integerDigits = integerPart.length > 3 ? integerPart.replace(/\D/g, "") : integerPart || "0";
  return `${sign === "-" ? "-" : ""}${integerDigits}${fraction ? `.${fraction}` : ""}${exponent ? `e${exponent}` : ""}`;
}

export const parseNumber = (cell: string, decimal: DecimalSeparator) => normalizeAmount(splitAmount(cell), decimal);

export const isNumber = (cell: string) => DECIMAL_SEPARATORS.some((decimal) => parseNumber(cell, decimal));

/** Returns the value to store in SQLite, or undefined if that would lose precision. */
export function toSqliteNumber(normalized: string): number | bigint | undefined {
  const value = Number(normalized);
  if (!Number.isFinite(value)) return undefined;
  if (normalized.length <= 15) return value;
  if (/^-?\d+$/.test(normalized)) {
    const integer = BigInt(normalized);
    return BigInt.asIntN(64, integer) === integer ? integer : undefined;
  }
  const getSignificantDigits = (text: string) => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  const digits = getSignificantDigits(normalized);
  return digits === getSignificantDigits(String(value)) ||
    digits === getSignificantDigits(value.toExponential(Math.max(0, Math.min(digits.length, 100) - 1)))
    ? value
    : undefined;
}

/** Accumulates numbers, to find their sum and the SQLite type that holds them all. */
export class NumberStatistics {
  count = 0;
  sum = 0;
  min = Infinity;
  max = -Infinity;
  #hasFraction = false;
  #exceedsDouble = false;
  #exceedsSqlite = false;

  addValue(value: number, hasFraction: boolean): void {
    this.count++;
    this.sum += value;
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
    this.#hasFraction ||= hasFraction;
  }

  add(normalized: string): void {
    const value = toSqliteNumber(normalized);
    this.addValue(Number(value ?? 0), false);
    if (value === undefined) this.#exceedsSqlite = true;
    else if (typeof value === "bigint") this.#exceedsDouble ||= BigInt(Number(value)) !== value;
    else this.#hasFraction ||= !Number.isSafeInteger(value) || normalized.includes(".");
  }

  get type(): "INTEGER" | "REAL" | "TEXT" {
    if (this.#exceedsSqlite || (this.#hasFraction && this.#exceedsDouble)) return "TEXT";
    return this.#hasFraction ? "REAL" : "INTEGER";
  }
}

export const formatPrecisionNote = (name: string) =>
  `“${name}” is kept as text, since its numbers have more digits than SQLite holds.`;
