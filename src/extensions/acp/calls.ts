import type { ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { limits } from "../../limits/index.ts";
import { excerpt } from "../../objects/session/outputs.ts";
import { wholeCharacters } from "../../text/cut.ts";

/** What is known so far of one of a harness's own tool calls. */
export interface HarnessCall {
  id: string;
  kind: string;
  title: string;
  input?: unknown;
  output: string;
  startedAtMs: number;
}

function shortened(text: string): string {
  if (text.length <= limits.resultChars) return text;
  const end = wholeCharacters(text, limits.resultChars);
  return `${text.slice(0, end)}\n[Cut at ${end} of ${text.length} characters. The harness has all of it.]`;
}

function textOfContent(item: ToolCallContent): string {
  if (item.type === "diff") return `Changed ${item.path}`;
  if (item.type !== "content") return `[${item.type}]`;
  return item.content.type === "text" ? item.content.text : `[${item.content.type}]`;
}

/** An update replaces the fields that it has, and leaves the others. */
export function updatedCall(known: HarnessCall | undefined, update: ToolCallUpdate, nowMs: number): HarnessCall {
  const { toolCallId, kind, title, content, rawInput, rawOutput } = update;
  const raw = typeof rawOutput === "string" ? rawOutput : rawOutput ? JSON.stringify(rawOutput) : "";
  const input = JSON.stringify(rawInput) ?? "";
  return {
    id: toolCallId,
    kind: kind ?? known?.kind ?? "other",
    title: title ? excerpt(title, limits.labelChars) : (known?.title ?? ""),
    input: input.length > limits.resultChars ? shortened(input) : (rawInput ?? known?.input),
    output: shortened(content?.map(textOfContent).join("\n") || raw) || (known?.output ?? ""),
    startedAtMs: known?.startedAtMs ?? nowMs,
  };
}
