import type { Actor } from "../../actor/actor.ts";
import { sandboxWorkspace, sessionAddress } from "../../actor/address.ts";
import { audit, ofUser } from "../../actor/audit.ts";
import { defineCourier, defineTimer, type Handlers } from "../../actor/handlers.ts";
import { emptyObject } from "../../actor/maintenance.ts";
import type { Config } from "../../config/schema.ts";
import { configOf } from "./config-versions.ts";
import { eraseWith } from "./deletion.ts";
import { expireSession, type SessionName } from "./protocol.ts";
import { reportSoon } from "./report.ts";
import { forgetSession, listedKey, oldestArchived } from "./session-directory.ts";
import { hasStored, recordStoredBytes } from "./stored-bytes.ts";
import { forgetTasksOf } from "./task-directory.ts";
import { addressOfUser } from "./users.ts";

const DAY_MS = 86_400_000;
const PAGE_SESSIONS = 50;

const retentionDue = defineTimer("tenant.retention");
const expirePage = defineCourier<void>("tenant.expirePage");

function retentionMs(config: Config): number {
  return config.session.archiveRetentionDays * DAY_MS || Infinity;
}

/** One timer serves all of the tenant's archived sessions. Call it when one is archived. */
export function scheduleRetention(actor: Actor, config?: Config): void {
  const keptMs = retentionMs(config ?? configOf(actor));
  const [oldest] = keptMs === Infinity ? [] : oldestArchived(actor, Number.MAX_SAFE_INTEGER, 1);
  const dueMs = (oldest?.updatedAt ?? Infinity) + keptMs;
  if (dueMs === Infinity) actor.timers.clear(retentionDue);
  else if (dueMs !== actor.timers.dueAtMs(retentionDue)) actor.timers.set(retentionDue, dueMs);
}

async function expire(actor: Actor, { user, key }: SessionName): Promise<void> {
  const session = addressOfUser(actor, user, sessionAddress(key));
  const sandbox = addressOfUser(actor, user, sandboxWorkspace(key));
  if (hasStored(actor, sandbox)) await eraseWith(actor, sandbox, emptyObject);
  await eraseWith(actor, session, expireSession);
  actor.db.transact(() => {
    for (const address of [session, sandbox]) recordStoredBytes(actor, address, 0);
    forgetSession(actor, listedKey(user, key));
    forgetTasksOf(actor, listedKey(user, key));
    reportSoon(actor);
    audit(actor, "retention", "session.erased", key, ofUser(user));
  });
}

export const retentionHandlers: Handlers = [
  retentionDue.handle((actor) => actor.post("retention", expirePage, undefined)),
  expirePage.handle(async (actor) => {
    const expired = oldestArchived(actor, Math.max(0, actor.host.now() - retentionMs(configOf(actor))), PAGE_SESSIONS);
    await Promise.all(expired.map((session) => expire(actor, session)));
    return { retry: false, record: () => scheduleRetention(actor) };
  }),
];
