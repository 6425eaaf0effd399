import type { Address } from "../../actor/address.ts";
import { defineCall, defineHook, type Handlers } from "../../actor/handlers.ts";
import type { LineOf } from "../../api/export.ts";

// The extension `files` keeps the store. An export goes through hooks, so that it still works without that extension.

/** The object that holds the uploads of the tenant, or of the end user who names it. */
export const FILE_STORE: Address = "workspace:files";

export type ExportedFile = Omit<LineOf<"storedFile">, "type">;

/** The file that follows this id. */
export const exportStoredFile = defineCall<string, ExportedFile | undefined>("uploads.export");
/** False if nothing here keeps such files. */
export const importStoredFile = defineCall<ExportedFile, boolean>("uploads.import");

export const exportingFile = defineHook<string, ExportedFile | undefined>("uploads.exporting");
export const importingFile = defineHook<ExportedFile, true>("uploads.importing");

export const storedFileHandlers: Handlers = [
  exportStoredFile.handle((actor, after) => actor.first(exportingFile, after)),
  importStoredFile.handle((actor, file) => actor.db.transact(() => actor.first(importingFile, file) ?? false)),
];
