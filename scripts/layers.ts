import { posix } from "node:path";

const DEFAULT_LIST = "extensions/defaults.ts";
const PLATFORM_USERS = ["durable-objects"];

/** Imports of types count too: they say what a reader must know first. */
const IMPORT = /^(?:import|export)(?:[^;"=]*? from)? "([^"]+)"|\bimport\("([^"]+)"\)|^declare module "([^"]+)"/gm;

/** What is wrong with the imports of these sources, given by their paths from the root of the project. */
export function wrongImports(sources: Record<string, string>): string[] {
  const faults: string[] = [];
  /** For each part, the parts that it imports, each with one file that does so. */
  const graph = new Map<string, Map<string, string>>();
  for (const [file, source] of Object.entries(sources)) {
    const part = partOf(file);
    for (const match of source.matchAll(IMPORT)) {
      const specifier = match[1] ?? match[2] ?? match[3] ?? "";
      if (specifier === "cloudflare:workers" && !PLATFORM_USERS.includes(part)) {
        faults.push(`${file} imports ${specifier}, which only ${PLATFORM_USERS.join(" and ")} may.`);
      }
      const target = specifier.startsWith(".") ? partOf(posix.join(posix.dirname(file), specifier)) : part;
      if (target === part) continue;
      if (isExtension(target) && part !== DEFAULT_LIST) {
        faults.push(`${file} imports ${specifier}, but only the default list may name ${target}.`);
      }
      graph.set(part, (graph.get(part) ?? new Map()).set(target, file));
    }
  }
  return [...faults, ...cyclesIn(graph)];
}

/** A part is an object, an extension, or another file or folder directly in `src/`. */
function partOf(path: string): string {
  const [first = "", second] = path.replace(/^src\//, "").split("/");
  return ["objects", "extensions"].includes(first) ? `${first}/${second}` : first;
}

function isExtension(part: string): boolean {
  return part.startsWith("extensions/") && !part.endsWith(".ts");
}

function cyclesIn(graph: Map<string, Map<string, string>>): string[] {
  const cycles: string[] = [];
  const done = new Set<string>();
  const visit = (part: string, above: string[]): void => {
    if (done.has(part)) return;
    const path = [...above, part];
    for (const [target, file] of graph.get(part) ?? []) {
      if (!path.includes(target)) visit(target, path);
      else cycles.push(`${file} closes a cycle: ${[...path.slice(path.indexOf(target)), target].join(" → ")}.`);
    }
    done.add(part);
  };
  for (const part of graph.keys()) visit(part, []);
  return cycles;
}
