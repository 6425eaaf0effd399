import { sessionAddress } from "../../../../actor/address.ts";
import { textOf } from "../../../../api/entries.ts";
import { hideSecrets } from "../../../../config/secrets.ts";
import { limits } from "../../../../limits/index.ts";
import { cutWithMark } from "../../../../text/cut.ts";
import { visibleText } from "../../../../text/tokens.ts";
import { readOutput } from "../../outputs.ts";
import { taskProgress } from "../../publish.ts";
import type { Session } from "../../session.ts";
import type { EndedRun } from "../../state.ts";
import { readEntry } from "../../transcript.ts";
import { closeBudget } from "../budget.ts";
import type { Announce } from "../protocol.ts";
import { announced } from "../protocol.ts";
import { typedResultOf } from "../typed-results.ts";
import { releaseUnconfirmed } from "./archive.ts";
import { originCell } from "./start.ts";

function account({ toolCounts = {} }: EndedRun): string {
  const calls = Object.entries(toolCounts).map(([name, count]) => `${name} ×${count}`);
  return calls.length > 0
    ? `It had written no answer yet. Tool calls so far: ${calls.join(", ")}.`
    : "It had written no answer yet.";
}

/**
 * Restores a text that was cut. Its `read_more` note names an output of this session, which the requester cannot read.
 */
function uncut(session: Session, text: string): string {
  const id = /call read_more with \{"id":(\d+),"offset":\d+\}\.\]$/.exec(text)?.[1];
  return (id && readOutput(session, Number(id))) || text;
}

/** What a run hands over. It costs no model call, and the outcome alone decides its kind. */
export function resultOf(session: Session, run: EndedRun): { result: string; silent: boolean; isAnswer?: boolean } {
  const textAt = (seq: number | undefined): string => textOf(readEntry(session, seq) ?? { parts: [] });
  const said = textAt(run.lastTextSeq);
  const visible = visibleText(said);
  // A reply with no visible text consists only of control tokens, such as NO_REPLY.
  if (run.outcome === "success" && said && !visible) return { result: "", silent: true };
  let result = run.error ?? "";
  if (run.outcome === "success")
    result = visible || visibleText(uncut(session, textAt(run.lastToolSeq))) || "(no output)";
  else if (run.outcome === "timeout" || run.partial)
    result += `\n${visible ? `Partial work:\n${visible}` : account(run)}`;
  const isAnswer = run.outcome === "success" && visible !== "";
  return { result: cutWithMark(hideSecrets(result, session.tenant), limits.wholeResultChars), silent: false, isAnswer };
}

/** Sends a task's result to its requester. The run has ended, and what it opened is closed. */
export function announce(session: Session, run: EndedRun): void {
  if (!run.task) return;
  const { result, silent, isAnswer } = resultOf(session, run);
  const typed = typedResultOf(session, run);
  const thread = session.chat?.threads.of(session);
  const body: Announce = {
    runId: run.id,
    epoch: session.db.get(originCell)?.epoch ?? 0,
    progress: taskProgress(run),
    result: typed ? JSON.stringify(typed.value) : result,
    // A value such as `{"action":"NO_REPLY"}` is data.
    silent: silent && !typed,
    unreadSteers: run.unreadSteers,
    route: thread?.route,
    extras: {
      ...typed,
      // Any other result may be a tool's output, such as a web page.
      fileRights: isAnswer ? session.chat?.fileRights(session, result) : undefined,
      produced: session.parts.files?.takeProduced(session, run),
      spent: closeBudget(session),
      postedInThread: thread && run.outcome === "success",
    },
  };
  if (thread?.forOneRun) session.chat?.threads.leave(session);
  const sent = { ...body, result: session.runtime?.resultOf?.(session, run, body) ?? body.result };
  const timeoutMs = Math.min(session.config.agents.defaults.subagents.announceTimeoutMs, 2 ** 31 - 1);
  session.send(sessionAddress(run.task.spawn.requesterSessionKey), announced, sent, Math.ceil(timeoutMs));
  if (session.db.get(originCell)?.isDoneOnArrival) releaseUnconfirmed(session);
}
