import { type Actor, erasing } from "../../actor/actor.ts";
import { isOf, type Whose } from "../../actor/address.ts";
import { defineEndpoint, type Handlers } from "../../actor/handlers.ts";
import { defineMemory } from "../../actor/memory.ts";
import { type LiveStream, openStream, SSE_HEADERS, SSE_KEEP_ALIVE } from "../../actor/stream.ts";
import { isRevoked, type Watcher, watcherOf } from "../../actor/watcher.ts";
import type { Task } from "../../api/records.ts";
import type { TaskFilter } from "../../api/tasks.ts";
import type { TreeEvent } from "../../api/tree.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";
import { keyRevoked, userErased } from "./hooks.ts";
import { keyIdsOf } from "./keys.ts";
import { liveRecord } from "./record.ts";
import { findTasks, taskByRunId } from "./task-directory.ts";

// The `Tenant` object hears of every task anyway, so it streams trees from there. All that it keeps for this is in
// memory: a client whose place has been forgotten gets the whole tree again.

/** Takes `rootSessionKey`, `rootRunId`, `user`, `after` and the `Watcher` in its query. */
export const treeEndpoint = defineEndpoint("/tree");

type Root = Pick<TaskFilter, "rootSessionKey" | "rootRunId"> & { user?: string };

interface Watch {
  root: Root;
  /** Tells this watch's event ids from those of one that has been forgotten. */
  name: string;
  /** Counts the changes. */
  seq: number;
  /** The last change of each run, the oldest first. */
  changes: Map<string, number>;
  /** Changes up to this one are no longer known. */
  forgottenSeq: number;
  /** Each with the id of its key. */
  streams: Map<LiveStream, string>;
  leftAtMs: number;
}

const watchesOf = defineMemory(() => new Map<string, Watch>());

function currentWatches(actor: Actor): Map<string, Watch> {
  const watches = watchesOf(actor);
  for (const [key, { streams, leftAtMs }] of watches) {
    const isStale = actor.host.now() - leftAtMs > limits.treeResumeMs || watches.size > 2 * limits.treeStreams;
    if (streams.size === 0 && isStale) watches.delete(key);
  }
  return watches;
}

function watchOf(actor: Actor, root: Root): Watch {
  const watches = currentWatches(actor);
  const openOf = (whose: Whose): number =>
    [...watches.values()].reduce((open, it) => open + (isOf(whose, it.root.user) ? it.streams.size : 0), 0);
  if (root.user !== undefined && openOf(root.user) >= limits.userTreeStreams) {
    throw new Refusal(429, "too_many_streams", `This user has ${limits.userTreeStreams} streams of trees open.`, 10);
  }
  if (openOf(undefined) >= limits.treeStreams) {
    throw new Refusal(429, "too_many_streams", `This tenant has ${limits.treeStreams} streams of trees open.`, 10);
  }
  const key = JSON.stringify(root);
  const watch = watches.get(key) ?? {
    root,
    name: actor.host.uuid().slice(-12),
    seq: 0,
    changes: new Map(),
    forgottenSeq: 0,
    streams: new Map(),
    leftAtMs: actor.host.now(),
  };
  watches.set(key, watch);
  return watch;
}

function format(event: TreeEvent, watch?: Watch): string {
  return `${watch ? `id: ${watch.name}.${watch.seq}\n` : ""}event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}

/** The runs that changed after the event `id`, if that is still known. */
function missed(actor: Actor, watch: Watch, id: string): Task[] | undefined {
  const [name, seq] = id.split(".");
  const after = Number(seq);
  if (name !== watch.name || !(after >= watch.forgottenSeq && after <= watch.seq)) return undefined;
  return [...watch.changes].flatMap(([runId, changed]) => (changed > after && taskByRunId(actor, runId)) || []);
}

function wholeTree(actor: Actor, root: Root): { tasks: Task[]; complete: boolean } {
  const filter = { ...root, limit: limits.treeRuns };
  const { data, next } = findTasks(actor, filter, root.user);
  if (next === null) return { tasks: data.reverse(), complete: true };
  const older = (["waiting", "running", "queued"] as const)
    .flatMap((state) => findTasks(actor, { ...filter, state, after: next }, root.user).data)
    .slice(0, limits.treeRuns);
  return { tasks: [...data, ...older].reverse().sort((a, b) => a.createdAt - b.createdAt), complete: false };
}

function open(actor: Actor, root: Root, after: string, { keyId, untilMs = Infinity }: Watcher): Response {
  const watch = watchOf(actor, root);
  const changed = missed(actor, watch, after);
  const { tasks, complete } = changed ? { tasks: changed, complete: true } : wholeTree(actor, root);
  const stream = openStream(actor.host, SSE_KEEP_ALIVE, () => {
    stopTimer();
    watch.streams.delete(stream);
    watch.leftAtMs = actor.host.now();
  });
  const stopTimer = actor.host.after(Math.min(limits.treeStreamMs, untilMs - actor.host.now()), stream.close);
  watch.streams.set(stream, keyId);
  // Only `ready` has an id, so a client that is cut off before it starts over from where it was.
  const start = tasks.map((task) => format({ type: "task", task }));
  stream.write(start.join("") + format({ type: "ready", now: actor.host.now(), complete }, watch));
  return new Response(stream.body, { headers: SSE_HEADERS });
}

function isIn({ rootSessionKey, rootRunId, user }: Root, task: Task): boolean {
  // Without a user, a run's id names anyone's tree, and a key names the session that has no user.
  const whose = user ?? (rootSessionKey === undefined ? undefined : null);
  return (
    isOf(whose, task.user) &&
    (rootSessionKey ?? task.rootSessionKey) === task.rootSessionKey &&
    (rootRunId ?? task.rootRunId) === task.rootRunId
  );
}

function tell(watch: Watch, task: Task): void {
  const { changes } = watch;
  changes.delete(task.runId);
  changes.set(task.runId, ++watch.seq);
  for (const [runId, seq] of changes) {
    if (changes.size <= limits.treeRuns) break;
    changes.delete(runId);
    watch.forgottenSeq = seq;
  }
  const text = format({ type: "task", task }, watch);
  for (const stream of watch.streams.keys()) stream.write(text);
}

/** Sends tasks that have changed to the clients that follow their trees. */
export function streamTasks(actor: Actor, tasks: Task[]): void {
  if (watchesOf(actor).size === 0) return;
  actor.db.afterCommit(() => {
    for (const watch of currentWatches(actor).values()) {
      for (const task of tasks) if (isIn(watch.root, task)) tell(watch, task);
    }
  });
}

export const treeStream: Handlers = [
  treeEndpoint.handle((actor, request) => {
    const { rootSessionKey, rootRunId, user, after = "" } = Object.fromEntries(new URL(request.url).searchParams);
    const watcher = watcherOf(request);
    if (isRevoked(watcher, { revision: liveRecord(actor).revision, keyIds: keyIdsOf(actor) })) {
      throw new Refusal(401, "unauthorized", "This key has been revoked.");
    }
    return open(actor, { rootSessionKey, rootRunId, user }, after, watcher);
  }),

  keyRevoked.handle((actor, { id }) =>
    actor.db.afterCommit(() => {
      for (const { streams } of watchesOf(actor).values()) {
        for (const [stream, keyId] of streams) if (keyId === id) stream.close();
      }
    }),
  ),

  userErased.handle((actor, { user }) =>
    actor.db.afterCommit(() => {
      for (const { root, streams } of watchesOf(actor).values()) {
        if (root.user === user) for (const stream of streams.keys()) stream.close();
      }
    }),
  ),

  erasing.handle((actor) => {
    for (const { streams } of watchesOf(actor).values()) for (const stream of streams.keys()) stream.close();
  }),
];
