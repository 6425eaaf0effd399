import { type Entry, textParts } from "../../../api/entries.ts";
import { isTimeZone } from "../../../config/time-zone.ts";
import { limits } from "../../../limits/index.ts";
import type { Session } from "../session.ts";

/** By the zone's name. To make one takes as long as the rest of a prompt. */
const writers = new Map<string, (atMs: number) => string>();

function writerFor({ config, host }: Session): (atMs: number) => string {
  const name = config.agents.defaults.userTimezone ?? host.env.COVEY_TIMEZONE ?? "UTC";
  const writer = writers.get(name) ?? timeWriter(isTimeZone(name) ? name : "UTC");
  writers.set(name, writer);
  return writer;
}

/** Gives a function that writes a time as `[Time: Monday 2026-03-02 14:05, Europe/Berlin, UTC+01:00]`. */
function timeWriter(timeZone: string): (atMs: number) => string {
  const format = new Intl.DateTimeFormat("en-US", {
    timeZone,
    weekday: "long",
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    timeZoneName: "longOffset",
  });
  return (atMs) => {
    const at = Object.fromEntries(format.formatToParts(atMs).map(({ type, value }) => [type, value]));
    const zone = timeZone === "UTC" ? timeZone : `${timeZone}, ${at.timeZoneName?.replace("GMT", "UTC")}`;
    return `[Time: ${at.weekday} ${at.year}-${at.month}-${at.day} ${at.hour}:${at.minute}, ${zone}]`;
  };
}

/** Today's date in the user's zone, as `2026-03-02`. */
export function localDate(session: Session): string {
  return /\d{4}-\d\d-\d\d/.exec(writerFor(session)(session.host.now()))?.[0] as string;
}

const minuteOf = (atMs: number): number => Math.floor(atMs / 60_000);

/**
 * The context with a line that gives the time before each message of a new minute, and after tool results once the
 * last such line is old. The lines come from the entries' stored times and never from the clock, so each prompt starts
 * with the one before it, and the provider's cache holds.
 */
export function withTimes(session: Session, context: readonly Entry[]): Entry[] {
  const write = writerFor(session);
  let toldMs = -Infinity;
  const timeOf = ({ v, seq, atMs, runId }: Entry): Entry => {
    toldMs = atMs;
    return { v, seq, atMs, runId, role: "user", parts: textParts(write(atMs)), source: { kind: "runtime" } };
  };
  return context.flatMap((entry, index) => {
    // History that a client supplied belongs to no run. It is stored anew with each request, at another time.
    if (entry.runId === undefined) return [entry];
    if (entry.role === "user" && entry.source.kind !== "summary" && minuteOf(entry.atMs) !== minuteOf(toldMs))
      return [timeOf(entry), entry];
    const endsStep = entry.role === "tool" && context[index + 1]?.role !== "tool";
    return endsStep && entry.atMs - toldMs >= limits.promptTimeAgeMs ? [entry, timeOf(entry)] : [entry];
  });
}
