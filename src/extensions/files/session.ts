import { defineCell } from "../../actor/db.ts";
import type { Handlers } from "../../actor/handlers.ts";
import type { GivenFile } from "../../api/attachments.ts";
import type { OpenedFile, Opening } from "../../objects/session/files.ts";
import { sessionErasing } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import { FILE_STORE } from "../../objects/workspace/stored-files.ts";
import {
  copyFile,
  downloadFile,
  fileImported,
  filesReleased,
  filesUsed,
  fromBase64,
  type NewFile,
  openFile,
} from "./protocol.ts";

/** A session that never had a file is erased without a word to the store. */
const usesFiles = defineCell<true>("files.used");

function decode(file: GivenFile): NewFile | { id: string } {
  if ("bytes" in file) return file;
  const { fileId, name = "", content = "", encoding } = file;
  if (fileId) return { id: fileId };
  return { name, bytes: encoding === "base64" ? fromBase64(name, content) : new TextEncoder().encode(content) };
}

export async function open(session: Session, given: GivenFile, opening: Opening): Promise<OpenedFile> {
  return session.ask(FILE_STORE, openFile, { file: decode(given), ...opening });
}

export function keep(session: Session, ids: string[]): void {
  if (ids.length === 0) return;
  session.db.transact(() => {
    session.ensureRegistered();
    session.db.set(usesFiles, true);
    session.send(FILE_STORE, filesUsed, { ids });
  });
}

export async function store(session: Session, file: NewFile): Promise<string> {
  const { id } = await session.ask(FILE_STORE, copyFile, file);
  keep(session, [id]);
  return id;
}

export function download(session: Session, id: string): Promise<NewFile> {
  return session.ask(FILE_STORE, downloadFile, { id });
}

export function hasFiles(session: Session): boolean {
  return session.db.get(usesFiles) === true;
}

function sendRelease(session: Session): void {
  if (hasFiles(session)) session.send(FILE_STORE, filesReleased, undefined);
}

export async function release(session: Session): Promise<void> {
  if (!hasFiles(session)) return;
  session.db.transact(() => sendRelease(session));
  await session.sender.drained(FILE_STORE);
  session.sender.removeAcked();
  if (session.sender.outbox.destinations().includes(session.resolve(FILE_STORE)))
    throw new Error("The file store has not answered");
}

export const sessionHandlers: Handlers<Session> = [
  sessionErasing.handle(sendRelease),
  fileImported.handle((session: Session, { id }) => {
    if (session.exists) keep(session, [id]);
  }),
];
