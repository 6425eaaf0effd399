import { expect, test } from "vitest";
import { nearMiss } from "../../src/text/near-miss.ts";

const NAMES = ["budget", "tools", "sandbox", "runTimeoutSeconds", "to"];

test.each([
  ["budgets", "budget"],
  ["bugdet", "budget"],
  ["Tool", "tools"],
  ["sandboxed", "sandbox"],
  ["run_timeout_seconds", "runTimeoutSeconds"],
  ["TO", "to"],
])("%s is a near miss of %s", (given, name) => {
  expect(nearMiss(given, NAMES)).toBe(name);
});

test.each(["widget", "goals", "total", "top", "metadata", ""])("%j is a name of its own", (given) => {
  expect(nearMiss(given, NAMES)).toBeUndefined();
});
