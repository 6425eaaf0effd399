import type { Extension } from "../../extension.ts";
import config from "./config.ts";
import { sessionsSearchTool, transcriptHandlers } from "./conversations.ts";
import { flushHandlers } from "./notes/flush.ts";
import { memoryGetTool, memorySearchTool } from "./notes/tools.ts";
import { notesHandlers } from "./notes/workspace.ts";

const extension: Extension = {
  name: "memory",
  config,
  tools: [memorySearchTool, memoryGetTool, sessionsSearchTool],
  session: [...transcriptHandlers, ...flushHandlers],
  workspace: notesHandlers,
};

export default extension;
