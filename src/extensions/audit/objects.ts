import { z } from "zod";
import type { Actor } from "../../actor/actor.ts";
import { REGISTRY, TENANT, tenantName } from "../../actor/address.ts";
import { audited } from "../../actor/audit.ts";
import { defineCall, defineMessage, type Handlers } from "../../actor/handlers.ts";
import { defineMemory } from "../../actor/memory.ts";
import {
  type AuditEntry,
  type AuditFilter,
  auditEntrySchema,
  type Caller,
  type Deed,
  OPERATOR,
  type OperatorEntry,
} from "../../api/audit.ts";
import type { Page } from "../../api/pages.ts";
import { limits } from "../../limits/index.ts";
import { exporting, exportingPage, importing } from "../../objects/tenant/hooks.ts";
import { keyName } from "../../objects/tenant/keys.ts";
import { Refusal } from "../../refusal.ts";
import { cutWithMark } from "../../text/cut.ts";
import { auditLimits } from "./limits.ts";
import { append, findEntries, newId } from "./log.ts";

type NewEntry = Omit<AuditEntry, "id">;

export const listEntries = defineCall<AuditFilter, Page<AuditEntry>>("audit.list");
export const listOperatorEntries = defineCall<AuditFilter, Page<OperatorEntry>>("audit.listOperators");
const forwarded = defineMessage<NewEntry>("audit.forwarded");
const operatorActed = defineMessage<OperatorEntry>("audit.operatorActed");

function entryOf({ host, user }: Actor, { by, deed }: { by: Caller; deed: Deed }): NewEntry {
  const cut = (name: string): string => cutWithMark(name, auditLimits.auditNameChars);
  const details = user ? { ...deed.details, user: user.id } : deed.details;
  return { atMs: host.now(), actor: cut(by), ...deed, target: cut(deed.target), details };
}

/** When each read was recorded, the oldest first. To forget one only adds an entry. */
const recentReads = defineMemory(() => new Map<string, number>());

/** An open console asks for the same lists again and again. */
function isRepeatedRead(tenant: Actor, { action, target, atMs }: NewEntry): boolean {
  if (action !== "operator.read") return false;
  const reads = recentReads(tenant);
  for (const [path, readAtMs] of reads) {
    if (atMs - readAtMs < auditLimits.auditSameReadMs) break;
    reads.delete(path);
  }
  if (reads.has(target)) return true;
  tenant.db.afterCommit(() => reads.set(target, atMs));
  return false;
}

function record(tenant: Actor, news: NewEntry): void {
  if (isRepeatedRead(tenant, news)) return;
  const keyId = /^(?:key|token):(.+)/.exec(news.actor)?.[1];
  const name = keyId && keyName(tenant, keyId);
  const entry = { id: newId(tenant, news.atMs), ...news, keyName: name || undefined };
  append(tenant, entry);
  if (entry.actor === OPERATOR)
    tenant.send(REGISTRY, operatorActed, { ...entry, tenant: tenantName(tenant.self.tenant) });
}

const importedSchema = z.array(
  auditEntrySchema.refine((it) => JSON.stringify(it).length <= auditLimits.auditEntryChars, "An entry is too long"),
);

function importEntries(tenant: Actor, entries: unknown): void {
  const { data, error } = importedSchema.safeParse(entries);
  if (error) throw new Refusal(400, "invalid_import", `The audit log cannot be read: ${error.issues[0]?.message}`);
  // No entry can be removed, so such ones would stand above the true log for good.
  const ahead = data.find(({ atMs }) => atMs > tenant.host.now() + auditLimits.auditAheadMs);
  if (ahead) throw new Refusal(400, "invalid_import", `The audit entry ${ahead.id} is dated in the future.`);
  for (const entry of data) append(tenant, { ...entry, imported: true });
}

export const forwarding: Handlers = [
  audited.handle((actor, event) => actor.send(TENANT, forwarded, entryOf(actor, event))),
];

export const tenantLog: Handlers = [
  audited.handle((tenant, event) => record(tenant, entryOf(tenant, event))),
  forwarded.handle(record),
  listEntries.handle(findEntries),

  exporting.handle(() => ({ name: "audit", records: [], isPaged: true })),
  // One record is a page of entries, so that an import makes few calls.
  exportingPage.handle((tenant, { name, after }) => {
    if (name !== "audit") return undefined;
    const { data, next } = findEntries(tenant, { after, limit: limits.pageRows });
    return { data: [data], next };
  }),
  importing.handle((tenant, { name, record }) => {
    if (name !== "audit") return undefined;
    importEntries(tenant, record);
    return true;
  }),
];

export const operatorLog: Handlers = [
  operatorActed.handle(append),
  listOperatorEntries.handle(findEntries<OperatorEntry>),
];
