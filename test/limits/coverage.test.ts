import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { allLimits } from "../../scripts/tables/limits.ts";

/** These tests show what happens at a limit without using its value: the file, and a part of the test's title. */
const SHOWN_BY = {
  execBusyMs: ["workspace/files", "stops one that cannot be paused"],
  gatewayCheckMs: ["channels/threads", "resumes after a drop and a kill"],
  harnessAnswerMs: ["slow/acp", "a bridge that falls silent is noticed"],
  harnessBusyMs: ["acp/harnesses", "a second harness waits"],
  harnessGraceMs: ["acp/bridge", "a harness that ignores SIGTERM"],
  harnessSteerMs: ["slow/acp", "a steer reaches a harness that gives no sign of life"],
};

const read = (file) => readFileSync(file, "utf8");
const textOf = (pattern, exclude = []) => globSync(pattern, { exclude }).map(read).join("\n");
const names = allLimits.map(({ name }) => name);

test("every limit has a test of what happens at it", () => {
  const named = new Set(textOf("test/**/*.ts").match(/(?<=[lL]imits\.)\w+/g));
  const untested = names.filter((name) => !named.has(name) && !SHOWN_BY[name]);
  expect(untested, "Test that it refuses, cuts or paces, and take its value from `limits`").toEqual([]);
});

test.each(Object.entries(SHOWN_BY))("the test that is listed for %s exists", (name, [file, title]) => {
  expect(names).toContain(name);
  expect(read(`test/${file}.test.ts`).includes(title), title).toBe(true);
});

test("every limit is defined once, and used", () => {
  expect(names).toEqual([...new Set(names)]);
  const used = new Set(
    textOf(
      "src/**/*.ts",
      allLimits.map(({ file }) => file),
    ).match(/\w+/g),
  );
  expect(names.filter((name) => !used.has(name))).toEqual([]);
});
