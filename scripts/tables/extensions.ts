import { globSync } from "node:fs";
import { basename, dirname } from "node:path";
import { packageRoot } from "../../src/cli/paths.ts";

/** The extensions that the package exports. */
export const EXTENSIONS: string[] = globSync("src/extensions/*/index.ts", { cwd: packageRoot })
  .map((path) => basename(dirname(path)))
  .sort();

export default function extensionsTable(): string[][] {
  const listed = EXTENSIONS.map((name) => `\`${name}\``);
  return [
    ["Import", "Names"],
    ["`covey/extensions/<name>`", listed.join(", ")],
  ];
}
