import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cronLimits } from "../../src/extensions/cron/limits.ts";
import { assertSchedule, firstTime, nextTime, readSchedule } from "../../src/extensions/cron/schedule.ts";

const NOW = Date.parse("2030-01-15T12:00:00Z");

function timesOf(expr, tz, from, count) {
  let atMs = Date.parse(from);
  return Array.from({ length: count }, () => {
    atMs = nextTime({ kind: "cron", expr, tz }, atMs);
    return new Date(atMs).toISOString().slice(5, 16);
  });
}

// In 2030 New York's clocks skip 02:00 to 03:00 on 10 March, and repeat 01:00 to 02:00 on 3 November.
test.each([
  ["a daily time follows the wall clock", "0 9 * * *", "03-09T00:00", ["03-09T14:00", "03-10T13:00", "03-11T13:00"]],
  ["a skipped time runs after the gap", "30 2 * * *", "03-09T00:00", ["03-09T07:30", "03-10T07:00", "03-11T06:30"]],
  ["so does one of a list", "30 2,14 * * *", "03-10T00:00", ["03-10T07:00", "03-10T18:30"]],
  ["a repeated time runs once", "30 1 * * *", "11-03T00:00", ["11-03T05:30", "11-04T06:30"]],
  ["also when asked in the second pass", "30 1 * * *", "11-03T06:10", ["11-04T06:30"]],
  ["an hourly job goes on hourly", "0 * * * *", "11-03T04:30", ["11-03T05:00", "11-03T06:00", "11-03T07:00"]],
])("when the clocks change, %s", (_, expr, from, times) => {
  expect(timesOf(expr, "America/New_York", `2030-${from}Z`, times.length)).toEqual(times);
});

test("an interval's next time is its first beat after any moment", async () => {
  const ms = fc.integer({ min: 0, max: 2 ** 42 });
  await fc.assert(
    fc.property(ms, ms, fc.integer({ min: 1000, max: 2 ** 35 }), (anchorMs, afterMs, everyMs) => {
      const atMs = nextTime({ kind: "every", everyMs, anchorMs }, afterMs);
      expect([atMs > afterMs, (atMs - anchorMs) % everyMs]).toEqual([true, 0]);
      expect(atMs === anchorMs || atMs - everyMs <= afterMs).toBe(true);
    }),
    { seed: 1 },
  );
});

test.each([
  [{ at: "2030-07-01T09:00:00Z" }, "2030-07-01T09:00"],
  [{ at: "2030-07-01 09:00" }, "2030-07-01T09:00"],
  [{ at: "2030-07-01T09:00", tz: "Europe/Berlin" }, "2030-07-01T07:00"],
  [{ at: "2030-07-01T09:00:00.000+0530", tz: "Europe/Berlin" }, "2030-07-01T03:30"],
  [{ at: "2030-07-01" }, "2030-07-01T00:00"],
  [{ at: "20m" }, "2030-01-15T12:20"],
  [{ kind: "at", at: "in 1 hour 30 minutes", everyMs: 0 }, "2030-01-15T13:30"],
])("%j is %s in UTC", (input, at) => {
  expect(readSchedule(input, NOW)).toEqual({ kind: "at", at: `${at}:00.000Z` });
});

test.each([
  [{}, "give one of"],
  [{ at: "20m", expr: "* * * * *" }, "give one of"],
  [{ kind: "cron", at: "20m" }, "give one of"],
  [{ at: "tomorrow" }, "neither a time"],
  [{ at: "20" }, "neither a time"],
  [{ at: "2030-02-30T09:00Z" }, "neither a time"],
  [{ at: "2029-01-01" }, "now, 2030-01-15T12:00"],
  [{ at: `${"9".repeat(40)}d` }, "2189"],
  [{ expr: "0 9 * *" }, "schedule.expr"],
  [{ expr: "61 9 * * *" }, "schedule.expr"],
  [{ expr: "2030-07-01T09:00:00" }, "schedule.expr"],
  [{ expr: "0 0 30 2 *" }, "it has no time"],
  [{ expr: "0 9 * * *", tz: "Mars/Olympus" }, "not a time zone"],
  [{ expr: "0,30 0 9 * * *" }, "at least 60000 ms apart"],
  [{ everyMs: 59_999 }, "at least 60000 ms apart"],
])("%j is refused", (input, message) => {
  expect(() => {
    const schedule = readSchedule(input, NOW);
    assertSchedule(schedule, cronLimits.cronIntervalMs);
    firstTime(schedule, NOW);
  }).toThrow(message);
});
