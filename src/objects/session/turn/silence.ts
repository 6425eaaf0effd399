import { type AssistantMessage, type AssistantPart, textOf, toolCallsOf } from "../../../api/entries.ts";
import { limits } from "../../../limits/index.ts";
import { sanitise } from "../../../text/sanitise.ts";
import { notify } from "../control.ts";
import { hasNews } from "../lifecycle.ts";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import { childrenIn } from "../subagents/parent/records.ts";
import { newestFirst, readEntries } from "../transcript.ts";
import { handleFailure } from "./failure.ts";
import { appendRuntimeNote, finishTurn } from "./finish.ts";
import type { ModelPlan } from "./think.ts";

// What happens when a model ends its turn with no text, so that nobody is left waiting in silence.

const ASK_AGAIN = "Your reply had no text, and nobody sees your thinking. Write your answer now.";
const OR_STAY_SILENT = "If the message that you posted was your answer, say exactly NO_REPLY.";
const STARTED = "I have started on that, and will answer when the work is done.";

/** Thinking that the model wrote as text is no answer. A control token is one. */
export function answerIn(parts: AssistantPart[]): string {
  const text = textOf({ parts }).trim();
  return sanitise(text) ? text : "";
}

/** What the model last wrote beside a tool call. It cannot be the answer to a steer or a result that came later. */
function unsentText(session: Session): string {
  const { unsentSeq } = session.run as Run;
  if (unsentSeq === undefined) return "";
  const [reply, ...later] = readEntries(session, unsentSeq, session.state.lastSeq);
  const isStale = later.some((entry) => entry.role === "user" && !["runtime", "summary"].includes(entry.source.kind));
  return reply && !isStale ? textOf(reply).trim() : "";
}

/** Whether a message or a steer has had no answer yet. A child's result is not counted: its hand-over has retries. */
function owesAnswer(session: Session): boolean {
  const run = session.run as Run;
  // A task can hand over its last text or its last tool result.
  if (run.task) return run.lastTextSeq === undefined && run.lastToolSeq === undefined;
  for (const entry of newestFirst(session)) {
    if (entry.runId !== run.id) break;
    if (entry.role === "user" && entry.source.kind === "steer") return true;
    if (entry.role === "assistant" && toolCallsOf(entry).length === 0 && answerIn(entry.parts)) return false;
  }
  return run.cause === "message";
}

function willAnswer(session: Session): boolean {
  return childrenIn(session, "active").some(({ completion }) => !completion);
}

/** Ends a turn that has left its work to children, and has said nothing of it. */
function finishAsStarted(session: Session, yielded: boolean): void {
  const { task, route } = session.run as Run;
  if (!task && !hasNews(session) && owesAnswer(session)) notify(session, route, STARTED);
  finishTurn(session, "", yielded);
}

/** The reply, which is stored, has neither text nor a tool call. */
export function takeEmptyReply(session: Session, plan: ModelPlan): void {
  const text = unsentText(session);
  if (text || hasNews(session) || !owesAnswer(session)) return finishTurn(session, text, false);
  const { toolCounts, emptyReplies = 0 } = session.run as Run;
  if (toolCounts?.sessions_spawn && willAnswer(session)) return finishAsStarted(session, false);
  const count = emptyReplies + 1;
  const mayRetry = count < limits.emptyReplies;
  // A fallback model starts its own count.
  session.updateRun({ emptyReplies: mayRetry ? count : undefined });
  if (mayRetry) return appendRuntimeNote(session, toolCounts?.message ? `${ASK_AGAIN} ${OR_STAY_SILENT}` : ASK_AGAIN);
  const message = `${plan.model.ref} gave no answer, though it was asked ${count} times.`;
  handleFailure(session, { ok: false, kind: "final", message, unbilled: false }, plan.inputTokens);
}

/** The reply's call of `sessions_yield` has been accepted. */
export function takeYield(session: Session, reply: AssistantMessage): void {
  const text = answerIn(reply.parts) || unsentText(session);
  const hasOnlyThought =
    !text && reply.parts.some((part) => part.type === "thinking" || textOf({ parts: [part] }).trim());
  if (hasOnlyThought) finishAsStarted(session, true);
  else finishTurn(session, text, true);
}
