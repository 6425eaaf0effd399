import type { TenantTask } from "../../../api/tasks.ts";
import { SLOW_POLL_MS, useList } from "../data/reads.ts";
import { linkTo } from "../frame/places.ts";
import { joined, moment } from "../ui/format.ts";
import { Field, useFields } from "../ui/forms.tsx";
import { nameOf, Pill, statusOf } from "../ui/status.tsx";
import { List } from "../ui/table.tsx";
import { Button } from "../ui/widgets.tsx";
import { openTenant } from "./tenants.tsx";

export function StuckPage() {
  const fields = useFields("stuck", { minutes: "10" });
  const tasks = useList<TenantTask>("/admin/tasks", { stuckMs: Number(fields.values.minutes) * 60_000 }, SLOW_POLL_MS);
  return (
    <div class="page">
      <div class="fields">
        <Field
          label="Minutes without progress"
          type="number"
          hint="Undelivered results are always listed."
          {...fields.bind("minutes")}
        />
      </div>
      <List
        of={tasks}
        label="Stuck work"
        none="No work is stuck."
        keyOf={({ tenant, runId }) => `${tenant} ${runId}`}
        columns={{
          Tenant: ({ tenant }) => <a href={linkTo("tenants", tenant)}>{tenant}</a>,
          Task: (task) => (
            <>
              {nameOf(task)}
              <small>{joined(task.lastError, task.deliveryError)}</small>
            </>
          ),
          Status: (task) => <Pill {...statusOf(task)} />,
          "Last progress": ({ lastProgressAt }) => moment(lastProgressAt),
        }}
        actions={(task) => (
          <Button label={`Open ${nameOf(task)}`} onClick={() => openTenant(task.tenant, linkTo("tasks", task.runId))}>
            Open
          </Button>
        )}
      />
    </div>
  );
}
