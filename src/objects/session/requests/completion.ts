import { defineCell } from "../../../actor/db.ts";
import { defineCall, defineEndpoint, type Handlers } from "../../../actor/handlers.ts";
import { readReceipt, writeReceipt } from "../../../actor/receipts.ts";
import { openStream } from "../../../actor/stream.ts";
import type { Caller } from "../../../api/audit.ts";
import { addUsage, type Message, NO_USAGE, textOf, type Usage } from "../../../api/entries.ts";
import type { SessionEvent } from "../../../api/events.ts";
import type { ApiError } from "../../../api/problems.ts";
import { resolveModel } from "../../../models/catalog.ts";
import { Refusal } from "../../../refusal.ts";
import { parseResult } from "../../../text/output-schema.ts";
import { visibleText } from "../../../text/tokens.ts";
import { runCommand } from "../commands/command.ts";
import { acceptMessage, assertOpen } from "../control.ts";
import type { InboxItem } from "../inbox.ts";
import { isIdle } from "../lifecycle.ts";
import { agentModels } from "../models.ts";
import { publishNow } from "../publish.ts";
import type { Session } from "../session.ts";
import type { EndedRun, Run } from "../state.ts";
import { childrenIn, type OpenStatus } from "../subagents/parent/records.ts";
import { checkTypedResult } from "../subagents/typed-results.ts";
import { append, readEntry } from "../transcript.ts";
import { userBudgetSpent } from "../turn/user-budget.ts";
import { type Fulfilment, keepTerms, resumeTerms } from "./completion-settings.ts";

export interface CompletionRequest {
  /** The same when the Worker connects again, or a client repeats its idempotency key. */
  key: string;
  /** Of the request's body. With `isRetry`, it finds the request that is still running. */
  digest: string;
  isRetry: boolean;
  /** Seeds a session that is new. */
  history: Message[];
  item: Pick<InboxItem, "message" | "model" | "thinking" | "instructions" | "extras">;
  scope: string;
  by?: Caller;
  wantsDeltas: boolean;
  revision: number;
}

/** One JSON line each. `start` begins the text of another model call. */
export type CompletionEvent =
  | { type: "start" }
  | { type: "delta"; text: string }
  | ({ type: "done"; text: string; keyReused?: boolean } & Pick<Answer, "usage" | "error"> & Fulfilment);

interface Answer extends Fulfilment {
  runId: string;
  /** The roots of other work that this answer has come to depend on. */
  joined?: string[];
  /** The request has left the inbox, and its own run is over. */
  hasRun?: boolean;
  digest: string;
  usage: Usage;
  textSeq?: number;
  error?: ApiError;
}

export const completionEndpoint = defineEndpoint("/completion");
/** Requests that name no session get one each. Those with the same body are numbered here; a retry gets the latest number. */
export const numberRequest = defineCall<{ isRetry: boolean }, number>("completion.number");
/** The key of the latest request with this digest that has no answer yet. */
export const findRunning = defineCall<{ digest: string }, string | undefined>("completion.running");

const KEY_PREFIX = "completion/";
const requestCount = defineCell<number>("completion.count");
/** The answers that may still change, by their requests' keys. */
const openAnswers = defineCell<Record<string, Answer>>("completion.open");

function changeAnswers(session: Session, change: (answer: Answer) => Answer): void {
  const open = session.db.get(openAnswers);
  if (open) session.db.set(openAnswers, Object.fromEntries(Object.entries(open).map(([key, it]) => [key, change(it)])));
}

function rootsOf(answer: Answer): string[] {
  return [answer.runId, ...(answer.joined ?? [])];
}

function worksFor(run: Run, answer: Answer): boolean {
  return rootsOf(answer).some((root) => root === run.rootRunId || run.joinedRoots?.includes(root));
}

function answersOf(session: Session, run: Run): Answer[] {
  return Object.values(session.db.get(openAnswers) ?? {}).filter((answer) => worksFor(run, answer));
}

function childRoots(session: Session, ...statuses: OpenStatus[]): string[] {
  return statuses.flatMap((status) => childrenIn(session, status)).map((child) => child.spawn.rootRunId);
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
  const entry = readEntry(session, run.lastTextSeq);
  if (!entry || !visibleText(textOf(entry))) return { ...answer, error: undefined };
  const { cutOff, unsupported } = run.extras;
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
    idle || (!!answer.hasRun && !isAmong(answer, awaited) && !(run && worksFor(run, answer)));
  const { final = [], rest } = Object.groupBy(open, ([, answer]) => (isFinal(answer) ? "final" : "rest"));
  if (final.length === 0) return;
  session.db.transact(() => {
    for (const [key, answer] of final) writeReceipt(session, key, answer);
    session.db.set(openAnswers, rest && Object.fromEntries(rest));
  });
}

function runningKey(session: Session, digest: string): string | undefined {
  closeAnswers(session);
  return Object.entries(session.db.get(openAnswers) ?? {}).findLast(([, answer]) => answer.digest === digest)?.[0];
}

/** Daily caps start again at 00:00 UTC. */
export function secondsToNextDay(nowMs: number): number {
  return (new Date(nowMs).setUTCHours(24, 0, 0, 0) - nowMs) / 1000;
}

function assertUncapped(session: Session, { model }: CompletionRequest["item"]): void {
  const { tenant, state } = session;
  if (!tenant.capped.tenant && !tenant.capped.operator) return;
  const ref = model ?? state.modelOverride ?? (state.models ?? agentModels(session, state.agentId))[0];
  const isOperators = resolveModel(tenant, ref as string)?.payer === "operator";
  const capped = tenant.capped.tenant ?? (isOperators ? tenant.capped.operator : undefined);
  if (capped) throw new Refusal(429, "over_quota", capped, secondsToNextDay(session.host.now()));
}

/** Gives the key of the answer that the request is to wait for. */
function accept(session: Session, request: CompletionRequest): string {
  const running = runningKey(session, request.digest);
  const key = KEY_PREFIX + request.key;
  const open = session.db.get(openAnswers) ?? {};
  if (open[key] || readReceipt(session, key)) return key;
  if (request.isRetry && running) return running;
  assertUncapped(session, request.item);
  if (!session.exists) for (const message of request.history) append(session, message);
  const runId = acceptMessage(session, request.item);
  session.db.set(openAnswers, { ...open, [key]: { runId, digest: request.digest, usage: NO_USAGE } });
  return key;
}

function doneEvent(session: Session, answer: Answer, request: CompletionRequest): CompletionEvent {
  const { usage, error, cutOff, unsupported } = answer;
  const entry = readEntry(session, answer.textSeq);
  const text = entry ? textOf(entry) : "";
  const keyReused = answer.digest !== request.digest;
  const done = { type: "done" as const, text: visibleText(text), usage, error, cutOff, unsupported, keyReused };
  const schema = request.item.extras?.outputSchema;
  if (!schema || error || cutOff || keyReused) return done;
  const parsed = parseResult(schema, text);
  if ("value" in parsed) return { ...done, text: JSON.stringify(parsed.value) };
  const message = `The agent's answer does not fit response_format: ${parsed.problem}`;
  return { ...done, error: { type: "invalid_output", message } };
}

const line = (event: CompletionEvent): string => `${JSON.stringify(event)}\n`;

function follow(session: Session, key: string, request: CompletionRequest): Response {
  const stream = openStream(session.host, "\n", () => session.listeners.delete(listen));
  const finish = (): void => {
    const open = session.db.get(openAnswers)?.[key];
    // Many requests may wait for their turn, and each hears of every run's end.
    if (open && !open.hasRun && session.run) return;
    closeAnswers(session);
    const answer = readReceipt<Answer>(session, key)?.value;
    if (!answer) return;
    session.listeners.delete(listen);
    void session.background(async () => {
      await publishNow(session);
      stream.write(line(doneEvent(session, answer, request)));
      stream.close();
    });
  };
  // While children work, what the model says is not the answer yet.
  let isShown = false;
  const listen = (event: SessionEvent): void => {
    if (event.type === "idle" || (event.type === "run" && event.state === "ended")) finish();
    if (event.type === "delta" && isShown) stream.write(line({ type: "delta", text: event.text }));
    if (event.type !== "step" || !request.wantsDeltas) return;
    const answer = session.db.get(openAnswers)?.[key];
    isShown = !!answer && session.run?.rootRunId === answer.runId && !isAmong(answer, childRoots(session, "active"));
    if (isShown) stream.write(line({ type: "start" }));
  };
  session.listeners.add(listen);
  stream.write("\n");
  finish();
  return new Response(stream.body);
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
  changeAnswers(session, (answer) => (isAmong(answer, awaited) ? { ...answer, error: STOPPED } : answer));
}

/** The message that would have started this run has been dropped from the inbox. */
export function stopCompletionOf(session: Session, runId: string | undefined): void {
  changeAnswers(session, (answer) => (answer.runId === runId ? { ...answer, hasRun: true, error: STOPPED } : answer));
}

export const completions: Handlers<Session> = [
  completionEndpoint.handle(async (session: Session, http) => {
    const request = await http.json<CompletionRequest>();
    await session.prepare(request.revision);
    assertOpen(session);
    const text = textOf(request.item.message);
    const command = runCommand(session, { text, sender: { scope: request.scope, by: request.by } }, request.key);
    if (command) return new Response(`\n${line({ type: "done", text: await command, usage: NO_USAGE })}`);
    return follow(
      session,
      session.db.transact(() => accept(session, request)),
      request,
    );
  }),

  numberRequest.handle((session: Session, { isRetry }) => {
    const count = session.db.get(requestCount) ?? 0;
    if (isRetry) return count;
    session.db.set(requestCount, count + 1);
    return count + 1;
  }),

  findRunning.handle((session: Session, { digest }) => runningKey(session, digest)?.slice(KEY_PREFIX.length)),
];
