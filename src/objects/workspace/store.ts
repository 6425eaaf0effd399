import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { defineCell, defineTables } from "../../actor/db.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";
import { parentOf, resolvePath } from "./paths.ts";

// A file's content is a run of parts, so that a row stays small and appending costs one insert.
const tables = defineTables("files", [
  `CREATE TABLE entries (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, isFolder INTEGER NOT NULL,
    sizeBytes INTEGER NOT NULL, mode INTEGER NOT NULL, modifiedAtMs INTEGER NOT NULL, writtenBy TEXT)`,
  "CREATE TABLE parts (entry INTEGER, start INTEGER, base64 TEXT NOT NULL, PRIMARY KEY (entry, start))",
  "ALTER TABLE entries ADD COLUMN version INTEGER NOT NULL DEFAULT 0",
]);
const totals = defineCell<{ entries: number; bytes: number }>("files.totals");

const PART_BYTES = (limits.rowChars / 4) * 3;

export interface Entry {
  id: number;
  path: string;
  isFolder: 0 | 1;
  sizeBytes: number;
  mode: number;
  modifiedAtMs: number;
  writtenBy: string | null;
  /** A random number, drawn again whenever the content is written. */
  version: number;
}

const ROOT: Entry = {
  id: 0,
  path: "",
  isFolder: 1,
  sizeBytes: 0,
  mode: 0o755,
  modifiedAtMs: 0,
  writtenBy: null,
  version: 0,
};

/** Looks up a path, and refuses one that is missing or of the wrong kind. */
export abstract class Lookup {
  abstract find(path: string): Entry | undefined;

  entry(path: string): Entry {
    const entry = this.find(path);
    if (!entry) throw notFound(path);
    return entry;
  }

  file(path: string): Entry {
    const entry = this.entry(path);
    if (entry.isFolder) throw new Refusal(409, "is_folder", `${path || "The workspace"} is a folder, not a file.`);
    return entry;
  }
}

/** A workspace's files, as one writer changes them. Every path is in the form that `resolvePath` gives. */
export class Store extends Lookup {
  readonly #actor: ConfiguredActor;
  readonly #writer: string | null;
  readonly #changed: (path: string) => void;

  /** `changed` runs in the transaction of each change. */
  constructor(actor: ConfiguredActor, writer: string | undefined, changed: (path: string) => void) {
    super();
    this.#actor = actor;
    this.#writer = writer ?? null;
    this.#changed = changed;
  }

  find(path: string): Entry | undefined {
    return path === "" ? ROOT : this.#actor.db.first(tables, "SELECT * FROM entries WHERE path = ?", path);
  }

  /** All that is in a folder, at any depth, each folder before its content. */
  below(path: string): Entry[] {
    return this.#actor.db.all(tables, "SELECT * FROM entries WHERE path > ? AND path < ? ORDER BY path", ...span(path));
  }

  children(path: string): Entry[] {
    const query =
      "SELECT * FROM entries WHERE path > ?1 AND path < ?2 AND NOT instr(substr(path, length(?1) + 1), '/')";
    return this.#actor.db.all(tables, `${query} ORDER BY path`, ...span(path));
  }

  files(under: string, after: string, limit: number, writtenBy: string | null): Entry[] {
    const query = `SELECT * FROM entries WHERE path > max(?1, ?3) AND path < ?2 AND NOT isFolder
      AND (?4 IS NULL OR writtenBy = ?4) ORDER BY path LIMIT ?5`;
    return this.#actor.db.all(tables, query, ...span(under), after, writtenBy, limit);
  }

  read(path: string): Uint8Array {
    const { id, sizeBytes } = this.file(path);
    const bytes = new Uint8Array(sizeBytes);
    const query = "SELECT start, base64 FROM parts WHERE entry = ?";
    for (const { start, base64 } of this.#actor.db.all<{ start: number; base64: string }>(tables, query, id))
      bytes.set(Uint8Array.fromBase64(base64), start);
    return bytes;
  }

  /** The same, for code that may also be given a `UserView`. */
  load(path: string): Uint8Array | Promise<Uint8Array> {
    return this.read(path);
  }

  write(path: string, bytes: Uint8Array, { append = false } = {}): void {
    const { db, host } = this.#actor;
    db.transact(() => {
      const { id, sizeBytes: oldBytes } = this.find(path) ? this.file(path) : this.#create(path, 0);
      const start = append ? oldBytes : 0;
      const sizeBytes = start + bytes.length;
      if (sizeBytes > limits.fileBytes) throw tooLarge(`${path} would be over a file's ${limits.fileBytes} bytes.`);
      this.#count(0, sizeBytes - oldBytes);
      if (oldBytes > start) db.run(tables, "DELETE FROM parts WHERE entry = ?", id);
      for (let offset = 0; offset < bytes.length; offset += PART_BYTES) {
        const base64 = bytes.subarray(offset, offset + PART_BYTES).toBase64();
        db.run(tables, "INSERT INTO parts VALUES (?, ?, ?)", id, start + offset, base64);
      }
      const update = `UPDATE entries SET sizeBytes = ?, modifiedAtMs = ?, writtenBy = ?,
        version = random() & 0xffffffffffff WHERE id = ?`;
      db.run(tables, update, sizeBytes, host.now(), this.#writer, id);
      this.#changed(path);
    });
  }

  /** Makes the folder and those above it, as far as they are missing. */
  makeFolder(path: string): void {
    const entry = this.find(path) ?? this.#actor.db.transact(() => this.#create(path, 1));
    if (!entry.isFolder) throw new Refusal(409, "not_folder", `${path} is a file, so nothing can be inside it.`);
  }

  /** Removes a file, or a folder with all that is in it. */
  remove(path: string): void {
    const { db } = this.#actor;
    db.transact(() => {
      for (const entry of [this.entry(path), ...this.below(path)]) {
        db.run(tables, "DELETE FROM parts WHERE entry = ?", entry.id);
        db.run(tables, "DELETE FROM entries WHERE id = ?", entry.id);
        this.#count(-1, -entry.sizeBytes);
      }
      this.#changed(path);
    });
  }

  /** Renames a file or a folder, in place of whatever is at `to`. */
  move(from: string, to: string): void {
    const { db } = this.#actor;
    db.transact(() => {
      if (this.find(to)) this.remove(to);
      this.makeFolder(parentOf(to));
      for (const { id, path } of [this.entry(from), ...this.below(from)]) {
        const moved = resolvePath(to + path.slice(from.length));
        db.run(tables, "UPDATE entries SET path = ?, writtenBy = ? WHERE id = ?", moved, this.#writer, id);
      }
      this.#changed(from);
      this.#changed(to);
    });
  }

  setAttributes(path: string, changes: Partial<Pick<Entry, "mode" | "modifiedAtMs">>): void {
    const { id, mode, modifiedAtMs } = { ...this.entry(path), ...changes };
    this.#actor.db.run(tables, "UPDATE entries SET mode = ?, modifiedAtMs = ? WHERE id = ?", mode, modifiedAtMs, id);
  }

  #create(path: string, isFolder: 0 | 1): Entry {
    const { db, host } = this.#actor;
    this.makeFolder(parentOf(path));
    this.#count(1, 0);
    const insert = "INSERT INTO entries VALUES (NULL, ?, ?, 0, ?, ?, ?, 0) RETURNING *";
    const [entry] = db.run(tables, insert, path, isFolder, isFolder ? 0o755 : 0o644, host.now(), this.#writer);
    this.#changed(path);
    return entry as Entry;
  }

  /** What frees space is always allowed, so that a full workspace can be tidied. */
  #count(entries: number, bytes: number): void {
    const { db, tenant } = this.#actor;
    const old = db.get(totals) ?? { entries: 0, bytes: 0 };
    if (entries > 0 && old.entries + entries > limits.workspaceEntries)
      throw tooLarge(`A workspace holds at most ${limits.workspaceEntries} files and folders. Delete some.`);
    if (bytes > 0 && old.bytes + bytes > limits.workspaceBytes)
      throw tooLarge(`A workspace holds at most ${limits.workspaceBytes} bytes. Delete some files.`);
    if ((entries > 0 || bytes > 0) && tenant.full) throw tooLarge(tenant.full);
    if (entries !== 0 || bytes !== 0) db.set(totals, { entries: old.entries + entries, bytes: old.bytes + bytes });
  }
}

/** The bounds of the paths inside a folder: "0" is the character after "/". */
function span(folder: string): [string, string] {
  return folder === "" ? ["", "\u{10ffff}".repeat(limits.pathChars)] : [`${folder}/`, `${folder}0`];
}

export function notFound(path: string): Refusal {
  return new Refusal(404, "not_found", `There is no file ${JSON.stringify(path)} in the workspace.`);
}

function tooLarge(message: string): Refusal {
  return new Refusal(413, "too_large", message);
}
