import { setTimeout as sleep } from "node:timers/promises";
import { type Covey, type Load, startLoad } from "../chaos/load.ts";
import { samplerOf } from "./sample.ts";
import type { Sample } from "./verdict.ts";

/** With this pace, all the processes together take about a fifth of one core. */
const UNIT_EVERY_MS = 2400;
/** On a slow machine the pace gives way, so that work does not pile up. */
const MOST_UNITS_AT_ONCE = 14;
/** A child is archived after a minute, and erased after another. */
const KEEP_MINUTES = 1;
/** However long the run, so that they too take bounded memory. */
const SAMPLES = 240;
const PATIENCE_MS = 600_000;

interface Options {
  minutes: number;
  seed: number;
  signal: AbortSignal;
  onSample(sample: Sample): void;
  /** Runs before the folder of a run with faults is removed. */
  onFault(covey: Covey): void;
}

async function checkRetention({ covey, ledger }: Load): Promise<void> {
  const entries = await covey.list("/v1/audit", { actor: "retention" }, 1);
  if (entries[0]?.actor !== "retention") ledger.objected("kept: retention has erased no session");
}

/** Keeps `covey dev` at steady work, and measures it. It gives the samples, the ledger and every broken promise. */
export async function runSoak({ minutes, seed, signal, onSample, onFault }: Options) {
  const load = await startLoad({ seed, signal, keepMinutes: KEEP_MINUTES, patienceMs: PATIENCE_MS });
  try {
    const measure = samplerOf(load);
    const samples: Sample[] = [];
    const beganMs = performance.now();
    const shareDone = () => (performance.now() - beganMs) / (minutes * 60_000);
    for (let nextShare = 0; shareDone() < 1; await sleep(UNIT_EVERY_MS, undefined, { signal })) {
      if (shareDone() >= nextShare) {
        nextShare = shareDone() + 1 / SAMPLES;
        samples.push(measure());
        onSample(samples.at(-1));
        load.readLogs();
      }
      if (load.progress().working < MOST_UNITS_AT_ONCE) void load.work();
    }
    await checkRetention(load);
    const faults = await load.finish();
    if (faults.length > 0) onFault(load.covey);
    return { samples, ledger: load.ledger, faults };
  } finally {
    await load.close();
  }
}
