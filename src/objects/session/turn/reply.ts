import { type AssistantPart, textParts, toolCallsOf } from "../../../api/entries.ts";
import { limits } from "../../../limits/index.ts";
import type { ModelReply } from "../../../models/types.ts";
import { endRun } from "../lifecycle.ts";
import { type OpenCall, openCalls, storeResult } from "../open-calls.ts";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import { hasActiveChildren } from "../subagents/parent/records.ts";
import { append } from "../transcript.ts";
import { handleFailure } from "./failure.ts";
import { finishTurn } from "./finish.ts";
import { answerIn, takeEmptyReply } from "./silence.ts";
import type { ModelPlan } from "./think.ts";

interface Step {
  plan: ModelPlan;
  reply: Extract<ModelReply, { ok: true }>;
  startedAtMs: number;
  /** A budget has lowered the limit on its output. */
  isBudgeted: boolean;
}

/** Gives the answer in the parts. */
function store(session: Session, { plan, reply, startedAtMs }: Step, parts: AssistantPart[]): string {
  const message = { role: "assistant" as const, parts, model: plan.model.ref, usage: reply.usage, startedAtMs };
  const { seq } = append(session, message);
  const names = toolCallsOf(message).map((part) => part.name.slice(0, 128));
  const text = answerIn(parts);
  const { steps, lastTextSeq, unsentSeq, trying, cutOffs } = session.run as Run;
  session.updateRun({
    steps: steps + 1,
    lastTextSeq: text ? seq : lastTextSeq,
    // Text beside a call of `message` is often the very message, which must not be posted twice.
    unsentSeq: names.includes("message") ? undefined : text && names.length > 0 ? seq : unsentSeq,
    // Only a whole call of the same tool shows that the model has found a way round the limit.
    cutOffs: cutOffs && !reply.cutOff && names.includes(cutOffs.tool) ? undefined : cutOffs,
    // A run stays on the fallback that worked, and within the window that its provider took.
    trying: trying && { index: trying.index, failures: 0, contextTokens: trying.contextTokens },
    lastError: undefined,
    limited: undefined,
    open: names.length > 0 ? { seq, names, calls: names.map(() => "pending") } : undefined,
  });
  if (session.state.abortedLastRun) session.update({ abortedLastRun: false });
  return text;
}

function fail(session: Session, { plan }: Step, message: string): void {
  handleFailure(session, { ok: false, kind: "final", message, unbilled: false }, plan.inputTokens);
}

/** The call is never made, even if its arguments parse: some servers close the JSON that the model left open. */
function refuseCutOffCall(session: Session, step: Step, limit: string): void {
  store(session, step, step.reply.parts);
  const call = openCalls(session).at(-1) as OpenCall;
  const text = `This call was not made: your reply was cut off in its arguments, at the limit of ${limit}. Send less at once, such as a long text in several calls.`;
  storeResult(session, call, { parts: textParts(text), isError: true });
  const tool = call.part.name.slice(0, 128);
  const count = ((session.run as Run).cutOffs?.count ?? 0) + 1;
  const mayRetry = count < limits.cutOffCalls;
  // A fallback model starts its own count.
  session.updateRun({ cutOffs: mayRetry ? { tool, count } : undefined });
  if (mayRetry) return;
  const advice = `Raise ${step.isBudgeted ? "the budget" : "its maxTokens"}, or ask for less at once.`;
  fail(session, step, `${step.plan.model.ref} was cut off ${count} times in a tool call, at its ${limit}. ${advice}`);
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
  } else if (reply.parts.at(-1)?.type === "toolCall") {
    refuseCutOffCall(session, step, limit);
  } else if (reply.parts.some((part) => part.type === "toolCall")) {
    store(session, step, reply.parts);
  } else if (step.isBudgeted || answerIn(reply.parts)) {
    const mark = `[Cut off at the limit of ${limit}.]`;
    session.broadcast({ type: "delta", runId: (session.run as Run).id, text: `\n${mark}` });
    finishTurn(session, store(session, step, [...reply.parts, ...textParts(mark)]), false);
  } else {
    const message = `${plan.model.ref} used its ${limit} before it had written an answer. Raise its maxTokens, or lower the thinking level.`;
    fail(session, step, message);
  }
}

/** Stores the model's reply. One without tool calls ends the turn. */
export function takeReply(session: Session, step: Step): void {
  const { parts, cutOff } = step.reply;
  if (cutOff) return takeCutOff(session, step);
  const text = store(session, step, parts);
  if (parts.some((part) => part.type === "toolCall")) return;
  if (text) finishTurn(session, text, false);
  else takeEmptyReply(session, step.plan);
}
