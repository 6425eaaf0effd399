import { z } from "zod";
import { isTable, type Remark, type Table, valueAt } from "../../config/document.ts";
import type { ConfigPart } from "../../config/part.ts";
import { namedRunners } from "../../config/runners.ts";
import type { Config } from "../../config/schema.ts";
import { runnerName } from "../../config/sections/exec.ts";

export const hostPattern = z
  .string()
  .trim()
  .toLowerCase()
  .regex(
    /^(?:\*|(?:\*\.)?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(?::\d{1,5})?$/,
    "it must be a host, such as github.com, *.npmjs.org or git.example.com:8443, with no scheme or path",
  );

const runner = z.object({
  allowedHosts: z
    .array(hostPattern)
    .default([])
    .describe(
      "The hosts that commands may reach, such as `*.npmjs.org` or `git.example.com:8443`. `*` is every public host. A host without a port stands for all its ports. The default is none.",
    ),
  waitSeconds: z
    .number()
    .min(1)
    .max(86_400)
    .default(120)
    .describe("How long a command waits for a runner that is not connected, before it fails."),
});
type RunnerSettings = z.infer<typeof runner>;

declare module "../../config/schema.ts" {
  interface Config {
    runners: Record<string, RunnerSettings>;
  }
}

/** A runner needs no entry in `runners`. */
export function settingsOf({ runners }: Config, name: string): RunnerSettings {
  return (Object.hasOwn(runners, name) && runners[name]) || runner.parse({});
}

function dropIdleKeys(input: Table): Remark[] {
  const exec = valueAt(input, ["tools", "exec"]);
  if (!isTable(exec) || namedRunners(input).length > 0) return [];
  return ["backgroundMs", "notifyOnExit"]
    .filter((key) => key in exec)
    .map((key) => {
      delete exec[key];
      return { path: ["tools", "exec", key], message: "Covey uses this key only with tools.exec.runner." };
    });
}

const config: ConfigPart = {
  keys: { runners: z.record(runnerName, runner).default({}) },
  newKeys: ["runners"],
  translate: dropIdleKeys,
};

export default config;
