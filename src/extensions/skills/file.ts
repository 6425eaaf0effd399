// Where skills are, and the two parts of a SKILL.md.
import { skillLimits } from "./limits.ts";

/** The workspace's folders of skills. Of two skills with one name, the first wins. */
export const ROOTS = ["skills", ".agents/skills"];

/** The name under which an agent's index of skills is among its prompt files. It is stored. */
export const INDEX = "skills.index";

/** A skill's file with its front matter as written, or with the reason why it cannot be loaded. */
export type Indexed = { path: string } & ({ header: string } | { problem: string });

export interface Index {
  files: Indexed[];
  /** How many more there are than the limits allow. */
  omitted: number;
}

export function isSkillFile(path: string): boolean {
  return /(?:^|\/)skill\.md$/i.test(path);
}

export function splitSkill(bytes: Uint8Array): { header: string; body: string } | { problem: string } {
  const { skillFileBytes, skillHeaderChars } = skillLimits;
  if (bytes.length > skillFileBytes) return { problem: `It has more than ${skillFileBytes} bytes.` };
  const text = decode(bytes);
  if (text === undefined) return { problem: "It is not UTF-8 text. Save it as UTF-8." };
  const lines = text.trimStart().split(/\r\n?|\n/);
  const isFence = (line = ""): boolean => line.trimEnd() === "---";
  const end = lines.findIndex((line, index) => index > 0 && isFence(line));
  if (!isFence(lines[0]) || end === -1)
    return { problem: "It must begin with a name and a description between two lines of ---." };
  const header = lines.slice(1, end).join("\n");
  if (header.length > skillHeaderChars)
    return { problem: `Its front matter has more than ${skillHeaderChars} characters.` };
  return {
    header,
    body: lines
      .slice(end + 1)
      .join("\n")
      .trim(),
  };
}

function decode(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    return undefined;
  }
}
