import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolder, removeFolder } from "../support/folders.ts";
import { startCli } from "../support/process.ts";
import { until } from "../support/until.ts";

/** For `skipIf`. Under CI it throws instead, so that a run without these tests cannot pass. */
export function lacksSandbox(): boolean {
  const probe = "command -v socat git && bwrap --unshare-all --ro-bind / / true";
  if (spawnSync("sh", ["-c", probe]).status === 0) return false;
  if (process.env.CI) throw new Error("These tests need bubblewrap, socat and git, and CI may not skip them.");
  console.warn("Skipping tests that need bubblewrap, socat and git.");
  return true;
}

/** Commands go to the runner `box`, and `/tools/invoke` may give them. */
export function runnerConfig(box = {}, exec = {}) {
  return {
    tools: { exec: { runner: "box", ...exec } },
    runners: { box },
    gateway: { tools: { allow: ["exec", "process"] } },
  };
}

export const makeKey = (tenant, name = "box") => tenant.post("/v1/keys", { scope: "runner", name });

/** The real `covey runner`, with a home folder of its own. `own` is its `runner.json5`. */
export async function startRunner(
  tenant,
  own = {},
  { args = [], env = {}, url = tenant.url, folder = makeFolder() } = {},
) {
  const { id: keyId, key } = await makeKey(tenant);
  const home = join(folder, "home");
  mkdirSync(home, { recursive: true });
  writeFileSync(join(folder, "runner.json5"), JSON.stringify(own));
  const variables = { COVEY_KEY: key, COVEY_URL: url, HOME: home, ...env };
  const cli = startCli(["runner", "--name", "box", ...args], { cwd: folder, env: variables });
  await until(() => cli.stderr.includes("is connected") || cli.child.exitCode !== null, 110_000);
  const close = () => cli.kill("SIGTERM").finally(() => removeFolder(folder));
  return { cli, folder, home, key, keyId, close };
}

/** The tools of one session, from outside a turn. */
export function toolsOf(tenant, sessionKey = "main") {
  const tool = (name) => (args) => tenant.invoke(name, args, sessionKey);
  const file = (path) => `/v1/agents/main/files/${path.split("/").map(encodeURIComponent).join("/")}`;
  return {
    exec: (command, more = {}) => tool("exec")({ command, ...more }),
    process: (action, sessionId?, more = {}) => tool("process")({ action, sessionId, ...more }),
    write: (path, body) => tenant.client.fetch(file(path), { method: "PUT", body }),
    remove: (path) => tenant.delete(file(path)),
    read: async (path) => (await tenant.client.fetch(file(path))).text(),
    paths: async (under = "") =>
      (await tenant.list("/v1/agents/main/files")).map(({ path }) => path).filter((path) => path.startsWith(under)),
  };
}

/** A `sleep` that a test can find among the machine's processes, by its length. */
export function markedSleep() {
  const command = `sleep 600.${Math.random().toFixed(9).slice(2)}`;
  const count = () =>
    execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line === command).length;
  return { command, count };
}
