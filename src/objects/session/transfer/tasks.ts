import { TENANT } from "../../../actor/address.ts";
import type { LineOf } from "../../../api/export.ts";
import { directoryUpdated } from "../../tenant/protocol.ts";
import type { Session } from "../session.ts";
import {
  addChild,
  childAfter,
  findAnnounce,
  findChild,
  saveAnnounce,
  taskOf,
  taskUpdateOf,
} from "../subagents/parent/records.ts";
import type { Child } from "../subagents/protocol.ts";

const CUT_OFF = {
  state: "ended",
  outcome: "unknown",
  lastError: "It was still under way at the export.",
  waitingOn: undefined,
  activity: undefined,
  nextRetryAt: undefined,
} as const;

/** The next of the tasks that the session spawned, with its place. */
export function taskAfter(session: Session, afterId: number): { id: number; line: LineOf<"task"> } | undefined {
  const next = childAfter(session, afterId);
  if (!next) return undefined;
  const task = taskOf(next.child);
  const announce = findAnnounce(session, task.runId);
  const { value, produced } = announce?.extras ?? {};
  return { id: next.id, line: { type: "task", task, result: announce?.result, value, produced } };
}

/** No work moves with an export: a task that had not ended ends as unknown, and nothing is left to deliver. */
export function restoreTask(session: Session, { task, result, value, produced }: LineOf<"task">): void {
  if (findChild(session, task.runId)) return;
  const {
    delivery,
    deliveryError,
    deliveryRetryAt: _,
    value: listedValue,
    ...known
  } = { ...task, user: session.user?.id };
  const ended = task.state === "ended" ? known : { ...known, ...CUT_OFF, endedAt: task.lastProgressAt };
  const shared = { epoch: session.state.epoch, progress: ended };
  const status = delivery === "answered" ? delivery : "dropped";
  const terms = { source: "subagent", mode: "run", cleanup: "keep", extras: {} } as const;
  const child: Child = {
    ...shared,
    ...terms,
    spawn: ended,
    status,
    deliveryError,
    listedValue,
    heardAtMs: task.lastProgressAt,
  };
  // Publishing it as news would also write to the child's session, which may not have been imported yet.
  addChild(session, child, false);
  const storedBytes = session.host.storage.sizeBytes();
  session.send(TENANT, directoryUpdated, { tasks: [taskUpdateOf(child)], usage: [], storedBytes });
  if (result === undefined) return;
  const extras = { value, produced };
  saveAnnounce(session, { ...shared, runId: task.runId, result, silent: false, unreadSteers: 0, extras });
}
