import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { packageRoot } from "../../src/cli/paths.ts";
import { limits } from "../../src/limits/index.ts";

export interface Limit {
  name: string;
  value: number;
  meaning: string;
  /** From the package's root, with forward slashes. */
  file: string;
}

const find = (pattern: string): string[] =>
  globSync(pattern, { cwd: packageRoot })
    .map((file) => file.replaceAll("\\", "/"))
    .sort();

async function limitsIn(file: string): Promise<Limit[]> {
  const path = join(packageRoot, file);
  const source = readFileSync(path, "utf8");
  const values: Record<string, number> = Object.assign({}, ...Object.values(await import(pathToFileURL(path).href)));
  return Object.entries(values).map(([name, value]) => {
    const meaning = new RegExp(`^ {2}/\\*\\* (.+) \\*/\\r?\\n {2}${name}:`, "m").exec(source)?.[1];
    if (!meaning) throw new Error(`The limit ${name} in ${file} has no one-line comment.`);
    return { name, value, meaning, file };
  });
}

const coreFiles = find("src/limits/*.ts").filter((file) => !file.endsWith("/index.ts"));
const coreOrder = Object.keys(limits);
const ofCore = (await Promise.all(coreFiles.map(limitsIn))).flat();
const ofExtensions = (await Promise.all(find("src/extensions/*/limits.ts").map(limitsIn))).flat();

/** The core's limits, and then those of each extension. */
export const allLimits: Limit[] = [
  ...ofCore.toSorted((a, b) => coreOrder.indexOf(a.name) - coreOrder.indexOf(b.name)),
  ...ofExtensions,
];

const UNITS: [suffix: string, size: number, unit: string][] = [
  ["Ms", 86_400_000, "d"],
  ["Ms", 3_600_000, "h"],
  ["Ms", 60_000, "min"],
  ["Ms", 1000, "s"],
  ["Ms", 1, "ms"],
  ["Bytes", 2 ** 30, "GiB"],
  ["Bytes", 2 ** 20, "MiB"],
];

/** In the largest unit that divides it. */
function readable({ name, value }: Pick<Limit, "name" | "value">): string {
  const [, size = 1, unit = ""] = UNITS.find(([suffix, size]) => name.endsWith(suffix) && value % size === 0) ?? [];
  return `${(value / size).toLocaleString("en-US")} ${unit}`.trim();
}

export default function limitsTable(): string[][] {
  const rows = allLimits.map(({ name, value, meaning, file }) => {
    const first = allLimits.find((other) => other.name === name)?.file;
    if (first !== file) throw new Error(`Both ${first} and ${file} have a limit named ${name}.`);
    return [`\`${name}\``, readable({ name, value }), meaning];
  });
  return [["Limit", "Value", "Bounds"], ...rows];
}
