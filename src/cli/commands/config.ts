import { existsSync, writeFileSync } from "node:fs";
import type { ConfigVersion, Saved, StoredConfig } from "../../api/config.ts";
import type { ConfigWarning } from "../../config/load.ts";
import { type Action, defineCommand, required, runAction, wholeNumber } from "../command.ts";
import { configJsonSchema, loadConfig } from "../config.ts";
import { table, warningText } from "../format.ts";
import { DEFAULT_CONFIG_PATH } from "../local/settings.ts";
import { readText } from "../migrate/files.ts";

const options = {
  "if-version": { type: "string", description: "push: only if this is still the current version" },
  force: { type: "boolean", description: "pull: replace the file if it exists" },
} as const;

const actions: Record<string, Action<typeof options>> = {
  async check({ print }, given) {
    const file = given ?? DEFAULT_CONFIG_PATH;
    const { warnings, secretNames, secrets } = loadConfig(readText(file));
    const needed = secretNames.filter((name) => !Object.hasOwn(secrets, name));
    const needs = needed.length ? ` It needs the secrets ${needed.join(", ")}.` : "";
    print({ warnings, secretsNeeded: needed }, withWarnings(`${file} is valid.${needs}`, warnings));
  },

  async push({ flags, client, print }, file) {
    const expected = flags["if-version"];
    const headers = expected === undefined ? {} : { "if-match": `"${versionNumber(expected, "--if-version")}"` };
    const body = readText(file ?? DEFAULT_CONFIG_PATH);
    const response = await client().fetch("/v1/config", { method: "PUT", headers, body });
    const stored = (await response.json()) as Saved;
    print(stored, withWarnings(`The config is now version ${stored.version}.`, stored.warnings));
  },

  async pull({ flags, client, print }, file) {
    if (file && existsSync(file) && !flags.force)
      throw new Error(`${file} exists. --force replaces it, comments and all.`);
    const current = await client().get<StoredConfig>("/v1/config");
    const text = JSON.stringify(current.config, null, 2);
    if (file) writeFileSync(file, `${text}\n`);
    print(current, file ? `Wrote version ${current.version} to ${file}.` : text);
  },

  async schema({ print }) {
    const schema = configJsonSchema();
    print(schema, JSON.stringify(schema, null, 2));
  },

  async versions({ client, print }) {
    const versions = await client().list<ConfigVersion>("/v1/config/versions");
    const rows = versions.map((it) => [it.version, new Date(it.createdAt).toISOString()]);
    print(versions, table([["VERSION", "STORED"], ...rows]));
  },

  async rollback({ client, print }, argument) {
    const version = versionNumber(required(argument, "the version to go back to"), "rollback");
    const stored = await client().post<Saved>("/v1/config/rollback", { version });
    print(stored, withWarnings(`The config is now version ${stored.version}, a copy of ${version}.`, stored.warnings));
  },
};

export default defineCommand({
  summary: "Check a config file, and store, fetch or roll back the tenant's config",
  usage: [
    `covey config check [file]      (the file is ${DEFAULT_CONFIG_PATH} unless named)`,
    "covey config push [file] [--if-version <n>]",
    "covey config pull [file] [--force]",
    "covey config versions",
    "covey config rollback <version>",
    "covey config schema",
  ].join("\n"),
  options,
  run: runAction(actions),
});

function versionNumber(text: string, what: string): number {
  return wholeNumber(text, what, 0, 1_000_000_000);
}

function withWarnings(summary: string, warnings: ConfigWarning[] = []): string {
  return [...warnings.map(warningText), summary].join("\n");
}
