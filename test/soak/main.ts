import { ALL_KEPT, interruptibly, keepFolder, readFlags } from "../chaos/command.ts";
import { runSoak } from "./run.ts";
import { judge, type Sample } from "./verdict.ts";

const ROWS = 20;
const COLUMNS: Record<string, (sample: Sample, before: Sample) => number | string> = {
  minute: (it) => it.minutes.toFixed(1),
  units: (it) => it.units,
  "workerd MB": (it) => it.workerdMb,
  "launcher MB": (it) => it.launcherMb,
  "runners MB": (it) => it.runnersMb,
  "own MB": (it) => it.ownMb,
  "workerd fds": (it) => it.workerdFds,
  "launcher fds": (it) => it.launcherFds,
  "stored MB": (it) => it.bytes / 2 ** 20,
  "logs MB": (it) => it.logsMb,
  " files": (it) => it.files,
  "% of a core": (it, before) =>
    (100 * (it.cpuSeconds - before.cpuSeconds)) / (60 * (it.minutes - before.minutes)) || 0,
};

const { minutes, seed } = readFlags("npm run soak -- [--minutes 60] [--seed <number>]", { minutes: [60, 3, 1440] });
if (process.platform !== "linux") {
  console.error("The soak reads /proc, so it needs Linux.");
  process.exit(2);
}

let lastShown: Sample | undefined;
function showRow(sample: Sample): void {
  if (lastShown && sample.minutes < lastShown.minutes + minutes / ROWS) return;
  const cells = Object.entries(COLUMNS).map(([title, valueIn]) => {
    const value = valueIn(sample, lastShown ?? sample);
    return (typeof value === "number" ? value.toFixed(0) : value).padStart(title.length);
  });
  console.log(cells.join("  "));
  lastShown = sample;
}

console.log(`Seed ${seed}. Keeping covey dev at work for ${minutes} minutes.\n${Object.keys(COLUMNS).join("  ")}`);
const { samples, ledger, faults } = await interruptibly((signal) =>
  runSoak({ minutes, seed, signal, onSample: showRow, onFault: keepFolder }),
);

const findings = judge(samples);
for (const { passed, text } of findings) console.log(`${passed ? "ok" : "FAILED"}: ${text}`);
console.log(ledger.summary());
console.log(faults.join("\n") || ALL_KEPT);
process.exitCode = faults.length > 0 || findings.some(({ passed }) => !passed) ? 1 : 0;
