import type { Task } from "../../../api/records.ts";
import type { TaskAccount } from "../../../api/tasks.ts";
import { may } from "../data/account.ts";
import { post, type Query, taskPath } from "../data/api.ts";
import { POLL_MS, useList, useRead } from "../data/reads.ts";
import { ofUser } from "../data/users.ts";
import { linkTo, sessionLink } from "../frame/places.ts";
import { factsOf } from "../session/run-panel.tsx";
import { WorkflowProgress } from "../session/workflow-progress.tsx";
import { dollars, duration, joined, timeOfDay } from "../ui/format.ts";
import { Field, useFields } from "../ui/forms.tsx";
import { Prose } from "../ui/prose.tsx";
import { nameOf, Pill, statusOf } from "../ui/status.tsx";
import { List } from "../ui/table.tsx";
import { Button, Outcome, Trouble, useAction } from "../ui/widgets.tsx";

const FILTERS = {
  "": "All",
  "state=running": "Running",
  "state=queued": "Queued",
  "state=waiting": "Waiting",
  "outcome=success": "Done",
  "outcome=error": "Failed",
  "outcome=timeout": "Timed out",
  "outcome=killed": "Stopped",
  "delivery=undelivered": "Undelivered",
};

function TaskList({ name, within }: { name: string; within?: Query }) {
  const fields = useFields(name, { search: "", filter: "" });
  const { search, filter } = fields.values;
  const query = { ...within, ...Object.fromEntries(new URLSearchParams(filter)), search: search.trim() };
  const tasks = useList<Task>("/v1/tasks", query, POLL_MS);
  return (
    <>
      <div class="fields">
        <Field label="Search tasks" type="search" {...fields.bind("search")} />
        <Field label="Status" options={FILTERS} {...fields.bind("filter")} />
      </div>
      <List
        of={tasks}
        label="Tasks"
        none={search || filter ? "No task matches." : "There is no task yet."}
        keyOf={({ runId }) => runId}
        columns={{
          Task: (task) => (
            <>
              <a href={linkTo("tasks", task.runId)}>{nameOf(task)}</a>
              <small>{joined(task.user, task.agentId)}</small>
            </>
          ),
          Status: (task) => <Pill {...statusOf(task)} />,
          Started: ({ createdAt }) => timeOfDay(createdAt),
          Time: ({ createdAt, endedAt }) => (endedAt ? duration(endedAt - createdAt) : "–"),
          Cost: ({ usage, progress }) => dollars((progress?.usage ?? usage).usd),
        }}
      />
    </>
  );
}

function OneTask({ runId }: { runId: string }) {
  const reading = useRead<TaskAccount>(`${taskPath(runId)}/why`, POLL_MS);
  const action = useAction();
  const { task, why } = reading.data ?? {};
  const act = (verb: string) => () => action.run(() => post(`${taskPath(runId)}/${verb}`).then(reading.reload));
  return (
    <div class="page">
      <div class="bar-of-actions">
        <a href="#/tasks">All tasks</a>
        {task && <a href={sessionLink(ofUser(task, task.rootSessionKey), runId)}>Timeline and transcript</a>}
        {may("write") && task?.delivery === "undelivered" && <Button onClick={act("redeliver")}>Redeliver</Button>}
        {may("write") && task && task.state !== "ended" && (
          <Button kind="danger" onClick={act("cancel")}>
            Stop
          </Button>
        )}
      </div>
      <Outcome of={action} />
      <Trouble {...reading} />
      {task && (
        <section class="card form" aria-label="Task">
          <div class="who">
            <h2>{nameOf(task)}</h2>
            <Pill {...statusOf(task)} />
          </div>
          <p class="facts">{factsOf(task)}</p>
          {nameOf(task) !== task.task && <pre>{task.task}</pre>}
          <p class="muted">{why}</p>
          {task.progress && <WorkflowProgress task={task} progress={task.progress} now={Date.now()} />}
        </section>
      )}
      {task?.result && (
        <section class="card form" aria-label="Result">
          <h2>Result</h2>
          {typeof task.value === "object" ? (
            <pre>{JSON.stringify(task.value, null, 2)}</pre>
          ) : (
            <Prose text={task.result} />
          )}
        </section>
      )}
      {task?.progress && <h2>Its agents</h2>}
      {task?.progress && (
        <TaskList name={`agents/${runId}`} within={{ rootRunId: task.rootRunId, parentRunId: runId }} />
      )}
    </div>
  );
}

export function TasksPage({ place: [runId] }: { place: string[] }) {
  return runId ? (
    <OneTask runId={runId} />
  ) : (
    <div class="page">
      <TaskList name="tasks" />
    </div>
  );
}
