import type { Task } from "../../../api/records.ts";
import type { Step, StepPage, TreeEvent } from "../../../api/tree.ts";
import { get, isFinal, messageOf, sessionPath, taskPath } from "./api.ts";
import { pause, Store } from "./store.ts";
import { follow } from "./streams.ts";
import { ofUser } from "./users.ts";

/** Leaves most of the browser's connections to what the reader does. */
const STEP_READERS = 2;
const RETRY_MS = 2000;
/** A larger tree is drawn less often. */
const DRAW_MS_FOR_EACH_RUN = 1;
const LONGEST_DRAW_MS = 500;
/** Of a workflow's agents that have ended, this many that succeeded are kept, and as many that did not. */
const ENDED_AGENTS = 50;
/** The runs that are read one by one, because newer ones have crowded them out of the stream's start. */
const MISSING_PARENTS = 20;

/** A part of a run's time. One without an end is still going on. */
export interface Stretch {
  kind: "queue" | "life" | "model" | "tool" | "failed" | "approval";
  from: number;
  to?: number;
  name?: string;
}

interface Steps {
  steps: Step[];
  stateSince?: number;
  version: string;
}

/** The tasks below one session, kept current by its stream. */
export class Tree extends Store {
  readonly tasks = new Map<string, Task>();
  isReady = false;
  isComplete = true;
  failure = "";
  #clockOffsetMs = 0;
  #keptId = "";
  readonly #steps = new Map<string, Steps>();
  /** Waits, and calls that were cut off. They leave no step, so they are kept as they were seen. */
  readonly #seen = new Map<string, Stretch[]>();
  readonly #reading = new Set<string>();
  readonly #signal: AbortSignal;

  constructor(rootSessionKey: string, signal: AbortSignal) {
    super();
    this.#signal = signal;
    const onBreak = (error: unknown) => {
      this.failure = messageOf(error);
      this.changed();
    };
    const path = `/v1/tree/events?${new URLSearchParams({ rootSessionKey })}`;
    follow<TreeEvent>(path, signal, { onEvent: (event) => this.#take(event), onBreak, resumes: true }).catch(onBreak);
  }

  override changed(): void {
    super.changed(Math.min(16 + this.tasks.size * DRAW_MS_FOR_EACH_RUN, LONGEST_DRAW_MS));
  }

  override changedNow(): void {
    this.#prune();
    super.changedNow();
  }

  /** Has this run among the tasks, however old it is. */
  keep(runId: string): void {
    this.#keptId = runId;
    if (this.isReady) void this.#fetch(runId);
  }

  async #fetch(runId: string): Promise<void> {
    if (!runId || this.tasks.has(runId)) return;
    const task = await get<Task>(taskPath(runId)).catch(() => undefined);
    if (!task || this.tasks.has(runId)) return;
    this.tasks.set(runId, task);
    this.changed();
  }

  #fetchMissing(): void {
    const parents = this.isComplete ? [] : [...this.tasks.values()].flatMap(({ parentRunId }) => parentRunId ?? []);
    const missing = [...new Set(parents)].filter((runId) => !this.tasks.has(runId)).slice(0, MISSING_PARENTS);
    for (const runId of [this.#keptId, ...missing]) void this.#fetch(runId);
  }

  /** Whether a workflow asked for it. Its workflow's `progress` counts it. */
  isAgent({ parentRunId = "" }: Task): boolean {
    return this.tasks.get(parentRunId)?.progress !== undefined;
  }

  #prune(): void {
    const tasks = [...this.tasks.values()];
    const needed = new Set([this.#keptId, ...tasks.map(({ parentRunId }) => parentRunId)]);
    const ended = tasks.filter((task) => task.state === "ended" && this.isAgent(task) && !needed.has(task.runId));
    for (const alike of Map.groupBy(ended, (task) => `${task.parentRunId} ${task.outcome === "success"}`).values()) {
      for (const { runId } of alike.sort((a, b) => a.createdAt - b.createdAt).slice(0, -ENDED_AGENTS)) {
        for (const held of [this.tasks, this.#steps, this.#seen]) held.delete(runId);
      }
    }
  }

  /** The service's time, which this machine's clock may be far from. */
  now(): number {
    return Date.now() + this.#clockOffsetMs;
  }

  #take(event: TreeEvent): void {
    if (event.type === "task") {
      this.#keepSeen(event.task);
      this.tasks.set(event.task.runId, event.task);
    } else {
      this.#clockOffsetMs = event.now - Date.now();
      this.isComplete &&= event.complete;
      this.isReady = true;
      this.failure = "";
      this.#fetchMissing();
    }
    this.changed();
  }

  #keepSeen(task: Task): void {
    const before = this.tasks.get(task.runId);
    const open = before && this.#openStretch(before);
    if (!open || before.state === task.state) return;
    const isCutOff = task.state === "ended" && task.outcome !== "success";
    if (open.kind !== "approval" && open.kind !== "queue" && !isCutOff) return;
    const to = Math.min(task.endedAt ?? Infinity, this.now());
    this.#seen.set(task.runId, [...(this.#seen.get(task.runId) ?? []), { ...open, to }]);
  }

  #openStretch({ runId, state, activity = "model", waitingOn, startedAt, lastProgressAt }: Task): Stretch | undefined {
    const { steps = [], stateSince = 0 } = this.#steps.get(runId) ?? {};
    const from = Math.max(lastProgressAt, stateSince, steps.at(-1)?.endedAt ?? 0);
    if (state === "running") return { kind: activity === "model" ? "model" : "tool", from };
    if (state === "queued" && startedAt) return { kind: "queue", from, name: "Queued" };
    return state === "waiting" && waitingOn === "approval" ? { kind: "approval", from, name: "Approval" } : undefined;
  }

  /** What is known so far of how the run spent its time. Later stretches are drawn over earlier ones. */
  stretchesOf(task: Task): Stretch[] {
    const steps = (this.#steps.get(task.runId)?.steps ?? []).map(
      ({ kind, isError, startedAt, endedAt, name }): Stretch => ({
        kind: isError ? "failed" : kind,
        from: startedAt,
        to: endedAt,
        name,
      }),
    );
    const open = this.#openStretch(task);
    return [...(this.#seen.get(task.runId) ?? []), ...steps, ...(open ? [open] : [])];
  }

  /** Reads the new steps of the first few of these runs that have any. Call it again after each change. */
  readSteps(runIds: Iterable<string>): void {
    for (const task of [...runIds].flatMap((runId) => this.tasks.get(runId) ?? [])) {
      if (this.#reading.size >= STEP_READERS) return;
      const version = `${task.state} ${task.lastProgressAt} ${task.steps} ${task.activity}`;
      const isBehind = task.startedAt !== undefined && this.#steps.get(task.runId)?.version !== version;
      if (isBehind && !this.#reading.has(task.runId)) void this.#read(task, version);
    }
  }

  async #read({ runId, user, sessionKey, createdAt }: Task, version: string): Promise<void> {
    this.#reading.add(runId);
    const steps = [...(this.#steps.get(runId)?.steps ?? [])];
    let page: StepPage = { data: [], next: String(steps.at(-1)?.seq ?? 0) };
    while (page.next && !this.#signal.aborted) {
      try {
        page = await get<StepPage>(`${sessionPath(ofUser({ user }, sessionKey))}/steps?limit=200&after=${page.next}`);
        steps.push(...page.data.filter((step) => step.runId === runId && step.startedAt >= createdAt));
      } catch (error) {
        // A run whose transcript is gone keeps its bar, without steps.
        if (isFinal(error)) break;
        await pause(RETRY_MS);
      }
    }
    this.#steps.set(runId, { steps, stateSince: page.stateSince, version });
    this.#reading.delete(runId);
    this.changed();
  }
}
