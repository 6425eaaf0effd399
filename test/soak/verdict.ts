export interface Sample {
  minutes: number;
  /** Units of work that have ended. */
  units: number;
  workerdMb: number;
  launcherMb: number;
  runnersMb: number;
  /** The soak's own process, with its servers and its ledger. */
  ownMb: number;
  workerdFds: number;
  launcherFds: number;
  runnersFds: number;
  /** Of the state folder, without the logs of the open databases. */
  bytes: number;
  files: number;
  logsMb: number;
  /** Of all those processes. */
  cpuSeconds: number;
}

export interface Finding {
  passed: boolean;
  text: string;
}

/** The share of all units after which caches are taken to be full, and retention to be at work. */
const WARM_UP_SHARE = 0.25;
const LEAST = { samples: 12, units: 50 };

/** A level is flat if it ends within this factor of where it began, plus its slack. */
const LEVEL_FACTOR = 1.1;
const LEVELS = {
  workerdMb: { name: "workerd's memory, MB", slack: 16 },
  launcherMb: { name: "the launcher's memory, MB", slack: 8 },
  runnersMb: { name: "the runners' memory, MB", slack: 16 },
  ownMb: { name: "the soak's own memory, MB", slack: 32 },
  // Each object in memory holds three, and on a busy machine more objects are in memory.
  workerdFds: { name: "workerd's descriptors", slack: 100 },
  launcherFds: { name: "the launcher's descriptors", slack: 8 },
  runnersFds: { name: "the runners' descriptors", slack: 16 },
  logsMb: { name: "the open databases' logs, MB", slack: 32 },
};

/** What a unit adds to the state folder may grow by this factor, since units differ. */
const GROWTH_FACTOR = 1.25;
const STORES = { bytes: "stored bytes for each unit", files: "stored files for each unit" };

const mean = (values: number[]): number => values.reduce((total, value) => total + value, 0) / values.length;
const figure = (value: number): string =>
  Number(value).toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 });

function quantile(samples: Sample[], field: string, share: number): number {
  const values = samples.map((sample) => sample[field]).sort((a, b) => a - b);
  return values[Math.floor(share * (values.length - 1))];
}

/** How much a unit adds, by least squares. */
function slope(samples: Sample[], field: string): number {
  const [units, value] = ["units", field].map((name) => mean(samples.map((sample) => sample[name])));
  const together = mean(samples.map((sample) => (sample.units - units) * (sample[field] - value)));
  return together / mean(samples.map((sample) => (sample.units - units) ** 2));
}

/** The samples between two shares of all the work. Work is the measure, so a machine's slow minutes change nothing. */
function between(samples: Sample[], from: number, to: number): Sample[] {
  const all = samples.at(-1).units;
  return samples.filter(({ units }) => units >= from * all && units <= to * all);
}

function compare(name: string, early: number, late: number, most: number): Finding {
  return { passed: late <= most, text: `${name}: ${figure(early)}, then ${figure(late)}; at most ${figure(most)}` };
}

/**
 * After the warm-up, the median of a level in the last quarter is held against its 90th percentile in the second, since
 * collected garbage makes a sawtooth. What a unit adds to storage in the later half is held against the earlier half.
 */
export function judge(samples: Sample[]): Finding[] {
  if (samples.length < LEAST.samples || samples.at(-1).units < LEAST.units)
    return [
      { passed: false, text: `too short to judge: that takes ${LEAST.samples} samples and ${LEAST.units} units` },
    ];

  const [second, last] = [between(samples, WARM_UP_SHARE, 0.5), between(samples, 0.75, 1)];
  const levels = Object.entries(LEVELS).map(([field, { name, slack }]) => {
    const most = quantile(second, field, 0.9) * LEVEL_FACTOR + slack;
    return compare(name, quantile(second, field, 0.5), quantile(last, field, 0.5), most);
  });

  const middle = (WARM_UP_SHARE + 1) / 2;
  const stores = Object.entries(STORES).map(([field, name]) => {
    const early = slope(between(samples, WARM_UP_SHARE, middle), field);
    return compare(name, early, slope(between(samples, middle, 1), field), Math.max(0, early) * GROWTH_FACTOR);
  });
  return [...levels, ...stores];
}
