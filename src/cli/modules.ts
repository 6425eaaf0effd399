import { globSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { ConfigPart } from "../config/part.ts";

type Folder = "commands" | "companions";

function find(...patterns: string[]): string[] {
  const cwd = join(import.meta.dirname, "..");
  return globSync(patterns, { cwd }).map((file) => join(cwd, file));
}

async function load<T>(path: string): Promise<T> {
  return (await import(pathToFileURL(path).href)).default;
}

/** A command or a companion is added by adding its file, here or in an extension's `cli/`. */
function filesIn(folder: Folder): Map<string, string> {
  return new Map(
    find(`cli/${folder}/*.ts`, `extensions/*/cli/${folder}/*.ts`).map((path) => [basename(path, ".ts"), path]),
  );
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
    find("extensions/*/config.ts")
      .sort()
      .map(load<ConfigPart>),
  );
}
