// Decides from a numeric column's name and values whether it is a measure, a calendar period or an identifier.
import type { Rows } from "../../index.ts";

export type ColumnRole = "measure" | "period" | "identifier" | "label";

const IDENTIFIER_WORD = /^(?:id|key|code|no|zip|zipcode|postcode|sku|phone|rank)$/;
/** Before a period's name, these make it the period of a measure, as in `spent_last_month`. */
const PERIOD_QUALIFIER = /^(?:last|this|next|past|prev|previous|prior|current|per|a|each|in|for)$/;
const MEASURE_WORD =
  /^(?:n|num|count|cnt|total|sum|avg|average|mean|amount|price|cost|revenue|sales|spent|qty|quantity|units|score|rating|points)$/;

const isYear = (value: number) => value >= 1000 && value <= 2999;
/** Also accepts a period that follows its year, such as 202503. */
const isAtMost = (max: number) => (value: number) =>
  (value >= 0 && value <= max) || isYear(Math.floor(value / 10 ** String(max).length));

const PERIOD_RANGES: [name: RegExp, isInRange: (value: number) => boolean][] = [
  [/^(?:year|yr|yyyy|fy|born|released|founded|season|vintage)$/, isYear],
  [/^(?:month|mo|mon|mm|yyyymm|ym)$/, isAtMost(12)],
  [/^(?:week|wk)$/, isAtMost(53)],
  [/^(?:quarter|qtr)$/, isAtMost(4)],
  [/^(?:hour|hr)$/, isAtMost(24)],
  [/^(?:day|dow|weekday)$/, isAtMost(31)],
];

export const isNumeric = ({ types }: Rows, column: number) =>
  ["number", "bigint", "decimal"].includes(types[column] ?? "");

/** The lower-case words of a name in snake case, camel case or prose. */
export const splitWords = (name: string): string[] =>
  name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .match(/\p{L}+/gu) ?? [];

function isPeriod(words: string[], values: number[]): boolean {
  if (!values.every(Number.isInteger)) return false;
  const isQualified = (index: number) => index > 1 && PERIOD_QUALIFIER.test(words[index - 1] ?? "");
  const findRange = (word: string) => PERIOD_RANGES.find(([name]) => name.test(word))?.[1];
  const index = words.findLastIndex(findRange);
  const isInRange = findRange(words[index] ?? "");
  if (isInRange) {
    // `year_total` is a measure and `year_built` is not, while `sales_year` is a year.
    const namesMeasure = isQualified(index) || words.slice(index + 1).some((word) => MEASURE_WORD.test(word));
    return !namesMeasure && values.every(isInRange);
  }
  // Under any other name, such as `y` or `jahr`, only a nearly unbroken run of recent years is a period.
  const distinct = [...new Set(values)];
  if (distinct.length < 2 || words.some((word) => MEASURE_WORD.test(word))) return false;
  return (
    distinct.every((value) => value >= 1900 && value <= 2100) &&
    Math.max(...distinct) - Math.min(...distinct) < 2 * distinct.length
  );
}

export function getColumnRole(result: Rows, column: number): ColumnRole {
  if (!isNumeric(result, column)) return "label";
  const words = splitWords(result.columns[column] ?? "");
  const isAggregate = /^(?:count|sum|avg)$/.test(words[0] ?? "");
  if (!isAggregate && IDENTIFIER_WORD.test(words.at(-1) ?? "")) return "identifier";
  const values = result.rows.flatMap((row) => (row[column] === null ? [] : Number(row[column])));
  return isPeriod(words, values) ? "period" : "measure";
}
