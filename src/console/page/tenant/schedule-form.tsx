import { useRef } from "preact/hooks";
import type { JobSchedule, JobSummary } from "../../../api/jobs.ts";
import { useAgents } from "../data/agents.ts";
import { post, randomName, send } from "../data/api.ts";
import { ofUser } from "../data/users.ts";
import { Field, Form, optionsOf, useFields } from "../ui/forms.tsx";

const KINDS = { cron: "By a cron expression", every: "At an interval", at: "Once" };

export const jobPath = (id: string): string => `/v1/cron/${encodeURIComponent(id)}`;

/** As a `datetime-local` input has it. */
function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function valuesOf(job: JobSummary | undefined) {
  const { name = "", schedule, payload } = job ?? {};
  const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return {
    name,
    message: payload?.message ?? payload?.text ?? "",
    agentId: "",
    kind: schedule?.kind ?? "cron",
    expr: schedule?.kind === "cron" ? schedule.expr : "0 9 * * *",
    tz: schedule?.kind === "cron" ? schedule.tz : ownZone,
    minutes: schedule?.kind === "every" ? String(schedule.everyMs / 60_000) : "60",
    at: schedule?.kind === "at" ? localTime(schedule.at) : "",
  };
}

function scheduleOf({ kind, expr, tz, minutes, at }: Record<keyof ReturnType<typeof valuesOf>, string>): JobSchedule {
  if (kind === "cron") return { kind, expr, tz };
  return kind === "every"
    ? { kind, everyMs: Math.round(Number(minutes) * 60_000) }
    : { kind: "at", at: new Date(at).toISOString() };
}

/** Makes a job, or changes what this form shows of one. */
export function ScheduleForm({ job, reload }: { job?: JobSummary; reload(): Promise<void> }) {
  const fields = useFields(`job/${job?.id ?? ""}`, valuesOf(job));
  const agents = useAgents();
  const attempt = useRef(randomName());
  const { name, message, agentId, kind } = fields.values;
  async function submit(): Promise<string> {
    const definition = { name, payload: { message }, schedule: scheduleOf(fields.values) };
    // An interval that is given again counts from now.
    const isMoved = (["kind", "expr", "tz", "minutes", "at"] as const).some(fields.isChanged);
    if (job)
      await send("PATCH", jobPath(ofUser(job, job.id)), {
        ...definition,
        schedule: isMoved ? definition.schedule : undefined,
      });
    else await post("/v1/cron", { ...definition, agentId }, attempt.current);
    attempt.current = randomName();
    await reload();
    fields.clear();
    return job ? "Saved." : `${name} is scheduled.`;
  }
  return (
    <Form title={job ? "Change the job" : "Schedule a job"} verb={job ? "Save" : "Schedule"} submit={submit}>
      <Field label="Name" required={!job} {...fields.bind("name")} />
      {!job && agents.length > 1 && (
        <Field label="Agent" options={{ "": "Default agent", ...optionsOf(agents) }} {...fields.bind("agentId")} />
      )}
      <Field label="When" options={KINDS} {...fields.bind("kind")} />
      {kind === "cron" && (
        <Field label="Expression" required hint="Minute, hour, day, month and weekday" {...fields.bind("expr")} />
      )}
      {kind === "cron" && <Field label="Time zone" required {...fields.bind("tz")} />}
      {kind === "every" && <Field label="Minutes" type="number" required {...fields.bind("minutes")} />}
      {kind === "at" && (
        <Field label="Time" type="datetime-local" required hint="In this device's time zone" {...fields.bind("at")} />
      )}
      <Field label="Task" rows={3} required {...fields.bind("message")} />
    </Form>
  );
}
