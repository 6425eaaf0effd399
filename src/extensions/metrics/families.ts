import { outcomeSchema } from "../../api/records.ts";
import type { TenantSummary } from "../../api/tenants.ts";
import { usedShare } from "../../objects/tenant/caps.ts";
import type { ModelCounts } from "./counts.ts";
import type { Health } from "./health.ts";

export type Sample = [value: number, labels?: Record<string, string>];

/** A metric, and its samples for one tenant. Each also gets the label `tenant`. */
export interface Family {
  name: string;
  help: string;
  samples(tenant: TenantSummary & Partial<Health>, nowMs: number): Sample[];
}

function byModel(value: (counts: ModelCounts) => number): Family["samples"] {
  return ({ models = [] }) => models.map((it) => [value(it), { model: it.model, payer: it.payer }]);
}

/** A name that ends in `_total` is a counter's. */
export const FAMILIES: Family[] = [
  {
    name: "covey_tenant_info",
    help: "Always 1, with the tenant's state.",
    samples: ({ state }) => [[1, { state }]],
  },
  { name: "covey_stored_bytes", help: "What the tenant stores.", samples: ({ storedBytes }) => [[storedBytes]] },
  { name: "covey_stored_quota_bytes", help: "What it may store.", samples: ({ quotas }) => [[quotas.storedBytes]] },
  {
    name: "covey_tasks_unended",
    help: "Tasks that have not ended.",
    samples: ({ unended = [] }) => unended.map((it) => [it.count, { state: it.state, waiting_on: it.waitingOn }]),
  },
  {
    name: "covey_task_stalled_seconds",
    help: "The longest that one of those has gone without progress.",
    samples: ({ unended = [] }, nowMs) =>
      unended.map((it) => [
        Math.max(0, nowMs - it.oldestProgressAtMs) / 1000,
        { state: it.state, waiting_on: it.waitingOn },
      ]),
  },
  {
    name: "covey_tasks_undelivered",
    help: "Results that could not be delivered.",
    samples: ({ undelivered = 0 }) => [[undelivered]],
  },
  {
    name: "covey_tasks_ended_total",
    help: "Tasks that have ended.",
    samples: ({ outcomes }) => outcomeSchema.options.map((outcome) => [outcomes?.[outcome] ?? 0, { outcome }]),
  },
  { name: "covey_model_calls_total", help: "Model calls that were answered.", samples: byModel((it) => it.calls) },
  {
    name: "covey_model_errors_total",
    help: "Attempts that failed, retries included.",
    samples: byModel((it) => it.errors),
  },
  {
    name: "covey_model_input_tokens_total",
    help: "Tokens read, cached ones included.",
    samples: byModel((it) => it.usage.input),
  },
  { name: "covey_model_output_tokens_total", help: "Tokens written.", samples: byModel((it) => it.usage.output) },
  {
    name: "covey_model_cost_dollars_total",
    help: "What the calls cost, in US dollars.",
    samples: byModel((it) => it.usage.usd ?? 0),
  },
  {
    name: "covey_cap_used_ratio",
    help: "The share of a daily or monthly cap that is used.",
    samples: ({ caps = [] }, nowMs) =>
      caps.map((cap) => [
        usedShare(nowMs < cap.resetsAtMs ? cap : { ...cap, used: 0 }),
        { set_by: cap.setBy, period: cap.period, unit: cap.unit },
      ]),
  },
];
