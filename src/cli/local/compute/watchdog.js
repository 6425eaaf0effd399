// A thread beside a job, which may never yield. It ends the process if that grows too large or loses its parent.
import { workerData as mostBytes } from "node:worker_threads";

const CHECK_MS = 50;
const parent = process.ppid;

setInterval(() => {
  if (process.memoryUsage.rss() > mostBytes || process.ppid !== parent) process.kill(process.pid, "SIGKILL");
}, CHECK_MS);
