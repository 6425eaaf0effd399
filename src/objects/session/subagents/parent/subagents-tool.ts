import { z } from "zod";
import { audit } from "../../../../actor/audit.ts";
import { once } from "../../../../actor/receipts.ts";
import type { Caller } from "../../../../api/audit.ts";
import { limits } from "../../../../limits/index.ts";
import { Refusal } from "../../../../refusal.ts";
import type { Session } from "../../session.ts";
import { defineTool, errorResult, jsonResult, type Suspension, type Tool, type ToolResult } from "../../tools/tool.ts";
import { jsonSchemaOf } from "../../tools/toolbox.ts";
import { ignored, lowered } from "../../tools/warnings.ts";
import type { Child } from "../protocol.ts";
import { killChild, steerChild } from "./control.ts";
import { askProgress } from "./liveness.ts";
import { listedChildren, spawnOrder } from "./records.ts";
import { matchTarget } from "./targets.ts";
import { hasEnded } from "./transition.ts";
import { rowOf, waitForTasks } from "./wait.ts";

export function findTarget(session: Session, typed: string): Child {
  const match = matchTarget(listedChildren(session), typed, (child) => spawnOrder(session, child));
  if ("error" in match) throw new Refusal(400, "invalid_target", match.error);
  return match;
}

/** The listed children, each active one as it says it is now. */
export function currentChildren(session: Session): Promise<Child[]> {
  return Promise.all(
    listedChildren(session).map(async (child) => {
      const progress = hasEnded(child) ? undefined : await askProgress(session, child);
      return typeof progress === "object" ? { ...child, progress } : child;
    }),
  );
}

async function list(session: Session): Promise<ToolResult> {
  const rows = (await currentChildren(session)).map((child, index) => ({ index: index + 1, ...rowOf(child) }));
  return jsonResult({
    status: "ok",
    active: rows.filter((row) => row.state !== "ended"),
    recent: rows.filter((row) => row.state === "ended"),
  });
}

/** Gives the runs that were still going. A child that has ended is stopped too, for what it may have begun since. */
export function killTarget(session: Session, target: string, byRequester: boolean, by?: Caller): Child[] {
  const children = target.trim().toLowerCase() === "all" ? listedChildren(session) : [findTarget(session, target)];
  session.db.transact(() => {
    for (const child of children) {
      if (!hasEnded(child)) audit(session, by, "task.stopped", child.spawn.runId);
      killChild(session, child, byRequester ? "Its requester stopped it." : "A person stopped it.", byRequester);
    }
  });
  return children.filter((child) => !hasEnded(child));
}

function steerTarget(
  session: Session,
  target: string,
  message: string | undefined,
  callId: string,
): ToolResult | Suspension {
  if (!message) return errorResult("steer needs a message.");
  const child = findTarget(session, target);
  if (child.status !== "active") return errorResult("That run has ended, so it is too late to steer it.");
  steerChild(session, child, message, callId);
  return { waitingOn: "reply" };
}

const WAIT_SECONDS = 30;

/** A name that matches no child is kept as it is, and the wait reports it as unavailable. */
function runIdsOf(session: Session, targets: string[]): string[] {
  const listed = listedChildren(session);
  const runIds = targets.flatMap((typed) => {
    if (typed.trim().toLowerCase() === "all")
      return listed.filter((it) => !hasEnded(it)).map(({ spawn }) => spawn.runId);
    const match = matchTarget(listed, typed, (child) => spawnOrder(session, child));
    return "error" in match ? typed : match.spawn.runId;
  });
  return [...new Set(runIds)];
}

/** Every prompt pays for this, so it leaves out the other names, `cancel` and `taskId`, and the options of `wait`. */
const shown = z.object({
  action: z.enum(["list", "steer", "kill", "wait"]).default("list"),
  target: z.coerce.string().optional().describe("Number, runId, label, taskName, last or all"),
  message: z.string().max(limits.taskChars).optional(),
});

const shownInFull = shown.extend({
  action: z.enum(["list", "steer", "kill", "cancel", "wait"]).default("list"),
  taskIds: z
    .array(z.coerce.string().max(limits.sessionKeyChars))
    .max(limits.awaitedTasks)
    .optional()
    .describe("wait returns when one of them ends or needs a person"),
  timeoutSeconds: z
    .number()
    .min(0)
    .optional()
    .describe(`For wait: default ${WAIT_SECONDS}, at most ${limits.taskWaitMs / 1000}`),
});

export const subagentsTool: Tool = defineTool({
  name: "subagents",
  description: "List, steer or kill your sub-agents. Never poll with it.",
  parameters: shownInFull.extend({ taskId: z.string().optional() }),
  schema: (_, inFull) => jsonSchemaOf(inFull ? shownInFull : shown),
  warnings: (args) => [
    ...(args.action === "steer" ? [] : ignored(args, ["message"], 'only the action "steer" sends it')),
    ...(args.action === "wait"
      ? lowered("timeoutSeconds", args.timeoutSeconds, limits.taskWaitMs / 1000)
      : ignored(args, ["taskIds", "timeoutSeconds"], 'it is for the action "wait"')),
    ...(args.action === "list" ? ignored(args, ["target", "taskId"], "list shows all") : []),
    ...(args.action !== "list" && args.target && args.target !== args.taskId
      ? ignored(args, ["taskId"], "`target` was given")
      : []),
  ],
  // Its changes are made under the call's id, so a second call finds them done.
  repeatable: true,
  async execute(
    { action, target: named, taskId, message, taskIds = [], timeoutSeconds = WAIT_SECONDS },
    { session, id, inTurn, by },
  ) {
    if (action === "list") return list(session);
    const target = named ?? taskId;
    if (action === "wait") {
      const runIds = runIdsOf(session, [...taskIds, ...(target === undefined ? [] : [target])]);
      if (runIds.length === 0) return errorResult("wait needs taskIds, or a target that is still at work.");
      return session.db.transact(() => waitForTasks(session, runIds, timeoutSeconds, id));
    }
    if (target === undefined) return errorResult(`${action} needs a target.`);
    return once(session, `subagents/${id}`, () => {
      if (action === "steer") return steerTarget(session, target, message, id);
      const killed = killTarget(session, target, inTurn, by).map(({ spawn }) => spawn.runId);
      return jsonResult({
        status: "ok",
        killed,
        ...(killed.length === 0 && { note: "Nothing of that was still running." }),
      });
    });
  },
});
