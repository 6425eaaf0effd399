import type { JobRunSummary, JobSchedule, JobSummary } from "../../../api/jobs.ts";
import { may } from "../data/account.ts";
import { post, send } from "../data/api.ts";
import { POLL_MS, useList, useRead } from "../data/reads.ts";
import { ofUser } from "../data/users.ts";
import { linkTo, sessionLink } from "../frame/places.ts";
import { duration, joined, moment } from "../ui/format.ts";
import { Confirm } from "../ui/forms.tsx";
import { Pill, statusOf } from "../ui/status.tsx";
import { List } from "../ui/table.tsx";
import { Button, Outcome, Trouble, useAction } from "../ui/widgets.tsx";
import { jobPath, ScheduleForm } from "./schedule-form.tsx";

const nameOf = ({ id, name }: JobSummary): string => name || id;

function whenOf(schedule: JobSchedule): string {
  if (schedule.kind === "cron") return `${schedule.expr} (${schedule.tz})`;
  return schedule.kind === "every" ? `Every ${duration(schedule.everyMs)}` : moment(Date.parse(schedule.at));
}

const pillOf = ({ outcome }: JobRunSummary) => (
  <Pill {...statusOf({ state: outcome ? "ended" : "running", outcome, activity: "Running" })} />
);

function OneJob({ id }: { id: string }) {
  const reading = useRead<JobSummary>(jobPath(id));
  const runs = useList<JobRunSummary>(`${jobPath(id)}/runs`, {}, POLL_MS);
  const { data: job, reload } = reading;
  return (
    <div class="page">
      <a href="#/schedules">All jobs</a>
      <Trouble {...reading} />
      {job &&
        (may("write") ? (
          <ScheduleForm {...{ job, reload }} />
        ) : (
          <section class="card form">
            <h2>{nameOf(job)}</h2>
            <p class="muted">{whenOf(job.schedule)}</p>
            <pre>{job.payload.message ?? job.payload.text}</pre>
          </section>
        ))}
      <h2>Recent runs</h2>
      <List
        of={runs}
        label="Runs"
        none="It has not run yet."
        keyOf={({ runId }) => runId}
        columns={{
          Started: ({ startedAtMs, sessionKey, runId }) => (
            <a href={sessionLink(ofUser(job ?? {}, sessionKey), runId)}>{moment(startedAtMs)}</a>
          ),
          Outcome: pillOf,
          Result: ({ error, summary }) => error ?? summary,
        }}
      />
    </div>
  );
}

function Jobs() {
  const jobs = useList<JobSummary>("/v1/cron", {}, POLL_MS);
  const action = useAction();
  function actions(job: JobSummary) {
    const [path, name, verb] = [jobPath(ofUser(job, job.id)), nameOf(job), job.enabled ? "Pause" : "Resume"];
    const act = (work: () => Promise<unknown>) => () => action.run(() => work().then(jobs.reload));
    return (
      <>
        <Button label={`Run now: ${name}`} onClick={act(() => post(`${path}/run`))}>
          Run now
        </Button>
        <Button label={`${verb} ${name}`} onClick={act(() => send("PATCH", path, { enabled: !job.enabled }))}>
          {verb}
        </Button>
        <Confirm
          verb="Remove"
          what={name}
          warning="A run that is under way goes on."
          action={action}
          work={() => send("DELETE", path).then(jobs.reload)}
        />
      </>
    );
  }
  return (
    <div class="page">
      <Outcome of={action} />
      <List
        of={jobs}
        label="Jobs"
        none="No job is scheduled."
        keyOf={(job) => ofUser(job, job.id)}
        actions={may("write") && actions}
        columns={{
          Job: (job) => (
            <>
              <a href={linkTo("schedules", ofUser(job, job.id))}>{nameOf(job)}</a>
              <small>{joined(job.user, whenOf(job.schedule))}</small>
            </>
          ),
          Next: ({ enabled, state }) => (enabled ? (state.nextRunAtMs ? moment(state.nextRunAtMs) : "–") : "Paused"),
          "Last run": ({ state: { running, lastRun } }) => {
            const run = running ?? lastRun;
            return run ? pillOf(run) : "–";
          },
        }}
      />
      {may("write") && <ScheduleForm reload={jobs.reload} />}
    </div>
  );
}

export function SchedulesPage({ place: [id] }: { place: string[] }) {
  return id ? <OneJob id={id} /> : <Jobs />;
}
