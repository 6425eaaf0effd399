import { type Attempt, type Delivery, defineCourier, type Handlers } from "../../../../actor/handlers.ts";
import { fillSecrets, hideSecrets } from "../../../../config/secrets.ts";
import { postSigned, retryDelayMs } from "../../../../net/callback.ts";
import { whyBlocked } from "../../../../net/guard.ts";
import { signedHeaders } from "../../../../net/signature.ts";
import { messageOf, Refusal } from "../../../../refusal.ts";
import type { Session } from "../../session.ts";
import type { Child } from "../protocol.ts";
import { settle } from "./handover.ts";
import { changeChild, findAnnounce, findChild } from "./records.ts";
import { detailOf } from "./tasks.ts";

const courier = defineCourier<{ runId: string }>("task.callback");

function secretOf({ tenant }: Session): string {
  return fillSecrets("${CALLBACK_SECRET}", tenant);
}

async function post(session: Session, child: Child): Promise<Response> {
  const { runId } = child.spawn;
  const { delivery, deliveryError, deliveryRetryAt, redeliveredAt, ...data } = detailOf(
    child,
    findAnnounce(session, runId),
  );
  const body = JSON.stringify({ type: "task.ended", timestamp: new Date(data.endedAt ?? 0).toISOString(), data });
  const url = String(child.extras.callbackUrl);
  const receiver = { url, secret: secretOf(session), allowPrivate: session.tenant.allowPrivateUrls };
  return postSigned(session.host, receiver, `task_${runId}`, body);
}

async function deliver(session: Session, { runId }: { runId: string }, attempt: Attempt): Promise<Delivery> {
  const child = findChild(session, runId) as Child;
  const answer = await post(session, child).catch(messageOf);
  const response = typeof answer === "string" ? undefined : answer;
  if (response?.ok) return { retry: false, record: () => settle(session, runId, "answered") };
  const deliveryError = hideSecrets(
    `The callback ${response ? `answered HTTP ${response.status}` : `failed: ${answer}`}`,
    session.tenant,
  );
  const afterMs = retryDelayMs(session.host, attempt, response);
  if (afterMs === undefined) {
    return { retry: false, record: () => settle(session, runId, "undelivered", deliveryError) };
  }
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
  signedHeaders(secretOf(session), "", "", session.host.now());
}

export function postCallback(session: Session, runId: string): void {
  session.post(`callback/${runId}`, courier, { runId });
}

export const callbacks: Handlers<Session> = [courier.handle(deliver)];
