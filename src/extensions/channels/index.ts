import type { Extension } from "../../extension.ts";
import { addChannel } from "./accounts.ts";
import { agentHook } from "./agent-hook.ts";
import config, { configWith } from "./config.ts";
import { posting } from "./delivery.ts";
import { resolveDestination } from "./destination.ts";
import { gatewayHandlers } from "./discord/gateway.ts";
import { gatewayWaking } from "./discord/wake.ts";
import { gathering } from "./gather.ts";
import { inbound } from "./inbound.ts";
import { linkedFiles, linkOrigins } from "./media/links.ts";
import { keepingFiles } from "./media/promised.ts";
import { messageTool } from "./message-tool.ts";
import { fileRights, outbound, post, reply } from "./outbound.ts";
import { ownerChat } from "./owner.ts";
import { pairing } from "./pairing.ts";
import { liveProgress } from "./progress/board.ts";
import { chatToolPolicies } from "./rooms.ts";
import { channelsRoutes } from "./routes/events.ts";
import { fileRoutes } from "./routes/files.ts";
import { hookRoutes } from "./routes/hooks.ts";
import { pairingRoutes } from "./routes/pairing.ts";
import { whatsappRoutes } from "./routes/whatsapp.ts";
import { threadBinding } from "./threads/binding.ts";
import { boundSession, leaveThread, takeThread, threadOf } from "./threads/bound.ts";
import { childThreadHandlers, threadCommands } from "./threads/commands.ts";
import { forksByDefault, openThread, threadSpawning, whyNoSpawn } from "./threads/spawning.ts";
import { typing } from "./typing.ts";
import { heldPosts } from "./whatsapp/held.ts";
import { resentPosts } from "./whatsapp/resend.ts";
import { whatsappWindows } from "./whatsapp/windows.ts";

const extension: Extension = {
  name: "channels",
  config,
  withChannels(channels) {
    channels.forEach(addChannel);
    return { ...extension, config: configWith(channels) };
  },
  tools: [messageTool],
  commands: threadCommands,
  routes: [channelsRoutes, fileRoutes, hookRoutes, pairingRoutes, whatsappRoutes],
  chat: {
    post,
    reply,
    fileRights,
    resolve: resolveDestination,
    owner: ownerChat,
    toolPolicies: chatToolPolicies,
    threads: { whyNoSpawn, forksByDefault, open: openThread, of: threadOf, bind: takeThread, leave: leaveThread },
  },
  session: [
    inbound,
    gathering,
    outbound,
    posting,
    heldPosts,
    resentPosts,
    keepingFiles,
    linkedFiles,
    typing,
    liveProgress,
    agentHook,
    threadBinding,
    boundSession,
    threadSpawning,
    childThreadHandlers,
  ].flat(),
  tenant: [...pairing, ...posting, ...linkOrigins, ...whatsappWindows, ...gatewayWaking],
  gateway: gatewayHandlers,
};

export default extension;
