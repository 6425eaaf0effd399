// Reads /proc, so it needs Linux.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { shedMemory } from "../../src/cli/local/memory.ts";
import { runningService } from "../../src/cli/local/state.ts";
import type { Load } from "../chaos/load.ts";
import type { Sample } from "./verdict.ts";

/** /proc counts processor time in hundredths of a second. */
const TICKS_A_SECOND = 100;

const read = (pid: number, file: string): string => readFileSync(`/proc/${pid}/${file}`, "utf8");
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
const descriptorsOf = (pid: number): number => readdirSync(`/proc/${pid}/fd`).length;

/** What the process has allocated. The pages of its program and of mapped files come and go with the machine's load. */
function megabytesOf(pid: number): number {
  const sizes = read(pid, "status").match(/(?<=^(RssAnon|VmSwap):\s+)\d+/gm);
  return sum(sizes.map(Number)) / 1024;
}

/** This process makes much garbage, for which Node would take more and more room. */
function ownMegabytes(): number {
  shedMemory();
  return megabytesOf(process.pid);
}

/** With that of the children that it has waited for. */
function cpuSecondsOf(pid: number): number {
  const fields = read(pid, "stat").split(") ").at(-1).split(" ");
  return sum(fields.slice(11, 15).map(Number)) / TICKS_A_SECOND;
}

function workerdOf(launcher: number): number {
  const children = read(launcher, `task/${launcher}/children`).match(/\d+/g).map(Number);
  return children.find((pid) => read(pid, "comm").startsWith("workerd"));
}

/** A database has a log only while its object is in memory, so the logs are a level, and not what the work has added. */
function storageIn(folder: string): Pick<Sample, "bytes" | "files" | "logsMb"> {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  const { logs = [], lasting = [] } = Object.groupBy(paths, (path) => (/-(wal|shm)$/.test(path) ? "logs" : "lasting"));
  const bytesOf = (files: string[]) => sum(files.map((path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0));
  return { bytes: bytesOf(lasting), files: lasting.length, logsMb: bytesOf(logs) / 2 ** 20 };
}

/** Gives a function that measures the service now. That throws if one of its processes has ended. */
export function samplerOf({ covey, runners, progress }: Load): () => Sample {
  const launcher = runningService(covey.stateFolder).pid;
  const workerd = workerdOf(launcher);
  const runnerPids = runners.map(({ cli }) => cli.child.pid);
  const beganMs = performance.now();
  return () => ({
    minutes: (performance.now() - beganMs) / 60_000,
    units: progress().ended,
    workerdMb: megabytesOf(workerd),
    launcherMb: megabytesOf(launcher),
    runnersMb: sum(runnerPids.map(megabytesOf)),
    ownMb: ownMegabytes(),
    workerdFds: descriptorsOf(workerd),
    launcherFds: descriptorsOf(launcher),
    runnersFds: sum(runnerPids.map(descriptorsOf)),
    ...storageIn(covey.stateFolder),
    cpuSeconds: sum([workerd, launcher, ...runnerPids, process.pid].map(cpuSecondsOf)),
  });
}
