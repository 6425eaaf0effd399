// Finds the skills in a folder on this machine.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isSkillFile, splitSkill } from "../file.ts";
import { type Broken, parseSkill, type Skill } from "../header.ts";

/** How far below the given folder a skill is looked for. */
const DEPTH = 6;
const PRIVATE = /^\.|^node_modules$|^__pycache__$|\.(?:pem|key)$/;

export interface LocalSkill {
  folder: string;
  skill: Skill | Broken;
}

function findIn(folder: string, depth: number): LocalSkill[] {
  const entries = readdirSync(folder, { withFileTypes: true });
  const file = entries.find((entry) => entry.isFile() && isSkillFile(entry.name));
  if (file) {
    const parts = splitSkill(readFileSync(join(folder, file.name)));
    return [{ folder, skill: parseSkill({ path: `${basename(folder)}/${file.name}`, ...parts }) }];
  }
  const inner = entries.filter((entry) => depth > 0 && entry.isDirectory() && !PRIVATE.test(entry.name));
  return inner.flatMap(({ name }) => findIn(join(folder, name), depth - 1));
}

/** `source` is a skill's folder, its SKILL.md, or a folder of skills. */
export function findSkills(source: string): LocalSkill[] {
  if (!existsSync(source))
    throw new Error(`There is no folder ${source}. Download or clone a skill first, and then give its folder.`);
  const isFolder = statSync(source).isDirectory();
  const found =
    isFolder || isSkillFile(basename(source)) ? findIn(resolve(isFolder ? source : dirname(source)), DEPTH) : [];
  if (found.length === 0) throw new Error(`There is no SKILL.md in ${source}.`);
  return found;
}

/** Hidden files and keys, which may hold credentials, are left out. So are links, which may lead anywhere. */
export function filesOf(folder: string, inner = ""): { path: string; isLeftOut: boolean }[] {
  return readdirSync(join(folder, inner), { withFileTypes: true }).flatMap((entry) => {
    const path = inner + entry.name;
    const isPrivate = PRIVATE.test(entry.name);
    return entry.isDirectory() && !isPrivate
      ? filesOf(folder, `${path}/`)
      : { path, isLeftOut: isPrivate || !entry.isFile() };
  });
}
