import { Cron, CronDate, CronPattern } from "croner";
import parseDuration from "parse-duration";
import { z } from "zod";
import { messageOf, Refusal } from "../../refusal.ts";

/** The start of 2189, after which an alarm cannot be set. */
const LAST_MS = 6_911_000_000_000;
/** A time that was "now" when its request was made is still taken. */
const GRACE_MS = 60_000;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|[+-]\d\d:?\d\d)?)?$/i;
const DURATION = /^(?:in |\+)?((?:\d+(?:\.\d+)? ?(?:s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?) ?)+)$/;

/** One flat object, since some providers refuse a union in a tool's schema. */
export const scheduleInputSchema = z.strictObject({
  kind: z.enum(["at", "every", "cron"]).optional(),
  at: z.string().trim().max(64).optional().describe("ISO 8601, or from now, like 20m"),
  everyMs: z.int().min(0).max(LAST_MS).optional(),
  anchorMs: z.int().min(0).max(LAST_MS).optional().describe("A time that the interval counts from"),
  expr: z.string().trim().max(200).optional().describe("Cron expression"),
  tz: z.string().trim().max(64).optional().describe("IANA zone; UTC by default"),
});
type ScheduleInput = z.infer<typeof scheduleInputSchema>;

export const scheduleSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("at"), at: z.iso.datetime() }),
  z.object({ kind: z.literal("every"), everyMs: z.int().positive(), anchorMs: z.int() }),
  z.object({ kind: z.literal("cron"), expr: z.string().max(200), tz: z.string().max(64) }),
]);
export type Schedule = z.infer<typeof scheduleSchema>;

function invalid(field: string, message: string): Refusal {
  return new Refusal(400, "invalid_schedule", `schedule${field}: ${message}`);
}

/** The first time of the schedule that is later than `afterMs`. */
export function nextTime(schedule: Schedule, afterMs: number): number | undefined {
  const atMs = firstAfter(schedule, afterMs);
  return atMs !== undefined && atMs > afterMs && atMs <= LAST_MS ? atMs : undefined;
}

function firstAfter(schedule: Schedule, afterMs: number): number | undefined {
  if (schedule.kind === "at") return Date.parse(schedule.at);
  if (schedule.kind === "every") {
    const { anchorMs, everyMs } = schedule;
    return anchorMs + Math.max(0, Math.floor((afterMs - anchorMs) / everyMs) + 1) * everyMs;
  }
  // With this rule `30 2,14 * * *` keeps to two runs on the days when the clocks change, as in Vixie cron.
  const cron = new Cron(schedule.expr, { timezone: schedule.tz, fixedTimeRule: "no-wildcard" });
  return cron.nextRun(new Date(afterMs))?.getTime();
}

/** When a schedule that starts to apply at `nowMs` is first due. It refuses one that never would be. */
export function firstTime(schedule: Schedule, nowMs: number): number {
  const atMs = nextTime(schedule, schedule.kind === "at" ? nowMs - GRACE_MS : nowMs);
  if (atMs !== undefined) return atMs;
  throw invalid("", `it has no time between now, ${new Date(nowMs).toISOString()}, and the year 2189.`);
}

function checkZone(tz: string): string {
  try {
    new Intl.DateTimeFormat("en", { timeZone: tz });
    return tz;
  } catch {
    throw invalid(".tz", `${JSON.stringify(tz)} is not a time zone. Give an IANA name, such as Europe/Berlin.`);
  }
}

function readTime(typed: string, tz: string, nowMs: number): number {
  const duration = DURATION.exec(typed.toLowerCase())?.[1];
  if (duration) return Math.min(nowMs + (parseDuration(duration) as number), LAST_MS + 1);
  const [, day, minute = "00:00", second = ":00", offset] = ISO_TIME.exec(typed) ?? [];
  const local = `${day}T${minute}${second}`;
  // `Date` would read 30 February as a day in March.
  const isReal = z.iso.datetime({ local: true }).safeParse(local).success;
  const atMs = isReal && (offset ? Date.parse(local + offset.toUpperCase()) : new CronDate(local, tz).getTime());
  if (atMs) return Math.min(atMs, LAST_MS + 1);
  throw invalid(".at", `${JSON.stringify(typed)} is neither a time like 2030-01-31T09:00Z nor a duration like 20m.`);
}

function secondsOf(expr: string): number[] {
  try {
    return new CronPattern(expr).second.flatMap((isSet, second) => (isSet ? [second] : []));
  } catch (error) {
    throw invalid(".expr", `${messageOf(error).replace("CronPattern: ", "")} An example: 0 9 * * MON-FRI`);
  }
}

/** Refuses a schedule that cannot be read, or whose runs may come closer together than `leastMs`. */
export function assertSchedule(schedule: Schedule, leastMs: number): void {
  if (schedule.kind === "at") return;
  let gapMs: number;
  if (schedule.kind === "every") gapMs = schedule.everyMs;
  else {
    checkZone(schedule.tz);
    const seconds = secondsOf(schedule.expr);
    gapMs = 1000 * Math.min(...seconds.map((it, index) => (seconds[index + 1] ?? (seconds[0] as number) + 60) - it));
  }
  if (gapMs < leastMs) throw invalid("", `a job's runs must be at least ${leastMs} ms apart, and these are ${gapMs}.`);
}

/** An interval that is declared again as it was in `before` keeps its rhythm. */
export function readSchedule(input: ScheduleInput, nowMs: number, before?: Schedule): Schedule {
  const { at, everyMs, expr, tz = "UTC" } = input;
  const given = (["at", "every", "cron"] as const).filter((_, index) => [at, everyMs, expr][index]);
  const kind = input.kind ?? (given.length === 1 ? given[0] : undefined);
  if (kind === "at" && at) return { kind, at: new Date(readTime(at, checkZone(tz), nowMs)).toISOString() };
  if (kind === "cron" && expr) return { kind, expr, tz };
  if (kind === "every" && everyMs) {
    const kept = before?.kind === "every" && before.everyMs === everyMs ? before.anchorMs : nowMs;
    return { kind, everyMs, anchorMs: input.anchorMs || kept };
  }
  throw invalid("", 'give one of {kind: "at", at}, {kind: "every", everyMs} and {kind: "cron", expr, tz}.');
}
