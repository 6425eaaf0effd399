import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import JSON5 from "json5";
import { onTestFinished } from "vitest";
import { packageRoot } from "../../src/cli/paths.ts";
import { makeFolder } from "../support/folders.ts";
import { modelConfig, spawnCovey, until } from "../support/index.ts";
import { cleanEnvironment } from "../support/process.ts";

const pathOf = (file: string) => resolve(packageRoot, "examples", file);

/** An example's config, on the scripted model. */
export const exampleConfig = (file: string, model) =>
  modelConfig(model, JSON5.parse(readFileSync(pathOf(file), "utf8")));

/** `covey dev` in a copy of the example's folder. `redirect` points its config at the test's servers. */
export async function startExample(name: string, model, { env, redirect }) {
  const folder = makeFolder();
  cpSync(pathOf(name), folder, { recursive: true });
  const config = exampleConfig(`${name}/covey.json5`, model);
  redirect(config);
  const covey = await spawnCovey({ folder, config, env });
  onTestFinished(covey.close);
  return covey;
}

/** One of an example's programs. A server among them gets a free port. */
export function startProgram(file: string, env: object, args: string[] = []) {
  const child = spawn(process.execPath, [pathOf(file), ...args], { env: { ...cleanEnvironment(), PORT: "0", ...env } });
  onTestFinished(() => void child.kill());
  const program = {
    stdout: "",
    stderr: "",
    exited: once(child, "close").then(([code]) => code),
    url: () => until(() => (program.stdout + program.stderr).match(/http:\S+(?=\n)/)?.[0]),
  };
  child.stdout.on("data", (text) => (program.stdout += text));
  child.stderr.on("data", (text) => (program.stderr += text));
  return program;
}
