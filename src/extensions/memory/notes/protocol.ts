import { defineCall, defineMessage } from "../../../actor/handlers.ts";
import type { Passage } from "./passages.ts";

export interface Unembedded {
  id: number;
  /** Of the text, so that a vector is not stored for a passage that has changed meanwhile. */
  digest: string;
  text: string;
}

export interface NoteSearch {
  query: string;
  limit: number;
  minScore: number;
  /** The query's embedding. `model` names the provider, the model and the size: only such vectors compare. */
  embedding?: { model: string; vector: string } | undefined;
}

export interface NoteHit extends Passage {
  path: string;
  score: number;
}

export interface IndexState {
  /** False if notes are left for the next search to index. */
  isComplete: boolean;
  /** The notes that are longer than what is searched of one. */
  tooLong: string[];
}

export const indexNotes = defineCall<void, IndexState>("memory.index");
export const listUnembedded = defineCall<{ model: string; limit: number }, Unembedded[]>("memory.unembedded");
export const storeVectors = defineCall<
  { model: string; vectors: { id: number; digest: string; vector: string }[] },
  void
>("memory.storeVectors");
export const searchNotes = defineCall<NoteSearch, NoteHit[]>("memory.search");

/** Adds to the end of a note. `by` is the key of the session that writes. */
export const noteAppended = defineMessage<{ path: string; text: string; by: string }>("memory.append");
/** Removes the notes whose names end so. */
export const notesForgotten = defineMessage<{ suffix: string }>("memory.forget");
