import { textOf } from "../../../src/api/entries.ts";
import { STATUS } from "../../../src/objects/session/subagents/parent/event.ts";
import {
  killedByRequesterAtMs,
  lostAtMs,
  moment,
  overlaps,
  repliesLike,
  runsOf,
  spanOf,
  stopsBelow,
  stopsOf,
  wasEmptied,
  whyUnwanted,
} from "./causes.ts";
import type { Evidence } from "./evidence.ts";
import { archivedInTime, configsApply, filesHold, quotasHold, UNCERTAIN } from "./features.ts";
import { auditedOnce, metricsHold } from "./monitoring.ts";
import { commandsHold } from "./runners.ts";

// Each check yields what is wrong. The numbers are those of the promises in docs/concepts.md.

const TOKEN = /\b(\w+)-[a-z]+-\d+x/g;
const STEER_ACCEPTED = /at its next step/;
const REFUSED = /^This service is suspended|is archived, and can only be read/;

function* messagesOnce(evidence: Evidence) {
  const { world, deeds, heard, toolCalls, tasks, chat } = evidence;
  const refusals = [...new Map(chat.map((it) => [it.id, it])).values()].filter(({ text }) => REFUSED.test(text));
  for (const deed of deeds("message")) {
    const { token, sessionKey, sentAtMs, answeredAtMs, place } = deed;
    const times = heard(token).length;
    if (times > 1) yield `${token} is stored ${times} times.`;
    if (times > 0 || !answeredAtMs) continue;
    // A message in a thread goes to the child that the thread was made for, or else to the thread's own session.
    const thread = chat.find(({ type, id }) => type === "thread.create" && id === place?.threadId);
    const bound = tasks.find(({ task }) => thread?.name.includes(task));
    const key = sessionKey ?? bound?.sessionKey;
    const span = spanOf(evidence, deed);
    if (key && wasEmptied(evidence, key, span)) continue;
    // A chat is acknowledged first, so its refusal is a message. Each excuses one.
    const isHere = ({ conversationId, threadId }) =>
      conversationId === place?.conversationId && threadId === place.threadId;
    const told = refusals.findIndex((it) => isHere(it) && it.atMs >= sentAtMs);
    if (told >= 0) refusals.splice(told, 1);
    else yield `${token} was accepted, and is lost.`;
  }
  for (const { args, details, atMs, result } of toolCalls.filter(({ name }) => name === "sessions_send")) {
    const times = heard(args.message).length;
    if (times > 1) yield `${args.message} is stored ${times} times.`;
    if (args.mode) {
      // A note is never dropped. A steer is, by a run that does not succeed.
      const isLate = runsOf(evidence, details.sessionKey).some(
        (run) => run.runId === details.runId && run.outcome !== "success",
      );
      if (details.status === "accepted" && times === 0 && !isLate) yield `${args.message} was accepted, and is lost.`;
      if (details.status === "error" && details.mode && times > 0) yield `${args.message} was refused, and applied.`;
      continue;
    }
    // A sender that waited has been told of the failure.
    if (times > 0 || !details.runId || details.status === "error") continue;
    const key = args.sessionKey ?? tasks.find(({ task }) => task === args.label).sessionKey;
    if (!wasEmptied(evidence, key, { fromMs: atMs, untilMs: world.faults.arrivalMs(result.atMs) }))
      yield `${args.message} was accepted, and is lost.`;
  }
}

function* storedOnce(evidence: Evidence) {
  const { deeds, heard, toolCalls, tasks, entries } = evidence;
  yield* messagesOnce(evidence);
  for (const { text } of repliesLike(evidence, "spawn", /^Started the run/))
    if (!tasks.some(({ runId }) => text.includes(runId))) yield `There is no task for: ${text}`;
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

function* oneOutcome(evidence: Evidence) {
  const { world, tasks, listed, logs, entries, callbacks, transcripts } = evidence;
  const ends = Map.groupBy(
    logs.filter(({ event }) => event === "run.ended"),
    ({ runId }) => runId,
  );
  for (const runId of new Set(entries.map((entry) => entry.runId))) {
    if (runId && ends.get(runId)?.length !== 1) yield `The run ${runId} ended ${ends.get(runId)?.length ?? 0} times.`;
  }
  for (const sessionKey of transcripts.keys()) {
    for (const { runId, outcome, untilMs } of runsOf(evidence, sessionKey)) {
      if (outcome === "killed" && !stopsOf(evidence, sessionKey).some((stop) => overlaps(stop, moment(untilMs))))
        yield `The run ${runId} of ${sessionKey} was killed, and nobody stopped it.`;
      // Only a run that is cut off again and again ends itself so.
      if (outcome === "unknown" && !logs.some((line) => line.event === "run.tombstoned" && line.runId === runId))
        yield `The run ${runId} of ${sessionKey} ended as unknown without cause.`;
    }
  }
  for (const { task, runId, outcome, value, args } of tasks) {
    const lostMs = lostAtMs(evidence, runId);
    if (lostMs && world.faults.isCalmAt(lostMs)) yield `${task} was given up for lost, and could be reached.`;
    const told = [
      listed.find((other) => other.runId === runId).outcome,
      // A child that could not be reached may have ended in any way, but nobody was told so.
      lostMs ? "unknown" : ends.get(runId)?.[0].outcome,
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
  const { tasks, entries, calls, callbacks, deeds } = evidence;
  for (const it of tasks) {
    const { task, runId, delivery, requesterSessionKey, args } = it;
    const events = entries.filter(({ source }) => source?.runId === runId).sort((a, b) => a.atMs - b.atMs);
    // A redelivery passes a result up from a requester that has read it, and has ended without an answer.
    const isPassedUp = (from, to) =>
      tasks.some(({ sessionKey, endedAt }) => sessionKey === from.sessionKey && endedAt <= to.atMs) &&
      from.sessionKey.split(":subagent:").length > to.sessionKey.split(":subagent:").length &&
      deeds("redeliver").some(
        (deed) => deed.runId === runId && overlaps(spanOf(evidence, deed), { fromMs: from.atMs, untilMs: to.atMs }),
      );
    if (events.slice(1).some((event, index) => !isPassedUp(events[index], event)))
      yield `The result of ${task} was heard by ${events.map(({ sessionKey }) => sessionKey)}.`;
    if (!["answered", "undelivered", "dropped"].includes(delivery)) yield `The result of ${task} is still ${delivery}.`;
    if (args.expectsCompletionMessage === false && events.length > 0) yield `${task} was to send no result, and did.`;
    if (args.callbackUrl) {
      const ids = new Set(callbacks.filter(({ data }) => data.runId === runId).map(({ id }) => id));
      if (ids.size !== 1) yield `The callback of ${task} came under ${ids.size} ids.`;
    }
    // The requester of a task from the API or a schedule has no model that could read the result.
    if (events.length > 0 || /^cron:|:task:/.test(requesterSessionKey)) continue;
    if (!whyUnwanted(evidence, it)) yield `The result of ${task} never reached ${requesterSessionKey}.`;
    // A sub-agent that has ended passes a result up, and only the directory hears what becomes of it there.
    const last = requesterSessionKey.includes(":subagent:") ? evidence.listed.find((row) => row.runId === runId) : it;
    if (last.delivery !== "dropped") yield `Nobody read the result of ${task}, and it counts as ${last.delivery}.`;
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
    // A message that the chat has refused is not edited again.
    if (!versions.some(({ isRefused }) => isRefused) && !text.startsWith("**Finished"))
      yield `A progress message stays at: ${text}`;
  }
  /** Where the person wrote whose message led to the run. */
  const placeOf = (runId) => {
    const first = entries.find((entry) => entry.runId === runId);
    const task = tasks.find((it) => it.runId === first?.source?.runId);
    if (!task) return deeds("message").find(({ token }) => token === first?.text)?.place;
    if (task.args.completionTarget) return undefined;
    const byHand = deeds("spawn").find(({ token }) => token === task.task);
    return byHand ? byHand.place : task.parentRunId && placeOf(task.parentRunId);
  };
  for (const { role, text, runId } of entries) {
    const [token] = (role === "assistant" && text.match(TOKEN)) || [];
    const answered = tasks.find((it) => it.runId === entries.find((entry) => entry.runId === runId)?.source?.runId);
    const isPrivate = answered?.args.completionTarget && answered.parentRunId && placeOf(answered.parentRunId);
    if (token && isPrivate && messages.some((it) => it.text.includes(token)))
      yield `${token} was private, and reached a chat.`;
    const place = token && placeOf(runId);
    if (place && !messages.some((it) => it.text.includes(token) && it.conversationId === place.conversationId))
      yield `${token} did not reach ${place.conversationId}.`;
  }
}

/** A message gets words, a deliberate silence or an error, unless its work went to children. */
function* neverSilent({ entries, deeds, logs }: Evidence) {
  for (const { event, outcome, runId } of logs) {
    if (event !== "run.ended" || outcome !== "success") continue;
    const own = entries.filter((entry) => entry.runId === runId);
    if (!deeds("message").some(({ token }) => token === own[0]?.text)) continue;
    const isAnswered = own.some(({ role, text }) => role === "assistant" && text);
    const hasDelegated = own.some(({ name }) => name === "sessions_spawn" || name === "sessions_yield");
    if (!isAnswered && !hasDelegated) yield `${own[0].text} was met with silence.`;
  }
}

function* cutCallsUnmade({ world, calls }: Evidence) {
  for (const { id, reply } of calls) {
    const command = reply?.cutOff && reply.tools.at(-1)[1].command;
    if (command && world.servers.effects.some(({ token }) => token === command)) yield `${id} was cut off, and ran.`;
  }
}

function* stepsOnce(evidence: Evidence) {
  const { world, calls, entries, toolCalls } = evidence;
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
  for (const { id, name, args, result, sessionKey, runId, atMs } of toolCalls) {
    const results = entries.filter(({ callId }) => callId === id).length;
    if (results !== 1) yield `The call ${id} has ${results} results.`;
    const isCertain = !UNCERTAIN.test(result?.text);
    // An effect is unknown only if the tool was cut off: by a fault, or by the end of its run.
    const isCutOff = () =>
      !world.faults.isCalmAt(result.atMs) ||
      // A suspension or a full lane can keep a recovered run waiting.
      evidence.logs.some(
        (it) =>
          it.event === "run.recovered" &&
          it.runId === runId &&
          overlaps(moment(it.atMs), { fromMs: atMs, untilMs: result.atMs }),
      ) ||
      world.servers.unanswered.has(args.command) ||
      runsOf(evidence, sessionKey).some((run) => run.runId === runId && run.untilMs === result.atMs);
    if (!isCertain && !isCutOff()) yield `Nothing cut off the call ${id}, and the model was told: ${result.text}`;
    if (name !== "exec" || evidence.client.runner) continue;
    const times = world.servers.effects.filter(({ token }) => token === args.command).length;
    if (times > 1) yield `${args.command} ran ${times} times.`;
    else if (isCertain && times !== Number(result?.text === "Done."))
      yield `${args.command} ran ${times} times, and the model was told: ${result?.text}`;
  }
}

function* stopsReach(evidence: Evidence) {
  const { world, tasks, deeds, calls, logs } = evidence;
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
    for (const { atMs } of repliesLike(evidence, "kill", new RegExp(`^Stopped .*${task.task}`)))
      yield* mustEnd(task, atMs, "a person killed it");
    const cancel = deeds("cancel").find((deed) => deed.runId === runId && deed.answeredAtMs);
    const killedAtMs = killedByRequesterAtMs(evidence, runId);
    if (cancel) yield* mustEnd(task, cancel.answeredAtMs, "it was cancelled");
    if (killedAtMs) yield* mustEnd(task, killedAtMs, "it was killed");
    yield* mustEnd(task, endedAtMs(runId), `its tree ended as ${outcome}`);
  }
}

/** How many steers a child's requester was told came too late. Nothing, if its result was not wanted or is lost. */
function reportedLate(evidence: Evidence, runId: string): number | undefined {
  const event = evidence.entries.find(({ source }) => source?.runId === runId);
  if (!event || lostAtMs(evidence, runId)) return undefined;
  return Number(/Too late: it ended before it read (\d+)/.exec(event.text)?.[1] ?? 0);
}

function* steersByPeople(evidence: Evidence) {
  const { deeds, heard, tasks, entries, chat } = evidence;
  /** A run cannot succeed with a steer unread. If it ends in another way, that must be said. */
  function isLate(deed): boolean {
    const { sessionKey, isForChild, answer } = deed;
    const isOpen = (run) => run.outcome !== "success" && overlaps(run, spanOf(evidence, deed));
    if (isForChild) {
      // In a chat, nothing ties the reply that names the child to its command.
      const children = tasks.filter(
        (it) => it.requesterSessionKey === sessionKey && (answer.reply ?? it.task).includes(it.task),
      );
      return children.some(
        ({ runId, sessionKey: key }) =>
          runsOf(evidence, key).some((run) => run.runId === runId && isOpen(run)) &&
          reportedLate(evidence, runId) !== 0,
      );
    }
    return runsOf(evidence, sessionKey)
      .filter(isOpen)
      .some(({ runId, outcome, untilMs }) => {
        const first = entries.find((entry) => entry.runId === runId);
        // A stop empties the inbox. Outside a chat the notice goes to the session's stream, which nobody here reads.
        if (outcome === "killed" || !deeds("message").some(({ token, place }) => place && token === first.text))
          return true;
        return chat.some(({ text, atMs }) => atMs >= untilMs && text?.includes("Too late"));
      });
  }
  const steers = deeds("steer").filter(({ answeredAtMs }) => answeredAtMs);
  for (const deed of steers) {
    const { token, answer, sessionKey } = deed;
    if (heard(token).length > 1) yield `${token} was applied twice.`;
    if (STEER_ACCEPTED.test(answer.reply) && heard(token).length === 0 && !isLate(deed))
      yield `${token} was accepted by ${sessionKey}, and lost.`;
  }
  const accepted = repliesLike(evidence, "steer", STEER_ACCEPTED).filter(({ type }) => type === "message").length;
  const kept = steers.filter((deed) => deed.place && (heard(deed.token).length > 0 || isLate(deed))).length;
  if (accepted > kept) yield `The chat had ${accepted} steers accepted, and ${kept} applied or too late.`;
}

function* steersOnce(evidence: Evidence) {
  const { deeds, toolCalls, heard, tasks } = evidence;
  yield* steersByPeople(evidence);
  const steers = toolCalls.filter((call) => call.args.action === "steer");
  for (const { task, runId, requesterSessionKey, outcome } of tasks) {
    const unread = steers.filter(({ args }) => args.target === task && heard(args.message).length === 0);
    const byPeople = deeds("steer").filter(
      ({ isForChild, sessionKey, token }) =>
        isForChild && sessionKey === requesterSessionKey && heard(token).length === 0,
    );
    const accepted = unread.filter(({ details }) => details.status === "accepted").length;
    const reported = outcome === "success" ? (reportedLate(evidence, runId) ?? 0) : reportedLate(evidence, runId);
    if (reported < accepted) yield `${task} left ${accepted} accepted steers unread, and ${reported} were reported.`;
    const byPeers = toolCalls.filter(
      ({ args }) => ["steer", "resume"].includes(args.mode) && args.label === task && heard(args.message).length === 0,
    );
    if (reported > unread.length + byPeople.length + byPeers.length)
      yield `A steer that nobody sent to ${task} came too late.`;
  }
  const lastSeqs = new Map();
  for (const { args, details } of steers) {
    const [entry, again] = heard(args.message);
    if (again) yield `${args.message} was applied twice.`;
    if (entry && details.error) yield `${args.message} was refused, and applied.`;
    if (entry && entry.seq < lastSeqs.get(entry.sessionKey)) yield `${args.message} overtook an earlier steer.`;
    if (entry) lastSeqs.set(entry.sessionKey, entry.seq);
  }
}

/** The provider checks `maxConcurrent` itself, at each call. */
function* limitsHold(evidence: Evidence) {
  const { client, tasks, calls, toolCalls, deeds } = evidence;
  const spent = (key, unit) =>
    calls.reduce((sum, call) => sum + (call.sessionKey === key ? call[unit] : 0), 0) +
    tasks.reduce((sum, task) => sum + (task.requesterSessionKey === key ? spent(task.sessionKey, unit) : 0), 0);
  for (const { task, sessionKey, requesterSessionKey, createdAt, args } of tasks) {
    // A step works under the config that it began with.
    const spawn = toolCalls.find((call) => call.args.task === task);
    const step = calls.find(({ id }) => spawn?.id.startsWith(`${id}/`));
    const askedAtMs = step?.startedAtMs ?? deeds("spawn").find(({ token }) => token === task)?.sentAtMs ?? createdAt;
    const maxSpawnDepth = client.most("maxSpawnDepth", 1, askedAtMs, createdAt);
    const maxChildrenPerAgent = client.most("maxChildrenPerAgent", 5, askedAtMs, createdAt);
    if (sessionKey.split(":subagent:").length - 1 > maxSpawnDepth) yield `${task} is deeper than ${maxSpawnDepth}.`;
    // A child that its requester has told to stop no longer counts.
    const isStopping = (it) =>
      killedByRequesterAtMs(evidence, it.runId) <= createdAt ||
      stopsBelow(evidence, requesterSessionKey).some((stop) =>
        overlaps(stop, { fromMs: it.createdAt, untilMs: createdAt }),
      );
    const active = tasks.filter(
      (it) =>
        it.requesterSessionKey === requesterSessionKey &&
        it.createdAt <= createdAt &&
        it.endedAt > createdAt &&
        !isStopping(it),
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
  audit: auditedOnce,
  archive: archivedInTime,
  config: configsApply,
  files: filesHold,
  metrics: metricsHold,
  quotas: quotasHold,
  runner: commandsHold,
  silence: neverSilent,
  "cut-off calls": cutCallsUnmade,
};

export function checkPromises(evidence: Evidence): void {
  for (const [rule, check] of Object.entries(CHECKS)) {
    for (const problem of check(evidence)) evidence.world.violate(rule, problem);
  }
}
