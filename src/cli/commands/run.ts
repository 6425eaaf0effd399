import { randomUUID } from "node:crypto";
import { text as readAll } from "node:stream/consumers";
import { answerApproval } from "../approvals.ts";
import type { Client } from "../client.ts";
import { type Context, defineCommand, required } from "../command.ts";
import { remoteUrlOf } from "../connect.ts";
import { AGENT_OPTION, Conversation } from "../conversation.ts";
import { INTERRUPTED, interruption } from "../interrupt.ts";
import { showTree } from "../live-tree.ts";
import { LOCAL_OPTIONS } from "../local/options.ts";
import { withService } from "../local/temporary.ts";

const options = { agent: AGENT_OPTION, ...LOCAL_OPTIONS } as const;
type RunContext = Context<typeof options>;

export default defineCommand({
  summary: "Give an agent one task: show its sub-agents at work, then the answer",
  usage:
    'covey run "<task>" [--agent <id>] [--config covey.json5] [--model <provider/model>] [--worker <file>]\ncovey run - < task.md',
  options,
  async run(context) {
    const { args } = context;
    const task = required((args.join() === "-" ? await readAll(process.stdin) : args.join(" ")).trim(), "the task");
    return withService(context, (client) => runOn(client, task, context));
  },
});

async function runOn(client: Client, task: string, { flags, print }: RunContext): Promise<number> {
  const interrupted = interruption();
  const conversation = new Conversation(client, `run:${randomUUID()}`, flags.agent);
  const pieces = Array.fromAsync(conversation.ask(task, interrupted));
  const tasks = await showTree(client, conversation, pieces, (approval, settled) =>
    answerApproval(client, approval, settled, remoteUrlOf(flags) !== undefined),
  );
  if (interrupted.aborted) {
    // Its own runtime has had the terminal's signal too, and takes the work with it.
    if (remoteUrlOf(flags)) console.error(await conversation.command("/stop"));
    return INTERRUPTED;
  }
  const answer = (await pieces).join("");
  print({ sessionKey: conversation.sessionKey, answer, tasks }, answer);
  return 0;
}
