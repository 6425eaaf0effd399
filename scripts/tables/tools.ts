import { parametersOf, toolSchemas } from "./tool-schemas.ts";

const FILES = "work-tools.md#workspaces";

/** What each tool does, and where that is described, if not under its name on the same page. */
const TOOLS: Record<string, [does: string, link?: string]> = {
  sessions_spawn: ["Starts a sub-agent"],
  sessions_yield: ["Ends the turn, to be woken with results"],
  subagents: ["Lists, steers or kills the caller's children"],
  workflow: ["Runs many sub-agents from a script", "workflows.md#the-tool"],
  agents_wait: ["Waits for collector children", "workflows.md#swarms-own-tools"],
  structured_output: ["Gives a collector child's typed result", "workflows.md#swarms-own-tools"],
  agents_list: ["Lists the agents that the caller may spawn"],
  sessions_list: ["Lists sessions"],
  sessions_history: ["Reads a session's latest messages"],
  sessions_search: ["Finds messages in conversations", "memory.md#conversations"],
  sessions_send: ["Messages another session"],
  session_status: ["Shows a session's state, and sets its model"],
  read_more: ["Reads on in a result that was cut"],
  tool_help: ["Describes tools in full, or searches them"],
  message: ["Posts to a chat", "channels.md#the-message-tool"],
  cron: ["Manages scheduled jobs", "cron.md#the-tool"],
  memory_search: ["Searches the agent's notes", "memory.md#notes"],
  memory_get: ["Reads lines of a note", "memory.md#notes"],
  read: ["Reads a file or lists a folder", FILES],
  write: ["Writes a file", FILES],
  edit: ["Replaces pieces of a file", FILES],
  apply_patch: ["Changes several files at once", FILES],
  exec: ["Runs a script in a simulated shell", "work-tools.md#the-shell"],
  process: ["Follows a command in the background", "runners.md#background-commands"],
  web_search: ["Searches the web", "work-tools.md#the-web"],
  web_fetch: ["Reads a page or a PDF", "work-tools.md#the-web"],
  browser: ["Drives a browser", "work-tools.md#the-browser"],
};

export default function toolsTable(): string[][] {
  const missing = toolSchemas.keys().find((tool) => !TOOLS[tool]);
  if (missing) throw new Error(`The tool ${missing} has no description.`);
  const rows = Object.entries(TOOLS).map(([tool, [does, link = `#${tool}`]]) => {
    const parameters = parametersOf(tool).toSorted((a, b) => Number(b.isRequired) - Number(a.isRequired));
    const names = parameters.map(({ name, isRequired }) => (isRequired ? `**\`${name}\`**` : `\`${name}\``));
    return [`[\`${tool}\`](${link})`, `${does}.`, names.join(", ")];
  });
  return [["Tool", "Does", "Parameters"], ...rows];
}
