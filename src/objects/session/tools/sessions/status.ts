import { z } from "zod";
import { defineCall, defineMessage, type Handlers } from "../../../../actor/handlers.ts";
import { NO_USAGE, type Usage } from "../../../../api/entries.ts";
import { resolveModel } from "../../../../models/catalog.ts";
import { Refusal } from "../../../../refusal.ts";
import { waitingItems } from "../../inbox.ts";
import { sessionModels, sessionThinking } from "../../models.ts";
import type { Session } from "../../session.ts";
import { formatUsage, STATUS } from "../../subagents/parent/event.ts";
import { countIn } from "../../subagents/parent/records.ts";
import { newestFirst } from "../../transcript.ts";
import { defineTool, type Tool, textResult } from "../tool.ts";
import { assertVisible, targetOf, type Viewer, viewerOf } from "./visibility.ts";

const readStatus = defineCall<{ viewer: Viewer }, { sessionKey: string; model: string; statusText: string }>(
  "session.status",
);
const overrideModel = defineMessage<{ model?: string }>("session.overrideModel");
const SCANNED_ENTRIES = 100;

function latestUsage(session: Session): Usage {
  for (const entry of newestFirst(session).take(SCANNED_ENTRIES))
    if (entry.role === "assistant" && entry.usage) return entry.usage;
  return NO_USAGE;
}

function stateOf({ run, state }: Session): string {
  if (!run) return state.archivedAtMs ? "archived" : state.tombstoned ? "idle, its last run was given up" : "idle";
  const { phase } = run;
  return `${phase.state}${phase.state === "waiting" ? ` on ${phase.on}` : ""}${state.abortedLastRun ? ", resumed after a restart" : ""}`;
}

export function statusText(session: Session): string {
  const { state, run, lastRun } = session;
  const model = sessionModels(session)[0] as string;
  const latest = latestUsage(session);
  const usage = state.usage.input > 0 ? state.usage : latest;
  const task = run?.task
    ? `${run.id}, ${run.phase.state}`
    : lastRun?.task && `${lastRun.id}, ${STATUS[lastRun.outcome]}`;
  return [
    `Session: ${state.key} (${state.sessionId})`,
    `Agent: ${state.agentId}${state.sandboxed ? ", sandboxed" : ""}`,
    `Model: ${model}${state.modelOverride ? " (override)" : ""}, thinking ${sessionThinking(session) ?? "default"}`,
    `State: ${stateOf(session)}; ${waitingItems(session).length} waiting in the inbox; ${countIn(session, "active")} active sub-agents`,
    `Usage: ${formatUsage(usage)} • cache read ${usage.cacheRead} / write ${usage.cacheWrite}`,
    `Context: ${state.contextTokens || latest.input} of ${resolveModel(session.tenant, model)?.contextWindow ?? "unknown"} tokens`,
    ...(task ? [`Task: ${task}`] : []),
    `Time: ${new Date(session.host.now()).toUTCString()}`,
  ].join("\n");
}

export const statusTool: Tool = defineTool({
  name: "session_status",
  description: "Show a session's usage, model and state, and the time now.",
  parameters: z.object({
    sessionKey: z.string().optional().describe("A session key or id; default current"),
    model: z.string().max(200).optional().describe('Sets its model; "default" clears that'),
  }),
  brief: { description: "Show your usage and model." },
  rare: true,
  repeatable: true,
  async execute({ sessionKey = "current", model }, { session }) {
    const target = await targetOf(session, sessionKey);
    const read = (): Promise<{ statusText: string }> => session.ask(target, readStatus, { viewer: viewerOf(session) });
    let status = await read();
    if (model !== undefined) {
      const known = resolveModel(session.tenant, model)?.ref;
      if (!known && model !== "default") throw new Refusal(400, "unknown_model", `There is no model "${model}".`);
      const change = { model: model === "default" ? undefined : known };
      if (target === session.self.address) session.update({ modelOverride: change.model });
      else session.send(target, overrideModel, change);
      await session.sender.drained(target);
      status = await read();
    }
    return { ...textResult(status.statusText), details: { status: "ok", ...status } };
  },
});

export const statusHandlers: Handlers<Session> = [
  readStatus.handle((session: Session, { viewer }) => {
    assertVisible(session, viewer);
    return { sessionKey: session.key, model: sessionModels(session)[0] as string, statusText: statusText(session) };
  }),
  overrideModel.handle((session: Session, { model }) => session.update({ modelOverride: model })),
];
