import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { runnerLimits } from "../../limits.ts";
import type { Defer } from "../clean-up.ts";
import { Copy } from "./copy.ts";

function removeFolder(path: string): void {
  if (!existsSync(path)) return;
  // Some programs, such as Go, leave folders that cannot be written to.
  spawnSync("chmod", ["-R", "u+rwX", path]);
  rmSync(path, { recursive: true, force: true });
}

/** The copies of workspaces in a runner's folder. Only those in use are held in memory. */
export class Copies {
  readonly #folder: string;
  readonly #open = new Map<string, { copy: Copy; users: number; isErased?: true }>();

  constructor(folder: string) {
    this.#folder = join(folder, "workspaces");
    this.#removeOlderThan(runnerLimits.runnerKeepMs);
    setInterval(() => this.#removeOlderThan(runnerLimits.runnerKeepMs), 3_600_000).unref();
  }

  open(name: string, defer: Defer): Copy {
    const held = this.#open.get(name) ?? { copy: new Copy(this.#pathOf(name)), users: 0 };
    held.users++;
    this.#open.set(name, held);
    defer(() => {
      if (--held.users > 0) return;
      this.#open.delete(name);
      if (held.isErased) this.remove(name);
    });
    return held.copy;
  }

  /** A copy that is in use goes when its commands have ended. */
  remove(name: string): void {
    const held = this.#open.get(name);
    if (held) held.isErased = true;
    else removeFolder(this.#pathOf(name));
  }

  removeAll(): void {
    this.#removeOlderThan(-Infinity);
  }

  #pathOf(name: string): string {
    if (!/^\w+$/.test(name)) throw new Error("The service gave the workspace a name that is no folder's.");
    return join(this.#folder, name);
  }

  #removeOlderThan(ageMs: number): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(this.#folder).filter((it) => !this.#open.has(it))) {
      const path = join(this.#folder, name);
      // Each sync replaces the record in this folder, which renews its time.
      if (Date.now() - statSync(path).mtimeMs > ageMs) removeFolder(path);
    }
  }
}
