import { CoveyError, refusalOf } from "./errors.ts";
import { Events } from "./events.ts";
import { type Page, Pages } from "./pages.ts";
import { backoffMs, sleep } from "./time.ts";

export interface Warning {
  path: string;
  message: string;
}

export interface Settings {
  /** Where Covey is, such as `http://localhost:8787`. */
  url: string;
  /** A key or a user's token. A function is asked before each request, so that it can renew a token. */
  key: string | (() => string | Promise<string>);
  headers?: Record<string, string>;
  /** How often a request that failed is sent again. By default 5, which takes up to 8 s. */
  retries?: number;
  /** In place of the global one, such as a service binding's. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Hears of each part of a request that had no effect. By default it goes to `console.warn`. */
  onWarning?: (warning: Warning) => void;
}

export interface Options {
  signal?: AbortSignal;
  headers?: Record<string, string>;
}

export interface KeyedOptions extends Options {
  /** A request that repeats it starts nothing more. By default each call has a new one, which its retries share. */
  idempotencyKey?: string;
}

export type Bytes = string | Blob | ArrayBuffer | Uint8Array;

/** One request, as a generated method describes it. */
interface Call {
  /** Such as `GET /v1/tasks/{runId}`. */
  line: string;
  path?: string[];
  json?: unknown;
  bytes?: Bytes;
  mediaType?: string;
  /** Without it the request does no harm when it arrives twice. `refused` is sent again only after a 429. */
  retry?: "keyed" | "refused";
  /** Its other fields are the query. */
  options?: KeyedOptions & { after?: string | number };
}

type Attempt<Body> = { response: Response; body: Body } | { response?: Response; error: CoveyError };

const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];
/** A caller that is told to wait longer would rather hear of it. */
const LONGEST_RETRY_AFTER_MS = 60_000;

function segment(value: string | undefined): string {
  // A URL would lose such a segment, and so name another route.
  if (!value || value === "." || value === "..")
    throw new TypeError(`${JSON.stringify(value)} is not an id or a name.`);
  return encodeURIComponent(value);
}

/** A header loses the white space around its value, so the user `"ann "` would act as `"ann"`. */
function assertUserId(headers: Record<string, string> = {}): void {
  const isBad = ([name, id]: [string, string]): boolean =>
    name.toLowerCase() === "x-covey-user" && !/^[!-~]+$/.test(id);
  if (Object.entries(headers).some(isBad))
    throw new TypeError("A user's id has only ASCII letters, digits and signs. Percent-encode other text.");
}

/** How long to wait before the request is sent again, if it may be. */
function pauseAfter(response: Response | undefined, { retry }: Call, failures: number): number | undefined {
  if (retry === "refused" && response?.status !== 429) return undefined;
  if (!response) return backoffMs(failures);
  if (!PASSING_STATUSES.includes(response.status) || response.headers.get("x-should-retry") === "false")
    return undefined;
  const askedMs = Number(response.headers.get("retry-after")) * 1000;
  return askedMs > LONGEST_RETRY_AFTER_MS ? undefined : Math.max(askedMs || 0, backoffMs(failures));
}

/** Sends requests, and sends them again where that is safe. */
export class Transport {
  protected readonly settings: Settings;

  constructor(settings: Settings) {
    const { url, key } = settings;
    if (!/^https?:\/\//.test(url))
      throw new TypeError("A Covey client needs a url that starts with http:// or https://.");
    // The platform's own error for a header that cannot be sent would show the key.
    if (typeof key !== "function" && !/^\s*[!-~]+\s*$/.test(key ?? ""))
      throw new TypeError("A Covey client needs a key, on one line.");
    this.settings = settings;
    // A client that is logged must not show its key.
    Object.defineProperty(this, "settings", { enumerable: false });
  }

  protected async json<Result>(call: Call): Promise<Result> {
    const text = await this.#send(call, (response) => response.text());
    const result = text ? JSON.parse(text) : undefined;
    this.#warn(result?.warnings);
    return result;
  }

  protected download(call: Call): Promise<Response> {
    return this.#send(call, async (response) => response);
  }

  protected pages<Row>(call: Call): Pages<Row> {
    return new Pages((after) => this.json<Page<Row>>(after ? { ...call, options: { ...call.options, after } } : call));
  }

  protected events<Event>(call: Call): Promise<Events<Event>> {
    const connect = (after: string | undefined, signal: AbortSignal): Promise<Response> =>
      this.download({ ...call, options: { ...call.options, signal, ...(after && { after }) } });
    return Events.open(connect, call.options?.signal);
  }

  #request({ line, path = [], json, bytes, mediaType, retry, options = {} }: Call) {
    const { signal, headers: own, idempotencyKey, ...query } = options;
    const [method, template = ""] = line.split(" ");
    const values = [...path];
    const url = new URL(
      this.settings.url.replace(/\/+$/, "") + template.replace(/\{\w+\}/g, () => segment(values.shift())),
    );
    for (const [name, value] of Object.entries(query)) if (value != null) url.searchParams.set(name, String(value));
    const body = json === undefined ? bytes : JSON.stringify(json);
    for (const given of [this.settings.headers, own]) assertUserId(given);
    const headers = new Headers(this.settings.headers);
    if (body !== undefined) headers.set("content-type", mediaType ?? "application/json");
    if (retry === "keyed") headers.set("idempotency-key", idempotencyKey ?? randomKey());
    for (const [name, value] of Object.entries(own ?? {})) headers.set(name, value);
    return { url, init: { method, headers, body: body as RequestInit["body"], signal } };
  }

  /** `read` is a part of each attempt, so that an answer that is cut off counts as none. */
  async #send<Body>(call: Call, read: (response: Response) => Promise<Body>): Promise<Body> {
    const { key, retries = 5, fetch: send = fetch } = this.settings;
    const { url, init } = this.#request(call);
    const attempt = async (): Promise<Attempt<Body>> => {
      const response = await send(url.href, init);
      return response.ok ? { response, body: await read(response) } : { response, error: await refusalOf(response) };
    };
    for (let failures = 0; ; failures++) {
      init.headers.set("authorization", `Bearer ${typeof key === "string" ? key.trim() : await key()}`);
      const outcome = await attempt().catch((cause): Attempt<Body> => {
        init.signal?.throwIfAborted();
        return { error: new CoveyError(0, "connection", `No answer came from ${url.origin}.`, { cause }) };
      });
      if ("body" in outcome) {
        this.#warn(JSON.parse(outcome.response.headers.get("x-covey-warnings") ?? "[]"));
        return outcome.body;
      }
      const pauseMs = failures < retries ? pauseAfter(outcome.response, call, failures) : undefined;
      if (pauseMs === undefined) throw outcome.error;
      await sleep(pauseMs, init.signal);
    }
  }

  #warn(warnings: Warning[] = []): void {
    const { onWarning = ({ path, message }) => console.warn(`Covey: ${path}: ${message}`) } = this.settings;
    for (const warning of warnings) onWarning(warning);
  }
}

/** `crypto.randomUUID` is missing on a page that is served without TLS. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
