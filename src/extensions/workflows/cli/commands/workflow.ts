import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Client } from "../../../../cli/client.ts";
import { type Context, defineCommand, required, runAction } from "../../../../cli/command.ts";
import { printable } from "../../../../cli/format.ts";
import { INTERRUPTED } from "../../../../cli/interrupt.ts";
import {
  digestOf,
  findLatest,
  follow,
  jsonOption,
  submit,
  TERM_OPTIONS,
  termsOf,
  withLastingService,
} from "../follow.ts";

const options = {
  args: { type: "string", description: "The script's args: JSON, or a file of it" },
  rerun: { type: "boolean", description: "Reuse the results of this file's last run, for calls that are unchanged" },
  ...TERM_OPTIONS,
} as const;

async function run(context: Context<typeof options>, path: string | undefined): Promise<number> {
  const { flags, print } = context;
  const file = resolve(required(path, "the script's file"));
  const script = new TextDecoder().decode(readFileSync(file));
  const args = flags.args === undefined ? undefined : jsonOption(flags.args, "--args");
  const metadata = { workflow: digestOf(file), edition: digestOf([script, args, flags.agent]) };
  const request = { script, args, label: basename(file), metadata, ...termsOf(context) };

  const begin = async (client: Client) => {
    const last = await findLatest(client, "workflow", metadata.workflow);
    if (last && last.state !== "ended" && last.metadata?.edition === metadata.edition) return last;
    if (!flags.rerun) return submit(client, "/v1/workflows", { ...request, agentId: flags.agent });
    if (!last) throw new Error(`${path} has no earlier run here. Leave out --rerun.`);
    if (flags.agent && flags.agent.toLowerCase() !== last.agentId)
      throw new Error(`A rerun keeps its agent, "${last.agentId}". Leave out --agent or --rerun.`);
    return submit(client, `/v1/workflows/${last.runId}/rerun`, request);
  };
  return withLastingService(context, metadata.workflow, async (client) => {
    const task = await follow(client, await begin(client), context);
    if (!task) return INTERRUPTED;
    if (task.outcome === "success") {
      print(task, typeof task.value === "string" ? task.value : JSON.stringify(task.value ?? null, null, 2));
      return 0;
    }
    if (flags.json) print(task, "");
    console.error(printable(task.lastError ?? ""));
    if (task.progress?.succeeded) console.error("With --rerun, the agents that have succeeded are not asked again.");
    return 1;
  });
}

export default defineCommand({
  summary: "Run a workflow's script: show its progress, then what it returned",
  usage: "covey workflow run <file> [--args <json or file>] [--rerun] [--concurrency <n>] [--budget-usd <n>]",
  options,
  run: runAction<typeof options>({ run }),
});
