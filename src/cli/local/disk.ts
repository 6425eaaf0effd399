// On a full disk every object fails, and work would use up its retries. So workerd is killed, which Covey is built to
// survive, and is started again when there is room. Until then, this process answers in its place.
import { once } from "node:events";
import { statfsSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { LogFields, LogLevel } from "../../log.ts";
import { messageOf } from "../../refusal.ts";
import type { RunningWorker } from "./workerd.ts";

const MB = 2 ** 20;
const RESERVE_BYTES = 32 * MB;
/** Of a disk so small that the whole reserve would be too much of it. */
const RESERVE_SHARE = 0.05;
const CHECK_MS = 250;

const REFUSAL = {
  type: "disk_full",
  message: "The service's disk is full. Nothing that it accepted is lost, and it goes on when the operator makes room.",
};

interface Watch {
  folder: string;
  worker: RunningWorker;
  host: string;
  port: number;
  log(level: LogLevel, event: string, fields: LogFields): void;
}

/** Going on takes twice the reserve, so that the service does not stop again at once. */
function spaceOf(folder: string): { free: number; least: number; enough: number } {
  const { bavail, blocks, bsize, ffree, files } = statfsSync(folder);
  const least = Math.min(RESERVE_BYTES, blocks * bsize * RESERVE_SHARE);
  return { free: files > 0 && ffree === 0 ? 0 : bavail * bsize, least, enough: 2 * least };
}

const inMB = (bytes: number): number => Number((bytes / MB).toFixed(1));

export function assertRoom(folder: string): void {
  const { free, least, enough } = spaceOf(folder);
  if (free < least)
    throw new Error(`The disk of ${folder} is full: ${inMB(free)} MB are free. Free ${inMB(enough)} MB.`);
}

/** Until the signal aborts. */
export async function watchDisk(watch: Watch, signal: AbortSignal): Promise<void> {
  while (await tick(signal)) {
    const { free, least, enough } = spaceOf(watch.folder);
    if (free >= least) continue;
    watch.log("error", "disk.full", { folder: watch.folder, freeMB: inMB(free), neededMB: inMB(enough) });
    await watch.worker.hold("SIGKILL", (closing) => refuseUntilRoom(watch, closing));
  }
}

async function refuseUntilRoom({ folder, host, port, log }: Watch, closing: AbortSignal): Promise<void> {
  const server = createServer((_, response) => {
    response.writeHead(507, { "content-type": "application/json", "retry-after": "10", connection: "close" });
    response.end(JSON.stringify({ error: REFUSAL }));
  });
  server.on("error", (error) => log("error", "listen.failed", { cause: messageOf(error) })).listen(port, host);
  try {
    while (await tick(closing)) {
      const { free, enough } = spaceOf(folder);
      if (free >= enough) return log("warn", "disk.recovered", { folder, freeMB: inMB(free) });
    }
  } finally {
    server.close().closeAllConnections();
    await once(server, "close");
  }
}

function tick(signal: AbortSignal): Promise<boolean> {
  return sleep(CHECK_MS, true, { signal }).catch(() => false);
}
