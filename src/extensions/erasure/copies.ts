// A session that stays, and holds copies of the text of one that was erased.
import { sessionAddress, TENANT } from "../../actor/address.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { forgetReceipts } from "../../actor/receipts.ts";
import { OUTSIDE } from "../../actor/sender.ts";
import { forgetSetAside } from "../../actor/set-aside.ts";
import { branchesOf } from "../../objects/session/branches.ts";
import { otherSessionErased } from "../../objects/session/hooks.ts";
import { isSpawnKey } from "../../objects/session/keys.ts";
import { advance } from "../../objects/session/lifecycle.ts";
import type { Session } from "../../objects/session/session.ts";
import { considerArchive } from "../../objects/session/subagents/child/archive.ts";
import { refuseSteers } from "../../objects/session/subagents/parent/control.ts";
import { acceptResult } from "../../objects/session/subagents/parent/handover.ts";
import { allChildren, forgetChild } from "../../objects/session/subagents/parent/records.ts";
import type { Child } from "../../objects/session/subagents/protocol.ts";
import { eraseCopies, recordsErased } from "./protocol.ts";
import { eraseMessages, type Traces } from "./transcript.ts";

const UUID_CHARS = 36;
const REASON = "Its session was erased.";

/** A sub-agent's key ends in an id, which the keys of the sub-agents below it hold too. */
function nameIn(key: string): string {
  return isSpawnKey(key) ? key.slice(-UUID_CHARS) : JSON.stringify(key);
}

function tracesOf(session: Session, key: string): { traces: Traces; erased: Child[]; others: Child[] } {
  const isErased = (other: string): boolean => JSON.stringify(other).includes(nameIn(key));
  const { erased = [], others = [] } = Object.groupBy(allChildren(session), ({ spawn }) =>
    isErased(spawn.sessionKey) || isErased(spawn.requesterSessionKey) ? "erased" : "others",
  );
  const names = [nameIn(key), ...erased.map(({ spawn }) => spawn.runId)];
  return { traces: { mentions: (text) => names.some((name) => text.includes(name)) }, erased, others };
}

/** To its requester the child has been stopped, which wakes one that waits and ends a workflow's call. */
function endAsStopped(session: Session, { spawn, epoch, progress }: Child): void {
  acceptResult(session, {
    runId: spawn.runId,
    epoch,
    progress: { ...progress, state: "ended", outcome: "killed", endedAt: session.host.now(), lastError: REASON },
    result: REASON,
    silent: false,
    unreadSteers: 0,
    extras: {},
  });
}

function eraseStored(session: Session, { mentions }: Traces): void {
  // A receipt holds a tool's result as JSON within JSON. That of a spawn has no text, and keeps it from being repeated.
  const holdsText = (json: string): boolean => mentions(json.replaceAll("\\", "")) && !json.includes("childSessionKey");
  forgetReceipts(session, "invoke/", holdsText);
  forgetSetAside(session, mentions);
  session.sender.outbox.withdraw(({ dest, body }) => dest.startsWith(OUTSIDE) && mentions(body));
}

function forksOf(session: Session, children: Child[]): string[] {
  const forks = children.filter(({ isFork }) => isFork !== false).map(({ spawn }) => spawn.sessionKey);
  return [...forks, ...branchesOf(session)];
}

function eraseCopiesOf(session: Session, key: string): void {
  const { traces, erased, others } = tracesOf(session, key);
  const runIds = erased.map(({ spawn }) => spawn.runId);
  for (const child of erased) endAsStopped(session, child);
  for (const runId of runIds) refuseSteers(session, runId, REASON);
  for (const runId of runIds) forgetChild(session, runId);
  session.emit(otherSessionErased, { key, runIds, mentions: traces.mentions });
  eraseStored(session, traces);
  const hadCopies = eraseMessages(session, traces);
  // A fork began with a copy of this transcript, and a result may be on its way up to the requester.
  const forks = hadCopies ? forksOf(session, others) : [];
  const requester = runIds.length > 0 ? session.state.ancestors.slice(-1) : [];
  for (const next of [...forks, ...requester]) session.send(sessionAddress(next), eraseCopies, { key });
  if (runIds.length === 0) return;
  session.send(TENANT, recordsErased, { runIds });
  // A command's reply, such as a list or a log, need not name the child that it quotes.
  forgetReceipts(session, "command/", () => true);
  considerArchive(session);
  advance(session);
}

export const copyHandlers: Handlers<Session> = [
  eraseCopies.handle((session: Session, { key }) => {
    // One that is below it is about to be erased whole, and needs its records to name its own children then.
    if (!session.state.ancestors.includes(key)) eraseCopiesOf(session, key);
  }),
];
