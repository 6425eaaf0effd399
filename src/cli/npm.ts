import { spawnSync } from "node:child_process";

/**
 * Runs npm in a folder, and gives what it printed. On Windows, npm is a batch file that a shell runs, so a path is
 * given among the `settings`, where it needs no quoting.
 */
export function npm(args: string[], cwd: string, settings: Record<string, string> = {}): string {
  const variables = Object.entries(settings).map(([name, value]) => [`npm_config_${name}`, value]);
  const { status, stdout, stderr, error } = spawnSync("npm", args, {
    cwd,
    env: { ...process.env, ...Object.fromEntries(variables) },
    encoding: "utf8",
    shell: process.platform === "win32",
  });
  if (status !== 0) throw new Error(`npm ${args.join(" ")} failed.\n${error?.message ?? stderr.trim()}`);
  return stdout.trim();
}
