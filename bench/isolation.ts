import { spawnSync } from "node:child_process";
import { networkInterfaces } from "node:os";

/** Set by `runIsolated`. A machine that merely is offline for the moment does not count. */
const MARK = "COVEY_BENCH_ISOLATED";

export function isIsolated(): boolean {
  if (!process.env[MARK]) return false;
  if (Object.values(networkInterfaces()).every((addresses) => addresses?.every(({ internal }) => internal)))
    return true;
  throw new Error("The network namespace has more than loopback.");
}

/** Runs a script in a new network namespace that has only loopback, and gives its exit code. For Linux. */
export function runIsolated(script: string, args: string[]): number {
  const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", process.execPath, script, ...args];
  const { status, error } = spawnSync("unshare", ["--net", ...asRoot, ...inside], {
    stdio: "inherit",
    env: { ...process.env, [MARK]: "true" },
  });
  if (error)
    throw new Error(
      "Restate and OpenClaw are run only inside a network namespace, which takes Linux's unshare and ip.",
    );
  return status ?? 1;
}
