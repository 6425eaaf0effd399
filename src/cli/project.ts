import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { parse as parseVariables } from "dotenv";
import { messageOf } from "../refusal.ts";
import type { Option } from "./command.ts";

export const WORKER_OPTION = {
  type: "string",
  description: "Your own Worker's file (default: covey.worker in package.json, else the built-in Worker)",
} as const satisfies Option;

export interface Manifest {
  name?: string;
  covey?: { worker?: string };
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

export function readManifest(folder: string): Manifest {
  const path = resolve(folder, "package.json");
  try {
    return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8").trim()) ?? {}) : {};
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`);
  }
}

/** The file of an application's own Worker, if `--worker` or the package.json in this folder names one. */
export function ownWorker(flag: string | undefined): string | undefined {
  const file = flag ?? readManifest(".").covey?.worker;
  if (file === undefined) return undefined;
  if (typeof file === "string" && statSync(file, { throwIfNoEntry: false })?.isFile()) return resolve(file);
  const source = flag === undefined ? "covey.worker in package.json" : "--worker";
  throw new Error(`${source} names ${JSON.stringify(file)}, which is not a file.`);
}

/** What `.dev.vars` gives an application's `env`, as under `wrangler dev`. Covey's own variables are set apart. */
export function ownVariables(): Record<string, string> {
  const variables = existsSync(".dev.vars") ? parseVariables(readFileSync(".dev.vars")) : {};
  return Object.fromEntries(Object.entries(variables).filter(([name]) => !name.startsWith("COVEY_")));
}
