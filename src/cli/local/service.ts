import { dirname } from "node:path";
import type { Saved } from "../../api/config.ts";
import { messageOf } from "../../refusal.ts";
import { Client } from "../client.ts";
import type { Companion, StartCompanion } from "../companion.ts";
import { printable } from "../format.ts";
import { loadModule, moduleNames } from "../modules.ts";
import { ownVariables, ownWorker } from "../project.ts";
import { type Runtime, startRuntime } from "../runtime.ts";
import {
  DEFAULT_CONFIG_PATH,
  OPERATOR_VARIABLES,
  pickFromEnvironment,
  readSettings,
  type Settings,
  type SettingsSource,
} from "./settings.ts";
import { keptSecrets, localKeys } from "./state.ts";
import { copyWorkspaces } from "./workspaces.ts";

const TENANT = "default";
const LONGEST_HOLD_MS = 60_000;

interface Options {
  stateFolder: string;
  port: number;
  source: SettingsSource;
  /** Secrets that the tenant gets beside the environment's. */
  secrets?: Record<string, string>;
}

export interface Loaded {
  key: string;
  model: string;
  version: number;
}

/** Covey on this machine: the Worker, its companions, and the tenant `default` with the config file loaded. */
export interface Service extends Runtime {
  /** As of the start. */
  loaded: Loaded;
  /** Loads the config file again. If that throws, the last config stays. */
  reload(): Promise<Loaded>;
}

export async function startService(options: Options): Promise<Service> {
  const { stateFolder, port, source } = options;
  const worker = ownWorker(source.worker);
  const read = (): Settings => readSettings(source, { ...options.secrets, ...keptSecrets(stateFolder) });
  const settings = read();
  const companions = await startCompanions(stateFolder);
  let runtime: Runtime | undefined;
  const close = async (): Promise<void> => {
    await tellEach(companions, (companion) => companion.close?.());
    await runtime?.close();
  };
  try {
    const variables = { ...(worker && ownVariables()), ...variablesFor(companions) };
    const started = await startRuntime({ stateFolder, port, worker, variables, onLog: log });
    runtime = started;
    const load = (next: Settings): Promise<Loaded> => loadTenant(started, companions, next, options);
    const loaded = await load(settings);
    await new Client(started.url, started.adminKey).fetch("/health", { headers: { "x-covey-ready": "true" } });
    return { ...started, loaded, reload: async () => load(read()), close };
  } catch (error) {
    await close();
    throw error;
  }
}

export function log(line: string): void {
  console.error(printable(line));
}

function startCompanions(stateFolder: string): Promise<Companion[]> {
  const start = async (name: string): Promise<Companion> =>
    (await loadModule<StartCompanion>("companions", name))({ stateFolder, log });
  return Promise.all(moduleNames("companions").map(start));
}

function variablesFor(companions: Companion[]): Record<string, string> {
  return Object.assign(
    { COVEY_LOG: "warn", COVEY_HOLD_UNTIL_MS: String(Date.now() + LONGEST_HOLD_MS) },
    // The Worker cannot see the machine's zone by itself.
    { COVEY_TIMEZONE: new Intl.DateTimeFormat().resolvedOptions().timeZone },
    ...companions.map((companion) => companion.variables),
    pickFromEnvironment(OPERATOR_VARIABLES),
  );
}

async function loadTenant(
  { url, adminKey }: Runtime,
  companions: Companion[],
  { text, config, fromEnvironment, secrets, model, token }: Settings,
  { stateFolder, source, secrets: given }: Options,
): Promise<Loaded> {
  const key = token ?? localKeys(stateFolder).tenantKey;
  const operator = new Client(url, adminKey);
  const { version, warnings } = await operator.put<Saved>(`/admin/tenants/${TENANT}`, {
    config: text,
    secrets: { ...given, ...fromEnvironment },
    key,
  });
  const warn = (line: string): void => log(`Warning: ${line}`);
  for (const { path, message } of warnings) warn(path ? `${path}: ${message}` : message);

  const configFolder = dirname(source.path ?? DEFAULT_CONFIG_PATH);
  await copyWorkspaces({ client: new Client(url, adminKey, TENANT), config, configFolder, stateFolder, warn });
  const tenant = { tenant: TENANT, client: new Client(url, key), config, text, configFolder, secrets };
  // A companion may use the tenant's key at once, and such requests wait until the start is over.
  void tellEach(companions, (companion) => companion.configure?.(tenant));
  return { key, model, version };
}

async function tellEach(companions: Companion[], tell: (companion: Companion) => unknown): Promise<void> {
  for (const result of await Promise.allSettled(companions.map(async (companion) => tell(companion)))) {
    if (result.status === "rejected") log(messageOf(result.reason));
  }
}
