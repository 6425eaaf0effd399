import type { Address } from "../../actor/address.ts";
import { defineCall, defineMessage } from "../../actor/handlers.ts";
import type { StoredFile } from "../../api/attachments.ts";
import type { OpenedFile, Opening } from "../../objects/session/files.ts";

/** The object that holds the files of the tenant, or of the end user who names it. */
export const FILE_STORE: Address = "workspace:files";

export interface NewFile {
  name: string;
  bytes: Uint8Array;
}

// These calls go to the file store. `usedBy` is the key of a session, which then keeps the file.

/** Every upload gets an id of its own. */
export const uploadFile = defineCall<NewFile, StoredFile>("uploads.upload");
/** The same name and bytes get the same id, so a repeated call stores nothing more. */
export const keepFile = defineCall<NewFile & { usedBy: string }, StoredFile>("uploads.keep");
export const openFile = defineCall<{ file: NewFile | { id: string }; usedBy: string } & Opening, OpenedFile>(
  "uploads.open",
);
export const describeFile = defineCall<{ id: string }, StoredFile>("uploads.describe");
export const downloadFile = defineCall<{ id: string }, NewFile>("uploads.download");
export const removeFile = defineCall<{ id: string }, void>("uploads.remove");
/** A session has been erased. `unopened` are the files that it was given, and never read. */
export const releaseUses = defineMessage<{ usedBy: string; unopened: string[] }>("uploads.release");
