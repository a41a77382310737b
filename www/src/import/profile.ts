// Accumulates, in constant memory, what a column's cells show of its type and format.
import { DATE_ORDERS, toIsoDate } from "./dates.ts";
import { isNumber, NumberStatistics, normalizeAmount, splitAmount } from "./numbers.ts";
import { getSimpleUnit, isDigitAt, parseSimpleNumber } from "./simple-numbers.ts";

const MISSING_VALUE =
  /^(?:n[/.]?[ad]\.?|k\. ?a\.|nan|nat|nil|null|none|\\N|tb[acd]|pending|unknown|[-–—−?.…:*†‡]{1,3}|#(?:n\/a|nv|div\/0!|value!|wert!|ref!|name\?|num!|null!))$/i;
/** 01067, 12B, a version or a phone number. */
const CODE = /^0\d+$|^\+[\d ]{8,}$|^\d+(?:\.\d+){2,}$|^[A-Z\d]+(?:[ -][A-Z\d]+)?$/;
const SAMPLE_SIZE = 200;
const MAX_UNIT_COUNT = 100;

const hasFraction = (cell: string, value: number, decimal: string) =>
  !Number.isInteger(value) || cell.includes(decimal);

export const isPresent = (cell: string) => cell !== "" && !MISSING_VALUE.test(cell);
export const isDate = (cell: string) => DATE_ORDERS.some((order) => toIsoDate(cell, order));
export const isNumberOrDate = (cell: string) => isNumber(cell) || isDate(cell);

/** Whether `predicate` holds for most of the first cells that are present. */
export function isMostly(cells: string[], predicate: (cell: string) => boolean): boolean {
  const sample = cells.slice(0, SAMPLE_SIZE).filter(isPresent);
  return sample.filter(predicate).length > sample.length / 2;
}

/** Compares two formats, such as day-first and month-first, on the cells of a column. */
export class FormatComparison {
  /** The number of cells that either format parses. */
  parsedCount = 0;
  /** A cell that the formats parse differently. */
  ambiguousCell?: string;
  #failedCount = 0;
  #exclusiveCounts: [number, number] = [0, 0];

  add<Value>(cell: string, first: Value | undefined, second: Value | undefined): boolean {
    if (first === undefined && second === undefined) {
      this.#failedCount++;
      return false;
    }
    this.parsedCount++;
    if (second === undefined) this.#exclusiveCounts[0]++;
    else if (first === undefined) this.#exclusiveCounts[1]++;
    else if (first !== second) this.ambiguousCell ??= cell;
    return true;
  }

  /** Whether so few cells parse that the remaining ones need not be tried. */
  get isRuledOut(): boolean {
    return this.#failedCount > 5 * SAMPLE_SIZE + 20 * this.parsedCount;
  }

  /** The index of the format that the cells show, "either" if they show none, or "mixed" if they show both. */
  get format(): 0 | 1 | "either" | "mixed" {
    const [first, second] = this.#exclusiveCounts;
    if (first + second === 0) return "either";
    if (first >= second * 2) return 0;
    return second >= first * 2 ? 1 : "mixed";
  }
}

/** The numbers of a column under one decimal separator. */
export class AmountStatistics extends NumberStatistics {
  readonly unitCounts = new Map<string, number>();

  /** Returns false if the column has too many units, in which case its words are no units. */
  addUnit(unit = ""): boolean {
    if (unit === "") return true;
    const unitCount = this.unitCounts.get(unit) ?? 0;
    if (unitCount === 0 && this.unitCounts.size >= MAX_UNIT_COUNT) return false;
    this.unitCounts.set(unit, unitCount + 1);
    return true;
  }
}

export class ColumnProfile {
  filledCount = 0;
  /** The number of filled cells that are no missing-value marker. */
  presentCount = 0;
  booleanCount = 0;
  hasCode = false;
  hasLeadingZero = false;
  hasTime = false;
  /** Whether a number has a unit or separator, which codes do not. */
  hasFormattedNumber = false;
  readonly numbers = new FormatComparison();
  readonly dates = new FormatComparison();
  /** By the index of the separator in `DECIMAL_SEPARATORS`. */
  readonly amounts = [new AmountStatistics(), new AmountStatistics()] as const;
  /** By the index of the order in `DATE_ORDERS`. */
  readonly dateCounts: [number, number] = [0, 0];
  readonly #isExhaustive: boolean;

  /** `isExhaustive` parses every cell, for a column whose type the user selected. */
  constructor(isExhaustive = false) {
    this.#isExhaustive = isExhaustive;
  }

  add(cell: string): void {
    if (cell === "") return;
    this.filledCount++;
    const mayBeNumber = this.#isExhaustive || !this.numbers.isRuledOut;
    const mayBeDate = this.#isExhaustive || !this.dates.isRuledOut;
    if (mayBeNumber ? this.#addSimpleNumber(cell) : !mayBeDate) {
      this.presentCount++;
      return;
    }
    const hasDigit = isDigitAt(cell, 0) || /[\p{Nd}\p{Sc}]/u.test(cell);
    if (hasDigit && ((mayBeNumber && this.#addNumber(cell)) || (mayBeDate && this.#addDate(cell)))) this.presentCount++;
    else if (isPresent(cell)) {
      this.presentCount++;
      if (/^(?:true|false)$/i.test(cell)) this.booleanCount++;
      else if (hasDigit && CODE.test(cell)) {
        this.hasCode = true;
        this.hasLeadingZero ||= /^[0+]/.test(cell);
      }
    }
  }

  #addSimpleNumber(cell: string): boolean {
    const unit = getSimpleUnit(cell);
    const withPoint = parseSimpleNumber(cell, unit, ".");
    const isBareInteger = withPoint !== undefined && cell.length <= 3 && !unit && cell[1] !== ".";
    const withComma = isBareInteger ? withPoint : parseSimpleNumber(cell, unit, ",");
    if (withPoint === undefined && withComma === undefined) return false;
    // The separators agree only on a number that has neither.
    const hasSeparator = withPoint !== withComma;
    if (withPoint !== undefined && this.amounts[0].addUnit(unit))
      this.amounts[0].addValue(withPoint, hasSeparator && hasFraction(cell, withPoint, "."));
    if (withComma !== undefined && this.amounts[1].addUnit(unit))
      this.amounts[1].addValue(withComma, hasSeparator && hasFraction(cell, withComma, ","));
    this.hasFormattedNumber ||= hasSeparator || unit !== "";
    return this.numbers.add(cell, withPoint, withComma);
  }

  #addNumber(cell: string): boolean {
    const amount = splitAmount(cell);
    const withPoint = normalizeAmount(amount, ".");
    const withComma = normalizeAmount(amount, ",");
    if (!this.numbers.add(cell, withPoint, withComma)) return false;
    if (withPoint && this.amounts[0].addUnit(amount?.unit)) this.amounts[0].add(withPoint);
    if (withComma && this.amounts[1].addUnit(amount?.unit)) this.amounts[1].add(withComma);
    this.hasFormattedNumber ||= /[.,\p{Sc}]/u.test(cell);
    return true;
  }

  #addDate(cell: string): boolean {
    const dayFirst = toIsoDate(cell, "day-first");
    const hasTwoOrders = cell[2] === "/" || cell[2] === "-" || cell[1] === "/" || cell[1] === "-";
    const monthFirst = hasTwoOrders ? toIsoDate(cell, "month-first") : dayFirst;
    if (dayFirst) this.dateCounts[0]++;
    if (monthFirst) this.dateCounts[1]++;
    this.hasTime ||= ((dayFirst ?? monthFirst)?.length ?? 0) > 10;
    return this.dates.add(cell, dayFirst, monthFirst);
  }
}
