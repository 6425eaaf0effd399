import type { Actor } from "../../actor/actor.ts";
import { tenantName } from "../../actor/address.ts";
import { defineCell } from "../../actor/db.ts";
import { type Attempt, type Delivery, defineCourier, type Handlers } from "../../actor/handlers.ts";
import { checking } from "../../actor/maintenance.ts";
import { fillSecrets, hideSecrets } from "../../config/secrets.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import type { Env } from "../../env.ts";
import { postSigned, type Receiver, retryDelayMs } from "../../net/callback.ts";
import { loadableConfig, snapshotOf } from "../../objects/tenant/access.ts";
import { type Cap, capsOf, usedShare } from "../../objects/tenant/caps.ts";
import { reporting } from "../../objects/tenant/hooks.ts";
import { existingRecord } from "../../objects/tenant/record.ts";
import { messageOf } from "../../refusal.ts";

const PERCENTS = [80, 100];

interface Callback {
  to: Cap["setBy"];
  id: string;
  body: string;
}

const courier = defineCourier<Callback>("cap.callback");
/** The callbacks that have been queued for today's caps. A new period or a new limit makes a new cap. */
const queued = defineCell<string[]>("capCallbacks.queued");
/** Why the latest attempt at the tenant's own URL failed. */
const lastError = defineCell<string>("capCallbacks.error");

/** The tenant hears of every cap that can stop its work, and the operator of its own. */
function queueDue(actor: Actor): void {
  const { db, host } = actor;
  const { config } = loadableConfig(actor);
  const hasUrl = { tenant: config.capCallbackUrl, operator: host.env.COVEY_CAP_CALLBACK_URL };
  if (!hasUrl.tenant) db.set(lastError, undefined);
  if (!hasUrl.tenant && !hasUrl.operator) return;
  const before = db.get(queued) ?? [];
  const due: string[] = [];
  for (const cap of capsOf(actor, config)) {
    const listeners = [...new Set(["tenant", cap.setBy] as const)].filter((to) => hasUrl[to]);
    for (const percent of PERCENTS.filter((it) => usedShare(cap) >= it / 100)) {
      const data = { tenant: tenantName(actor.self.tenant), percent, ...cap };
      const body = JSON.stringify({ type: "cap.reached", timestamp: new Date(host.now()).toISOString(), data });
      for (const to of listeners) {
        const key = [to, percent, cap.setBy, cap.period, cap.unit, cap.limit, cap.resetsAtMs].join();
        if (!before.includes(key)) actor.post(`caps/${to}`, courier, { to, id: `cap_${host.uuid()}`, body });
        due.push(key);
      }
    }
  }
  if (due.join() !== before.join()) db.set(queued, due);
}

function receiverOf(to: Callback["to"], tenant: TenantSnapshot, env: Env): Receiver | undefined {
  if (to === "operator") {
    const { COVEY_CAP_CALLBACK_URL: url, COVEY_CALLBACK_SECRET: secret } = env;
    if (!url) return undefined;
    if (!secret) throw new Error("COVEY_CALLBACK_SECRET is not set.");
    return { url, secret, allowPrivate: true };
  }
  const { config, allowPrivateUrls: allowPrivate } = tenant;
  const url = config.capCallbackUrl;
  if (!url) return undefined;
  return { url: fillSecrets(url, tenant), secret: fillSecrets("${CALLBACK_SECRET}", tenant), allowPrivate };
}

/** Gives no response if the URL has been taken away since the callback was queued. */
async function post(
  { host }: Actor,
  tenant: TenantSnapshot,
  { to, id, body }: Callback,
): Promise<Response | undefined> {
  const receiver = receiverOf(to, tenant, host.env);
  return receiver && postSigned(host, receiver, id, body);
}

async function deliver(actor: Actor, callback: Callback, attempt: Attempt): Promise<Delivery> {
  const { to } = callback;
  const keep = (error: string | undefined): void => {
    if (to === "tenant") actor.db.set(lastError, error);
  };
  const tenant = await snapshotOf(actor);
  const answer = await post(actor, tenant, callback).catch(messageOf);
  const response = typeof answer === "string" ? undefined : answer;
  if (answer === undefined || response?.ok) return { retry: false, record: () => keep(undefined) };
  const error = hideSecrets(response ? `HTTP ${response.status}` : String(answer), tenant);
  actor.log("warn", "cap.callback_failed", { to, error });
  const record = (): void => keep(error);
  const afterMs = retryDelayMs(actor.host, attempt, response);
  return afterMs === undefined ? { retry: false, record } : { retry: true, afterMs, record };
}

export const capCallbacks: Handlers = [
  reporting.handle((actor) => {
    if (existingRecord(actor).state !== "deleting") queueDue(actor);
  }),
  courier.handle(deliver),
  checking.handle(({ db }, { findings }) => {
    const error = db.get(lastError);
    if (error) findings.push({ problem: `The latest call to capCallbackUrl failed: ${error}`, fixed: false });
  }),
];
