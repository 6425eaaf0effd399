import { expect, test } from "vitest";
import { diceFor } from "../chaos/plan.ts";
import { judge } from "./verdict.ts";

const dice = diceFor(1);
const noise = (units, size) => size * dice(`${units}`);

/** An hour of a sound service, with a warm-up, a collector's sawtooth and noise, but for what `changes` replaces. */
function hour(changes = {}, unitsAt = (index) => 10 * index, length = 241) {
  const fields = {
    workerdMb: (units) => Math.min(200, 60 + units / 3) + (units % 170) / 4,
    launcherMb: (units) => 40 + noise(units, 2),
    runnersMb: () => 100,
    ownMb: (units) => 90 + noise(units, 30),
    workerdFds: (units) => 300 + noise(units, 150),
    launcherFds: () => 30,
    runnersFds: (units) => 50 + noise(units, 10),
    logsMb: (units) => 40 + noise(units, 20),
    bytes: (units) => 50_000 * units + noise(units, 5e6),
    files: (units) => 5 * units + noise(units, 100),
    ...changes,
  };
  return Array.from({ length }, (_, index) => {
    const units = unitsAt(index);
    return { units, ...Object.fromEntries(Object.entries(fields).map(([name, at]) => [name, at(units)])) };
  });
}

const failures = (samples) => judge(samples).flatMap(({ passed, text }) => (passed ? [] : [text]));

test.each([
  ["a sound service", hour()],
  ["one spike", hour({ workerdMb: (units) => (units > 2300 ? 900 : 200) })],
  ["storage that has stopped growing", hour({ bytes: () => 1e6, files: () => 20 })],
  ["a machine that is slow at first", hour({}, (index) => (index < 120 ? 2 * index : 18 * index - 1920))],
])("the verdict passes %s", (_, samples) => {
  expect(failures(samples)).toEqual([]);
});

test.each([
  ["workerd's memory", { workerdMb: (units) => 200 + units / 20 }],
  ["workerd's memory", { workerdMb: (units) => 200 + units / 10 + (units % 170) / 4 }],
  ["the launcher's memory", { launcherMb: (units) => 40 + units / 50 }],
  ["the runners' memory", { runnersMb: (units) => 100 + units / 20 }],
  ["the soak's own memory", { ownMb: (units) => 90 + units / 10 }],
  ["workerd's descriptors", { workerdFds: (units) => 300 + units / 3 + noise(units, 150) }],
  ["the launcher's descriptors", { launcherFds: (units) => 30 + units / 50 }],
  ["the runners' descriptors", { runnersFds: (units) => 50 + units / 20 }],
  ["the open databases' logs", { logsMb: (units) => 40 + units / 10 }],
  ["stored bytes", { bytes: (units) => 50_000 * units + 20 * units ** 2 }],
  ["stored files", { files: (units) => units ** 1.5 }],
])("the verdict fails a rise in %s", (name, changes) => {
  expect(failures(hour(changes))).toEqual([expect.stringContaining(name)]);
});

test.each([
  ["too few samples", hour({}, undefined, 11)],
  ["too little work", hour({}, (index) => Math.floor(index / 5))],
  ["no samples between the start and the end", hour({}, (index) => (index < 100 ? 0 : 2400))],
])("the verdict fails a run with %s", (_, samples) => {
  expect(failures(samples)).not.toEqual([]);
});
