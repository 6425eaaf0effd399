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

export interface Exported {
  name: string;
  records: unknown[];
  /** More follow than one call can carry. The extension gives them through `exportingPage`. */
  isPaged?: true;
}

/** An extension gives the records of its own that belong in an export. They hold no secret. */
export const exporting = defineHook<void, Exported>("tenant.exporting");
export const exportingPage = defineHook<{ name: string; after?: string }, Page<unknown> | undefined>(
  "tenant.exportingPage",
);
/** The extension that exports under that name checks the record, stores it and answers true. It may come again. */
export const importing = defineHook<{ name: string; record: unknown }, true | undefined>("tenant.importing");
