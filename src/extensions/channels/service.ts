// What the adapters share for calling a chat service.

import type { OutgoingFile, Transport } from "../../api/adapter.ts";
import { readUpTo } from "../../net/body.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { channelsLimits } from "./limits.ts";

/** A chat service did not do what was asked. */
export class ChatFailure extends Error {
  /** Asking again would get the same answer. */
  readonly permanent: boolean;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, how: { permanent: boolean; retryAfterMs?: number }) {
    super(message);
    this.permanent = how.permanent;
    this.retryAfterMs = how.retryAfterMs;
  }
}

/** A server that is not the service may answer with a whole page. */
const REASON_LENGTH = 300;

export function httpFailure(service: string, status: number, reason: string, retryAfterSeconds?: number): ChatFailure {
  return new ChatFailure(`${service} answered ${status}${reason && `: ${reason.slice(0, REASON_LENGTH)}`}`, {
    permanent: status < 500 && status !== 408 && status !== 429,
    retryAfterMs: retryAfterSeconds ? Math.ceil(retryAfterSeconds * 1000) : undefined,
  });
}

export function retryAfterHeader(response: Response): number | undefined {
  return Number(response.headers.get("retry-after")) || undefined;
}

export const FILE_TIMEOUT_MS = 2 * channelsLimits.chatRequestTimeoutMs;

/** The transport's `fetch` with a time limit, for which not reaching the service is a `ChatFailure`. */
export function serviceFetch(service: string, transport: Transport, timeoutMs = FILE_TIMEOUT_MS): typeof fetch {
  return async (url, init) => {
    try {
      const signal = AbortSignal.timeout(timeoutMs);
      return await transport.fetch(url, { ...(init as RequestInit), signal });
    } catch (error) {
      const message = `${service} could not be reached: ${messageOf(error)}`;
      throw new ChatFailure(message, { permanent: error instanceof Refusal });
    }
  };
}

/** `serviceFetch` for an API's methods. It follows no redirect, which would turn a post into a GET that seems to work. */
export function apiFetch(
  service: string,
  transport: Transport,
  timeoutMs: number = channelsLimits.chatRequestTimeoutMs,
): typeof fetch {
  const bounded: Transport = {
    ...transport,
    async fetch(url, init) {
      const response = await transport.fetch(url, { ...(init as RequestInit), redirect: "manual" });
      const { bytes, isCut } = await readUpTo(response, channelsLimits.chatResponseBytes);
      if (isCut)
        throw new Refusal(502, "too_large", `its answer is larger than ${channelsLimits.chatResponseBytes} bytes`);
      if (response.status >= 300 && response.status < 400) {
        const message = `it redirects with ${response.status}. Put the new address in the config.`;
        throw new Refusal(502, "redirected", message);
      }
      return new Response(bytes.length ? bytes : null, response);
    },
  };
  return serviceFetch(service, bounded, timeoutMs);
}

/** A form with a file under `field`. Fields that are undefined are left out. */
export function formWith(
  field: string,
  file: OutgoingFile,
  fields: Record<string, string | number | undefined>,
): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value !== undefined) form.set(name, String(value));
  form.set(field, new Blob([file.bytes], { type: file.mediaType }), file.name);
  return form;
}

/** A setting that only some uses of a channel need, so that the config loads without it. */
export function required(value: string | undefined, key: string): string {
  if (!value) throw new Refusal(409, "channel_not_configured", `channels.${key} is not set in the config.`);
  return value;
}

const CAPACITY = 1000;

/** A small cache, for the life of an isolate, of facts that a service never changes. */
export function createCache<T>(): (key: string, ask: () => Promise<T>) => Promise<T> {
  const known = new Map<string, T>();
  return async (key, ask) => {
    const value = known.get(key) ?? (await ask());
    if (known.size >= CAPACITY) known.clear();
    known.set(key, value);
    return value;
  };
}
