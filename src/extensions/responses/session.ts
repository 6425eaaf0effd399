import type { Handlers } from "../../actor/handlers.ts";
import { once, readReceipt, writeReceipt } from "../../actor/receipts.ts";
import { assertOpen } from "../../objects/session/control.ts";
import { waitingItems } from "../../objects/session/inbox.ts";
import { publishNow } from "../../objects/session/publish.ts";
import { type Answer, cancelAnswer, findFinalAnswer, findOpenAnswer } from "../../objects/session/requests/answers.ts";
import {
  acceptCompletion,
  type Done,
  doneEvent,
  type Expectation,
  expectationOf,
  followAnswer,
  knownAnswerKey,
  line,
  openRequestFiles,
  runAsCommand,
} from "../../objects/session/requests/completion.ts";
import { withOwnCallIds } from "../../objects/session/requests/input.ts";
import type { Session } from "../../objects/session/session.ts";
import { Refusal } from "../../refusal.ts";
import { contextUpTo, lastSeqOf, textOfResponse } from "./context.ts";
import { type ResponsePlace, responseId } from "./ids.ts";
import {
  cancelResponse,
  createEndpoint,
  followEndpoint,
  type NewResponse,
  type ResponseHead,
  readBranch,
  readResponse,
  readResponseText,
  type Snapshot,
  SUPERSEDED,
  unknownResponse,
} from "./protocol.ts";

// A response is the answer to a completion, and a receipt that names that answer and repeats the request's settings.

/** The reply to a chat command is ready at once. Any other comes from the answer under `key`. */
type Source = { reply: Done } | { key: string; expected: Expectation };
type Stored = { head: ResponseHead } & Source;

const receiptOf = (runId: string): string => `response/${runId}`;

function findStored(session: Session, runId: string): Stored | undefined {
  return readReceipt<Stored>(session, receiptOf(runId))?.value;
}

function requireStored(session: Session, place: ResponsePlace): Stored {
  const stored = findStored(session, place.runId);
  if (!stored) throw unknownResponse(responseId(place));
  return stored;
}

function store(session: Session, runId: string, { settings }: NewResponse, source: Source): Stored {
  const known = findStored(session, runId);
  if (known) return { ...known, ...source };
  const id = responseId({ sessionId: session.state.sessionId, runId });
  const stored = { head: { id, createdAtMs: session.host.now(), settings }, ...source };
  if (settings.store) writeReceipt(session, receiptOf(runId), stored);
  return stored;
}

function snapshotOf(session: Session, stored: Stored): Snapshot {
  const { head } = stored;
  if ("reply" in stored) return { head, progress: stored.reply };
  const final = findFinalAnswer(session, stored.key);
  if (final) return { head, progress: doneEvent(session, final, stored.expected) };
  const open = findOpenAnswer(session, stored.key);
  if (!open) throw unknownResponse(head.id);
  return { head, progress: open.hasRun || session.run?.id === open.runId ? "in_progress" : "queued" };
}

function eventsOf(session: Session, stored: Stored, wantsDeltas: boolean): Response {
  const accepted = line({ type: "accepted", ...snapshotOf(session, stored) });
  if ("reply" in stored) return new Response(accepted + line(stored.reply));
  return followAnswer(session, stored.key, stored.expected, wantsDeltas, accepted);
}

/** The last entry of a response that has ended. One that never ran, such as a command, stands at the end. */
function endOf(session: Session, place: ResponsePlace): number {
  const { sessionId, lastSeq } = session.state;
  const stored = findStored(session, place.runId);
  if (stored && typeof snapshotOf(session, stored).progress === "string")
    throw new Refusal(409, "in_progress", `The response ${stored.head.id} has not ended. Wait for it, or cancel it.`);
  const end = place.sessionId === sessionId ? (lastSeqOf(session, place.runId) ?? (stored && lastSeq)) : undefined;
  if (end === undefined) throw unknownResponse(responseId(place));
  return end;
}

function assertFollows(session: Session, { previous, request }: NewResponse): void {
  if (!previous || knownAnswerKey(session, request)) return;
  const isLatest =
    endOf(session, previous) === session.state.lastSeq && !waitingItems(session).some(({ kind }) => kind === "message");
  if (previous.mustBeLatest && !isLatest) throw SUPERSEDED;
}

function storeReply(session: Session, created: NewResponse, reply: Done): Stored {
  return session.db.transact(() => {
    if (!session.exists) session.update({});
    const runId = once(session, `response.command/${created.request.key}`, () => session.host.uuid());
    return store(session, runId, created, { reply });
  });
}

async function create(session: Session, created: NewResponse): Promise<Response> {
  const { request } = created;
  await session.prepare(request.revision);
  assertOpen(session);
  assertFollows(session, created);
  const command = runAsCommand(session, request);
  if (command) return eventsOf(session, storeReply(session, created, await command), false);
  const files = await openRequestFiles(session, request);
  const stored = session.db.transact(() => {
    // Another request may have come while the files were read.
    if (files.size > 0) assertFollows(session, created);
    const key = acceptCompletion(session, request, files);
    const { runId } = (findOpenAnswer(session, key) ?? findFinalAnswer(session, key)) as Answer;
    return store(session, runId, created, { key, expected: expectationOf(request) });
  });
  return eventsOf(session, stored, request.wantsDeltas);
}

export const responseHandlers: Handlers<Session> = [
  createEndpoint.handle(async (session: Session, http) => {
    const events = await create(session, await http.json<NewResponse>());
    // The id finds its session through the directory.
    await publishNow(session);
    return events;
  }),

  followEndpoint.handle(async (session: Session, http) =>
    eventsOf(session, requireStored(session, await http.json<ResponsePlace>()), false),
  ),

  readResponse.handle((session: Session, place) => snapshotOf(session, requireStored(session, place))),

  cancelResponse.handle((session: Session, place) => {
    const stored = requireStored(session, place);
    if ("key" in stored) session.db.transact(() => cancelAnswer(session, stored.key, "The response was cancelled."));
    return snapshotOf(session, stored);
  }),

  readResponseText.handle((session: Session, { runId }) => {
    const stored = findStored(session, runId);
    return stored && "reply" in stored ? stored.reply.text : textOfResponse(session, runId);
  }),

  readBranch.handle((session: Session, { before, ...place }) => ({
    history: contextUpTo(session, endOf(session, place)),
    before: withOwnCallIds(session, before),
  })),
];
