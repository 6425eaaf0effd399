import { cutWithMark, wholeCharacters } from "../../text/cut.ts";
import type { Skill } from "./header.ts";
import { skillLimits } from "./limits.ts";

const INTRODUCTION =
  "# Skills\n" +
  "A skill is a file of instructions for one kind of task. When a task fits a description below, or someone writes " +
  "/name or $name, first read that file with `read`, and follow it. Read no skill that the task does not call for. " +
  "In a skill, {baseDir} and relative paths mean the file's folder.";

const SHORTEST_DESCRIPTION_CHARS = 40;

/** Names and descriptions only. The model reads a skill when it needs one. */
export function skillsPrompt(skills: readonly Skill[]): string | undefined {
  if (skills.length === 0) return undefined;
  const { skillDescriptionChars, skillPromptChars } = skillLimits;
  const label = ({ name, path }: Skill): string => `- ${name} (${path})`;
  for (
    let chars: number = skillDescriptionChars;
    chars >= SHORTEST_DESCRIPTION_CHARS;
    chars = Math.floor(chars * 0.8)
  ) {
    const list = skills.map((skill) => `${label(skill)}: ${shorten(skill.description, chars)}`).join("\n");
    if (list.length <= skillPromptChars) return `${INTRODUCTION}\n${list}`;
  }
  return `${INTRODUCTION}\n${cutWithMark(skills.map(label).join("\n"), skillPromptChars)}`;
}

function shorten(text: string, chars: number): string {
  return text.length <= chars ? text : `${text.slice(0, wholeCharacters(text, chars - 1))}…`;
}
