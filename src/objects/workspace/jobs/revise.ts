import { replaceOnce } from "../edit.ts";
import { applyHunks } from "../patch/hunks.ts";
import type { Hunk } from "../patch/parse.ts";
import type { Replacement } from "../protocol.ts";
import { changeText } from "../text.ts";

export type Revision = { path: string; bytes: Uint8Array } & ({ edits: Replacement[] } | { hunks: Hunk[] });

/** A file's bytes after an edit, or after the hunks of a patch. */
export default function revise(revision: Revision): Uint8Array {
  const { path, bytes } = revision;
  return changeText(path, bytes, (text) =>
    "edits" in revision ? replaceOnce(path, text, revision.edits) : applyHunks(path, text, revision.hunks),
  );
}
