import * as fs from "node:fs";
import { limits } from "../../../../limits/index.ts";

const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

export type Stats = fs.BigIntStats;

/**
 * A folder that commands change while the runner, outside their sandbox, works in it. A command can put a link in
 * the place of any file or folder at any moment, so each step of a path is opened by itself, and no link is followed.
 */
export class Tree {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  /** A name that is not UTF-8 has no stats. */
  list(folder: string): [name: string, stats: Stats | undefined][] {
    return this.#within(folder ? folder.split("/") : [], (at) =>
      fs.readdirSync(at).map((name) => [name, statsAt(`${at}/${name}`)]),
    );
  }

  stats(path: string): Stats | undefined {
    return this.#at(path, statsAt);
  }

  /** The stats are from before the reading, so a later change shows in the next ones. */
  read(path: string): { bytes: Buffer; stats: Stats } {
    return this.#at(path, (at) =>
      withOpen(at, O_RDONLY | O_NONBLOCK, (fd) => {
        const stats = fs.fstatSync(fd, { bigint: true });
        if (!stats.isFile() || stats.size > limits.fileBytes) throw new Error("it changed while it was being sent");
        const bytes = Buffer.alloc(Number(stats.size));
        return { bytes: bytes.subarray(0, fs.readSync(fd, bytes)), stats };
      }),
    );
  }

  /** Nothing may be there yet. */
  create(path: string, bytes: Uint8Array, isExecutable: boolean): void {
    const mode = isExecutable ? 0o755 : 0o644;
    this.#at(path, (at) => withOpen(at, O_WRONLY | O_CREAT | O_EXCL, (fd) => fs.writeFileSync(fd, bytes), mode));
  }

  makeFolder(path: string): void {
    this.#at(path, (at) => fs.mkdirSync(at));
  }

  /** Removes a file, a link or an empty folder. */
  remove(path: string): void {
    this.#at(path, (at) => (statsAt(at)?.isDirectory() ? fs.rmdirSync(at) : fs.unlinkSync(at)));
  }

  #at<T>(path: string, work: (at: string) => T): T {
    const names = path.split("/");
    if (names.some((name) => ["", ".", ".."].includes(name))) throw new Error("The path leaves the workspace.");
    return this.#within(names.slice(0, -1), (at) => work(`${at}/${names.at(-1)}`));
  }

  #within<T>([name, ...rest]: string[], work: (at: string) => T, at = this.#root): T {
    if (name === undefined) return work(at);
    // Node has no `openat`. Linux, where the sandbox is, gives an open folder a path that no rename can redirect.
    return withOpen(`${at}/${name}`, O_RDONLY | O_DIRECTORY, (fd) =>
      this.#within(rest, work, process.platform === "linux" ? `/proc/self/fd/${fd}` : `${at}/${name}`),
    );
  }
}

function statsAt(at: string): Stats | undefined {
  return fs.lstatSync(at, { bigint: true, throwIfNoEntry: false });
}

function withOpen<T>(at: string, flags: number, work: (fd: number) => T, mode?: number): T {
  const fd = fs.openSync(at, flags | O_NOFOLLOW, mode);
  try {
    return work(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** The cause of a failed call, without its path, which is the runner's own business. */
export function causeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? (error as Error).message;
}
