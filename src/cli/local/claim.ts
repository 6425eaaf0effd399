import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Client } from "../client.ts";
import { announcedService, withdrawService } from "./state.ts";

const PROBE_TIMEOUT_MS = 2000;
const SQLITE_BUSY = 5;

/** Two runtimes on one state folder would each run its work. Gives the function that frees the folder. */
export async function claimStateFolder(stateFolder: string): Promise<() => void> {
  const lock = lockFolder(stateFolder);
  if (!lock) {
    const other = announcedService(stateFolder);
    const who = other ? `Covey (process ${other.pid}, at ${other.url})` : "Covey";
    throw new Error(`Another ${who} is using ${stateFolder}. Stop it, or choose another folder with --state.`);
  }
  await refuseOrphan(stateFolder);
  withdrawService(stateFolder);
  return () => {
    withdrawService(stateFolder);
    lock.close();
  };
}

/** Nothing if another process has it. SQLite's lock is the operating system's, so it ends even with `kill -9`. */
export function lockFolder(folder: string): DatabaseSync | undefined {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lock = new DatabaseSync(join(folder, "lock"));
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return lock;
  } catch (error) {
    lock.close();
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
    return undefined;
  }
}

/** In earlier versions, workerd outlived a `covey dev` that was killed alone. */
async function refuseOrphan(stateFolder: string): Promise<void> {
  const last = announcedService(stateFolder);
  if (!last?.adminKey) return;
  const probe = new Client(last.url, last.adminKey).fetch("/admin/tenants", {
    signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
  });
  if (!(await probe.catch(() => undefined))) return;
  throw new Error(`The workerd of an earlier covey dev still serves ${stateFolder} at ${last.url}. End that process.`);
}

export async function checkPortIsFree(port: number, host: string): Promise<void> {
  const server = createServer().listen(port, host);
  await once(server, "listening").catch((error: NodeJS.ErrnoException) => {
    if (error.code === "EADDRNOTAVAIL" || error.syscall === "getaddrinfo") {
      throw new Error(`${host} is not an address of this machine. Choose another with --host.`);
    }
    const reason = error.code === "EADDRINUSE" ? "is in use" : `cannot be opened (${error.code})`;
    throw new Error(`Port ${port} ${reason}. Choose another with --port.`);
  });
  await once(server.close(), "close");
}
