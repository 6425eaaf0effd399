import { limits } from "../../../limits/index.ts";
import { Refusal } from "../../../refusal.ts";
import type { Draft } from "../draft.ts";
import { resolvePath } from "../paths.ts";
import type { PatchSummary } from "../protocol.ts";
import type { Files } from "../user-view.ts";
import { parsePatch } from "./parse.ts";

type Step = (store: Files, summary: PatchSummary) => void;

/** Works out a patch. Call what it gives in a transaction, so that a refusal undoes the operations before it. */
export async function preparePatch(draft: Draft, patch: string): Promise<(store: Files) => PatchSummary> {
  const steps: Step[] = [];
  /** What the operations so far have put at each path. */
  const contents = new Map<string, () => Uint8Array>();
  let heldBytes = 0;
  for (const operation of parsePatch(patch)) {
    const path = resolvePath(operation.path);
    if (operation.kind === "add") {
      const bytes = new TextEncoder().encode(operation.text);
      contents.set(path, () => bytes);
      steps.push((store, { added }) => {
        store.write(unused(store, path), bytes);
        added.push(path);
      });
    } else if (operation.kind === "delete") {
      steps.push((store, { deleted }) => {
        store.remove(store.file(path).path);
        deleted.push(path);
      });
    } else {
      const { hunks, moveTo = operation.path } = operation;
      const target = resolvePath(moveTo);
      const read = contents.get(path) ?? (() => draft.read(path));
      const bytes = hunks.length > 0 ? await draft.revise({ path, bytes: read(), hunks }) : undefined;
      heldBytes += bytes?.length ?? 0;
      if (heldBytes > limits.patchedBytes)
        throw new Refusal(
          413,
          "too_large",
          `The files of one patch may have ${limits.patchedBytes} bytes together. Nothing was changed.`,
        );
      contents.set(target, bytes ? () => bytes : read);
      steps.push((store, { modified }) => {
        if (bytes) store.write(store.file(path).path, bytes);
        if (target !== path) store.move(store.file(path).path, unused(store, target));
        modified.push(target);
      });
    }
  }
  return (store) => {
    const summary: PatchSummary = { added: [], modified: [], deleted: [] };
    for (const step of steps) step(store, summary);
    return summary;
  };
}

function unused(store: Files, path: string): string {
  if (!store.find(path)) return path;
  throw new Refusal(409, "exists", `${path} exists already. Update it, or delete it first. Nothing was changed.`);
}
