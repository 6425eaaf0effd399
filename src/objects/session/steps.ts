import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { Entry } from "../../api/entries.ts";
import type { Step, StepPage } from "../../api/tree.ts";
import { lastEnding } from "./lifecycle.ts";
import { assertExists } from "./reads.ts";
import type { Session } from "./session.ts";
import { readPage } from "./transcript.ts";

/** The times of a session's model and tool calls, without their text. A page may be short of `limit`, or empty. */
export const readSteps = defineCall<{ after: number; limit: number }, StepPage>("session.steps");

function stepOf(entry: Entry): Step[] {
  const { seq, runId, atMs: endedAt } = entry;
  if (entry.role === "user") return [];
  const span = { seq, runId, startedAt: entry.startedAtMs ?? endedAt, endedAt };
  if (entry.role === "tool") return [{ ...span, kind: "tool", name: entry.name, isError: entry.isError }];
  // A reply without usage was not made here: a client supplied it, or a fork copied it.
  return entry.model && entry.usage ? [{ ...span, kind: "model", name: entry.model, usage: entry.usage }] : [];
}

export const steps: Handlers<Session> = [
  readSteps.handle((session: Session, { after, limit }) => {
    assertExists(session);
    const { firstSeq, lastSeq } = session.state;
    const fromSeq = Math.max(after + 1, firstSeq);
    const entries = readPage(session, fromSeq, Math.min(lastSeq, fromSeq + limit - 1));
    const seq = entries.at(-1)?.seq ?? lastSeq;
    return {
      data: entries.flatMap(stepOf),
      next: seq < lastSeq ? String(seq) : null,
      stateSince: session.run?.phaseSinceMs,
      lastRun: lastEnding(session),
    };
  }),
];
