// In a session: takes a heartbeat's turn, and posts its answer only if that says something.
import { agentWorkspace, sessionAddress } from "../../../actor/address.ts";
import { defineCell } from "../../../actor/db.ts";
import { before, type Handlers } from "../../../actor/handlers.ts";
import { checking } from "../../../actor/maintenance.ts";
import { defineMemory } from "../../../actor/memory.ts";
import { textOf, textParts } from "../../../api/entries.ts";
import { publicRoute, type Route } from "../../../api/route.ts";
import { acceptMessage, assertOpen, resetSession } from "../../../objects/session/control.ts";
import { runEnded } from "../../../objects/session/hooks.ts";
import { isIdle } from "../../../objects/session/lifecycle.ts";
import type { Session } from "../../../objects/session/session.ts";
import type { EndedRun } from "../../../objects/session/state.ts";
import { readEntries, readEntry } from "../../../objects/session/transcript.ts";
import { leaveOut } from "../../../objects/session/turn/context.ts";
import { readFile } from "../../../objects/workspace/protocol.ts";
import { Refusal } from "../../../refusal.ts";
import { type Beat, heartbeatDue, heartbeatPassed } from "./protocol.ts";
import { type Heartbeat, heartbeatOf } from "./settings.ts";
import { alertIn, CHECKLIST, hasTasks, requestText } from "./text.ts";

declare module "../../../objects/session/state.ts" {
  interface RunExtras {
    heartbeat?: true;
  }
}

/** Read ahead of the message's transaction. `text` is absent if there is no such file. */
const checklist = defineMemory((): { read?: { text?: string } } => ({}));
/** Set from the first failure in a row, which alone is told to the chat. */
const isFailing = defineCell<true>("heartbeat.failing");
/** Why the latest heartbeat could not start, for `covey doctor`. */
const problemCell = defineCell<string>("heartbeat.problem");

async function readChecklist(session: Session): Promise<void> {
  checklist(session).read = undefined;
  try {
    const { bytes } = await session.ask(agentWorkspace(session.state.agentId), readFile, { path: CHECKLIST });
    checklist(session).read = { text: new TextDecoder().decode(bytes) };
  } catch (error) {
    if (error instanceof Refusal) checklist(session).read = {};
  }
}

const noRoute = (message: string): Refusal => new Refusal(409, "no_route", message);

/** Where alerts go. It throws a `Refusal` if they should go somewhere, and cannot. */
function routeOf({ chat, config, state }: Session, heartbeat: Heartbeat): Route | undefined {
  const { target = "owner", to, accountId, directPolicy } = heartbeat;
  if (target === "none") return undefined;
  if (!chat) throw noRoute('This service has no chat channels. Set its target to "none".');
  if (target === "last" && !state.lastRoute) throw noRoute("Its target is last, and the session has been in no chat.");
  const named = target === "owner" ? chat.owner(config) : { channel: target, to };
  if (!named) throw noRoute("Its target is the owner, and the config names none. Set commands.ownerAllowFrom.");
  const route = chat.resolve(config, { ...named, ...(accountId && { accountId }) }, state.lastRoute);
  const isDirect = target === "owner" || (target === "last" && route.context?.kind === "direct");
  return isDirect && directPolicy === "block" ? undefined : route;
}

function takeTurn(session: Session, { model, lightContext, timeoutSeconds }: Heartbeat, { text, route }: Beat): void {
  const timeout = timeoutSeconds ? { ms: timeoutSeconds * 1000, setting: "heartbeat.timeoutSeconds" } : undefined;
  acceptMessage(session, {
    message: { role: "user", parts: textParts(text), source: { kind: "runtime" } },
    route: route && { ...route, private: "heartbeat" },
    model,
    extras: { heartbeat: true, withoutPromptFiles: lightContext, timeout },
  });
}

/** Gives the reason if the beat is skipped. It throws a `Refusal` for one that a person must fix. */
function beat(session: Session, heartbeat: Heartbeat, untilMs: number): string | undefined {
  const { read } = checklist(session);
  const { full, suspended, capped } = session.tenant;
  if (session.host.now() > untilMs) return "late";
  if (!read) return "workspace-unreachable";
  if (read.text !== undefined && !hasTasks(read.text)) return "empty-heartbeat-file";
  if (full || suspended || capped.tenant) return "over-quota";
  if (session.run) return "busy";
  assertOpen(session);
  const next = { text: requestText(heartbeat.prompt, read.text), route: routeOf(session, heartbeat) };
  if (heartbeat.isolatedSession) session.send(sessionAddress(`${session.key}:heartbeat`), heartbeatPassed, next);
  else takeTurn(session, heartbeat, next);
  return undefined;
}

function onDue(session: Session, { untilMs }: { untilMs: number }): void {
  const heartbeat = heartbeatOf(session.config, session.state.agentId);
  if (!heartbeat) return;
  try {
    const reason = beat(session, heartbeat, untilMs);
    if (reason) session.log("debug", "heartbeat.skipped", { reason });
    else session.db.set(problemCell, undefined);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    session.log("warn", "heartbeat.skipped", { reason: error.type });
    session.db.set(problemCell, error.message);
    // `covey doctor` asks the sessions in the directory.
    if (!session.exists) session.update({});
  }
}

/** A beat that is only a request and a silent answer would be sent again with every later message, and tell nothing. */
function forgetIfBare(session: Session, run: EndedRun): void {
  const { lastSeq } = session.state;
  const own = readEntries(session, Math.max(1, lastSeq - 2), lastSeq).filter(({ runId }) => runId === run.id);
  if (own.length === 2 && own[0]?.seq === lastSeq - 1) leaveOut(session, lastSeq - 1);
}

function report(session: Session, run: EndedRun): void {
  if (run.outcome === "killed") return;
  const failure = session.db.get(isFailing) ? "" : `The heartbeat failed. ${run.error}`;
  const text =
    run.outcome === "success" ? alertIn(textOf(readEntry(session, run.lastTextSeq) ?? { parts: [] })) : failure;
  session.db.set(isFailing, run.outcome === "success" ? undefined : true);
  // With its run, an answer may send files.
  const answered = run.outcome === "success" ? run : undefined;
  if (text && run.route) session.chat?.reply(session, text, publicRoute(run.route), answered);
  if (!text && answered) forgetIfBare(session, run);
}

export const heartbeatTurns: Handlers<Session> = [
  before(heartbeatDue).handle(readChecklist),
  heartbeatDue.handle(onDue),

  heartbeatPassed.handle((session: Session, next) => {
    const heartbeat = heartbeatOf(session.config, session.state.agentId);
    // A reset would stop what the last beat has delegated.
    if (!heartbeat || !isIdle(session)) return;
    if (session.exists) resetSession(session);
    takeTurn(session, heartbeat, next);
  }),

  runEnded.handle((session: Session, run) => {
    if (run.extras.heartbeat) report(session, run);
  }),

  checking.handle((session: Session, { findings }) => {
    const problem = session.db.get(problemCell);
    if (problem && heartbeatOf(session.config, session.state.agentId))
      findings.push({ problem: `The latest heartbeat was skipped. ${problem}`, fixed: false });
  }),
];
