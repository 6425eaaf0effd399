import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { addUsage, type Entry, NO_USAGE, textOf, type Usage } from "../../api/entries.ts";
import type { Task } from "../../api/records.ts";
import type { TaskDetail } from "../../api/tasks.ts";
import type { StepPage } from "../../api/tree.ts";
import { type Client, ServiceError } from "../client.ts";
import { fileRoute } from "../files.ts";

const FIRST_POLL_MS = 50;
const SLOWEST_POLL_MS = 2000;
/** A model that is in a loop would otherwise spend money until the time is up. */
const MOST_CALLS = 12;

/** The model did not do the job. Any other error is the service's, and ends the whole run. */
export class Miss extends Error {}

/** One job's dealings with the service, in a session of its own. */
export class Trial {
  /** The top of the job's tree. */
  sessionKey: string;
  readonly #client: Client;
  readonly #agentId: string;
  readonly #signal: AbortSignal;
  readonly #files = new Set<string>();
  #runId: string | undefined;

  constructor(client: Client, agentId: string, signal: AbortSignal) {
    this.#client = client;
    this.#agentId = agentId;
    this.#signal = signal;
    this.sessionKey = `agent:${agentId}:eval:${randomUUID()}`;
  }

  /** Gives what the agent said once all the work was done. Where it delegated, only words after a result count. */
  async ask(text: string): Promise<string> {
    await this.#client.post(`${sessionRoute(this.sessionKey)}/messages`, { text });
    return this.#answer();
  }

  /** Gives the session a child whose budget pays for no call, and returns what the agent says to its failure. */
  async failChild(task: string): Promise<string> {
    const args = { task, budget: { tokens: 1 } };
    await this.#client.post("/tools/invoke", { tool: "sessions_spawn", args, sessionKey: this.sessionKey });
    return this.#answer();
  }

  /** Runs a task with no parent model. A steer is sent at once, while the model is at its first reply. */
  async task(task: string, { outputSchema, steer }: { outputSchema?: object; steer?: string }): Promise<TaskDetail> {
    const started = await this.#client.post<Task>("/v1/tasks", { task, outputSchema, agentId: this.#agentId });
    this.#runId = started.runId;
    this.sessionKey = started.rootSessionKey;
    if (steer) await this.#client.post(`${sessionRoute(started.sessionKey)}/messages`, { text: `/steer ${steer}` });
    await this.#until(async () => (await this.#read(started.runId)).state === "ended");
    const ended = await this.#read(started.runId);
    if (ended.outcome !== "success") throw new Miss(`The task ended as ${ended.outcome}: ${ended.result}`);
    return ended;
  }

  /** The children whose results have reached the session. */
  async children(): Promise<TaskDetail[]> {
    const runIds = (await this.#transcript()).flatMap((entry) => announcedRun(entry) ?? []);
    return Promise.all(runIds.map((runId) => this.#read(runId)));
  }

  async putFile(path: string, body: string): Promise<void> {
    this.#files.add(path);
    await this.#client.fetch(fileRoute(this.#agentId, path), { method: "PUT", body });
  }

  /** For a file that the model is to write, so that one from an earlier run cannot pass for it. */
  async clearFile(path: string): Promise<void> {
    this.#files.add(path);
    await this.#client.delete(fileRoute(this.#agentId, path)).catch(unlessMissing);
  }

  async readFile(path: string): Promise<string> {
    const response = await this.#client.fetch(fileRoute(this.#agentId, path)).catch(unlessMissing);
    if (!response) throw new Miss(`It did not write ${path}.`);
    return response.text();
  }

  /** The model calls and tokens of the whole tree so far. */
  async spent(): Promise<{ calls: number; usage: Usage }> {
    // The list lags, so what is known to have ended is read, which also brings the list up to date below it.
    const exact = this.#runId ? [await this.#read(this.#runId)] : await this.children();
    const listed = await this.#client.list<Task>("/v1/tasks", { rootSessionKey: this.sessionKey });
    const tasks = [...new Map([...listed, ...exact].map((task) => [task.runId, task])).values()];
    const entries = this.#runId ? [] : await this.#transcript();
    const replies = entries.filter((entry) => entry.role === "assistant");
    return {
      calls: tasks.reduce((sum, task) => sum + task.steps, replies.length),
      usage: [...tasks, ...replies].map(({ usage }) => usage ?? NO_USAGE).reduce(addUsage, NO_USAGE),
    };
  }

  /** Stops what is still at work, and removes the job's files. */
  async close(): Promise<void> {
    if (this.#runId) await this.#client.post(`/v1/tasks/${this.#runId}/cancel`);
    else await this.#client.post(`${sessionRoute(this.sessionKey)}/messages`, { text: "/stop" });
    for (const path of this.#files) await this.clearFile(path);
  }

  async #answer(): Promise<string> {
    const route = sessionRoute(this.sessionKey);
    await this.#until(async () => !(await this.#client.get<{ busy: boolean }>(route)).busy);
    const { lastRun } = await this.#client.get<StepPage>(`${route}/steps`);
    if (lastRun?.error) throw new Miss(`The run failed: ${lastRun.error}`);
    const entries = await this.#transcript();
    const asked = entries.findLastIndex((entry) => entry.role === "user" && entry.source.kind === "user");
    const joined = entries.findIndex((entry, index) => index > asked && announcedRun(entry));
    const replies = entries.slice(Math.max(0, asked, joined)).filter((entry) => entry.role === "assistant");
    return replies.map(textOf).join("\n").trim();
  }

  async #until(isDone: () => Promise<boolean>): Promise<void> {
    for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(pollMs * 1.5, SLOWEST_POLL_MS)) {
      const done = await isDone();
      if ((await this.spent()).calls > MOST_CALLS) throw new Miss(`It took more than ${MOST_CALLS} model calls.`);
      if (done) return;
      if (this.#signal.aborted) throw new Miss("The time was up.");
      await sleep(pollMs);
    }
  }

  async #transcript(): Promise<Entry[]> {
    const response = await this.#client.fetch(`${sessionRoute(this.sessionKey)}/transcript`);
    return (await response.text()).split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  }

  #read(runId: string): Promise<TaskDetail> {
    return this.#client.get(`/v1/tasks/${runId}`);
  }
}

function sessionRoute(key: string): string {
  return `/v1/sessions/${encodeURIComponent(key)}`;
}

function announcedRun(entry: Entry): string | undefined {
  return entry.role === "user" && entry.source.kind === "announce" ? entry.source.runId : undefined;
}

function unlessMissing(error: unknown): undefined {
  if (!(error instanceof ServiceError && error.status === 404)) throw error;
}
