import { Buffer, isUtf8 } from "node:buffer";
import type { BufferEncoding, FileContent, FsStat, IFileSystem } from "just-bash/browser";
import type { Remote } from "../../../compute/job.ts";
import { Refusal } from "../../../refusal.ts";
import { MOUNT, nameOf, parentOf, resolvePath } from "../paths.ts";
import type { Entry } from "../store.ts";
import { toBytes, toText } from "./bytes.ts";
import type { ShellServices } from "./services.ts";

type Encoding = { encoding?: BufferEncoding | null } | BufferEncoding;

/** The shell's commands tell failures apart by these prefixes. */
const ERRNO: Record<string, string> = {
  not_found: "ENOENT: no such file or directory",
  is_folder: "EISDIR: illegal operation on a directory",
  not_folder: "ENOTDIR: not a directory",
  bad_path: "EINVAL: invalid argument",
  read_only: "EROFS: read-only file system",
  too_large: "ENOSPC: no space left on device",
};

/** The store as the shell sees it, below its mount point. It has no links, so no path can lead anywhere else. */
export class WorkspaceFileSystem implements IFileSystem {
  readonly #store: Remote<ShellServices>;
  readonly #signal: AbortSignal;
  /** Entries that were just listed. Each answers one question, which spares a walk half of its calls. */
  readonly #listed = new Map<string, Entry>();

  constructor(store: Remote<ShellServices>, signal: AbortSignal) {
    this.#store = store;
    this.#signal = signal;
  }

  forget(): void {
    this.#listed.clear();
  }

  async readFile(path: string, options?: Encoding): Promise<string> {
    return Buffer.from(await this.readFileBuffer(path)).toString(encodingOf(options));
  }

  async readFileBuffer(path: string): Promise<Uint8Array> {
    return Buffer.from(toText(await this.#at(path, this.#store.read)));
  }

  writeFile(path: string, content: FileContent, options?: Encoding): Promise<void> {
    return this.#change(path, (it) => this.#store.write(it, storedForm(content, options), false));
  }

  appendFile(path: string, content: FileContent, options?: Encoding): Promise<void> {
    return this.#change(path, (it) => this.#store.write(it, storedForm(content, options), true));
  }

  exists(path: string): Promise<boolean> {
    return this.stat(path).then(Boolean, () => false);
  }

  async stat(path: string): Promise<FsStat> {
    const { id, isFolder, mode, sizeBytes, modifiedAtMs } = await this.#at(path, (it) => this.#entry(it));
    const kind = { isFile: !isFolder, isDirectory: Boolean(isFolder), isSymbolicLink: false };
    return { ...kind, mode, size: sizeBytes, mtime: new Date(modifiedAtMs), identity: `workspace:${id}` };
  }

  lstat(path: string): Promise<FsStat> {
    return this.stat(path);
  }

  mkdir(path: string, options?: { recursive?: boolean }): Promise<void> {
    return this.#change(path, async (it) => {
      if (!options?.recursive && (await this.#store.find(it)))
        throw new Error(`EEXIST: file already exists, '${path}'`);
      if (!options?.recursive) await this.#entry(parentOf(it));
      await this.#store.makeFolder(it);
    });
  }

  async readdir(path: string): Promise<string[]> {
    const entries = await this.#at(path, this.#store.children);
    for (const entry of entries) this.#listed.set(entry.path, entry);
    return entries.map((entry) => nameOf(entry.path));
  }

  rm(path: string, options?: { recursive?: boolean; force?: boolean }): Promise<void> {
    return this.#change(path, async (it) => {
      const entry = await this.#store.find(it);
      if (options?.force && !entry) return;
      if (!options?.recursive) await this.#assertEmpty(entry);
      await this.#store.remove(it);
    });
  }

  async cp(from: string, to: string, options?: { recursive?: boolean }): Promise<void> {
    const { isFile, mode } = await this.stat(from);
    if (isFile || !options?.recursive) {
      const bytes = await this.#at(from, this.#store.read);
      await this.#change(to, (it) => this.#store.write(it, bytes, false));
      return this.chmod(to, mode);
    }
    await this.mkdir(to, options);
    for (const name of await this.readdir(from)) await this.cp(`${from}/${name}`, `${to}/${name}`, options);
  }

  mv(from: string, to: string): Promise<void> {
    return this.#change(from, async (source) => {
      const { isFolder } = await this.#entry(source);
      const target = resolvePath(MOUNT + to);
      if (target === source) return;
      const replaced = await this.#store.find(target);
      if (target === "" || (replaced && replaced.isFolder !== isFolder))
        throw new Error(`${isFolder ? ERRNO.not_folder : ERRNO.is_folder}, '${to}'`);
      await this.#assertEmpty(replaced);
      await this.#store.move(source, target);
    });
  }

  chmod(path: string, mode: number): Promise<void> {
    return this.#change(path, (it) => this.#store.setAttributes(it, { mode }));
  }

  utimes(path: string, _accessed: Date, modified: Date): Promise<void> {
    return this.#change(path, (it) => this.#store.setAttributes(it, { modifiedAtMs: modified.getTime() }));
  }

  realpath(path: string): Promise<string> {
    return this.#at(path, async (it) => `/${(await this.#entry(it)).path}`);
  }

  resolvePath(base: string, path: string): string {
    return `/${resolvePath(MOUNT + (path.startsWith("/") ? path : `${base}/${path}`))}`;
  }

  /** Only the library's `ls` asks for it. */
  getAllPaths(): string[] {
    throw new Error("ENOTSUP: the workspace is listed folder by folder");
  }

  async symlink(): Promise<void> {
    throw new Error("ENOTSUP: the workspace has no links");
  }

  link(): Promise<void> {
    return this.symlink();
  }

  async readlink(path: string): Promise<string> {
    throw new Error(`EINVAL: invalid argument, readlink '${path}'`);
  }

  async #entry(path: string): Promise<Entry> {
    const entry = this.#listed.get(path) ?? (await this.#store.find(path));
    this.#listed.delete(path);
    if (!entry) throw new Error(`${ERRNO.not_found}, '${path}'`);
    return entry;
  }

  async #assertEmpty(entry: Entry | undefined): Promise<void> {
    if (entry?.isFolder && (await this.#store.children(entry.path)).length > 0)
      throw new Error(`ENOTEMPTY: directory not empty, '${entry.path}'`);
  }

  /** The rest of a pipeline runs on after a refusal, and must not store what it makes of its missing input. */
  #change(path: string, work: (stored: string) => Promise<void>): Promise<void> {
    this.#signal.throwIfAborted();
    this.forget();
    return this.#at(path, work);
  }

  async #at<T>(path: string, work: (stored: string) => Promise<T>): Promise<T> {
    try {
      return await work(resolvePath(MOUNT + path));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Error(`${ERRNO[error.type] ?? "EIO"}. ${error.message}`);
    }
  }
}

function encodingOf(options: Encoding | undefined): BufferEncoding {
  return (typeof options === "string" ? options : options?.encoding) ?? "utf8";
}

export function bufferOf(content: FileContent, options: Encoding | undefined): Buffer {
  return typeof content === "string" ? Buffer.from(content, encodingOf(options)) : Buffer.from(content);
}

function storedForm(content: FileContent, options: Encoding | undefined): Uint8Array {
  const buffer = bufferOf(content, options);
  return isUtf8(buffer) ? toBytes(buffer.toString()) : buffer;
}
