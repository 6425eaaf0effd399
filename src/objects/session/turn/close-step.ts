import type { AssistantMessage, Entry } from "../../../api/entries.ts";
import { limits } from "../../../limits/index.ts";
import { endRun } from "../lifecycle.ts";
import type { Session } from "../session.ts";
import type { Run } from "../state.ts";
import { markAnswered } from "../subagents/parent/answering.ts";
import { readEntries } from "../transcript.ts";
import { takeYield } from "./silence.ts";

/** A loop that alternates between this many steps is still noticed. */
const REMEMBERED_STEPS = 4;

/** FNV-1a of what the step asked and was told. */
function digest(entries: Entry[]): number {
  let hash = 0x811c9dc5;
  for (const { parts, role } of entries) {
    for (const part of parts) {
      const isResult = role === "tool" && part.type !== "toolCall";
      const text =
        part.type === "toolCall" ? part.name + part.input : !isResult ? "" : "text" in part ? part.text : part.base64;
      for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
    }
  }
  return hash;
}

/** Every tool call of the step has its result, or is for the client to make. */
export function closeStep(session: Session): void {
  const { open, yielding, repeats = { digests: [], count: 0 } } = session.run as Run;
  const entries = readEntries(session, open?.seq ?? 0, session.state.lastSeq);
  const step = digest(entries);
  const count = repeats.digests.includes(step) ? repeats.count + 1 : 0;
  const digests = [step, ...repeats.digests].slice(0, REMEMBERED_STEPS);
  const run = session.updateRun({ open: undefined, yielding: undefined, repeats: { digests, count } });
  if (run.extras.handed) {
    markAnswered(session, run);
    endRun(session, { outcome: "success" });
  } else if (count >= limits.repeatedSteps) {
    endRun(session, {
      outcome: "error",
      error: `No progress: ${count} steps in a row repeated earlier tool calls and got the same results.`,
    });
  } else if (yielding) {
    takeYield(session, entries[0] as AssistantMessage);
  }
}
