import { z } from "zod";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import { childEnded } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import { askProgress } from "../../objects/session/subagents/parent/liveness.ts";
import { findAnnounce, findChild, listedChildren } from "../../objects/session/subagents/parent/records.ts";
import { unknownTask } from "../../objects/session/subagents/parent/tasks.ts";
import { hasEnded } from "../../objects/session/subagents/parent/transition.ts";
import type { Child } from "../../objects/session/subagents/protocol.ts";
import { wholeCharacters } from "../../text/cut.ts";
import { mcpServerLimits } from "./limits.ts";

/** Under the minute after which most clients give up on a call. */
const DEFAULT_SECONDS = 50;

export const waitSchema = z.object({
  runIds: z
    .array(z.string().trim().max(128))
    .max(mcpServerLimits.mcpWaitRuns)
    .optional()
    .describe("By default your active and recent runs"),
  until: z
    .union([z.enum(["any", "all"]), z.coerce.number().int().min(1)])
    .default("all")
    .describe("How many of them must have ended"),
  timeoutSeconds: z
    .number()
    .min(0)
    .max(mcpServerLimits.mcpWaitMs / 1000)
    .default(DEFAULT_SECONDS)
    .describe("0 reads without waiting"),
  offset: z.int().min(0).default(0).describe("The `nextOffset` of a result that was cut"),
});
type Wait = Omit<z.infer<typeof waitSchema>, "timeoutSeconds"> & { waitMs: number };

export interface WaitResult {
  status: "ok" | "timeout";
  runs: Awaited<ReturnType<typeof rowOf>>[];
}

/** Answers when enough of the runs have ended, or after `waitMs`. It stores nothing, so it can be asked again. */
export const awaitRuns = defineCall<Wait, WaitResult>("mcp.wait");

const watchers = new WeakMap<Session, Set<() => void>>();

function untilTrue(session: Session, check: () => boolean, waitMs: number): Promise<void> {
  const watching = watchers.get(session) ?? new Set();
  watchers.set(session, watching);
  return new Promise((resolve) => {
    const stop = (): void => {
      cancel();
      watching.delete(look);
      resolve();
    };
    const look = (): void => (check() ? stop() : undefined);
    const cancel = session.host.after(waitMs, stop);
    watching.add(look);
    look();
  });
}

async function rowOf(session: Session, child: Child, offset: number) {
  const { runId, sessionKey, label, taskName } = child.spawn;
  const live = hasEnded(child) ? undefined : await askProgress(session, child);
  const progress = typeof live === "object" && live.state !== "ended" ? live : child.progress;
  const { state, outcome, waitingOn, activity, usage } = progress;
  const row = { runId, sessionKey, label, taskName, state, outcome, waitingOn, activity, usage };
  const announce = hasEnded(child) ? findAnnounce(session, runId) : undefined;
  if (!announce) return row;
  const end = wholeCharacters(announce.result, offset + mcpServerLimits.mcpResultChars);
  const isCut = end < announce.result.length;
  const value = isCut || offset > 0 ? undefined : announce.extras.value;
  return { ...row, result: announce.result.slice(offset, end), value, nextOffset: isCut ? end : undefined };
}

async function wait(session: Session, { runIds, until, offset, waitMs }: Wait): Promise<WaitResult> {
  const listed = (): string[] => listedChildren(session).map(({ spawn }) => spawn.runId);
  const ids = runIds?.length ? [...new Set(runIds)] : listed().slice(0, mcpServerLimits.mcpWaitRuns);
  const unknown = ids.find((runId) => !findChild(session, runId));
  if (unknown !== undefined) throw unknownTask(unknown);
  const children = (): Child[] => ids.flatMap((runId) => findChild(session, runId) ?? []);
  const needed = Math.min(until === "all" ? Infinity : until === "any" ? 1 : until, ids.length);
  const isOver = (): boolean => children().filter(hasEnded).length >= needed;
  await untilTrue(session, isOver, waitMs);
  const status = isOver() ? "ok" : "timeout";
  return { status, runs: await Promise.all(children().map((child) => rowOf(session, child, offset))) };
}

export const waiting: Handlers<Session> = [
  awaitRuns.handle(wait),
  childEnded.handle((session: Session) => {
    for (const look of watchers.get(session) ?? []) session.db.afterCommit(look);
  }),
];
