import { agentOf } from "../../../actor/address.ts";
import type { ConfiguredActor } from "../../../actor/configured-actor.ts";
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

export const notesHandlers: Handlers<ConfiguredActor> = [
  fileChanged.handle(dropFromIndex),

  // Sessions learn only whether there is a folder of notes, so a further note costs the `Tenant` nothing.
  indexOfFile.handle((actor: ConfiguredActor, path) => {
    const isKnown = actor.tenant.files[agentOf(actor.self.address) ?? ""]?.[NOTES_FOLDER];
    return path === NOTES_FOLDER || (!isKnown && path.startsWith(`${NOTES_FOLDER}/`)) ? NOTES_FOLDER : undefined;
  }),
  writingIndex.handle((actor: ConfiguredActor, name) =>
    name === NOTES_FOLDER && openStore(actor).find(name)?.isFolder ? "exists" : undefined,
  ),

  indexNotes.handle(updateIndex),
  searchNotes.handle(rankPassages),

  listUnembedded.handle(({ db }: ConfiguredActor, { model, limit }) => {
    const select = "SELECT id, digest, text FROM passages WHERE model IS NOT ? AND text NOTNULL LIMIT ?";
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
