import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { defaultAgentId } from "../../config/agents.ts";
import type { Config } from "../../config/schema.ts";
import { messageOf } from "../../refusal.ts";
import type { Client } from "../client.ts";
import { fileRoute, putFile } from "../files.ts";
import { readJson, writePrivately } from "./state.ts";

/** A workspace may be a whole repository, and the start must not wait for all of one. */
const MOST_FILES = 1000;
const RECORD = "copied-files.json";

interface Copying {
  client: Client;
  config: Config;
  /** What a relative `workspace` starts from. */
  configFolder: string;
  stateFolder: string;
  warn(line: string): void;
}

/** Copies in the files that changed on disk since they were last copied, so that what an agent wrote is kept. */
export async function copyWorkspaces({ client, config, configFolder, stateFolder, warn }: Copying): Promise<void> {
  const copied = readJson<Record<string, string>>(stateFolder, RECORD) ?? {};
  const copy = async (agentId: string, folder: string, file: string): Promise<void> => {
    const route = fileRoute(agentId, file);
    const body = readFileSync(join(folder, file));
    const hash = createHash("sha256").update(body).digest("hex");
    if (copied[route] === hash) return;
    await putFile(client, agentId, file, body);
    copied[route] = hash;
  };

  for (const { id, workspace: own } of config.agents.list) {
    const workspace = own ?? (id === defaultAgentId(config) ? config.agents.defaults.workspace : undefined);
    if (!workspace) continue;
    const folder = resolve(configFolder, workspace.replace(/^~(?=$|\/)/, homedir()));
    for (const file of filesToCopy(folder, warn)) {
      await copy(id, folder, file).catch((error) => warn(`${join(folder, file)} was not copied: ${messageOf(error)}`));
    }
    writePrivately(stateFolder, RECORD, copied);
  }
}

/** Level by level, so that the files at the top, which go into the prompt, come before the limit. */
function filesToCopy(root: string, warn: (line: string) => void): string[] {
  if (!existsSync(root)) {
    warn(`The workspace ${root} does not exist.`);
    return [];
  }
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      if (entry.isDirectory()) folders.push(`${folder}${entry.name}/`);
      else if (entry.isFile()) files.push(folder + entry.name);
    }
    if (files.length > MOST_FILES) {
      warn(`Only the first ${MOST_FILES} files of ${root} are copied. covey files push sends more.`);
      break;
    }
  }
  return files.slice(0, MOST_FILES);
}
