import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { benchConfig, TOKEN } from "./config.ts";
import type { System } from "./systems.ts";

const LONGEST_START_MS = 300_000;
const POLL_MS = 20;

export interface Server {
  url: string;
  /** From the start of the process until it accepts the key. */
  startUpMs: number;
  /** Resident, over the process and all its descendants. */
  memoryMB(): number;
  stop(): Promise<void>;
}

/** Starts a system as a process of its own, on empty state. `sections` replace those of the shared config. */
export async function startServer(system: System, modelUrl: string, sections: object = {}): Promise<Server> {
  const folder = mkdtempSync(join(tmpdir(), "covey-bench-"));
  const configPath = join(folder, "config.json");
  writeFileSync(configPath, JSON.stringify({ ...benchConfig(modelUrl), ...sections }));
  const port = await freePort();
  const { args, env } = system.command({ port, folder, configPath, modelUrl });

  const startMs = performance.now();
  const child = spawn(process.execPath, args, { cwd: folder, env, detached: true, stdio: ["ignore", "ignore", 2] });
  const exited = once(child, "exit");
  const pid = child.pid as number;
  const kill = (): void => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-pid, "SIGKILL");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once("exit", kill);

  const url = `http://127.0.0.1:${port}`;
  while (!(await isReady(url))) {
    if (child.exitCode !== null) throw new Error(`${system.name} ended before it was ready.`);
    if (performance.now() - startMs > LONGEST_START_MS) throw new Error(`${system.name} did not become ready.`);
    await sleep(POLL_MS);
  }
  return {
    url,
    startUpMs: performance.now() - startMs,
    memoryMB: () => residentKB(pid) / 1024,
    async stop() {
      process.off("exit", kill);
      kill();
      await exited;
    },
  };
}

async function isReady(url: string): Promise<boolean> {
  const response = await fetch(`${url}/v1/models`, { headers: { authorization: `Bearer ${TOKEN}` } }).catch(() => null);
  return response?.ok ?? false;
}

async function freePort(): Promise<string> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return String(port);
}

function residentKB(rootPid: number): number {
  const listing = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" });
  const processes = listing.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  const sizeOf = ([pid, , kb = 0]: number[]): number =>
    processes.filter(([, parent]) => parent === pid).reduce((sum, child) => sum + sizeOf(child), kb);
  return sizeOf(processes.find(([pid]) => pid === rootPid) ?? [rootPid]);
}
