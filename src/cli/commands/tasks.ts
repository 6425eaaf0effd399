import type { DoctorReport } from "../../api/doctor.ts";
import type { Task } from "../../api/records.ts";
import type { TaskAccount } from "../../api/tasks.ts";
import { type Context, defineCommand, required, runAction, wholeNumber } from "../command.ts";
import { describeFindings, unfixed } from "../findings.ts";
import { table } from "../format.ts";
import { nameOf, runtimeOf, statusOf, tokensOf } from "../task-text.ts";

const options = {
  status: { type: "string", description: "List only tasks that are queued, running, waiting or ended" },
  outcome: { type: "string", description: "List only tasks that ended as success, error, timeout, killed or unknown" },
  delivery: { type: "string", description: "List only tasks with this delivery state, such as undelivered" },
  limit: { type: "string", default: "50", description: "The most tasks to list" },
  apply: { type: "boolean", description: "With maintenance, make the repairs" },
} as const;
type TasksContext = Context<typeof options>;

const perform = runAction<typeof options>({ list, show, why, cancel, redeliver, maintenance });

export default defineCommand({
  summary: "List, explain, cancel and repair sub-agent runs",
  usage: [
    "covey tasks [list] [--status <state>] [--outcome <outcome>] [--delivery <state>] [--limit 50]",
    "covey tasks show|why|cancel|redeliver <runId>",
    "covey tasks maintenance [--apply]",
  ].join("\n"),
  options,
  run: (context) => perform(context.args[0] ? context : { ...context, args: ["list"] }),
});

async function list({ flags, client, print }: TasksContext): Promise<void> {
  const most = wholeNumber(flags.limit, "--limit", 1, 1_000_000);
  const filter = { state: flags.status, outcome: flags.outcome, delivery: flags.delivery };
  const tasks = await client().list<Task>("/v1/tasks", filter, most);
  const rows = tasks.map((task) => [
    task.runId,
    statusOf(task),
    task.delivery,
    runtimeOf(task, Date.now()),
    tokensOf(task),
    nameOf(task),
  ]);
  print(tasks, rows.length ? table([["RUN", "STATUS", "DELIVERY", "TIME", "TOKENS", "TASK"], ...rows]) : "No tasks.");
}

async function show(context: TasksContext, runId?: string): Promise<void> {
  const task = await context.client().get<Task>(pathOf(runId));
  context.print(task, table(Object.entries(task).map(([field, value]) => [field, fieldText(field, value)])));
}

async function why(context: TasksContext, runId?: string): Promise<void> {
  const answer = await context.client().get<TaskAccount>(`${pathOf(runId)}/why`);
  context.print(answer, answer.why);
}

async function cancel(context: TasksContext, runId?: string): Promise<void> {
  const task = await context.client().post<Task>(`${pathOf(runId)}/cancel`);
  const wasTooLate = task.outcome !== undefined && task.outcome !== "killed";
  if (wasTooLate) context.print(task, `${runId} had ended already: ${task.outcome}.`);
  else context.print(task, `Cancelled ${runId}, with all that it spawned.`);
}

async function redeliver(context: TasksContext, runId?: string): Promise<void> {
  const answer = await context.client().post(`${pathOf(runId)}/redeliver`);
  context.print(answer, `The result of ${runId} is being sent again.`);
}

async function maintenance({ flags, client, print }: TasksContext): Promise<number> {
  const report = await client().post<Pick<DoctorReport, "findings">>("/v1/tasks/maintenance", {
    apply: flags.apply ?? false,
  });
  print(report, describeFindings(report.findings, "--apply"));
  return unfixed(report.findings) > 0 ? 1 : 0;
}

function pathOf(runId: string | undefined): string {
  return `/v1/tasks/${encodeURIComponent(required(runId, "the run's id"))}`;
}

function fieldText(field: string, value: unknown): unknown {
  if (typeof value === "number" && field.endsWith("At")) return new Date(value).toISOString();
  return typeof value === "object" ? JSON.stringify(value) : value;
}
