import type { Address } from "../../actor/address.ts";
import { defineHook } from "../../actor/handlers.ts";
import type { Page } from "../../api/pages.ts";
import type { Task } from "../../api/records.ts";
import type { Config } from "../../config/schema.ts";
import type { UsageLine } from "./protocol.ts";

// What extensions can follow in the `Tenant` object. Each runs in the transaction that made the change.

/** The config, a secret or the suspension has changed. `config` is there if it is new. */
export const settingsChanged = defineHook<{ config?: Config }>("tenant.settingsChanged");
/** The tenant reports to the registry: soon after its usage, tasks, config or terms have changed, and at its end. */
export const reporting = defineHook<{ deleted: boolean }>("tenant.reporting");
export const usageCounted = defineHook<UsageLine>("tenant.usageCounted");
/** The directory has learnt that a task has ended. */
export const taskEnded = defineHook<Task>("tenant.taskEnded");
export const keyRevoked = defineHook<{ id: string; scope: string; name: string }>("tenant.keyRevoked");

/** Once for each session of an erased tree, after all that it sent. It does not come for the sessions of an erased user. */
export const sessionErased = defineHook<{ key: string; user?: string }>("tenant.sessionErased");
/** The records of these tasks have been erased, with their own sessions or with their requester. */
export const tasksErased = defineHook<{ runIds: string[]; user?: string }>("tenant.tasksErased");
/** A sandbox, or a workspace of an erased user. */
export const workspaceErased = defineHook<{ address: Address }>("tenant.workspaceErased");
export const userErased = defineHook<{ user: string }>("tenant.userErased");

export interface Exported {
  name: string;
  records: unknown[];
  /** More follow than one call can carry. The extension gives them through `exportingPage`. */
  isPaged?: true;
}

/** An extension gives the records of its own that belong in an export. They hold no secret. */
export const exporting = defineHook<void, Exported>("tenant.exporting");
/** The same, for the export of one user. It is not paged. */
export const exportingUser = defineHook<{ user: string }, Exported>("tenant.exportingUser");
export const exportingPage = defineHook<{ name: string; after?: string }, Page<unknown> | undefined>(
  "tenant.exportingPage",
);
/** The extension that exports under that name checks the record, stores it and answers true. It may come again. */
export const importing = defineHook<{ name: string; record: unknown }, true | undefined>("tenant.importing");
