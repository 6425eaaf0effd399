import { posix } from "node:path";

const FEATURES = "*";

/** From the top down. A part may import from its own layer and from those below. */
const LAYERS: string[][] = [
  ["cli"],
  ["worker.ts"],
  ["http"],
  ["durable-objects"],
  ["objects.ts"],
  [FEATURES],
  ["session", "directory", "models"],
  ["mailbox"],
  ["config", "limits", "net", "policy", "text", "env.ts", "log.ts", "refusal.ts"],
  ["package.json"],
];

const PLATFORM_USERS = ["worker.ts", "durable-objects"];

/** `import type` is left out: it is erased, so it loads nothing. */
const IMPORT = /^(?:import|export)(?! type )(?:[^;"=]*? from)? "([^"]+)"|\bimport\("([^"]+)"\)/gm;

/** What is wrong with the imports of `file`, a path from the root of the project. */
export function wrongImports(file: string, source: string): string[] {
  const part = partOf(file);
  return [...source.matchAll(IMPORT)].flatMap((match) => {
    const specifier = match[1] ?? match[2] ?? "";
    if (specifier === "cloudflare:workers" && !PLATFORM_USERS.includes(part)) {
      return `${file} imports ${specifier}, which only ${PLATFORM_USERS.join(" and ")} may.`;
    }
    if (!specifier.startsWith(".")) return [];
    const target = partOf(posix.join(posix.dirname(file), specifier));
    return depthOf(target) < depthOf(part) ? `${file} imports ${specifier}, but ${target} is above ${part}.` : [];
  });
}

function partOf(path: string): string {
  return path.replace(/^src\//, "").split("/")[0] ?? "";
}

function depthOf(part: string): number {
  const depth = LAYERS.findIndex((layer) => layer.includes(part));
  return depth === -1 ? depthOf(FEATURES) : depth;
}
