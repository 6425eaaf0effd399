import type {
  ContentChunk,
  RequestPermissionOutcome,
  RequestPermissionRequest,
  SessionUpdate,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { endRun } from "../../objects/session/lifecycle.ts";
import type { Session, Turn } from "../../objects/session/session.ts";
import type { Run } from "../../objects/session/state.ts";
import { isCurrent } from "../../objects/session/turn/guard.ts";
import { VisibleStream } from "../../text/tokens.ts";
import { acpLimits } from "./limits.ts";
import type { Link, Listener } from "./link.ts";
import { decidePermission } from "./permissions.ts";
import { Reporter, reportToRequester } from "./progress.ts";
import { Recorder } from "./recorder.ts";
import { harnessState, updateHarness } from "./state.ts";

const SHOWN_BY_DEFAULT = ["agent_message_chunk", "tool_call"];
/** These updates show that the harness has received the prompt. */
const REACTIONS = ["agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan"];

/** Follows a harness from one prompt to its answer. */
export class Exchange implements Listener {
  /** The prompt was cancelled to make way for a steer. */
  isInterrupted = false;
  readonly #session: Session;
  readonly #turn: Turn;
  readonly #link: Link;
  readonly #recorder: Recorder;
  readonly #visible = new VisibleStream();
  readonly #toRequester: Reporter | undefined;
  readonly #toThread: Reporter | undefined;
  #messageId: string | undefined;
  #lastLine = "";
  #cancelSteerWait: (() => void) | undefined;

  constructor(session: Session, turn: Turn, link: Link) {
    this.#session = session;
    this.#turn = turn;
    this.#link = link;
    this.#recorder = new Recorder(session);
    if (harnessState(session).order.streamsToParent) {
      this.#toRequester = new Reporter(session, (text) => reportToRequester(session, text));
    }
    if (session.config.acp.stream.deliveryMode === "live" && session.chat?.threads.of(session)) {
      this.#toThread = new Reporter(session, (text) => session.chat?.reply(session, text));
    }
  }

  update(update: SessionUpdate): void {
    this.#write(() => {
      if (REACTIONS.includes(update.sessionUpdate)) this.#noteReaction();
      if (update.sessionUpdate === "agent_message_chunk") this.#said(update);
      else if (update.sessionUpdate === "agent_thought_chunk") this.#thought(update);
      else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
        this.#called(update.sessionUpdate, update);
      } else if (update.sessionUpdate === "plan") {
        this.#report("plan", update.entries.map(({ content, status }) => `[${status}] ${content}`).join("\n"));
      } else if (update.sessionUpdate === "usage_update") this.#session.update({ contextTokens: update.used });
    });
  }

  permit({ toolCall, options }: RequestPermissionRequest): RequestPermissionOutcome {
    const session = this.#session;
    let answer: RequestPermissionOutcome = { outcome: "cancelled" };
    this.#write(() => {
      this.#noteReaction();
      this.#endText();
      const call = this.#recorder.track(toolCall);
      const { permissionMode, nonInteractivePermissions } = session.config.acp;
      const { isGranted, outcome } = decidePermission(permissionMode, call?.kind ?? "other", options);
      answer = outcome;
      if (isGranted) return;
      const cause = `acp.permissionMode is ${permissionMode}`;
      updateHarness(session, { denials: harnessState(session).denials + 1 });
      if (call) this.#recorder.storeCall({ ...call, output: `Permission denied: ${cause}.` }, true);
      if (nonInteractivePermissions === "deny") return;
      const error = `The harness asked permission for ${JSON.stringify(call?.title ?? "a tool call")}, and ${cause}.`;
      endRun(session, { outcome: "error", error });
    });
    return answer;
  }

  /** ACP takes no message in the middle of a prompt, so the prompt is cancelled, if possible between tool calls. */
  makeWayForSteer(): void {
    this.#cancelSteerWait ??= this.#session.host.after(acpLimits.harnessSteerMs, () => this.#interrupt());
    this.#interruptIfReady();
  }

  /** Stores what is left, and gives the answer: the last text, unless the thread has had that as progress. */
  close(): string {
    this.#cancelSteerWait?.();
    this.#toRequester?.drop();
    this.#toThread?.flush();
    this.#show(this.#visible.end());
    const isAnswerPosted = this.#toThread !== undefined && !this.#recorder.text.trim();
    this.#recorder.close();
    return isAnswerPosted ? "" : this.#recorder.lastText;
  }

  #write(work: () => void): void {
    const session = this.#session;
    if (!isCurrent(session, this.#turn)) return;
    session.db.transact(() => {
      work();
      const error = session.run && this.#whyTooMuch(session.run);
      if (error) endRun(session, { outcome: "error", error });
    });
    if (this.#cancelSteerWait) this.#interruptIfReady();
  }

  #whyTooMuch({ steps }: Run): string | undefined {
    if (steps > this.#session.tenant.quotas.runSteps)
      return `The run has taken ${steps} steps, over the operator's quota runSteps.`;
    if (this.#recorder.text.length <= acpLimits.harnessTextChars) return undefined;
    this.#recorder.text = this.#recorder.text.slice(0, acpLimits.harnessTextChars).toWellFormed();
    return `The harness wrote more than ${acpLimits.harnessTextChars} characters in one message.`;
  }

  /** A harness may forget a prompt that is cancelled before it has begun on it. */
  #interruptIfReady(): void {
    if (harnessState(this.#session).unanswered?.heard && !this.#recorder.hasOpenCalls) this.#interrupt();
  }

  #interrupt(): void {
    if (!isCurrent(this.#session, this.#turn)) return;
    this.isInterrupted = true;
    this.#link.cancel();
  }

  #noteReaction(): void {
    const { unanswered } = harnessState(this.#session);
    if (unanswered?.heard === false) updateHarness(this.#session, { unanswered: { ...unanswered, heard: true } });
  }

  #said({ content, messageId }: ContentChunk): void {
    const words =
      content.type === "text" ? content.text : "uri" in content && content.uri ? content.uri : `[${content.type}]`;
    const isNewMessage = messageId && this.#messageId && messageId !== this.#messageId;
    const text = isNewMessage ? `\n\n${words}` : words;
    this.#messageId = messageId ?? this.#messageId;
    this.#recorder.text += text;
    this.#show(this.#visible.push(text));
    if (this.#shows("agent_message_chunk")) this.#toRequester?.add(text);
  }

  #thought({ content }: ContentChunk): void {
    if (content.type !== "text" || !this.#shows("agent_thought_chunk")) return;
    this.#toRequester?.add(content.text);
    this.#toThread?.add(content.text);
  }

  #called(tag: string, update: ToolCallUpdate): void {
    if (tag === "tool_call") this.#endText();
    const call = this.#recorder.track(update);
    if (!call) return;
    const hasEnded = update.status === "completed" || update.status === "failed";
    this.#report(tag, `→ ${call.title || call.kind}${hasEnded ? ` (${update.status})` : ""}`);
    if (!hasEnded) return;
    this.#recorder.storeCall(call, update.status === "failed");
    noteProgress(this.#session);
  }

  /** Text before a tool call is not the answer, so a thread may have it as progress. */
  #endText(): void {
    const text = this.#recorder.storeText();
    if (text && this.#shows("agent_message_chunk")) this.#toThread?.add(`\n${text}\n`);
  }

  #report(tag: string, line: string): void {
    if (!this.#shows(tag) || (line === this.#lastLine && this.#session.config.acp.stream.repeatSuppression)) return;
    this.#lastLine = line;
    this.#toRequester?.add(`\n${line}\n`);
    this.#toThread?.add(`\n${line}\n`);
  }

  #shows(tag: string): boolean {
    return this.#session.config.acp.stream.tagVisibility[tag] ?? SHOWN_BY_DEFAULT.includes(tag);
  }

  #show(text: string): void {
    if (text) this.#session.broadcast({ type: "delta", runId: this.#turn.runId, text });
  }
}

/** Work has been done, so earlier restarts and lost connections no longer count against the run. */
export function noteProgress(session: Session): void {
  if (harnessState(session).failures > 0) updateHarness(session, { failures: 0 });
  if (session.run?.recovery) session.updateRun({ recovery: undefined });
  if (session.state.abortedLastRun) session.update({ abortedLastRun: false });
}
