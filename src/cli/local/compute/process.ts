// A process that does the Worker's jobs, one at a time.
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { doJobs } from "../../../compute/worker.ts";
import { limits } from "../../../limits/index.ts";
import { loadModule } from "../../modules.ts";

new Worker(join(import.meta.dirname, "watchdog.js"), { workerData: limits.jobMemoryBytes }).unref();

const receive = doJobs({
  load: (name) => loadModule("jobs", name),
  send: (frame, isLast) => process.send?.({ frame, isLast }),
  signal: new AbortController().signal,
});
process.on("message", receive).on("disconnect", () => process.exit());
