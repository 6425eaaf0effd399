import { Client } from "./client.ts";
import { type CommonFlags, UsageError } from "./command.ts";
import { type LocalService, runningService } from "./local/state.ts";

export function stateFolderOf(flags: CommonFlags): string {
  return flags.state ?? (process.env.COVEY_STATE || ".covey");
}

export function remoteUrlOf(flags: CommonFlags): string | undefined {
  return flags.url ?? (process.env.COVEY_URL || undefined);
}

/** A client for a tenant's routes. With `--tenant`, the operator's key acts for that tenant. */
export function tenantClient(flags: CommonFlags): Client {
  if (flags.tenant) return adminClient(flags, flags.tenant);
  const { url, local } = findService(flags);
  const key = flags.key ?? (process.env.COVEY_KEY || local?.key);
  if (!key) throw new UsageError(`No key for ${url}. Pass --key, or set COVEY_KEY.`);
  return new Client(url, key);
}

export function adminClient(flags: CommonFlags, tenant?: string): Client {
  const { url, local } = findService(flags);
  const key = flags.key ?? local?.adminKey ?? process.env.COVEY_ADMIN_KEY;
  if (!key) throw new UsageError(`No operator's key for ${url}. Pass --key, or set COVEY_ADMIN_KEY.`);
  return new Client(url, key, tenant);
}

/** `local` is set only if the service is the local one, so that its keys are never sent to another. */
export function findService(flags: CommonFlags): { url: string; local?: LocalService } {
  const local = runningService(stateFolderOf(flags));
  const url = remoteUrlOf(flags) ?? local?.url;
  if (!url) throw new Error("No service found. Start one with `covey dev`, or name one with --url or COVEY_URL.");
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new UsageError(`"${url}" is not an http or https URL.`);
  return new URL(url).origin === local?.url ? { url, local } : { url };
}
