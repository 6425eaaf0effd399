import type { Address } from "../../actor/address.ts";
import { defineCell } from "../../actor/db.ts";
import type { GivenFile } from "../../api/attachments.ts";
import type { OpenedFile, Opening } from "../../objects/session/files.ts";
import type { Session } from "../../objects/session/session.ts";
import { Refusal } from "../../refusal.ts";
import { FILE_STORE, type NewFile, openFile } from "./protocol.ts";

/** A session that never had a file is erased without a call to the store. */
const usesStore = defineCell<true>("files.used");

/** The store, for a call that makes the session a user of a file. That is noted first, in case the answer is lost. */
export function useStore(session: Session): Address {
  if (!session.db.get(usesStore)) {
    session.db.transact(() => {
      session.ensureRegistered();
      session.db.set(usesStore, true);
    });
  }
  return FILE_STORE;
}

function decode(file: GivenFile): NewFile | { id: string } {
  if ("bytes" in file) return file;
  const { fileId, name = "", content = "", encoding } = file;
  if (fileId) return { id: fileId };
  try {
    return { name, bytes: encoding === "base64" ? Uint8Array.fromBase64(content) : new TextEncoder().encode(content) };
  } catch {
    throw new Refusal(400, "invalid_request", `The content of ${JSON.stringify(name)} is not base64.`);
  }
}

export function open(session: Session, given: GivenFile, opening: Opening): Promise<OpenedFile> {
  const file = decode(given);
  const store = opening.checkOnly ? FILE_STORE : useStore(session);
  return session.ask(store, openFile, { file, usedBy: session.key, ...opening });
}

export function hasFiles(session: Session): boolean {
  return session.db.get(usesStore) === true;
}
