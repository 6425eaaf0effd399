import { useLayoutEffect } from "preact/hooks";
import type { Task } from "../../../api/records.ts";
import type { SessionDetail } from "../../../api/sessions.ts";
import { may } from "../data/account.ts";
import { download, get, post, taskPath } from "../data/api.ts";
import { useDraft } from "../data/drafts.ts";
import { Feed } from "../data/feed.ts";
import { useOwnStore } from "../data/store.ts";
import { ofUser } from "../data/users.ts";
import { linkTo } from "../frame/places.ts";
import { Composer } from "../ui/composer.tsx";
import { counted, dollars, duration, joined, short, timeOfDay } from "../ui/format.ts";
import { Icon, IconButton } from "../ui/icons.tsx";
import { nameOf, Pill, statusOf } from "../ui/status.tsx";
import { type Action, Button, Outcome, type Parent, Trouble, useAction } from "../ui/widgets.tsx";
import { Transcript } from "./transcript.tsx";
import { WorkflowProgress } from "./workflow-progress.tsx";

export function factsOf(task: Task): string {
  const { agentId, model, runtime, createdAt, startedAt, steps, usage, redeliveredAt } = task;
  return joined(
    agentId,
    model ?? runtime,
    startedAt && `queued ${duration(startedAt - createdAt)}`,
    !task.progress && counted(steps, "step"),
    !task.progress && `${short(usage.input)} in, ${short(usage.output)} out`,
    !task.progress && usage.usd !== undefined && dollars(usage.usd),
    redeliveredAt && `redelivered at ${timeOfDay(redeliveredAt)}`,
  );
}

/** The run's own session takes the steer as a command, so it works whatever tools its requester has. */
async function steer(feed: Feed, runId: string, text: string, idempotencyKey: string): Promise<string | undefined> {
  const isOn = (await get<SessionDetail>(feed.path)).runId === runId;
  if (!isOn) throw new Error("That run has ended, so it is too late to steer it.");
  return feed.send(`/steer ${text}`, idempotencyKey, text);
}

function Header({
  feed,
  action,
  close,
  facts,
  children,
}: Parent & { feed: Feed; action: Action; facts?: string; close(): void }) {
  const save = () => download(`${feed.path}/transcript`, feed.session?.transcriptName ?? "transcript.jsonl");
  return (
    <header>
      {children}
      <IconButton name="download" label="Download the transcript" onClick={() => action.run(save)} />
      <IconButton name="close" label="Close" onClick={close} />
      <p class="facts">{facts}</p>
    </header>
  );
}

/** The transcript of the session at the top of the tree. */
export function OwnPanel({ feed, close }: { feed: Feed; close(): void }) {
  const action = useAction();
  return (
    <section class="run" aria-label="Run" tabIndex={-1}>
      <Header {...{ feed, action, close }}>
        <div class="who">
          <h2>This session's transcript</h2>
        </div>
      </Header>
      <Outcome of={action} />
      <Transcript feed={feed} />
    </section>
  );
}

/** One run: its facts, its transcript, and what can be done to it. */
export function RunPanel({ task, now, close }: { task: Task; now: number; close(): void }) {
  const { runId, state } = task;
  const feed = useOwnStore((signal) => new Feed(ofUser(task, task.sessionKey), `steer/${runId}`, signal));
  const [typed] = useDraft(feed.box);
  const action = useAction();
  // The directory can know of a run before its session is made.
  useLayoutEffect(() => {
    if (!feed.session) void feed.sync();
  }, [task, feed]);

  const act = (verb: string, done: string) => () =>
    action.run(async () => {
      await post(`${taskPath(runId)}/${verb}`);
      document.querySelector<HTMLElement>(".run")?.focus();
      return done;
    });
  return (
    <section class="run" aria-label="Run" tabIndex={-1}>
      <Header {...{ feed, action, close }} facts={factsOf(task)}>
        <div class="who">
          <h2 title={`Run ${runId}`}>{nameOf(task)}</h2>
          <Pill {...statusOf(task)} />
        </div>
        {may("write") && task.delivery === "undelivered" && (
          <Button onClick={act("redeliver", "Sent again.")}>Redeliver</Button>
        )}
        {may("write") && state !== "ended" && (
          <Button kind="danger" onClick={act("cancel", "")}>
            <Icon name="stop" />
            Stop
          </Button>
        )}
      </Header>
      <p class={task.outcome === "killed" ? "outcome" : "outcome failed"}>
        {[task.lastError, task.deliveryError].filter(Boolean).join(" ")}
      </p>
      <Outcome of={action} />
      <Trouble failure={feed.trouble && `The transcript cannot be read. ${feed.trouble}`} reload={feed.sync} />
      {task.progress ? (
        <section class="scroller transcript" aria-label="Workflow">
          <a href={linkTo("tasks", runId)}>Its result, and all of its agents</a>
          <WorkflowProgress task={task} progress={task.progress} now={now} />
        </section>
      ) : (
        <Transcript feed={feed} />
      )}
      {may("write") && task.runtime !== "workflow" && (state !== "ended" || typed) && (
        <Composer
          label="Steer this run"
          box={feed.box}
          hasReturned={feed.hasReturned}
          send={(text, key) => steer(feed, runId, text, key)}
        />
      )}
    </section>
  );
}
