import { type AssistantPart, type ToolCallPart, textParts } from "../../api/entries.ts";
import type { ModelRequest, ToolSpec } from "../types.ts";
import { splitRequest } from "./parts.ts";
import { type Progress, readProgress } from "./progress.ts";

const SCRIPTED = "[scripted demo] ";
const GET_A_MODEL =
  "This answer is scripted: no language model wrote it. For real answers, set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY, or name a model in the config.";
const QUOTE_CHARS = 120;
const LABEL_CHARS = 40;

/** The next step of a stand-in for a model: spawn a child for each part of the request, yield, and join the results. */
export function scriptedReply({ messages, tools }: Pick<ModelRequest, "messages" | "tools">): AssistantPart[] {
  const progress = readProgress(messages);
  const { rounds, results, fresh } = progress;
  const started = rounds.flat().filter((spawn) => spawn.runId !== undefined);
  const callId = (index: number): string => `demo_${messages.length}_${index}`;

  const working = started.filter((spawn) => !results.has(spawn.runId ?? "")).length;
  if (working > 0 && !progress.yieldFailed) {
    const tool = tools.find((it) => it.name === "sessions_yield");
    return tool ? [yieldCall(callId(0), tool)] : textParts(`${SCRIPTED}Waiting for ${subagents(working)}.`);
  }
  if (fresh.length && !started.some((spawn) => fresh.includes(spawn.runId ?? ""))) {
    return answer(progress, ["A sub-agent has reported.", ...fresh.map((runId) => unmarked(results.get(runId)))]);
  }

  const parts = splitRequest(progress.request);
  const left = parts.filter((part) => !started.some((spawn) => spawn.task === part));
  const delegates = tools.some((it) => it.name === "sessions_spawn") && (parts.length > 1 || !progress.isTask);
  // A refusal beside an accepted spawn may be the limit on children, which has room again by now.
  const mayTry = rounds.at(-1)?.some((spawn) => spawn.runId !== undefined) ?? true;
  if (delegates && mayTry && left.length) return left.map((part, index) => spawnCall(callId(index), part));
  return answer(progress, rounds.length ? joined(progress, parts, started.length) : [workOn(progress.request)]);
}

function spawnCall(id: string, task: string): ToolCallPart {
  const input = JSON.stringify({ task, label: shortened(task, LABEL_CHARS) });
  return { type: "toolCall", id, name: "sessions_spawn", input };
}

function yieldCall(id: string, { name, parameters }: ToolSpec): ToolCallPart {
  const input = JSON.stringify("until" in Object(parameters.properties) ? { until: "all" } : {});
  return { type: "toolCall", id, name, input };
}

function joined({ rounds, results }: Progress, parts: string[], started: number): string[] {
  const spawns = rounds.flat();
  const lines = parts.map((part, index) => {
    const { runId, error } = spawns.findLast((spawn) => spawn.task === part) ?? {};
    const outcome = runId
      ? unmarked(results.get(runId))
      : `${workOn(part)} No sub-agent took it: ${error ?? "none was asked."}`;
    return `${index + 1}. ${outcome.replaceAll("\n", "\n   ")}`;
  });
  return [`${subagents(started)} worked on this.`, lines.join("\n")];
}

/** All that the stand-in can truly say of a task. */
function workOn(task: string): string {
  const words = task.match(/\S+/g)?.length ?? 0;
  return `I read "${shortened(task, QUOTE_CHARS)}" and counted ${words} ${words === 1 ? "word" : "words"}.`;
}

function answer({ isTask }: Progress, paragraphs: string[]): AssistantPart[] {
  return textParts(SCRIPTED + (isTask ? paragraphs : [...paragraphs, GET_A_MODEL]).join("\n\n"));
}

function unmarked(result = "Its result did not arrive."): string {
  return result.replace(SCRIPTED, "");
}

function subagents(count: number): string {
  return `${count} ${count === 1 ? "sub-agent" : "sub-agents"}`;
}

function shortened(text: string, chars: number): string {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length > chars ? `${line.slice(0, chars - 1).toWellFormed()}…` : line;
}
