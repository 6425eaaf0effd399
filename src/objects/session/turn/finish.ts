import { textParts } from "../../../api/entries.ts";
import { isStrayHeartbeatOk, visibleText } from "../../../text/tokens.ts";
import { usageFooter } from "../commands/usage.ts";
import { endRun, hasNews, pauseRun, shouldSleep } from "../lifecycle.ts";
import { reviewCompletion } from "../requests/answers.ts";
import type { Session } from "../session.ts";
import { askForAnswer, markAnswered } from "../subagents/parent/answering.ts";
import { checkTypedResult } from "../subagents/typed-results.ts";
import { append } from "../transcript.ts";

export function appendRuntimeNote(session: Session, text: string): void {
  append(session, { role: "user", parts: textParts(`[Runtime] ${text}`), source: { kind: "runtime" } });
}

/** Why a task may not succeed yet: it is sent back to work with a message, or it fails. */
export type Objection = { retry: string } | { fail: string };

/**
 * The model has stopped. In the same transaction that looks at the inbox and the children, the run goes on,
 * sleeps or succeeds. Only a task waits for its children: any other session must stay free for the next message.
 */
export function finishTurn(session: Session, text: string, yielded: boolean): void {
  const run = session.updateRun({ unsentSeq: undefined });
  const visible = visibleText(text);
  if (visible && !isStrayHeartbeatOk(visible))
    session.chat?.reply(session, visible + usageFooter(session, run), run.route, run);
  if (text || yielded) markAnswered(session, run);
  if (hasNews(session)) return;
  const repair = reviewCompletion(session, text, yielded);
  if (repair) return appendRuntimeNote(session, repair);
  if (!run.task) return endRun(session, { outcome: "success" });
  if (shouldSleep(session)) return pauseRun(session, "children");
  // The children that it yielded for were all stopped, so the run goes on: it has not given its result yet.
  if (yielded) return;
  const objection = checkTypedResult(session, text) ?? askForAnswer(session);
  if (!objection) endRun(session, { outcome: "success" });
  else if ("fail" in objection) endRun(session, { outcome: "error", error: objection.fail });
  else appendRuntimeNote(session, objection.retry);
}
