// Supplies the core with the current time, time zone data and ids.
import { QuerywrightError } from "../error.ts";
import type { ZoneClock } from "../generated/core.js";

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

// Cached, since constructing a formatter takes longer than the rest of a question.
const formatters = new Map<string, Intl.DateTimeFormat>();
let localZone: string | undefined;

function getFormatter(timeZone: string): Intl.DateTimeFormat {
  const dateFormat =
    formatters.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  formatters.set(timeZone, dateFormat);
  return dateFormat;
}

export function isValidTimeZone(timeZone: unknown): boolean {
  try {
    return typeof timeZone === "string" && Boolean(getFormatter(timeZone));
  } catch {
    return false;
  }
}

export function getLocalDate(now: Date, timeZone?: string): { today: string; timeZone: string } {
  let [year, month, day] = [now.getFullYear(), now.getMonth() + 1, now.getDate()];
  if (timeZone) {
    const parts = getFormatter(timeZone).formatToParts(now);
    const getPart = (type: string) => Number(parts.find((candidate) => candidate.type === type)?.value);
    [year, month, day] = [getPart("year"), getPart("month"), getPart("day")];
  } else localZone ??= new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const date = new Date(Date.UTC(year, month - 1, day));
  return {
    today: `${WEEKDAYS[date.getUTCDay()]} ${date.toISOString().slice(0, 10)}`,
    timeZone: timeZone ?? localZone ?? "UTC",
  };
}

const MINUTE_MS = 60_000;
/** Shorter than the time between any two changes of a zone's offset. */
const SAMPLE_MINUTES = 21 * 24 * 60;
const FUTURE_MINUTES = 2 * 366 * 24 * 60;
/** Offsets change on a quarter of an hour. */
const RESOLUTION_MINUTES = 15;

function getOffsetMinutes(timeZone: string, epochMinutes: number): number {
  const match = /GMT([+-])(\d+):(\d+)/.exec(getFormatter(timeZone).format(epochMinutes * MINUTE_MS));
  return match ? (match[1] === "-" ? -1 : 1) * (Number(match[2]) * 60 + Number(match[3])) || 0 : 0;
}

/** Each offset from 1970 to two years ahead, after the epoch second at which it starts, newest first. */
function findTransitions(timeZone: string): number[] {
  let offset = getOffsetMinutes(timeZone, 0);
  const transitions = [0, offset];
  for (let sample = 0; sample < Date.now() / MINUTE_MS + FUTURE_MINUTES; sample += SAMPLE_MINUTES) {
    let [low, high] = [sample, sample + SAMPLE_MINUTES];
    const nextOffset = getOffsetMinutes(timeZone, high);
    if (nextOffset === offset) continue;
    while (high - low > RESOLUTION_MINUTES) {
      const middle = low + Math.floor((high - low) / 2 / RESOLUTION_MINUTES) * RESOLUTION_MINUTES;
      if (getOffsetMinutes(timeZone, middle) === offset) low = middle;
      else high = middle;
    }
    offset = nextOffset;
    transitions.unshift(high * 60, offset);
  }
  return transitions;
}

/** A system with no valid zone reports "Etc/Unknown", and keeps UTC. */
function getCanonicalName(timeZone: string): string {
  const name = isValidTimeZone(timeZone) ? getFormatter(timeZone).resolvedOptions().timeZone : "UTC";
  return /^(Etc\/)?(UTC|GMT)$/.test(name) ? "UTC" : name;
}

const transitionsByZone = new Map<string, number[]>();

export function listZoneTransitions(timeZone: string): number[] {
  const transitions = transitionsByZone.get(timeZone) ?? (timeZone === "UTC" ? [] : findTransitions(timeZone));
  transitionsByZone.set(timeZone, transitions);
  return transitions;
}

/** The last reading for each zone, which holds for its whole second. */
const readings = new Map<string, { epochSeconds: number; clock: ZoneClock }>();

/** The real time in `timeZone`, whatever the `now` option says, since that is what the engine's clock reads. */
export function readZoneClock(timeZone: string | undefined): ZoneClock {
  if (!timeZone) localZone ??= new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const key = timeZone ?? localZone ?? "UTC";
  const [reading, epochSeconds] = [readings.get(key), Math.floor(Date.now() / 1000)];
  if (reading?.epochSeconds === epochSeconds) return reading.clock;
  const name = reading?.clock.name ?? getCanonicalName(key);
  const utcOffsetMinutes = name === "UTC" ? 0 : getOffsetMinutes(name, epochSeconds / 60);
  const localTime = new Date(epochSeconds * 1000 + utcOffsetMinutes * MINUTE_MS).toISOString().slice(0, 19);
  const clock = { name, utcOffsetMinutes, localTime };
  readings.set(key, { epochSeconds, clock });
  return clock;
}

export function readClock(now: (() => Date) | undefined): Date {
  const date = now ? now() : new Date();
  if (typeof date?.getTime !== "function" || Number.isNaN(date.getTime())) {
    throw new QuerywrightError("config", "`now` must return a valid Date.");
  }
  return date;
}

let lastTick = 0;

/** Sorts by the real time, then by the order of calls, and ends in random hex. */
export function generateId(): string {
  lastTick = Math.max(lastTick + 1, Date.now() * 1000);
  return `${lastTick.toString(36).padStart(11, "0")}-${crypto.randomUUID().slice(-12)}`;
}
