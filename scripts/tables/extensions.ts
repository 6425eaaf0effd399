import { globSync } from "node:fs";
import { basename, dirname } from "node:path";
import { packageRoot } from "../../src/cli/paths.ts";

/** The extensions that the package exports. */
export default function extensionsTable(): string[][] {
  const names = globSync("src/extensions/*/index.ts", { cwd: packageRoot }).map((path) => basename(dirname(path)));
  const listed = names.sort().map((name) => `\`${name}\``);
  return [
    ["Import", "Names"],
    ["`covey/extensions/<name>`", listed.join(", ")],
  ];
}
