import { erasing } from "../../actor/actor.ts";
import { defineTimer, type Handlers } from "../../actor/handlers.ts";
import { once } from "../../actor/receipts.ts";
import { fileIdsIn } from "../../api/attachments.ts";
import { limits } from "../../limits/index.ts";
import { childEnded, otherSessionErased, phaseChanged, runBegan, runEnded } from "../../objects/session/hooks.ts";
import type { Runtime } from "../../objects/session/runtime.ts";
import type { Session } from "../../objects/session/session.ts";
import { Refusal } from "../../refusal.ts";
import { forgetEarlierLeaf, takeAgentResult } from "./agents.ts";
import { resultsPage } from "./batch.ts";
import { isPausedTooEarly, proceed, runTurn } from "./drive.ts";
import { eraseResults } from "./journal.ts";
import { NO_PROGRESS } from "./progress.ts";
import { postEvent, readOrder, readResults, readReusable } from "./protocol.ts";
import { reusablePage } from "./reuse.ts";
import { unload } from "./script/run.ts";
import { flowOf, isWorkflow, orderOf, programOf, storeOrder } from "./state.ts";
import { collectorParameters } from "./swarm/collectors.ts";
import { takeToolResult } from "./tool-calls.ts";
import { exportRecord, importRecord } from "./transfer.ts";
import { endDueWaits, takeEvent, waitTimer } from "./waits.ts";

const proceedTimer = defineTimer("workflow.proceed");

export const workflowRuntime: Runtime = {
  name: "workflow",
  spawnParameters: collectorParameters,
  owns: (session) => session.state.actsFor !== undefined,
  runTurn,
  toolEnded: takeToolResult,
  exportRecord,
  importRecord,
  resultOf(session, { id, outcome, error, extras, progress = NO_PROGRESS }, { result }) {
    if (outcome === "success") return typeof extras.typed?.value === "string" ? extras.typed.value : result;
    const canMend = outcome !== "killed" && progress.succeeded > 0 && !orderOf(session).byKey;
    const advice = `\nThe results of ${progress.succeeded} agents are kept. To use them, call workflow with rerun "${id}".`;
    return `${error}${canMend ? advice : ""}`;
  },
};

function assertIsWorkflow(session: Session): void {
  if (!isWorkflow(session))
    throw new Refusal(
      404,
      "unknown_task",
      "Its journal is not here: it has expired, or the workflow has not begun yet.",
    );
}

/** Its agents may not start for days, and a rerun needs the same files. Meanwhile they must not expire. */
function keepFilesIn(session: Session, input: unknown): void {
  const ids = fileIdsIn(JSON.stringify(input));
  for (let at = 0; at < ids.length; at += limits.pageRows)
    session.parts.files?.keep(session, ids.slice(at, at + limits.pageRows));
}

export const workflowHandlers: Handlers<Session> = [
  runBegan.handle((session: Session, { extras: { workflow, ...extras } }) => {
    if (!workflow) return;
    storeOrder(session, workflow.order, workflow.program);
    keepFilesIn(session, [workflow.program, workflow.order.defaults]);
    session.updateRun({ extras, progress: NO_PROGRESS });
  }),

  childEnded.handle((session: Session, { child, announce }) => {
    if (!child.extras.ticket) return;
    if (child.extras.ticket.isLeaf) forgetEarlierLeaf(session, child.spawn.sessionKey);
    takeAgentResult(session, child.extras.ticket, announce);
    proceed(session);
  }),

  waitTimer.handle((session: Session) => {
    endDueWaits(session);
    proceed(session);
  }),

  phaseChanged.handle((session: Session, { run }) => {
    if (run.progress && isPausedTooEarly(session)) session.timers.set(proceedTimer, session.host.now());
  }),
  proceedTimer.handle(proceed),

  runEnded.handle((session: Session, run) => {
    if (!run.progress) return;
    session.timers.clear(waitTimer);
    session.timers.clear(proceedTimer);
    session.db.afterCommit(() => unload(session));
  }),
  erasing.handle(unload),
  otherSessionErased.handle((session: Session, { runIds }) => {
    if (runIds.length > 0 && isWorkflow(session)) eraseResults(session, runIds);
  }),

  postEvent.handle((session: Session, { name, body, key }) =>
    once(session, key && `event/${name}/${key}`, () => {
      assertIsWorkflow(session);
      if (!session.run?.task) throw new Refusal(409, "ended", "The workflow has ended, and takes no more events.");
      if (orderOf(session).isBatch) throw new Refusal(400, "invalid_request", "A batch takes no events.");
      takeEvent(session, name, body);
      keepFilesIn(session, [body]);
      proceed(session);
    }),
  ),

  readOrder.handle((session: Session) => {
    assertIsWorkflow(session);
    if (session.run?.task)
      throw new Refusal(409, "not_ended", "It is still under way. Wait for its end, or cancel it.");
    const { byKey, overHttp, terms, defaults } = orderOf(session);
    return { order: { byKey, overHttp, terms, defaults }, program: programOf(session) };
  }),

  readReusable.handle((session: Session, { after }) => {
    assertIsWorkflow(session);
    return { ...reusablePage(session, after), seed: flowOf(session).seed };
  }),

  readResults.handle((session: Session, { from }) => {
    assertIsWorkflow(session);
    if (!orderOf(session).isBatch)
      throw new Refusal(400, "invalid_request", "It is a script, whose result is its task's value.");
    return resultsPage(session, from);
  }),
];
