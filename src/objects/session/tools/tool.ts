import type { z } from "zod";
import type { Caller } from "../../../api/audit.ts";
import type { ContentPart } from "../../../api/entries.ts";
import type { Session } from "../session.ts";

export interface ToolResult {
  parts: ContentPart[];
  isError: boolean;
  /** The JSON behind the text, for `/tools/invoke`. */
  details?: unknown;
}

/** The call has no result yet. The turn stops, at no cost, until `finishToolCall` is given one. */
export interface Suspension {
  waitingOn: string;
}

export interface ToolCall {
  session: Session;
  /** Unique in the session, and the same if the call is made again after a restart. */
  id: string;
  /** False for a call from outside a turn: `/tools/invoke`, MCP or a command. */
  inTurn: boolean;
  /** Outside a turn, the holder of the key that invoked it. */
  by?: Caller;
}

interface ToolBase<Args> {
  name: string;
  description: string | ((session: Session) => string);
  /** It checks the arguments, from which `null` and `""` have been removed, and is what the model is shown. */
  parameters: z.ZodType<Args>;
  /** What the model is shown instead, where that depends on the session or is not ours. `inFull` once it has asked. */
  schema?(session: Session, inFull: boolean): Record<string, unknown>;
  /** The JSON Schema by which arguments are forgiven and unknown ones are found, where `parameters` takes anything. */
  accepted?(): Record<string, unknown>;
  /** For a large or rare tool: a sentence and the main parameters, which a model is shown until it asks for more. */
  brief?: { description: string; parameters?: readonly string[] };
  /** The only parameters that a model with a small context is shown, since it would fill in all the others. */
  mainParameters?: readonly string[];
  /** Where there is no room to declare every tool, this one gives way to those of MCP servers. */
  rare?: boolean;
  /** An application's tool: it is declared as it was written, outside the room that the others share. */
  fromApp?: boolean;
  /** The MCP server that the tool comes from. */
  server?: string;
  /** Other names that models use for parameters, each with the name that it stands for. */
  aliases?: Record<string, string>;
  /** Says which of the given parameters will have no effect in this call. */
  warnings?(args: Args, session: Session): string[];
  /** Parameters for which `""` is a value, such as a file's content. With `"all"`, nothing is removed. */
  verbatim?: readonly string[] | "all";
  /** Whether the tool exists for this session, before any policy. */
  available?(session: Session): boolean;
  /** Whether a model is told of it. It can be called all the same, as through `/tools/invoke`. */
  offered?(session: Session): boolean;
  /** Exempt from the policy, since it shows only what the session has been given already. */
  essential?: boolean;
}

/** Changes only its own session, so it runs in the transaction that stores its result: exactly once. */
interface LocalTool<Args> extends ToolBase<Args> {
  apply(args: Args, call: ToolCall): ToolResult | Suspension;
}

/** Reaches outside its session. It must stop when `signal` aborts. */
export interface RemoteTool<Args> extends ToolBase<Args> {
  /** Whether a call that a restart cut off may be made again. If not, the model is told that its effect is unknown. */
  repeatable: boolean | ((args: Args) => boolean);
  /** Whether it may run beside the neighbouring calls of its step. Otherwise calls run in order. */
  parallel?: boolean;
  execute(args: Args, call: ToolCall & { signal: AbortSignal }): Promise<ToolResult | Suspension>;
}

/** A tool that throws gives the model the error's message. Long results are cut for it, and kept for `read_more`. */
export type Tool<Args = unknown> = LocalTool<Args> | RemoteTool<Args>;

export function defineTool<Args>(tool: Tool<Args>): Tool {
  return tool as Tool;
}

/** Finds tools before each step, as on an MCP server. It caches, and gives `undefined` if it has nothing to ask. */
export type ToolSource = (session: Session, signal: AbortSignal) => Promise<readonly Tool[]> | undefined;

export function textResult(text: string, isError = false): ToolResult {
  return { parts: [{ type: "text", text }], isError };
}

export function jsonResult(details: unknown, isError = false): ToolResult {
  return { ...textResult(JSON.stringify(details), isError), details };
}

export function errorResult(error: string, status: "error" | "forbidden" = "error"): ToolResult {
  return jsonResult({ status, error }, true);
}
