import { TENANT } from "../../actor/address.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { textParts } from "../../api/entries.ts";
import { type Route, sameRoute } from "../../api/route.ts";
import type { SpawnArgs } from "../../api/tasks.ts";
import { defaultAgentId } from "../../config/agents.ts";
import type { AllowDeny } from "../../config/schema.ts";
import { hideSecrets } from "../../config/secrets.ts";
import { acceptMessage, assertOpen, notify } from "../../objects/session/control.ts";
import { childEnded, deliveringResult, itemDropped, runEnded } from "../../objects/session/hooks.ts";
import { assertAgent, isSpawnKey } from "../../objects/session/keys.ts";
import { excerpt } from "../../objects/session/outputs.ts";
import { publish } from "../../objects/session/publish.ts";
import { erasedCell, type Session } from "../../objects/session/session.ts";
import type { Ending } from "../../objects/session/state.ts";
import { chooseAgent } from "../../objects/session/subagents/parent/choose.ts";
import { STATUS } from "../../objects/session/subagents/parent/event.ts";
import { settle } from "../../objects/session/subagents/parent/handover.ts";
import { countAnnouncing, nameOf } from "../../objects/session/subagents/parent/records.ts";
import { spawn } from "../../objects/session/subagents/parent/spawn.ts";
import { ERASED, Refusal } from "../../refusal.ts";
import { isStrayHeartbeatOk } from "../../text/tokens.ts";
import { callbackOf, invalidJob, namesChat } from "./definition.ts";
import { dryRun, type Firing, jobFired, jobRunEnded, jobRunPostponed } from "./protocol.ts";
import { assertRights, isOtherAgent } from "./rights.ts";
import { isTask } from "./target.ts";

const SUMMARY_CHARS = 500;
const ROLLED_BACK = new Error("The dry run is over");

/** The run of a job that a session's run or child carries out. */
interface JobRunRef {
  jobId: string;
  runId: string;
  /** The chat that is given the result as it is, with no model in between. */
  postTo?: Route;
}

declare module "../../objects/session/state.ts" {
  interface RunExtras {
    cron?: JobRunRef;
  }
}

declare module "../../objects/session/subagents/protocol.ts" {
  interface ChildExtras {
    cron?: JobRunRef;
  }
}

const titleOf = ({ job }: Firing): string => JSON.stringify(job.name ?? job.id);

/** The chat that `delivery` names, unless that is where the job was made. */
function otherChat(session: Session, { job, maker }: Firing): Route | undefined {
  if (!namesChat(job)) return undefined;
  if (!session.chat) throw invalidJob("This service has no chat channels to deliver to.");
  const route = session.chat.resolve(session.config, job.delivery ?? {}, maker ? maker.route : session.state.lastRoute);
  return sameRoute(route, maker?.route) ? undefined : route;
}

function hasRoom(session: Session): boolean {
  return countAnnouncing(session) < session.config.agents.defaults.subagents.maxChildrenPerAgent;
}

function startTask(session: Session, { job, maker, runId }: Firing, postTo: Route | undefined): string | undefined {
  const { kind, text, message = "", timeoutSeconds, toolsAllow, ...rest } = job.payload;
  const context = maker && job.sessionTarget === "current" ? "fork" : undefined;
  const { agentId, name: label } = job;
  const args: SpawnArgs = { ...rest, task: message, label, agentId, context, runTimeoutSeconds: timeoutSeconds };
  if (maker) args.agentId = chooseAgent(session, args);
  else {
    const ownAgentId = (args.runtime === "acp" ? undefined : agentId) ?? defaultAgentId(session.config);
    assertAgent(session.config, ownAgentId);
    session.update({ agentId: ownAgentId, label });
  }
  const narrowed: AllowDeny[] = [...(maker?.chat ?? [])];
  if (toolsAllow) narrowed.push(toolsAllow.length > 0 ? { allow: toolsAllow } : { deny: ["*"] });
  // Another agent has its own tools, as in any spawn.
  if (maker && !isOtherAgent(session, job)) narrowed.push(maker.tools);
  const detached = !maker || postTo !== undefined || job.delivery?.mode === "none";
  const extras = { callbackUrl: callbackOf(job), cron: { jobId: job.id, runId, postTo } };
  const scheduled = { runId, route: maker?.route ?? postTo, narrowed };
  return spawn(session, args, { source: "cron", detached, scheduled, extras }).warning;
}

function startTurn(session: Session, firing: Firing, postTo: Route | undefined): void {
  const { job, maker, runId, dueAtMs } = firing;
  const { kind, text, message, ...forTasks } = job.payload;
  const [extra] = [...Object.keys(forTasks), ...(callbackOf(job) ? ["A webhook"] : [])];
  if (extra) throw invalidJob(`${extra} needs an agentTurn with the sessionTarget isolated.`);
  if (isSpawnKey(session.key)) throw invalidJob("A job cannot run in a sub-agent's session.");
  const { lastRoute } = session.state;
  const chosen = job.delivery?.mode === "none" ? undefined : (postTo ?? lastRoute);
  const origin = `[The scheduled job ${titleOf(firing)}, due at ${new Date(dueAtMs).toISOString()}. Not from the user.]`;
  acceptMessage(session, {
    message: { role: "user", parts: textParts(`${origin}\n${text ?? message}`), source: { kind: "runtime" } },
    runId,
    // The route decides which chat's tool policy holds, so a maker cannot choose it.
    route: maker ? maker.route : chosen,
    extras: { cron: { jobId: job.id, runId } },
  });
  if (lastRoute) session.update({ lastRoute });
}

/** It throws a `Refusal`. */
function start(session: Session, firing: Firing): { postponed?: true; warning?: string } {
  assertOpen(session);
  const postTo = otherChat(session, firing);
  if (firing.maker) assertRights(session, firing.job, firing.maker, postTo !== undefined);
  if (!isTask(firing.job)) startTurn(session, firing, postTo);
  else if (hasRoom(session)) return { warning: startTask(session, firing, postTo) };
  else return { postponed: true };
  return {};
}

function report(session: Session, ref: JobRunRef | undefined, { outcome, error }: Ending, result?: string): void {
  if (!ref) return;
  const shown = (text?: string) => (text ? excerpt(hideSecrets(text, session.tenant), SUMMARY_CHARS) : undefined);
  const { jobId, runId } = ref;
  session.send(TENANT, jobRunEnded, { jobId, runId, outcome, error: shown(error), summary: shown(result) });
}

function fire(session: Session, firing: Firing): void {
  // The job goes with the session that made it, but the tenant had not heard of that yet.
  if (firing.maker && firing.job.createdAtMs <= (session.db.get(erasedCell)?.sealedAtMs ?? 0)) return;
  const ref = { jobId: firing.job.id, runId: firing.runId };
  try {
    if (start(session, firing).postponed) session.send(TENANT, jobRunPostponed, ref);
    // The tenant shows the run's id already, so the directory must not lag.
    else publish(session);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    session.log("warn", "cron.refused", { jobId: ref.jobId, type: error.type });
    report(session, ref, { outcome: "error", error: error.message });
    const route = firing.maker?.route;
    if (route) notify(session, route, `The scheduled job ${titleOf(firing)} could not start. ${error.message}`);
  }
}

/** Runs jobs in a session, and tells the tenant how they ended. */
export const runner: Handlers<Session> = [
  jobFired.handle(fire),

  // The run is started and then undone, so that what is checked is exactly what a run needs.
  dryRun.handle((session: Session, firing) => {
    if ((firing.epoch ?? Infinity) < (session.db.get(erasedCell)?.epoch ?? 0)) throw ERASED;
    try {
      session.db.transact(() => {
        if (start(session, firing).warning) throw invalidJob(`There is no model "${firing.job.payload.model}".`);
        throw ROLLED_BACK;
      });
    } catch (error) {
      if (error !== ROLLED_BACK) throw error;
    }
  }),

  childEnded.handle((session: Session, { child, announce }) => {
    const { outcome = "unknown", lastError: error } = announce.progress;
    report(session, child.extras.cron, { outcome, error }, outcome === "success" ? announce.result : undefined);
  }),

  deliveringResult.handle((session: Session, { child, announce }) => {
    const { postTo, runId } = child.extras.cron ?? {};
    if (!postTo || !runId) return undefined;
    const { outcome = "unknown" } = announce.progress;
    const isQuiet = announce.silent || isStrayHeartbeatOk(announce.result) || outcome === "killed";
    const failure = `The scheduled job ${JSON.stringify(nameOf(child))} did not succeed (${STATUS[outcome]}).\n\n`;
    const text = (outcome === "success" ? "" : failure) + announce.result;
    const { fileRights } = announce.extras;
    const filesOf = fileRights && { ...fileRights, sessionKey: child.spawn.sessionKey };
    if (!isQuiet) session.chat?.post(session, postTo, { text, runIds: [runId], filesOf });
    settle(session, runId, isQuiet ? "dropped" : "answered");
    return true;
  }),

  runEnded.handle((session: Session, run) => report(session, run.extras.cron, run)),
  itemDropped.handle((session: Session, { extras }) =>
    report(session, extras?.cron, { outcome: "killed", error: "The session was stopped before its turn came." }),
  ),
];
