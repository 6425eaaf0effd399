import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, resolve } from "node:path";
import { isTable, mapValues, parseDocument } from "../../config/document.ts";
import { limits } from "../../limits/index.ts";
import { messageOf } from "../../refusal.ts";
import { isInside, readText } from "./files.ts";

/** Reads a config with every `$include` in its place. `extraRoots` is OPENCLAW_INCLUDE_ROOTS. */
export function readWithIncludes(configFile: string, extraRoots = ""): unknown {
  const roots = [dirname(configFile), ...extraRoots.split(delimiter)].filter(existsSync).map((it) => realpathSync(it));
  let filesRead = 0;

  function read(file: string, includers: string[]): unknown {
    if (includers.includes(file)) throw new Error(`$include goes in a circle: ${[...includers, file].join(" -> ")}`);
    if (includers.length > limits.includeDepth)
      throw new Error(`$include is nested more than ${limits.includeDepth} deep at ${file}.`);
    if (++filesRead > limits.includedFiles) throw new Error(`$include reads more than ${limits.includedFiles} files.`);
    const include = (name: unknown) => read(includedFile(file, name, roots), [...includers, file]);
    return expand(parseFile(file), include);
  }

  return read(configFile, []);
}

function parseFile(file: string): unknown {
  const text = readText(file);
  try {
    return parseDocument(text);
  } catch (error) {
    throw new Error(`${file}: ${messageOf(error)}`);
  }
}

function includedFile(includer: string, name: unknown, roots: string[]): string {
  if (typeof name !== "string") throw new Error(`${includer}: $include takes a path or a list of paths.`);
  const file = resolve(dirname(includer), name);
  if (!existsSync(file)) throw new Error(`${includer} includes ${name}, which does not exist.`);
  if (!roots.some((root) => isInside(root, realpathSync(file)))) {
    throw new Error(
      `${includer} includes ${name}, which is outside the config's folder. OPENCLAW_INCLUDE_ROOTS can allow it.`,
    );
  }
  return file;
}

function expand(value: unknown, include: (name: unknown) => unknown): unknown {
  if (!isTable(value) || !("$include" in value)) return mapValues(value, (item) => expand(item, include));
  const { $include, ...siblings } = value;
  const parts = [$include].flat().map(include);
  if (Object.keys(siblings).length > 0) parts.push(expand(siblings, include));
  return parts.reduce(merge, {});
}

function merge(base: unknown, over: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(over)) return [...base, ...over];
  if (!isTable(base) || !isTable(over)) return over;
  return { ...base, ...(mapValues(over, (item, key) => merge(base[key], item)) as object) };
}
