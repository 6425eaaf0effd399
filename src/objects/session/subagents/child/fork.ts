import { sessionAddress } from "../../../../actor/address.ts";
import { defineCell } from "../../../../actor/db.ts";
import type { Entry, Message } from "../../../../api/entries.ts";
import { readRange } from "../../reads.ts";
import type { Session, Turn } from "../../session.ts";
import { append } from "../../transcript.ts";
import { askOrPause } from "../../turn/ask-or-pause.ts";
import { commit } from "../../turn/guard.ts";
import type { StartRequest } from "../protocol.ts";

type Range = NonNullable<StartRequest["fork"]>;

/** What is left to copy. */
export const forkCell = defineCell<Range>("fork");

function copyOf(entry: Entry, isSummary: boolean): Message[] {
  if (entry.role === "assistant") return [{ ...entry, usage: undefined }];
  if (entry.role === "tool" || entry.source.kind !== "summary") return [entry];
  return isSummary ? [{ ...entry, source: { kind: "runtime" } }] : [];
}

/** Copies the requester's context page by page, so that a restart goes on where it was. */
export async function copyFork(session: Session, turn: Turn): Promise<void> {
  const requester = sessionAddress(session.state.ancestors.at(-1) as string);
  for (let range = session.db.get(forkCell); range; range = session.db.get(forkCell)) {
    const { summarySeq, fromSeq, toSeq } = range;
    const wanted = { fromSeq: summarySeq ?? fromSeq, toSeq: summarySeq ?? toSeq, keptOnly: true as const };
    const page = await askOrPause(session, turn, requester, readRange, wanted);
    if (!page) return;
    commit(session, turn, () => {
      for (const message of page.flatMap((entry) => copyOf(entry, entry.seq === summarySeq))) append(session, message);
      const nextSeq = summarySeq === undefined ? (page.at(-1)?.seq ?? toSeq) + 1 : fromSeq;
      session.db.set(forkCell, nextSeq > toSeq ? undefined : { fromSeq: nextSeq, toSeq });
    });
  }
}

export function isForking(session: Session): boolean {
  return session.db.get(forkCell) !== undefined;
}

/** Stops an unfinished copy. Entries copied later would land after the next run's message, and hide it. */
export function abandonFork(session: Session): void {
  session.db.set(forkCell, undefined);
}
