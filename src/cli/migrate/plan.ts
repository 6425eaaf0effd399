import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isTable, type Table } from "../../config/document.ts";
import { loadConfig } from "../config.ts";
import { defaultAgent, writtenAgents } from "./agents.ts";
import { readState, type State } from "./database.ts";
import { isFromLaterVersion, pinDefaults, pinEmbeddings, withheldNotes } from "./defaults.ts";
import { pinHeartbeat, withChecklists } from "./heartbeats.ts";
import { readWithIncludes } from "./includes.ts";
import { convertJobs, type Job, readJobs } from "./jobs.ts";
import type { Note } from "./note.ts";
import { adoptProfiles } from "./profiles.ts";
import { folderVariables, gatherSecrets, nameChannelTokens } from "./secrets.ts";
import { listSenders, type Sender } from "./senders.ts";
import { listSkills } from "./skills.ts";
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
  jobs: Job[];
  senders: Sender[];
  /** What was written into the config. */
  added: Note[];
  /** What carries over in another form. */
  changed: Note[];
  /** What does not carry over. */
  lost: Note[];
}

const UNREAD: [path: string, note: string][] = [
  ["credentials/whatsapp", "Covey reaches WhatsApp through Meta's Cloud API, and not as a linked device."],
  ["credentials/oauth.json", "Providers need API keys."],
  ["extensions", "Covey has no plugins."],
  ["exec-approvals.json", "Covey keeps no list of allowed commands."],
];

/** Works out a migration from OpenClaw's folder, or from a config file in it. It only reads. */
export function planMigration(source: string, { environment, version, runExec = false }: MigrationOptions): Plan {
  const { folder, written } = readSource(source, environment.OPENCLAW_INCLUDE_ROOTS);
  const state = readState(folder);
  const own = folderVariables(folder, written);
  // The keys to Covey itself are in the environment of this very command, and are not the tenant's to have.
  const shell = Object.entries(environment).filter(([name, value]) => value && !name.startsWith("COVEY_"));
  const variables = { ...own, ...Object.fromEntries(shell) };

  const isLater = isFromLaterVersion(written, version);
  const agents = writtenAgents(written);
  const main = defaultAgent(agents);
  const profiles = agents.map((agent) => adoptProfiles(folder, agent, agent === main ? state.profiles : []));
  const added = [
    ...pinDefaults(written, agents, isLater),
    ...pinEmbeddings(written, main, own),
    ...nameChannelTokens(written, variables),
    ...profiles.flatMap((it) => it.added),
  ];

  // The workspaces' places are in the config, and whether it needs a heartbeat depends on what is in them.
  const draft = loadConfig(JSON.stringify(written));
  const context = { folder, document: written, variables, runExec, store: state.secrets };
  const gathered = gatherSecrets(draft, context, Object.keys(own));
  const secrets = { ...draft.secrets, ...gathered.secrets };
  const workspaces = listWorkspaces(folder, draft.config, secrets);
  const skills = agents.map((agent) => listSkills(folder, written, agent, workspaces.files));
  const storedJobs = readJobs(folder, state);
  const copied = [workspaces, ...skills].flatMap((it) => it.files);
  const checklists = withChecklists(copied, storedJobs, agents, join(folder, "state"));
  const { files } = checklists;
  added.push(...pinHeartbeat(written, agents, main.id, files));
  const { document, config, warnings } = loadConfig(JSON.stringify(written));

  const jobs = convertJobs(storedJobs, config);
  const senders = listSenders(folder, state, config);
  const lost = [
    ...warnings.map(({ path, message }) => ({ subject: path, note: message })),
    ...[gathered, ...profiles, workspaces, ...skills, checklists, jobs, senders].flatMap((it) => it.lost),
    ...withheldNotes(config),
    ...unread(folder, state),
  ];
  return { document, secrets, files, jobs: jobs.jobs, senders: senders.senders, added, changed: jobs.changed, lost };
}

function unread(folder: string, { library = [] }: State): Note[] {
  const paths = UNREAD.map(([path, note]) => ({ subject: join(folder, path), note }));
  const note = "It is in a personal skill library. Export it, and use covey skills add.";
  return [
    ...paths.filter(({ subject }) => existsSync(subject)),
    ...library.map(({ slug }) => ({ subject: `skill ${slug}`, note })),
  ];
}

function readSource(source: string, includeRoots: string | undefined): { folder: string; written: Table } {
  const file = statSync(source, { throwIfNoEntry: false })?.isDirectory() ? join(source, "openclaw.json") : source;
  if (!existsSync(file)) throw new Error(`There is no ${file}. Name OpenClaw's folder, usually ~/.openclaw.`);
  const folder = realpathSync(dirname(file));
  const written = readWithIncludes(join(folder, basename(file)), includeRoots);
  if (!isTable(written)) throw new Error(`${file} must hold an object: { … }.`);
  return { folder, written };
}
