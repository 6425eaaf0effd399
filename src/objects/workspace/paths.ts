import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";

/** Where the shell, and so the model, sees the workspace. */
export const MOUNT = "/workspace";

const ROOTED = /^(?:\/workspace|~)(?=\/|$)/;

/** Turns a path as a person or a model wrote it into the stored form: `a/b.txt`, and `""` for the root. */
export function resolvePath(written: string): string {
  if (written.length > limits.pathChars) throw badPath(`A path may have at most ${limits.pathChars} characters.`);
  if (/[\p{Cc}\p{Cs}]/u.test(written)) throw badPath("A path may not hold control characters or broken Unicode.");
  if (written.startsWith("/") && !ROOTED.test(written)) throw outside(written);
  const names: string[] = [];
  for (const name of written.replace(ROOTED, "").split("/")) {
    if (name === ".." && names.pop() === undefined) throw outside(written);
    if (name !== ".." && name !== "." && name !== "") names.push(name);
  }
  if (names[0] === "~") throw badPath('"~" stands for the workspace, so nothing at its top can have that name.');
  if (names.length > limits.pathDepth) throw badPath(`A path may be at most ${limits.pathDepth} folders deep.`);
  return names.join("/");
}

/** The files at the top that are about one person, and go into prompts. */
export const PERSONAL_FILES = ["USER.md", "MEMORY.md"];

export const NOTES_FOLDER = "memory";

/** Each end user has a copy of their own of such a path, and never sees the agent's. */
export function isPersonal(path: string): boolean {
  return PERSONAL_FILES.includes(path) || path === NOTES_FOLDER || path.startsWith(`${NOTES_FOLDER}/`);
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

function outside(written: string): Refusal {
  return badPath(`${JSON.stringify(written)} is outside the workspace. Use a path within it, such as notes/plan.md.`);
}

function badPath(message: string): Refusal {
  return new Refusal(400, "bad_path", message);
}
