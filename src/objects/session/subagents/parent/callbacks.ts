import { type Attempt, type Delivery, defineCourier, type Handlers } from "../../../../actor/handlers.ts";
import { backoffMs, withTimeout } from "../../../../actor/time.ts";
import { fillSecrets, hideSecrets } from "../../../../config/secrets.ts";
import { limits } from "../../../../limits/index.ts";
import { guardedFetch } from "../../../../net/fetch.ts";
import { whyBlocked } from "../../../../net/guard.ts";
import { signedHeaders } from "../../../../net/signature.ts";
import { messageOf, Refusal } from "../../../../refusal.ts";
import type { Session } from "../../session.ts";
import type { Child } from "../protocol.ts";
import { settle } from "./handover.ts";
import { changeChild, findAnnounce, findChild } from "./records.ts";
import { detailOf } from "./tasks.ts";

const courier = defineCourier<{ runId: string }>("task.callback");
const BACKOFF_MS = 1000;
const LONGEST_PAUSE_MS = 2 * 3_600_000;

function sign({ tenant, host }: Session, runId: string, body: string): Record<string, string> {
  return signedHeaders(fillSecrets("${CALLBACK_SECRET}", tenant), `task_${runId}`, body, host.now());
}

function post(session: Session, child: Child): Promise<Response> {
  const { runId } = child.spawn;
  const { delivery, deliveryError, deliveryRetryAt, redeliveredAt, ...data } = detailOf(
    child,
    findAnnounce(session, runId),
  );
  const body = JSON.stringify({ type: "task.ended", timestamp: new Date(data.endedAt ?? 0).toISOString(), data });
  const send = guardedFetch({ allowPrivate: session.tenant.allowPrivateUrls });
  return withTimeout(session.host, limits.deliveryTimeoutMs / 2, async (signal) =>
    send(String(child.extras.callbackUrl), {
      method: "POST",
      headers: sign(session, runId, body),
      body,
      signal,
      redirect: "manual",
    }),
  );
}

async function deliver(session: Session, { runId }: { runId: string }, attempt: Attempt): Promise<Delivery> {
  const child = findChild(session, runId) as Child;
  const answer = await post(session, child).catch(messageOf);
  const response = typeof answer === "string" ? undefined : answer;
  await response?.body?.cancel();
  if (response?.ok) return { retry: false, record: () => settle(session, runId, "answered") };
  const deliveryError = hideSecrets(
    `The callback ${response ? `answered HTTP ${response.status}` : `failed: ${answer}`}`,
    session.tenant,
  );
  if (response?.status === 410 || attempt.number >= limits.callbackAttempts) {
    return { retry: false, record: () => settle(session, runId, "undelivered", deliveryError) };
  }
  const askedMs = Math.min(Number(response?.headers.get("retry-after")) * 1000, LONGEST_PAUSE_MS);
  const afterMs = askedMs > 0 ? askedMs : backoffMs(session.host, attempt.number, BACKOFF_MS, LONGEST_PAUSE_MS);
  return {
    retry: true,
    afterMs,
    record: () =>
      changeChild(session, runId, {
        type: "deliveryFailed",
        error: deliveryError,
        retryAtMs: session.host.now() + afterMs,
      }),
  };
}

/** Refuses at the spawn what would fail at the end: a blocked address, or a secret that is not set. */
export function assertCallable(session: Session, url: string): void {
  const blocked = whyBlocked(url, { allowPrivate: session.tenant.allowPrivateUrls });
  if (blocked) throw new Refusal(400, "blocked_url", `callbackUrl: ${blocked}`);
  sign(session, "", "");
}

export function postCallback(session: Session, runId: string): void {
  session.post(`callback/${runId}`, courier, { runId });
}

export const callbacks: Handlers<Session> = [courier.handle(deliver)];
