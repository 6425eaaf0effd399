import { createHash } from "node:crypto";
import type { Handlers } from "../../actor/handlers.ts";
import { type ToolMessage, textOf, type Usage } from "../../api/entries.ts";
import { type ModelCall, modelCalled, phaseChanged, runEnded, toolCalled } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import type { EndedRun, Run } from "../../objects/session/state.ts";
import { tracing } from "./config.ts";
import { inputMessages, outputMessages, shown } from "./content.ts";
import { addSpan, flush, type Span } from "./exporter.ts";

// A span is made when its work ends, in that transaction. The ids that objects must agree on follow from runs' ids,
// so nothing is stored or passed on for them.

type Body = Omit<Span, "traceId" | "spanId" | "parentSpanId" | "endMs">;
/** Gives the text, if the tenant asks for text. */
type Capture = (text: () => string) => string | undefined;

const digest = (id: string): string => createHash("sha256").update(id).digest("hex");
const spanIdOf = (id: string): string => digest(id).slice(0, 16);
/** The conventions' names, where they differ from Covey's. */
const PROVIDERS = new Map([["google", "gcp.gemini"]]);

function traceIdOf({ rootRunId }: Run): string {
  const digits = rootRunId.replaceAll("-", "");
  return /^[\da-f]{32}$/.test(digits) ? digits : digest(rootRunId).slice(0, 32);
}

/** A sub-agent's run is under the run that spawned it, and a run that answers a result is under the root. */
function parentOf({ id, rootRunId, task }: Run): string | undefined {
  return id === rootRunId ? undefined : spanIdOf(task?.spawn.parentRunId ?? rootRunId);
}

function record(session: Session, run: Run | undefined, kind: "run" | "step", make: (capture: Capture) => Body): void {
  const otel = tracing(session.config);
  if (!otel || !run) return;
  const traceId = traceIdOf(run);
  // Each object of a tree comes to the same verdict.
  if (Number.parseInt(traceId.slice(-8), 16) / 2 ** 32 >= (otel.sampleRate ?? 1)) return;
  const body = make((text) => (otel.captureContent ? text() : undefined));
  const ids =
    kind === "run"
      ? { spanId: spanIdOf(run.id), parentSpanId: parentOf(run) }
      : { spanId: spanIdOf(session.host.uuid()), parentSpanId: spanIdOf(run.id) };
  const attributes = { "gen_ai.conversation.id": session.state.sessionId, ...body.attributes };
  addSpan(session, { ...body, traceId, ...ids, endMs: session.host.now(), attributes });
}

function usageOf(usage: Usage): Span["attributes"] {
  return {
    "gen_ai.usage.input_tokens": usage.input,
    "gen_ai.usage.output_tokens": usage.output,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheRead,
    "gen_ai.usage.cache_creation.input_tokens": usage.cacheWrite,
    "covey.usage.usd": usage.usd,
  };
}

/** It has no usage of its own, which a sum over the trace would count twice. */
function runSpan(session: Session, run: EndedRun, capture: Capture): Body {
  const { agentId } = session.state;
  const { outcome, error = "" } = run;
  const hasFailed = outcome !== "success" && outcome !== "killed";
  return {
    name: `invoke_agent ${agentId}`,
    startMs: run.createdAtMs,
    error: hasFailed ? { type: outcome, message: capture(() => shown(session, error)) } : undefined,
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.provider.name": "covey",
      "gen_ai.agent.id": agentId,
      "gen_ai.agent.name": agentId,
      "covey.run.id": run.id,
      "covey.run.outcome": outcome,
      "covey.run.steps": run.steps,
      "covey.task.label": capture(() => shown(session, run.task?.spawn.label ?? "")) || undefined,
    },
  };
}

function modelSpan(session: Session, { request, reply, startedAtMs }: ModelCall, capture: Capture): Body {
  const { model, sampling } = request;
  const span = { name: `chat ${model.id}`, isClient: true, startMs: startedAtMs };
  const attributes = {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": PROVIDERS.get(model.provider) ?? model.provider,
    "gen_ai.request.model": model.id,
    "gen_ai.request.max_tokens": request.maxOutputTokens,
    "gen_ai.request.temperature": sampling?.temperature,
    "gen_ai.request.top_p": sampling?.topP,
    "gen_ai.input.messages": capture(() => inputMessages(session, request.messages)),
  };
  if (!reply.ok) {
    return { ...span, attributes, error: { type: reply.kind, message: capture(() => shown(session, reply.message)) } };
  }
  const reason = reply.cutOff ? "length" : reply.parts.some(({ type }) => type === "toolCall") ? "tool_call" : "stop";
  return {
    ...span,
    attributes: {
      ...attributes,
      ...usageOf(reply.usage),
      "gen_ai.response.finish_reasons": [reason],
      "gen_ai.output.messages": capture(() => outputMessages(session, reply.parts, reason)),
    },
  };
}

function toolSpan(session: Session, input: string, result: ToolMessage, capture: Capture): Body {
  const name = result.name.slice(0, 128);
  return {
    name: `execute_tool ${name}`,
    startMs: result.startedAtMs ?? session.host.now(),
    error: result.isError ? { type: "tool_error" } : undefined,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": result.callId,
      "gen_ai.tool.call.arguments": capture(() => shown(session, input)),
      "gen_ai.tool.call.result": capture(() => shown(session, textOf(result))),
    },
  };
}

export const recording: Handlers<Session> = [
  modelCalled.handle((session: Session, call) =>
    record(session, session.run, "step", (capture) => modelSpan(session, call, capture)),
  ),
  toolCalled.handle((session: Session, { input, result }) =>
    record(session, session.run, "step", (capture) => toolSpan(session, input, result, capture)),
  ),
  phaseChanged.handle((session: Session, { run }) => {
    if (run.phase.state === "waiting") flush(session);
  }),
  runEnded.handle((session: Session, run) => {
    record(session, run, "run", (capture) => runSpan(session, run, capture));
    flush(session);
  }),
];
