import { Refusal } from "../../../refusal.ts";
import { resolvePath } from "../paths.ts";
import type { PatchSummary } from "../protocol.ts";
import type { Store } from "../store.ts";
import { changeText } from "../text.ts";
import { applyHunks } from "./hunks.ts";
import { parsePatch } from "./parse.ts";

/** Call it in a transaction, so that a refusal undoes the operations before it. */
export function applyPatch(store: Store, patch: string): PatchSummary {
  const summary: PatchSummary = { added: [], modified: [], deleted: [] };
  for (const operation of parsePatch(patch)) {
    const path = resolvePath(operation.path);
    if (operation.kind === "add") {
      store.write(unused(store, path), new TextEncoder().encode(operation.text));
      summary.added.push(path);
    } else if (operation.kind === "delete") {
      store.remove(store.file(path).path);
      summary.deleted.push(path);
    } else {
      const { hunks, moveTo = operation.path } = operation;
      const target = resolvePath(moveTo);
      const change = (text: string): string => applyHunks(path, text, hunks);
      if (hunks.length > 0) store.write(path, changeText(path, store.read(path), change));
      if (target !== path) store.move(store.file(path).path, unused(store, target));
      summary.modified.push(target);
    }
  }
  return summary;
}

function unused(store: Store, path: string): string {
  if (!store.find(path)) return path;
  throw new Refusal(409, "exists", `${path} exists already. Update it, or delete it first. Nothing was changed.`);
}
