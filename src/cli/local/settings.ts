import { existsSync, readFileSync } from "node:fs";
import JSON5 from "json5";
import { referencedNames } from "../../config/references.ts";
import type { Config } from "../../config/schema.ts";
import { fillSecrets } from "../../config/secrets.ts";
import { BUILT_IN } from "../../models/built-in.ts";
import { defaultModelFor } from "../../models/defaults.ts";
import { messageOf } from "../../refusal.ts";
import { loadConfig } from "../config.ts";
import { ownWorker } from "../project.ts";

export const DEFAULT_CONFIG_PATH = "covey.json5";

/** The environment's variables that go to the Worker, and so never to a tenant. */
export const OPERATOR_VARIABLES = [
  "COVEY_ADMIN_KEY",
  "COVEY_MASTER_KEY",
  "COVEY_PREVIOUS_MASTER_KEY",
  "COVEY_PROVIDERS",
  "COVEY_METRICS_KEY",
  "COVEY_CAP_CALLBACK_URL",
  "COVEY_CALLBACK_SECRET",
  "COVEY_BROWSER_URL",
  "COVEY_LOG",
];

/** The secrets that Covey looks for without the config naming them. */
const IMPLIED_SECRETS = [...[...BUILT_IN.values()].map(({ secret }) => secret), "BRAVE_API_KEY", "SEARXNG_BASE_URL"];

export interface SettingsSource {
  /** Without one, the default file is read if it is there. */
  path: string | undefined;
  /** Takes the place of the config's default model. */
  model: string | undefined;
  /** The value of `--worker`. */
  worker?: string;
  /** The config's sections to leave out. */
  without?: string[];
}

/** What the tenant `default` is given. */
export interface Settings {
  text: string;
  config: Config;
  /** The secrets that come from the environment. The service takes the others out of `text` itself. */
  fromEnvironment: Record<string, string>;
  secrets: Record<string, string>;
  model: string;
  token: string | undefined;
}

/** `kept` are secrets that the tenant has already. The environment's come before them. */
export function readSettings(source: SettingsSource, kept: Record<string, string> = {}): Settings {
  const path = source.path ?? DEFAULT_CONFIG_PATH;
  if (source.path && !existsSync(path)) throw new Error(`There is no config file at ${path}.`);
  try {
    return settingsOf(existsSync(path) ? readFileSync(path, "utf8") : "{}", source, kept);
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`);
  }
}

export function pickFromEnvironment(names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));
}

function settingsOf(written: string, source: SettingsSource, kept: Record<string, string>): Settings {
  const loaded = loadConfig(written);
  // Only an application's Worker knows the keys of its own channels, so `config` lacks them.
  const ofChannels = ownWorker(source.worker) ? referencedNames(loaded.document.channels) : [];
  const names = [...loaded.secretNames, ...ofChannels, ...IMPLIED_SECRETS];
  const fromEnvironment = pickFromEnvironment(
    names.filter((name) => !OPERATOR_VARIABLES.includes(name) && !Object.hasOwn(loaded.secrets, name)),
  );
  const secrets = { ...kept, ...fromEnvironment, ...loaded.secrets };

  const choice = loaded.config.agents.defaults.model;
  const configured = typeof choice === "string" ? choice : choice?.primary;
  const model = source.model ?? configured ?? defaultModelFor(Object.keys(secrets));
  const text = model === configured && !source.without ? written : rewrite(written, model, source.without ?? []);

  const { config } = text === written ? loaded : loadConfig(text);
  const token = config.gateway.auth?.token;
  return { text, config, fromEnvironment, secrets, model, token: token && fillSecrets(token, { secrets }) };
}

function rewrite(written: string, primary: string, without: string[]): string {
  const document = JSON5.parse(written);
  for (const section of without) delete document[section];
  document.agents ??= {};
  document.agents.defaults ??= {};
  const { model } = document.agents.defaults;
  document.agents.defaults.model = typeof model === "object" ? { ...model, primary } : primary;
  return JSON.stringify(document);
}
