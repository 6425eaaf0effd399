import { COMMON_OPTIONS, type Command } from "../../src/cli/command.ts";
import { loadModule, moduleNames } from "../../src/cli/modules.ts";

/** The commands that each page or section explains. */
const EXPLAINED_IN: Record<string, string[]> = {
  "#covey-dev": ["dev"],
  "#covey-run": ["run"],
  "#covey-chat": ["chat"],
  "#covey-tasks-and-covey-doctor": ["tasks", "doctor"],
  "#covey-eval": ["eval"],
  "#covey-deploy": ["deploy"],
  "acp.md#the-bridge": ["acp-bridge"],
  "channels.md": ["channels", "pairing"],
  "config.md#commands": ["config"],
  "library.md": ["init"],
  "monitoring.md": ["audit"],
  "openclaw.md": ["migrate"],
  "operating.md": ["tenants", "keys", "secrets", "usage", "export", "import"],
  "runners.md": ["runner"],
  "self-hosting.md": ["serve", "backup", "restore"],
  "skills.md": ["skills"],
  "workflows.md": ["workflow", "batch"],
};

/** In a usage line, a remark follows the form after several spaces. */
function formOf(line: string): string {
  const [form, remark = ""] = line.split(/ {2,}/);
  return `\`${form}\` ${remark}`.trim();
}

async function rowOf(name: string): Promise<string[]> {
  const { summary, usage } = await loadModule<Command>("commands", name);
  const link = Object.keys(EXPLAINED_IN).find((page) => EXPLAINED_IN[page]?.includes(name));
  return [link ? `[${name}](${link})` : name, `${summary}.`, usage.split("\n").map(formOf).join("<br>")];
}

const commands = await Promise.all(moduleNames("commands").map(rowOf));

/** Every command, or with `options` the options that all of them take. */
export default function cliTable(part: string): string[][] {
  if (part !== "options") return [["Command", "Does", "Usage"], ...commands];
  const rows = Object.entries(COMMON_OPTIONS).map(([name, { description }]) => [`\`--${name}\``, `${description}.`]);
  return [["Option", "Meaning"], ...rows];
}
