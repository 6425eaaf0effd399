import { defineHook } from "../../actor/handlers.ts";
import type { Config } from "../../config/schema.ts";

// What extensions can follow in the `Tenant` object. Each runs in the transaction that made the change.

/** The config, a secret or the suspension has changed. `config` is there if it is new. */
export const settingsChanged = defineHook<{ config?: Config }>("tenant.settingsChanged");
export const keyRevoked = defineHook<{ id: string; scope: string; name: string }>("tenant.keyRevoked");

/** An extension gives the records of its own that belong in an export. They hold no secret. */
export const exporting = defineHook<void, { name: string; records: unknown[] }>("tenant.exporting");
/** The extension that exports under that name checks the record, stores it and answers true. It may come again. */
export const importing = defineHook<{ name: string; record: unknown }, true | undefined>("tenant.importing");
