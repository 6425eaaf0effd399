import { type Entry, filesOf, textOf, textParts, withoutPdfs } from "../../../api/entries.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { resolveModel } from "../../../models/catalog.ts";
import type { ModelInfo, ModelReply, ModelRequest } from "../../../models/types.ts";
import { VisibleStream } from "../../../text/tokens.ts";
import { compacted, modelCalled, summaryPrompt } from "../hooks.ts";
import { endRun } from "../lifecycle.ts";
import { sessionModels, sessionThinking } from "../models.ts";
import { recordUsage } from "../publish.ts";
import { noteFulfilment } from "../requests/completion-settings.ts";
import type { Session, Turn } from "../session.ts";
import type { Run } from "../state.ts";
import { chargeCall, reserveCall } from "../subagents/budget.ts";
import { withClientTools } from "../tools/client-tools.ts";
import { declareTools } from "../tools/declare.ts";
import type { Tool } from "../tools/tool.ts";
import { policyOf } from "../tools/toolbox.ts";
import { compactionInstructions, entriesBeforeRun, finishCompaction } from "./asked-compaction.ts";
import { digestOf, entriesToSummarise, SUMMARY_PROMPT, storeSummary } from "./compaction.ts";
import { CHARS_PER_TOKEN, IMAGE_TOKENS, loadContext, tokensOf, trimToFit } from "./context.ts";
import { handleFailure } from "./failure.ts";
import { commit, isCurrent, TurnOver } from "./guard.ts";
import { reminder, systemPrompt } from "./prompt.ts";
import { takeReply } from "./reply.ts";
import { withTimes } from "./time.ts";
import { userBudgetSpent } from "./user-budget.ts";

type Prompt = Pick<
  ModelRequest,
  "system" | "messages" | "reminder" | "tools" | "mustCallTool" | "thinking" | "sampling" | "onText"
>;

export interface ModelPlan {
  model: ModelInfo;
  /** An estimate, for fitting the context. */
  inputTokens: number;
  /** What the input cannot exceed: a token is at least a byte. */
  mostInputTokens: () => number;
  /** A budget may lower it. */
  maxOutputTokens: number;
}

const SUMMARY_TOKENS = 4000;
/** What a provider may add around a prompt, such as its own account of how to call tools. */
const PROVIDER_TOKENS = 600;

function overheadTokens({ system, reminder = "", tools }: Omit<Prompt, "messages">): number {
  return Math.ceil((system.length + reminder.length + JSON.stringify(tools).length) / CHARS_PER_TOKEN);
}

function mostTokens(prompt: Prompt): number {
  const parts = prompt.messages.flatMap((message): object[] => withoutPdfs(message).parts);
  const pages = prompt.messages.flatMap(filesOf).reduce((sum, { pdf }) => sum + (pdf?.pages ?? 0), 0);
  const images = parts.filter((part) => "base64" in part).length;
  const text = JSON.stringify([
    prompt.system,
    prompt.reminder,
    prompt.tools,
    parts.filter((part) => !("base64" in part)),
  ]);
  return new TextEncoder().encode(text).length + (images + pages) * IMAGE_TOKENS * 3 + PROVIDER_TOKENS;
}

/** One attempt on one model. `store` runs in the transaction that counts it. */
async function call(
  session: Session,
  turn: Turn,
  model: ModelInfo,
  prompt: Prompt,
  maxOutputTokens: number,
  store: (reply: ModelReply, plan: ModelPlan) => void,
): Promise<void> {
  const inputTokens = overheadTokens(prompt) + tokensOf(prompt.messages);
  const plan: ModelPlan = { model, inputTokens, mostInputTokens: () => mostTokens(prompt), maxOutputTokens };
  commit(session, turn, () => {
    const capped =
      userBudgetSpent(session) ??
      session.tenant.capped.tenant ??
      (model.payer === "operator" ? session.tenant.capped.operator : undefined);
    const ending = capped ? { outcome: "error" as const, error: capped, partial: true } : reserveCall(session, plan);
    if (ending) endRun(session, ending);
  });
  if (!isCurrent(session, turn)) throw new TurnOver();
  const { agentId, sessionId } = session.state;
  const request = {
    ...prompt,
    model,
    agentId,
    maxOutputTokens: plan.maxOutputTokens,
    cacheKey: sessionId,
    signal: turn.signal,
  };
  const startedAtMs = session.host.now();
  const given = await session.parts.callModel(request, { tenant: session.tenant, ai: session.host.env.AI });
  const reply = given.ok ? given : { ...given, message: hideSecrets(given.message, session.tenant) };
  commit(session, turn, () => {
    if (reply.ok) {
      recordUsage(session, model, reply.usage);
      session.updateRun({ lastProgressAtMs: session.host.now(), recovery: undefined });
    }
    chargeCall(session, plan, reply);
    session.emit(modelCalled, { request, reply, startedAtMs });
    store(reply, plan);
  });
}

function summarise(
  session: Session,
  turn: Turn,
  model: ModelInfo,
  context: Entry[],
  count: number,
  budget: number,
): Promise<void> {
  const head = context.slice(0, count);
  const fromSeq = (context[count] as Entry).seq;
  const outputTokens = Math.min(model.maxTokens, SUMMARY_TOKENS, Math.ceil(model.contextWindow / 8));
  const messages: Prompt["messages"] = [
    { role: "user", parts: textParts(digestOf(head, budget)), source: { kind: "runtime" } },
  ];
  const system = [SUMMARY_PROMPT, compactionInstructions(session), ...session.emit(summaryPrompt, undefined)]
    .filter(Boolean)
    .join("\n\n");
  return call(session, turn, model, { system, messages, tools: [] }, outputTokens, (reply, plan) => {
    if (!reply.ok && reply.kind !== "context") return handleFailure(session, reply, plan.inputTokens);
    // Where the model cannot summarise, a shortened copy still lets the run go on.
    const summary = (reply.ok && textOf(reply).trim()) || digestOf(head, Math.min(outputTokens, budget / 4));
    storeSummary(session, summary, fromSeq);
    if (reply.ok) session.emit(compacted, { summary: textOf(reply) });
    finishCompaction(session, context);
  });
}

/** The model that the run is on. A config that has lost it gives only its name. */
export function currentModel(session: Session): ModelInfo | string {
  const models = sessionModels(session);
  const ref = models[session.run?.trying?.index ?? 0] ?? (models[0] as string);
  return resolveModel(session.tenant, ref) ?? ref;
}

/** Asks the model for the next step, or first for a summary where the context is full. */
export async function think(session: Session, turn: Turn, known: Tool[]): Promise<void> {
  const model = currentModel(session);
  if (typeof model === "string") {
    const message = `There is no model "${model}". Name one as provider/model, and add its provider under models.providers.`;
    return commit(session, turn, () =>
      handleFailure(session, { ok: false, kind: "final", message, unbilled: true }, 0),
    );
  }
  const policy = policyOf(session, model);
  const tools = declareTools(
    session,
    known.filter((tool) => policy(tool).allowed),
    model,
  );
  const offered = new Set(tools.map((tool) => tool.name));
  const frame = {
    system: systemPrompt(session, offered),
    reminder: reminder(session, offered),
    tools: withClientTools(session, tools),
  };
  const { trying, id: runId, extras } = session.run as Run;
  const { sampling, maxTokens = Infinity } = extras;
  const outputTokens = Math.min(model.maxTokens, maxTokens, Math.floor(model.contextWindow / 2));
  const windowTokens = Math.min(model.contextWindow - outputTokens, trying?.contextTokens ?? Infinity);
  const budget = Math.max(windowTokens - overheadTokens(frame), 500);

  const context = model.takesPdf ? loadContext(session) : loadContext(session).map(withoutPdfs);
  const timed = withTimes(session, context);
  const timeTokens = tokensOf(timed) - tokensOf(context);
  const wasRefused = (trying?.contextErrors ?? 0) > 0;
  const count = extras.compact
    ? entriesBeforeRun(session, context)
    : entriesToSummarise(context, wasRefused ? 0 : budget - timeTokens, wasRefused);
  if (count > 0) return summarise(session, turn, model, context, count, budget);
  if (extras.compact) return commit(session, turn, () => finishCompaction(session, context));

  const visible = new VisibleStream();
  const show = (text: string): void => {
    if (text && isCurrent(session, turn)) session.broadcast({ type: "delta", runId, text });
  };
  const prompt: Prompt = {
    ...frame,
    messages: trimToFit(timed, budget),
    thinking: sessionThinking(session),
    sampling,
    mustCallTool: extras.clientTools?.required !== undefined,
    onText: (delta) => show(visible.push(delta)),
  };
  const startedAtMs = session.host.now();
  session.broadcast({ type: "step", runId, model: model.ref });
  await call(session, turn, model, prompt, outputTokens, (reply, plan) => {
    if (!reply.ok) return handleFailure(session, reply, plan.inputTokens);
    show(visible.end());
    noteFulfilment(session, reply);
    takeReply(session, { plan, reply, startedAtMs, isBudgeted: plan.maxOutputTokens < outputTokens });
  });
}
