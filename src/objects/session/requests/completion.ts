import { defineCell } from "../../../actor/db.ts";
import { defineCall, defineEndpoint, type Handlers } from "../../../actor/handlers.ts";
import { readReceipt, writeReceipt } from "../../../actor/receipts.ts";
import { openStream } from "../../../actor/stream.ts";
import { addUsage, type Message, NO_USAGE, textOf, type Usage } from "../../../api/entries.ts";
import type { SessionEvent } from "../../../api/events.ts";
import { visibleText } from "../../../text/tokens.ts";
import { runCommand } from "../commands/command.ts";
import { acceptMessage, assertOpen } from "../control.ts";
import type { InboxItem } from "../inbox.ts";
import { isIdle } from "../lifecycle.ts";
import { publishNow } from "../publish.ts";
import type { Session } from "../session.ts";
import type { EndedRun } from "../state.ts";
import { hasActiveChildren } from "../subagents/parent/records.ts";
import { append, readEntry } from "../transcript.ts";

export interface CompletionRequest {
  /** The same when the Worker connects again, or a client repeats its idempotency key. */
  key: string;
  /** Of the request's body. With `isRetry`, it finds the request that is still running. */
  digest: string;
  isRetry: boolean;
  /** Seeds a session that is new. */
  history: Message[];
  item: Pick<InboxItem, "message" | "model" | "thinking" | "instructions">;
  scope: string;
  wantsDeltas: boolean;
  revision: number;
}

/** One JSON line each. `start` begins the text of another model call. */
export type CompletionEvent =
  | { type: "start" }
  | { type: "delta"; text: string }
  | { type: "done"; text: string; usage: Usage; error?: { type: string; message: string } };

interface Answer {
  runId: string;
  digest: string;
  usage: Usage;
  textSeq?: number;
  error?: { type: string; message: string };
}

export const completionEndpoint = defineEndpoint("/completion");
/** Requests that name no session get one each. Those with the same body are numbered here, so that a retry finds its own. */
export const numberRequest = defineCall<{ isRetry: boolean }, number>("completion.number");

const requestCount = defineCell<number>("completion.count");
/** The answers that may still change, by their requests' keys. */
const openAnswers = defineCell<Record<string, Answer>>("completion.open");

function changeAnswers(session: Session, change: (answer: Answer) => Answer): void {
  const open = session.db.get(openAnswers);
  if (open) session.db.set(openAnswers, Object.fromEntries(Object.entries(open).map(([key, it]) => [key, change(it)])));
}

function withRun(session: Session, answer: Answer, run: EndedRun): Answer {
  if (run.rootRunId !== answer.runId && !run.joinedRoots?.includes(answer.runId)) return answer;
  const usage = addUsage(answer.usage, run.usage);
  if (run.outcome !== "success")
    return { ...answer, usage, error: { type: `run_${run.outcome}`, message: run.error ?? run.outcome } };
  const entry = readEntry(session, run.lastTextSeq);
  return {
    ...answer,
    usage,
    error: undefined,
    textSeq: entry && visibleText(textOf(entry)) ? entry.seq : answer.textSeq,
  };
}

/** Once the session is idle no answer can change, and each becomes a receipt. */
function closeAnswers(session: Session): void {
  if (!isIdle(session)) return;
  session.db.transact(() => {
    for (const [key, answer] of Object.entries(session.db.get(openAnswers) ?? {})) writeReceipt(session, key, answer);
    session.db.set(openAnswers, undefined);
  });
}

/** Gives the key of the answer that the request is to wait for. */
function accept(session: Session, request: CompletionRequest): string {
  closeAnswers(session);
  const key = `completion/${request.key}`;
  const open = session.db.get(openAnswers) ?? {};
  if (open[key] || readReceipt(session, key)) return key;
  const running = request.isRetry && Object.keys(open).findLast((other) => open[other]?.digest === request.digest);
  if (running) return running;
  if (!session.exists) for (const message of request.history) append(session, message);
  const runId = acceptMessage(session, request.item);
  session.db.set(openAnswers, { ...open, [key]: { runId, digest: request.digest, usage: NO_USAGE } });
  return key;
}

function doneEvent(session: Session, { textSeq, usage, error }: Answer): CompletionEvent {
  const entry = readEntry(session, textSeq);
  return { type: "done", text: entry ? visibleText(textOf(entry)) : "", usage, error };
}

const line = (event: CompletionEvent): string => `${JSON.stringify(event)}\n`;

function follow(session: Session, key: string, wantsDeltas: boolean): Response {
  const stream = openStream(session.host, "\n", () => session.listeners.delete(listen));
  const finish = (): void => {
    closeAnswers(session);
    const answer = readReceipt<Answer>(session, key)?.value;
    if (!answer) return;
    session.listeners.delete(listen);
    void session.background(async () => {
      await publishNow(session);
      stream.write(line(doneEvent(session, answer)));
      stream.close();
    });
  };
  // While children work, what the model says is not the answer yet.
  let isShown = false;
  const listen = (event: SessionEvent): void => {
    if (event.type === "idle") finish();
    if (event.type === "delta" && isShown) stream.write(line({ type: "delta", text: event.text }));
    if (event.type !== "step" || !wantsDeltas) return;
    isShown = session.run?.rootRunId === session.db.get(openAnswers)?.[key]?.runId && !hasActiveChildren(session);
    if (isShown) stream.write(line({ type: "start" }));
  };
  session.listeners.add(listen);
  stream.write("\n");
  finish();
  return new Response(stream.body);
}

const STOPPED = { type: "run_killed", message: "The session was stopped." };

export function addRunToCompletions(session: Session, run: EndedRun): void {
  changeAnswers(session, (answer) => withRun(session, answer, run));
}

/** The session is being stopped, so answers that wait for children will not come. */
export function stopCompletions(session: Session): void {
  if (hasActiveChildren(session)) changeAnswers(session, (answer) => ({ ...answer, error: STOPPED }));
}

/** The message that would have started this run has been dropped from the inbox. */
export function stopCompletionOf(session: Session, runId: string | undefined): void {
  changeAnswers(session, (answer) => (answer.runId === runId ? { ...answer, error: STOPPED } : answer));
}

export const completions: Handlers<Session> = [
  completionEndpoint.handle(async (session: Session, http) => {
    const request = await http.json<CompletionRequest>();
    await session.prepare(request.revision);
    assertOpen(session);
    const text = textOf(request.item.message);
    const command = runCommand(session, { text, sender: { scope: request.scope } }, request.key);
    if (command) return new Response(`\n${line({ type: "done", text: await command, usage: NO_USAGE })}`);
    return follow(
      session,
      session.db.transact(() => accept(session, request)),
      request.wantsDeltas,
    );
  }),

  numberRequest.handle((session: Session, { isRetry }) => {
    const count = session.db.get(requestCount) ?? 0;
    if (isRetry && count > 0) return count;
    session.db.set(requestCount, count + 1);
    return count + 1;
  }),
];
