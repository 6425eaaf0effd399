import { type ToolCallPart, textOf } from "../../api/entries.ts";
import { hideSecrets } from "../../config/secrets.ts";
import { limits } from "../../limits/index.ts";
import type { OpenCall } from "../../objects/session/open-calls.ts";
import type { Session } from "../../objects/session/session.ts";
import type { ToolResult } from "../../objects/session/tools/tool.ts";
import { append } from "../../objects/session/transcript.ts";
import { whyGatewayDenies } from "./bounds.ts";
import { record, recordError } from "./journal.ts";
import { type QueuedCall, readCall, takeCall } from "./queue.ts";

// A script's tool calls become a step in its session's transcript, as a model's do. So the core applies policy and
// approvals to them, and knows what to do with one that a crash cut off.

const NOT_FOR_SCRIPTS: Record<string, string> = {
  workflow: "A script cannot start another workflow. Call a function.",
  sessions_yield: "A script cannot yield. Await what it needs.",
  tool_call: "Call the tool by its own name.",
};

function whyRefused(session: Session, { tool = "", args }: QueuedCall): string | undefined {
  if (tool === "sessions_spawn" && args.collect !== true)
    return "In a script, sessions_spawn needs collect: true. agents.run is simpler.";
  return Object.hasOwn(NOT_FOR_SCRIPTS, tool) ? NOT_FOR_SCRIPTS[tool] : whyGatewayDenies(session, tool);
}

/** Opens a step with the next tool calls of the queue, if there are any. */
export function openToolStep(session: Session): void {
  const parts: ToolCallPart[] = [];
  // A step is one entry of the transcript, which is read whole.
  for (let count = 0, chars = 0; count < limits.toolCallsPerStep && chars < limits.pageOfRowsChars; count++) {
    const call = takeCall(session, "tools");
    if (!call) break;
    const refusal = whyRefused(session, call);
    const input = JSON.stringify(call.args);
    if (refusal) recordError(session, call, "ToolError", refusal);
    else parts.push({ type: "toolCall", id: String(call.n), name: call.tool ?? "", input });
    chars += input.length;
  }
  if (parts.length === 0) return;
  const { seq } = append(session, { role: "assistant", parts });
  const open = { seq, names: parts.map(({ name }) => name), calls: parts.map(() => "pending" as const) };
  // A script may well ask the same thing again and again, which in a model would be a loop.
  session.updateRun({ open, repeats: undefined });
}

export function takeToolResult(session: Session, { part }: OpenCall, result: ToolResult): void {
  const call = readCall(session, "tools", Number(part.id));
  const hidden = (_name: string, value: unknown): unknown =>
    typeof value === "string" ? hideSecrets(value, session.tenant) : value;
  const text = hideSecrets(textOf(result), session.tenant);
  const value = result.details === undefined ? undefined : JSON.parse(JSON.stringify(result.details), hidden);
  // Swarm's scripts read a refused spawn from its `status`.
  if (!result.isError || part.name === "sessions_spawn")
    record(session, call, { outcome: "success", ...(value === undefined ? { text } : { value }) });
  else recordError(session, call, "ToolError", typeof value?.error === "string" ? value.error : text);
}
