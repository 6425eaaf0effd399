import type { LiveCheck } from "../api/doctor.ts";
import { textOf, textParts } from "../api/entries.ts";
import type { ThinkingLevel } from "../config/schema.ts";
import type { TenantSnapshot } from "../config/snapshot.ts";
import { limits } from "../limits/index.ts";
import { adviceFor } from "./advice.ts";
import { parseJson } from "./apis/chat-chunks.ts";
import { callModel } from "./call.ts";
import { DEMO_MODEL } from "./defaults.ts";
import type { ModelInfo, ModelReply, ModelRequest } from "./types.ts";

const WORD = "quail";
const PROMPT = {
  system: "You are checking that your tools work.",
  messages: [
    { role: "user", parts: textParts(`Call the tool echo with the word "${WORD}".`), source: { kind: "user" } },
  ],
  tools: [
    {
      name: "echo",
      description: "Repeats a word.",
      parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
    },
  ],
  cacheKey: "live-check",
} satisfies Partial<ModelRequest>;

/** Asks a model to call one tool, as an agent would. */
export async function askForTool(
  caller: { model: ModelInfo; agentId: string; thinking?: ThinkingLevel },
  context: { tenant: TenantSnapshot; ai?: Ai },
): Promise<ModelReply> {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), limits.liveCheckMs);
  const maxOutputTokens = Math.min(caller.model.maxTokens, limits.liveCheckTokens);
  const reply = await callModel({ ...PROMPT, ...caller, maxOutputTokens, signal: stop.signal }, context);
  clearTimeout(timer);
  return reply;
}

export function judge(model: ModelInfo, reply: ModelReply): LiveCheck {
  if (model.ref === DEMO_MODEL) {
    const advice = "For a real model, set a provider's key, such as ANTHROPIC_API_KEY, or agents.defaults.model.";
    return { ok: true, summary: "This is the scripted demo, so no provider was called.", advice };
  }
  if (!reply.ok) {
    const reason = reply.message.slice(`${model.ref}: `.length);
    const summary = reply.kind === "aborted" ? `It did not finish within ${limits.liveCheckMs / 1000} s.` : reason;
    return { ok: false, summary, advice: adviceFor(model, summary, reply.kind) };
  }

  const call = reply.parts.find((part) => part.type === "toolCall");
  const { word } = Object(parseJson(call?.input ?? ""));
  const { input, output, usd } = reply.usage;
  if (call?.name === "echo" && typeof word === "string" && word.toLowerCase().includes(WORD)) {
    const cost = usd === undefined ? "" : `, for $${usd.toFixed(6)}`;
    return {
      ok: true,
      summary: `It called the tool. ${input} tokens in and ${output} out${cost}. Its context is taken to be ${model.contextWindow} tokens.`,
      advice: usd === undefined ? "It has no price. To use dollar budgets, set its cost." : undefined,
    };
  }
  if (reply.cutOff) {
    const advice = "Lower the agent's thinkingDefault, or raise the model's maxTokens if that is the limit.";
    return {
      ok: false,
      summary: `It reached the output limit after ${output} tokens, before it had called the tool.`,
      advice,
    };
  }
  if (call) {
    const summary = `It made the wrong call: ${call.name} ${call.input}`;
    return { ok: false, summary, advice: "Choose a larger model, or check the server's chat template." };
  }
  const advice =
    "Choose a model that calls tools, and turn them on in its server: --jinja for llama.cpp, --enable-auto-tool-choice and --tool-call-parser for vLLM. Check that compat.supportsTools is not false.";
  return { ok: false, summary: `It answered without calling the tool: ${textOf(reply).trim() || "(no text)"}`, advice };
}
