import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { FileInfo } from "../../../../api/files.ts";
import type { SkillList, SkillStatus } from "../../../../api/skills.ts";
import { agentIdOf } from "../../../../cli/agent-id.ts";
import type { Client } from "../../../../cli/client.ts";
import { type Context, defineCommand, required, runAction } from "../../../../cli/command.ts";
import { fileRoute, isFileRefused, putFile } from "../../../../cli/files.ts";
import { oneLine, printable, table } from "../../../../cli/format.ts";
import { isSkillFile } from "../../file.ts";
import { filesOf, findSkills } from "../folders.ts";

const options = {
  agent: { type: "string", description: "Whose skills (default: the default agent's)" },
  force: { type: "boolean", description: "add: replace a skill that is there already" },
} as const;

type SkillsContext = Context<typeof options>;

class NotAdded extends Error {}

function listOf(client: Client, agentId: string): Promise<SkillList> {
  return client.get<SkillList>(`/v1/agents/${encodeURIComponent(agentId)}/skills`);
}

function report(skills: SkillStatus[], omitted: number): string {
  const rows = skills.map((it) => [it.name, it.status, it.reason ?? oneLine(it.description ?? "", 80)]);
  return [
    ...(rows.length > 0 ? [table([["SKILL", "STATUS", "ABOUT"], ...rows])] : []),
    ...(omitted > 0 ? [`${omitted} more are not loaded, since the agent has more than the limits allow.`] : []),
  ].join("\n");
}

/** Copies a skill's files to `target`, and gives what there is to say about them. */
async function upload(
  client: Client,
  agentId: string,
  folder: string,
  target: string,
  force = false,
): Promise<string[]> {
  const old = await client.list<FileInfo>(fileRoute(agentId), { under: target });
  if (old.length > 0 && !force) throw new NotAdded(`${target} is there already. --force replaces it.`);
  const files = filesOf(folder);
  // The SKILL.md goes last, so that no prompt lists a skill whose files are still on their way.
  const paths = files.flatMap(({ path, isLeftOut }) => (isLeftOut ? [] : path));
  paths.sort((a, b) => Number(isSkillFile(a)) - Number(isSkillFile(b)));
  for (const path of paths) {
    const source = join(folder, path);
    await putFile(client, agentId, `${target}/${path}`, readFileSync(source), (statSync(source).mode & 0o100) !== 0);
  }
  for (const { path } of old) {
    if (!paths.includes(path.slice(target.length + 1))) await client.delete(fileRoute(agentId, path));
  }
  return files.flatMap(({ path, isLeftOut }) =>
    isLeftOut ? `${join(folder, path)} was left out: it is hidden, a key or a link.` : [],
  );
}

async function add(context: SkillsContext, source: string | undefined): Promise<number> {
  const found = findSkills(required(source, "the folder of a skill, or of several"));
  const client = context.client();
  const agentId = await agentIdOf(client, context.flags.agent);
  const targets = new Set<string>();
  const failed: { folder: string; reason: string }[] = [];
  const notes: string[] = [];
  for (const { folder, skill } of found) {
    const target = `skills/${skill.name.replace(/[^\p{L}\p{N}_-]+/gu, "-")}`;
    try {
      if ("problem" in skill) throw new NotAdded(skill.problem);
      if (targets.has(target)) throw new NotAdded(`Another of these skills has the name ${skill.name}.`);
      notes.push(...(await upload(client, agentId, folder, target, context.flags.force)));
      targets.add(target);
    } catch (error) {
      if (!(error instanceof NotAdded || isFileRefused(error))) throw error;
      failed.push({ folder, reason: error.message });
    }
  }
  const { data, omitted } = await listOf(client, agentId);
  const added = data.filter(({ path }) => targets.has(path.slice(0, path.lastIndexOf("/"))));
  const failures = failed.map(({ folder, reason }) => `${folder} was not added. ${reason}`);
  const lines = [report(added, omitted), ...[...notes, ...failures].map(printable), `Added ${targets.size}.`];
  context.print({ added, failed, notes, omitted }, lines.filter(Boolean).join("\n"));
  return failed.length > 0 ? 1 : 0;
}

async function skillsOf({ client, flags }: SkillsContext): Promise<SkillList> {
  return listOf(client(), await agentIdOf(client(), flags.agent));
}

export default defineCommand({
  summary: "Add skills to an agent, and see what they need",
  usage: [
    "covey skills add <folder> [--agent <id>] [--force]",
    "covey skills list [--agent <id>]",
    "covey skills check [--agent <id>]",
  ].join("\n"),
  options,
  run: runAction<typeof options>({
    add,

    async list(context) {
      const { data, omitted } = await skillsOf(context);
      context.print(data, report(data, omitted) || "There are no skills. Add one with: covey skills add <folder>");
    },

    async check(context) {
      const { data, omitted } = await skillsOf(context);
      const faulty = data.filter(({ status }) => status === "missing" || status === "invalid");
      const ready = data.filter(({ status }) => status === "ready").length;
      const summary = `${ready} ready, ${data.length - ready - faulty.length} off, ${faulty.length + omitted} to fix.`;
      context.print({ ready, faulty, omitted }, [report(faulty, omitted), summary].filter(Boolean).join("\n"));
      return faulty.length + omitted > 0 ? 1 : 0;
    },
  }),
});
