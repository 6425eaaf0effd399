import { constants, copyFileSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

/** They belong to the running process. SQLite makes an `-shm` file anew from the log beside it. */
const TRANSIENT = /^(lock|service\.json(\.new)?|objects\/.*\.sqlite-shm)$/;
/** A file's times are coarse, so one that was copied this soon after a change can change again and show no sign. */
const COARSEST_TIME_MS = 1100;

/** A copy of a state folder, which each `update` brings up to date by copying only what has changed. */
export class Mirror {
  /** Links, sockets and the like. */
  readonly leftOut = new Set<string>();
  readonly #from: string;
  readonly #to: string;
  /** What each file looked like when it was copied, or nothing if that proves nothing. */
  #stamps = new Map<string, string | undefined>();

  constructor(from: string, to: string) {
    this.#from = from;
    this.#to = to;
  }

  get files(): number {
    return this.#stamps.size;
  }

  /** The copy is consistent only if nothing writes meanwhile. */
  update(): void {
    const stamps = new Map<string, string | undefined>();
    for (const path of this.#filesIn("")) unlessGone(() => stamps.set(path, this.#copyIfChanged(path)));
    for (const path of this.#stamps.keys()) if (!stamps.has(path)) rmSync(join(this.#to, path), { force: true });
    this.#stamps = stamps;
  }

  #copyIfChanged(path: string): string | undefined {
    const nowMs = Date.now();
    const { ino, size, ctimeMs } = statSync(join(this.#from, path));
    const stamp = `${ino} ${size} ${ctimeMs}`;
    if (stamp === this.#stamps.get(path)) return stamp;
    mkdirSync(dirname(join(this.#to, path)), { recursive: true });
    copyFileSync(join(this.#from, path), join(this.#to, path), constants.COPYFILE_FICLONE);
    return nowMs - ctimeMs > COARSEST_TIME_MS ? stamp : undefined;
  }

  *#filesIn(folder: string): Generator<string> {
    for (const entry of unlessGone(() => readdirSync(join(this.#from, folder), { withFileTypes: true })) ?? []) {
      const path = folder + entry.name;
      if (TRANSIENT.test(path) || path === "lost+found") continue;
      // An operator may have moved the objects to another disk.
      const kind = entry.isSymbolicLink() && /^objects\b/.test(path) ? statSync(join(this.#from, path)) : entry;
      if (kind.isDirectory()) yield* this.#filesIn(`${path}/`);
      else if (kind.isFile()) yield path;
      else this.leftOut.add(path);
    }
  }
}

/** SQLite deletes a database's log when it closes the database. */
function unlessGone<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    return undefined;
  }
}
