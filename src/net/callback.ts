import type { Attempt } from "../actor/handlers.ts";
import type { Host } from "../actor/host.ts";
import { backoffMs, withTimeout } from "../actor/time.ts";
import { limits } from "../limits/index.ts";
import { guardedFetch } from "./fetch.ts";
import { signedHeaders } from "./signature.ts";

const BACKOFF_MS = 1000;
const LONGEST_PAUSE_MS = 2 * 3_600_000;

export interface Receiver {
  url: string;
  secret: string;
  allowPrivate: boolean;
}

/** Makes one attempt at a callback. The answer's body is dropped. */
export function postSigned(host: Host, receiver: Receiver, id: string, body: string): Promise<Response> {
  const { url, secret, allowPrivate } = receiver;
  return withTimeout(host, limits.deliveryTimeoutMs / 2, async (signal) => {
    const headers = signedHeaders(secret, id, body, host.now());
    const send = guardedFetch({ allowPrivate });
    const response = await send(url, { method: "POST", headers, body, signal, redirect: "manual" });
    await response.body?.cancel();
    return response;
  });
}

/** How long to wait after a failed attempt, or `undefined` to give up. There is no `response` if none came. */
export function retryDelayMs(host: Host, attempt: Attempt, response: Response | undefined): number | undefined {
  if (response?.status === 410 || attempt.number >= limits.callbackAttempts) return undefined;
  const askedMs = Math.min(Number(response?.headers.get("retry-after")) * 1000, LONGEST_PAUSE_MS);
  return askedMs > 0 ? askedMs : backoffMs(host, attempt.number, BACKOFF_MS, LONGEST_PAUSE_MS);
}
