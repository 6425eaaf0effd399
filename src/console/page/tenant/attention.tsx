import type { Task } from "../../../api/records.ts";
import { may } from "../data/account.ts";
import { post, taskPath } from "../data/api.ts";
import { useOverview } from "../data/overview.ts";
import { ofUser } from "../data/users.ts";
import { sessionLink } from "../frame/places.ts";
import { ApprovalList } from "../session/approvals.tsx";
import { Icon } from "../ui/icons.tsx";
import { nameOf } from "../ui/status.tsx";
import { Button, Empty, Outcome, useAction } from "../ui/widgets.tsx";

/** What waits for a person, in any session. */
export function AttentionPage() {
  const { approvals, undelivered, refresh } = useOverview();
  const action = useAction();
  const redeliver = (task: Task) => () =>
    action.run(async () => {
      await post(`${taskPath(task.runId)}/redeliver`);
      await refresh();
      return `The result of ${nameOf(task)} was sent again.`;
    });
  return (
    <div class="page">
      {!may("admin") && <p class="muted">Approvals are shown only to a key with the scope admin.</p>}
      <Outcome of={action} />
      <ApprovalList approvals={approvals} />
      {undelivered?.map((task) => (
        <article class="request" key={task.runId}>
          <header>
            <Icon name="reply" />
            <p>
              The result of <a href={sessionLink(ofUser(task, task.rootSessionKey), task.runId)}>{nameOf(task)}</a> was
              not delivered
            </p>
            {may("write") && <Button onClick={redeliver(task)}>Redeliver</Button>}
          </header>
          <pre>{task.deliveryError}</pre>
        </article>
      ))}
      {undelivered?.length === 0 && approvals.length === 0 && (
        <Empty icon="inbox" title="Nothing waits for you">
          Tool calls that need approval, and results that could not be delivered, come here.
        </Empty>
      )}
    </div>
  );
}
