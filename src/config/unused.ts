import { distance } from "fastest-levenshtein";
import { limits } from "../limits/index.ts";
import type { Remark } from "./document.ts";
import type { Fitted, UnusedKey } from "./fit.ts";
import { lostRestrictions } from "./restrictions.ts";

/** Real OpenClaw keys that are one letter away from a key of Covey's, and must not be reported as typos. */
const NOT_TYPOS = ["models", "node"];

/** Such a section is unused only where its extension is left out, and then there is nothing for it to restrict. */
const EXTENSION_SECTIONS = [
  "bindings",
  "commands",
  "hooks",
  "acp",
  "browser",
  "cron",
  "mcp",
  "runners",
  "tools.web",
  "tools.swarm",
];

const UNSAFE = "Covey does not run without a restriction that the config asks for.";

/** Sorts the keys that the schema does not have into those that are safe to ignore and those that are not. */
export function judgeUnused({ unused, value }: Fitted): { warnings: Remark[]; problems: Remark[] } {
  const warnings: Remark[] = [];
  const problems: Remark[] = [];
  for (const key of unused) {
    const { path } = key;
    if (path[0] === "$schema") continue;
    const nearest = nearestKey(key);
    const hint = nearest ? ` Did you mean "${nearest}"?` : "";
    const lost = EXTENSION_SECTIONS.includes(path.join(".")) ? [] : lostRestrictions(value, path, key.value);
    if (lost.length) {
      const advice = hint || " Remove it, or say the same with keys that Covey has.";
      const message = `restricts access, and Covey cannot apply it here.${advice}`;
      for (const path of lost.slice(0, limits.configWarnings)) problems.push({ path, message });
    } else if (nearest && lostRestrictions(value, [...path.slice(0, -1), nearest], key.value).length) {
      problems.push({ path, message: `is not a key that Covey has.${hint} ${UNSAFE}` });
    } else {
      warnings.push({ path, message: whyUnused(key) + hint });
    }
  }
  return { warnings, problems };
}

function nearestKey({ path, known }: UnusedKey): string | undefined {
  const written = String(path.at(-1)).toLowerCase();
  if (NOT_TYPOS.includes(written) && path.length > 2) return undefined;
  const letters = (word: string) => [...word].sort().join("");
  const tolerance = written.length > 7 ? 2 : 1;
  const scored = known.map((key) => ({ key, edits: distance(written, key.toLowerCase()) }));
  // Two swapped letters count as two edits, but are one typo.
  const near = scored.filter(
    ({ key, edits }) => edits <= tolerance || (edits === 2 && letters(key.toLowerCase()) === letters(written)),
  );
  return near.sort((a, b) => a.edits - b.edits)[0]?.key;
}

function whyUnused({ path, known }: UnusedKey): string {
  if (path[0] === "channels" && path.length === 2) {
    return `Covey does not use this channel. It has: ${known.filter((key) => key !== "defaults").join(", ")}.`;
  }
  if (path[0] === "env") {
    return "Covey sets no environment variables. Credentials here, and variables that the config refers to, become secrets.";
  }
  if (path[0] === "agents" && path.at(-2) === "sandbox") {
    return "Covey does not use this key. Its sandbox is a separate virtual workspace, with no Docker or host behind it.";
  }
  return "Covey does not use this key.";
}
