// An agent's workspace keeps an index of its skills among the tenant's prompt files. So a session learns that it has
// none without asking anyone.
import { loading } from "../../actor/actor.ts";
import { agentOf } from "../../actor/address.ts";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import { defineCell } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { parentOf } from "../../objects/workspace/paths.ts";
import {
  indexOfFile,
  openStore,
  reportLater,
  reportPromptFiles,
  writingIndex,
} from "../../objects/workspace/report.ts";
import type { Entry, Store } from "../../objects/workspace/store.ts";
import { INDEX, type Index, type Indexed, isSkillFile, ROOTS, splitSkill } from "./file.ts";
import { skillLimits } from "./limits.ts";

/** Returns once the `Tenant` has the latest index. */
export const reportSkills = defineCall<void, void>("skills.report");

const wasIndexed = defineCell<true>("skills.indexed");

/** A SKILL.md below another skill's folder is one of that skill's files, such as a template. */
function skillFiles(store: Store): Entry[] {
  const found = ROOTS.flatMap((root) =>
    store.below(root).filter(({ path, isFolder }) => !isFolder && isSkillFile(path) && parentOf(path) !== root),
  );
  const folders = new Set(found.map(({ path }) => parentOf(path)));
  const isInSkill = (folder: string): boolean => folder !== "" && (folders.has(folder) || isInSkill(parentOf(folder)));
  return found.filter(({ path }) => !isInSkill(parentOf(parentOf(path))));
}

function indexed(store: Store, { path, sizeBytes }: Entry): Indexed {
  const { skillFileBytes } = skillLimits;
  if (sizeBytes > skillFileBytes) return { path, problem: `It has more than ${skillFileBytes} bytes.` };
  const parts = splitSkill(store.read(path));
  return "problem" in parts ? { path, ...parts } : { path, header: parts.header };
}

function buildIndex(store: Store): Index | undefined {
  const found = skillFiles(store);
  const files: Indexed[] = [];
  let chars = 0;
  for (const entry of found.slice(0, skillLimits.agentSkills)) {
    const file = indexed(store, entry);
    chars += JSON.stringify(file).length;
    if (chars > skillLimits.skillIndexChars) break;
    files.push(file);
  }
  return found.length > 0 ? { files, omitted: found.length - files.length } : undefined;
}

function mayChangeIndex(actor: ConfiguredActor, path: string): boolean {
  if (!ROOTS.some((root) => `${path}/`.startsWith(`${root}/`) || root.startsWith(`${path}/`))) return false;
  // What is gone may have been a folder of skills.
  return isSkillFile(path) || openStore(actor).find(path)?.isFolder !== 0;
}

export const workspaceHandlers: Handlers<ConfiguredActor> = [
  indexOfFile.handle((actor: ConfiguredActor, path) => (mayChangeIndex(actor, path) ? INDEX : undefined)),

  writingIndex.handle((actor: ConfiguredActor, name) => {
    if (name !== INDEX) return undefined;
    actor.db.set(wasIndexed, true);
    const index = buildIndex(openStore(actor));
    return index ? JSON.stringify(index) : null;
  }),

  // Skills may have been stored by a release that had none.
  loading.handle((actor: ConfiguredActor) => {
    if (agentOf(actor.self.address) === undefined || actor.db.get(wasIndexed)) return;
    if (ROOTS.some((root) => openStore(actor).find(root))) reportLater(actor, INDEX);
  }),

  reportSkills.handle(async (actor: ConfiguredActor) => {
    await reportPromptFiles(actor);
  }),
];
