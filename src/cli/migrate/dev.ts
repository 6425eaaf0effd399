import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { isTable, valueAt } from "../../config/document.ts";
import { keepSecrets } from "../local/state.ts";
import { writtenAgents } from "./agents.ts";
import type { Plan } from "./plan.ts";

/**
 * `covey dev` takes its config from a file, at each start and for polling Telegram. So a migration into it must write
 * that file too, and keep the secrets that it names where `covey dev` finds them. Gives a line for the report.
 */
export function saveForDev(configPath: string, stateFolder: string, plan: Plan & { version: number }): string {
  const document = structuredClone(plan.document);
  // With these, `covey dev` would copy OpenClaw's folders over what has been migrated.
  for (const settings of [
    valueAt(document, ["agents", "defaults"]),
    ...writtenAgents(document).map(({ entry }) => entry),
  ])
    if (isTable(settings)) delete settings.workspace;
  const text = `${JSON.stringify(document, null, 2)}\n`;
  keepSecrets(stateFolder, plan.secrets);
  const backup =
    existsSync(configPath) && readFileSync(configPath, "utf8") !== text && `${configPath}.${plan.version}.bak`;
  if (backup) renameSync(configPath, backup);
  // A setting that Covey does not know may hold a credential that it did not recognise.
  writeFileSync(configPath, text, { mode: 0o600 });
  return `Wrote ${configPath} for covey dev.${backup ? ` The earlier file is now ${backup}.` : ""}`;
}
