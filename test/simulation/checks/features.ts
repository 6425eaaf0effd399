import { limits } from "../../../src/limits/index.ts";
import { MAIN } from "../world/client.ts";
import { MINUTE, SECOND } from "../world/clock.ts";
import { lostAtMs } from "./causes.ts";
import type { Evidence } from "./evidence.ts";

/** What a model is told of a tool call that was cut off. */
export const UNCERTAIN = /may or may not|before this call finished/;

export function* archivedInTime(evidence: Evidence) {
  const { client, tasks, sessions, logs } = evidence;
  for (const { task, runId, sessionKey, requesterSessionKey, delivery, endedAt, args } of tasks) {
    const { archivedAt } = sessions.find(({ key }) => key === sessionKey) ?? {};
    const isAtOnce = args.cleanup === "delete";
    const minutes = client.inForce(endedAt, archivedAt).map(({ archiveAfterMinutes = 60 }) => archiveAfterMinutes);
    const soonestMs = isAtOnce ? 0 : Math.min(...minutes.filter(Boolean)) * MINUTE;
    // A chat may refuse the requester's answer after the requester has let the child go.
    const wasRefused = logs.some(
      ({ event, sessionKey: key, atMs }) =>
        event === "chat.undelivered" && key === requesterSessionKey && atMs >= endedAt,
    );
    if (archivedAt && delivery === "undelivered" && !wasRefused)
      yield `${task} is archived, and its result undelivered.`;
    // The end of a child that was given up for lost is not known.
    if (archivedAt && !lostAtMs(evidence, runId) && archivedAt < endedAt + soonestMs)
      yield `${task} was archived ${archivedAt - endedAt} ms after its end.`;
    // An undelivered result holds its session, and 0 minutes turn archiving off.
    if (!archivedAt && delivery !== "undelivered" && (isAtOnce || minutes.every(Boolean)))
      yield `${task} is never archived.`;
  }
}

/** An object that cannot reach its tenant works on under the config that it has. */
export function* configsApply({ world, deeds, calls }: Evidence) {
  for (const { edition, answeredAtMs } of deeds("configure")) {
    const byMs = answeredAtMs + limits.tenantCacheMs + SECOND;
    for (const call of calls) {
      if (call.edition < edition && call.startedAtMs > byMs && world.faults.isCalmAt(call.startedAtMs))
        yield `${call.id} was asked under config ${call.edition}, long after config ${edition} was stored.`;
    }
  }
}

export function* filesHold({ client, files, promptFiles, toolCalls }: Evidence) {
  const { sandboxMode } = client.settings;
  for (const { name, args, result, sessionKey } of toolCalls) {
    if (name !== "write" && name !== "edit") continue;
    const isSandboxed = sandboxMode === "all" || (sandboxMode === "non-main" && sessionKey !== MAIN);
    const owner = isSandboxed ? sessionKey : sessionKey.split(":")[1];
    const [token] = (args.content ?? args.newText).split("\n");
    const other = Object.keys(files).find((it) => it !== owner && JSON.stringify(files[it]).includes(token));
    if (other) yield `${sessionKey} wrote ${token} into the workspace of ${other}.`;
    const text = files[owner]?.[args.path] ?? "";
    if (name === "write" && !result.isError && args.path !== "AGENTS.md" && text !== token)
      yield `${args.path} was written, and holds ${text}.`;
    const times = text.split("\n").filter((line) => line === token).length;
    if (name === "edit" && (times > 1 || (!UNCERTAIN.test(result.text) && times !== Number(!result.isError))))
      yield `${token} was added ${times} times, and the model was told: ${result.text}`;
  }
  for (const agentId of ["main", "helper"]) {
    const [stored, inPrompt] = [files, promptFiles].map((it) => it[agentId]?.["AGENTS.md"]);
    if (stored !== inPrompt) yield `The AGENTS.md of ${agentId} holds ${stored}, and prompts get ${inPrompt}.`;
  }
}

/** The provider checks `maxConcurrent` itself, at each call. */
export function* quotasHold({ world, client, entries, calls }: Evidence) {
  const { runSteps, runSeconds } = client.settings.quotas ?? {};
  if (!runSteps) return;
  const replies = entries.filter(({ role, runId }) => role === "assistant" && runId);
  for (const [runId, steps] of Map.groupBy(replies, (entry) => entry.runId))
    if (steps.length > runSteps) yield `The run ${runId} took ${steps.length} steps of ${runSteps}.`;
  for (const { id, startedAtMs, endedAtMs } of calls) {
    if (endedAtMs > world.faults.arrivalMs(startedAtMs + runSeconds * SECOND))
      yield `The call ${id} outlasted a run's ${runSeconds} s.`;
  }
}
