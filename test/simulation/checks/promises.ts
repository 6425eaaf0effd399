import { textOf } from "../../../src/api/entries.ts";
import { STATUS } from "../../../src/objects/session/subagents/parent/event.ts";
import type { Evidence } from "./evidence.ts";
import { archivedInTime, configsApply, filesHold, quotasHold, UNCERTAIN } from "./features.ts";

// Each check yields what is wrong. The numbers are those of the promises in docs/concepts.md.

const TOKEN = /\b(\w+)-[a-z]+-\d+x/g;

/** Whether a stop, which empties a session's inbox, may have met what was sent to it. */
function mayBeStopped({ deeds, tasks }: Evidence, sessionKey?: string): boolean {
  const isRoot = sessionKey !== undefined && !tasks.some((task) => task.sessionKey === sessionKey);
  return !isRoot || deeds("stop").some((stop) => stop.sessionKey === sessionKey);
}

function* storedOnce(evidence: Evidence) {
  const { deeds, heard, toolCalls, tasks, entries } = evidence;
  const letters = toolCalls
    .filter(({ name }) => name === "sessions_send")
    .map(({ args, details }) => ({ token: args.message, sessionKey: args.sessionKey, answeredAtMs: details.runId }));
  for (const { token, sessionKey, answeredAtMs, place } of [...deeds("message"), ...letters]) {
    const times = heard(token).length;
    if (times > 1) yield `${token} is stored ${times} times.`;
    // A chat is told that the tenant is suspended, after its message has been acknowledged.
    const mayBeRefused = place && deeds("suspend").length > 0;
    if (times === 0 && answeredAtMs && !mayBeRefused && !mayBeStopped(evidence, sessionKey))
      yield `${token} was accepted, and is lost.`;
  }
  const spawns = [
    ...toolCalls.filter(({ name }) => name === "sessions_spawn").map(({ args, details }) => [args.task, details]),
    ...deeds("spawn").map(({ token, answer }) => [token, answer]),
  ];
  for (const [token, answer] of spawns) {
    const made = tasks.filter(({ task }) => task === token);
    if (made.length > 1 || heard(token).length > 1) yield `${token} was started twice.`;
    if (answer?.runId && made[0]?.runId !== answer.runId) yield `${token} was accepted, and has no task.`;
    if (answer?.error && made.length > 0) yield `${token} was refused, and has a task.`;
  }
  const jobs = [
    ...toolCalls.filter(({ name }) => name === "cron").map(({ args, details }) => [args.job.payload.message, details]),
    ...deeds("job").map(({ token, answer }) => [token, answer]),
  ];
  for (const [token, answer] of jobs) {
    const times = tasks.filter(({ task }) => task === token).length;
    if (times > 1 || (times === 0 && answer?.id)) yield `The job ${token} ran ${times} times.`;
  }
  const reminders = entries.map(({ text }) => text).filter((text) => text.startsWith("[The scheduled job"));
  if (new Set(reminders).size < reminders.length) yield "A job ran twice for one of its times.";
  for (const { task } of tasks)
    if (![...spawns, ...jobs].some(([token]) => token === task)) yield `Nobody asked for ${task}.`;
}

function* oneOutcome({ tasks, listed, logs, entries, callbacks }: Evidence) {
  const ends = Map.groupBy(
    logs.filter(({ event }) => event === "run.ended"),
    ({ runId }) => runId,
  );
  for (const runId of new Set(entries.map((entry) => entry.runId))) {
    if (runId && ends.get(runId)?.length !== 1) yield `The run ${runId} ended ${ends.get(runId)?.length ?? 0} times.`;
  }
  for (const { task, runId, outcome, value, args } of tasks) {
    const told = [
      listed.find((other) => other.runId === runId).outcome,
      // A child that could not be reached may have ended in any way, but nobody was told so.
      ...(outcome === "unknown" ? [] : [ends.get(runId)?.[0].outcome]),
      ...callbacks.filter(({ data }) => data.runId === runId).map(({ data }) => data.outcome),
    ];
    if (!outcome || told.some((other) => other !== outcome)) yield `${task} has the outcomes ${[outcome, ...told]}.`;
    const event = entries.find(({ source }) => source?.runId === runId);
    if (event && !event.text.includes(`Status: ${STATUS[outcome]}\n`)) yield `${task} was not announced as ${outcome}.`;
    if (outcome !== "success") continue;
    const last = entries.findLast((entry) => entry.runId === runId);
    if (last?.role !== "assistant") yield `${task} succeeded, and its model did not have the last word.`;
    if (args.outputSchema && !last?.text.includes(`"${value?.answer}"`)) yield `${task} succeeded without its value.`;
  }
}

function* resultsOnce(evidence: Evidence) {
  const { tasks, entries, calls, callbacks, toolCalls, deeds } = evidence;
  for (const { task, runId, delivery, outcome, result, requesterSessionKey, parentRunId, args } of tasks) {
    const events = entries.filter(({ source }) => source?.runId === runId);
    const hearers = events.map(({ sessionKey }) => sessionKey);
    // A redelivery passes over a requester that has ended, though that one may have read the result.
    const isRedelivered = deeds("redeliver").some((deed) => deed.runId === runId);
    if (hearers.length > (isRedelivered ? new Set(hearers).size : 1))
      yield `The result of ${task} was heard by ${hearers}.`;
    if (!["answered", "undelivered", "dropped"].includes(delivery)) yield `The result of ${task} is still ${delivery}.`;
    if (args.callbackUrl) {
      const ids = new Set(callbacks.filter(({ data }) => data.runId === runId).map(({ id }) => id));
      if (ids.size !== 1) yield `The callback of ${task} came under ${ids.size} ids.`;
    }
    if (/^cron:|:task:/.test(requesterSessionKey)) continue;
    const parent = tasks.find((other) => other.runId === parentRunId);
    const wasKilled = toolCalls.some((call) => call.args.action === "kill" && call.sessionKey === requesterSessionKey);
    const isWanted = parent ? parent.outcome === "success" : !mayBeStopped(evidence, requesterSessionKey);
    if (events.length === 0 && isWanted && !wasKilled && outcome !== "killed" && result)
      yield `The result of ${task} never reached ${requesterSessionKey}.`;
  }
  for (const { id, request } of calls) {
    const runIds = request.messages.flatMap(({ source }) => (source?.kind === "announce" ? source.runId : []));
    if (new Set(runIds).size < runIds.length) yield `The prompt of ${id} holds a result twice.`;
  }
  yield* repliesDelivered(evidence);
}

function* repliesDelivered({ entries, chat, deeds, tasks, toolCalls, calls }: Evidence) {
  const messages = chat.filter(({ type }) => type === "message");
  for (const { text } of messages) if (/NO_REPLY|ANNOUNCE_SKIP/.test(text)) yield `A person saw "${text}".`;
  const said = [
    ...calls.map(({ id }) => id),
    ...toolCalls.flatMap(({ name, args }) => (name === "message" ? args.message : [])),
  ];
  for (const token of said) {
    const ids = new Set(messages.filter(({ text }) => text.startsWith(token)).map(({ id }) => id));
    if (ids.size > 1) yield `${token} reached the chat under ${ids.size} ids.`;
  }
  for (const { id } of messages.filter((it) => it.text.startsWith("**Working"))) {
    const versions = chat.filter((event) => event.id === id || event.messageId === id);
    // A receiver drops an id that it has seen, such as that of a late request from before a crash.
    const { text } = versions.findLast((event) => event === versions.find((it) => it.id === event.id));
    if (!versions.some(({ isRefused }) => isRefused) && !text.startsWith("**Finished"))
      yield `A progress message stays at: ${text}`;
  }
  /** Where the person wrote whose message led to the run. */
  const placeOf = (runId) => {
    const first = entries.find((entry) => entry.runId === runId);
    const task = tasks.find((it) => it.runId === first?.source?.runId);
    if (task) return task.args.thread || !task.parentRunId ? undefined : placeOf(task.parentRunId);
    return deeds("message").find(({ token, sessionKey }) => sessionKey && token === first?.text)?.place;
  };
  for (const { role, text, runId } of entries) {
    const [token] = (role === "assistant" && text.match(TOKEN)) || [];
    const place = token && placeOf(runId);
    if (place && !messages.some((it) => it.text.includes(token) && it.conversationId === place.conversationId))
      yield `${token} did not reach ${place.conversationId}.`;
  }
}

function* stepsOnce({ world, calls, entries, toolCalls }: Evidence) {
  const idOf = ({ parts }) => parts.find(({ id }) => id)?.id.split("/")[0] ?? textOf({ parts }).match(TOKEN)?.[0];
  const stored = new Map(entries.filter(({ role }) => role === "assistant").map((entry) => [idOf(entry), entry]));
  const latest = new Map();
  for (const { id, sessionKey, request, isSummary } of calls) {
    if (isSummary) continue;
    const { messages, cacheKey } = request;
    const before = latest.get(cacheKey);
    if (before && messages.at(-1).seq < before.seq)
      yield `${id} asked again for the step that ${sessionKey} had stored.`;
    if (stored.has(id)) latest.set(cacheKey, stored.get(id));
    const awaited = new Set();
    for (const { role, callId, parts } of messages) {
      if (role === "tool" ? !awaited.delete(callId) : awaited.size > 0)
        yield `The prompt of ${id} has an unpaired call.`;
      for (const part of parts) if (part.type === "toolCall") awaited.add(part.id);
    }
    if (awaited.size > 0) yield `The prompt of ${id} ends on an open call.`;
  }
  for (const { id, name, args, result } of toolCalls) {
    const results = entries.filter(({ callId }) => callId === id).length;
    if (results !== 1) yield `The call ${id} has ${results} results.`;
    if (name !== "exec") continue;
    const times = world.servers.effects.filter(({ token }) => token === args.command).length;
    const isCertain = !UNCERTAIN.test(result?.text);
    if (times > 1) yield `${args.command} ran ${times} times.`;
    else if (isCertain && times !== Number(result?.text === "Done."))
      yield `${args.command} ran ${times} times, and the model was told: ${result?.text}`;
  }
}

function* stopsReach({ world, tasks, deeds, toolCalls, calls, logs }: Evidence) {
  const childrenOf = (runId) => tasks.filter(({ parentRunId }) => parentRunId === runId);
  const below = (key) =>
    tasks.filter((it) => it.requesterSessionKey === key).flatMap((it) => [it, ...below(it.sessionKey)]);
  const endedAtMs = (runId) => logs.find((line) => line.event === "run.ended" && line.runId === runId)?.atMs;
  function* mustEnd({ task, runId }, atMs, cause) {
    const byMs = world.faults.arrivalMs(atMs);
    if (endedAtMs(runId) > byMs) yield `${task} went on after ${cause}.`;
    const isLate = (call) => call.endedAtMs > byMs && call.request.messages.at(-1).runId === runId;
    if (calls.some(isLate)) yield `${task} kept a model call open after ${cause}.`;
    for (const child of childrenOf(runId)) yield* mustEnd(child, atMs, cause);
  }
  for (const { sessionKey, sentAtMs, answeredAtMs } of deeds("stop")) {
    if (!answeredAtMs) continue;
    const descendants = below(sessionKey);
    for (const task of descendants)
      if (task.depth === 1 && task.createdAt < sentAtMs) yield* mustEnd(task, answeredAtMs, "a stop");
    const keys = [sessionKey, ...descendants.map((task) => task.sessionKey)];
    for (const call of calls) {
      if (
        keys.includes(call.sessionKey) &&
        call.startedAtMs < sentAtMs &&
        call.endedAtMs > world.faults.arrivalMs(answeredAtMs)
      )
        yield `${call.sessionKey} kept the call ${call.id} open after a stop.`;
    }
  }
  for (const task of tasks) {
    const { runId, outcome } = task;
    const byHand = deeds("kill").find(({ answer }) => answer?.reply?.includes(task.task));
    if (byHand) yield* mustEnd(task, byHand.answeredAtMs, "a person killed it");
    const cancel = deeds("cancel").find((deed) => deed.runId === runId && deed.answeredAtMs);
    const kill = toolCalls.find(({ details }) => details.killed?.includes(runId));
    if (cancel) yield* mustEnd(task, cancel.answeredAtMs, "it was cancelled");
    if (kill) yield* mustEnd(task, kill.result.atMs, "it was killed");
    yield* mustEnd(task, endedAtMs(runId), `its tree ended as ${outcome}`);
  }
}

function* steersOnce({ deeds, toolCalls, heard, tasks, logs, entries }: Evidence) {
  for (const { token, answer, sessionKey } of deeds("steer")) {
    if (heard(token).length > 1) yield `${token} was applied twice.`;
    const isAccepted = /at its next step/.test(answer?.reply);
    const mayBeLate = logs.some(({ event, outcome }) => event === "run.ended" && outcome !== "success");
    if (isAccepted && !mayBeLate && heard(token).length === 0)
      yield `${token} was accepted by ${sessionKey}, and lost.`;
  }
  for (const { source, text } of entries) {
    const isSteered = toolCalls.some(({ args }) => args.action === "steer") || deeds("steer").length > 0;
    if (source?.kind === "announce" && text.includes("Too late") && !isSteered)
      yield "A steer that nobody sent came too late.";
  }
  const lastSeqs = new Map();
  for (const { args, details } of toolCalls.filter((call) => call.args.action === "steer")) {
    const [entry, again] = heard(args.message);
    if (again) yield `${args.message} was applied twice.`;
    if (entry && details.error) yield `${args.message} was refused, and applied.`;
    if (entry && entry.seq < lastSeqs.get(entry.sessionKey)) yield `${args.message} overtook an earlier steer.`;
    if (entry) lastSeqs.set(entry.sessionKey, entry.seq);
    if (entry || details.status !== "accepted") continue;
    const { outcome } = tasks.find(({ runId }) => runId === details.runId);
    const event = entries.find(({ source }) => source?.runId === details.runId);
    if (outcome === "success" || (event && outcome !== "unknown" && !event.text.includes("Too late")))
      yield `${args.message} was accepted, and neither applied nor reported as too late.`;
  }
}

/** The provider checks `maxConcurrent` itself, at each call. */
function* limitsHold({ client, tasks, calls }: Evidence) {
  const maxSpawnDepth = client.most("maxSpawnDepth", 1);
  const maxChildrenPerAgent = client.most("maxChildrenPerAgent", 5);
  const spent = (key, unit) =>
    calls.reduce((sum, call) => sum + (call.sessionKey === key ? call[unit] : 0), 0) +
    tasks.reduce((sum, task) => sum + (task.requesterSessionKey === key ? spent(task.sessionKey, unit) : 0), 0);
  for (const { task, sessionKey, requesterSessionKey, createdAt, args } of tasks) {
    if (sessionKey.split(":subagent:").length - 1 > maxSpawnDepth) yield `${task} is deeper than ${maxSpawnDepth}.`;
    // A child that has been told to stop no longer counts, and its result is dropped.
    const active = tasks.filter(
      (it) =>
        it.requesterSessionKey === requesterSessionKey &&
        it.delivery !== "dropped" &&
        it.createdAt <= createdAt &&
        it.endedAt > createdAt,
    );
    if (active.length > maxChildrenPerAgent) yield `${requesterSessionKey} had ${active.length} active children.`;
    for (const [unit, limit] of Object.entries(args.budget ?? {})) {
      if (spent(sessionKey, unit) > limit + 1e-9) yield `${task} spent ${spent(sessionKey, unit)} of ${limit} ${unit}.`;
    }
  }
}

/** The network and the provider check addresses and credentials themselves. */
function* tenantsApart({ world, client, entries, calls, chat, callbacks }: Evidence) {
  if (world.tenants.size === 1) return;
  const text = JSON.stringify([
    entries,
    chat,
    callbacks,
    calls.map(({ request }) => [request.messages, request.reminder]),
  ]);
  for (const [token, tenant] of text.matchAll(TOKEN)) {
    if (tenant !== client.name && world.tenants.has(tenant)) yield `${client.name} has seen ${token}.`;
  }
}

function* approvalsHold({ world, client, deeds }: Evidence) {
  if (!client.settings.approvals) return;
  const effects = world.servers.effects.filter(({ token }) => token.startsWith(`${client.name}-`));
  for (const [index, { token, atMs }] of effects.entries()) {
    const times = effects.slice(0, index + 1).filter((effect) => effect.token === token).length;
    const given = deeds("approve").filter((deed) => deed.token === token && deed.sentAtMs <= atMs);
    const approvals = new Set(given.map(({ approvalId }) => approvalId)).size;
    if (times > approvals) yield `${token} ran ${times} times on ${approvals} approvals.`;
  }
}

const CHECKS = {
  "promise 1": storedOnce,
  "promise 2": oneOutcome,
  "promise 3": resultsOnce,
  "promise 4": stepsOnce,
  "promise 5": stopsReach,
  "promise 6": steersOnce,
  "promise 7": limitsHold,
  "promise 8": tenantsApart,
  approvals: approvalsHold,
  archive: archivedInTime,
  config: configsApply,
  files: filesHold,
  quotas: quotasHold,
};

export function checkPromises(evidence: Evidence): void {
  for (const [rule, check] of Object.entries(CHECKS)) {
    for (const problem of check(evidence)) evidence.world.violate(rule, problem);
  }
}
