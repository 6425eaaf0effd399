import { defineCell } from "../../../actor/db.ts";
import { readReceipt, writeReceipt } from "../../../actor/receipts.ts";
import { addUsage, NO_USAGE, textOf, type Usage } from "../../../api/entries.ts";
import type { ApiError } from "../../../api/problems.ts";
import { visibleText } from "../../../text/tokens.ts";
import { dropItems, peekItem } from "../inbox.ts";
import { advance, endRun, isIdle, raiseEpoch } from "../lifecycle.ts";
import type { Session } from "../session.ts";
import type { EndedRun, Run } from "../state.ts";
import { childrenIn, type OpenStatus } from "../subagents/parent/records.ts";
import { checkTypedResult } from "../subagents/typed-results.ts";
import { demandClientCall, type HandedCalls } from "../tools/client-tools.ts";
import { readEntry } from "../transcript.ts";
import { userBudgetSpent } from "../turn/user-budget.ts";
import { type Fulfilment, keepTerms, resumeTerms } from "./completion-settings.ts";

// A request in OpenAI's protocols is answered when its own work is done, which may take several runs.

export interface Answer extends Fulfilment {
  runId: string;
  /** The roots of other work that this answer has come to depend on. */
  joined?: string[];
  /** The request has left the inbox, and its own run is over. */
  hasRun?: boolean;
  digest: string;
  usage: Usage;
  textSeq?: number;
  /** The calls of the client's own tools that it ends on. */
  handed?: HandedCalls;
  error?: ApiError;
}

/** The answers that may still change, by their requests' keys. */
const openAnswers = defineCell<Record<string, Answer>>("completion.open");
/** The calls that the latest answer ended on, and the work behind it, until the next request. */
const awaitedCalls = defineCell<{ seq: number; roots: string[] }>("completion.awaited");

function changeAnswers(session: Session, change: (answer: Answer) => Answer): void {
  const open = session.db.get(openAnswers);
  if (open) session.db.set(openAnswers, Object.fromEntries(Object.entries(open).map(([key, it]) => [key, change(it)])));
}

function rootsOf(answer: Answer): string[] {
  return [answer.runId, ...(answer.joined ?? [])];
}

function worksFor(run: Run, answer: Answer): boolean {
  if (answer.handed) return false;
  return rootsOf(answer).some((root) => root === run.rootRunId || run.joinedRoots?.includes(root));
}

function answersOf(session: Session, run: Run): Answer[] {
  return Object.values(session.db.get(openAnswers) ?? {}).filter((answer) => worksFor(run, answer));
}

function childRoots(session: Session, ...statuses: OpenStatus[]): string[] {
  const children = statuses.flatMap((status) => childrenIn(session, status));
  return children.flatMap(({ completion, spawn }) => (completion === "none" ? [] : spawn.rootRunId));
}

function isAmong(answer: Answer, roots: string[]): boolean {
  return rootsOf(answer).some((root) => roots.includes(root));
}

function join(answer: Answer, roots: string[]): Answer {
  const joined = [...new Set([...rootsOf(answer), ...roots])].slice(1);
  return joined.length > 0 ? { ...answer, joined } : answer;
}

function failureOf(session: Session, { outcome, error = outcome }: EndedRun): Answer["error"] {
  return {
    type: [...Object.values(session.tenant.capped), userBudgetSpent(session)].includes(error)
      ? "over_quota"
      : `run_${outcome}`,
    message: error,
  };
}

function withRun(session: Session, before: Answer, run: EndedRun): Answer {
  if (!worksFor(run, before)) return before;
  const hasRun = before.hasRun || run.id === before.runId;
  const answer = { ...join(before, [run.rootRunId]), hasRun, usage: addUsage(before.usage, run.usage) };
  if (run.outcome !== "success") return { ...answer, error: failureOf(session, run) };
  const { handed, cutOff, unsupported } = run.extras;
  if (handed) {
    session.db.set(awaitedCalls, { seq: handed.seq, roots: rootsOf(answer) });
    return { ...answer, error: undefined, textSeq: handed.seq, handed, cutOff: undefined, unsupported };
  }
  const entry = readEntry(session, run.lastTextSeq);
  if (!entry || !visibleText(textOf(entry))) return { ...answer, error: undefined };
  return { ...answer, error: undefined, textSeq: entry.seq, cutOff, unsupported };
}

/** An answer becomes a receipt once its own work is done, whatever else the session does. */
function closeAnswers(session: Session): void {
  const open = Object.entries(session.db.get(openAnswers) ?? {});
  if (open.length === 0) return;
  const { run } = session;
  const idle = isIdle(session);
  const awaited = idle ? [] : childRoots(session, "active", "stored", "consumed");
  const isFinal = (answer: Answer): boolean =>
    idle || !!answer.handed || (!!answer.hasRun && !isAmong(answer, awaited) && !(run && worksFor(run, answer)));
  const { final = [], rest } = Object.groupBy(open, ([, answer]) => (isFinal(answer) ? "final" : "rest"));
  if (final.length === 0) return;
  session.db.transact(() => {
    for (const [key, answer] of final) writeReceipt(session, key, answer);
    session.db.set(openAnswers, rest && Object.fromEntries(rest));
  });
}

export function runningKey(session: Session, digest: string): string | undefined {
  closeAnswers(session);
  return Object.entries(session.db.get(openAnswers) ?? {}).findLast(([, answer]) => answer.digest === digest)?.[0];
}

/** An answer that follows the results of a client's tools also waits for the children of the one that called them. */
export function openAnswer(session: Session, key: string, runId: string, digest: string, hasResults: boolean): void {
  const { db } = session;
  const answer = join({ runId, digest, usage: NO_USAGE }, (hasResults && db.get(awaitedCalls)?.roots) || []);
  db.set(openAnswers, { ...db.get(openAnswers), [key]: answer });
  db.set(awaitedCalls, undefined);
}

export function awaitsCallsOf(session: Session, seq: number): boolean {
  return session.db.get(awaitedCalls)?.seq === seq;
}

export function findOpenAnswer(session: Session, key: string): Answer | undefined {
  return session.db.get(openAnswers)?.[key];
}

export function findFinalAnswer(session: Session, key: string): Answer | undefined {
  closeAnswers(session);
  return readReceipt<Answer>(session, key)?.value;
}

/** Whether what the model is about to say may be this answer. While children work, it is not. */
export function isBeingWritten(session: Session, answer: Answer): boolean {
  return session.run?.rootRunId === answer.runId && !isAmong(answer, childRoots(session, "active"));
}

const STOPPED = { type: "run_killed", message: "The session was stopped." };

/** A run that answers results works under the request that they were delegated for. */
export function resumeCompletion(session: Session, run: Run): void {
  const [answer] = run.cause === "result" ? answersOf(session, run) : [];
  if (answer) resumeTerms(session, run, answer.runId);
}

/** The model has stopped. Gives what to tell it, if its answer has to be written again. */
export function reviewCompletion(session: Session, text: string, yielded: boolean): string | undefined {
  const run = session.run as Run;
  const answers = answersOf(session, run);
  if (answers.length === 0) return undefined;
  const awaited = childRoots(session, "active", "stored");
  const delegates = answers.some((answer) => isAmong(answer, awaited));
  if (!yielded && !delegates) {
    if (run.extras.clientTools?.required) return demandClientCall(session);
    const objection = run.extras.cutOff ? undefined : checkTypedResult(session, text);
    return objection && "retry" in objection ? objection.retry : undefined;
  }
  // A run that yields with no children of its own waits for those of an earlier message.
  if (!delegates) changeAnswers(session, (it) => (worksFor(run, it) ? join(it, awaited) : it));
  if (run.cause === "message") keepTerms(session, run);
  return undefined;
}

export function addRunToCompletions(session: Session, run: EndedRun): void {
  changeAnswers(session, (answer) => withRun(session, answer, run));
}

/** The session is being stopped, so answers that wait for children will not come. */
export function stopCompletions(session: Session): void {
  if (!session.db.get(openAnswers)) return;
  const awaited = childRoots(session, "active");
  changeAnswers(session, (answer) =>
    isAmong(answer, awaited) && !answer.handed ? { ...answer, error: STOPPED } : answer,
  );
}

/** The message that would have started this run has been dropped from the inbox. */
export function stopCompletionOf(session: Session, runId: string | undefined): void {
  changeAnswers(session, (answer) => (answer.runId === runId ? { ...answer, hasRun: true, error: STOPPED } : answer));
}

/** Stops the work for one answer. Once that has begun, the session's children are stopped with it. */
export function cancelAnswer(session: Session, key: string, reason: string): void {
  closeAnswers(session);
  const answer = findOpenAnswer(session, key);
  if (!answer) return;
  const queued = dropItems(
    session,
    (item) => item.kind === "message" && peekItem(session, item).runId === answer.runId,
  );
  if (queued.length > 0) return;
  raiseEpoch(session, reason);
  if (session.run && worksFor(session.run, answer)) endRun(session, { outcome: "killed", error: reason });
  // Between two of its runs, nothing else would mark it.
  changeAnswers(session, (it) => (it.runId === answer.runId ? { ...it, error: STOPPED } : it));
  advance(session);
}
