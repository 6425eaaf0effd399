import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { type Entry, filesOf, textOf } from "../../api/entries.ts";
import type { Page } from "../../api/pages.ts";
import type { SessionDetail, SpokenMessage } from "../../api/sessions.ts";
import { visibleText } from "../../text/tokens.ts";
import { unknownSession } from "./control.ts";
import { isIdle, lastEnding } from "./lifecycle.ts";
import { publishNow, sessionRecord } from "./publish.ts";
import type { Session } from "./session.ts";
import type { SeqRange } from "./state.ts";
import { earlierTranscript, readPage } from "./transcript.ts";
import { keptRanges } from "./turn/context.ts";

/** With the id of an earlier conversation, the range and the name of the transcript are that one's. */
export const describeSession = defineCall<{ sessionId: string } | undefined, SessionDetail>("session.describe");
/** The first page of a range of entries. With `keptOnly` it skips those that are left out of the model's context. */
export const readRange = defineCall<SeqRange & { keptOnly?: true }, Entry[]>("session.range");
export const readConversation = defineCall<{ after: number; limit: number }, Page<SpokenMessage>>(
  "session.conversation",
);

export function assertExists(session: Session): void {
  if (!session.exists) throw unknownSession(session.key);
}

/** The entry as a person sees it, if at all. */
export function spoken(entry: Entry): SpokenMessage[] {
  if (entry.role === "tool") return [];
  if (entry.role === "user" && ["announce", "summary", "runtime"].includes(entry.source.kind)) return [];
  const attachments = filesOf(entry).map(({ id, name }) => ({ fileId: id, name }));
  const written = textOf({ parts: entry.parts.filter((part) => part.type === "text" && !part.file) });
  const text = entry.role === "user" ? written : visibleText(written);
  if (attachments.length > 0) return [{ seq: entry.seq, role: entry.role, text, attachments }];
  return text ? [{ seq: entry.seq, role: entry.role, text }] : [];
}

export const reads: Handlers<Session> = [
  describeSession.handle(async (session: Session, wanted) => {
    assertExists(session);
    await publishNow(session);
    const { role, sandboxed, archivedAtMs } = session.state;
    const { firstSeq, lastSeq, sessionId } = (wanted && earlierTranscript(session, wanted.sessionId)) ?? session.state;
    const deleted = archivedAtMs ? `.deleted.${new Date(archivedAtMs).toISOString().replaceAll(":", "-")}` : "";
    const { id: runId, phase } = session.run ?? {};
    const waitingOn = phase?.state === "waiting" ? phase.on : undefined;
    const live = { runId, waitingOn, busy: !isIdle(session), lastRun: lastEnding(session) };
    return {
      ...sessionRecord(session),
      ...live,
      role,
      sandboxed,
      firstSeq,
      lastSeq,
      transcriptName: `${sessionId}.jsonl${deleted}`,
    };
  }),

  readRange.handle((session: Session, { keptOnly, ...asked }) => {
    const range = keptOnly ? keptRanges(session, asked)[0] : asked;
    return range ? readPage(session, range.fromSeq, range.toSeq) : [];
  }),

  readConversation.handle((session: Session, { after, limit }) => {
    assertExists(session);
    const { firstSeq, lastSeq } = session.state;
    const data: SpokenMessage[] = [];
    let seq = Math.max(after, firstSeq - 1);
    for (let chars = 0; seq < lastSeq && data.length < limit && chars < 4_000_000; ) {
      const page = readPage(session, seq + 1, lastSeq);
      if (page.length === 0) return { data, next: null };
      for (const entry of page) {
        if (data.length === limit) break;
        seq = entry.seq;
        for (const message of spoken(entry)) {
          data.push(message);
          chars += message.text.length;
        }
      }
    }
    return { data, next: seq < lastSeq ? String(seq) : null };
  }),
];
