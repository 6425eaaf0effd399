// The file in which a runner's owner says what the machine offers. Nothing in it comes from the service.
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { withHome } from "../../../cli/programs/config.ts";
import type { Offers } from "../../../cli/programs/offer.ts";
import { parseDocument, type Table } from "../../../config/document.ts";
import { messageOf } from "../../../refusal.ts";
import { hostPattern } from "../config.ts";
import { runnerLimits } from "../limits.ts";
import { readOffers } from "./offers.ts";

export const DEFAULT_PATH = "runner.json5";

export const ownerSchema = z.looseObject({
  sandbox: z.boolean().default(true).describe("`false` is the same as `--no-sandbox`."),
  allowedHosts: z.array(hostPattern).optional().describe("If it is set, a host must be on this list too."),
  readOnlyPaths: z
    .array(z.string().min(1))
    .default([])
    .describe(
      "Further folders that commands see, such as `~/.nvm/versions/node/v24.0.0`. The `bin` of each is on their `PATH`.",
    ),
  maxCommands: z
    .int()
    .min(1)
    .default(32)
    .describe("Commands that run at once. Others wait, and their time runs meanwhile."),
  maxSeconds: z
    .number()
    .positive()
    .default(runnerLimits.runnerCommandSeconds)
    .describe("The longest that one command may run."),
  maxMemoryMb: z
    .number()
    .positive()
    .default(4096)
    .describe("The memory of one command. It is measured five times a second, so a burst can exceed it for a moment."),
  maxProcesses: z
    .int()
    .min(8)
    .default(256)
    .describe("The processes of one command. They are counted as often as its memory."),
});

export type OwnerSettings = Pick<z.infer<typeof ownerSchema>, keyof typeof ownerSchema.shape>;

export interface RunnerConfig {
  settings: OwnerSettings;
  offers: Map<string, Offers>;
}

export async function parseRunnerConfig(document: unknown, folder: string): Promise<RunnerConfig> {
  const { data, error } = ownerSchema.safeParse(document);
  if (!data) throw new Error(z.prettifyError(error));
  const readOnlyPaths = data.readOnlyPaths.map((path) => resolve(folder, withHome(path)));
  const missing = readOnlyPaths.find((path) => !existsSync(path));
  if (missing) throw new Error(`readOnlyPaths names ${missing}, which does not exist.`);
  const lists: Table = Object.fromEntries(
    Object.entries(data).filter(([key]) => !Object.hasOwn(ownerSchema.shape, key)),
  );
  return { settings: { ...data, readOnlyPaths }, offers: await readOffers(lists, folder) };
}

export function readDocument(path: string): unknown {
  return existsSync(path) ? parseDocument(readFileSync(path, "utf8")) : {};
}

/** Without a path, the default file is read if it is there. */
export async function readRunnerConfig(named: string | undefined): Promise<RunnerConfig> {
  const path = named ?? DEFAULT_PATH;
  try {
    if (named && !existsSync(path)) throw new Error("There is no such file.");
    return await parseRunnerConfig(readDocument(path), resolve(dirname(path)));
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`);
  }
}
