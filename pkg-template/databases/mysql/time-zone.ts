// The value of `time_zone` for an IANA name, on a server that may have no time zone tables.

const DAY_MS = 86_400_000;
const formatters = new Map<string, Intl.DateTimeFormat>();

/** The UTC offset of `timeZone` at `epochMs`, as `+09:00`. */
function getOffset(timeZone: string, epochMs: number): string {
  const formatter = formatters.get(timeZone) ?? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  formatters.set(timeZone, formatter);
  return /[+-]\d\d:\d\d/.exec(formatter.format(epochMs))?.[0] ?? "+00:00";
}

/**
 * An expression for the first that applies: the name, if the server knows it; the session's zone, if that has the same
 * offsets through the year, as SYSTEM may; the current offset.
 */
export function buildTimeZoneExpression(timeZone: string): string {
  const now = Date.now();
  // `Intl` throws for anything but a zone's name, so `timeZone` needs no escaping.
  const offset = getOffset(timeZone, now);
  const formatConversion = (epochMs: number, zone: string) =>
    `CONVERT_TZ('${new Date(epochMs).toISOString().slice(0, 10)} 12:00:00', '+00:00', ${zone})`;
  const hasSameOffsets = [0, 91, 182, 273].map((dayCount) => {
    const noon = now - (now % DAY_MS) + (0.5 - dayCount) * DAY_MS;
    return `${formatConversion(noon, "@@session.time_zone")} = ${formatConversion(noon, `'${getOffset(timeZone, noon)}'`)}`;
  });
  return `CASE WHEN ${formatConversion(now, `'${timeZone}'`)} IS NOT NULL THEN '${timeZone}'
    WHEN ${hasSameOffsets.join(" AND ")} THEN CONVERT(@@session.time_zone USING ascii) ELSE '${offset}' END`;
}
