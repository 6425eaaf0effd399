import { agentWorkspace } from "../../actor/address.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { defineMemory } from "../../actor/memory.ts";
import type { SkillList } from "../../api/skills.ts";
import { commandVariables, promptSection, spawnParameters } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import { readFrom, readTool } from "../../objects/session/tools/files/read.ts";
import type { RemoteTool, Tool, ToolSource } from "../../objects/session/tools/tool.ts";
import { parentOf, resolvePath } from "../../objects/workspace/paths.ts";
import { type Catalog, hasSkills, loadCatalog } from "./catalog.ts";
import type { Skill } from "./header.ts";
import { programsOf, variablesOf } from "./needs.ts";
import { skillsPrompt } from "./prompt.ts";
import { reportSkills } from "./workspace.ts";

export const listSkills = defineCall<void, SkillList>("skills.list");

/** Loaded with the tools of each step, since the hooks below cannot wait. */
const step = defineMemory((): { catalog?: Catalog } => ({}));

type ReadArgs = { path: string; sessionKey?: string; offset?: number; limit?: number };

/** A sandbox has none of the agent's files, so there `read` takes a skill's files from the agent's workspace. */
function sandboxRead(skills: readonly Skill[]): Tool {
  const plain = readTool as RemoteTool<ReadArgs>;
  const isInSkill = (path: string): boolean => skills.some((it) => `${path}/`.startsWith(`${parentOf(it.path)}/`));
  const execute: typeof plain.execute = async (args, call) => {
    const { path, sessionKey, ...range } = args;
    if (sessionKey || !isInSkill(resolvePath(path))) return plain.execute(args, call);
    return readFrom(call.session, { workspace: agentWorkspace(call.session.state.agentId) }, path, range, call.signal);
  };
  return { ...plain, execute } as Tool;
}

export const skillTools: ToolSource = (session) => {
  if (!hasSkills(session)) return undefined;
  return loadCatalog(session).then((catalog) => {
    step(session).catalog = catalog;
    return session.state.sandboxed ? [sandboxRead(catalog.ready)] : [];
  });
};

function catalogOf(session: Session): Catalog | undefined {
  return hasSkills(session) ? step(session).catalog : undefined;
}

/** A spawn cannot know what the child's agent has, so the child is told of a name that gave it nothing. */
function unusableNote(session: Session): string | undefined {
  const { ready = [], statuses = [] } = catalogOf(session) ?? {};
  const lines = (session.state.skills ?? [])
    .filter((name) => !ready.some((skill) => skill.name === name))
    .map((name) => `- ${JSON.stringify(name)}: ${statuses.find((it) => it.name === name)?.reason ?? "There is none."}`);
  if (lines.length === 0) return undefined;
  return `Your requester named skills that you do not have. Say so in your result.\n${lines.join("\n")}`;
}

export const sessionHandlers: Handlers<Session> = [
  promptSection.handle((session: Session, { tools }) => {
    const canUse = (skill: Skill): boolean =>
      skill.forModel &&
      tools.has("read") &&
      (tools.has("exec") || Boolean(skill.always) || programsOf(skill).length === 0);
    const listed = skillsPrompt(catalogOf(session)?.ready.filter(canUse) ?? []);
    return [listed, unusableNote(session)].filter(Boolean).join("\n\n");
  }),

  spawnParameters.handle((session: Session) => (catalogOf(session)?.ready.length ? ["skills"] : [])),

  commandVariables.handle((session: Session) => {
    const { ready = [], takesVariables } = catalogOf(session) ?? {};
    return takesVariables ? Object.assign({}, ...ready.map((skill) => variablesOf(session.tenant, skill))) : {};
  }),

  listSkills.handle(async (session: Session) => {
    await session.ask(agentWorkspace(session.state.agentId), reportSkills, undefined);
    await session.prepare(Infinity);
    const { statuses, omitted } = await loadCatalog(session, 0);
    return { data: statuses, next: null, omitted };
  }),
];
