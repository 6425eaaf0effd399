import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../refusal.ts";
import { bundleWorker, withoutJobs } from "./bundle.ts";
import { setAside } from "./memory.ts";
import { HAS_SIGNALS, hostAndPort, type ProcessOptions, spawnWorkerd } from "./workerd-process.ts";

export { COMPATIBILITY } from "./workerd-config.ts";

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 10_000;

interface WorkerOptions extends Omit<ProcessOptions, "modules" | "host"> {
  entry: string;
  /** What the entry imports as `covey:worker`. */
  worker?: string;
  /** Loopback, unless given. */
  host?: string;
}

export interface RunningWorker {
  url: string;
  /** Kills workerd, after giving the requests in flight `graceMs` to end. */
  close(graceMs?: number): Promise<void>;
  /** Pauses or kills workerd, and lets none run until `work` has ended, which it must do once its signal aborts. */
  hold(signal: "SIGSTOP" | "SIGKILL", work: (closing: AbortSignal) => Promise<void>): Promise<void>;
}

/** Runs one Worker in workerd, and starts it again on the same port whenever it dies. */
export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const whole = await bundleWorker(options.entry, options.worker, Object.values(options.objects));
  const bundle = options.variables.COVEY_COMPUTE_URL ? withoutJobs(whole) : whole;
  const { host = "127.0.0.1", onLog } = options;
  let workerd = await spawnWorkerd({ ...options, modules: bundle, host });
  // A restart runs the same code, even if its source has changed since.
  const modules = setAside(bundle);
  const { port } = workerd;
  const closing = new AbortController();
  const holds = new Set<Promise<void>>();
  let restarting = Promise.resolve();

  const report = (event: string, cause: string): void => onLog(JSON.stringify({ level: "error", event, cause }));

  async function restart(): Promise<void> {
    try {
      workerd = await spawnWorkerd({ ...options, modules: modules.read(), host, port });
      void workerd.ended.then(reportDeath);
    } catch (error) {
      report("workerd.failed", messageOf(error));
    }
  }

  function reportDeath(cause: string): void {
    // A terminal sends these to this process too, which is about to close.
    const isEnding = closing.signal.aborted || ["SIGINT", "SIGHUP"].includes(cause);
    if (!isEnding && holds.size === 0) report("workerd.died", cause);
  }

  async function supervise(): Promise<void> {
    void workerd.ended.then(reportDeath);
    for (let delayMs = FIRST_DELAY_MS; ; delayMs = Math.min(delayMs * 2, LONGEST_DELAY_MS)) {
      const startedAtMs = Date.now();
      await workerd.ended;
      if (Date.now() - startedAtMs > LONGEST_DELAY_MS) delayMs = FIRST_DELAY_MS;
      await sleep(delayMs, undefined, { signal: closing.signal }).catch(() => {});
      while (holds.size > 0) await Promise.allSettled(holds);
      if (closing.signal.aborted) return;
      restarting = restart();
      await restarting;
    }
  }
  const supervised = supervise().finally(modules.close);

  return {
    url: `http://${hostAndPort(host, port)}`,
    async close(graceMs = 0) {
      closing.abort();
      await Promise.allSettled([restarting, ...holds]);
      if (graceMs > 0 && HAS_SIGNALS) {
        workerd.child.kill("SIGTERM");
        await Promise.race([workerd.ended, sleep(graceMs, undefined, { ref: false })]);
      }
      workerd.child.kill("SIGKILL");
      await supervised;
    },
    hold(signal, work) {
      const held: Promise<void> = restarting
        .then(async () => {
          workerd.child.kill(signal);
          if (signal === "SIGKILL") await workerd.ended;
          await work(closing.signal);
        })
        .finally(() => {
          holds.delete(held);
          if (holds.size === 0) workerd.child.kill("SIGCONT");
        });
      holds.add(held);
      return held;
    },
  };
}
