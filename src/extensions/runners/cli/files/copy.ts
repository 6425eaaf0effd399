import { createHash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { readJson, writePrivately } from "../../../../cli/local/state.ts";
import { limits } from "../../../../limits/index.ts";
import { BATCH_ENTRIES, type Change, FOLDER, type Listed, type Listing, type WithBytes } from "../../file-wire.ts";
import { runnerLimits } from "../../limits.ts";
import type { RemoteFiles } from "../service.ts";
import { keepWhatOverflows, type Scan, scan, TOO_LARGE } from "./scan.ts";
import { causeOf, type Stats, Tree } from "./tree.ts";

const RECORD = "synced.json";
/** A file's times move in ticks of the kernel's clock, so stats that are younger than this prove nothing. */
const SETTLED_MS = 50;

/** A file or folder as it was when both sides last agreed on it. */
interface Synced {
  stamp: string;
  /** Of the content and the run bit. */
  hash?: string;
  /** While the stats give this, the file has not changed and need not be read. */
  signature?: string;
}

type Note = (note: string) => void;
type Outgoing = WithBytes<Change> & Omit<Synced, "stamp">;

function signatureOf({ ino, size, mode, ctimeNs, ctimeMs }: Stats): string | undefined {
  return Date.now() - Number(ctimeMs) > SETTLED_MS ? [ino, size, mode, ctimeNs].join() : undefined;
}

function hashOf(bytes: Uint8Array, isExecutable: boolean): string {
  return createHash("sha256").update(bytes).update(String(isExecutable)).digest("base64");
}

function* inBatches<T extends { path: string; sizeBytes: number }>(items: Iterable<T>): Generator<T[]> {
  let batch: T[] = [];
  let bytes = 0;
  for (const item of items) {
    const size = item.sizeBytes + 3 * item.path.length;
    if (batch.length === BATCH_ENTRIES || (batch.length > 0 && bytes + size > runnerLimits.runnerFileBytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

/** The runner's copy of one workspace, which all commands in that workspace share. */
export class Copy {
  readonly files: string;
  /** These two last from one command to the next, and are never sent. */
  readonly home: string;
  readonly temp: string;
  readonly #folder: string;
  readonly #tree: Tree;
  readonly #synced: Map<string, Synced>;
  /** What the model has been told stays on the runner. */
  #told: Set<string>;
  #listing: Required<Listing> | undefined;
  #syncing: Promise<unknown> = Promise.resolve();

  constructor(folder: string) {
    this.#folder = folder;
    this.files = join(folder, "files");
    this.home = join(folder, "home");
    this.temp = join(folder, "tmp");
    // An owner who has removed the files has not asked for them to be deleted from the workspace.
    const record = existsSync(this.files)
      ? readJson<{ synced: [string, Synced][]; told: string[] }>(folder, RECORD)
      : undefined;
    this.#synced = new Map(record?.synced);
    this.#told = new Set(record?.told);
    if (!record) this.#save();
    for (const path of [this.files, this.home, this.temp]) mkdirSync(path, { recursive: true });
    this.#tree = new Tree(this.files);
  }

  /** Sends what has changed here, and then fetches what has changed there. */
  sync(remote: RemoteFiles, note: Note): Promise<void> {
    const done = this.#syncing.then(async () => {
      const isKnown = (path: string): boolean => this.#synced.has(path);
      const entries = await this.#list(remote);
      // After `chmod -R 644 .` no command could start, not even one that undoes it.
      chmodSync(this.files, 0o755);
      const local = scan(this.#tree, isKnown);
      keepWhatOverflows(local, entries, isKnown);
      try {
        const hasSent = await this.#send(remote, local, note);
        await this.#fetch(remote, hasSent ? await this.#list(remote) : entries, note);
        this.#tell(local.kept, note);
      } finally {
        this.#save();
      }
    });
    this.#syncing = done.catch(() => {});
    return done;
  }

  #save(): void {
    writePrivately(this.#folder, RECORD, { synced: [...this.#synced], told: [...this.#told] });
  }

  async #list(remote: RemoteFiles): Promise<Listed[]> {
    const { digest, entries = this.#listing?.entries ?? [] } = await remote.list(this.#listing?.digest);
    this.#listing = { digest, entries };
    return entries;
  }

  #tell(kept: Scan["kept"], note: Note): void {
    const fresh = [...kept].filter(([path]) => !this.#told.has(path));
    this.#told = new Set(kept.keys());
    for (const [reason, group] of Map.groupBy(fresh, ([, reason]) => reason)) {
      const paths = group.slice(0, 5).map(([path]) => JSON.stringify(path));
      const more = group.length > paths.length ? ` and ${group.length - paths.length} more` : "";
      note(`Only on the runner, where exec sees it and read does not: ${paths.join(", ")}${more} (${reason}).`);
    }
  }

  /** The file, unless it is as it was synced. */
  #changedFile(path: string, stats: Stats): Outgoing | undefined {
    const before = this.#synced.get(path);
    if (before?.signature && before.signature === signatureOf(stats)) return undefined;
    const signature = signatureOf(stats);
    const { bytes, stats: now } = this.#tree.read(path);
    const isExecutable = (now.mode & 0o100n) !== 0n;
    const hash = hashOf(bytes, isExecutable);
    if (hash !== before?.hash) {
      return { path, kind: "file", base: before?.stamp, sizeBytes: bytes.length, isExecutable, bytes, hash, signature };
    }
    this.#synced.set(path, { ...before, signature });
    return undefined;
  }

  *#changes({ found, kept, unread }: Scan): Generator<Outgoing> {
    const nothing = { sizeBytes: 0, isExecutable: false, bytes: new Uint8Array() };
    for (const [path, { stamp }] of deepestFirst(this.#synced)) {
      const isThere = found.get(path)?.isDirectory() === (stamp === FOLDER);
      if (!isThere && !unread.some((it) => path.startsWith(`${it}/`)))
        yield { path, kind: "gone", base: stamp, ...nothing };
    }
    for (const [path, stats] of found) {
      if (stats.isDirectory()) {
        if (this.#synced.get(path)?.stamp !== FOLDER) yield { path, kind: "folder", ...nothing };
        continue;
      }
      try {
        const changed = this.#changedFile(path, stats);
        if (changed && changed.sizeBytes > runnerLimits.runnerFileBytes) kept.set(path, TOO_LARGE);
        else if (changed) yield changed;
      } catch (error) {
        if (causeOf(error) !== "ENOENT") kept.set(path, `unreadable, ${causeOf(error)}`);
      }
    }
  }

  async #send(remote: RemoteFiles, local: Scan, note: Note): Promise<boolean> {
    let hasSent = false;
    for (const batch of inBatches(this.#changes(local))) {
      const outcomes = await remote.change(batch.map(({ hash: _, signature: __, ...change }) => change));
      hasSent = true;
      for (const [index, outcome] of outcomes.entries()) {
        const { path, kind, hash, signature } = batch[index] as Outgoing;
        if (outcome.status === "refused") local.kept.set(path, outcome.reason);
        else if (kind === "gone") this.#synced.delete(path);
        // A stamp that no file has lets the other version be fetched.
        else this.#synced.set(path, { stamp: outcome.status === "stored" ? outcome.stamp : "", hash, signature });
        if (outcome.status !== "conflict") continue;
        if (outcome.isReadOnly) {
          note(`${JSON.stringify(path)} belongs to the agent and is read-only here, so the change was undone.`);
          continue;
        }
        const fate = outcome.savedAs
          ? `The command's is saved as ${JSON.stringify(outcome.savedAs)}.`
          : "It was not deleted.";
        note(`Someone else changed ${JSON.stringify(path)} meanwhile, and their version stands. ${fate}`);
      }
    }
    return hasSent;
  }

  /** Clears a path for the workspace's version. False if a running command has changed it: the next sync settles that. */
  #vacate(path: string): boolean {
    const stats = this.#tree.stats(path);
    if (stats?.isFile() && (stats.size > limits.fileBytes || this.#changedFile(path, stats))) return false;
    if (stats) this.#tree.remove(path);
    return true;
  }

  async #fetch(remote: RemoteFiles, entries: Listed[], note: Note): Promise<void> {
    const attempt = (path: string, work: () => void): void => {
      try {
        work();
      } catch (error) {
        note(`The runner's copy of ${JSON.stringify(path)} could not be brought up to date (${causeOf(error)}).`);
      }
    };
    const stamps = new Map(entries.map(({ path, stamp }) => [path, stamp]));
    for (const [path] of deepestFirst(this.#synced).filter(([it]) => !stamps.has(it))) {
      attempt(path, () => this.#vacate(path));
      this.#synced.delete(path);
    }
    const stale = entries.filter(({ path, stamp }) => this.#synced.get(path)?.stamp !== stamp);
    for (const { path } of stale.filter(({ stamp }) => stamp === FOLDER)) {
      attempt(path, () => {
        if (!this.#tree.stats(path)?.isDirectory()) {
          if (!this.#vacate(path)) return;
          this.#tree.makeFolder(path);
        }
        this.#synced.set(path, { stamp: FOLDER });
      });
    }
    for (const batch of inBatches(stale.filter(({ stamp }) => stamp !== FOLDER))) {
      for (const { path, stamp, bytes, isExecutable } of await remote.read(batch.map((it) => it.path))) {
        attempt(path, () => {
          if (!this.#vacate(path)) return;
          this.#tree.create(path, bytes, isExecutable);
          this.#synced.set(path, { stamp, hash: hashOf(bytes, isExecutable) });
        });
      }
    }
  }
}

function deepestFirst(synced: Map<string, Synced>): [string, Synced][] {
  return [...synced].sort(([a], [b]) => b.length - a.length);
}
