import { expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { runBash } from "../../src/objects/workspace/shell/bash.ts";
import { Pacer } from "../../src/objects/workspace/shell/pace.ts";

/** Runs a script that needs no workspace, on a clock that stands still as a deployment's does. */
async function run(script: string) {
  let pauses = 0;
  const host = {
    now: () => 0,
    after(_delayMs, resume) {
      pauses++;
      resume();
      return () => {};
    },
  };
  const store = { find: (path) => (path === "" ? { isFolder: 1 } : undefined) };
  const result = await runBash(host, store, { script: `cd /tmp; ${script}`, timeoutMs: 60_000 }, new AbortController());
  return { ...result, pauses };
}

test.each([
  "while ((i++ < 600)); do :; done",
  "until ((i++ == 600)); do :; done",
  "for ((i = 0; i < 600; i++)); do :; done",
  "f() { for i in {1..600}; do :; done; }; x=$(f)",
  "bash -c 'for i in {1..600}; do :; done'",
])("other objects get their turn during %s", async (script) => {
  const { exitCode, pauses } = await run(script);
  expect(exitCode).toBe(0);
  expect(pauses).toBeGreaterThanOrEqual(20);
});

test.each([
  ["printf 'a\\nb\\nc\\nd\\n' | while read x; do read y; echo $x$y; done", "ab\ncd\n"],
  ["while read x; do cat <(echo $x) <(echo -); done < <(seq 2)", "1\n-\n2\n-\n"],
  ["false; for i in 1; do echo $?; false; done; echo $?", "1\n1\n"],
  ["for i in 1 2; do for j in 1 2; do echo $i$j; continue 2; done; done", "11\n21\n"],
  ["echo a >/dev/null; echo b >>/dev/null; echo c | tee -a /dev/null; cat /dev/null", "c\n"],
  ["set -e; for i in 1; do false && true; done; echo on", "on\n"],
  ["for i in 1 2; do exec 3>>x; echo $i >&3; done; echo 3 >&3; cat x - </dev/null", "1\n2\n3\n"],
])("%s prints what it does in bash", async (script, stdout) => {
  expect(await run(script)).toMatchObject({ stdout, stderr: "" });
});

test("a program that cannot be paused is stopped by its steps", () => {
  const controller = new AbortController();
  const pacer = new Pacer({ now: () => 0 }, controller);
  for (let step = 0; step < limits.execBusySteps; step++) pacer.stopIfHogging();
  expect(controller.signal.aborted).toBe(false);
  pacer.stopIfHogging();
  expect(controller.signal.reason).toMatch(/steps without a break/);
});
