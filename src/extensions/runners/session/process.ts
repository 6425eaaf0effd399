import { z } from "zod";
import { runnerOf } from "../../../config/runners.ts";
import { limits } from "../../../limits/index.ts";
import type { Session } from "../../../objects/session/session.ts";
import { defineTool, errorResult, jsonResult, type ToolResult } from "../../../objects/session/tools/tool.ts";
import { runnerLimits } from "../limits.ts";
import { bytesOfKey } from "./keys.ts";
import { changeProcess, findProcess, forgetProcess, processesOf, stopProcess, waitFor } from "./processes.ts";
import { progressResult, statusOf } from "./results.ts";

/** Time enough for a program to answer its input in the same call. */
const REPLY_MS = 200;

const input = z.string().max(limits.execScriptChars).optional();
const parameters = z.object({
  action: z.enum(["list", "poll", "log", "write", "send-keys", "submit", "paste", "kill", "clear", "remove"]),
  sessionId: z.string().max(100).optional().describe("From exec. Every action but list needs it."),
  timeout: z.number().min(0).optional().describe("poll: wait up to this many milliseconds for the end."),
  offset: z.int().min(0).optional().describe("log: the first line, from 0."),
  limit: z.int().min(1).optional().describe("log: the number of lines."),
  data: input.describe("write: text for its input."),
  eof: z.boolean().optional().describe("write: then close its input."),
  keys: z.array(z.string().max(100)).max(1000).optional().describe("send-keys: such as Enter, Up or C-c."),
  text: input.describe("paste: the text."),
});

export function waitMsOf(wanted: number): number {
  return Math.min(wanted, runnerLimits.runnerCommandSeconds * 1000);
}

function inputOf({ action, data = "", keys = [], text = "" }: z.infer<typeof parameters>): string {
  if (action === "send-keys") return keys.map(bytesOfKey).join("");
  return action === "submit" ? `${data}\n` : action === "paste" ? text : data;
}

function list(session: Session): ToolResult {
  const sessions = processesOf(session)
    .filter(({ isListed }) => isListed)
    .map(({ id, title, startedAtMs, ending }) => ({
      sessionId: id,
      status: statusOf(ending),
      command: title,
      exitCode: ending?.exitCode,
      runtimeMs: (ending?.atMs ?? session.host.now()) - startedAtMs,
    }));
  return jsonResult({ status: "completed", sessions });
}

export const processTool = defineTool({
  name: "process",
  description:
    "Follow a background command of exec. poll gives its new output and its exit code, log its earlier output too. " +
    "To wait for it, poll once with a long timeout.",
  parameters,
  brief: {
    description: "Follow a background command. To wait for it, poll with a long timeout in ms.",
    parameters: ["sessionId", "timeout"],
  },
  available: ({ config, state }) => runnerOf(config, state.agentId) !== undefined,
  apply(args, call) {
    const { session } = call;
    const { action, sessionId = "", timeout = 0, offset, limit, eof } = args;
    if (action === "list") return list(session);
    const known = findProcess(session, sessionId);
    if (!known?.isListed) return errorResult(`This session has no command "${sessionId}". The action list shows them.`);
    const { id, ending } = known;
    switch (action) {
      case "poll":
        return ending ? progressResult(session, known) : waitFor(call, known, { waitMs: waitMsOf(timeout) });
      case "log":
        return ending
          ? progressResult(session, known, { offset, limit })
          : waitFor(call, known, { waitMs: 0 }, { offset, limit });
      case "kill":
      case "remove":
      case "clear":
        if (!ending && action === "clear") return errorResult(`${id} is still running. Use kill first.`);
        if (!ending) {
          stopProcess(session, known);
          if (action === "remove") changeProcess(session, id, { isRemoved: true });
          return waitFor(call, known);
        }
        if (action === "kill") return progressResult(session, known);
        forgetProcess(session, id);
        return jsonResult({ status: "completed", removed: id });
      default: {
        if (ending || !known.takesInput) return errorResult(`${id} ${ending ? "has ended" : "takes no input"}.`);
        const typed = inputOf(args);
        if (!typed && !eof)
          return errorResult("There is nothing to send: give data to write, keys to send-keys or text to paste.");
        if (eof) changeProcess(session, id, { takesInput: false });
        return waitFor(call, known, { waitMs: REPLY_MS, input: typed, eof });
      }
    }
  },
});
