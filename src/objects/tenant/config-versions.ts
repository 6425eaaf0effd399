import type { Actor } from "../../actor/actor.ts";
import { audit } from "../../actor/audit.ts";
import { discard, pack, unpack } from "../../actor/chunks.ts";
import { defineCell, defineTables } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { checking } from "../../actor/maintenance.ts";
import { defineMemory } from "../../actor/memory.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import type { Caller } from "../../api/audit.ts";
import type { ConfigVersion, Saved } from "../../api/config.ts";
import type { Page, Paging } from "../../api/pages.ts";
import { formatPath, type Path, type Table } from "../../config/document.ts";
import { type ConfigWarning, type LoadedConfig, loadConfig } from "../../config/load.ts";
import { newKeysOf, pathsOf, without } from "../../config/new-keys.ts";
import type { Config } from "../../config/schema.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";
import { settingsChanged } from "./hooks.ts";
import { revise } from "./record.ts";
import { report, reportSoon } from "./report.ts";
import { scheduleRetention } from "./retention.ts";
import { sealSecrets, storedSecrets, storeSecrets } from "./secrets.ts";
import type { Tenant } from "./tenant.ts";

const tables = defineTables("configs", [
  "CREATE TABLE configs (version INTEGER PRIMARY KEY, document TEXT NOT NULL, created_at_ms INTEGER NOT NULL)",
]);

/** Version 0 is the empty config that a tenant starts with. */
export function currentVersion(actor: Actor): number {
  return (
    actor.db.first<{ version: number | null }>(tables, "SELECT max(version) AS version FROM configs")?.version ?? 0
  );
}

function documentOf(actor: Actor, version: number): string {
  if (version === 0) return "{}";
  const row = actor.db.first<{ document: string }>(tables, "SELECT document FROM configs WHERE version = ?", version);
  if (!row) throw new Refusal(404, "not_found", `There is no config version ${version}.`);
  return unpack(actor.db, row.document);
}

export function parseConfig(actor: Actor, text: string): LoadedConfig {
  return loadConfig(text, (actor as Tenant).configParts);
}

/** The new keys that Covey knew when it stored this version. */
const knownKeys = defineCell<{ version: number; keys: string[] }>("config.knownKeys");

/** The places in the current version that stay ignored until the config is stored again. */
function dormantPaths(actor: Actor, document: unknown): Path[] {
  const known = actor.db.get(knownKeys);
  const keys = known?.version === currentVersion(actor) ? known.keys : [];
  return newKeysOf((actor as Tenant).configParts).flatMap((key) => (keys.includes(key) ? [] : pathsOf(document, key)));
}

function loadCurrent(actor: Actor): Config {
  const document: unknown = JSON.parse(documentOf(actor, currentVersion(actor)));
  return parseConfig(actor, JSON.stringify(dormantPaths(actor, document).reduce(without, document))).config;
}

const loadedConfigs = defineMemory((): { version?: number; config?: Config } => ({}));

/** The file is stored and not its parsed form, so that a newer Covey reads keys which an older one left unused. */
export function configOf(actor: Actor): Config {
  const memory = loadedConfigs(actor);
  const version = currentVersion(actor);
  if (memory.version !== version) Object.assign(memory, { config: loadCurrent(actor), version });
  return memory.config as Config;
}

/** Stores a new version, unless that would change nothing. Its credentials must have been stored before. */
export function storeConfig(
  actor: Actor,
  { config, document, warnings, secretNames }: LoadedConfig,
  by: Caller | undefined,
  restores?: number,
): Saved {
  const { db, host } = actor;
  const text = JSON.stringify(document);
  let version = currentVersion(actor);
  if (text !== documentOf(actor, version) || dormantPaths(actor, document).length > 0) {
    version++;
    db.transact(() => {
      db.run(tables, "INSERT INTO configs VALUES (?, ?, ?)", version, pack(db, text), host.now());
      const drop = "DELETE FROM configs WHERE version <= ? RETURNING document";
      for (const old of db.run<{ document: string }>(tables, drop, version - limits.configVersions))
        discard(db, old.document);
      db.set(knownKeys, { version, keys: newKeysOf((actor as Tenant).configParts) });
      revise(actor);
      if (restores === undefined) audit(actor, by, "config.stored", `v${version}`);
      else audit(actor, by, "config.rolledBack", `v${version}`, { restores });
      db.afterCommit(() => Object.assign(loadedConfigs(actor), { version, config }));
      scheduleRetention(actor, config);
      reportSoon(actor);
      // The registry answers browsers' preflights, so it must hear of a new origin at once.
      if (config.http) db.afterCommit(() => report(actor));
      actor.emit(settingsChanged, { config });
    });
  }
  return { version, warnings: [...warnings, ...unsetSecrets(actor, secretNames)] };
}

export function unsetSecretWarning(name: string): ConfigWarning {
  return { path: "", message: `The secret ${name} is not set. Set it with: covey secrets set ${name}` };
}

function unsetSecrets(actor: Actor, names: string[]): ConfigWarning[] {
  const stored = new Set(storedSecrets(actor).map((secret) => secret.name));
  return names
    .filter((name) => !stored.has(name))
    .slice(0, limits.configWarnings)
    .map(unsetSecretWarning);
}

function assertUnchanged(actor: Actor, expected: number | undefined): void {
  const version = currentVersion(actor);
  if (expected === undefined || expected === version) return;
  const message = `The config is at version ${version}, not ${expected}. Read it again, and make the change on that.`;
  throw new Refusal(412, "version_conflict", message);
}

async function saveConfig(
  actor: Actor,
  { text, ifVersion }: { text: string; ifVersion?: number },
  by: Caller | undefined,
  restores?: number,
): Promise<Saved> {
  const loaded = parseConfig(actor, text);
  const secrets = await sealSecrets(actor, actor.self.tenant, loaded.secrets);
  return actor.db.transact(() => {
    assertUnchanged(actor, ifVersion);
    storeSecrets(actor, secrets, by);
    return storeConfig(actor, loaded, by, restores);
  });
}

/** An earlier release may have exported an entry that it ignored and this one refuses. That must not stop an import. */
async function saveImported(actor: Actor, document: Table, by: Caller | undefined): Promise<Saved> {
  const faults = (actor as Tenant).configParts.flatMap((part) => part.refuse?.(document) ?? []);
  const text = JSON.stringify(faults.map(({ path }) => path).reduce(without, document));
  const { version, warnings } = await saveConfig(actor, { text }, by);
  const leftOut = faults.map(({ path, message }) => ({
    path: formatPath(path),
    message: `${message} It was left out.`,
  }));
  return { version, warnings: [...leftOut, ...warnings] };
}

export const putConfig = defineCall<{ text: string; ifVersion?: number; isImported?: true }, Saved>("config.put");
export const rollBackConfig = defineCall<{ version: number; ifVersion?: number }, Saved>("config.rollBack");
export const getConfig = defineCall<{ version?: number }, { version: number; document: string }>("config.get");
export const listConfigVersions = defineCall<Paging, Page<ConfigVersion>>("config.versions");

export const configHandlers: Handlers = [
  checking.handle((actor, { findings }) => {
    for (const path of dormantPaths(actor, JSON.parse(documentOf(actor, currentVersion(actor))))) {
      const problem = `${formatPath(path)} was stored before Covey used it. It takes effect once the config is stored again.`;
      findings.push({ problem, fixed: false });
    }
  }),
  putConfig.handle((actor, request, by) =>
    request.isImported ? saveImported(actor, JSON.parse(request.text), by) : saveConfig(actor, request, by),
  ),
  rollBackConfig.handle((actor, { version, ifVersion }, by) =>
    saveConfig(actor, { text: documentOf(actor, version), ifVersion }, by, version),
  ),
  getConfig.handle((actor, { version = currentVersion(actor) }) => ({ version, document: documentOf(actor, version) })),
  listConfigVersions.handle((actor, { after, limit }) => {
    const where = new Conditions().past(after, ["version"], "<");
    const query = `SELECT version, created_at_ms AS createdAt FROM configs WHERE ${where.sql} ORDER BY version DESC LIMIT ?`;
    const rows = actor.db.all<ConfigVersion>(tables, query, ...where.params, limit + 1);
    return toPage(
      rows,
      limit,
      (row) => [row.version],
      (row) => row,
    );
  }),
];
