import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { runnerLimits } from "../../limits.ts";
import type { Defer } from "../clean-up.ts";
import { Copy } from "./copy.ts";

/** The copies of workspaces in a runner's folder. Only those in use are held in memory. */
export class Copies {
  readonly #folder: string;
  readonly #open = new Map<string, { copy: Copy; users: number }>();

  constructor(folder: string) {
    this.#folder = join(folder, "workspaces");
    this.#removeOlderThan(runnerLimits.runnerKeepMs);
    setInterval(() => this.#removeOlderThan(runnerLimits.runnerKeepMs), 3_600_000).unref();
  }

  open(name: string, defer: Defer): Copy {
    if (!/^\w+$/.test(name)) throw new Error("The service gave the workspace a name that is no folder's.");
    const held = this.#open.get(name) ?? { copy: new Copy(join(this.#folder, name)), users: 0 };
    held.users++;
    this.#open.set(name, held);
    defer(() => --held.users === 0 && this.#open.delete(name));
    return held.copy;
  }

  removeAll(): void {
    this.#removeOlderThan(-Infinity);
  }

  #removeOlderThan(ageMs: number): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(this.#folder).filter((it) => !this.#open.has(it))) {
      const path = join(this.#folder, name);
      // Each sync replaces the record in this folder, which renews its time.
      if (Date.now() - statSync(path).mtimeMs <= ageMs) continue;
      // Some programs, such as Go, leave folders that cannot be written to.
      spawnSync("chmod", ["-R", "u+rwX", path]);
      rmSync(path, { recursive: true, force: true });
    }
  }
}
