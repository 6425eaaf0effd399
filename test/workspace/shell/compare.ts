import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { lacksGnuTools, runForReal } from "./real.ts";
import { simulate } from "./simulated.ts";

export function scriptsIn(file: string) {
  const entries = readFileSync(new URL(file, import.meta.url), "utf8").split(/\n(?!\| )/);
  return entries.filter((it) => it !== "" && !it.startsWith("#")).map((it) => it.replaceAll("\n| ", "\n"));
}

/** Counts the shell's pauses, and ends each at once. */
export function sharedHost() {
  const host = {
    pauses: 0,
    after(delayMs, resume) {
      host.pauses++;
      const timer = delayMs > 1 ? setTimeout(resume, delayMs) : resume();
      return () => clearTimeout(timer);
    },
  };
  return host;
}

export function compareWithBash(scripts: string[]) {
  describe.skipIf(lacksGnuTools())("the same output, files and exit code as in bash", () => {
    const simulated = [];
    let real = [];
    beforeAll(async () => {
      const running = runForReal(scripts);
      for (const script of scripts) {
        // Among the sessions, loops are rewritten and patterns run on another engine.
        const differs = /\b(for|while|until|e?grep|rg|sed)\b/.test(script);
        simulated.push([await simulate(script), ...(differs ? [await simulate(script, sharedHost())] : [])]);
      }
      real = await running;
    }, 600_000);
    // The wording of an error may differ, but not whether there is one.
    const gist = ({ stderr, ...rest }) => ({ ...rest, complains: stderr !== "" });

    test.each(scripts.map((script, n) => [script, n]))("%s", (_, n) => {
      for (const outcome of simulated[n]) expect(gist(outcome), outcome.stderr).toEqual(gist(real[n]));
    });
  });
}
