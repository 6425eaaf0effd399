import { z } from "zod";
import { spawnArgsSchema } from "../../api/tasks.ts";
import type { Session } from "../../objects/session/session.ts";
import { findChild } from "../../objects/session/subagents/parent/records.ts";
import { spawn } from "../../objects/session/subagents/parent/spawn.ts";
import { hasEnded } from "../../objects/session/subagents/parent/transition.ts";
import { defineTool, jsonResult, type Tool } from "../../objects/session/tools/tool.ts";
import { Refusal } from "../../refusal.ts";
import { swarmSettings } from "./config.ts";
import { type Order, scriptSchema } from "./protocol.ts";
import { maySwarm } from "./swarm/collectors.ts";

function describe({ config, state }: Session): string {
  const { maxTotalPerGroup, maxConcurrent } = swarmSettings(config, state.agentId);
  return `Run many sub-agents from a script: the body of an async JavaScript function. It returns at once; only what the script returns comes later, by itself. Globals:
- args
- agents.run(prompt, {label?, schema?, model?, thinking?, agentId?, tools?, retries?}): the agent's text, or with a JSON Schema its value. It rejects if the agent fails, so prefer Promise.allSettled. Up to ${maxTotalPerGroup} agents, ${maxConcurrent} at once; the rest queue.
- tools.<name>(args): one of your own tools
- phase(title), log(text), sleep(ms)
There is no import, fetch or setTimeout.`;
}

function sessionOfEarlier(session: Session, runId: string): string {
  const child = findChild(session, runId);
  if (child?.spawn.runtime !== "workflow" || !hasEnded(child))
    throw new Refusal(400, "invalid_request", "rerun must be the runId of a workflow of yours that has ended.");
  return child.spawn.sessionKey;
}

export const workflowTool: Tool = defineTool({
  name: "workflow",
  description: describe,
  brief: { description: "Run many sub-agents from a script." },
  parameters: z.object({
    script: scriptSchema,
    args: z.unknown().optional().describe("JSON for the script"),
    label: spawnArgsSchema.shape.label,
    budget: spawnArgsSchema.shape.budget,
    rerun: z.string().optional().describe("The runId of an earlier workflow, whose unchanged calls are not made again"),
  }),
  verbatim: ["args"],
  available: maySwarm,
  apply({ script, args, label, budget, rerun }, { session, inTurn }) {
    const rerunOf = rerun === undefined ? undefined : sessionOfEarlier(session, rerun);
    const order: Order = { byKey: false, overHttp: !inTurn, terms: { label, budget }, rerunOf };
    const standIn = { runtime: "workflow", extras: { workflow: { order, program: { script, args } } } } as const;
    const spawnArgs = { task: script, label: label ?? "workflow", budget, runTimeoutSeconds: 0 };
    return jsonResult(spawn(session, spawnArgs, { inTurn, standIn }));
  },
});
