import { TENANT } from "../../../actor/address.ts";
import { defineCell } from "../../../actor/db.ts";
import type { Attempt } from "../../../actor/handlers.ts";
import type { Attachment } from "../../../api/adapter.ts";
import type { Route } from "../../../api/route.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { limits } from "../../../limits/index.ts";
import { openFiles } from "../../../objects/session/attachments.ts";
import type { OpenedFile } from "../../../objects/session/files.ts";
import type { Session } from "../../../objects/session/session.ts";
import { readUserStatus } from "../../../objects/tenant/users.ts";
import { isGone, messageOf, Refusal } from "../../../refusal.ts";
import { channelsLimits } from "../limits.ts";
import { openChannel } from "../open.ts";
import { ChatFailure } from "../service.ts";
import { download, largestFileBytes } from "./download.ts";
import { assertTranscribes, transcribe } from "./transcribe.ts";

/** What became of a message's attachments. */
export interface Taken {
  files: OpenedFile[];
  transcripts: string[];
  /** For each that was not taken, a sentence that names it and the cause. */
  problems: string[];
}

/** The transcripts of the message that is being taken in, so that another attempt does not pay for them again. */
export const heardCell = defineCell<Record<number, string>>("chat.heard");

/** A name comes from the sender's device, and may be anything. */
function nameOf({ name }: Attachment): string {
  const printable = name.replace(/\p{Cc}/gu, " ").trim();
  return printable.slice(-limits.fileNameChars).toWellFormed() || "file";
}

/** A playlist has an audio type, and is text. */
function isAudio({ mediaType, name }: Attachment): boolean {
  if (mediaType && mediaType !== "application/octet-stream") return /^audio\/(?!.*(mpegurl|scpls))/i.test(mediaType);
  return /\.(og[ga]|opus|mp3|m4a|wav|flac)$/i.test(name);
}

async function bytesOf(session: Session, route: Route, file: Attachment): Promise<Uint8Array> {
  const adapter = await openChannel(session.host, session.tenant, route);
  return download(adapter, file, largestFileBytes(session.config, route));
}

async function assertUserBudget(session: Session): Promise<void> {
  if (!session.user || !session.config.users?.dailyBudget) return;
  const { capped } = await session.ask(TENANT, readUserStatus, { id: session.user.id, counts: false });
  if (capped) throw new Refusal(429, "over_quota", capped);
}

async function hear(
  session: Session,
  route: Route,
  file: Attachment,
  index: number,
  attempt: Attempt,
): Promise<string> {
  const known = session.db.get(heardCell)?.[index];
  if (known !== undefined) return known;
  assertTranscribes(session.tenant);
  await assertUserBudget(session);
  const audio = { ...file, content: await bytesOf(session, route, file) };
  const transcript = await transcribe(session, audio, attempt.signal);
  attempt.signal.throwIfAborted();
  session.db.set(heardCell, { ...session.db.get(heardCell), [index]: transcript });
  return transcript;
}

function mayPass(error: unknown): boolean {
  return error instanceof ChatFailure ? !error.permanent : !(error instanceof Refusal);
}

/** Downloads, stores and reads a message's attachments. It throws to ask for another attempt. */
export async function takeAttachments(
  session: Session,
  { route, attachments }: { route: Route; attachments: Attachment[] },
  attempt: Attempt,
): Promise<Taken> {
  const { chatAttachments, chatFileAttempts } = channelsLimits;
  const taken: Taken = { files: [], transcripts: [], problems: [] };
  for (const [index, file] of attachments.slice(0, chatAttachments).entries()) {
    const name = nameOf(file);
    try {
      // The last attempt gives every file a verdict, so a further one means that it ran out of time.
      if (attempt.number > chatFileAttempts) throw new Error("It took too long.");
      if (isAudio(file)) taken.transcripts.push(await hear(session, route, file, index, attempt));
      else {
        const bytes = await bytesOf(session, route, file);
        taken.files.push(...(await openFiles(session, [{ name, bytes }], taken.files)));
      }
    } catch (error) {
      // The address of a file on Telegram holds the token.
      const reason = hideSecrets(messageOf(error), session.tenant);
      if (isGone(error)) throw error;
      if (mayPass(error) && attempt.number < chatFileAttempts) throw new Error(reason);
      const title = JSON.stringify(name);
      taken.problems.push(reason.startsWith(title) ? reason : `${title} could not be read. ${reason}`);
    }
  }
  const further = attachments.slice(chatAttachments).map((file) => JSON.stringify(nameOf(file)));
  if (further.length > 0)
    taken.problems.push(`Only ${chatAttachments} files of a message are read. Not read: ${further.join(", ")}.`);
  return taken;
}
