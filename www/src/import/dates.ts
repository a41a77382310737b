// Converts localized dates to the ISO 8601 form that SQLite's date functions accept.
import { removeFootnote } from "./numbers.ts";

const MONTH_LOCALES = ["nl", "pt", "it", "es", "fr", "de", "en-GB", "en"];
const MAX_CACHE_SIZE = 2 ** 14;
const TIME = /^(.{6,28}?),?[ T](\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?([ap]m)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?$/i;

export const DATE_ORDERS = ["day-first", "month-first"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const padTwoDigits = (part: string | number) => String(part).padStart(2, "0");

let monthNumbers: Map<string, number> | undefined;

function parseMonth(name = ""): number | undefined {
  monthNumbers ??= new Map(
    MONTH_LOCALES.flatMap((locale) =>
      (["long", "short"] as const).flatMap((month) => {
        const { format } = new Intl.DateTimeFormat(locale, { month });
        const getName = (index: number) =>
          format(new Date(2000, index, 15))
            .toLowerCase()
            .replace(".", "");
        return Array.from({ length: 12 }, (_, index) => [getName(index), index + 1] as const);
      }),
    ),
  );
  return monthNumbers.get(name.toLowerCase());
}

function parseDateParts(text: string, order: DateOrder): (string | number | undefined)[] | undefined {
  let parts = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$/.exec(text);
  if (parts) return [parts[1], parts[3], parts[4]];
  parts = /^(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]$/.exec(text);
  if (parts) return parts.slice(1);
  parts = /^(\d\d?)\. ?(\d\d?)\. ?(\d{4})$/.exec(text) ?? /^(\d\d)\.(\d\d)\.(\d\d)$/.exec(text);
  if (parts) return [parts[3], parts[2], parts[1]];
  parts = /^(\d\d?)\/(\d\d?)\/(\d\d|\d{4})$/.exec(text) ?? /^(\d\d?)-(\d\d?)-(\d{4})$/.exec(text);
  if (parts) return order === "day-first" ? [parts[3], parts[2], parts[1]] : [parts[3], parts[1], parts[2]];
  parts = /^(?:\p{L}+,? )?(\d\d?)(?:\.|st|nd|rd|th|er| de)?[ -](\p{L}{3,10})(?:[.,]| de)?[ -](\d\d|\d{4})$/u.exec(text);
  if (parts) return [parts[3], parseMonth(parts[2]), parts[1]];
  parts = /^(?:\p{L}+,? )?(\p{L}{3,10})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})$/u.exec(text);
  return parts ? [parts[3], parseMonth(parts[1]), parts[2]] : undefined;
}

function parseUncachedDate(text: string, order: DateOrder): string | undefined {
  const [rawText, month = 0, day = 0] = parseDateParts(text, order) ?? [];
  if (rawText === undefined) return undefined;
  // A year of two digits is read as Excel reads it.
  const year = String(rawText).length === 4 ? rawText : Number(rawText) + (Number(rawText) < 30 ? 2000 : 1900);
  // A day that its month does not have rolls over into another month.
  const exists = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day))).getUTCMonth() === Number(month) - 1;
  return exists ? `${year}-${padTwoDigits(month)}-${padTwoDigits(day)}` : undefined;
}

const dateCaches = { "day-first": new Map<string, string>(), "month-first": new Map<string, string>() };

/** Matches ISO dates that are valid in every year. */
const CANONICAL = /^\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30))$/;

/** Caches its results, since a large table has few distinct days. */
function parseDate(text: string, order: DateOrder): string | undefined {
  if (text[4] === "-" && CANONICAL.test(text)) return text;
  const cache = dateCaches[order];
  let date = cache.get(text);
  if (date === undefined) {
    date = parseUncachedDate(text, order);
    if (cache.size >= MAX_CACHE_SIZE) cache.clear();
    if (date) cache.set(text, date);
  }
  return date;
}

/** The common forms of a time, at the end of a timestamp. */
const SIMPLE_TIME = /[ T](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d)?Z?$/;

export function toIsoDate(text: string, order: DateOrder): string | undefined {
  if (text.length <= 10) return parseDate(text, order) ?? parseDate(removeFootnote(text), order);
  const timeIndex = text.search(SIMPLE_TIME);
  const simpleDate = timeIndex > 0 && parseDate(text.slice(0, timeIndex), order);
  if (simpleDate) {
    const simpleTime = text.slice(timeIndex + 1, text.endsWith("Z") ? -1 : undefined);
    return `${simpleDate} ${simpleTime}${simpleTime.length === 5 ? ":00" : ""}`;
  }
  const cell = removeFootnote(text);
  const time = TIME.exec(cell);
  if (!time) return parseDate(cell, order);
  const [, rawText = "", hours, minutes, seconds = ":00", meridiem, zone = ""] = time;
  const date = parseDate(rawText, order);
  const hour = meridiem ? (Number(hours) % 12) + (/p/i.test(meridiem) ? 12 : 0) : Number(hours);
  if (!date || hour > 23 || Number(minutes) > 59) return undefined;
  if (!/\d/.test(zone)) return `${date} ${padTwoDigits(hour)}:${minutes}${seconds}`;
  // Timestamps sort chronologically as text only if they share one time zone.
  const offset = zone.replace(":", "").padEnd(5, "0").replace(/\d\d$/, ":$&");
  const utc = new Date(`${date}T${padTwoDigits(hour)}:${minutes}${offset}`).toJSON();
  return utc ? `${utc.slice(0, 10)} ${utc.slice(11, 16)}${seconds}` : undefined;
}
