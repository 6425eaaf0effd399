import { createHash } from "node:crypto";
import { keyOf } from "../../actor/address.ts";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import type { Handlers } from "../../actor/handlers.ts";
import type { StoredFile } from "../../api/attachments.ts";
import { DEFAULT_USER_FILE_BYTES } from "../../config/schema.ts";
import type { OpenedFile, Opening, Reading } from "../../objects/session/files.ts";
import { Refusal } from "../../refusal.ts";
import { filesLimits } from "./limits.ts";
import {
  copyFile,
  describeFile,
  downloadFile,
  filesReleased,
  filesUsed,
  type NewFile,
  openFile,
  removeFile,
  uploadFile,
} from "./protocol.ts";
import { readBytes } from "./read.ts";
import * as store from "./store.ts";
import { scanRefusal } from "./unreadable.ts";

/** The files that are being parsed. The items of a batch may all ask for one at the same moment. */
const parsing = new WeakMap<ConfiguredActor, Map<string, Promise<Reading>>>();

function idFor({ self }: ConfiguredActor, { name, bytes }: NewFile): string {
  const digest = createHash("sha256")
    .update(JSON.stringify([self, name]))
    .update(bytes)
    .digest("hex");
  return `file_${digest.slice(0, 32)}`;
}

/** Without this, one user could fill the tenant's `storedBytes`, and so stop the work of all the others. */
function assertUserHasRoom(actor: ConfiguredActor, id: string, { name, bytes }: NewFile): void {
  const most = actor.config.users?.storedFileBytes ?? DEFAULT_USER_FILE_BYTES;
  if (!actor.user || actor.host.storage.sizeBytes() + bytes.length <= most || store.findFile(actor, id)) return;
  const message = `${JSON.stringify(name)} does not fit: a user's files may take ${most} bytes (users.storedFileBytes).`;
  throw new Refusal(413, "too_large", message);
}

function add(actor: ConfiguredActor, id: string, file: NewFile): StoredFile {
  assertUserHasRoom(actor, id, file);
  store.addFile(actor, id, file);
  return store.describe(store.requireFile(actor, id));
}

function bytesOf(actor: ConfiguredActor, id: string): NewFile {
  const row = store.requireFile(actor, id);
  return { name: row.name, bytes: Uint8Array.fromBase64(store.base64Of(actor, row)) };
}

/** `given` is a file that may not be stored yet. One that cannot be read is refused, and so never stored. */
function readOnce(actor: ConfiguredActor, id: string, given: NewFile | undefined): Reading | Promise<Reading> {
  const row = store.findFile(actor, id);
  const underWay = parsing.get(actor) ?? new Map<string, Promise<Reading>>();
  const known = (row && store.readingOf(actor, row)) ?? underWay.get(id);
  if (known) return known;
  const reading = readBytes(actor, given ?? bytesOf(actor, id)).finally(() => underWay.delete(id));
  parsing.set(actor, underWay.set(id, reading));
  return reading;
}

/** Whether the model is sent the bytes. A scan is refused unless it is. */
function goesAsIs(name: string, sizeBytes: number, reading: Reading, { pdfPages }: Opening): boolean {
  if ("image" in reading) return true;
  if (reading.pages === undefined) return false;
  const fits = reading.pages <= pdfPages && sizeBytes <= filesLimits.nativePdfBytes;
  if (!fits && !reading.text) throw scanRefusal(name);
  return fits;
}

async function open(
  actor: ConfiguredActor,
  { file, ...opening }: { file: NewFile | { id: string } } & Opening,
): Promise<OpenedFile> {
  const [id, given] = "id" in file ? [file.id, undefined] : [idFor(actor, file), file];
  const reading = await readOnce(actor, id, given);
  return actor.db.transact(() => {
    if (given) add(actor, id, given);
    const row = store.requireFile(actor, id);
    const asIs = goesAsIs(row.name, row.sizeBytes, reading, opening);
    store.saveReading(actor, id, reading);
    if (opening.checkOnly) return { id, name: row.name, reading: { text: "" } };
    return { id, name: row.name, reading, base64: asIs ? store.base64Of(actor, row) : undefined };
  });
}

export const storeHandlers: Handlers<ConfiguredActor> = [
  uploadFile.handle((actor: ConfiguredActor, file) =>
    add(actor, `file_${actor.host.uuid().replaceAll("-", "")}`, file),
  ),
  copyFile.handle((actor: ConfiguredActor, file) => add(actor, idFor(actor, file), file)),
  openFile.handle(open),
  describeFile.handle((actor: ConfiguredActor, { id }) => store.describe(store.requireFile(actor, id))),
  downloadFile.handle((actor: ConfiguredActor, { id }) => bytesOf(actor, id)),
  removeFile.handle((actor: ConfiguredActor, { id }) => store.deleteFile(actor, store.requireFile(actor, id).id)),
  filesUsed.handle((actor: ConfiguredActor, { ids }, from) => {
    for (const id of ids) store.addUse(actor, id, keyOf(from));
  }),
  filesReleased.handle((actor: ConfiguredActor, _, from) => store.dropUses(actor, keyOf(from))),
  store.expiryTimer.handle(store.expireFiles),
];
