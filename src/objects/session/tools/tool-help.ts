import { z } from "zod";
import { defineCell } from "../../../actor/db.ts";
import type { ToolCallPart } from "../../../api/entries.ts";
import { limits } from "../../../limits/index.ts";
import type { ToolSpec } from "../../../models/types.ts";
import { excerpt } from "../outputs.ts";
import type { Session } from "../session.ts";
import { forgive } from "../tools/forgive.ts";
import { isObject } from "../tools/json-schema.ts";
import { defineTool, errorResult, jsonResult, type Tool } from "../tools/tool.ts";
import { knownTools, policyOf, specOf } from "./toolbox.ts";

const SUMMARY_CHARS = 100;

const askedCell = defineCell<{ sessionId: string; names: string[] }>("tools.askedFor");

/** The tools that the model has asked about in this conversation. */
export function askedFor({ db, state }: Session): string[] {
  const asked = db.get(askedCell);
  return asked?.sessionId === state.sessionId ? asked.names : [];
}

export function summaryOf(description: string): string {
  return excerpt(description.trim().split(/(?<=\.)\s/, 1)[0] ?? "", SUMMARY_CHARS);
}

export const toolHelpTool: Tool = defineTool({
  name: "tool_help",
  description: "Get tools' full descriptions and parameters. A word that is no tool's name searches.",
  parameters: z.object({ names: z.array(z.string().trim().max(200)).min(1).max(limits.describedTools) }),
  aliases: { name: "names", tool: "names", tools: "names" },
  essential: true,
  repeatable: true,
  async execute({ names }, { session, inTurn, signal }) {
    const policy = policyOf(session);
    const allowed = (await knownTools(session, signal)).filter((tool) => policy(tool).allowed);
    const specs = allowed.map((tool) => specOf(session, tool));
    const tools = specs.filter(({ name }) => names.includes(name));
    const searches = names
      .filter((name) => !tools.some((tool) => tool.name === name))
      .map((search) => search.toLowerCase().split(/[\s*]+/));
    const found = specs
      .filter(({ name, description }) =>
        searches.some((words) => words.every((word) => `${name} ${description}`.toLowerCase().includes(word))),
      )
      .map(({ name, description }) => `${name}: ${summaryOf(description)}`);
    if (tools.length + found.length === 0) return errorResult('No tool of yours matches. The name "*" lists them all.');
    signal.throwIfAborted();
    if (inTurn && tools.length > 0) {
      const asked = new Set([...askedFor(session), ...tools.map(({ name }) => name)]);
      session.db.set(askedCell, {
        sessionId: session.state.sessionId,
        names: [...asked].slice(-limits.describedTools),
      });
    }
    return jsonResult({ tools, ...(searches.length > 0 && { found }) });
  },
});

/** Providers let a model call only declared tools, so this one stands in for those that are only named. */
export const TOOL_CALL: ToolSpec = {
  name: "tool_call",
  description: "Call one of these further tools, which tool_help describes:",
  parameters: {
    type: "object",
    properties: { name: { type: "string" }, arguments: { type: "object", additionalProperties: true } },
    required: ["name"],
  },
};

/** The tool that a call means, and its arguments as JSON. The policy and approvals see this one, not `tool_call`. */
export function meantCall(part: ToolCallPart): Pick<ToolCallPart, "name" | "input"> {
  if (part.name !== TOOL_CALL.name) return part;
  try {
    const call = forgive(JSON.parse(part.input), TOOL_CALL.parameters);
    if (!isObject(call) || typeof call.name !== "string") return part;
    // Models also put the arguments beside the name.
    const { name, arguments: given, ...beside } = call;
    return { name, input: JSON.stringify(isObject(given) || !given ? { ...beside, ...(given as object) } : given) };
  } catch {
    return part;
  }
}
