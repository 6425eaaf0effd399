// What a skill requires, and which of that is missing.
import { valueAt } from "../../config/document.ts";
import { referencedNames } from "../../config/references.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { entryOf } from "./config.ts";
import type { Skill } from "./header.ts";

/** Where a session's commands run. Without `runner` it is the simulated shell. */
export interface Machine {
  runner?: string;
  /** Absent for the simulated shell, and for a runner that has never connected. */
  platform?: string;
  programs: readonly string[];
  /** Whether commands get the variables that the config gives to skills. */
  takesVariables: boolean;
}

/** The programs of the simulated shell that a skill might name. */
export const SHELL_PROGRAMS = "bash sh awk gawk base64 cat cut diff find grep gzip jq rg sed sort tr xargs".split(" ");

export function programsOf({ requires }: Skill): string[] {
  return [...requires.bins, ...requires.anyBins];
}

/** The config's variables for the skill, with their `${NAME}` not filled in. */
export function variablesOf({ config }: TenantSnapshot, skill: Skill): Record<string, string> {
  const { apiKey, env } = entryOf(config, skill.skillKey ?? skill.name);
  return { ...(apiKey && skill.primaryEnv && { [skill.primaryEnv]: apiKey }), ...env };
}

function onRunner({ runner, platform }: Machine): string {
  if (!runner) return "on a runner (tools.exec.runner)";
  return `on the runner "${runner}"${platform ? "" : ", which has not connected yet"}`;
}

function missingVariable(tenant: TenantSnapshot, skill: Skill, machine: Machine, name: string): string[] {
  const value = new Map(Object.entries(variablesOf(tenant, skill))).get(name);
  if (!value) return [`the variable ${name} in skills.entries.${skill.skillKey ?? skill.name}.env`];
  if (!machine.takesVariables)
    return [`the variable ${name}, which needs a runner, and a session with no sandbox or end user`];
  const unset = referencedNames(value).filter((secret) => !Object.hasOwn(tenant.secrets, secret));
  return unset.map((secret) => `the secret ${secret}`);
}

/** Each is a phrase that can follow "It needs". */
export function missingFor(tenant: TenantSnapshot, skill: Skill, machine: Machine): string[] {
  const { os, always, requires } = skill;
  const has = (program: string): boolean => machine.programs.includes(program);
  const system = os.length === 0 || os.includes(machine.platform ?? "") ? [] : [`a runner on ${os.join(" or ")}`];
  if (always) return system;
  const programs = requires.bins.filter((program) => !has(program));
  if (requires.anyBins.length > 0 && !requires.anyBins.some(has)) programs.push(requires.anyBins.join(" or "));
  return [
    ...system,
    ...(programs.length > 0 ? [`${programs.join(", ")} ${onRunner(machine)}`] : []),
    ...requires.env.flatMap((name) => missingVariable(tenant, skill, machine, name)),
    ...requires.config.filter((key) => !valueAt(tenant.config, key.split("."))).map((key) => `${key} in the config`),
  ];
}
