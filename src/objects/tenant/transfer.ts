import { type Address, keyOf, type User, userOf } from "../../actor/address.ts";
import { defineCall, defineMessage, type Handlers } from "../../actor/handlers.ts";
import { listSenders } from "../../actor/receive.ts";
import type { Page } from "../../api/pages.ts";
import { type Exported, exporting, exportingPage, importing } from "./hooks.ts";
import { listedKey, recordSessionId } from "./session-directory.ts";
import { isCurrent } from "./users.ts";

const PAGE_OBJECTS = 200;

/** The objects that have written to the tenant, by address. */
export const listObjects = defineCall<string | undefined, Page<Address>>("transfer.objects");
export const exportRecords = defineCall<void, Exported[]>("transfer.exportRecords");
export const exportPage = defineCall<{ name: string; after?: string }, Page<unknown>>("transfer.exportPage");
/** False if no extension has that name. */
export const importRecord = defineCall<{ name: string; record: unknown }, boolean>("transfer.importRecord");
/** The ids that a session had before it was reset, by which those transcripts are found. */
export const earlierIdsImported = defineMessage<string[]>("transfer.earlierIds");

export const transferHandlers: Handlers = [
  listObjects.handle((actor, after) => {
    const data = listSenders(actor, after ?? "", PAGE_OBJECTS);
    const isErased = (user: User | undefined): boolean => user !== undefined && !isCurrent(actor, user);
    return { data: data.filter((it) => !isErased(userOf(it))), next: data[PAGE_OBJECTS - 1] ?? null };
  }),
  earlierIdsImported.handle((actor, sessionIds, from) => {
    for (const sessionId of sessionIds) recordSessionId(actor, sessionId, listedKey(userOf(from)?.id, keyOf(from)));
  }),
  exportRecords.handle((actor) => actor.emit(exporting, undefined)),
  exportPage.handle((actor, place) => actor.first(exportingPage, place) ?? { data: [], next: null }),
  importRecord.handle((actor, record) => actor.db.transact(() => actor.first(importing, record) ?? false)),
];
