import { sessionAddress } from "../../../../actor/address.ts";
import { NO_USAGE } from "../../../../api/entries.ts";
import type { TaskSpawn } from "../../../../api/records.ts";
import { publicRoute, type Route } from "../../../../api/route.ts";
import type { SpawnArgs } from "../../../../api/tasks.ts";
import { findAgent, subagentSettings } from "../../../../config/agents.ts";
import type { AllowDeny } from "../../../../config/schema.ts";
import { Refusal } from "../../../../refusal.ts";
import { requireFiles } from "../../attachments.ts";
import type { ThreadRequest } from "../../chat.ts";
import { childKey, isMcpSessionKey, isSandboxed } from "../../keys.ts";
import { sessionModels, sessionThinking } from "../../models.ts";
import { excerpt } from "../../outputs.ts";
import type { RuntimePlan } from "../../runtime.ts";
import type { Session } from "../../session.ts";
import type { RunExtras } from "../../state.ts";
import { metadataOf } from "../../tools/identity.ts";
import { chatPolicyOf, followUpPolicies } from "../../tools/toolbox.ts";
import { charge, planBudget } from "../budget.ts";
import { depthOf } from "../child/start.ts";
import { type Child, type ChildExtras, type StartRequest, start } from "../protocol.ts";
import { planOutputSchema } from "../typed-results.ts";
import { assertCallable } from "./callbacks.ts";
import { chooseAgent, chooseModels, forbidden } from "./choose.ts";
import { watchLiveness } from "./liveness.ts";
import { addChild, countAnnouncing } from "./records.ts";

export interface SpawnOptions {
  /** The spawn is part of the session's current run. */
  inTurn?: boolean;
  /** Where the result is answered. By default the run's route, or outside a turn the session's last one. */
  route?: Route;
  source?: Child["source"];
  completion?: Child["completion"];
  /** No model waits for the result, and the caller's key, not an allowlist, has chosen the agent. */
  detached?: boolean;
  /** For a run that a scheduler has named already, and whose chat and tools are not those of the session. */
  scheduled?: { runId: string; route?: Route; narrowed: AllowDeny[] };
  /** The extension that spawns it collects its result, and bounds how many there are. */
  collected?: boolean;
  /** For a workflow: the child calls no model, and acts with the requester's rights under this runtime. */
  standIn?: { runtime: TaskSpawn["runtime"]; extras: RunExtras };
  metadata?: TaskSpawn["metadata"];
  /** For the requester's record. */
  extras?: ChildExtras;
}

/** All that has been decided about a spawn. It is JSON, and can be stored to be started later. */
export interface SpawnPlan {
  request: StartRequest;
  child: Child;
  warning?: string;
}

export interface Accepted {
  status: "accepted";
  runId: string;
  childSessionKey: string;
  warning?: string;
}

const TASK_EXCERPT_CHARS = 200;

function assertWithinLimits(session: Session, { collected }: SpawnOptions): void {
  const { maxSpawnDepth, maxChildrenPerAgent } = session.config.agents.defaults.subagents;
  const depth = depthOf(session);
  if (session.state.role === "leaf" || depth >= maxSpawnDepth) {
    throw forbidden(
      `A session at depth ${depth} may not spawn (maxSpawnDepth is ${maxSpawnDepth}). Do the work yourself.`,
    );
  }
  if (!collected && countAnnouncing(session) >= maxChildrenPerAgent) {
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
  if (!runtime?.planSpawn) throw forbidden(`The runtime "${name}" is not enabled here. Leave out runtime.`);
  return runtime.planSpawn(session, args, { agentId, narrowed });
}

/** Chooses the child's agent, runtime, models, tools, budget and chat. It refuses what the requester may not ask. */
function makeChoices(session: Session, args: SpawnArgs, options: SpawnOptions) {
  const { state, config } = session;
  const { inTurn, detached, scheduled, standIn, extras } = options;
  const mode = args.mode ?? (args.thread ? "session" : "run");
  const route = options.route ?? (inTurn ? publicRoute(session.run?.route) : state.lastRoute);
  const originRoute = state.originRoute ?? route;

  const agentId = detached || standIn ? (args.agentId ?? state.agentId) : chooseAgent(session, args);
  const agent = findAgent(config, agentId);
  const runtime = standIn?.runtime ?? args.runtime ?? (agent?.runtime?.type === "acp" ? "acp" : "subagent");
  const { models, warning } = chooseModels(session, agentId, args.model);
  if (!standIn) assertSandbox(session, args, agentId, runtime);
  const narrowed = planTools(session, args, originRoute, scheduled?.narrowed);
  const { budget, reserved } = planBudget(session, args.budget ?? {}, { runtime, models, mode });
  const outputSchema = planOutputSchema(args);
  if (args.attachments?.length) requireFiles(session);
  if (extras?.callbackUrl) assertCallable(session, extras.callbackUrl);
  const thread = args.thread ? planThread(session, route ?? originRoute, mode) : undefined;
  const external =
    runtime === "subagent" || standIn ? undefined : planRuntime(session, runtime, args, agentId, narrowed);
  if (mode === "session" && !thread) throw new Refusal(400, "invalid_request", 'mode "session" needs thread: true.');
  return {
    /** The requester's run, if the spawn is part of it. */
    run: inTurn ? session.run : undefined,
    mode,
    route,
    originRoute,
    agentId: external?.agentId ?? agentId,
    agent,
    runtime,
    models,
    // Another runtime has models of its own.
    warning: external ? undefined : warning,
    narrowed,
    budget,
    reserved,
    outputSchema,
    thread,
    external,
  };
}

type Choices = ReturnType<typeof makeChoices>;

/** What the requester, the child and the directory all know of the task. */
function taskSpawnOf(session: Session, args: SpawnArgs, options: SpawnOptions, choices: Choices): TaskSpawn {
  const { host, state } = session;
  const { scheduled, standIn, metadata } = options;
  const { run, agentId, runtime, external, models } = choices;
  const runId = scheduled?.runId ?? host.uuid();
  // The directory finds a child's session by its run's id, if they are the same.
  const sessionId = scheduled ? host.uuid() : runId;
  return {
    runId,
    rootRunId: run?.rootRunId ?? runId,
    parentRunId: run?.id,
    rootSessionKey: state.ancestors[0] ?? state.key,
    sessionKey: childKey(state.key, agentId, runtime, sessionId),
    sessionId,
    requesterSessionKey: state.key,
    user: state.user,
    agentId,
    runtime,
    depth: depthOf(session) + (standIn ? 0 : 1),
    metadata,
    label: args.label,
    taskName: args.taskName,
    task: excerpt(args.task, TASK_EXCERPT_CHARS),
    model: external || standIn ? undefined : models[0],
    createdAt: host.now(),
  };
}

/** The message that starts the child. */
function startRequestOf(session: Session, args: SpawnArgs, options: SpawnOptions, choices: Choices): StartRequest {
  const { state, config } = session;
  const { scheduled, collected, standIn } = options;
  const { run, agent, external, budget, outputSchema, thread } = choices;
  const settings = subagentSettings(config, state.agentId);
  const forksByDefault = thread && !external && session.chat?.threads.forksByDefault(config, thread.chat);
  const spawn = taskSpawnOf(session, args, options, choices);
  return {
    spawn,
    mode: choices.mode,
    epoch: state.epoch,
    cleanup: args.cleanup ?? "keep",
    isDoneOnArrival: collected,
    task: args.task,
    attachments: args.attachments,
    role: !external && spawn.depth < settings.maxSpawnDepth ? "orchestrator" : "leaf",
    ancestors: [...state.ancestors, state.key],
    models: external?.models ?? choices.models,
    thinking: args.thinking ?? agent?.subagents?.thinking ?? settings.thinking ?? sessionThinking(session),
    narrowed: choices.narrowed,
    skills: args.skills?.filter((name) => state.skills?.includes(name) ?? true) ?? state.skills,
    originRoute: scheduled ? scheduled.route : choices.originRoute,
    timeoutMs: (args.runTimeoutSeconds ?? settings.runTimeoutSeconds) * 1000,
    fork: (args.context ? args.context === "fork" : forksByDefault) ? forkRange(session) : undefined,
    extras: { budget, outputSchema, thread, metadata: metadataOf(run), ...external?.extras, ...standIn?.extras },
    ...(standIn && {
      actsFor: state.actsFor ?? state.key,
      role: state.role,
      models: sessionModels(session),
      thinking: sessionThinking(session),
    }),
  };
}

/** The requester's record of the child. */
function childOf(session: Session, request: StartRequest, options: SpawnOptions, choices: Choices): Child {
  const { spawn, mode, epoch, cleanup } = request;
  const { source = "subagent", completion, detached, scheduled, collected, extras } = options;
  const { run, route, reserved } = choices;
  const answerRoute: Route | undefined = route && completion === "private" ? { ...route, private: "result" } : route;
  // An MCP client is the parent of what it spawns, so the result waits for it on the task and wakes no model.
  const isForMcpClient = source === "subagent" && !run && isMcpSessionKey(session.state.key);
  return {
    spawn,
    mode,
    epoch,
    cleanup,
    source,
    route: scheduled ? scheduled.route : answerRoute,
    completion,
    collected,
    detached: detached || collected || isForMcpClient || undefined,
    isFork: request.fork !== undefined,
    status: "active",
    progress: { state: "queued", usage: NO_USAGE, steps: 0, lastProgressAt: spawn.createdAt },
    heardAtMs: spawn.createdAt,
    extras: { ...extras, reserved },
  };
}

/** Decides all about a spawn, or throws a `Refusal`. It stores nothing. */
export function planSpawn(session: Session, args: SpawnArgs, options: SpawnOptions): SpawnPlan {
  assertWithinLimits(session, options);
  const choices = makeChoices(session, args, options);
  const request = startRequestOf(session, args, options, choices);
  return { request, child: childOf(session, request, options, choices), warning: choices.warning };
}

/** Stores the child's record, and the message that starts it. What it `reserved` must have been charged. */
export function startChild(session: Session, { request, child }: SpawnPlan): void {
  addChild(session, child);
  watchLiveness(session);
  session.send(sessionAddress(child.spawn.sessionKey), start, request);
  session.log("debug", "child.spawned", { childRunId: child.spawn.runId });
}

/** Stores a spawn, with the message that starts it, in one local transaction. It throws a `Refusal`. */
export function spawn(session: Session, args: SpawnArgs, options: SpawnOptions = {}): Accepted {
  return session.db.transact(() => {
    const plan = planSpawn(session, args, options);
    if (!session.exists && !options.detached) session.update({});
    const { extras, spawn } = plan.child;
    if (extras.reserved) charge(session, extras.reserved);
    startChild(session, plan);
    return { status: "accepted", runId: spawn.runId, childSessionKey: spawn.sessionKey, warning: plan.warning };
  });
}
