import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { Client, jsonBody, ServiceError } from "../../../cli/client.ts";
import { limits } from "../../../limits/index.ts";
import {
  type Change,
  type Listed,
  type Listing,
  type Outcome,
  packFiles,
  unpackFiles,
  type WithBytes,
} from "../file-wire.ts";
import { runnerLimits } from "../limits.ts";
import type { ExchangeAnswer, ExchangeRequest } from "../wire.ts";

const REQUEST_MS = 300_000;
const CLOSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

export interface Place {
  url: string;
  key: string;
}

/** The workspace of one command. */
export interface RemoteFiles {
  list(digest: string | undefined): Promise<Listing>;
  read(paths: string[]): Promise<WithBytes<Listed>[]>;
  change(changes: WithBytes<Change>[]): Promise<Outcome[]>;
}

/** Whether trying again cannot help. An error with no type is a proxy's, which may say 404 while Covey restarts. */
export function isFinal(error: unknown): error is ServiceError {
  if (!(error instanceof ServiceError)) return false;
  return error.type ? error.status < 500 && ![408, 429].includes(error.status) : error.status === 413;
}

export function pause(attempt: number, signal: AbortSignal): Promise<void> {
  const longestMs = Math.min(LONGEST_PAUSE_MS, 100 * 2 ** attempt);
  return sleep(longestMs * (0.5 + Math.random() / 2), undefined, { signal });
}

/** The service's routes for one process of a runner. Every request may be repeated, and is until it has an answer. */
export class Service {
  readonly #instance = randomUUID();
  readonly #path: string;
  readonly #place: () => Place;

  /** `place` is asked each time, since `covey dev` may come back on another port. */
  constructor(name: string, place: () => Place) {
    this.#path = `/v1/runners/${name}`;
    this.#place = place;
  }

  socket(query: Record<string, string>): WebSocket {
    const { url, key } = this.#place();
    const search = new URLSearchParams({ ...query, instance: this.#instance });
    const options = {
      headers: { authorization: `Bearer ${key}` },
      handshakeTimeout: runnerLimits.runnerPingMs,
      maxPayload: limits.requestBytes,
      // After its close frame, the platform can keep the connection open until the object sleeps.
      closeTimeout: CLOSE_MS,
    };
    return new WebSocket(`${url}${this.#path}/socket?${search}`, options);
  }

  async exchange(request: Omit<ExchangeRequest, "instance">, signal: AbortSignal): Promise<ExchangeAnswer> {
    const init = { method: "POST", ...jsonBody({ ...request, instance: this.#instance }) };
    return JSON.parse(String(await this.#request("/exchange", init, signal, runnerLimits.runnerPingMs)));
  }

  filesOf(commandId: string, signal: AbortSignal): RemoteFiles {
    const request = (route: string, init: RequestInit, query = ""): Promise<Buffer> =>
      this.#request(`/commands/${commandId}/${route}?instance=${this.#instance}${query}`, init, signal, REQUEST_MS);
    const headers = { "content-type": "application/octet-stream" };
    return {
      list: async (digest = "") => JSON.parse(String(await request("files", {}, `&digest=${digest}`))),
      read: async (paths) =>
        unpackFiles(await request("reads", { method: "POST", ...jsonBody({ paths }) }), (list) => list as Listed[]),
      change: async (changes) =>
        JSON.parse(String(await request("changes", { method: "POST", headers, body: packFiles(changes) }))),
    };
  }

  async #request(route: string, init: RequestInit, signal: AbortSignal, timeoutMs: number): Promise<Buffer> {
    for (let attempt = 1; ; attempt++) {
      try {
        const { url, key } = this.#place();
        const deadline = AbortSignal.any([signal, AbortSignal.timeout(timeoutMs * attempt)]);
        const response = await new Client(url, key).fetch(this.#path + route, { ...init, signal: deadline });
        return Buffer.from(await response.arrayBuffer());
      } catch (error) {
        if (isFinal(error)) throw error;
        await pause(attempt, signal);
      }
    }
  }
}
