import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { hasTrait } from "./plan.ts";

export interface Failure {
  seed: number;
  violation: string;
}

export interface Tally {
  seeds: number;
  counts: Record<string, number>;
  failures: Failure[];
}

interface Options {
  seeds: number;
  from?: number;
  jobs?: number;
  mutant?: string;
  /** Only seeds of this play, or with this feature, are run and counted. */
  only?: string;
  mostFailures?: number;
  /** Hears of each seed as it ends. */
  onSeed?: (tally: Tally, failure?: Failure) => void;
}

/** A thread is then replaced, so that nothing can pile up in a long run. */
const SEEDS_PER_THREAD = 10_000;

/** The reports of a thread with its own copy of the code. If a seed ends the thread, another runs the rest. */
async function* reportsOf(seeds: number[], mutant?: string) {
  for (let done = 0; done < seeds.length; ) {
    const until = Math.min(done + SEEDS_PER_THREAD, seeds.length);
    const worker = new Worker(new URL("./worker.ts", import.meta.url), {
      workerData: { seeds: seeds.slice(done, until), mutant },
      execArgv: ["--no-warnings"],
      // A seed makes about 15 MB of garbage, and what outlives two collections is costly to free.
      resourceLimits: { maxYoungGenerationSizeMb: 288 },
    });
    let isLoaded = false;
    try {
      for await (const [report] of on(worker, "message", { close: ["exit"] })) {
        if (report === "loaded") isLoaded = true;
        else yield { ...report, seed: seeds[done++] };
      }
      if (done < until) throw new Error("It had nothing left to wait for.");
    } catch (error) {
      if (!isLoaded) throw error;
      yield { counts: {}, violation: `The thread ended: ${error}`, seed: seeds[done++] };
    } finally {
      await worker.terminate();
    }
  }
}

export async function runSeeds(options: Options): Promise<Tally> {
  const { from = 1, jobs = 1, mutant, only, mostFailures = Infinity, onSeed } = options;
  const seeds = chooseSeeds(from, options.seeds, only);
  const tally: Tally = { seeds: 0, counts: {}, failures: [] };
  const work = async (_, job) => {
    for await (const { seed, counts, violation } of reportsOf(shareOf(seeds, job, jobs), mutant)) {
      tally.seeds++;
      for (const what in counts) tally.counts[what] = (tally.counts[what] ?? 0) + counts[what];
      const failure = violation && { seed, violation };
      if (failure) tally.failures.push(failure);
      onSeed?.(tally, failure);
      if (tally.failures.length >= mostFailures) return;
    }
  };
  await Promise.all(Array.from({ length: jobs }, work));
  tally.failures.sort((a, b) => a.seed - b.seed);
  return tally;
}

function chooseSeeds(from: number, count: number, only?: string): number[] {
  const seeds = [];
  for (let seed = from; seeds.length < count; seed++) if (!only || hasTrait(seed, only)) seeds.push(seed);
  return seeds;
}

/** In runs of six, since every sixth seed is a workflow, and one thread should not get them all. */
function shareOf(seeds: number[], job: number, jobs: number): number[] {
  return seeds.filter((_, index) => Math.floor(index / 6) % jobs === job);
}
