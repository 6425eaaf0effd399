import type { Deed } from "../people.ts";
import type { Evidence } from "./evidence.ts";

// A promise has exceptions. Each needs a cause that is on record: in that very session, and at a time that fits.

const SILENCES = ["NO_REPLY", '{"action":"NO_REPLY"}', "ANNOUNCE_SKIP"];

export interface Span {
  fromMs: number;
  untilMs: number;
}

export function overlaps(a: Span, b: Span): boolean {
  return a.fromMs <= b.untilMs && b.fromMs <= a.untilMs;
}

export function moment(atMs: number): Span {
  return { fromMs: atMs, untilMs: atMs };
}

/** When a request took effect. A chat is answered at once, and its command is run afterwards. */
export function spanOf({ world }: Evidence, { sentAtMs, answeredAtMs = Infinity, place }: Deed): Span {
  return { fromMs: sentAtMs, untilMs: place ? world.faults.arrivalMs(answeredAtMs) : answeredAtMs };
}

export function runsOf({ logs }: Evidence, sessionKey: string) {
  const own = logs.filter((line) => line.sessionKey === sessionKey);
  return own
    .filter(({ event }) => event === "run.ended")
    .map(({ runId, outcome, atMs }) => {
      const began = own.find((line) => line.event === "run.began" && line.runId === runId);
      return { runId, outcome, fromMs: began.atMs, untilMs: atMs };
    });
}

/** The end of a stretch from `atMs` that the spans cover without a gap. */
function coveredUntilMs(spans: Span[], atMs: number): number {
  return spans
    .toSorted((a, b) => a.fromMs - b.fromMs)
    .reduce((endMs, { fromMs, untilMs }) => (fromMs <= endMs ? Math.max(endMs, untilMs) : endMs), atMs);
}

/** When its requester gave a child up for lost. What the child did from then on, nobody was told. */
export function lostAtMs({ logs }: Evidence, runId: string): number | undefined {
  return logs.find(({ event, childRunId }) => event === "child.dead" && childRunId === runId)?.atMs;
}

/** The replies to commands that match, whether by the API or in a chat, with the time of each. */
export function repliesLike({ deeds, chat }: Evidence, kind: Deed["kind"], pattern: RegExp) {
  const inChat = chat.filter((event) => event.type === "message" && event === chat.find(({ id }) => id === event.id));
  const byApi = deeds(kind).map(({ answer, answeredAtMs }) => ({ text: answer?.reply ?? "", atMs: answeredAtMs }));
  return [...inChat, ...byApi].filter(({ text }) => pattern.test(text));
}

/** When the requester's own model killed the child. It then needs no news of it. */
export function killedByRequesterAtMs({ toolCalls }: Evidence, runId: string): number | undefined {
  return toolCalls.find(({ details }) => details.killed?.includes(runId))?.result.atMs;
}

/** The times at which a session may have been told to stop. */
export function stopsOf(evidence: Evidence, sessionKey: string): Span[] {
  const { world, deeds, tasks, toolCalls } = evidence;
  const sentTo = (kind, key) => deeds(kind).filter((deed) => deed.sessionKey === key && deed.answeredAtMs);
  const task = tasks.find((it) => it.sessionKey === sessionKey);
  if (!task) return sentTo("stop", sessionKey).map((deed) => spanOf(evidence, deed));

  const { runId, requesterSessionKey, createdAt, endedAt } = task;
  const isNamed = repliesLike(evidence, "kill", new RegExp(`^Stopped .*${task.task}`)).length > 0;
  // A kill does not name the children that have ended, and still stops what they have been given since.
  const byPeople = sentTo("kill", requesterSessionKey)
    .map((deed) => spanOf(evidence, deed))
    .filter(({ untilMs }) => isNamed || untilMs >= endedAt);
  const byModel = toolCalls
    .filter(({ args, sessionKey: key }) => key === requesterSessionKey && args.action === "kill")
    .filter(({ args }) => ["all", task.task].includes(args.target))
    // A crash can come between the kill and the storing of its result.
    .map(({ atMs, result }) => ({ fromMs: atMs, untilMs: result.atMs }));
  const cancels = deeds("cancel").filter((deed) => deed.runId === runId && deed.answeredAtMs);
  const lost = [lostAtMs(evidence, runId)].filter(Boolean).map(moment);
  return [...byPeople, ...byModel, ...cancels.map((deed) => spanOf(evidence, deed)), ...lost]
    .concat(stopsBelow(evidence, requesterSessionKey))
    .filter(({ untilMs }) => untilMs >= createdAt)
    .map(({ fromMs, untilMs }) => ({ fromMs, untilMs: world.faults.arrivalMs(untilMs) }));
}

/** The times at which a session may have stopped its children: at a stop, or when its task ended without success. */
export function stopsBelow(evidence: Evidence, sessionKey: string): Span[] {
  const isTask = ({ runId }) => evidence.tasks.some((task) => task.runId === runId);
  const failed = runsOf(evidence, sessionKey).filter((run) => isTask(run) && run.outcome !== "success");
  return [...stopsOf(evidence, sessionKey), ...failed.map(({ untilMs }) => moment(untilMs))];
}

/** Whether a stop emptied the inbox while a message that came within the span still waited for its turn. */
export function wasEmptied(evidence: Evidence, sessionKey: string, { fromMs, untilMs }: Span): boolean {
  const runs = runsOf(evidence, sessionKey);
  const waiting = { fromMs, untilMs: coveredUntilMs(runs, untilMs) };
  return runs.some((run) => run.outcome === "killed" && overlaps(moment(run.untilMs), waiting));
}

/** Why a result may stay out of its requester's transcript, if it may. */
export function whyUnwanted(evidence: Evidence, task): string | undefined {
  const { world, entries, tasks } = evidence;
  const { runId, outcome, requesterSessionKey, createdAt } = task;
  const said = entries.findLast((entry) => entry.runId === runId && entry.role === "assistant" && entry.text)?.text;
  if (outcome === "success" && SILENCES.includes(said)) return "It was silent.";
  if (task.args.expectsCompletionMessage === false) return "Its spawn expected none.";
  if (outcome === "killed") return "It was stopped.";
  if (killedByRequesterAtMs(evidence, runId)) return "Its requester stopped it, though too late.";
  // A result waits while its requester answers in another chat, or has yielded until more of them are in.
  const siblings = tasks
    .filter((it) => it.requesterSessionKey === requesterSessionKey)
    .map((it) => ({ fromMs: it.createdAt, untilMs: world.faults.arrivalMs(it.endedAt) }));
  const untilMs = coveredUntilMs([...siblings, ...runsOf(evidence, requesterSessionKey)], createdAt);
  const isStopped = stopsBelow(evidence, requesterSessionKey).some((it) =>
    overlaps(it, { fromMs: createdAt, untilMs }),
  );
  return isStopped ? "It came after a stop or a reset." : undefined;
}
