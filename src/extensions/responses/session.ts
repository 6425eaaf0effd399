import { sessionAddress } from "../../actor/address.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { forgetReceipts, once, readReceipt, writeReceipt } from "../../actor/receipts.ts";
import { addBranch } from "../../objects/session/branches.ts";
import { parseCommand } from "../../objects/session/commands/parse.ts";
import { assertOpen } from "../../objects/session/control.ts";
import { waitingItems } from "../../objects/session/inbox.ts";
import { publishNow } from "../../objects/session/publish.ts";
import { type Answer, cancelAnswer, findFinalAnswer, findOpenAnswer } from "../../objects/session/requests/answers.ts";
import {
  acceptCompletion,
  type CompletionRequest,
  commandTextOf,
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
import { append } from "../../objects/session/transcript.ts";
import { Refusal } from "../../refusal.ts";
import { contextUpTo, lastSeqOf, textOfResponse } from "./context.ts";
import { type ResponsePlace, responseId } from "./ids.ts";
import {
  type BranchPoint,
  cancelResponse,
  createEndpoint,
  deleteResponse,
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

function storeUnderRun(session: Session, created: NewResponse, source: Source): Stored {
  return session.db.transact(() => {
    if (!session.exists) session.update({});
    const runId =
      "key" in source
        ? ((findOpenAnswer(session, source.key) ?? findFinalAnswer(session, source.key)) as Answer).runId
        : once(session, `response.command/${created.request.key}`, () => session.host.uuid());
    return store(session, runId, created, source);
  });
}

/** A branch asks for its history itself. So an erasure of the original either finds it listed, or leaves nothing to copy. */
async function withHistory(session: Session, given: CompletionRequest, point: BranchPoint): Promise<CompletionRequest> {
  const { sessionKey, ...place } = point;
  const asked = { ...place, branchKey: session.key, before: given.before ?? [] };
  const request = { ...given, ...(await session.ask(sessionAddress(sessionKey), readBranch, asked)) };
  // A message stores the history when it is accepted, and a command would not.
  if (parseCommand(commandTextOf(request)) && !session.exists)
    session.db.transact(() => {
      for (const message of request.history) append(session, message);
    });
  return request;
}

async function create(session: Session, created: NewResponse): Promise<Response> {
  const { request: given, branchOf } = created;
  await session.prepare(given.revision);
  assertOpen(session);
  assertFollows(session, created);
  const request = branchOf && !knownAnswerKey(session, given) ? await withHistory(session, given, branchOf) : given;
  const command = runAsCommand(session, request);
  if (command) return eventsOf(session, storeUnderRun(session, created, await command), request.wantsDeltas);
  const files = await openRequestFiles(session, request);
  const stored = session.db.transact(() => {
    // Another request may have come while the files were read.
    if (files.size > 0) assertFollows(session, created);
    const key = acceptCompletion(session, request, files);
    return storeUnderRun(session, created, { key, expected: expectationOf(request) });
  });
  return eventsOf(session, stored, request.wantsDeltas);
}

function cancel(session: Session, stored: Stored): void {
  if ("key" in stored) session.db.transact(() => cancelAnswer(session, stored.key, "The response was cancelled."));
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
    cancel(session, stored);
    return snapshotOf(session, stored);
  }),

  deleteResponse.handle((session: Session, place) =>
    session.db.transact(() => {
      // Once it is deleted, nobody could cancel it.
      cancel(session, requireStored(session, place));
      forgetReceipts(session, receiptOf(place.runId), () => true);
    }),
  ),

  readResponseText.handle((session: Session, { runId }) => {
    const stored = findStored(session, runId);
    return stored && "reply" in stored ? stored.reply.text : textOfResponse(session, runId);
  }),

  readBranch.handle((session: Session, { branchKey, before, ...place }) => {
    const copy = { history: contextUpTo(session, endOf(session, place)), before: withOwnCallIds(session, before) };
    addBranch(session, branchKey);
    return copy;
  }),
];
