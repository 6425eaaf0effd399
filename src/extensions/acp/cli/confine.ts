import { realpathSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { isFolder, withHome } from "../../../cli/programs/config.ts";
import { isTable, type Table } from "../../../config/document.ts";

/** The requests in which a client says where a harness works, and which further programs it starts. */
const OPENS_SESSION = ["session/new", "session/load", "session/resume", "session/fork"];

/**
 * Keeps a session to what the bridge's config names: its folder is `root` or below, and it gets no MCP server, since
 * the entry of one is a command to run. It throws for any other folder.
 */
export function confined(message: Table, root: string): Table {
  if (!OPENS_SESSION.includes(String(message.method))) return message;
  const params = isTable(message.params) ? message.params : {};
  const asked = String(params.cwd ?? ".");
  const path = resolve(root, withHome(asked));
  const cwd = isFolder(path) ? realpathSync(path) : undefined;
  if (!cwd || relative(root, cwd).split(sep)[0] === "..") {
    throw new Error(`${asked} is not a folder in ${root}, to which the bridge's config keeps this harness.`);
  }
  return { ...message, params: { sessionId: params.sessionId, cwd, mcpServers: [] } };
}
