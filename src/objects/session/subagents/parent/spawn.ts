import { sessionAddress } from "../../../../actor/address.ts";
import { NO_USAGE } from "../../../../api/entries.ts";
import type { TaskSpawn } from "../../../../api/records.ts";
import type { Route } from "../../../../api/route.ts";
import type { SpawnArgs } from "../../../../api/tasks.ts";
import { findAgent, subagentSettings } from "../../../../config/agents.ts";
import type { AllowDeny } from "../../../../config/schema.ts";
import { Refusal } from "../../../../refusal.ts";
import type { ThreadRequest } from "../../chat.ts";
import { childKey, isMcpSessionKey, isSandboxed } from "../../keys.ts";
import { sessionThinking } from "../../models.ts";
import { excerpt } from "../../outputs.ts";
import type { RuntimePlan } from "../../runtime.ts";
import type { Session } from "../../session.ts";
import { chatPolicyOf, followUpPolicies } from "../../tools/toolbox.ts";
import { charge, planBudget } from "../budget.ts";
import type { ChildExtras } from "../protocol.ts";
import { type Child, type StartRequest, start } from "../protocol.ts";
import { planOutputSchema } from "../typed-results.ts";
import { assertCallable } from "./callbacks.ts";
import { chooseAgent, chooseModels, forbidden } from "./choose.ts";
import { watchLiveness } from "./liveness.ts";
import { addChild, countIn } from "./records.ts";

export interface SpawnOptions {
  /** The spawn is part of the session's current run. */
  inTurn?: boolean;
  /** Where the result is answered. By default the run's route, or outside a turn the session's last one. */
  route?: Route;
  source?: Child["source"];
  /** No model waits for the result, and the caller's key, not an allowlist, has chosen the agent. */
  detached?: boolean;
  /** For a run that a scheduler has named already, and whose chat and tools are not those of the session. */
  scheduled?: { runId: string; route?: Route; narrowed: AllowDeny[] };
  /** For the requester's record. */
  extras?: ChildExtras;
}

export interface Accepted {
  status: "accepted";
  runId: string;
  childSessionKey: string;
  warning?: string;
}

const TASK_EXCERPT_CHARS = 200;

function invalid(message: string): Refusal {
  return new Refusal(400, "invalid_request", message);
}

function assertWithinLimits(session: Session): void {
  const { maxSpawnDepth, maxChildrenPerAgent } = session.config.agents.defaults.subagents;
  const { ancestors, role } = session.state;
  if (role === "leaf" || ancestors.length >= maxSpawnDepth) {
    throw forbidden(
      `A session at depth ${ancestors.length} may not spawn (maxSpawnDepth is ${maxSpawnDepth}). Do the work yourself.`,
    );
  }
  if (countIn(session, "active") >= maxChildrenPerAgent) {
    throw forbidden(
      `This session has ${maxChildrenPerAgent} active children (maxChildrenPerAgent). Wait for one to finish, or kill one.`,
    );
  }
  if (session.tenant.full) throw new Refusal(429, "over_quota", session.tenant.full, 3600);
}

function assertSandbox(session: Session, args: SpawnArgs, agentId: string, runtime: TaskSpawn["runtime"]): void {
  // A child is never its agent's main session, so its own key does not matter.
  if (runtime === "subagent" && isSandboxed(session.config, agentId, "")) return;
  const why =
    runtime === "acp" ? "an ACP harness runs outside any sandbox" : `the agent "${agentId}" has sandbox.mode off`;
  if (session.state.sandboxed) throw forbidden(`A sandboxed session may spawn only sandboxed children, and ${why}.`);
  if (args.sandbox === "require") throw forbidden(`The spawn requires a sandbox, and ${why}.`);
}

/** The caller's context, up to the step that has not been closed. */
function forkRange({ state, run }: Session): StartRequest["fork"] {
  return { fromSeq: state.firstSeq, ...state.compacted, toSeq: (run?.open?.seq ?? state.lastSeq + 1) - 1 };
}

/**
 * A child looks up its chat's tool policy by its origin route. A child without one inherits its requester's chat
 * policy.
 */
function planTools(
  session: Session,
  args: SpawnArgs,
  origin: Route | undefined,
  more: AllowDeny[] = [],
): AllowDeny[] | undefined {
  const chat = origin ? [] : chatPolicyOf(session, undefined);
  const asked = args.tools ? [args.tools] : [];
  const lists = [...(session.state.narrowed ?? []), ...chat, ...asked, ...followUpPolicies(session), ...more];
  return lists.length > 0 ? lists : undefined;
}

function planThread({ chat, config }: Session, route: Route | undefined, mode: Child["mode"]): ThreadRequest {
  const reason = chat ? chat.threads.whyNoSpawn(config, route) : "this service has no chat channels";
  if (reason || !route)
    throw new Refusal(400, "no_threads", `thread: true is not possible, because ${reason}. Leave it out.`);
  return { chat: route, forOneRun: mode === "run", failures: 0 };
}

function planRuntime(
  session: Session,
  name: string,
  args: SpawnArgs,
  agentId: string,
  narrowed?: AllowDeny[],
): RuntimePlan {
  const runtime = session.parts.runtimes.find((it) => it.name === name);
  if (!runtime) throw forbidden(`The runtime "${name}" is not enabled here. Leave out runtime.`);
  return runtime.planSpawn(session, args, { agentId, narrowed });
}

/** Decides all about a spawn, or throws a `Refusal`. It stores nothing. */
function plan(
  session: Session,
  args: SpawnArgs,
  options: SpawnOptions,
): { request: StartRequest; child: Child; warning?: string } {
  const { host, state, config } = session;
  const { inTurn = false, detached, source = "subagent", scheduled, extras = {} } = options;
  const run = inTurn ? session.run : undefined;
  const settings = subagentSettings(config, state.agentId);
  const mode = args.mode ?? (args.thread ? "session" : "run");
  const route = options.route ?? (inTurn ? run?.route : state.lastRoute);
  const originRoute = state.originRoute ?? route;

  const agentId = detached ? (args.agentId ?? state.agentId) : chooseAgent(session, args);
  const agent = findAgent(config, agentId);
  const runtime = args.runtime ?? (agent?.runtime?.type === "acp" ? "acp" : "subagent");
  const { models, warning } = chooseModels(session, agentId, args.model);
  assertSandbox(session, args, agentId, runtime);
  const narrowed = planTools(session, args, originRoute, scheduled?.narrowed);
  const { budget, reserved } = planBudget(session, args.budget ?? {}, { runtime, models, mode });
  const outputSchema = planOutputSchema(args);
  if (extras.callbackUrl) assertCallable(session, extras.callbackUrl);
  const thread = args.thread ? planThread(session, route ?? originRoute, mode) : undefined;
  const external = runtime === "subagent" ? undefined : planRuntime(session, runtime, args, agentId, narrowed);
  if (mode === "session" && !thread) throw invalid('mode "session" needs thread: true.');
  const forksByDefault = thread && !external && session.chat?.threads.forksByDefault(config, thread.chat);

  const runId = scheduled?.runId ?? host.uuid();
  // The directory finds a child's session by its run's id, if they are the same.
  const sessionId = scheduled ? host.uuid() : runId;
  const spawn: TaskSpawn = {
    runId,
    rootRunId: run?.rootRunId ?? runId,
    parentRunId: run?.id,
    rootSessionKey: state.ancestors[0] ?? state.key,
    sessionKey: childKey(state.key, external?.agentId ?? agentId, runtime, sessionId),
    sessionId,
    requesterSessionKey: state.key,
    agentId: external?.agentId ?? agentId,
    runtime,
    depth: state.ancestors.length + 1,
    label: args.label,
    taskName: args.taskName,
    task: excerpt(args.task, TASK_EXCERPT_CHARS),
    model: external ? undefined : models[0],
    createdAt: host.now(),
  };
  const shared = { spawn, mode, epoch: state.epoch, cleanup: args.cleanup ?? "keep" };
  const request: StartRequest = {
    ...shared,
    task: args.task,
    role: !external && spawn.depth < settings.maxSpawnDepth ? "orchestrator" : "leaf",
    ancestors: [...state.ancestors, state.key],
    models: external?.models ?? models,
    thinking: args.thinking ?? agent?.subagents?.thinking ?? settings.thinking ?? sessionThinking(session),
    narrowed,
    originRoute: scheduled ? scheduled.route : originRoute,
    timeoutMs: (args.runTimeoutSeconds ?? settings.runTimeoutSeconds) * 1000,
    fork: (args.context ? args.context === "fork" : forksByDefault) ? forkRange(session) : undefined,
    extras: { budget, outputSchema, thread, ...external?.extras },
  };
  const child: Child = {
    ...shared,
    source,
    route: scheduled ? scheduled.route : route,
    // An MCP client is the parent of what it spawns, so the result waits for it on the task and wakes no model.
    detached: detached || (source === "subagent" && !run && isMcpSessionKey(state.key)) || undefined,
    status: "active",
    progress: { state: "queued", usage: NO_USAGE, steps: 0, lastProgressAt: spawn.createdAt },
    heardAtMs: spawn.createdAt,
    extras: { ...extras, reserved },
  };
  // Another runtime has models of its own.
  return { request, child, warning: external ? undefined : warning };
}

/** Stores a spawn, with the message that starts it, in one local transaction. It throws a `Refusal`. */
export function spawn(session: Session, args: SpawnArgs, options: SpawnOptions = {}): Accepted {
  return session.db.transact(() => {
    assertWithinLimits(session);
    if (!session.exists && !options.detached) session.update({});
    const { request, child, warning } = plan(session, args, options);
    const { runId, sessionKey } = child.spawn;
    if (child.extras.reserved) charge(session, child.extras.reserved);
    addChild(session, child);
    watchLiveness(session);
    session.send(sessionAddress(sessionKey), start, request);
    session.log("debug", "child.spawned", { childRunId: runId });
    return { status: "accepted", runId, childSessionKey: sessionKey, warning };
  });
}
