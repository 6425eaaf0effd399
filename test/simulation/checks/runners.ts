import type { Job } from "../world/runner.ts";
import { runsOf, spanOf, stopsOf } from "./causes.ts";
import type { Evidence } from "./evidence.ts";

// What the models were told of their commands, against the runner's own ledger.

const NOT_RUN = /was not run|before it began|before this call was made/;
const LOST = /effect is unknown/;
const ABANDONED = /before this call finished/;
const TOLD_REASONS = { exited: /^ran |Exit code 0/m, timeout: /ran out of its time/, stopped: /command was stopped/ };

const isChild = ({ sessionKey }) => sessionKey.includes(":subagent:");

/** The calls that asked about a command, the notices of its end, and the entries of both. */
function newsOf({ toolCalls, entries }: Evidence, exec, { id }: Job) {
  const isOwn = ({ sessionKey }) => sessionKey === exec.sessionKey;
  const calls = [exec, ...toolCalls.filter((call) => isOwn(call) && call.args.sessionId === id)];
  const notices = entries.filter((it) => isOwn(it) && it.text.startsWith(`[Runtime] The background command ${id} `));
  return { calls, notices, told: [...calls.map(({ result }) => result), ...notices] };
}

function* toldTruly({ world }: Evidence, exec, job: Job, { told }) {
  const { script, timeoutMs } = job.command;
  if (timeoutMs !== (exec.args.timeoutSeconds ?? 1800) * 1000) yield `${script} was given ${timeoutMs} ms.`;
  for (const { text, atMs } of told) {
    const other = text.match(/(?<=^(began|ran) )\S+/gm)?.find((it) => it !== script);
    if (other) yield `${script} got the output of ${other}.`;
    for (const [reason, words] of Object.entries(TOLD_REASONS))
      if (words.test(text) && job.reason !== reason) yield `${script} ${job.reason}, and the model was told: ${text}`;
    if (LOST.test(text) && world.faults.isCalmBetween(exec.atMs, atMs))
      yield `Nothing went wrong with ${script}, and the model was told: ${text}`;
    if (text.includes("backup")) yield `Nothing was restored, and the model was told: ${text}`;
  }
}

/** A log repeats the output, and so may a poll after a notice. */
function* toldOnce({ command: { script } }: Job, { calls, notices }) {
  const polled = calls.filter(({ args }) => args.action !== "log").map(({ result }) => result.text);
  for (const word of ["began", "ran"]) {
    for (const text of [polled.join(), ...notices.map((it) => it.text)])
      if (text.split(`${word} ${script}`).length > 2) yield `The output of ${script} came twice.`;
  }
  const isKnown = ({ seq }) => calls.some(({ result }) => result.seq < seq && TOLD_REASONS.exited.test(result.text));
  if (notices.length > 1 || notices.some(isKnown)) yield `The end of ${script} was told twice.`;
}

/** When the session was bound to end the command, with the cause. */
function* dutiesToStop(evidence: Evidence, exec, { calls, told }) {
  const { sessionKey, runId, atMs, result } = exec;
  for (const deed of evidence.deeds("stop")) {
    if (deed.sessionKey === sessionKey && deed.sentAtMs > atMs && deed.answeredAtMs)
      yield [spanOf(evidence, deed).untilMs, "a stop"];
  }
  if (ABANDONED.test(result.text)) yield [result.atMs, "the end of its call"];
  if (isChild(exec)) yield [runsOf(evidence, sessionKey).find((run) => run.runId === runId).untilMs, "its run"];
  for (const call of calls.filter(isKill)) {
    // A later call of a step waits for those before it.
    yield [call.id.endsWith("/0") ? call.atMs : call.result.atMs, "it was killed"];
  }
  for (const it of told) if (LOST.test(it.text)) yield [it.atMs, "it was given up"];
}

function isKill({ args, result }): boolean {
  return ["kill", "remove"].includes(args.action) && !/before this call was made|may not use/.test(result.text);
}

function* endsRightly(evidence: Evidence, exec, job: Job, news) {
  const { script } = job.command;
  const duties = [...dutiesToStop(evidence, exec, news)];
  for (const [atMs, cause] of duties)
    if (job.endedAtMs > evidence.world.faults.arrivalMs(atMs)) yield `${script} went on after ${cause}.`;
  const isStopped = stopsOf(evidence, exec.sessionKey).some(({ untilMs }) => untilMs >= exec.atMs);
  // Nobody waits for the end of a command that was to be stopped.
  if (isStopped || duties.length > 0) return;
  if (job.reason === "stopped") yield `${script} was stopped, and nobody asked for that.`;
  const words = job.reason === "exited" ? new RegExp(`^ran ${script}`, "m") : TOLD_REASONS[job.reason];
  if (!news.told.some(({ text }) => words?.test(text))) yield `${script} ${job.reason}, and its session never heard.`;
}

export function* commandsHold(evidence: Evidence) {
  const { world, client, toolCalls, runnerStatus } = evidence;
  if (!client.runner) return;
  if (runnerStatus.commands > 0) yield `The service still holds ${runnerStatus.commands} commands.`;
  const execs = new Map(toolCalls.filter(({ name }) => name === "exec").map((call) => [call.args.command, call]));
  const jobs = Map.groupBy(client.runner.ledger, ({ command }) => command.script);
  for (const [script, { result }] of execs) {
    const [outcome] = /was not run|has not answered|was restarted|Still running/.exec(result.text) ?? [];
    if (outcome) world.count(`runner's call: ${outcome}`);
    if (!jobs.has(script) && /^began |Still running/m.test(result.text))
      yield `${script} never ran, and the model was told: ${result.text}`;
  }
  for (const [script, [job, again]] of jobs) {
    const exec = execs.get(script);
    if (again) yield `${script} ran twice.`;
    else if (!exec) yield `The runner of ${client.name} ran ${script}, which none of its sessions asked for.`;
    else if (NOT_RUN.test(exec.result.text)) yield `${script} ran, and the model was told: ${exec.result.text}`;
    else {
      const news = newsOf(evidence, exec, job);
      yield* toldTruly(evidence, exec, job, news);
      yield* toldOnce(job, news);
      yield* endsRightly(evidence, exec, job, news);
    }
  }
}
