import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { compute, hasCompute } from "../../compute/run.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";
import revise, { type Revision } from "./jobs/revise.ts";
import type { Files } from "./user-view.ts";

/** So many bytes are searched in a few milliseconds, which is less than a job takes to start. */
const SMALL_SEARCH_BYTES = 2_000_000;
/** A search for a long text can pass over a file once for each piece of this length. */
const PIECE_CHARS = 1000;
const ATTEMPTS = 16;

const reviseJob = { name: "revise", load: () => import("./jobs/revise.ts") };

/** A change that is worked out before its transaction, while others may write. */
export class Draft {
  readonly #actor: ConfiguredActor;
  readonly #store: Files;
  readonly #versions = new Map<string, number>();
  #searchedBytes = 0;

  constructor(actor: ConfiguredActor, store: Files) {
    this.#actor = actor;
    this.#store = store;
  }

  get isCurrent(): boolean {
    return [...this.#versions].every(([path, version]) => this.#store.find(path)?.version === version);
  }

  read(path: string): Uint8Array {
    this.#versions.set(path, this.#store.file(path).version);
    return this.#store.read(path);
  }

  async revise(revision: Revision): Promise<Uint8Array> {
    const { host, self } = this.#actor;
    const searches = "edits" in revision ? revision.edits.map((edit) => edit.oldText) : revision.hunks;
    this.#searchedBytes += revision.bytes.length * (searches.length + JSON.stringify(searches).length / PIECE_CHARS);
    if (this.#searchedBytes <= SMALL_SEARCH_BYTES) return revise(revision);
    if (!hasCompute(host) && this.#searchedBytes > limits.editSearchBytes)
      throw new Refusal(
        413,
        "too_large",
        "These are too many changes for files of this size. Make fewer in one call. Nothing was changed.",
      );
    return compute(host, reviseJob, revision, { tenant: self.tenant });
  }
}

/** `prepare` gives the change, which `commit` gets only if no file that it rests on has been written meanwhile. */
export async function drafted<Change, Result>(
  actor: ConfiguredActor,
  store: Files,
  prepare: (draft: Draft) => Promise<Change>,
  commit: (change: Change) => Promise<Result>,
): Promise<Result> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const draft = new Draft(actor, store);
    const change = await prepare(draft);
    if (draft.isCurrent) return commit(change);
  }
  throw new Refusal(409, "conflict", "Something else keeps writing the file. Nothing was changed.");
}
