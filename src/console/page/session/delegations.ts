import { type Entry, textOf, toolCallsOf } from "../../../api/entries.ts";
import type { Outcome, Task } from "../../../api/records.ts";
import type { SessionDetail } from "../../../api/sessions.ts";
import type { Feed } from "../data/feed.ts";
import type { Stretch, Tree } from "../data/tree.ts";
import { type Total, totalOf } from "../ui/format.ts";
import { nameOf, type Status, statusOf } from "../ui/status.tsx";

/** Starts the id of a row that stands for the session's own turns. */
export const OWN_TURNS = "own-";

/** One row of the timeline. */
export interface Run {
  id: string;
  name: string;
  status: Status;
  createdAt: number;
  startedAt?: number;
  endedAt?: number;
  stretches: Stretch[];
  total: Total;
  children: Run[];
}

/** All that one message led to. */
export interface Delegation {
  id: string;
  title: string;
  roots: Run[];
  runs: Run[];
  /** Without the agents of workflows, of which only some are rows. */
  tasks: Task[];
  total: Total;
}

function runOf(task: Task, tree: Tree): Run {
  const { runId: id, createdAt, startedAt, endedAt } = task;
  const times = { createdAt, startedAt, endedAt, stretches: tree.stretchesOf(task) };
  return {
    id,
    name: nameOf(task),
    status: statusOf(task),
    ...times,
    total: totalOf([task.progress?.usage ?? task.usage]),
    children: [],
  };
}

/** The runs of the session itself that started tasks. */
export function rootRunsOf({ tasks }: Tree): string[] {
  return [...new Set([...tasks.values()].map(({ rootRunId }) => rootRunId))].filter((id) => !tasks.has(id));
}

/** Sorts the session's turns by the message that they go back to. A turn that a result starts has a run of its own. */
function entriesByRoot(history: Entry[], tree: Tree): Map<string | undefined, Entry[]> {
  const roots = new Set(rootRunsOf(tree));
  const rootOfRun = new Map<string | undefined, string | undefined>();
  let announced: string | undefined;
  return Map.groupBy(history, (entry) => {
    const { runId } = entry;
    const source = entry.role === "user" ? entry.source : undefined;
    if (source?.kind === "announce") announced = tree.tasks.get(source.runId)?.rootRunId;
    // The runtime starts a turn to ask again for an answer to the results before it.
    const answers = source?.kind === "announce" || (source?.kind === "runtime" && !roots.has(runId ?? ""));
    if (!rootOfRun.has(runId)) rootOfRun.set(runId, answers ? announced : runId);
    return rootOfRun.get(runId);
  });
}

/** The runs that did not succeed. */
function outcomesIn(history: Entry[], session: SessionDetail | undefined): Map<string | undefined, Outcome> {
  const endings = [
    ...history.map((entry) => (entry.role === "user" ? entry.previousRun : undefined)),
    session?.lastRun,
  ];
  return new Map(endings.flatMap((ending) => (ending ? [[ending.runId, ending.outcome]] : [])));
}

function stretchOf(entry: Entry): Stretch[] {
  if (entry.role === "user") return [];
  const span = { from: entry.startedAtMs ?? entry.atMs, to: entry.atMs };
  if (entry.role === "assistant") return [{ ...span, kind: "model", name: entry.model }];
  return [{ ...span, kind: entry.isError ? "failed" : "tool", name: entry.name }];
}

const isUnfinished = ({ state, delivery }: Task): boolean =>
  state !== "ended" || delivery === "stored" || delivery === "consumed";

function ownTurns(entries: [Entry, ...Entry[]], tasks: Task[], session: SessionDetail | undefined, outcome: Outcome) {
  const last = entries.at(-1) ?? entries[0];
  const isLive = session !== undefined && session.runId === last.runId && session.state !== "idle";
  const state = isLive && session.state !== "idle" ? session.state : tasks.some(isUnfinished) ? "waiting" : "ended";
  const waitingOn = isLive ? session.waitingOn : "children";
  const isInTool = last.role === "assistant" && toolCallsOf(last).length > 0;
  const open = state === "running" ? (isInTool ? "tool" : "model") : waitingOn === "approval" && "approval";
  const endedAt = tasks.reduce((latest, task) => Math.max(latest, task.endedAt ?? 0), last.atMs);
  return {
    name: session?.agentId ?? "",
    status: statusOf({ state, outcome, waitingOn, activity: isInTool ? "Working" : "model" }),
    createdAt: entries[0].atMs,
    startedAt: entries[0].atMs,
    endedAt: state === "ended" ? endedAt : undefined,
    stretches: [...entries.flatMap(stretchOf), ...(open ? [{ kind: open, from: last.atMs } satisfies Stretch] : [])],
    total: totalOf(entries.flatMap((entry) => (entry.role === "assistant" && entry.usage) || [])),
  };
}

/** The newest first. Tasks that no turn started are put together. */
export function delegationsOf(tree: Tree, { history, session }: Feed): Delegation[] {
  const entries = entriesByRoot(history, tree);
  const outcomes = outcomesIn(history, session);
  const sorted = [...tree.tasks.values()].sort((a, b) => a.createdAt - b.createdAt);
  const groups = Map.groupBy(sorted, ({ rootRunId }) => (tree.tasks.has(rootRunId) ? "direct" : rootRunId));
  return [...groups].reverse().map(([id, all]) => {
    const tasks = all.filter((task) => !tree.isAgent(task));
    const working = all.filter((task) => tree.isAgent(task) && task.state !== "ended");
    const usages = [...tasks, ...working].map(({ usage, progress }) => progress?.usage ?? usage);
    const runs = new Map(all.map((task) => [task.runId, runOf(task, tree)]));
    const tops: Run[] = [];
    for (const { runId, parentRunId = "" } of all)
      (runs.get(parentRunId)?.children ?? tops).push(runs.get(runId) as Run);
    const [first, ...rest] = entries.get(id) ?? [];
    if (!first) {
      const title = id === "direct" ? "Started directly" : "From an earlier message";
      return { id, title, roots: tops, runs: [...runs.values()], tasks, total: totalOf(usages) };
    }
    const last = rest.at(-1) ?? first;
    // A stop that comes between the turns ends none of them.
    const isStopped = last.role === "tool" && tasks.some((it) => it.outcome === "killed" && it.delivery === "dropped");
    const ending = outcomes.get(last.runId) ?? "success";
    const own = ownTurns([first, ...rest], tasks, session, ending === "success" && isStopped ? "killed" : ending);
    const root = { ...own, id: OWN_TURNS + id, children: tops };
    const total = totalOf([...usages, { input: own.total.tokens, output: 0, usd: own.total.usd }]);
    return { id, title: textOf(first).slice(0, 200), roots: [root], runs: [root, ...runs.values()], tasks, total };
  });
}
