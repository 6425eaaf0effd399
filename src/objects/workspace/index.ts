import { agentOf } from "../../actor/address.ts";
import { audit } from "../../actor/audit.ts";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import type { Handlers } from "../../actor/handlers.ts";
import type { FileInfo } from "../../api/files.ts";
import { drafted } from "./draft.ts";
import { preparePatch } from "./patch/apply.ts";
import { resolvePath } from "./paths.ts";
import { deleteFile, editFile, listFiles, patchFiles, readFile, writeFile } from "./protocol.ts";
import { openStore, reportHandlers, reportPromptFiles } from "./report.ts";
import { openFiles, sharedHandlers } from "./shared.ts";
import { shellHandlers } from "./shell/commands.ts";
import { type Entry, notFound } from "./store.ts";
import { storedFileHandlers } from "./stored-files.ts";
import type { Files } from "./user-view.ts";

function infoOf({ path, sizeBytes, modifiedAtMs, writtenBy }: Entry): FileInfo {
  return { path, sizeBytes, modifiedAtMs, ...(writtenBy !== null && { writtenBy }) };
}

/** Runs a change in one transaction, then lets the `Tenant` learn of any prompt file that it touched. */
async function change<T extends object>(
  actor: ConfiguredActor,
  files: Files,
  work: (store: Files) => T,
): Promise<T & { settled: boolean }> {
  const result = actor.db.transact(() => work(files));
  return { ...result, settled: await reportPromptFiles(actor) };
}

export const workspaceHandlers: Handlers<ConfiguredActor> = [
  ...reportHandlers,
  ...shellHandlers,
  ...storedFileHandlers,
  ...sharedHandlers,
  listFiles.handle(async (actor: ConfiguredActor, { under = "", after = "", limit, writtenBy = null, own }) => {
    const store = own ? openStore(actor) : await openFiles(actor);
    const found = store.files(resolvePath(under), after, limit + 1, writtenBy);
    const data = found.slice(0, limit).map(infoOf);
    return { data, next: found.length > limit ? (data.at(-1)?.path ?? null) : null };
  }),
  readFile.handle(async (actor: ConfiguredActor, { path, writtenBy }) => {
    const store = await openFiles(actor);
    const entry = store.file(resolvePath(path));
    if (writtenBy !== undefined && entry.writtenBy !== writtenBy) throw notFound(entry.path);
    return {
      ...infoOf(entry),
      bytes: await store.load(entry.path),
      ...(entry.mode & 0o100 ? { executable: true } : {}),
    };
  }),
  writeFile.handle(async (actor: ConfiguredActor, { path, bytes, by, executable }, caller) =>
    change(actor, await openFiles(actor, by), (store) => {
      store.write(resolvePath(path), bytes);
      if (executable) store.setAttributes(resolvePath(path), { mode: 0o755 });
      audit(actor, caller, "file.written", resolvePath(path), { agentId: agentOf(actor.self.address) });
      return infoOf(store.file(resolvePath(path)));
    }),
  ),
  deleteFile.handle(async (actor: ConfiguredActor, { path }, caller) =>
    change(actor, await openFiles(actor), (store) => {
      const file = store.file(resolvePath(path));
      store.remove(file.path);
      audit(actor, caller, "file.deleted", file.path, { agentId: agentOf(actor.self.address) });
      return { path: file.path };
    }),
  ),
  editFile.handle(async (actor: ConfiguredActor, { path: written, edits, by }) => {
    const path = resolvePath(written);
    const files = await openFiles(actor, by);
    return drafted(
      actor,
      files,
      (draft) => draft.revise({ path, bytes: draft.read(path), edits }),
      (edited) =>
        change(actor, files, (store) => {
          store.write(path, edited);
          return infoOf(store.file(path));
        }),
    );
  }),
  patchFiles.handle(async (actor: ConfiguredActor, { patch, by }) => {
    const files = await openFiles(actor, by);
    return drafted(
      actor,
      files,
      (draft) => preparePatch(draft, patch),
      (apply) => change(actor, files, apply),
    );
  }),
];
