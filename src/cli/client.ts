import type { EventSourceMessage } from "eventsource-parser";
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Page } from "../api/pages.ts";
import type { ApiError } from "../api/problems.ts";
import { messageOf } from "../refusal.ts";

/** The service answered, and said no. */
export class ServiceError extends Error {
  readonly status: number;
  readonly type: string | undefined;

  constructor(status: number, type: string | undefined, message: string) {
    super(message);
    this.status = status;
    this.type = type;
  }
}

/** Covey's HTTP API, under one key. Every method throws `ServiceError` unless the answer is a success. */
export class Client {
  readonly url: string;
  readonly #headers: Record<string, string>;

  /** `tenant` is for the operator's key, which then acts for that tenant. */
  constructor(url: string, key: string, tenant?: string, user?: string) {
    this.url = url.replace(/\/+$/, "");
    this.#headers = {
      authorization: `Bearer ${key}`,
      ...(tenant && { "x-covey-tenant": tenant }),
      ...(user && { "x-covey-user": user }),
    };
  }

  /** For bodies that are not JSON, either way. */
  async fetch(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = { ...this.#headers, ...Object.fromEntries(new Headers(init.headers)) };
    const response = await fetch(this.url + path, { duplex: "half", ...init, headers }).catch((error: Error) => {
      if (init.signal?.aborted) throw error;
      throw new Error(`Cannot reach ${this.url}: ${messageOf(error.cause ?? error)}`);
    });
    if (!response.ok) throw await errorOf(response);
    return response;
  }

  get<T>(path: string): Promise<T> {
    return this.#json("GET", path);
  }

  post<T>(path: string, body: unknown = {}): Promise<T> {
    return this.#json("POST", path, body);
  }

  put<T>(path: string, body: unknown): Promise<T> {
    return this.#json("PUT", path, body);
  }

  delete<T>(path: string): Promise<T> {
    return this.#json("DELETE", path);
  }

  /** The rows of a list, through as many pages as it takes to reach `most` or the end. */
  async list<T>(path: string, query: Record<string, string | undefined> = {}, most = Infinity): Promise<T[]> {
    const url = new URL(path, this.url);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
    const rows: T[] = [];
    while (rows.length < most) {
      const { data, next } = await this.get<Page<T>>(url.pathname + url.search);
      rows.push(...data);
      if (!next) break;
      url.searchParams.set("after", next);
    }
    return rows.slice(0, most);
  }

  /** Server-sent events, until the service ends the stream or `init.signal` aborts it. */
  async *events(path: string, init: RequestInit = {}): AsyncGenerator<EventSourceMessage> {
    const headers = { accept: "text/event-stream", ...Object.fromEntries(new Headers(init.headers)) };
    yield* eventsOf(await this.fetch(path, { ...init, headers }));
  }

  async #json<T>(method: string, path: string, body?: unknown): Promise<T> {
    const content = body === undefined ? {} : jsonBody(body);
    const text = await (await this.fetch(path, { method, ...content })).text();
    return text === "" ? (undefined as T) : JSON.parse(text);
  }
}

export async function* eventsOf({ body }: Response): AsyncGenerator<EventSourceMessage> {
  if (body) yield* body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
}

export function jsonBody(value: unknown, headers: Record<string, string> = {}): RequestInit {
  return { headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(value) };
}

async function errorOf(response: Response): Promise<ServiceError> {
  // A proxy in front of the service may answer in any format.
  const body = (await response.json().catch(() => null)) as { error?: Partial<ApiError> } | null;
  const message = body?.error?.message ?? `The service answered HTTP ${response.status} ${response.statusText}.`;
  return new ServiceError(response.status, body?.error?.type, message);
}
