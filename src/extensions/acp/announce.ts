import type { Session } from "../../objects/session/session.ts";
import type { EndedRun } from "../../objects/session/state.ts";
import { resultOf } from "../../objects/session/subagents/child/announce.ts";
import type { Announce } from "../../objects/session/subagents/protocol.ts";
import { harnessState } from "./state.ts";

/** Adds what a requester needs to judge a harness's result, and to go on from it. */
export function harnessResult(session: Session, run: EndedRun, announce: Announce): string {
  const { remote, denials, cutOffSeq, unmet = [] } = harnessState(session);
  const { result } = cutOffSeq ? resultOf(session, { ...run, lastTextSeq: cutOffSeq }) : announce;
  // A typed result stays JSON.
  if (announce.silent || "value" in announce.extras) return result;
  const notes = [
    ...(denials > 0 ? [`Permission requests denied by acp.permissionMode: ${denials}.`] : []),
    ...unmet.map((what) => `The harness offers no ${what}, and used its own.`),
    ...(remote?.isResumable
      ? [`To go on from here, spawn with resumeSessionId ${JSON.stringify(remote.sessionId)}.`]
      : []),
  ];
  return notes.length > 0 ? `${result}\n\n[ACP] ${notes.join(" ")}` : result;
}
