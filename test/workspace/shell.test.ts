import { describe, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { compareWithBash, scriptsIn, sharedHost } from "./shell/compare.ts";
import { simulate } from "./shell/simulated.ts";

// test/slow/shell.test.ts compares them all.
compareWithBash(scriptsIn("same.txt").filter((_, n) => n % 8 === 0));

test.each(scriptsIn("refused.txt"))("%s is refused, and the script goes no further", async (script) => {
  const { stdout, stderr, exitCode, files } = await simulate(script);
  const { out = "644 ", ...others } = files;
  expect({ stdout, exitCode, out }).toEqual({ stdout: "", exitCode: 2, out: "644 " });
  expect(stderr).toMatch(/^\w+: .+ is not supported/m);
  expect(others).toEqual((await simulate(":")).files);
});

describe("among the sessions", () => {
  test.each([
    "while ((i++ < 600)); do :; done",
    "until ((i++ == 600)); do :; done",
    "for ((i = 0; i < 600; i++)); do :; done",
    "f() { for i in {1..600}; do :; done; }; x=$(f)",
    "bash -c 'for i in {1..600}; do :; done'",
  ])("other objects get their turn during %s", async (script) => {
    const host = sharedHost();
    expect((await simulate(script, host)).exitCode).toBe(0);
    expect(host.pauses).toBeGreaterThanOrEqual(20);
  });

  test("a program that cannot be paused is stopped by its steps", async () => {
    for (const script of ["awk 'BEGIN { while (1); }'", "sed ':a;ba' a.txt", "jq -n 'range(1e9) | empty'"])
      expect((await simulate(`echo begun; ${script}`, sharedHost())).stderr).toContain(`${limits.execBusySteps} steps`);
  });

  test("a program may hold only so many lines or values", async () => {
    const scripts = [
      (n) => `jq -n '[range(${n})] | length'`,
      (n) => `awk 'BEGIN { while (i < ${n}) a[i++]; print i }'`,
    ];
    for (const script of scripts) {
      expect((await simulate(script(limits.execSteps), sharedHost())).stdout).toBe(`${limits.execSteps}\n`);
      expect((await simulate(script(limits.execSteps + 2), sharedHost())).stderr).toMatch(/holding over/);
    }
  });

  test("a pattern cannot make the shell backtrack for ever", async () => {
    const line = "echo aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
    expect((await simulate(`${line} | grep -cE '(a+)+b'`, sharedHost())).stdout).toBe("0\n");
    expect((await simulate(`${line} | grep -cE '(a+)+\\1b'`, sharedHost())).stderr).toMatch(/backtrack/);
  });
});
