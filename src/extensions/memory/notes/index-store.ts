// The index of a workspace's notes. A search brings it up to date, so a workspace that is never searched has none.
import { createHash } from "node:crypto";
import type { ConfiguredActor } from "../../../actor/configured-actor.ts";
import { defineTables } from "../../../actor/db.ts";
import { defineMemory } from "../../../actor/memory.ts";
import { isPersonal, NOTES_FOLDER, PERSONAL_FILES } from "../../../objects/workspace/paths.ts";
import { openStore, reportSoon } from "../../../objects/workspace/report.ts";
import type { Entry, Store } from "../../../objects/workspace/store.ts";
import { memoryLimits } from "../limits.ts";
import { pause } from "../pause.ts";
import { indexedText, TOKENIZER } from "../terms.ts";
import { isNote, passagesOf } from "./passages.ts";
import type { IndexState } from "./protocol.ts";

const secureDelete = (isOn: boolean): string =>
  `INSERT INTO passage_words (passage_words, rank) VALUES ('secure-delete', ${Number(isOn)})`;

/** A passage's `rowid` in `passage_words` is its id. A passage with no text only keeps its vector for the next index. */
export const tables = defineTables("memory.notes", [
  "CREATE TABLE indexed_notes (path TEXT PRIMARY KEY) WITHOUT ROWID",
  `CREATE TABLE passages (id INTEGER PRIMARY KEY, path TEXT NOT NULL, startLine INTEGER NOT NULL,
    endLine INTEGER NOT NULL, digest TEXT NOT NULL, model TEXT, vector TEXT, text TEXT)`,
  "CREATE INDEX passages_by_path ON passages (path)",
  "CREATE INDEX passages_by_model ON passages (model)",
  `CREATE VIRTUAL TABLE passage_words USING fts5(words, ${TOKENIZER})`,
  // Otherwise the words of a deleted note would stay in the index's pages.
  secureDelete(true),
]);

/** What is indexed between two pauses. A note counts for at least `LEAST_NOTE_BYTES`, since its rows take time too. */
const SLICE_BYTES = 64 * 1024;
const LEAST_NOTE_BYTES = 512;

/** `state` is set while no note has changed since the index was complete. */
const latest = defineMemory<{ state?: IndexState | undefined; changes: number }>(() => ({ changes: 0 }));

/** The note at a path, or all notes in the folder at that path. */
const AT_PATH = "(path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0'))";

/** Wiping a passage's words in place takes long, so for more passages than this the whole index is written anew. */
const MOST_WIPED = 100;

function deleteWords({ db }: ConfiguredActor, path: string): void {
  const ids = `SELECT id FROM passages WHERE ${AT_PATH} AND text NOTNULL`;
  const isMany = db.first(tables, `${ids} LIMIT 1 OFFSET ${MOST_WIPED}`, path) !== undefined;
  if (isMany) db.run(tables, secureDelete(false));
  db.run(tables, `DELETE FROM passage_words WHERE rowid IN (${ids})`, path);
  if (!isMany) return;
  db.run(tables, "INSERT INTO passage_words (passage_words) VALUES ('optimize')");
  db.run(tables, secureDelete(true));
}

/** Takes a note's text out of the index as soon as the note changes, so that nothing stays that was to be forgotten. */
export function dropFromIndex(actor: ConfiguredActor, path: string): void {
  if (!isPersonal(path)) return;
  Object.assign(latest(actor), { state: undefined, changes: latest(actor).changes + 1 });
  const { db } = actor;
  db.run(tables, `DELETE FROM indexed_notes WHERE ${AT_PATH}`, path);
  deleteWords(actor, path);
  if (openStore(actor).find(path))
    db.run(tables, "UPDATE passages SET text = NULL WHERE path = ? AND text NOTNULL", path);
  else db.run(tables, `DELETE FROM passages WHERE ${AT_PATH}`, path);
}

function listNotes(store: Store): Entry[] {
  const entries = [...PERSONAL_FILES.flatMap((path) => store.find(path) ?? []), ...store.below(NOTES_FOLDER)];
  return entries.filter(({ path, isFolder }) => !isFolder && isNote(path));
}

function indexNote({ db }: ConfiguredActor, store: Store, path: string): void {
  // During a pause the note may have been removed, or indexed for another search.
  if (store.find(path)?.isFolder !== 0) return;
  if (db.run(tables, "INSERT OR IGNORE INTO indexed_notes VALUES (?) RETURNING 1", path).length === 0) return;
  type Kept = { digest: string; model: string | null; vector: string | null };
  const old = db.run<Kept>(tables, "DELETE FROM passages WHERE path = ? RETURNING digest, model, vector", path);
  const kept = new Map(old.map((it) => [it.digest, it]));
  const note = new TextDecoder().decode(store.read(path).subarray(0, memoryLimits.noteBytes));
  for (const { startLine, endLine, text } of passagesOf(note)) {
    const digest = createHash("sha256").update(text).digest("base64").slice(0, 16);
    const { model = null, vector = null } = kept.get(digest) ?? {};
    const insert = "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id";
    const [{ id }] = db.run(tables, insert, path, startLine, endLine, digest, model, vector, text) as [{ id: number }];
    // A note's name often holds its date or its subject.
    const name = path.replace(/^memory\/|\.md$/gi, "");
    db.run(tables, "INSERT INTO passage_words (rowid, words) VALUES (?, ?)", id, indexedText(`${name}\n${text}`));
  }
}

/** Indexes the notes that are new or have changed, the latest first. */
export async function updateIndex(actor: ConfiguredActor): Promise<IndexState> {
  const { state, changes } = latest(actor);
  if (state) return state;
  const store = openStore(actor);
  const notes = listNotes(store);
  const indexed = new Set(actor.db.all<Entry>(tables, "SELECT path FROM indexed_notes").map(({ path }) => path));
  const waiting = notes.filter(({ path }) => !indexed.has(path)).sort((a, b) => a.modifiedAtMs - b.modifiedAtMs);
  for (let bytes = 0; waiting.length > 0 && bytes < memoryLimits.indexedBytes; ) {
    if (bytes > 0) await pause(actor);
    actor.db.transact(() => {
      for (const end = bytes + SLICE_BYTES; waiting.length > 0 && bytes < end; ) {
        const { path, sizeBytes } = waiting.pop() as Entry;
        indexNote(actor, store, path);
        bytes += Math.max(LEAST_NOTE_BYTES, Math.min(sizeBytes, memoryLimits.noteBytes));
      }
      reportSoon(actor);
    });
  }
  const tooLong = notes.filter(({ sizeBytes }) => sizeBytes > memoryLimits.noteBytes).map(({ path }) => path);
  const reached = { isComplete: waiting.length === 0, tooLong: tooLong.slice(0, 10) };
  if (reached.isComplete && latest(actor).changes === changes) latest(actor).state = reached;
  return reached;
}
