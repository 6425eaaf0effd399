import { defineTimer, type Handlers } from "../../../actor/handlers.ts";
import { textParts } from "../../../api/entries.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { acceptMessage } from "../../../objects/session/control.ts";
import { runEnded, sessionErasing, workStopped } from "../../../objects/session/hooks.ts";
import { bounded } from "../../../objects/session/outputs.ts";
import type { Session } from "../../../objects/session/session.ts";
import { append } from "../../../objects/session/transcript.ts";
import { finishToolCall, renameWait } from "../../../objects/session/turn/suspended.ts";
import { markUntrusted } from "../../../text/untrusted.ts";
import { withoutMiddle } from "../output.ts";
import { abandonCommand, commandReported, hubAddress, presenceChanged } from "../protocol.ts";
import type { Report } from "../wire.ts";
import {
  changeProcess,
  findProcess,
  forgetOldest,
  forgetProcess,
  outputCell,
  type Process,
  processesOf,
  stopProcess,
  waitOf,
} from "./processes.ts";
import { describeEnding, joinLines, progressResult, showNotes, statusOf, wholeResult } from "./results.ts";

const NOTICE_CHARS = 2000;
const noticeTimer = defineTimer("runner.notice");

function keepOutput(session: Session, { id, stdout, stderr, notes }: Report): void {
  const news = hideSecrets(joinLines([stdout, stderr, showNotes(notes)]), session.tenant);
  if (!news) return;
  const before = session.db.get(outputCell(id)) ?? { text: "", unreadChars: 0 };
  const text = withoutMiddle(before.text + news);
  session.db.set(outputCell(id), { text, unreadChars: Math.min(text.length, before.unreadChars + news.length) });
}

/** It starts no turn. A later run that is already under way has `process`. */
function leaveOutput(session: Session, { id, title }: Process): void {
  const { text } = session.db.get(outputCell(id)) ?? {};
  if (!text || session.run) return;
  const head = `[Runtime] The command (${title}) was ended with its run. It had printed:`;
  const parts = textParts(joinLines([head, markUntrusted(bounded(session, text), session.host.uuid())]));
  append(session, { role: "user", parts, source: { kind: "runtime" } });
}

function takeReport(session: Session, report: Report): void {
  const { id, ending, answers } = report;
  const before = findProcess(session, id);
  if (!before) return;
  const own = before.isListed ? undefined : before.waiters[0];
  if (ending && own && finishToolCall(session, own.callId, wholeResult(report, ending))) {
    return forgetProcess(session, id);
  }
  keepOutput(session, report);
  const served = before.waiters.filter(({ question }) => ending || (question !== undefined && question === answers));
  changeProcess(session, id, {
    isListed: true,
    waiters: before.waiters.filter((waiter) => !served.includes(waiter)),
    ending: ending && { ...ending, atMs: session.host.now() },
  });
  for (const { callId, lines } of served) {
    finishToolCall(session, callId, progressResult(session, findProcess(session, id) as Process, lines));
  }
  if (ending && before.leavesOutput) leaveOutput(session, before);
  if (ending && before.isRemoved) forgetProcess(session, id);
  forgetOldest(session);
  noticeSoon(session);
}

function untold(session: Session): Process[] {
  return processesOf(session).filter(({ ending, notifies }) => ending && notifies);
}

function noticeSoon(session: Session): void {
  if (untold(session).length > 0) session.timers.set(noticeTimer, session.host.now());
}

/** Starts a turn for a background command that has ended. A run under way may still ask for it itself. */
function notice(session: Session): void {
  for (const { id, title, ending, route } of untold(session)) {
    if (session.run || session.state.archivedAtMs) return;
    changeProcess(session, id, { notifies: false });
    const { text = "" } = session.db.get(outputCell(id)) ?? {};
    if (!ending || (statusOf(ending) === "completed" && !text)) continue;
    const head = `[Runtime] The background command ${id} (${title}) has ended. ${describeEnding(ending)}`;
    const tail = text && markUntrusted(text.slice(-NOTICE_CHARS).toWellFormed(), session.host.uuid());
    const parts = textParts(joinLines([head, tail]));
    acceptMessage(session, { message: { role: "user", parts, source: { kind: "runtime" } }, route });
  }
}

export const sessionHandlers: Handlers<Session> = [
  commandReported.handle(takeReport),
  noticeTimer.handle(notice),

  presenceChanged.handle((session: Session, { id, isAway }) => {
    const known = findProcess(session, id);
    if (!known) return;
    changeProcess(session, id, { isAway });
    for (const { callId } of known.waiters) renameWait(session, callId, waitOf({ isAway }));
  }),

  // A conversation's background commands go on from one message to the next. A sub-agent's end with its run.
  runEnded.handle((session: Session) => {
    for (const it of processesOf(session).filter(({ ending }) => !ending)) {
      const waiters = it.waiters.filter(({ inTurn }) => !inTurn);
      const isAbandoned = !it.isListed && waiters.length === 0;
      const isChild = session.state.role !== "main";
      changeProcess(session, it.id, { waiters });
      if (isAbandoned) changeProcess(session, it.id, { isListed: true, leavesOutput: isChild });
      if (isAbandoned || isChild) stopProcess(session, it);
    }
    noticeSoon(session);
  }),

  sessionErasing.handle((session: Session) => {
    for (const { id, runner, ending } of processesOf(session)) {
      if (!ending) session.send(hubAddress(runner), abandonCommand, { id });
    }
  }),

  workStopped.handle((session: Session) => {
    for (const it of processesOf(session)) stopProcess(session, it);
  }),
];
