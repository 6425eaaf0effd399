import { z } from "zod";
import { agentKeys } from "../../config/agents.ts";
import { isTable, type Path, type Remark, type Table, tablesAt, valueAt } from "../../config/document.ts";
import { flag, list, mapOf, section, text } from "../../config/keys.ts";
import type { ConfigPart } from "../../config/part.ts";
import type { Config } from "../../config/schema.ts";

export const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

const entrySchema = z.object({
  enabled: flag("False turns the skill off."),
  apiKey: text("The value of the variable that the skill names as its `primaryEnv`."),
  env: z
    .record(z.string().regex(VARIABLE_NAME), z.string())
    .optional()
    .describe("Variables for commands on the runner."),
  config: z.unknown().optional().describe("The skill's own settings, which its `requires.config` may name."),
});
export type SkillEntry = z.infer<typeof entrySchema>;

declare module "../../config/schema.ts" {
  interface Config {
    skills: { entries?: Record<string, SkillEntry> };
  }
}

declare module "../../config/agents.ts" {
  interface AgentKeys {
    skills?: string[];
  }
}

/** An agent's own list replaces the default one. Nothing, if all are allowed. */
export function allowedSkills(config: Config, agentId: string): string[] | undefined {
  const { own, defaults } = agentKeys(config, agentId);
  return own.skills ?? defaults.skills;
}

export function entryOf({ skills: { entries = {} } }: Config, key: string): SkillEntry {
  return (Object.hasOwn(entries, key) && entries[key]) || {};
}

const isNames = (value: unknown): boolean => Array.isArray(value) && value.every((it) => typeof it === "string");

/**
 * An earlier release ignored these keys, so a wrong value must not stop a config from loading. They are restrictions
 * and hold at once, unlike `newKeys`. So a wrong one allows nothing.
 */
function replaceWrongValues(input: Table): Remark[] {
  const remarks: Remark[] = [];
  const replace = (path: Path, isRight: (value: unknown) => boolean, value: unknown, message: string): void => {
    const [parent, key] = [valueAt(input, path.slice(0, -1)), String(path.at(-1))];
    if (!isTable(parent) || parent[key] === undefined || isRight(parent[key])) return;
    parent[key] = value;
    remarks.push({ path, message });
  };
  const agents = tablesAt(input, ["agents", "list"]).map(([index]) => ["agents", "list", index]);
  for (const path of [["agents", "defaults"], ...agents])
    replace([...path, "skills"], isNames, [], "must be a list of names. Until it is, it allows no skill.");
  for (const path of [["skills"], ["skills", "entries"]])
    replace(path, isTable, {}, "must be an object, and is ignored.");
  for (const key of Object.keys(valueAt(input, ["skills", "entries"]) ?? {})) {
    const path = ["skills", "entries", key];
    replace(path, isTable, { enabled: false }, "must be an object. Until it is, the skill is off.");
    replace(
      [...path, "enabled"],
      (it) => it === true || it === false,
      false,
      "must be true or false. Until it is, the skill is off.",
    );
  }
  return remarks;
}

const config: ConfigPart = {
  keys: { skills: section({ entries: mapOf(entrySchema, "Settings by the name of a skill.") }) },
  agent: { skills: list("Only these [skills](skills.md). An agent's own list replaces the default one.") },
  newKeys: ["skills.entries.*.env", "skills.entries.*.apiKey"],
  translate: replaceWrongValues,
};

export default config;
