import { TENANT } from "../../../actor/address.ts";
import { pack, unpack } from "../../../actor/chunks.ts";
import { defineCell } from "../../../actor/db.ts";
import { defineCall, type Handlers } from "../../../actor/handlers.ts";
import { type LineOf, PAGE_CHARS } from "../../../api/export.ts";
import { earlierIdsImported } from "../../tenant/transfer.ts";
import { addBranch, branchesOf } from "../branches.ts";
import { isSpawnKey } from "../keys.ts";
import { outputTables } from "../outputs.ts";
import { publishNow } from "../publish.ts";
import type { Session } from "../session.ts";
import type { StoredSession } from "../state.ts";
import { releaseForArchive } from "../subagents/child/archive.ts";
import { storedLines, transcriptTables } from "../transcript.ts";
import { restoreTask, taskAfter } from "./tasks.ts";

/** How far an export has got. It ends at the entry that was the last when it began. */
export interface Place {
  lastSeq: number;
  afterSeq: number;
  afterOutput: number;
  afterTask: number;
  afterRecord?: number;
}

export type Content = LineOf<"entry" | "output" | "task" | "runtimeRecord">;

export const exportSession = defineCall<Place | undefined, { lines: string[]; next?: Place }>("transfer.exportSession");
/** False if the key is taken by a session that did not come from this export. */
export const importSession = defineCall<Omit<LineOf<"session">, "type"> & { contents: Content[] }, boolean>(
  "transfer.importSession",
);

export const importTasks = defineCall<LineOf<"task">[], void>("transfer.importTasks");

const importedAs = defineCell<{ sessionId: string; lastSeq: number }>("imported");

interface OutputRow {
  id: number;
  session_id: string;
  text: string;
}

/** Moves `place` past each line that it gives. */
function* contentLines(session: Session, place: Place): Generator<string> {
  for (const { seq, sessionId, json } of storedLines(session, place.afterSeq + 1, place.lastSeq)) {
    place.afterSeq = seq;
    yield `{"type":"entry","sessionId":${JSON.stringify(sessionId)},"entry":${json}}`;
  }
  // One at a time, since each can be large.
  const query = "SELECT id, session_id, text FROM outputs WHERE id > ? ORDER BY id LIMIT 1";
  const nextOutput = (): OutputRow | undefined => session.db.first(outputTables, query, place.afterOutput);
  for (let row = nextOutput(); row; row = nextOutput()) {
    place.afterOutput = row.id;
    yield `{"type":"output","sessionId":${JSON.stringify(row.session_id)},"id":${row.id},"text":${unpack(session.db, row.text)}}`;
  }
  for (let task = taskAfter(session, place.afterTask); task; task = taskAfter(session, task.id)) {
    place.afterTask = task.id;
    yield JSON.stringify(task.line);
  }
  for (let id = (place.afterRecord ?? 0) + 1; ; id++) {
    const record = session.runtime?.exportRecord?.(session, id);
    if (record === undefined) return;
    place.afterRecord = id;
    yield JSON.stringify({ type: "runtimeRecord", id, record });
  }
}

function firstLine(session: Session): object {
  if (!session.exists) return { type: "requester", user: session.user?.id, key: session.key };
  const { sandboxed: _, user, ...state } = session.state;
  const bound = session.chat?.threads.of(session);
  const branches = branchesOf(session);
  // A binding for one run would end with that run, which does not move.
  const thread = bound?.forOneRun ? undefined : bound?.route;
  return { type: "session", user, state, thread, ...(branches.length > 0 && { branches }) };
}

function exportPage(session: Session, from: Place | undefined): { lines: string[]; next?: Place } {
  if (!session.exists && !taskAfter(session, 0)) return { lines: [] };
  const place = from ?? { lastSeq: session.state.lastSeq, afterSeq: 0, afterOutput: 0, afterTask: 0 };
  const lines = from ? [] : [JSON.stringify(firstLine(session))];
  let chars = 0;
  for (const line of contentLines(session, place)) {
    lines.push(line);
    chars += line.length;
    if (chars > PAGE_CHARS) return { lines, next: place };
  }
  return { lines };
}

function restore({ db }: Session, content: LineOf<"entry" | "output">, lastSeq: number): void {
  const [tables, table, id, value] =
    content.type === "entry"
      ? [transcriptTables, "transcript", content.entry.seq, content.entry]
      : [outputTables, "outputs", content.id, content.text];
  if (content.type === "entry" && id > lastSeq) return;
  if (db.first(tables, `SELECT 1 FROM ${table} WHERE rowid = ?`, id)) return;
  db.run(tables, `INSERT INTO ${table} VALUES (?, ?, ?)`, id, content.sessionId, pack(db, JSON.stringify(value)));
}

export const transferSessionHandlers: Handlers<Session> = [
  exportSession.handle(exportPage),

  importTasks.handle(async (session: Session, tasks) => {
    session.db.transact(() => {
      for (const task of tasks) restoreTask(session, task);
    });
    await session.sender.drained(TENANT);
  }),

  // The state comes first and holds the last `seq`, so an import that broke off can be repeated, and fills the gaps.
  importSession.handle(async (session: Session, { state, thread, branches = [], contents }) => {
    const { db } = session;
    const isNew = !session.exists;
    if (!isNew && db.get(importedAs)?.sessionId !== state.sessionId) return false;
    db.transact(() => {
      const { sessionId, lastSeq } = db.get(importedAs) ?? state;
      db.set(importedAs, { sessionId, lastSeq });
      session.update(isNew ? (state as StoredSession) : { updatedAtMs: session.state.updatedAtMs });
      if (isNew && thread && isSpawnKey(state.key)) session.chat?.threads.bind(session, thread, false);
      for (const key of branches) addBranch(session, key);
      // A child is archived once its requester confirms the result. After an import no requester will, so release it
      // now.
      if (isSpawnKey(state.key)) releaseForArchive(session);
      const texts = contents.filter((content) => content.type === "entry" || content.type === "output");
      for (const text of texts) restore(session, text, lastSeq);
      for (const content of contents) {
        if (content.type === "task") restoreTask(session, content);
        if (content.type === "runtimeRecord") session.runtime?.importRecord?.(session, content.id, content.record);
      }
      const earlierIds = [...new Set(texts.map((it) => it.sessionId))].filter((id) => id !== sessionId);
      if (earlierIds.length > 0) session.send(TENANT, earlierIdsImported, earlierIds);
    });
    await publishNow(session);
    return true;
  }),
];
