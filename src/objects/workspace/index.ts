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
import { shellHandlers } from "./shell/commands.ts";
import { type Entry, notFound, type Store } from "./store.ts";
import { storedFileHandlers } from "./stored-files.ts";

function infoOf({ path, sizeBytes, modifiedAtMs, writtenBy }: Entry): FileInfo {
  return { path, sizeBytes, modifiedAtMs, ...(writtenBy !== null && { writtenBy }) };
}

/** Runs a change in one transaction, then lets the `Tenant` learn of any prompt file that it touched. */
async function change<T extends object>(
  actor: ConfiguredActor,
  by: string | undefined,
  work: (store: Store) => T,
): Promise<T & { settled: boolean }> {
  const result = actor.db.transact(() => work(openStore(actor, by)));
  return { ...result, settled: await reportPromptFiles(actor) };
}

export const workspaceHandlers: Handlers<ConfiguredActor> = [
  ...reportHandlers,
  ...shellHandlers,
  ...storedFileHandlers,
  listFiles.handle((actor: ConfiguredActor, { under = "", after = "", limit, writtenBy = null }) => {
    const found = openStore(actor).files(resolvePath(under), after, limit + 1, writtenBy);
    const data = found.slice(0, limit).map(infoOf);
    return { data, next: found.length > limit ? (data.at(-1)?.path ?? null) : null };
  }),
  readFile.handle((actor: ConfiguredActor, { path, writtenBy }) => {
    const store = openStore(actor);
    const entry = store.file(resolvePath(path));
    if (writtenBy !== undefined && entry.writtenBy !== writtenBy) throw notFound(entry.path);
    return { ...infoOf(entry), bytes: store.read(entry.path), ...(entry.mode & 0o100 ? { executable: true } : {}) };
  }),
  writeFile.handle((actor: ConfiguredActor, { path, bytes, by, executable }, caller) =>
    change(actor, by, (store) => {
      store.write(resolvePath(path), bytes);
      if (executable) store.setAttributes(resolvePath(path), { mode: 0o755 });
      audit(actor, caller, "file.written", resolvePath(path), { agentId: agentOf(actor.self.address) });
      return infoOf(store.file(resolvePath(path)));
    }),
  ),
  deleteFile.handle((actor: ConfiguredActor, { path }, caller) =>
    change(actor, undefined, (store) => {
      const file = store.file(resolvePath(path));
      store.remove(file.path);
      audit(actor, caller, "file.deleted", file.path, { agentId: agentOf(actor.self.address) });
      return { path: file.path };
    }),
  ),
  editFile.handle((actor: ConfiguredActor, { path: written, edits, by }) => {
    const path = resolvePath(written);
    return drafted(
      actor,
      (draft) => draft.revise({ path, bytes: draft.read(path), edits }),
      (edited) =>
        change(actor, by, (store) => {
          store.write(path, edited);
          return infoOf(store.file(path));
        }),
    );
  }),
  patchFiles.handle((actor: ConfiguredActor, { patch, by }) =>
    drafted(
      actor,
      (draft) => preparePatch(draft, patch),
      (apply) => change(actor, by, apply),
    ),
  ),
];
