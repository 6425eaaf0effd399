import type { Actor } from "../../actor/actor.ts";
import { TENANT } from "../../actor/address.ts";
import { defineCell } from "../../actor/db.ts";
import { defineMessage, type Handlers } from "../../actor/handlers.ts";
import { addUsage, NO_USAGE, type Usage } from "../../api/entries.ts";
import { modelCalled } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import { taskEnded, usageCounted } from "../../objects/tenant/hooks.ts";
import type { UsageLine } from "../../objects/tenant/protocol.ts";
import { reportSoon } from "../../objects/tenant/report.ts";
import { metricsLimits } from "./limits.ts";

type Model = Pick<UsageLine, "model" | "payer">;

export interface ModelCounts extends Model {
  calls: number;
  errors: number;
  usage: Usage;
}

// The tenant's counters. They are cells, which are written with the change that they count, and so cost no row.

export const modelCounts = defineCell<ModelCounts[]>("metrics.models");
export const outcomeCounts = defineCell<Record<string, number>>("metrics.outcomes");
const modelFailed = defineMessage<Model>("metrics.modelFailed");
const NAME_CHARS = 200;

function count({ db }: Actor, { model: ref, payer, calls, errors, usage }: ModelCounts): void {
  const all = db.get(modelCounts) ?? [];
  const find = (name: string) => all.find((it) => it.model === name && it.payer === payer);
  const name = ref.slice(0, NAME_CHARS).toWellFormed();
  const model = find(name) || all.length < metricsLimits.metricsModels ? name : "other";
  const known = find(model) ?? { calls: 0, errors: 0, usage: NO_USAGE };
  const sum = {
    model,
    payer,
    calls: known.calls + calls,
    errors: known.errors + errors,
    usage: addUsage(known.usage, usage),
  };
  db.set(modelCounts, [...all.filter((it) => it !== known), sum]);
}

export const reportingErrors: Handlers<Session> = [
  modelCalled.handle((session: Session, { request: { model }, reply }) => {
    // A prompt that is too long is shortened, and is no fault of the provider's.
    if (reply.ok || reply.kind === "aborted" || reply.kind === "context") return;
    session.send(TENANT, modelFailed, { model: model.ref, payer: model.payer });
  }),
];

export const counting: Handlers = [
  usageCounted.handle((tenant, line) => count(tenant, { ...line, errors: 0 })),
  modelFailed.handle((tenant, model) => {
    count(tenant, { ...model, calls: 0, errors: 1, usage: NO_USAGE });
    reportSoon(tenant);
  }),
  taskEnded.handle(({ db }, { outcome = "unknown" }) => {
    const counts = db.get(outcomeCounts);
    db.set(outcomeCounts, { ...counts, [outcome]: (counts?.[outcome] ?? 0) + 1 });
  }),
];
