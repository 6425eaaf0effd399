import { type Cell, defineCell } from "../../actor/db.ts";
import type { Handlers } from "../../actor/handlers.ts";
import type { ProducedFile, ProducedFiles } from "../../api/attachments.ts";
import type { FileInfo } from "../../api/files.ts";
import { limits } from "../../limits/index.ts";
import { childEnded, toolCalled } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import type { EndedRun } from "../../objects/session/state.ts";
import { ownWorkspace } from "../../objects/session/tools/files/workspace.ts";
import { nameOf } from "../../objects/workspace/paths.ts";
import { listFiles, readFile } from "../../objects/workspace/protocol.ts";
import { FILE_STORE } from "../../objects/workspace/stored-files.ts";
import { filesLimits } from "./limits.ts";
import { copyFile } from "./protocol.ts";
import { keep } from "./session.ts";

// A workspace is shared, and the next task may write to the same path. So a task's files are copied when it ends.

const WRITING_TOOLS = ["write", "edit", "apply_patch", "exec", "process"];

/** It exists once the task may have written a file, or a child of it has. */
interface Produced {
  files: ProducedFile[];
  omitted: number;
  mayHaveWritten?: true;
}

const producedCell = (runId: string): Cell<Produced> => defineCell(`files.produced/${runId}`);

function change(session: Session, runId: string, patch: (known: Produced) => Partial<Produced>): void {
  const known = session.db.get(producedCell(runId)) ?? { files: [], omitted: 0 };
  session.db.set(producedCell(runId), { ...known, ...patch(known) });
}

/** `files` come first, and what no longer fits is counted. */
function joined(files: ProducedFile[], more: ProducedFile[], omitted: number): Partial<Produced> {
  const all = [...files, ...more.filter(({ id, path }) => !files.some((it) => it.id === id && it.path === path))];
  const kept = all.slice(0, filesLimits.producedFiles);
  return { files: kept, omitted: omitted + all.length - kept.length };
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

async function collect(session: Session, run: EndedRun): Promise<void> {
  const [workspace, writtenBy] = [ownWorkspace(session), session.key];
  const { data } = await session.ask(workspace, listFiles, { writtenBy, limit: limits.workspaceEntries });
  const own: ProducedFile[] = [];
  const { files: ofChildren = [], omitted = 0 } = session.db.get(producedCell(run.id)) ?? {};
  // Stored after each file, so that the result says how many are missing if the time for closing runs out.
  const note = (): void => {
    if (!session.db.get(producedCell(run.id))) return;
    change(session, run.id, () => joined(own, ofChildren, omitted + data.length - own.length));
  };
  note();
  for (const { path } of thoseThatFit(data)) {
    const { bytes } = await session.ask(workspace, readFile, { path, writtenBy });
    const { id, name, sizeBytes } = await session.ask(FILE_STORE, copyFile, { name: nameOf(path), bytes });
    keep(session, [id]);
    own.push({ id, name, sizeBytes, path, url: `/v1/files/${id}/content` });
    note();
  }
}

export function noteWrite(session: Session): void {
  if (session.run?.task) change(session, session.run.id, () => ({ mayHaveWritten: true }));
}

export function collector(session: Session, run: EndedRun): (() => Promise<void>) | undefined {
  return session.db.get(producedCell(run.id))?.mayHaveWritten && (() => collect(session, run));
}

export function takeProduced({ db }: Session, run: EndedRun): ProducedFiles | undefined {
  const { files = [], omitted = 0 } = db.get(producedCell(run.id)) ?? {};
  db.set(producedCell(run.id), undefined);
  return files.length + omitted > 0 ? { files, omittedFiles: omitted || undefined } : undefined;
}

export const producedHandlers: Handlers<Session> = [
  toolCalled.handle((session: Session, { result }) => {
    if (WRITING_TOOLS.includes(result.name)) noteWrite(session);
  }),
  childEnded.handle((session: Session, { announce }) => {
    const { run } = session;
    const { files: more, omittedFiles = 0 } = announce.extras.produced ?? {};
    if (run?.task && more) change(session, run.id, ({ files, omitted }) => joined(files, more, omitted + omittedFiles));
  }),
];
