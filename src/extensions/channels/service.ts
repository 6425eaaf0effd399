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

/** In an object, it also has the object's timers. */
export type TimedTransport = Transport & { after?: typeof plainTimer };

function plainTimer(delayMs: number, callback: () => void): () => void {
  const timer = setTimeout(callback, delayMs);
  return () => clearTimeout(timer);
}

/** Unlike `AbortSignal.timeout`, it can be stopped. Cloudflare bills an object for as long as a timer is pending. */
function startTimeout(
  { after = plainTimer }: TimedTransport,
  timeoutMs: number,
): { signal: AbortSignal; stop(): void } {
  const controller = new AbortController();
  const stop = after(timeoutMs, () => controller.abort(new Error(`No answer in ${timeoutMs} ms`)));
  return { signal: controller.signal, stop };
}

function unreachable(service: string, error: unknown): ChatFailure {
  const message = `${service} could not be reached: ${messageOf(error)}`;
  return new ChatFailure(message, { permanent: error instanceof Refusal });
}

/** The transport's `fetch` for a file. Its time limit runs until the body has been read. */
export function serviceFetch(service: string, transport: Transport): typeof fetch {
  return async (url, init) => {
    const { signal, stop } = startTimeout(transport, FILE_TIMEOUT_MS);
    try {
      const response = await transport.fetch(url, { ...(init as RequestInit), signal });
      const { readable, writable } = new TransformStream();
      void Promise.resolve(response.body?.pipeTo(writable)).then(stop, stop);
      return new Response(response.body && readable, response);
    } catch (error) {
      stop();
      throw unreachable(service, error);
    }
  };
}

/** The transport's `fetch` for an API. It follows no redirect, which would turn a post into a GET that seems to work. */
export function apiFetch(
  service: string,
  transport: Transport,
  timeoutMs: number = channelsLimits.chatRequestTimeoutMs,
): typeof fetch {
  return async (url, init) => {
    const { signal, stop } = startTimeout(transport, timeoutMs);
    try {
      return await inMemory(await transport.fetch(url, { ...(init as RequestInit), redirect: "manual", signal }));
    } catch (error) {
      throw unreachable(service, error);
    } finally {
      stop();
    }
  };
}

async function inMemory(response: Response): Promise<Response> {
  const { bytes, isCut } = await readUpTo(response, channelsLimits.chatResponseBytes);
  if (isCut) throw new Refusal(502, "too_large", `its answer is larger than ${channelsLimits.chatResponseBytes} bytes`);
  if (response.status >= 300 && response.status < 400)
    throw new Refusal(502, "redirected", `it redirects with ${response.status}. Put the new address in the config.`);
  return new Response(bytes.length ? bytes : null, response);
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
