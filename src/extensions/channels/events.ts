import { z } from "zod";
import type { Incoming, Received } from "../../api/adapter.ts";
import { badSignature } from "../../net/signature.ts";
import { Refusal } from "../../refusal.ts";
import { channelsLimits } from "./limits.ts";

/** Ids become parts of session keys. */
export const serviceId = z.string().min(1).max(128);

/** Refuses a signed timestamp, in seconds, that is missing or too far from now in either direction. */
export function checkTimestamp(seconds: string | null, nowMs: number): void {
  if (Math.abs(nowMs / 1000 - Number(seconds)) <= channelsLimits.chatSignatureAgeSeconds) return;
  throw badSignature(`The request's timestamp is not within ${channelsLimits.chatSignatureAgeSeconds} seconds of now.`);
}

export function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    throw new Refusal(400, "invalid_event", "The event is not JSON.");
  }
}

export function parseEvent<T>(schema: z.ZodType<T>, event: unknown): T {
  const parsed = schema.safeParse(event);
  if (parsed.success) return parsed.data;
  throw new Refusal(400, "invalid_event", `The event is not as expected. ${z.prettifyError(parsed.error)}`);
}

/** For the services that want an empty 200, whatever becomes of the message. */
export function quietly(message?: Incoming): Received {
  return { message, acknowledge: () => new Response(null, { status: 200 }) };
}
