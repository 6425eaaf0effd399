import { setTimeout as sleep } from "node:timers/promises";
import type { Approval } from "../api/approvals.ts";
import type { Page } from "../api/pages.ts";
import type { Task } from "../api/records.ts";
import { approvalFinder, requestText } from "./approvals.ts";
import type { Client } from "./client.ts";
import type { Conversation } from "./conversation.ts";
import { printable } from "./format.ts";
import { progressLine, statusOf, treeLines } from "./task-text.ts";

const POLL_MS = 500;

type Draw = (sessionKey: string, tasks: Task[], isLast: boolean) => void;

/** Shows the session's sub-agents on stderr until `work` has settled, and gives them as they then are. */
export async function showTree(
  client: Client,
  conversation: Conversation,
  work: Promise<unknown>,
  onApproval: (approval: Approval, settled: AbortSignal) => Promise<void>,
): Promise<Task[]> {
  let draw = process.stderr.isTTY ? redrawInPlace() : logChanges();
  const findApprovals = approvalFinder(client, conversation);
  const settled = new AbortController();
  void Promise.allSettled([work]).then(() => settled.abort());
  let tasks: Task[] = [];
  for (;;) {
    const isLast = await sleep(POLL_MS, false, { signal: settled.signal }).catch(() => true);
    const { sessionKey } = conversation;
    // The tree is a view: a failure to read it, such as a rate limit, must not cost the answer.
    tasks = await (isLast ? listExactly : listTree)(client, sessionKey).catch(() => tasks);
    draw(sessionKey, tasks, isLast);
    if (isLast) return tasks;
    for (const approval of await findApprovals()) {
      console.error(requestText(approval));
      await onApproval(approval, settled.signal);
      // The tree goes on below the request.
      if (process.stderr.isTTY) draw = redrawInPlace();
    }
  }
}

/** A workflow stands for its agents, of which there may be thousands. A tree that large is read level by level. */
async function listTree(client: Client, rootSessionKey: string): Promise<Task[]> {
  const { data, next } = await client.get<Page<Task>>(`/v1/tasks?${new URLSearchParams({ rootSessionKey })}`);
  const below = async (requesterSessionKey: string): Promise<Task[]> => {
    const tasks = next
      ? await client.list<Task>("/v1/tasks", { requesterSessionKey })
      : data.filter((task) => task.requesterSessionKey === requesterSessionKey);
    const parents = tasks.filter(({ runtime }) => runtime === "subagent");
    return [...tasks, ...(await Promise.all(parents.map(({ sessionKey }) => below(sessionKey)))).flat()];
  };
  return (await below(rootSessionKey)).sort((a, b) => b.createdAt - a.createdAt);
}

/** The list can be out of date. Reading an ended task first updates the list for that task and its descendants. */
async function listExactly(client: Client, sessionKey: string): Promise<Task[]> {
  const top = (await listTree(client, sessionKey)).filter((task) => task.requesterSessionKey === sessionKey);
  await Promise.allSettled(top.map(({ runId }) => client.get(`/v1/tasks/${runId}`)));
  return listTree(client, sessionKey);
}

function redrawInPlace(): Draw {
  const screen = process.stderr;
  let height = 0;
  return (sessionKey, tasks, isLast) => {
    const lines = [isLast ? sessionKey : `${sessionKey}: working`, ...treeLines(tasks, sessionKey, Date.now())];
    // The cursor cannot go back over lines that have scrolled away or wrapped.
    const room = isLast ? lines.length : Math.max(1, (screen.rows || 24) - 2);
    const shown = lines.length > room ? [...lines.slice(0, room), `… and ${lines.length - room} more`] : lines;
    screen.moveCursor(0, -height);
    screen.cursorTo(0);
    screen.clearScreenDown();
    screen.write(`${WRAP_OFF}${printable(shown.join("\n"))}${WRAP_ON}\n`);
    height = shown.length;
  };
}

const WRAP_OFF = "\u001b[?7l";
const WRAP_ON = "\u001b[?7h";

/** A workflow gets a new line with each phase, and each tenth of its agents. */
function stageOf(task: Task): string {
  const { phase, queued = 0, running = 0, succeeded = 0, failed = 0 } = task.progress ?? {};
  return `${statusOf(task)} ${phase} ${Math.floor((10 * (succeeded + failed)) / (queued + running + succeeded + failed))}`;
}

function logChanges(): Draw {
  const statuses = new Map<string, string>();
  return (sessionKey, tasks, isLast) => {
    const changed = tasks.filter((task) => statuses.get(task.runId) !== stageOf(task));
    for (const task of changed) statuses.set(task.runId, stageOf(task));
    const lines = isLast
      ? [sessionKey, ...treeLines(tasks, sessionKey, Date.now())]
      : changed.map((task) => progressLine(task, Date.now()));
    for (const line of lines) console.error(printable(line));
  };
}
