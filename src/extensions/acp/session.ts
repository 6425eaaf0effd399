import { erasing } from "../../actor/actor.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { phaseChanged, runBegan, runEnded } from "../../objects/session/hooks.ts";
import { waitingItems } from "../../objects/session/inbox.ts";
import type { Runtime } from "../../objects/session/runtime.ts";
import type { Session } from "../../objects/session/session.ts";
import type { EndedRun } from "../../objects/session/state.ts";
import { resultOf } from "../../objects/session/subagents/child/announce.ts";
import type { Announce } from "../../objects/session/subagents/protocol.ts";
import { closeExchange, driveHarness, exchangeOf, mayWork } from "./drive.ts";
import { hangUp, hangUpWhenIdle, hungUp, linkOf } from "./links.ts";
import { harnessProgress } from "./progress.ts";
import { harnessPrompt, maySpawn, offeredHarnesses, planSpawn } from "./spawning.ts";
import { harnessCell, harnessState, updateHarness } from "./state.ts";

/** Adds what a requester needs to judge a harness's result, and to go on from it. */
function harnessResult(session: Session, run: EndedRun, announce: Announce): string {
  const { remote, denials, cutOffSeq, unmet = [] } = harnessState(session);
  const { result } = cutOffSeq ? resultOf(session, { ...run, lastTextSeq: cutOffSeq }) : announce;
  // A typed result stays JSON.
  if (announce.silent || "value" in announce.extras) return result;
  const notes = denials > 0 ? [`Permission requests denied by acp.permissionMode: ${denials}.`] : [];
  notes.push(...unmet.map((what) => `The harness offers no ${what}, and used its own.`));
  if (remote?.isResumable)
    notes.push(`To go on from here, spawn with resumeSessionId ${JSON.stringify(remote.sessionId)}.`);
  return notes.length > 0 ? `${result}\n\n[ACP] ${notes.join(" ")}` : result;
}

function hasHarness(session: Session): boolean {
  return session.state.role === "leaf" && session.db.get(harnessCell) !== undefined;
}

function hangUpSoon(session: Session): void {
  if (linkOf(session)) session.db.afterCommit(() => hangUp(session));
}

/** The harness stays for a further message: one that waits already, or the next in its thread. */
function keepsHarness(session: Session, { outcome }: EndedRun): boolean {
  if (outcome !== "success") return false;
  return session.chat?.threads.of(session)?.forOneRun === false || waitingItems(session).length > 0;
}

export const harnessRuntime: Runtime = {
  name: "acp",
  spawnParameters: (session) => (maySpawn(session) ? ["runtime", "resumeSessionId", "streamTo"] : []),
  agents: offeredHarnesses,
  planSpawn,
  owns: hasHarness,
  runTurn: driveHarness,
  steered: (session) => session.db.afterCommit(() => exchangeOf(session)?.makeWayForSteer()),
  heartbeat(session) {
    const link = linkOf(session);
    if (link && mayWork(session)) session.db.afterCommit(() => void session.background(() => link.probe()));
  },
  close: hungUp,
  resultOf: harnessResult,
  release: hangUpSoon,
  reset(session) {
    const order = { ...harnessState(session).order, resumeSessionId: undefined };
    updateHarness(session, { order, remote: undefined, sentSeq: session.state.lastSeq });
  },
};

export const acpHandlers: Handlers<Session> = [
  ...harnessPrompt,
  ...harnessProgress,

  runBegan.handle((session: Session, { extras: { acp: request } }) => {
    if (request) session.db.set(harnessCell, { order: request, sentSeq: 0, failures: 0, denials: 0 });
    else if (hasHarness(session)) updateHarness(session, { unanswered: undefined, failures: 0 });
  }),

  // A run that waits or queues has no slot in the lane, so its harness must not work meanwhile.
  phaseChanged.handle((session: Session, { from }) => {
    if (from?.state !== "running") return;
    closeExchange(session);
    hangUpSoon(session);
  }),

  runEnded.handle((session: Session, run) => {
    closeExchange(session);
    if (!linkOf(session)) return;
    if (!keepsHarness(session, run)) return hangUpSoon(session);
    session.db.afterCommit(() => hangUpWhenIdle(session, session.config.acp.runtime.ttlMinutes * 60_000));
  }),

  erasing.handle(hangUp),
];
