import { discard, pack, unpack } from "../../actor/chunks.ts";
import { defineCell } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { Attachment, GivenFile } from "../../api/attachments.ts";
import { type ContentPart, type FileMark, PDF_PAGE_TOKENS } from "../../api/entries.ts";
import { hideSecrets } from "../../config/secrets.ts";
import { limits } from "../../limits/index.ts";
import { resolveModel } from "../../models/catalog.ts";
import type { ModelInfo } from "../../models/types.ts";
import { isGone, Refusal } from "../../refusal.ts";
import type { Files, OpenedFile } from "./files.ts";
import { endRun } from "./lifecycle.ts";
import { sessionModels } from "./models.ts";
import { bounded } from "./outputs.ts";
import type { Session, Turn } from "./session.ts";
import { append } from "./transcript.ts";
import { pauseForRetry } from "./turn/ask-or-pause.ts";
import { commit } from "./turn/guard.ts";

/** For the Worker: stores and reads files for a message that it is about to send. Their text is not cut. */
const attachFiles = defineCall<{ files: GivenFile[] }, ContentPart[]>("session.attach");

/** The attachments of a task that has yet to read them. Packed. */
const unopenedCell = defineCell<string>("attachments.unopened");

export function requireFiles({ parts }: Session): Files {
  if (parts.files) return parts.files;
  throw new Refusal(400, "no_files", "This service takes no attachments: it was built without the extension files.");
}

function modelOf(session: Session): ModelInfo | undefined {
  return resolveModel(session.tenant, sessionModels(session)[0] as string);
}

function sizeOf({ reading, base64 = "" }: OpenedFile): number {
  return base64.length + ("text" in reading ? reading.text.length : 0);
}

/** The pages of a PDF that goes to the model as it is. */
function nativePages({ reading, base64 }: OpenedFile): number {
  return base64 && "text" in reading ? (reading.pages ?? 0) : 0;
}

/**
 * Stores and reads the files of one message, one at a time, since each can be large. It throws a `Refusal`.
 * `earlier` are files of the same message that are open already, and count against its limits.
 */
export async function openFiles(
  session: Session,
  files: readonly GivenFile[],
  earlier: readonly OpenedFile[] = [],
): Promise<OpenedFile[]> {
  if (files.length === 0) return [];
  const model = modelOf(session);
  const takesPdf = model?.takesPdf && !session.runtime;
  let pdfPages = takesPdf ? Math.min(limits.nativePdfPages, model.contextWindow / 2 / PDF_PAGE_TOKENS) : 0;
  pdfPages -= earlier.reduce((pages, file) => pages + nativePages(file), 0);
  let chars = earlier.reduce((sum, file) => sum + sizeOf(file), 0);
  const opened: OpenedFile[] = [];
  for (const given of files) {
    const file = await requireFiles(session).open(session, given, { pdfPages });
    pdfPages -= nativePages(file);
    chars += sizeOf(file);
    if (chars > limits.attachedChars) {
      const most = `${limits.attachedChars} characters, counting images as base64`;
      throw new Refusal(413, "too_large", `The attachments have more than ${most}. Send fewer at once.`);
    }
    opened.push(file);
  }
  return opened;
}

/** Refuses a task's attachments now, if they cannot be read later. Gives them as ids, which are cheap to pass on. */
export async function checkFiles(session: Session, files: readonly Attachment[]): Promise<Attachment[]> {
  const checked: Attachment[] = [];
  // Whether the task's model can read a scan is known only when it starts.
  const opening = { pdfPages: Infinity, checkOnly: true };
  for (const file of files) checked.push({ fileId: (await requireFiles(session).open(session, file, opening)).id });
  return checked;
}

function partsOf(session: Session, { id, name, reading, base64 = "" }: OpenedFile, chars: number): ContentPart[] {
  const heading = `[Attachment ${JSON.stringify(name)}, fileId ${id}]`;
  const file: FileMark = { id, name };
  if ("image" in reading) {
    return [
      { type: "text", text: heading, file },
      { type: "image", mediaType: reading.image, base64 },
    ];
  }
  if (base64) file.pdf = { base64, pages: reading.pages ?? 1 };
  const whole = reading.text || (reading.pages ? "(a scan, which this model cannot read)" : "(empty file)");
  const text = bounded(session, hideSecrets(whole, session.tenant), chars);
  return [{ type: "text", text: `${heading}\n${text}\n[End of attachment ${id}]`, file }];
}

/** A character for each token of the context is under a third of it. Another runtime has no `read_more`. */
function roomOf(session: Session): number {
  return session.runtime ? Infinity : Math.min(limits.shownTextChars, modelOf(session)?.contextWindow ?? Infinity);
}

/** What the model is shown of a message's files. Call it in the transaction that stores the message: it keeps them. */
export function fileParts(session: Session, files: readonly OpenedFile[], chars?: number): ContentPart[] {
  if (files.length === 0) return [];
  requireFiles(session).keep(
    session,
    files.map(({ id }) => id),
  );
  const room = chars ?? roomOf(session);
  const texts = files.filter(({ reading }) => "text" in reading).length;
  return files.flatMap((file) => partsOf(session, file, Math.ceil(room / texts)));
}

/** A spawn cannot wait for its files, so the child reads them when its first turn starts. */
export function deferFiles(session: Session, files: Attachment[] = []): void {
  if (files.length === 0) return;
  session.db.set(unopenedCell, pack(session.db, JSON.stringify(files)));
  session.parts.files?.keep(
    session,
    files.flatMap(({ fileId }) => fileId ?? []),
  );
}

export function unopenedFiles({ db }: Session): Attachment[] {
  const packed = db.get(unopenedCell);
  return packed ? JSON.parse(unpack(db, packed)) : [];
}

function forgetUnopened({ db }: Session): void {
  discard(db, db.get(unopenedCell) ?? "");
  db.set(unopenedCell, undefined);
}

/** Adds a task's files to its transcript. The task fails if one cannot be read, and pauses if a call is lost. */
export async function openDeferredFiles(session: Session, turn: Turn, files: Attachment[]): Promise<void> {
  let opened: OpenedFile[];
  try {
    opened = await openFiles(session, files);
  } catch (error) {
    if (isGone(error)) throw error;
    if (!(error instanceof Refusal)) return pauseForRetry(session, turn);
    return commit(session, turn, () => endRun(session, { outcome: "error", error: error.message }));
  }
  commit(session, turn, () => {
    append(session, { role: "user", parts: fileParts(session, opened), source: { kind: "task" } });
    forgetUnopened(session);
  });
}

export const attaching: Handlers<Session> = [
  attachFiles.handle(async (session: Session, { files }) =>
    fileParts(session, await openFiles(session, files), Infinity),
  ),
];
