// A fast path, without regular expressions or allocation, for the numbers that fill most large files.
// Whatever it accepts, numbers.ts reads as the same value.
const [SPACE, COMMA, MINUS, POINT, ZERO] = [32, 44, 45, 46, 48];
/** A double holds this many decimal digits exactly. */
const MAX_DIGIT_COUNT = 15;

export const isDigitAt = (text: string, index: number) =>
  index < text.length && (text.charCodeAt(index) - ZERO) >>> 0 < 10;

/** Returns the sign at one end of a cell such as $5, 5 € or 5% that has a digit at the other end, or else "". */
export function getSimpleUnit(cell: string): string {
  const first = cell[0];
  const last = cell[cell.length - 1];
  if (isDigitAt(cell, cell.length - 1)) return first === "$" || first === "€" || first === "£" ? first : "";
  return (last === "€" || last === "%") && (first === "-" || isDigitAt(cell, 0)) ? last : "";
}

/** Parses a number such as -12, $1,234.50 or 1.234,50 €. `unit` is the result of `getSimpleUnit`. */
export function parseSimpleNumber(cell: string, unit: string, decimal: "." | ","): number | undefined {
  let index = unit && cell[0] === unit ? 1 : 0;
  let end = unit && index === 0 ? cell.length - 1 : cell.length;
  if (end < cell.length && cell.charCodeAt(end - 1) === SPACE) end--;
  const isNegative = cell.charCodeAt(index) === MINUS;
  if (isNegative) index++;
  if (!isDigitAt(cell, index) || end - index > MAX_DIGIT_COUNT) return undefined;
  const startsWithZero = cell.charCodeAt(index) === ZERO;
  const decimalCode = decimal === "." ? POINT : COMMA;
  const groupCode = decimal === "." ? COMMA : POINT;
  let significand = 0;
  let groupLength = 0;
  let isGrouped = false;
  for (; index < end; index++) {
    const code = cell.charCodeAt(index);
    if (code >= ZERO && code < ZERO + 10) {
      significand = significand * 10 + (code - ZERO);
      groupLength++;
    } else if (code === groupCode && (isGrouped ? groupLength === 3 : groupLength <= 3)) {
      isGrouped = true;
      groupLength = 0;
    } else break;
  }
  if ((isGrouped && groupLength !== 3) || (startsWithZero && (isGrouped || groupLength > 1))) return undefined;
  if (index < end && (cell.charCodeAt(index++) !== decimalCode || index === end)) return undefined;
  let divisor = 1;
  for (; index < end; index++) {
    const digit = cell.charCodeAt(index) - ZERO;
    if (digit < 0 || digit > 9) return undefined;
    significand = significand * 10 + digit;
    divisor *= 10;
  }
  // Both operands are exact, so the quotient is the nearest double.
  return (isNegative ? 0 - significand : significand) / divisor;
}
