import { defineCall, defineMessage } from "../../actor/handlers.ts";
import type { StoredFile } from "../../api/attachments.ts";
import type { OpenedFile, Opening } from "../../objects/session/files.ts";
import { Refusal } from "../../refusal.ts";

export interface NewFile {
  name: string;
  bytes: Uint8Array;
}

export function fromBase64(name: string, base64: string): Uint8Array {
  try {
    return Uint8Array.fromBase64(base64);
  } catch {
    throw new Refusal(400, "invalid_request", `The content of ${JSON.stringify(name)} is not base64.`);
  }
}

// To the file store. A call stores only what will expire; it takes a session's message to keep a file.

/** Every upload gets an id of its own. */
export const uploadFile = defineCall<NewFile, StoredFile>("uploads.upload");
/** The same name and bytes get the same id, so a repeated call stores nothing more. `openFile` does likewise. */
export const copyFile = defineCall<NewFile, StoredFile>("uploads.copy");
export const openFile = defineCall<{ file: NewFile | { id: string } } & Opening, OpenedFile>("uploads.open");
export const describeFile = defineCall<{ id: string }, StoredFile>("uploads.describe");
export const downloadFile = defineCall<{ id: string }, NewFile>("uploads.download");
export const removeFile = defineCall<{ id: string }, void>("uploads.remove");

/** The sender now uses these files. */
export const filesUsed = defineMessage<{ ids: string[] }>("uploads.used");
/** The sender is being erased. */
export const filesReleased = defineMessage<void>("uploads.released");

/** To a session that used the file where it was exported. */
export const fileImported = defineMessage<{ id: string }>("uploads.imported");
