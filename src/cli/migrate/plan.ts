import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isTable, type Table } from "../../config/document.ts";
import { loadConfig } from "../config.ts";
import { writtenAgents } from "./agents.ts";
import { isFromLaterVersion, pinDefaults } from "./defaults.ts";
import { readWithIncludes } from "./includes.ts";
import type { Note } from "./note.ts";
import { adoptProfiles } from "./profiles.ts";
import { folderVariables, gatherSecrets, nameChannelTokens } from "./secrets.ts";
import { listWorkspaces, type WorkspaceFile } from "./workspaces.ts";

interface MigrationOptions {
  environment: Record<string, string | undefined>;
  /** The version of OpenClaw whose defaults apply, over what the file says. */
  version?: string | undefined;
  runExec?: boolean | undefined;
}

export interface Plan {
  /** The config, with `${NAME}` for each credential. */
  document: Table;
  secrets: Record<string, string>;
  files: WorkspaceFile[];
  /** What was written into the config. */
  added: Note[];
  /** What does not carry over. */
  lost: Note[];
}

const STATE: [path: string, note: string][] = [
  ["cron", "Scheduled jobs are not read. Make them again, with the cron tool or /v1/cron."],
  ["credentials", "Channel logins and paired senders are not read. List the senders in allowFrom, or pair them again."],
  ["state", "The logins, paired senders and scheduled jobs in OpenClaw's database are not read."],
  ["skills", "Covey has no skills."],
  ["extensions", "Covey has no plugins."],
  ["exec-approvals.json", "Covey runs no command on a host."],
];

/** Works out a migration from OpenClaw's folder, or from a config file in it. It only reads. */
export function planMigration(source: string, { environment, version, runExec = false }: MigrationOptions): Plan {
  const { folder, written } = readSource(source, environment.OPENCLAW_INCLUDE_ROOTS);
  const own = folderVariables(folder, written);
  // The keys to Covey itself are in the environment of this very command, and are not the tenant's to have.
  const shell = Object.entries(environment).filter(([name, value]) => value && !name.startsWith("COVEY_"));
  const variables = { ...own, ...Object.fromEntries(shell) };

  const isLater = isFromLaterVersion(written, version);
  const agents = writtenAgents(written);
  const profiles = agents.map((agent) => adoptProfiles(folder, agent));
  const added = [
    ...pinDefaults(written, agents, isLater),
    ...nameChannelTokens(written, variables),
    ...profiles.flatMap((it) => it.added),
  ];

  const loaded = loadConfig(JSON.stringify(written));
  const gathered = gatherSecrets(loaded, { folder, document: written, variables, runExec }, Object.keys(own));
  const secrets = { ...loaded.secrets, ...gathered.secrets };
  const workspaces = listWorkspaces(folder, loaded.config, secrets);
  const unread = STATE.map(([path, note]) => ({ subject: join(folder, path), note }));
  const lost = [
    ...loaded.warnings.map(({ path, message }) => ({ subject: path, note: message })),
    ...[gathered, ...profiles, workspaces].flatMap((it) => it.lost),
    ...unread.filter(({ subject }) => existsSync(subject)),
  ];
  return { document: loaded.document, secrets, files: workspaces.files, added, lost };
}

function readSource(source: string, includeRoots: string | undefined): { folder: string; written: Table } {
  const file = statSync(source, { throwIfNoEntry: false })?.isDirectory() ? join(source, "openclaw.json") : source;
  if (!existsSync(file)) throw new Error(`There is no ${file}. Name OpenClaw's folder, usually ~/.openclaw.`);
  const folder = realpathSync(dirname(file));
  const written = readWithIncludes(join(folder, basename(file)), includeRoots);
  if (!isTable(written)) throw new Error(`${file} must hold an object: { … }.`);
  return { folder, written };
}
