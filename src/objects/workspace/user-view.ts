import { Refusal } from "../../refusal.ts";
import { PROMPT_FILES } from "../tenant/prompt-files.ts";
import { isPersonal, parentOf } from "./paths.ts";
import { type Entry, Lookup, type Store } from "./store.ts";

/** A workspace's files as a session sees them. `read` is for a file that is to be changed, and `load` for any. */
export type Files = Pick<
  Store,
  | "find"
  | "entry"
  | "file"
  | "below"
  | "children"
  | "files"
  | "read"
  | "load"
  | "write"
  | "makeFolder"
  | "remove"
  | "move"
  | "setAttributes"
>;

/** The agent's files and folders, by path. */
export interface SharedFiles {
  entries: ReadonlyMap<string, Entry>;
  load(path: string): Promise<Uint8Array>;
}

function readOnly(path: string): Refusal {
  return new Refusal(403, "read_only", `${path} belongs to the agent, and is read-only here. Use another path.`);
}

const byPath = (a: Entry, b: Entry): number => (a.path < b.path ? -1 : 1);

/**
 * A user's own files, laid over the agent's. Only the user's own can be changed. Where the agent later gets a file at a
 * path that the user has, the user goes on seeing their own.
 */
export class UserView extends Lookup implements Files {
  readonly #own: Store;
  readonly #shared: SharedFiles;

  constructor(own: Store, shared: SharedFiles) {
    super();
    this.#own = own;
    this.#shared = shared;
  }

  find(path: string): Entry | undefined {
    return this.#own.find(path) ?? this.#sharedAt(path);
  }

  below(path: string): Entry[] {
    return [...this.#own.below(path), ...this.#visible(this.#sharedBelow(path))].sort(byPath);
  }

  children(path: string): Entry[] {
    const shared = this.#sharedBelow(path).filter((entry) => parentOf(entry.path) === path);
    return [...this.#own.children(path), ...this.#visible(shared)].sort(byPath);
  }

  files(under: string, after: string, limit: number, writtenBy: string | null): Entry[] {
    const own = this.#own.files(under, after, limit, writtenBy);
    if (writtenBy !== null) return own;
    const shared = this.#sharedBelow(under).filter((entry) => !entry.isFolder && entry.path > after);
    return [...own, ...this.#visible(shared)].sort(byPath).slice(0, limit);
  }

  read(path: string): Uint8Array {
    this.#assertWritable(this.file(path).path);
    return this.#own.read(path);
  }

  load(path: string): Uint8Array | Promise<Uint8Array> {
    return this.#own.find(this.file(path).path) ? this.#own.read(path) : this.#shared.load(path);
  }

  write(path: string, bytes: Uint8Array, options?: { append?: boolean }): void {
    this.#assertWritable(path);
    this.#own.write(path, bytes, options);
  }

  makeFolder(path: string): void {
    if (this.find(path)?.isFolder) return;
    this.#assertWritable(path);
    this.#own.makeFolder(path);
  }

  remove(path: string): void {
    this.#assertRemovable(path);
    this.#own.remove(path);
  }

  move(from: string, to: string): void {
    this.#assertRemovable(from);
    this.#assertRemovable(to);
    this.#own.move(from, to);
  }

  setAttributes(path: string, changes: Parameters<Store["setAttributes"]>[1]): void {
    this.#assertWritable(path);
    this.#own.setAttributes(path, changes);
  }

  /** The agent's entry, unless the user has something at that path, or a file where it has a folder above. */
  #sharedAt(path: string): Entry | undefined {
    const entry = this.#shared.entries.get(path);
    if (!entry || this.#own.find(path)) return undefined;
    return this.find(parentOf(path))?.isFolder ? entry : undefined;
  }

  #sharedBelow(folder: string): Entry[] {
    const prefix = folder && `${folder}/`;
    return [...this.#shared.entries.values()].filter(({ path }) => path.startsWith(prefix));
  }

  #visible(entries: Entry[]): Entry[] {
    return entries.filter(({ path }) => this.#sharedAt(path));
  }

  #assertWritable(path: string): void {
    // Only the agent's own copy of such a file goes into prompts, so a user's would seem to work and do nothing.
    if (this.#sharedAt(path) || (PROMPT_FILES.includes(path) && !isPersonal(path))) throw readOnly(path);
    for (let above = parentOf(path); above !== ""; above = parentOf(above))
      if (this.#sharedAt(above)?.isFolder === 0) throw readOnly(above);
  }

  /** A folder that the agent has too would come back. */
  #assertRemovable(path: string): void {
    this.#assertWritable(path);
    if (this.#own.find(path)?.isFolder && this.#shared.entries.get(path)?.isFolder) throw readOnly(path);
  }
}
