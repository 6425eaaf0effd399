import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheFolder, packageRoot } from "../../src/cli/paths.ts";

export const LAST_RELEASE = "948ee6d";

/** The path of the last release's Worker, with the libraries of its own lockfile. It needs the git history. */
export function releasedWorker(): string {
  const cwd = join(cacheFolder, `release-${LAST_RELEASE}`);
  if (!existsSync(join(cwd, "node_modules/.package-lock.json"))) {
    mkdirSync(cwd, { recursive: true });
    const input = execFileSync("git", ["archive", LAST_RELEASE], { cwd: packageRoot, maxBuffer: 1e9 });
    execFileSync("tar", ["-x"], { cwd, input });
    execFileSync("npm", ["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd });
  }
  return join(cwd, "src/worker.ts");
}

/** Imports a file of the last release's `src/`. */
export function releasedModule(path: string) {
  return import(join(dirname(releasedWorker()), path));
}
