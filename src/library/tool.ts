import type { z } from "zod";
import { allOf } from "../api/pages.ts";
import { limits } from "../limits/index.ts";
import { guardedFetch } from "../net/fetch.ts";
import type { Session } from "../objects/session/session.ts";
import { ownWorkspace } from "../objects/session/tools/files/workspace.ts";
import { type Tool as CoreTool, jsonResult, type ToolCall, textResult } from "../objects/session/tools/tool.ts";
import { deleteFile, listFiles, readFile, writeFile } from "../objects/workspace/protocol.ts";

/** All that an application's tool is given. `Bindings` is the type of its Worker's `env`. */
export interface ToolContext<Bindings = unknown> {
  /** The tenant's name. */
  tenant: string;
  sessionKey: string;
  /** Absent for a call from outside a run, as by `/tools/invoke`. */
  runId?: string;
  /** The same if the call is made again after a restart, so it can serve as an idempotency key. */
  callId: string;
  /** The end user that the work is for, if there is one. */
  user?: string;
  /** It aborts when the run is stopped or out of time. */
  signal: AbortSignal;
  secrets: Readonly<Record<string, string>>;
  files: WorkspaceFiles;
  /** It refuses private addresses, unless the operator allows the tenant those. */
  fetch: typeof fetch;
  env: Bindings;
}

/** The files that the session's own `read` and `write` see. */
export interface WorkspaceFiles {
  read(path: string): Promise<Uint8Array>;
  readText(path: string): Promise<string>;
  write(path: string, content: string | Uint8Array): Promise<void>;
  delete(path: string): Promise<void>;
  /** The paths of the files in a folder, at any depth. */
  list(folder?: string): Promise<string[]>;
}

export interface Tool<Args = unknown, Bindings = unknown> {
  name: string;
  description: string;
  /** A `z.object`. It is what the model is shown, and it checks the arguments. */
  parameters: z.ZodType<Args>;
  /** Whether a call that a restart cut off may be made again. If not, the model is told that its effect is unknown. */
  repeatable?: boolean;
  /** Gives text, or a JSON value. If it throws, the model gets the error's message. */
  execute(args: Args, context: ToolContext<Bindings>): unknown;
}

/** Checks a tool for `createCovey`. */
export function defineTool<Args, Bindings = unknown>(tool: Tool<Args, Bindings>): Tool<Args, Bindings> {
  const { name, description, parameters, execute } = tool;
  // Two underscores mark the tools of MCP servers.
  if (!/^[A-Za-z][\w-]{0,63}$/.test(name ?? "") || name.includes("__")) {
    throw new Error(
      `${JSON.stringify(name)} cannot name a tool. Use up to 64 letters, digits, - and single _, starting with a letter.`,
    );
  }
  if (!description) throw new Error(`The tool ${name} needs a description.`);
  if (parameters?.def?.type !== "object") throw new Error(`The parameters of the tool ${name} must be a z.object.`);
  if (typeof execute !== "function") throw new Error(`The tool ${name} needs an execute function.`);
  return tool;
}

/** @internal */
export function toCoreTool(tool: Tool): CoreTool {
  const { name, description, parameters, repeatable = false } = defineTool(tool);
  return {
    name,
    description,
    parameters,
    repeatable,
    async execute(args, call) {
      const result = await tool.execute(args, contextOf(call));
      return typeof result === "string" ? textResult(result) : jsonResult(JSON.parse(JSON.stringify(result ?? null)));
    },
  };
}

function contextOf({ session, id, inTurn, signal }: ToolCall & { signal: AbortSignal }): ToolContext {
  const { tenant } = session;
  return {
    tenant: tenant.id,
    sessionKey: session.key,
    runId: inTurn ? session.run?.id : undefined,
    callId: `${session.state.sessionId}/${id}`,
    user: session.user?.id,
    signal,
    // The snapshot is shared with the tenant's other objects.
    secrets: Object.freeze({ ...tenant.secrets }),
    files: filesOf(session, signal),
    fetch: guardedFetch({ allowPrivate: tenant.allowPrivateUrls }),
    env: session.host.env,
  };
}

function filesOf(session: Session, signal: AbortSignal): WorkspaceFiles {
  const workspace = ownWorkspace(session);
  const read = async (path: string): Promise<Uint8Array> => (await session.ask(workspace, readFile, { path })).bytes;
  return {
    read,
    readText: async (path) => new TextDecoder().decode(await read(path)),
    async write(path, content) {
      const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
      session.parts.files?.noteWrite(session);
      await session.ask(workspace, writeFile, { path, bytes, by: session.key }, signal);
    },
    async delete(path) {
      await session.ask(workspace, deleteFile, { path }, signal);
    },
    list: (under) =>
      Array.fromAsync(
        allOf((after) => session.ask(workspace, listFiles, { under, after, limit: limits.pageRows })),
        ({ path }) => path,
      ),
  };
}
