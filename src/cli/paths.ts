import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The checkout, or the installed package. */
export const packageRoot: string = resolve(import.meta.dirname, "../..");

/** It has this path in both. */
export const builtInWorker: string = join(packageRoot, "src/worker.ts");

export const cacheFolder: string = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "covey");
