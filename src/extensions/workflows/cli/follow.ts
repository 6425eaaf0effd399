import { createHash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Task } from "../../../api/records.ts";
import type { StartedTask, TaskDetail } from "../../../api/tasks.ts";
import { answerApproval, approvalFinder, requestText } from "../../../cli/approvals.ts";
import { type Client, ServiceError } from "../../../cli/client.ts";
import { type Context, UsageError, wholeNumber } from "../../../cli/command.ts";
import { remoteUrlOf, stateFolderOf } from "../../../cli/connect.ts";
import { AGENT_OPTION } from "../../../cli/conversation.ts";
import { oneLine, printable, warningText } from "../../../cli/format.ts";
import { interruption } from "../../../cli/interrupt.ts";
import { LOCAL_OPTIONS } from "../../../cli/local/options.ts";
import { runningService } from "../../../cli/local/state.ts";
import { withService } from "../../../cli/local/temporary.ts";
import { progressLine } from "../../../cli/task-text.ts";
import { messageOf } from "../../../refusal.ts";

const POLL_MS = 500;
/** How often a line of progress is written where it cannot be redrawn. */
const LOG_MS = 10_000;
/** How long the service may be out of reach, as during a deploy. */
const PATIENCE_MS = 120_000;

export const TERM_OPTIONS = {
  agent: { ...AGENT_OPTION, description: "The agent to run as (default: the config's)" },
  concurrency: { type: "string", description: "Agents that work at once (default: all that the lane takes)" },
  "budget-usd": { type: "string", description: "The most that all agents together may cost" },
  "budget-tokens": { type: "string", description: "The same, in tokens" },
  ...LOCAL_OPTIONS,
} as const;
type TermContext = Context<typeof TERM_OPTIONS>;

/** The settings that a new run and a rerun both take. */
export function termsOf({ flags }: TermContext): object {
  const { concurrency, "budget-tokens": tokens, "budget-usd": usd } = flags;
  if (usd !== undefined && !(Number(usd) > 0))
    throw new UsageError(`--budget-usd takes a number such as 2.50, not "${usd}".`);
  const budget = { tokens: tokens && wholeNumber(tokens, "--budget-tokens", 1, 1e15), usd: usd && Number(usd) };
  return {
    concurrency: concurrency && wholeNumber(concurrency, "--concurrency", 1, 100_000),
    budget: tokens || usd ? budget : undefined,
  };
}

export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

/** An option's value, which is JSON or the path of a file of it. */
export function jsonOption(value: string, option: string): unknown {
  const isInline = /^\s*([[{"]|-?[\d.]+$)/.test(value);
  try {
    return JSON.parse(isInline ? value : new TextDecoder().decode(readFileSync(value)));
  } catch (error) {
    throw new UsageError(`${option} takes JSON, or a file of it: ${messageOf(error)}`);
  }
}

/**
 * Does `work` on the named service, or the running `covey dev`. Without either it starts a runtime whose state is kept
 * under `name` until `work` gives 0, so that the same command can go on after an interruption or a failure.
 */
export async function withLastingService(
  context: TermContext,
  name: string,
  work: (client: Client) => Promise<number>,
): Promise<number> {
  const { flags } = context;
  const wantsOwn = flags.config ?? flags.model ?? flags.worker;
  if (remoteUrlOf(flags)) return withService(context, work);
  if (!wantsOwn && runningService(stateFolderOf(flags))) return work(context.client());
  const folder = join(stateFolderOf(flags), "runs", name);
  const code = await withService(context, work, folder);
  if (code === 0) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  return code;
}

/** The newest task whose metadata has this field. */
export async function findLatest(client: Client, name: string, value: string): Promise<Task | undefined> {
  return (await client.list<Task>("/v1/tasks", { metadata: `${name}=${value}`, limit: "1" }, 1))[0];
}

export async function submit(client: Client, path: string, body: object): Promise<Task> {
  const task = await client.post<StartedTask & { warnings?: { path: string; message: string }[] }>(path, body);
  for (const warning of task.warnings ?? []) console.error(printable(warningText(warning)));
  return task;
}

/** Gives a function that writes to stderr what is new in a task. */
function progressWriter(): (task: Task) => void {
  const screen = process.stderr;
  let said = new Set<string>();
  let last = { phase: "", atMs: 0 };
  return (task) => {
    const { log = [], failures = [], phase = "" } = task.progress ?? {};
    const notes = [...log, ...failures.map(({ label, error }) => `Failed: ${label}: ${error}`)];
    const line = progressLine(task, Date.now());
    if (screen.isTTY) screen.write("\r\u001b[K");
    for (const note of notes) if (!said.has(note)) console.error(oneLine(note, 400));
    said = new Set(notes);
    if (screen.isTTY && task.state !== "ended") screen.write(oneLine(line, (screen.columns || 80) - 1));
    else if (task.state === "ended" || phase !== last.phase || Date.now() - last.atMs >= LOG_MS) {
      console.error(printable(line));
      last = { phase, atMs: Date.now() };
    }
  };
}

/** Shows a workflow's progress until it ends, and gives its task. After Ctrl-C it gives nothing. */
export async function follow(
  client: Client,
  { runId, sessionKey }: Task,
  { flags }: TermContext,
): Promise<TaskDetail | undefined> {
  const signal = interruption();
  const write = progressWriter();
  const findApprovals = approvalFinder(client, { sessionKey });
  for (let heardAtMs = Date.now(); !signal.aborted; await sleep(POLL_MS, undefined, { signal }).catch(() => {})) {
    const task = await client.get<TaskDetail>(`/v1/tasks/${runId}`).catch((error: unknown) => {
      const isFinal = error instanceof ServiceError && error.status < 429;
      if (isFinal || Date.now() - heardAtMs > PATIENCE_MS) throw error;
    });
    if (!task) continue;
    write(task);
    if (task.state === "ended") return task;
    for (const approval of await findApprovals()) {
      console.error(`\n${requestText(approval)}`);
      await answerApproval(
        client,
        approval,
        signal,
        Boolean(remoteUrlOf(flags) ?? runningService(stateFolderOf(flags))),
      );
    }
    heardAtMs = Date.now();
  }
  console.error(`\nLeft the task ${runId}. Nothing is lost: the same command joins it again.`);
  return undefined;
}
