import { type Cell, defineCell } from "../../../actor/db.ts";
import type { TaskSpawn } from "../../../api/records.ts";
import type { Session } from "../../../objects/session/session.ts";
import { charge } from "../../../objects/session/subagents/budget.ts";
import { forbidden } from "../../../objects/session/subagents/parent/choose.ts";
import { childrenIn } from "../../../objects/session/subagents/parent/records.ts";
import { planSpawn, type SpawnPlan, startChild } from "../../../objects/session/subagents/parent/spawn.ts";
import type { SpawnToolArgs } from "../../../objects/session/subagents/parent/spawn-args.ts";
import { spawnTool } from "../../../objects/session/subagents/parent/spawn-tool.ts";
import { jsonResult, type ToolResult } from "../../../objects/session/tools/tool.ts";
import { policyOf } from "../../../objects/session/tools/toolbox.ts";
import { Refusal } from "../../../refusal.ts";
import { swarmSettings } from "../config.ts";
import { workflowLimits } from "../limits.ts";

// A collector child is spawned with `collect: true`. Its result wakes nobody, and is fetched with `agents_wait`.

declare module "../../../objects/session/subagents/protocol.ts" {
  interface ChildExtras {
    groupId?: string;
  }
}

declare module "../../../objects/session/state.ts" {
  interface RunExtras {
    isCollector?: true;
  }
}

/** Those above their group's `maxConcurrent`, oldest first. They have no session yet. */
const queueCell = defineCell<{ runId: string; groupId: string }[]>("swarm.queue");
const planCell = (runId: string): Cell<SpawnPlan> => defineCell(`swarm.plan/${runId}`);
/** One that was stopped in the queue. */
export const stoppedCell = (runId: string): Cell<TaskSpawn> => defineCell(`swarm.stopped/${runId}`);
const hasCollected = defineCell<true>("swarm.used");
const totalCell = (groupId: string): Cell<number> => defineCell(`swarm.total/${groupId}`);

export function maySwarm(session: Session): boolean {
  return swarmSettings(session.config, session.state.agentId).enabled && policyOf(session)(spawnTool).allowed;
}

/** They work in any case. A model is shown them only where the config speaks of Swarm, since each costs prompt bytes. */
export function collectorParameters({ config, state }: Session): (keyof SpawnToolArgs)[] {
  const { enabled, isSet } = swarmSettings(config, state.agentId);
  return enabled && isSet ? ["collect", "groupId"] : [];
}

/** Likewise, `agents_wait` comes with the session's first collector child. */
export function mayWait(session: Session): boolean {
  return (session.db.get(hasCollected) ?? collectorParameters(session).length > 0) && maySwarm(session);
}

export function isQueued(session: Session, runId: string): boolean {
  return session.db.get(planCell(runId)) !== undefined;
}

function runningGroups(session: Session): string[] {
  return childrenIn(session, "active").flatMap(({ extras }) => extras.groupId ?? []);
}

/** Starts the queued children whose groups have room. */
export function startQueued(session: Session): void {
  const { db, config, state, host } = session;
  const queue = db.get(queueCell);
  if (!queue) return;
  const { maxConcurrent } = swarmSettings(config, state.agentId);
  const running = runningGroups(session);
  const left = queue.filter(({ runId, groupId }) => {
    if (running.filter((group) => group === groupId).length >= maxConcurrent) return true;
    const plan = db.get(planCell(runId)) as SpawnPlan;
    db.set(planCell(runId), undefined);
    startChild(session, { ...plan, child: { ...plan.child, heardAtMs: host.now() } });
    running.push(groupId);
    return false;
  });
  db.set(queueCell, left.length > 0 ? left : undefined);
}

function assertRoom(session: Session, groupId: string, total: number): void {
  const { maxChildrenPerGroup, maxTotalPerGroup } = swarmSettings(session.config, session.state.agentId);
  const live = [...runningGroups(session), ...(session.db.get(queueCell) ?? []).map((queued) => queued.groupId)];
  if (total >= maxTotalPerGroup)
    throw forbidden(`This group has had ${maxTotalPerGroup} children (tools.swarm.maxTotalPerGroup).`);
  if (live.filter((group) => group === groupId).length >= maxChildrenPerGroup)
    throw forbidden(
      `This group has ${maxChildrenPerGroup} live children (tools.swarm.maxChildrenPerGroup). Wait for some.`,
    );
  if (live.length >= workflowLimits.liveCollectors)
    throw forbidden(`This session has ${live.length} live collector children (liveCollectors). Wait for some.`);
}

export function spawnCollector(session: Session, args: SpawnToolArgs, inTurn: boolean): ToolResult {
  const { db, config, state, run } = session;
  const { enabled, defaultAgentId } = swarmSettings(config, state.agentId);
  if (!enabled) throw forbidden("collect needs tools.swarm, which is turned off.");
  if (args.thread || args.mode === "session")
    throw new Refusal(
      400,
      "invalid_request",
      "A collector child has one task and no thread. Leave out thread and mode.",
    );
  // Without a name, a run's children are one group. Calls from outside a turn share one, which has no lifetime total.
  const named = args.groupId ?? (inTurn ? run?.id : undefined);
  const groupId = named ?? "";
  const total = db.get(totalCell(groupId)) ?? 0;
  assertRoom(session, groupId, total);
  const agentId = args.agentId ?? (defaultAgentId || undefined);
  const plan = planSpawn(session, { ...args, agentId }, { inTurn, collected: true, extras: { groupId } });
  const { spawn, extras } = plan.child;
  if (spawn.runtime === "acp") throw new Refusal(400, "invalid_request", "collect is not for an ACP harness.");
  if (!session.exists) session.update({});
  if (extras.reserved) charge(session, extras.reserved);
  if (named !== undefined) db.set(totalCell(groupId), total + 1);
  db.set(hasCollected, true);
  plan.request.extras.isCollector = true;
  db.set(planCell(spawn.runId), plan);
  db.set(queueCell, [...(db.get(queueCell) ?? []), { runId: spawn.runId, groupId }]);
  startQueued(session);
  const note = "It sends no notice. Fetch its result with agents_wait.";
  return jsonResult({
    status: "accepted",
    runId: spawn.runId,
    childSessionKey: spawn.sessionKey,
    note,
    warning: plan.warning,
  });
}

/** Gives the ids of those that it stopped. */
export function stopQueued(session: Session): string[] {
  const { db } = session;
  const runIds = (db.get(queueCell) ?? []).map(({ runId }) => runId);
  for (const runId of runIds) {
    const { spawn, extras } = (db.get(planCell(runId)) as SpawnPlan).child;
    if (extras.reserved) charge(session, extras.reserved, -1);
    db.set(planCell(runId), undefined);
    db.set(stoppedCell(runId), spawn);
  }
  db.set(queueCell, undefined);
  return runIds;
}
