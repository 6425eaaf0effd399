import type { BufferEncoding, FileContent, FsStat, IFileSystem } from "just-bash/browser";
import { Refusal } from "../../../refusal.ts";
import { MOUNT, nameOf, parentOf, resolvePath } from "../paths.ts";
import type { Store } from "../store.ts";

type Encoding = { encoding?: BufferEncoding | null } | BufferEncoding;

/** The shell's commands tell failures apart by these prefixes. */
const ERRNO: Record<string, string> = {
  not_found: "ENOENT: no such file or directory",
  is_folder: "EISDIR: illegal operation on a directory",
  not_folder: "ENOTDIR: not a directory",
  bad_path: "EINVAL: invalid argument",
  too_large: "ENOSPC: no space left on device",
};

/** The store as the shell sees it, below its mount point. It has no links, so no path can lead anywhere else. */
export class WorkspaceFileSystem implements IFileSystem {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async readFile(path: string, options?: Encoding): Promise<string> {
    return Buffer.from(await this.readFileBuffer(path)).toString(encodingOf(options));
  }

  readFileBuffer(path: string): Promise<Uint8Array> {
    return this.#at(path, (it) => this.#store.read(it));
  }

  writeFile(path: string, content: FileContent, options?: Encoding): Promise<void> {
    return this.#at(path, (it) => this.#store.write(it, bytesOf(content, options)));
  }

  appendFile(path: string, content: FileContent, options?: Encoding): Promise<void> {
    return this.#at(path, (it) => this.#store.write(it, bytesOf(content, options), { append: true }));
  }

  exists(path: string): Promise<boolean> {
    return this.#at(path, (it) => this.#store.find(it) !== undefined).catch(() => false);
  }

  async stat(path: string): Promise<FsStat> {
    const { id, isFolder, mode, sizeBytes, modifiedAtMs } = await this.#at(path, (it) => this.#store.entry(it));
    const kind = { isFile: !isFolder, isDirectory: Boolean(isFolder), isSymbolicLink: false };
    return { ...kind, mode, size: sizeBytes, mtime: new Date(modifiedAtMs), identity: `workspace:${id}` };
  }

  lstat(path: string): Promise<FsStat> {
    return this.stat(path);
  }

  mkdir(path: string, options?: { recursive?: boolean }): Promise<void> {
    return this.#at(path, (it) => {
      if (!options?.recursive && this.#store.find(it)) throw new Error(`EEXIST: file already exists, '${path}'`);
      if (!options?.recursive) this.#store.entry(parentOf(it));
      this.#store.makeFolder(it);
    });
  }

  readdir(path: string): Promise<string[]> {
    return this.#at(path, (it) => {
      if (!this.#store.entry(it).isFolder) throw new Error(`${ERRNO.not_folder}, '${path}'`);
      return this.#store.children(it).map((entry) => nameOf(entry.path));
    });
  }

  rm(path: string, options?: { recursive?: boolean; force?: boolean }): Promise<void> {
    return this.#at(path, (it) => {
      if (options?.force && !this.#store.find(it)) return;
      if (!options?.recursive) this.#assertEmpty(it);
      this.#store.remove(it);
    });
  }

  async cp(from: string, to: string, options?: { recursive?: boolean }): Promise<void> {
    const { isFile, mode } = await this.stat(from);
    if (isFile || !options?.recursive) {
      await this.writeFile(to, await this.readFileBuffer(from));
      return this.chmod(to, mode);
    }
    await this.mkdir(to, options);
    for (const name of await this.readdir(from)) await this.cp(`${from}/${name}`, `${to}/${name}`, options);
  }

  mv(from: string, to: string): Promise<void> {
    return this.#at(from, (source) => {
      const { isFolder } = this.#store.entry(source);
      const target = resolvePath(MOUNT + to);
      if (target === source) return;
      const replaced = this.#store.find(target);
      if (target === "" || (replaced && replaced.isFolder !== isFolder))
        throw new Error(`${isFolder ? ERRNO.not_folder : ERRNO.is_folder}, '${to}'`);
      this.#assertEmpty(target);
      this.#store.move(source, target);
    });
  }

  chmod(path: string, mode: number): Promise<void> {
    return this.#at(path, (it) => this.#store.setAttributes(it, { mode }));
  }

  utimes(path: string, _accessed: Date, modified: Date): Promise<void> {
    return this.#at(path, (it) => this.#store.setAttributes(it, { modifiedAtMs: modified.getTime() }));
  }

  realpath(path: string): Promise<string> {
    return this.#at(path, (it) => `/${this.#store.entry(it).path}`);
  }

  resolvePath(base: string, path: string): string {
    return `/${resolvePath(MOUNT + (path.startsWith("/") ? path : `${base}/${path}`))}`;
  }

  getAllPaths(): string[] {
    return this.#store.below("").map((entry) => `/${entry.path}`);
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

  #assertEmpty(path: string): void {
    if (this.#store.children(path).length > 0) throw new Error(`ENOTEMPTY: directory not empty, '${path}'`);
  }

  async #at<T>(path: string, work: (stored: string) => T): Promise<T> {
    try {
      return work(resolvePath(MOUNT + path));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Error(`${ERRNO[error.type] ?? "EIO"}. ${error.message}`);
    }
  }
}

function encodingOf(options: Encoding | undefined): BufferEncoding {
  return (typeof options === "string" ? options : options?.encoding) ?? "utf8";
}

function bytesOf(content: FileContent, options: Encoding | undefined): Uint8Array {
  return typeof content === "string" ? Buffer.from(content, encodingOf(options)) : content;
}
