// A session's skills, each with whether the session can use it.
import { runnerAddress } from "../../actor/address.ts";
import { defineCache } from "../../actor/shared-cache.ts";
import type { SkillStatus } from "../../api/skills.ts";
import { runnerOf } from "../../config/runners.ts";
import { limits } from "../../limits/index.ts";
import { findPrograms } from "../../objects/session/programs.ts";
import type { Session } from "../../objects/session/session.ts";
import { allowedSkills, entryOf } from "./config.ts";
import { INDEX, type Index } from "./file.ts";
import type { Broken, Skill } from "./header.ts";
import { type Machine, missingFor, programsOf, SHELL_PROGRAMS, variablesOf } from "./needs.ts";

export interface Catalog {
  statuses: SkillStatus[];
  ready: Skill[];
  omitted: number;
  takesVariables: boolean;
}

interface Parsed {
  text: string;
  skills: (Skill | Broken)[];
  omitted: number;
}

type Verdict = Pick<SkillStatus, "status" | "reason">;

// The sessions of an isolate share these, so twenty children need not each parse and ask.
const parsedIndexes = defineCache<Parsed>("skills");
const runnerAnswers = defineCache<{ platform?: string; found: string[]; atMs: number }>("skills.runners");

export function hasSkills({ tenant, state }: Session): boolean {
  return tenant.files[state.agentId]?.[INDEX] !== undefined;
}

async function parsedIndex({ host, tenant, state }: Session): Promise<Omit<Parsed, "text">> {
  const text = tenant.files[state.agentId]?.[INDEX];
  if (!text) return { skills: [], omitted: 0 };
  const key = `${tenant.uid} ${state.agentId}`;
  const known = parsedIndexes(host).get(key);
  if (known?.text === text) return known;
  const { parseSkill } = await import("./header.ts");
  const { files, omitted }: Index = JSON.parse(text);
  const parsed = { text, skills: files.map(parseSkill), omitted };
  parsedIndexes(host).set(key, parsed, 2 * text.length);
  return parsed;
}

async function machineOf(session: Session, skills: Skill[], maxAgeMs: number): Promise<Machine> {
  const { host, tenant, state, config, parts } = session;
  const runner = parts.dialProgram && runnerOf(config, state.agentId);
  if (!runner) return { programs: SHELL_PROGRAMS, takesVariables: false };
  const names = [...new Set(skills.flatMap(programsOf))];
  const key = `${tenant.uid} ${runner} ${names.join()}`;
  let answer = runnerAnswers(host).get(key);
  const mustAsk = names.length > 0 || skills.some(({ os }) => os.length > 0);
  if (mustAsk && (!answer || host.now() - answer.atMs >= maxAgeMs)) {
    // A turn goes on with the last answer while the runner's object cannot be reached.
    const said = await session.ask(runnerAddress(runner), findPrograms, names).catch(() => answer);
    answer = { found: [], ...said, atMs: host.now() };
    runnerAnswers(host).set(key, answer, 2 * key.length);
  }
  return {
    runner,
    platform: answer?.platform,
    programs: answer?.found ?? [],
    takesVariables: !state.sandboxed && !session.user,
  };
}

function judge({ tenant, config, state }: Session, skill: Skill, machine: Machine): Verdict {
  const key = skill.skillKey ?? skill.name;
  if (entryOf(config, key).enabled === false)
    return { status: "off", reason: `skills.entries.${key}.enabled is false.` };
  if (allowedSkills(config, state.agentId)?.includes(skill.name) === false)
    return { status: "off", reason: "It is not in the agent's list of skills." };
  if (state.skills?.includes(skill.name) === false)
    return { status: "off", reason: "It is not among the skills that this sub-agent was spawned with." };
  // An agent can edit its skills, and could otherwise claim the variables of one that it is not allowed.
  const isKeyUnlisted = [allowedSkills(config, state.agentId), state.skills].some((it) => it?.includes(key) === false);
  if (isKeyUnlisted && Object.keys(variablesOf(tenant, skill)).length > 0)
    return { status: "off", reason: `It takes the variables of "${key}", so the list of skills must name that too.` };
  const missing = missingFor(tenant, skill, machine);
  return missing.length > 0 ? { status: "missing", reason: `It needs ${missing.join("; ")}.` } : { status: "ready" };
}

/** What a runner said is used again for `maxAgeMs`. */
export async function loadCatalog(session: Session, maxAgeMs: number = limits.tenantCacheMs): Promise<Catalog> {
  const { skills, omitted } = await parsedIndex(session);
  const loaded = skills.filter((skill): skill is Skill => !("problem" in skill));
  const machine = await machineOf(session, loaded, maxAgeMs);
  const statuses = skills.map((skill): SkillStatus => {
    const { name, path } = skill;
    if ("problem" in skill) return { name, path, status: "invalid", reason: skill.problem };
    const first = loaded.find((other) => other.name === name);
    const verdict: Verdict =
      first === skill ? judge(session, skill, machine) : { status: "off", reason: `${first?.path} has the same name.` };
    return { name, description: skill.description, path, ...verdict };
  });
  const ready = skills.filter((_, index) => statuses[index]?.status === "ready") as Skill[];
  return { statuses, ready, omitted, takesVariables: machine.takesVariables };
}
