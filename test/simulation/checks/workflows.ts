import { textOf } from "../../../src/api/entries.ts";
import { isOutOfBudget } from "../../../src/objects/session/subagents/budget.ts";
import type { World } from "../world/world.ts";

/** One run of a script or a batch, with what people did to it. */
export interface Played {
  program;
  terms;
  task;
  /** The bodies of the events that it accepted, in order. */
  events: string[];
  isCancelled: boolean;
  earlier?: Played;
}

function labelsOf({ items, args }): string[] {
  return items?.map(({ id }) => id) ?? [...args.first, args.witness, ...args.naps.map(([, token]) => token)];
}

function* agentsOnce({ program, task, earlier }: Played, tasks, answers) {
  const retries = (program.args ?? program.items[0]).retries;
  const attemptsAt = (label, { runId }) => tasks.filter((it) => it.parentRunId === runId && it.label === label);
  const labels = labelsOf(program);
  if (answers && answers.length !== labels.length) yield `${labels.length} calls got ${answers.length} results.`;
  for (const label of labels) {
    const own = attemptsAt(label, task);
    // The witness's task holds the time, so in a rerun it is a new call.
    const before = earlier ? attemptsAt(label, earlier.task) : [];
    const isNewCall = label === program.args?.witness;
    const successes = [...own, ...(isNewCall ? [] : before)].filter(({ outcome }) => outcome === "success");
    if (successes.length > 1) yield `${label} succeeded, and ran again.`;
    const counted = own.filter(({ lastError }) => !isOutOfBudget(lastError));
    if (counted.length > retries + 1) yield `${label} ran ${counted.length} times, with ${retries} retries.`;
    if (!answers) continue;
    const { said } = answers.find((answer) => answer.label === label) ?? {};
    if (successes[0] ? said !== successes[0].result : !said?.failed)
      yield `${label} said ${successes[0]?.result}, and the workflow heard ${JSON.stringify(said)}.`;
  }
}

function* boundsHold({ provider }: World, { task, terms }: Played, agents) {
  for (const { label, state, createdAt } of agents) {
    if (state !== "ended") yield `${label} has not ended.`;
    if (task.outcome !== "unknown" && createdAt > task.endedAt) yield `${label} began after its workflow had ended.`;
    const live = agents.filter((it) => it.createdAt <= createdAt && it.endedAt > createdAt).length;
    if (live > terms.concurrency) yield `${live} agents worked at once under concurrency ${terms.concurrency}.`;
  }
  const calls = provider.calls.filter((call) => agents.some(({ sessionKey }) => sessionKey === call.sessionKey));
  const spent = calls.reduce((sum, { tokens }) => sum + tokens, 0);
  if (spent > terms.budget?.tokens) yield `Its agents spent ${spent} of ${terms.budget.tokens} tokens.`;
}

function* scriptRepeats({ provider, servers }: World, { program, task, events, earlier }: Played, agents) {
  const { witnessed, ran, events: heard } = task.value;
  const keys = agents.filter(({ label }) => label === program.args.witness).map(({ sessionKey }) => sessionKey);
  for (const { sessionKey, request } of provider.calls) {
    const told = request.messages.map(textOf).join("\n");
    if (keys.includes(sessionKey) && !told.includes(witnessed)) yield `It saw ${told}, and later ${witnessed}.`;
  }
  if (earlier) return;
  if (heard.join() !== events.join()) yield `It was sent the events ${events}, and heard ${heard}.`;
  const effects = servers.effects.filter(({ token, atMs }) => token === program.args.command && atMs <= task.endedAt);
  if (effects.length > 1 || (ran === "Done." && effects.length === 0)) yield `Its command ran ${effects.length} times.`;
}

/** Promise 10. */
export function* checkWorkflow(world: World, played: Played, tasks, results) {
  const { task, program, isCancelled, earlier } = played;
  const agents = tasks.filter(({ parentRunId }) => parentRunId === task.runId);
  const isGivenUp = world.logs.some(
    ({ event, runId, childRunId }) =>
      (event === "run.tombstoned" && runId === task.runId) || (event === "child.dead" && childRunId === task.runId),
  );
  const isExplained = task.outcome === "success" || (task.outcome === "killed" && isCancelled) || isGivenUp;
  if (!isExplained) yield `The workflow is ${task.outcome ?? task.state}: ${task.lastError}`;
  const isWhole = task.outcome === "success";
  const items = results?.map(({ id, result, error }) => ({ label: id, said: result ?? { failed: error } }));
  if (isWhole && items && items.map(({ label }) => label).join() !== labelsOf(program).join())
    yield "The results are not in the items' order.";
  yield* agentsOnce(played, tasks, isWhole ? (items ?? task.value.heard) : undefined);
  yield* boundsHold(world, played, agents);
  if (isWhole && !items) yield* scriptRepeats(world, played, agents);
  const effects = world.servers.effects.filter(({ token }) => token === program.args?.command).length;
  // A rerun tries a command again unless it is known to have succeeded.
  if (earlier && effects > (earlier.task.value?.ran === "Done." ? 1 : 2)) yield `Its command ran ${effects} times.`;
  const { queued, running, succeeded, failed } = task.progress ?? {};
  if (isWhole && (queued + running > 0 || succeeded + failed !== labelsOf(program).length))
    yield `Its progress ends at ${JSON.stringify({ queued, running, succeeded, failed })}.`;
}
