import { setTimeout as sleep } from "node:timers/promises";
import { startCli, until } from "../support/index.ts";
import { isFree } from "../support/process.ts";
import { type Covey, startLoad } from "./load.ts";
import { KINDS, TENANTS } from "./plan.ts";

/** So even a run with no kill has every kind of work in each tenant. */
const UNITS_AT_ONCE = KINDS.length * TENANTS.length;
const LONGEST_LIFE_CALLS = 120;
/** The share of kills that hit a process while it starts, and picks up what the last one left. */
const EARLY_SHARE = 0.2;

interface Options {
  kills: number;
  seed: number;
  patienceMs?: number;
  signal?: AbortSignal;
  /** Runs while the process is dead. */
  afterKill?: (covey: Covey, kills: number) => void;
  /** Runs before the folder of a run with faults is removed. */
  onFault?: (covey: Covey) => void;
}

/** Keeps `covey dev` busy and kills it again and again. It gives the ledger and every broken promise. */
export async function runChaos({ kills, afterKill = () => {}, onFault = () => {}, ...options }: Options) {
  const load = await startLoad(options);
  const { covey, ledger, dice } = load;
  let isLoading = true;

  async function keepWorking(): Promise<void> {
    while (isLoading) await load.work();
  }

  async function killWhileStarting(afterMs: number): Promise<void> {
    const { port } = new URL(covey.url);
    const starting = startCli(["dev", "--port", port], { cwd: covey.folder, env: load.env });
    await sleep(afterMs);
    await starting.kill("SIGKILL");
    await until(() => isFree(Number(port)));
    ledger.killed();
  }

  async function killRepeatedly(): Promise<void> {
    let startMs = 0;
    for (let done = 0; done < kills; ) {
      // A life is measured in calls, so that a slow machine does as much between kills as a fast one.
      const lastCall = ledger.calls + LONGEST_LIFE_CALLS * dice(`life ${done}`);
      await load.whileWorking(() => ledger.calls > lastCall);
      await sleep(200 * dice(`moment ${done}`));
      await load.kill();
      afterKill(covey, ++done);
      if (startMs > 0 && done < kills && dice(`early ${done}`) < EARLY_SHARE) {
        await killWhileStarting(startMs * (0.5 + 0.6 * dice(`start ${done}`)));
        afterKill(covey, ++done);
      }
      const beganMs = Date.now();
      await covey.restart();
      startMs = Date.now() - beganMs;
    }
  }

  try {
    for (let person = 0; person < UNITS_AT_ONCE; person++) void keepWorking();
    await killRepeatedly();
    isLoading = false;
    const faults = await load.finish();
    if (faults.length > 0) onFault(covey);
    return { ledger, faults };
  } finally {
    isLoading = false;
    await load.close();
  }
}
