import { z } from "zod";
import { type Address, keyOf, TENANT } from "../../../../actor/address.ts";
import { defineCall, type Handlers } from "../../../../actor/handlers.ts";
import { once } from "../../../../actor/receipts.ts";
import { limits } from "../../../../limits/index.ts";
import { Refusal } from "../../../../refusal.ts";
import { listSessions } from "../../../tenant/protocol.ts";
import { assertOpen } from "../../control.ts";
import { mainKey } from "../../keys.ts";
import type { Session } from "../../session.ts";
import { keepReachable } from "../../subagents/parent/control.ts";
import { publishTree } from "../../subagents/parent/publish-tree.ts";
import { defineTool, errorResult, jsonResult, type Tool } from "../tool.ts";
import { ignored, lowered } from "../warnings.ts";
import { currentPeerMessage, sendToPeer } from "./exchange.ts";
import { addToPeer } from "./modes.ts";
import { assertVisible, canSee, targetOf, type Viewer, viewerOf, visibleAgents } from "./visibility.ts";

/** Refuses unless the viewer may write to the session. Tells whether it is one of the viewer's descendants. */
const checkReceiver = defineCall<{ viewer: Viewer }, boolean>("exchange.check");

async function keyByLabel(session: Session, label: string, agentId: string | undefined): Promise<string> {
  const viewer = viewerOf(session);
  await publishTree(session);
  const within = { tree: viewer.key, agentIds: visibleAgents(session.config, viewer) };
  const { data } = await session.ask(TENANT, listSessions, { label, agentId, within, limit: 5 });
  const keys = data.filter((record) => canSee(session.config, viewer, record)).map(({ key }) => key);
  if (keys.length === 1) return keys[0] as string;
  const problem =
    keys.length > 0 ? `is ambiguous. It could be: ${keys.join(", ")}` : "is not that of a session you may see";
  throw new Refusal(400, "invalid_target", `The label ${JSON.stringify(label)} ${problem}.`);
}

function assertAddressable(session: Session, target: Address): void {
  if (target === session.self.address) throw new Refusal(400, "invalid_target", "A session cannot send to itself.");
  const channelKey = /^(.+):thread:[^:]+$/.exec(keyOf(target))?.[1];
  if (channelKey)
    throw new Refusal(
      400,
      "invalid_target",
      `That is a thread, which people read. Send to its channel's session, ${channelKey}.`,
    );
}

export const sendTool: Tool = defineTool({
  name: "sessions_send",
  description: "Send a message to another session, and wait for its reply. With timeoutSeconds 0 it only queues it.",
  parameters: z.object({
    sessionKey: z.string().optional().describe("A session key or id"),
    label: z.string().max(limits.labelChars).optional(),
    agentId: z.string().max(64).optional(),
    message: z.string().max(limits.taskChars),
    timeoutSeconds: z.number().min(0).optional().describe("Default 30"),
    mode: z
      .enum(["followup", "notify", "steer", "resume"])
      .optional()
      .describe(
        "Default followup, a new turn. notify starts none; steer joins its run; resume wakes your yielded sub-agent",
      ),
  }),
  brief: { description: "Message another session.", parameters: ["sessionKey"] },
  rare: true,
  warnings: (args) => [
    ...(args.sessionKey ? ignored(args, ["label", "agentId"], "`sessionKey` names the session") : []),
    ...(args.mode && args.mode !== "followup" && args.timeoutSeconds
      ? ignored(args, ["timeoutSeconds"], "this mode gets no reply")
      : []),
    ...lowered("timeoutSeconds", args.timeoutSeconds, limits.sendWaitMs / 1000),
  ],
  // The message is stored under the call's id, so a second call finds it sent.
  repeatable: true,
  async execute(
    { sessionKey, label, agentId, message, timeoutSeconds = 30, mode = "followup" },
    { session, id, inTurn, signal },
  ) {
    const named = sessionKey ?? (label ? await keyByLabel(session, label, agentId) : agentId && mainKey(agentId));
    if (!named) return errorResult("Name the session with sessionKey, label or agentId.");
    const target = await targetOf(session, named);
    assertAddressable(session, target);
    const isDescendant = await session.ask(target, checkReceiver, { viewer: viewerOf(session) });
    signal.throwIfAborted();
    return once(session, `send/${id}`, () => {
      const { hop = -1, waiters = [] } = (inTurn && currentPeerMessage(session)) || {};
      const { maxPingPongTurns } = session.config.session.agentToAgent;
      if (hop >= maxPingPongTurns)
        return errorResult(`This exchange has had its ${maxPingPongTurns} turns (maxPingPongTurns).`, "forbidden");
      if (!session.exists) session.update({});
      if (mode !== "followup") return addToPeer(session, target, { mode, text: message, callId: id });
      if (isDescendant) keepReachable(session, keyOf(target));
      // A session that waits for this one cannot answer before this one has.
      const waits = timeoutSeconds > 0 && !waiters.includes(keyOf(target));
      const outgoing = {
        text: message,
        hop: hop + 1,
        waiters: waits && inTurn ? [...waiters, session.key] : [],
        callId: waits ? id : undefined,
      };
      const runId = sendToPeer(session, target, outgoing, Math.min(timeoutSeconds * 1000, limits.sendWaitMs));
      return waits ? { waitingOn: "reply" } : jsonResult({ runId, status: "accepted", sessionKey: keyOf(target) });
    });
  },
});

export const sendHandlers: Handlers<Session> = [
  checkReceiver.handle((session: Session, { viewer }) => {
    // An agent's main session may be written to before it has had a message.
    const isNewMain = session.key === mainKey(session.state.agentId) && canSee(session.config, viewer, session.state);
    if (!isNewMain) assertVisible(session, viewer);
    assertOpen(session);
    return session.state.ancestors.includes(viewer.key);
  }),
];
