import { type Cell, defineCell } from "../../actor/db.ts";
import { defineTimer, type Handlers } from "../../actor/handlers.ts";
import { withTimeout } from "../../actor/time.ts";
import { limits } from "../../limits/index.ts";
import { messageOf } from "../../refusal.ts";
import type { Session } from "./session.ts";
import type { EndedRun } from "./state.ts";
import { announce } from "./subagents/child/announce.ts";
import { holdsAny, releaseAll } from "./tools/held.ts";

export const closingTimer = defineTimer("run.closing");
const closingCell = (runId: string): Cell<EndedRun> => defineCell(`run.closing/${runId}`);

/** A conversation keeps its connections from one message to the next. A task, or a run that did not end well, does not. */
function closersOf(session: Session, run: EndedRun): (() => Promise<void>)[] {
  const close = session.runtime?.close;
  const collect = run.task && session.parts.files?.collector(session, run);
  return [
    ...(collect ? [collect] : []),
    ...(holdsAny(session) && (run.task || run.outcome !== "success") ? [() => releaseAll(session)] : []),
    ...(run.task && close ? [() => close(session)] : []),
  ];
}

/** Closes what the run opened, such as browser tabs, and only then lets its result go out. */
export function closeRun(session: Session, run: EndedRun): void {
  if (closersOf(session, run).length > 0) {
    session.db.set(closingCell(run.id), run);
    session.timers.set(closingTimer, session.host.now(), run.id);
  } else {
    announce(session, run);
  }
}

async function close(session: Session, run: EndedRun): Promise<void> {
  const results = await Promise.allSettled(
    closersOf(session, run).map((closer) => withTimeout(session.host, limits.closingMs, closer)),
  );
  for (const result of results) {
    if (result.status === "rejected")
      session.log("warn", "run.not_closed", { runId: run.id, error: messageOf(result.reason) });
  }
  session.db.transact(() => {
    if (!session.db.get(closingCell(run.id))) return;
    session.db.set(closingCell(run.id), undefined);
    session.timers.clear(closingTimer, run.id);
    announce(session, run);
  });
}

export const closing: Handlers<Session> = [
  closingTimer.handle((session: Session, runId) => {
    const run = session.db.get(closingCell(runId));
    if (!run) return;
    session.timers.set(closingTimer, session.host.now() + 2 * limits.closingMs, runId);
    session.db.afterCommit(() => void session.background(() => close(session, run)));
  }),
];
