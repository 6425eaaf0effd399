import { Webhook, WebhookVerificationError } from "standardwebhooks";
import { Refusal } from "../refusal.ts";

export function badSignature(detail: string): Refusal {
  return new Refusal(401, "bad_signature", detail);
}

function signerFor(secret: string): Webhook {
  try {
    return new Webhook(secret);
  } catch {
    const message = 'A webhook secret must be "whsec_" and base64. Make one: echo whsec_$(openssl rand -base64 32)';
    throw new Refusal(409, "invalid_secret", message);
  }
}

/** The headers of a JSON request that is signed as Standard Webhooks says. `id` is the same on every attempt. */
export function signedHeaders(secret: string, id: string, body: string, nowMs: number): Record<string, string> {
  return {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(nowMs / 1000)),
    "webhook-signature": signerFor(secret).sign(id, new Date(nowMs), body),
  };
}

export function checkSignature(secret: string, { headers, body }: { headers: Headers; body: string }): void {
  try {
    signerFor(secret).verify(body, Object.fromEntries(headers), { jsonParse: false });
  } catch (error) {
    throw error instanceof WebhookVerificationError ? badSignature(`${error.message}.`) : error;
  }
}
