import { type AssistantPart, textOf, textParts, toolCallsOf } from "../../../api/entries.ts";
import type { ModelReply } from "../../../models/types.ts";
import { sanitise } from "../../../text/sanitise.ts";
import { endRun } from "../lifecycle.ts";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import { hasActiveChildren } from "../subagents/parent/records.ts";
import { append } from "../transcript.ts";
import { handleFailure } from "./failure.ts";
import { finishTurn } from "./finish.ts";
import type { ModelPlan } from "./think.ts";

interface Step {
  plan: ModelPlan;
  reply: Extract<ModelReply, { ok: true }>;
  startedAtMs: number;
  /** A budget has lowered the limit on its output. */
  isBudgeted: boolean;
}

/** Thinking that the model wrote as text is no answer. A control token is one. */
function answerIn(parts: AssistantPart[]): string {
  const text = textOf({ parts }).trim();
  return sanitise(text) ? text : "";
}

/** Gives the answer in the parts. */
function store(session: Session, { plan, reply, startedAtMs }: Step, parts: AssistantPart[]): string {
  const message = { role: "assistant" as const, parts, model: plan.model.ref, usage: reply.usage, startedAtMs };
  const { seq } = append(session, message);
  const names = toolCallsOf(message).map((part) => part.name.slice(0, 128));
  const text = answerIn(parts);
  const { steps, lastTextSeq, trying } = session.run as Run;
  session.updateRun({
    steps: steps + 1,
    lastTextSeq: text ? seq : lastTextSeq,
    // A run stays on the fallback that worked, and within the window that its provider took.
    trying: trying && { index: trying.index, failures: 0, contextTokens: trying.contextTokens },
    lastError: undefined,
    open: names.length > 0 ? { seq, names, calls: names.map(() => "pending") } : undefined,
  });
  if (session.state.abortedLastRun) session.update({ abortedLastRun: false });
  return text;
}

/** Half an answer must not pass for a whole one. */
function takeCutOff(session: Session, step: Step): void {
  const { plan, reply } = step;
  const limit = `${plan.maxOutputTokens} output tokens`;
  // Active children will give some of a budget back.
  if (step.isBudgeted && !hasActiveChildren(session)) {
    store(session, step, reply.parts);
    const error = `The budget is spent: it left ${limit} for the last reply, which was cut off.`;
    endRun(session, { outcome: "error", partial: true, error });
  } else if (step.isBudgeted || answerIn(reply.parts)) {
    const mark = `[Cut off at the limit of ${limit}.]`;
    session.broadcast({ type: "delta", runId: (session.run as Run).id, text: `\n${mark}` });
    finishTurn(session, store(session, step, [...reply.parts, ...textParts(mark)]), false);
  } else {
    const message = `${plan.model.ref} used its ${limit} before it had written an answer. Raise its maxTokens, or lower the thinking level.`;
    handleFailure(session, { ok: false, kind: "final", message, unbilled: false }, plan.inputTokens);
  }
}

/** Stores the model's reply. One without tool calls ends the turn. */
export function takeReply(session: Session, step: Step): void {
  const { parts, cutOff } = step.reply;
  if (parts.some((part) => part.type === "toolCall")) store(session, step, parts);
  else if (cutOff) takeCutOff(session, step);
  else finishTurn(session, store(session, step, parts), false);
}
