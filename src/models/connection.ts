import { limits } from "../limits/index.ts";
import { guardedFetch } from "../net/fetch.ts";
import { whyBlocked } from "../net/guard.ts";
import type { Endpoint } from "./endpoint.ts";
import { ModelError, statusError } from "./failure.ts";

/** The link to a provider for one call. It is dropped when the caller aborts, or the provider stalls or floods it. */
export class Connection {
  /** Whether anything may have reached the provider. */
  sent = false;
  /** Rejects with the reason once the connection is dropped, whether or not the transport has noticed. */
  readonly dropped: Promise<never>;
  readonly #controller = new AbortController();
  readonly #caller: AbortSignal;
  readonly #silenceMs: number;
  readonly #reject: (reason: ModelError) => void;
  #timer: ReturnType<typeof setTimeout>;
  #heardAtMs = Date.now();
  #bytesSinceHeard = 0;

  constructor(caller: AbortSignal, silenceMs: number) {
    const { promise, reject } = Promise.withResolvers<never>();
    this.dropped = promise;
    this.#reject = reject;
    this.#caller = caller;
    this.#silenceMs = silenceMs;
    this.#timer = setTimeout(this.#checkSilence, silenceMs);
    caller.addEventListener("abort", this.#onAbort);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Notes that the reply has grown. Bytes alone, such as keep-alive comments or empty pieces, are no sign of progress. */
  heard(): void {
    this.#heardAtMs = Date.now();
    this.#bytesSinceHeard = 0;
  }

  /** Every status but success is thrown here, so that errors read the same whichever SDK made the request. */
  fetcher(endpoint: Endpoint): typeof fetch {
    return async (url, init) => {
      const reason = endpoint.baseUrl ? whyBlocked(endpoint.baseUrl, endpoint) : "It is not set.";
      if (reason) throw new ModelError("final", `The provider's baseUrl cannot be used. ${reason}`, { unbilled: true });
      this.sent = true;
      const response = await guardedFetch(endpoint)(url, init);
      if (!response.ok) throw statusError(response, await readStart(response));
      if (!response.body || response.headers.get("content-type")?.startsWith("text/html")) {
        throw new ModelError("final", "The answer is not a model's stream. Check the provider's baseUrl and api.");
      }
      return new Response(this.#bounded(response.body), { headers: response.headers });
    };
  }

  drop(reason: ModelError): void {
    this.#reject(reason);
    this.#controller.abort(reason);
  }

  release(): void {
    clearTimeout(this.#timer);
    this.#caller.removeEventListener("abort", this.#onAbort);
  }

  /** An SDK holds an unfinished event in memory, which the tenants of an isolate share. */
  #bounded(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    const reader = body.getReader();
    return new ReadableStream({
      pull: async (controller) => {
        const { done, value } = await reader.read().catch(throwWithoutFrames);
        if (done) return controller.close();
        this.#bytesSinceHeard += value.byteLength;
        if (this.#bytesSinceHeard <= limits.modelEventBytes) return controller.enqueue(value);
        const reason = `One event of the stream, or a series of empty ones, is over ${limits.modelEventBytes} bytes.`;
        this.drop(new ModelError("final", reason));
      },
      cancel: (reason) => reader.cancel(reason),
    });
  }

  readonly #onAbort = (): void => this.drop(abortedError(this.sent));

  /** One timer that looks back costs less than a new timer for each token. */
  readonly #checkSilence = (): void => {
    const leftMs = this.#heardAtMs + this.#silenceMs - Date.now();
    if (leftMs > 0) this.#timer = setTimeout(this.#checkSilence, leftMs);
    else this.drop(new ModelError("retryable", `The provider sent nothing for ${this.#silenceMs / 1000} s.`));
  };
}

export function abortedError(sent: boolean): ModelError {
  return new ModelError("aborted", "The call was stopped.", { unbilled: !sent });
}

/**
 * A broken stream holds its error where workerd's collector does not look, and the error's frames hold the stream's
 * reader, so neither would ever be freed, nor the caller's session. Once `stack` has been read, V8 keeps only its text.
 */
function throwWithoutFrames(error: Error | undefined): never {
  void error?.stack;
  throw error;
}

async function readStart({ body }: Response): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  try {
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      text += decoder.decode(chunk.subarray(0, limits.modelErrorBytes - bytes), { stream: true });
      bytes += chunk.byteLength;
      if (bytes >= limits.modelErrorBytes) break;
    }
  } catch {
    // The status says enough, even if the body was cut.
  }
  return text;
}
