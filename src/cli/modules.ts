import { globSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { ConfigPart } from "../config/part.ts";

type Folder = "commands" | "companions" | "jobs" | "offers";

/** The modules that are found by their paths, under `src/` or `dist/`. The build makes a file of each. */
export const FOUND_MODULES = {
  commands: ["cli/commands/*", "extensions/*/cli/commands/*"],
  companions: ["cli/companions/*", "extensions/*/cli/companions/*"],
  offers: ["extensions/*/cli/offers/*"],
  jobs: ["objects/*/jobs/*", "extensions/*/jobs/*"],
  /** Programs that the CLI starts as processes of their own. */
  processes: ["cli/local/compute/process", "extensions/*/cli/*/main"],
  configs: ["extensions/*/config"],
};

/** `.ts` in a checkout, and `.js` in the package. */
const SUFFIX = extname(import.meta.filename);

function find(kind: keyof typeof FOUND_MODULES): string[] {
  const cwd = join(import.meta.dirname, "..");
  const patterns = FOUND_MODULES[kind].map((pattern) => pattern + SUFFIX);
  return globSync(patterns, { cwd }).map((file) => join(cwd, file));
}

async function load<T>(path: string): Promise<T> {
  return (await import(pathToFileURL(path).href)).default;
}

/** A command, a companion or a runner's kind of program is added by adding its file, here or in an extension's `cli/`. */
function filesIn(folder: Folder): Map<string, string> {
  return new Map(find(folder).map((path) => [basename(path, SUFFIX), path]));
}

export function moduleNames(folder: Folder): string[] {
  return [...filesIn(folder).keys()].sort();
}

export function loadModule<T>(folder: Folder, name: string): Promise<T> {
  return load(filesIn(folder).get(name) as string);
}

/** The config keys of the built-in extensions, without the code that runs in the Worker. */
export function loadConfigParts(): Promise<ConfigPart[]> {
  return Promise.all(
    find("configs")
      .sort()
      .map(load<ConfigPart>),
  );
}
