import { z } from "zod";
import { destinationSchema, sameChat } from "../../api/route.ts";
import type { Session } from "../../objects/session/session.ts";
import { defineTool, errorResult, jsonResult, type Tool } from "../../objects/session/tools/tool.ts";
import { ignored } from "../../objects/session/tools/warnings.ts";
import { visibleText } from "../../text/tokens.ts";
import { accountsOf, CHANNEL_NAMES } from "./accounts.ts";
import { resolveDestination } from "./destination.ts";
import { channelsLimits } from "./limits.ts";
import { postToChat } from "./post.ts";
import { threadOf } from "./threads/bound.ts";

const parameters = destinationSchema.extend({
  action: z.literal("send").optional(),
  message: z.string().max(channelsLimits.chatAnswerChars).describe("Markdown"),
  target: destinationSchema.shape.to.describe("The same as `to`"),
});

function hasChannels({ config }: Session): boolean {
  return CHANNEL_NAMES.some((channel) => accountsOf(config, channel).length > 0);
}

export const messageTool: Tool = defineTool({
  name: "message",
  description: "Post to a chat now; by default to the one that this work came from. Do not use it for your reply.",
  brief: { description: "Post to a chat now. Not for your reply.", parameters: ["channel", "to"] },
  parameters,
  warnings: (args) => (args.to && args.to !== args.target ? ignored(args, ["target"], "`to` was given") : []),
  available: hasChannels,
  apply({ message, target, ...named }, { session, inTurn }) {
    const { config, state, run } = session;
    const own = (inTurn ? run?.route : undefined) ?? threadOf(session)?.route ?? state.originRoute ?? state.lastRoute;
    const isConfined = state.role !== "main" && config.channels.defaults?.subagentMessages !== "any";
    const route =
      isConfined && !own ? undefined : resolveDestination(config, { ...named, to: named.to ?? target }, own);
    if (!route || (isConfined && !sameChat(own, route))) {
      const error =
        "A sub-agent may post only to the chat that its work came from (channels.defaults.subagentMessages).";
      return errorResult(error, "forbidden");
    }
    const text = visibleText(message);
    if (!text) return errorResult("The message has nothing that a person could be shown.");
    postToChat(session, route, { text });
    return jsonResult({ status: "accepted", channel: route.channel, to: route.to, threadId: route.threadId });
  },
});
