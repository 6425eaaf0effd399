import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/cli/paths.ts";

const VARIABLE = /^ {2}\/\*\* (.+) \*\/\r?\n {2}(COVEY_\w+)\?:/gm;
/** `covey dev` and `covey serve` set these themselves. */
const INTERNAL = ["COVEY_DEV", "COVEY_SELF_HOSTED", "COVEY_TIMEZONE", "COVEY_COMPUTE_URL"];

/** The Worker's variables, each with its comment in `Env`. */
export default function variablesTable(): string[][] {
  const source = readFileSync(join(packageRoot, "src/env.ts"), "utf8");
  const rows = [...source.matchAll(VARIABLE)]
    .filter(([, , name = ""]) => !INTERNAL.includes(name))
    .map(([, meaning = "", name]) => [`\`${name}\``, meaning]);
  return [["Variable", "Meaning"], ...rows];
}
