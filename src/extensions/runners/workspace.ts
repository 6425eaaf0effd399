// The workspace's side of keeping a runner's copy in step.

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { registerWithTenant } from "../../actor/maintenance.ts";
import { limits } from "../../limits/index.ts";
import { resolvePath } from "../../objects/workspace/paths.ts";
import { reportPromptFiles } from "../../objects/workspace/report.ts";
import { openFiles } from "../../objects/workspace/shared.ts";
import type { Entry } from "../../objects/workspace/store.ts";
import type { Files } from "../../objects/workspace/user-view.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import {
  type Change,
  changesSchema,
  FOLDER,
  type Listed,
  type Listing,
  type Outcome,
  packFiles,
  unpackFiles,
  type WithBytes,
} from "./file-wire.ts";

export const listEntries = defineCall<{ digest?: string }, Listing>("runner.listFiles");
/** As many of the files as fit into one answer, packed. */
export const readFiles = defineCall<{ paths: string[] }, Uint8Array<ArrayBuffer>>("runner.readFiles");
/** Applies each change by itself. A repeat gives the same outcomes. */
export const applyChanges = defineCall<{ packed: Uint8Array; by: string }, Outcome[]>("runner.changeFiles");

function stampOf({ isFolder, id, version, mode }: Entry): string {
  return isFolder ? FOLDER : `${id}.${version}.${mode}`;
}

function listed(entry: Entry): Listed {
  const { path, sizeBytes, mode } = entry;
  return { path, stamp: stampOf(entry), sizeBytes, isExecutable: (mode & 0o100) !== 0 };
}

function holds(store: Files, entry: Entry, bytes: Uint8Array): boolean {
  return !entry.isFolder && entry.sizeBytes === bytes.length && Buffer.compare(store.read(entry.path), bytes) === 0;
}

function put(store: Files, path: string, { bytes, isExecutable }: WithBytes<Change>): string {
  const before = store.find(path);
  if (!before || !holds(store, before, bytes)) store.write(path, bytes);
  if (listed(store.file(path)).isExecutable !== isExecutable) {
    store.setAttributes(path, { mode: isExecutable ? 0o755 : 0o644 });
  }
  return stampOf(store.file(path));
}

function apply(store: Files, change: WithBytes<Change>): Outcome {
  const { path, kind, base, bytes } = change;
  if (path === "" || resolvePath(path) !== path) throw new Refusal(400, "bad_path", "A workspace has no such path.");
  if (kind === "folder") {
    store.makeFolder(path);
    return { status: "stored", stamp: FOLDER };
  }
  const entry = store.find(path);
  const hasChanged = entry !== undefined && stampOf(entry) !== base;
  if (kind === "gone") {
    if (hasChanged || store.children(path).length > 0) return { status: "conflict" };
    if (entry) store.remove(path);
    return { status: "stored", stamp: "" };
  }
  if (!entry || !hasChanged || holds(store, entry, bytes)) return { status: "stored", stamp: put(store, path, change) };
  const savedAs = resolvePath(`${path}.conflict-${createHash("sha256").update(bytes).digest("hex").slice(0, 8)}`);
  put(store, savedAs, change);
  return { status: "conflict", savedAs };
}

function unpackChanges(packed: Uint8Array): WithBytes<Change>[] {
  try {
    return unpackFiles(packed, changesSchema.parse);
  } catch (error) {
    throw new Refusal(400, "invalid_request", `The body is no list of changes: ${messageOf(error).slice(0, 300)}`);
  }
}

export const workspaceHandlers: Handlers<ConfiguredActor> = [
  listEntries.handle(async (actor: ConfiguredActor, known) => {
    // The user's erasure must find the runner's copy and its home folder, even if no file is ever stored here.
    if (actor.user) registerWithTenant(actor);
    const entries = (await openFiles(actor)).below("").map(listed);
    const digest = createHash("sha256").update(JSON.stringify(entries)).digest("hex");
    return digest === known.digest ? { digest } : { digest, entries };
  }),

  readFiles.handle(async (actor: ConfiguredActor, { paths }) => {
    const store = await openFiles(actor);
    const files: WithBytes<Listed>[] = [];
    let room = limits.fileBytes;
    for (const entry of paths.map((path) => store.find(path))) {
      if (!entry || entry.isFolder || entry.sizeBytes > room) continue;
      room -= entry.sizeBytes;
      files.push({ ...listed(entry), bytes: await store.load(entry.path) });
    }
    return packFiles(files);
  }),

  applyChanges.handle(async (actor: ConfiguredActor, { packed, by }) => {
    const store = await openFiles(actor, by);
    const outcomes = unpackChanges(packed).map((change): Outcome => {
      try {
        return actor.db.transact(() => apply(store, change));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        // As after a conflict, the runner then fetches the agent's file again.
        if (error.type === "read_only" && store.find(change.path)) return { status: "conflict", isReadOnly: true };
        return { status: "refused", reason: error.message };
      }
    });
    await reportPromptFiles(actor);
    return outcomes;
  }),
];
