import { type Cell, defineCell } from "../../actor/db.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { sleep } from "../../actor/time.ts";
import type { ProducedFile, ProducedFiles } from "../../api/attachments.ts";
import type { FileInfo } from "../../api/files.ts";
import { limits } from "../../limits/index.ts";
import { childEnded, type OtherErased, otherSessionErased, toolCalled } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import type { EndedRun } from "../../objects/session/state.ts";
import { allChildren, findAnnounce, saveAnnounce } from "../../objects/session/subagents/parent/records.ts";
import { ownWorkspace } from "../../objects/session/tools/files/workspace.ts";
import { nameOf } from "../../objects/workspace/paths.ts";
import { listFiles, readFile } from "../../objects/workspace/protocol.ts";
import { FILE_STORE } from "../../objects/workspace/stored-files.ts";
import { Refusal } from "../../refusal.ts";
import { filesLimits } from "./limits.ts";
import { copyFile } from "./protocol.ts";
import { keep } from "./session.ts";

// A workspace is shared, and the next task may write to the same path. So a task's files are copied when it ends.

const WRITING_TOOLS = ["write", "edit", "apply_patch", "exec", "process"];

/** The pauses before a call that was lost is made again. They must fit into `closingMs`. */
const RETRY_PAUSES_MS = [100, 500, 2000, 4000];

const SMALL_BYTES = 100_000;

/** Some of the files that were written, and the number of all of them. */
interface Listing {
  files: ProducedFile[];
  count: number;
}

/** It exists once the task may have written a file, or a child of it has. */
interface Produced {
  mayHaveWritten?: true;
  own?: Listing;
  ofChildren?: Listing;
}

const NONE: Listing = { files: [], count: 0 };
const CELL_PREFIX = "files.produced/";
const producedCell = (runId: string): Cell<Produced> => defineCell(CELL_PREFIX + runId);

function change({ db }: Session, runId: string, patch: Produced): void {
  db.set(producedCell(runId), { ...db.get(producedCell(runId)), ...patch });
}

function joined(first = NONE, second = NONE): Listing {
  const files = [...first.files, ...second.files].slice(0, filesLimits.producedFiles);
  return { files, count: first.count + second.count };
}

function thoseThatFit(written: FileInfo[]): FileInfo[] {
  let room: number = filesLimits.producedBytes;
  const fitting = written.filter(({ sizeBytes }) => {
    if (sizeBytes > room) return false;
    room -= sizeBytes;
    return true;
  });
  return fitting.slice(0, filesLimits.producedFiles);
}

/** Small files are copied together, which is quick, and large ones alone, which fits in memory. */
function grouped(files: FileInfo[]): FileInfo[][] {
  const isSmall = (file: FileInfo): boolean => file.sizeBytes <= SMALL_BYTES;
  return [files.filter(isSmall), ...files.filter((file) => !isSmall(file)).map((file) => [file])];
}

async function withRetries<T>({ host }: Session, call: () => Promise<T>): Promise<T> {
  for (const pauseMs of RETRY_PAUSES_MS) {
    try {
      return await call();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await sleep(host, pauseMs);
    }
  }
  return call();
}

/** Gives nothing if another session has changed the file meanwhile, or the tenant has no room for it. */
async function copy(session: Session, path: string): Promise<ProducedFile | undefined> {
  try {
    const { id, name, sizeBytes } = await withRetries(session, async () => {
      const { bytes } = await session.ask(ownWorkspace(session), readFile, { path, writtenBy: session.key });
      return session.ask(FILE_STORE, copyFile, { name: nameOf(path), bytes });
    });
    return { id, name, sizeBytes, path, sessionKey: session.key, url: `/v1/files/${id}/content` };
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

async function collect(session: Session, run: EndedRun): Promise<void> {
  const query = { writtenBy: session.key, limit: limits.workspaceEntries };
  const { data } = await withRetries(session, () => session.ask(ownWorkspace(session), listFiles, query));
  // The time for closing may run out at any point. The result then goes out with what has been stored so far.
  const isWanted = (): boolean => session.db.get(producedCell(run.id)) !== undefined;
  let own: Listing = { files: [], count: data.length };
  if (isWanted()) change(session, run.id, { own });
  for (const group of grouped(thoseThatFit(data))) {
    const copies = (await Promise.all(group.map(({ path }) => copy(session, path)))).filter((it) => it !== undefined);
    if (!isWanted()) return;
    own = { ...own, files: [...own.files, ...copies] };
    session.db.transact(() => {
      keep(
        session,
        copies.map(({ id }) => id),
      );
      change(session, run.id, { own });
    });
  }
}

export function noteWrite(session: Session): void {
  if (session.run?.task) change(session, session.run.id, { mayHaveWritten: true });
}

export function collector(session: Session, run: EndedRun): (() => Promise<void>) | undefined {
  return session.db.get(producedCell(run.id))?.mayHaveWritten && (() => collect(session, run));
}

export function takeProduced({ db }: Session, run: EndedRun): ProducedFiles | undefined {
  const { mayHaveWritten, own, ofChildren } = db.get(producedCell(run.id)) ?? {};
  db.set(producedCell(run.id), undefined);
  const { files, count } = joined(own, ofChildren);
  const filesError =
    mayHaveWritten && !own ? "The workspace could not be reached. The task's files are still there." : undefined;
  return count > 0 || filesError ? { files, omittedFiles: count - files.length || undefined, filesError } : undefined;
}

/** An erased session's files have gone with it. Their names go too, from this session's list and from its children's. */
function unlistErased(session: Session, { mentions }: OtherErased): void {
  const kept = (files: ProducedFile[]): ProducedFile[] =>
    files.filter((it) => !mentions(JSON.stringify(it.sessionKey)));
  for (const runId of session.db.keys(CELL_PREFIX, "", limits.pageRows)) {
    const { files: listed, count } = session.db.get(producedCell(runId))?.ofChildren ?? NONE;
    const files = kept(listed);
    change(session, runId, { ofChildren: { files, count: count - listed.length + files.length } });
  }
  for (const { spawn } of allChildren(session)) {
    const announce = findAnnounce(session, spawn.runId);
    const { files: listed = [], ...produced } = announce?.extras.produced ?? {};
    const files = kept(listed);
    if (announce && files.length < listed.length)
      saveAnnounce(session, { ...announce, extras: { ...announce.extras, produced: { ...produced, files } } });
  }
}

export const producedHandlers: Handlers<Session> = [
  otherSessionErased.handle(unlistErased),
  toolCalled.handle((session: Session, { result }) => {
    if (WRITING_TOOLS.includes(result.name)) noteWrite(session);
  }),
  childEnded.handle((session: Session, { announce }) => {
    const { run } = session;
    const { files, omittedFiles = 0 } = announce.extras.produced ?? {};
    if (!run?.task || !files) return;
    const known = session.db.get(producedCell(run.id))?.ofChildren;
    change(session, run.id, { ofChildren: joined(known, { files, count: files.length + omittedFiles }) });
  }),
];
