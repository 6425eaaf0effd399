import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

interface LocalKeys {
  adminKey: string;
  masterKey: string;
  /** The default tenant's key, unless the config names another. */
  tenantKey: string;
}

/** Where a backup asks for a pause. */
export interface PauseAddress {
  port: number;
  token: string;
}

/** What a running service leaves in its state folder, so that other commands find it. `covey serve` leaves no key. */
export interface LocalService {
  pid: number;
  url: string;
  key?: string;
  adminKey?: string;
  pause?: PauseAddress;
  /** The file that `covey dev` watches, whether or not it exists. */
  configPath?: string;
}

export function randomKey(): string {
  return randomBytes(32).toString("hex");
}

/** Made on first use and kept, since stored secrets cannot be read without the master key. */
export function localKeys(stateFolder: string): LocalKeys {
  const kept = keptKeys(stateFolder);
  if (kept) return kept;
  const keys = { adminKey: randomKey(), masterKey: randomKey(), tenantKey: `cv_default_${randomKey()}` };
  writePrivately(stateFolder, "keys.json", keys);
  return keys;
}

export function keptKeys(stateFolder: string): LocalKeys | undefined {
  return readJson(stateFolder, "keys.json");
}

/** The secrets that `covey migrate` brought. The service has them too, but gives none back to the programs beside it. */
export function keptSecrets(stateFolder: string): Record<string, string> {
  return readJson(stateFolder, "secrets.json") ?? {};
}

export function keepSecrets(stateFolder: string, secrets: Record<string, string>): void {
  writePrivately(stateFolder, "secrets.json", { ...keptSecrets(stateFolder), ...secrets });
}

export function announceService(stateFolder: string, service: LocalService): void {
  writePrivately(stateFolder, "service.json", service);
}

export function withdrawService(stateFolder: string): void {
  rmSync(join(stateFolder, "service.json"), { force: true });
}

/** The last service announced, whether or not its process still lives. */
export function announcedService(stateFolder: string): LocalService | undefined {
  return readJson(stateFolder, "service.json");
}

export function runningService(stateFolder: string): LocalService | undefined {
  const service = announcedService(stateFolder);
  return service && isAlive(service.pid) ? service : undefined;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export function readJson<T>(folder: string, name: string): T | undefined {
  const path = join(folder, name);
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

export function writePrivately(folder: string, name: string, value: unknown): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const path = join(folder, name);
  writeFileSync(`${path}.new`, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
