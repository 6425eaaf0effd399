import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";

/** `clients/python/check` makes it. */
const CACHED = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "covey/python/bin/python");

/** A Python that has these modules, if there is one. Under CI it throws instead, so that no run passes without it. */
export function findPython(...modules: string[]): string | undefined {
  const probe = `import importlib.util as u, sys; sys.exit(sys.version_info < (3, 11) or not all(map(u.find_spec, sys.argv[1:])))`;
  const python = [CACHED, "python3"].find((it) => spawnSync(it, ["-c", probe, ...modules]).status === 0);
  if (python) return python;
  const need = `tests that need Python 3.11 with ${modules.join(", ")}. clients/python/check installs those.`;
  if (process.env.CI) throw new Error(`CI may not skip ${need}`);
  console.warn(`Skipping ${need}`);
  return undefined;
}
