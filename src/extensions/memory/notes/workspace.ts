import type { ConfiguredActor } from "../../../actor/configured-actor.ts";
import { defineCell } from "../../../actor/db.ts";
import type { Handlers } from "../../../actor/handlers.ts";
import { NOTES_FOLDER } from "../../../objects/workspace/paths.ts";
import { fileChanged, indexOfFile, openStore, reportSoon, writingIndex } from "../../../objects/workspace/report.ts";
import { Refusal } from "../../../refusal.ts";
import { dropFromIndex, tables, updateIndex } from "./index-store.ts";
import {
  indexNotes,
  listUnembedded,
  noteAppended,
  notesForgotten,
  searchNotes,
  storeVectors,
  type Unembedded,
} from "./protocol.ts";
import { rankPassages } from "./rank.ts";

/** Unset where the folder is older than this extension. The next change in it then reports it. */
const isReported = defineCell<true>("memory.reported");

export const notesHandlers: Handlers<ConfiguredActor> = [
  fileChanged.handle(dropFromIndex),

  // Sessions learn only whether there is a folder of notes, so a further note costs the `Tenant` nothing.
  indexOfFile.handle(({ db }: ConfiguredActor, path) =>
    path === NOTES_FOLDER || (path.startsWith(`${NOTES_FOLDER}/`) && !db.get(isReported)) ? NOTES_FOLDER : undefined,
  ),
  writingIndex.handle((actor: ConfiguredActor, name) => {
    if (name !== NOTES_FOLDER || !openStore(actor).find(name)?.isFolder) return undefined;
    if (!actor.user) actor.db.set(isReported, true);
    return "exists";
  }),

  indexNotes.handle(updateIndex),
  searchNotes.handle(rankPassages),

  listUnembedded.handle(({ db }: ConfiguredActor, { model, limit }) => {
    // `IS NOT` could not use the index.
    const select = `SELECT id, digest, text FROM passages
      WHERE (model ISNULL OR model < ?1 OR model > ?1) AND text NOTNULL LIMIT ?2`;
    return db.all<Unembedded>(tables, select, model, limit);
  }),

  storeVectors.handle((actor: ConfiguredActor, { model, vectors }) =>
    actor.db.transact(() => {
      const update = "UPDATE passages SET model = ?, vector = ? WHERE id = ? AND digest = ?";
      for (const { id, digest, vector } of vectors) actor.db.run(tables, update, model, vector, id, digest);
      reportSoon(actor);
    }),
  ),

  noteAppended.handle((actor: ConfiguredActor, { path, text, by }) => {
    try {
      openStore(actor, by).write(path, new TextEncoder().encode(text), { append: true });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The workspace is full. The summary still has the notes.
      actor.log("warn", "memory.notSaved", { error: error.message });
    }
  }),

  notesForgotten.handle((actor: ConfiguredActor, { suffix }) => {
    const store = openStore(actor);
    for (const { path } of store.children(NOTES_FOLDER)) if (path.endsWith(suffix)) store.remove(path);
  }),
];
