import type { ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { textParts } from "../../api/entries.ts";
import { hideSecrets } from "../../config/secrets.ts";
import { limits } from "../../limits/index.ts";
import { toolCalled } from "../../objects/session/hooks.ts";
import { excerpt } from "../../objects/session/outputs.ts";
import type { Session } from "../../objects/session/session.ts";
import type { Run } from "../../objects/session/state.ts";
import { append } from "../../objects/session/transcript.ts";
import { wholeCharacters } from "../../text/cut.ts";
import { harnessState, updateHarness } from "./state.ts";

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
function updatedCall(known: HarnessCall | undefined, update: ToolCallUpdate, nowMs: number): HarnessCall {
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

/**
 * Turns what a harness streams during one prompt into transcript entries. A tool call is stored together with its
 * result, so the transcript is valid wherever it is cut off.
 */
export class Recorder {
  /** Text that has not been stored yet. */
  text = "";
  lastText = "";
  readonly #session: Session;
  readonly #open = new Map<string, HarnessCall>();
  readonly #stored = new Set<string>();

  constructor(session: Session) {
    this.#session = session;
  }

  get hasOpenCalls(): boolean {
    return this.#open.size > 0;
  }

  /** Stores what has been said since the last tool call, and gives it. */
  storeText(): string {
    const session = this.#session;
    const text = hideSecrets(this.text, session.tenant).trim();
    this.text = "";
    if (!text) return "";
    this.lastText = text;
    const { seq } = append(session, { role: "assistant", parts: textParts(text), model: this.#model });
    if (session.run) this.#countStep({ lastTextSeq: seq });
    else updateHarness(session, { cutOffSeq: seq });
    return text;
  }

  /** Gives the call as it now stands, or nothing for one that is stored already. */
  track(update: ToolCallUpdate): HarnessCall | undefined {
    const id = update.toolCallId;
    if (this.#stored.has(id)) return undefined;
    const call = updatedCall(this.#open.get(id), update, this.#session.host.now());
    this.#open.set(id, call);
    const [oldest] = this.#open.values();
    if (oldest && this.#open.size > limits.toolCallsPerStep) this.#abandon(oldest);
    return call;
  }

  storeCall({ id, kind: name, title, input, output, startedAtMs }: HarnessCall, isError: boolean): void {
    const session = this.#session;
    this.#open.delete(id);
    this.#stored.add(id);
    const callId = `call_${session.state.lastSeq + 1}`;
    const written = hideSecrets(JSON.stringify({ title, input }), session.tenant);
    const part = { type: "toolCall" as const, id: callId, name, input: written };
    append(session, { role: "assistant", parts: [part], model: this.#model });
    const parts = textParts(hideSecrets(output, session.tenant));
    const result = { role: "tool" as const, callId, name, parts, isError, startedAtMs };
    const { seq } = append(session, result);
    session.emit(toolCalled, { input: written, result });
    if (!session.run) return;
    const counts = session.run.toolCounts ?? {};
    this.#countStep({
      lastToolSeq: seq,
      toolCounts: isError ? counts : { ...counts, [name]: (counts[name] ?? 0) + 1 },
    });
  }

  /** Stores all that is left. The run may have ended already. */
  close(): void {
    for (const call of [...this.#open.values()]) this.#abandon(call);
    this.storeText();
  }

  get #model(): string {
    return `acp/${harnessState(this.#session).order.harness}`;
  }

  #abandon(call: HarnessCall): void {
    const output = `${call.output}\nThe harness did not report the end of this call.`.trim();
    this.storeCall({ ...call, output }, true);
  }

  #countStep(patch: Partial<Run>): void {
    const session = this.#session;
    session.updateRun({ ...patch, steps: (session.run as Run).steps + 1, lastProgressAtMs: session.host.now() });
  }
}
