import { discard, pack, unpack } from "../../actor/chunks.ts";
import { type Cell, defineCell, defineTables } from "../../actor/db.ts";
import type { Message, UserMessage } from "../../api/entries.ts";
import { type Route, routeKey } from "../../api/route.ts";
import type { ThinkingLevel } from "../../config/schema.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";
import { itemDropped } from "./hooks.ts";
import { stopCompletionOf } from "./requests/answers.ts";
import type { Session } from "./session.ts";
import type { RunExtras } from "./state.ts";
import { settle } from "./subagents/parent/handover.ts";
import { changeChild } from "./subagents/parent/records.ts";
import { wakeFromWait } from "./subagents/parent/yield.ts";
import { append } from "./transcript.ts";

/** The first release kept items here. They move to cells when the session is loaded. */
const tables = defineTables("inbox", [
  `CREATE TABLE inbox (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, route TEXT NOT NULL, quiet INTEGER NOT NULL,
    item TEXT NOT NULL)`,
]);

const waitingCell = defineCell<Waiting[]>("inbox");
/** Packed. */
const itemCell = (id: number): Cell<string> => defineCell(`inbox/${id}`);

/**
 * A `message` waits for a turn of its own. A `steer` and a `result` enter the turn under way at its next step. So does
 * a `note`, but no turn begins or goes on for it.
 */
export interface InboxItem {
  kind: "message" | "steer" | "result" | "note";
  message: UserMessage;
  /** What a client has sent ahead of the message, such as its tools' results. The message may then have no parts. */
  before?: Message[];
  /** For a message, the id that its run will have. For a result, the child's run. */
  runId?: string;
  rootRunId?: string;
  route?: Route;
  /** A result that wakes only a session that waits for it. */
  quiet?: boolean;
  model?: string;
  thinking?: ThinkingLevel;
  instructions?: string;
  extras?: RunExtras;
}

/** An item without its text. */
export interface Waiting {
  id: number;
  kind: InboxItem["kind"];
  route: string;
  quiet?: boolean;
}

export function waitingItems(session: Session): Waiting[] {
  return session.db.get(waitingCell) ?? [];
}

/** What the current run may read. A result for another chat waits for a turn that answers there. */
export function readableItems(session: Session): Waiting[] {
  const route = routeKey(session.run?.route);
  const isTask = session.run?.task !== undefined;
  return waitingItems(session).filter(
    (item) => item.kind === "steer" || (item.kind === "result" && (isTask || item.route === route)),
  );
}

export function assertInboxRoom(session: Session): void {
  if (waitingItems(session).length < limits.inboxItems) return;
  throw new Refusal(
    429,
    "inbox_full",
    `${limits.inboxItems} messages wait in this session already. Send /stop, or wait.`,
    30,
  );
}

function store(session: Session, item: InboxItem): void {
  const waiting = waitingItems(session);
  const id = (waiting.at(-1)?.id ?? 0) + 1;
  session.db.transact(() => {
    session.db.set(itemCell(id), pack(session.db, JSON.stringify(item)));
    session.db.set(waitingCell, [...waiting, { id, kind: item.kind, route: routeKey(item.route), quiet: item.quiet }]);
  });
}

export function addItem(session: Session, item: InboxItem): void {
  store(session, item);
  if (item.kind !== "result") session.broadcast({ type: "queued" });
  if (item.kind === "steer") session.runtime?.steered?.(session);
}

export function peekItem({ db }: Session, { id }: Waiting): InboxItem {
  return JSON.parse(unpack(db, db.get(itemCell(id)) as string));
}

export function takeItem(session: Session, { id }: Waiting): InboxItem {
  const { db } = session;
  const packed = db.get(itemCell(id));
  if (!packed) throw new Error(`The inbox has no item ${id}`);
  const item: InboxItem = JSON.parse(unpack(db, packed));
  db.transact(() => {
    discard(db, packed);
    db.set(itemCell(id), undefined);
    db.set(
      waitingCell,
      waitingItems(session).filter((other) => other.id !== id),
    );
  });
  return item;
}

/** Gives `change` the message of every item, and stores what it gives back. */
export function rewriteItems(session: Session, change: (message: UserMessage) => UserMessage): void {
  const { db } = session;
  for (const waiting of waitingItems(session)) {
    const item = peekItem(session, waiting);
    const message = change(item.message);
    if (message === item.message) continue;
    discard(db, db.get(itemCell(waiting.id)) as string);
    db.set(itemCell(waiting.id), pack(db, JSON.stringify({ ...item, message })));
  }
}

export function upgradeInbox(session: Session): void {
  const { db } = session;
  for (const { id, item } of db.all<{ id: number; item: string }>(tables, "SELECT id, item FROM inbox ORDER BY id")) {
    store(session, JSON.parse(unpack(db, item)));
    discard(db, item);
    db.run(tables, "DELETE FROM inbox WHERE id = ?", id);
  }
}

export function enterTranscript(session: Session, item: InboxItem): void {
  for (const message of item.before ?? []) append(session, message);
  if (!item.before?.length || item.message.parts.length > 0) append(session, item.message);
  const { rootRunId, joinedRoots = [] } = session.run as NonNullable<Session["run"]>;
  const joins = item.rootRunId && item.rootRunId !== rootRunId && !joinedRoots.includes(item.rootRunId);
  session.updateRun({ repeats: undefined, ...(joins && { joinedRoots: [...joinedRoots, item.rootRunId as string] }) });
  if (item.kind !== "result") return;
  if (item.message.source.kind === "announce") changeChild(session, item.message.source.runId, { type: "consumed" });
  wakeFromWait(session);
}

/** Moves notes, and what the run may read, into its transcript. They keep their order, so a fork reads its task first. */
export function readInbox(session: Session): void {
  const notes = waitingItems(session).filter(({ kind }) => kind === "note");
  const items = [...readableItems(session), ...notes].sort((a, b) => a.id - b.id);
  session.db.transact(() => {
    for (const waiting of items) enterTranscript(session, takeItem(session, waiting));
  });
}

export function addNote(session: Session, message: UserMessage): void {
  if (session.run) store(session, { kind: "note", message });
  else append(session, message);
}

/** For the end of a run. */
export function readNotes(session: Session): void {
  for (const waiting of waitingItems(session))
    if (waiting.kind === "note") append(session, takeItem(session, waiting).message);
}

export function dropItems(session: Session, matches: (item: Waiting) => boolean): InboxItem[] {
  return waitingItems(session)
    .filter(matches)
    .map((waiting) => {
      const item = takeItem(session, waiting);
      stopCompletionOf(session, item.runId);
      if (item.message.source.kind === "announce") settle(session, item.message.source.runId, "dropped");
      session.emit(itemDropped, item);
      return item;
    });
}
