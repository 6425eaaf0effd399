// What `npm run chaos` and `npm run soak` share as commands.
import { randomInt } from "node:crypto";
import { cpSync } from "node:fs";
import { parseArgs } from "node:util";
import { wholeNumber } from "../../src/cli/command.ts";
import { messageOf } from "../../src/refusal.ts";
import { makeFolder } from "../support/index.ts";

export const ALL_KEPT = "Nothing was lost or done twice, erased text is gone, and the lanes' limit held.";

/** Reads `--seed` and flags that are whole numbers, each given as its default, its least and its most. */
export function readFlags(usage: string, own: Record<string, [number, number, number]>): Record<string, number> {
  const flags = Object.entries({ ...own, seed: [randomInt(1e6), 0, 2 ** 32] });
  try {
    const options = flags.map(([name, [usual]]) => [name, { type: "string", default: String(usual) }]);
    const { values } = parseArgs({ options: Object.fromEntries(options) });
    return Object.fromEntries(
      flags.map(([name, [, ...range]]) => [name, wholeNumber(values[name], `--${name}`, ...range)]),
    );
  } catch (error) {
    console.error(`${messageOf(error)}\nUsage: ${usage}`);
    process.exit(2);
  }
}

/** Runs `work` with a signal that Ctrl-C aborts, so that it can end its processes. Exits if it throws. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interrupt = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interrupt.abort());
  return work(interrupt.signal).catch((error) => {
    console.error(interrupt.signal.aborted ? "Interrupted." : error);
    process.exit(1);
  });
}

export function keepFolder({ folder }: { folder: string }): void {
  const kept = makeFolder();
  cpSync(folder, kept, { recursive: true });
  console.log(`The config and the state are kept in ${kept}.`);
}
