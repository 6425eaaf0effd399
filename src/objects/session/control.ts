import { NO_USAGE, textOf, textParts } from "../../api/entries.ts";
import type { Route } from "../../api/route.ts";
import { Refusal } from "../../refusal.ts";
import { addItem, assertInboxRoom, dropItems, type InboxItem } from "./inbox.ts";
import { assertAgent, isSpawnKey } from "./keys.ts";
import { advance, beginRun, endRun, raiseEpoch } from "./lifecycle.ts";
import { excerpt } from "./outputs.ts";
import type { Session } from "./session.ts";
import { conversationEpoch } from "./subagents/parent/records.ts";
import { releaseSoon } from "./tools/held.ts";

const TITLE_CHARS = 80;

export function unknownSession(key: string): Refusal {
  return new Refusal(404, "unknown_session", `There is no session ${key}.`);
}

/** Refuses unless the session exists or may be made by writing to it. */
export function assertOpen(session: Session): void {
  const { key, agentId, archivedAtMs } = session.state;
  if (!session.exists && isSpawnKey(key)) throw unknownSession(key);
  if (!session.exists) assertAgent(session.config, agentId);
  if (archivedAtMs) throw new Refusal(409, "archived", `The session ${key} is archived, and can only be read.`);
}

/** Stores a message, which gets a run of its own once those before it have had theirs. Gives that run's id. */
export function acceptMessage(session: Session, input: Omit<InboxItem, "kind">): string {
  return session.db.transact(() => {
    assertOpen(session);
    const { title, lastRoute } = session.state;
    session.update({
      title: title ?? excerpt(textOf(input.message), TITLE_CHARS),
      lastRoute: input.route && !input.route.private ? input.route : lastRoute,
    });
    const runId = input.runId ?? session.host.uuid();
    const item: InboxItem = { ...input, kind: "message", runId };
    if (session.run) {
      assertInboxRoom(session);
      addItem(session, item);
    } else {
      beginRun(session, item);
    }
    return runId;
  });
}

/** Gives the current run a further message, at its next step. False if there is no run. */
export function steerRun(session: Session, text: string): boolean {
  return session.db.transact(() => {
    if (!session.run) return false;
    assertInboxRoom(session);
    addItem(session, { kind: "steer", message: { role: "user", parts: textParts(text), source: { kind: "steer" } } });
    advance(session);
    return true;
  });
}

/** Ends the session's run, empties its inbox and stops every descendant. */
export function stopSession(session: Session, reason: string): void {
  session.db.transact(() => {
    dropItems(session, (item) => item.kind === "message");
    raiseEpoch(session, reason);
    endRun(session, { outcome: "killed", error: reason });
    advance(session);
  });
}

/** The old transcript stays stored under its own session id. */
export function resetSession(session: Session): void {
  session.db.transact(() => {
    stopSession(session, "The session was reset.");
    session.update({
      sessionId: session.host.uuid(),
      firstSeq: session.state.lastSeq + 1,
      compacted: undefined,
      title: undefined,
      usage: NO_USAGE,
      contextTokens: 0,
      abortedLastRun: false,
      tombstoned: undefined,
    });
    session.broadcast({ type: "reset" });
    releaseSoon(session);
    session.db.set(conversationEpoch, session.state.epoch);
    session.runtime?.reset?.(session);
  });
}

/** Words of the runtime for the people in a chat. They do not enter the transcript. */
export function notify(session: Session, route: Route | undefined, text: string): void {
  session.chat?.reply(session, text, route);
  session.broadcast({ type: "notice", text });
}
