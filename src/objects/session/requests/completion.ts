import { defineCell } from "../../../actor/db.ts";
import { defineCall, defineEndpoint, type Handlers } from "../../../actor/handlers.ts";
import { openStream } from "../../../actor/stream.ts";
import type { Caller } from "../../../api/audit.ts";
import { NO_USAGE, textOf, type UserMessage } from "../../../api/entries.ts";
import type { SessionEvent } from "../../../api/events.ts";
import { resolveModel } from "../../../models/catalog.ts";
import { Refusal } from "../../../refusal.ts";
import { parseResult } from "../../../text/output-schema.ts";
import { visibleText } from "../../../text/tokens.ts";
import { runCommand } from "../commands/command.ts";
import { acceptMessage, assertOpen } from "../control.ts";
import type { InboxItem } from "../inbox.ts";
import { agentModels } from "../models.ts";
import { publishNow } from "../publish.ts";
import type { Session } from "../session.ts";
import { type ClientCall, clientCallsOf } from "../tools/client-tools.ts";
import { append, readEntry } from "../transcript.ts";
import {
  type Answer,
  awaitsCallsOf,
  findFinalAnswer,
  findOpenAnswer,
  isBeingWritten,
  openAnswer,
  runningKey,
} from "./answers.ts";
import type { Fulfilment } from "./completion-settings.ts";
import { type InputMessage, type OpenedFiles, openFilesOf, toStored, withOwnCallIds } from "./input.ts";

/** What tells a request from its repeats. */
export interface RequestIdentity {
  /** The same when the Worker connects again, or a client repeats its idempotency key. */
  key: string;
  /** Of the request's body. With `isRetry`, it finds the request that is still running. */
  digest: string;
  isRetry: boolean;
}

export interface CompletionRequest extends RequestIdentity {
  /** Seeds a session that is new. */
  history: InputMessage[];
  /** What is new ahead of the item's message, such as the results of the client's tools. That may then be empty. */
  before?: InputMessage[];
  item: Pick<InboxItem, "model" | "thinking" | "instructions" | "extras"> & { message: UserMessage & InputMessage };
  scope: string;
  by?: Caller;
  wantsDeltas: boolean;
  revision: number;
}

/** What an answer is checked against. */
export interface Expectation {
  digest: string;
  outputSchema?: object;
  mustCall?: boolean;
}

export interface Done extends Pick<Answer, "usage" | "error">, Fulfilment {
  type: "done";
  text: string;
  toolCalls?: ClientCall[];
  keyReused?: boolean;
}

/** One JSON line each. `start` begins the text of another model call. */
export type CompletionEvent = { type: "start" } | { type: "delta"; text: string } | Done;

export const completionEndpoint = defineEndpoint("/completion");
/** Requests that name no session get one each. Those with the same body are numbered here; a retry gets the latest number. */
export const numberRequest = defineCall<{ isRetry: boolean }, number>("completion.number");
/** The key of the latest request with this digest that has no answer yet. */
export const findRunning = defineCall<{ digest: string }, string | undefined>("completion.running");
/** Whether a request with the results of the calls in that entry is to go on in this session. */
export const awaitsResults = defineCall<RequestIdentity & { seq: number }, boolean>("completion.awaits");

const KEY_PREFIX = "completion/";
export const requestCount = defineCell<number>("completion.count");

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

/** The key of the answer that an earlier attempt of this request has opened. */
export function knownAnswerKey(session: Session, request: RequestIdentity): string | undefined {
  const key = KEY_PREFIX + request.key;
  if (findFinalAnswer(session, key) || findOpenAnswer(session, key)) return key;
  return request.isRetry ? runningKey(session, request.digest) : undefined;
}

/** The text in which a chat command is looked for. A request with files or further new messages has none. */
export function commandTextOf({ before = [], item: { message } }: CompletionRequest): string {
  return before.length > 0 || message.files?.length ? "" : textOf(message);
}

/**
 * Runs the request, if it is nothing but a chat command, and gives its reply. A command that gives the model a message,
 * such as `/skill`, is answered by the model, and gives the key of that answer.
 */
export function runAsCommand(
  session: Session,
  request: CompletionRequest,
): Promise<{ reply: Done } | { key: string; expected: Expectation }> | undefined {
  const { scope, by, digest } = request;
  const key = KEY_PREFIX + request.key;
  const started = (runId: string): void => openAnswer(session, key, runId, digest, false);
  const reply = runCommand(session, { text: commandTextOf(request), sender: { scope, by }, started }, request.key);
  return reply?.then((text) =>
    findOpenAnswer(session, key) || findFinalAnswer(session, key)
      ? { key, expected: { digest } }
      : { reply: { type: "done", text, usage: NO_USAGE } },
  );
}

export function openRequestFiles(session: Session, request: CompletionRequest): Promise<OpenedFiles> {
  const { history, before = [], item } = request;
  const messages = [...(session.exists ? [] : history), ...before, item.message];
  return openFilesOf(session, knownAnswerKey(session, request) ? [] : messages);
}

/** Gives the key of the answer that the request is to wait for. Call it in a transaction. */
export function acceptCompletion(session: Session, request: CompletionRequest, files: OpenedFiles): string {
  const known = knownAnswerKey(session, request);
  if (known) return known;
  const { history, item, digest } = request;
  assertUncapped(session, item);
  const stored = <M extends InputMessage>(message: M): M => toStored(session, message, files);
  if (!session.exists) for (const message of history) append(session, stored(message));
  const before = request.before && withOwnCallIds(session, request.before.map(stored));
  const runId = acceptMessage(session, { ...item, before, message: stored(item.message) });
  const key = KEY_PREFIX + request.key;
  openAnswer(session, key, runId, digest, before?.some(({ role }) => role === "tool") ?? false);
  return key;
}

export function expectationOf({ digest, item: { extras } }: CompletionRequest): Expectation {
  return { digest, outputSchema: extras?.outputSchema, mustCall: extras?.clientTools?.required !== undefined };
}

export function doneEvent(session: Session, answer: Answer, expected: Expectation): Done {
  const { usage, error, cutOff, unsupported, handed } = answer;
  const entry = readEntry(session, answer.textSeq);
  const text = entry ? textOf(entry) : "";
  const keyReused = answer.digest !== expected.digest;
  const done: Done = { type: "done", text: visibleText(text), usage, error, cutOff, unsupported, keyReused };
  const invalid = (message: string): Done => ({ ...done, error: { type: "invalid_output", message } });
  if (handed) return { ...done, toolCalls: clientCallsOf(session, handed) };
  if (error || cutOff || keyReused) return done;
  if (expected.mustCall) return invalid("The agent did not call a tool, as tool_choice requires.");
  if (!expected.outputSchema) return done;
  const parsed = parseResult(expected.outputSchema, text);
  if ("value" in parsed) return { ...done, text: JSON.stringify(parsed.value) };
  return invalid(`The agent's answer does not fit response_format: ${parsed.problem}`);
}

export const line = (event: object): string => `${JSON.stringify(event)}\n`;

/** The answer's events as they happen. The `opening` line tells the Worker that its request has been accepted. */
export function followAnswer(
  session: Session,
  key: string,
  expected: Expectation,
  wantsDeltas: boolean,
  opening = "\n",
): Response {
  const stream = openStream(session.host, "\n", () => session.listeners.delete(listen));
  const finish = (): void => {
    const open = findOpenAnswer(session, key);
    // Many requests may wait for their turn, and each hears of every run's end.
    if (open && !open.hasRun && session.run) return;
    const answer = findFinalAnswer(session, key);
    if (!answer) return;
    session.listeners.delete(listen);
    void session.background(async () => {
      await publishNow(session);
      stream.write(line(doneEvent(session, answer, expected)));
      stream.close();
    });
  };
  let isShown = false;
  const listen = (event: SessionEvent): void => {
    if (event.type === "idle" || (event.type === "run" && event.state === "ended")) finish();
    if (event.type === "delta" && isShown) stream.write(line({ type: "delta", text: event.text }));
    if (event.type !== "step" || !wantsDeltas) return;
    const answer = findOpenAnswer(session, key);
    isShown = !!answer && isBeingWritten(session, answer);
    if (isShown) stream.write(line({ type: "start" }));
  };
  session.listeners.add(listen);
  stream.write(opening);
  finish();
  return new Response(stream.body);
}

export const completions: Handlers<Session> = [
  completionEndpoint.handle(async (session: Session, http) => {
    const request = await http.json<CompletionRequest>();
    await session.prepare(request.revision);
    assertOpen(session);
    const running = runAsCommand(session, request);
    const command = running && (await running);
    if (command && "reply" in command) return new Response(`\n${line(command.reply)}`);
    if (command) return followAnswer(session, command.key, command.expected, request.wantsDeltas);
    const files = await openRequestFiles(session, request);
    const key = session.db.transact(() => acceptCompletion(session, request, files));
    return followAnswer(session, key, expectationOf(request), request.wantsDeltas);
  }),

  awaitsResults.handle(
    (session: Session, request) =>
      awaitsCallsOf(session, request.seq) || knownAnswerKey(session, request) !== undefined,
  ),

  numberRequest.handle((session: Session, { isRetry }) => {
    const count = session.db.get(requestCount) ?? 0;
    if (isRetry) return count;
    session.db.set(requestCount, count + 1);
    return count + 1;
  }),

  findRunning.handle((session: Session, { digest }) => runningKey(session, digest)?.slice(KEY_PREFIX.length)),
];
