import type { Actor } from "../../../actor/actor.ts";
import { type Cell, defineCell } from "../../../actor/db.ts";
import type { Attempt } from "../../../actor/handlers.ts";
import type { Adapter } from "../../../api/adapter.ts";
import type { Route } from "../../../api/route.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { limits } from "../../../limits/index.ts";
import { requireFiles } from "../../../objects/session/attachments.ts";
import type { Session } from "../../../objects/session/session.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import { channelsLimits } from "../limits.ts";
import { postToChat } from "../post.ts";
import { ChatFailure, FILE_TIMEOUT_MS } from "../service.ts";
import { type KeptFile, notSent } from "./outgoing.ts";

/** How many of its files are dealt with, and how often the next one has failed. */
const uploadedCell = ({ id }: Attempt): Cell<{ count: number; failures: number }> => defineCell(`chat.uploaded/${id}`);

/** An upload that outlived its attempt would be made a second time, so none starts later than this into one. */
const LATEST_START_MS = (limits.deliveryTimeoutMs - FILE_TIMEOUT_MS) / 2;

export function forgetUploads({ db }: Actor, attempt: Attempt): void {
  db.set(uploadedCell(attempt), undefined);
}

async function upload(session: Session, adapter: Adapter, route: Route, file: KeptFile, key: string): Promise<void> {
  if (!adapter.sendFile) throw new ChatFailure("This channel takes no files.", { permanent: true });
  const { bytes } = await requireFiles(session).download(session, file.id);
  await adapter.sendFile(route, { key, name: file.name, mediaType: file.mediaType, bytes });
}

/**
 * Uploads the files that have not gone out yet. False if the attempt has no time left for the next. A file is given up
 * much sooner than a text, and the person is told, since one that is too slow would block the chat for hours.
 */
export async function uploadFiles(
  session: Session,
  adapter: Adapter,
  { route, files, startedAtMs }: { route: Route; files: KeptFile[]; startedAtMs: number },
  attempt: Attempt,
): Promise<boolean> {
  const { db, host } = session;
  for (;;) {
    const { count, failures } = db.get(uploadedCell(attempt)) ?? { count: 0, failures: 0 };
    const file = files[count];
    if (!file) return true;
    if (host.now() - startedAtMs > LATEST_START_MS) return false;
    let reason: string | undefined;
    try {
      await upload(session, adapter, route, file, `${attempt.id}/file/${count}`);
    } catch (error) {
      const failure = error instanceof ChatFailure ? error : undefined;
      if (failure?.retryAfterMs) throw error;
      if (!failure?.permanent && !(error instanceof Refusal) && failures + 1 < channelsLimits.chatFileAttempts) {
        db.set(uploadedCell(attempt), { count, failures: failures + 1 });
        throw error;
      }
      reason = hideSecrets(messageOf(error), session.tenant);
      session.log("error", "chat.undelivered", { channel: route.channel, error: reason });
    }
    db.transact(() => {
      db.set(uploadedCell(attempt), { count: count + 1, failures: 0 });
      if (reason) postToChat(session, route, { text: notSent(file.name, reason) });
    });
  }
}
