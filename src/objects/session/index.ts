import { erasing, loading } from "../../actor/actor.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { checking } from "../../actor/maintenance.ts";
import { tenantResumed } from "../tenant/protocol.ts";
import { attaching } from "./attachments.ts";
import { closing, closingTimer } from "./closing.ts";
import { approveCommand, denyCommand } from "./commands/approve.ts";
import type { Command } from "./commands/command.ts";
import { compactCommand, contextCommand } from "./commands/context.ts";
import { resetCommand, statusCommand, steerCommand, stopCommand, whoamiCommand } from "./commands/session.ts";
import { modelCommand, thinkCommand } from "./commands/settings.ts";
import { subagentsCommand } from "./commands/subagents.ts";
import { toolsCommand } from "./commands/tools.ts";
import { usageCommand } from "./commands/usage.ts";
import { upgradeInbox, waitingItems } from "./inbox.ts";
import { armRunTimer, runTimer } from "./lifecycle.ts";
import { publish, publishTimer } from "./publish.ts";
import { reads } from "./reads.ts";
import { completions } from "./requests/completion.ts";
import { invoking } from "./requests/invoke.ts";
import { saying } from "./requests/say.ts";
import { review } from "./review.ts";
import type { Session } from "./session.ts";
import { steps } from "./steps.ts";
import { archive } from "./subagents/child/archive.ts";
import { leaseHandlers } from "./subagents/child/lease.ts";
import { childHandlers } from "./subagents/child/start.ts";
import { answering } from "./subagents/parent/answering.ts";
import { callbacks } from "./subagents/parent/callbacks.ts";
import { control } from "./subagents/parent/control.ts";
import { handover } from "./subagents/parent/handover.ts";
import { liveness } from "./subagents/parent/liveness.ts";
import { treePublishing } from "./subagents/parent/publish-tree.ts";
import { upgradeChildren } from "./subagents/parent/records.ts";
import { agentsListTool, spawnTool } from "./subagents/parent/spawn-tool.ts";
import { subagentsTool } from "./subagents/parent/subagents-tool.ts";
import { tasks } from "./subagents/parent/tasks.ts";
import { taskWaits } from "./subagents/parent/wait.ts";
import { yielding, yieldTool } from "./subagents/parent/yield.ts";
import { approvals } from "./tools/approvals.ts";
import { applyPatchTool } from "./tools/files/apply-patch.ts";
import { editTool } from "./tools/files/edit.ts";
import { execTool } from "./tools/files/exec.ts";
import { readTool } from "./tools/files/read.ts";
import { workspaceLookup } from "./tools/files/workspace.ts";
import { writeTool } from "./tools/files/write.ts";
import { releaseSoon } from "./tools/held.ts";
import { readMoreTool } from "./tools/read-more.ts";
import { exchange } from "./tools/sessions/exchange.ts";
import { historyHandlers, historyTool } from "./tools/sessions/history.ts";
import { listTool } from "./tools/sessions/list.ts";
import { sendModes } from "./tools/sessions/modes.ts";
import { sendHandlers, sendTool } from "./tools/sessions/send.ts";
import { statusHandlers, statusTool } from "./tools/sessions/status.ts";
import type { Tool } from "./tools/tool.ts";
import { toolHelpTool } from "./tools/tool-help.ts";
import { transferSessionHandlers } from "./transfer/sessions.ts";
import { resumeAfterSuspension, tick } from "./turn/driver.ts";
import { watch } from "./watch.ts";

export const coreTools: readonly Tool[] = [
  ...[readMoreTool, toolHelpTool, readTool, writeTool, editTool, applyPatchTool, execTool],
  ...[spawnTool, yieldTool, subagentsTool, agentsListTool],
  ...[listTool, historyTool, sendTool, statusTool],
];

export const coreCommands: readonly Command[] = [
  statusCommand,
  stopCommand,
  steerCommand,
  resetCommand,
  modelCommand,
  thinkCommand,
  compactCommand,
  contextCommand,
  usageCommand,
  whoamiCommand,
  toolsCommand,
  subagentsCommand,
  approveCommand,
  denyCommand,
];

/** Every message, call, timer and endpoint that the core gives a session. */
export const sessionHandlers: Handlers<Session> = [
  runTimer.handle(tick),
  publishTimer.handle(publish),
  tenantResumed.handle(resumeAfterSuspension),
  ...closing,
  // Requests from the Worker.
  ...[saying, attaching, completions, invoking, reads, watch, steps, review, transferSessionHandlers].flat(),
  // As a parent.
  ...[handover, answering, yielding, taskWaits, control, liveness, callbacks, tasks, treePublishing].flat(),
  // As a child.
  ...[childHandlers, leaseHandlers, archive].flat(),
  // For tools.
  ...[approvals, workspaceLookup, historyHandlers, statusHandlers, sendHandlers, sendModes, exchange].flat(),

  loading.handle((session: Session) => {
    upgradeInbox(session);
    upgradeChildren(session);
    // A run that is stored as running has lost its turn, which its timer will find.
    if (session.run?.phase.state === "running") session.timers.setBy(runTimer, session.host.now());
  }),

  erasing.handle((session: Session) => {
    session.turn?.abort();
    releaseSoon(session);
    for (const socket of session.host.sockets()) socket.close(1001);
  }),

  checking.handle((session: Session, { fix, busy, findings }) => {
    publish(session);
    const { run, state, timers } = session;
    if (run) busy.push(`run ${run.id} is ${run.phase.state}`);
    if (waitingItems(session).length > 0) busy.push("the inbox is not empty");
    if (timers.list().some(({ name }) => name === closingTimer.name)) busy.push("a run is being closed");
    if (run?.phase.state === "running" && timers.dueAtMs(runTimer) === undefined) {
      findings.push({ runId: run.id, problem: "The run has no heartbeat.", fixed: fix });
      if (fix) armRunTimer(session, run);
    }
    if (state.tombstoned && state.abortedLastRun) {
      findings.push({ problem: "The session has a tombstone, and is still marked abortedLastRun.", fixed: fix });
      if (fix) session.update({ abortedLastRun: false });
    }
  }),
];
