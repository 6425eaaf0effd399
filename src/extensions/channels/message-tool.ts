import { z } from "zod";
import { once } from "../../actor/receipts.ts";
import { destinationSchema, type Route, sameChat } from "../../api/route.ts";
import { limits } from "../../limits/index.ts";
import { keepsToOwnChat } from "../../objects/session/chat.ts";
import type { Session } from "../../objects/session/session.ts";
import { defineTool, errorResult, jsonResult, type Tool, type ToolCall } from "../../objects/session/tools/tool.ts";
import { ignored } from "../../objects/session/tools/warnings.ts";
import { visibleText } from "../../text/tokens.ts";
import { accountsOf, CHANNEL_NAMES } from "./accounts.ts";
import { resolveDestination } from "./destination.ts";
import { channelsLimits } from "./limits.ts";
import { isLink, splitMedia } from "./media/lines.ts";
import { keepFiles, whyNoFiles } from "./media/outgoing.ts";
import { postToChat } from "./post.ts";
import { threadOf } from "./threads/bound.ts";

const path = z.string().max(limits.pathChars);
const parameters = destinationSchema.extend({
  action: z.literal("send").optional(),
  message: z.string().max(channelsLimits.chatAnswerChars).optional().describe("Markdown"),
  target: destinationSchema.shape.to.describe("The same as `to`"),
  media: path.optional().describe("A workspace file to send"),
  attachments: z
    .array(z.object({ media: path }))
    .optional()
    .describe("Several files"),
  sessionKey: z.string().max(limits.sessionKeyChars).optional().describe("The sub-agent that wrote them"),
});
type Args = z.infer<typeof parameters>;

function hasChannels({ config }: Session): boolean {
  return CHANNEL_NAMES.some((channel) => accountsOf(config, channel).length > 0);
}

/** Why the session may post only to its own chat, if that is so. */
function whyConfined(session: Session): string | undefined {
  if (keepsToOwnChat(session)) return "A user's agent may post only to that user's own chat (users.anyChat).";
  if (session.state.role === "main" || session.config.channels.defaults?.subagentMessages === "any") return undefined;
  return "A sub-agent may post only to the chat that its work came from (channels.defaults.subagentMessages).";
}

/** Nothing, if the session may not post there. */
function routeOf({ target, ...named }: Args, { session, inTurn }: ToolCall): Route | undefined {
  const { config, state, run } = session;
  const own = (inTurn ? run?.route : undefined) ?? threadOf(session)?.route ?? state.originRoute ?? state.lastRoute;
  const isConfined = whyConfined(session) !== undefined;
  if (isConfined && !own) return undefined;
  const route = resolveDestination(config, { ...named, to: named.to ?? target }, own);
  return isConfined && !sameChat(own, route) ? undefined : route;
}

function contentOf({ message = "", media, attachments = [] }: Args): { text: string; paths: string[] } {
  const written = splitMedia(visibleText(message));
  const named = [media ?? [], attachments.map((it) => it.media)].flat();
  return {
    text: [written.text, ...named.filter(isLink)].filter(Boolean).join("\n\n"),
    paths: [...new Set([...named.filter((it) => !isLink(it)), ...written.paths])],
  };
}

export const messageTool: Tool = defineTool({
  name: "message",
  description: "Post to a chat now; by default to the one that this work came from. Do not use it for your reply.",
  brief: { description: "Post to a chat now. Not for your reply.", parameters: ["message", "channel", "to", "media"] },
  parameters,
  aliases: { path: "media", filePath: "media", mediaUrl: "media", caption: "message" },
  warnings: (args) => [
    ...(args.to && args.to !== args.target ? ignored(args, ["target"], "`to` was given") : []),
    ...(contentOf(args).paths.length === 0 ? ignored(args, ["sessionKey"], "no file was named") : []),
  ],
  available: hasChannels,
  repeatable: true,
  async execute(args, call) {
    const { session, id, signal } = call;
    const route = routeOf(args, call);
    if (!route) return errorResult(whyConfined(session) as string, "forbidden");
    const { text, paths } = contentOf(args);
    if (!text && paths.length === 0)
      return errorResult("Give `message` or `media`: there is nothing to show a person.");
    const forbidden = paths.length > 0 && whyNoFiles(session);
    if (forbidden) return errorResult(`Files cannot be sent. ${forbidden}`, "forbidden");
    const { files, problems } = await keepFiles(session, route, paths, args.sessionKey);
    if (problems.length > 0) return errorResult(`Nothing was posted. ${problems.join(" ")}`);
    signal.throwIfAborted();
    // A call that a restart cut off is made again.
    once(session, `message/${session.run?.id}/${id}`, () => postToChat(session, route, { text, files }));
    const sent = files.length > 0 ? files.map(({ name }) => name) : undefined;
    return jsonResult({
      status: "accepted",
      channel: route.channel,
      to: route.to,
      threadId: route.threadId,
      files: sent,
    });
  },
});
