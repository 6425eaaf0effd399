import { createParser, type EventSourceMessage } from "eventsource-parser";
import { backoffMs, sleep } from "./time.ts";

/** Covey writes to a stream at least every 10 s, so a connection that is silent for this long is dead. */
const SILENCE_MS = 60_000;

type Connect = (lastId: string | undefined, signal: AbortSignal) => Promise<Response>;

/** The events of one connection, until it ends, breaks or falls silent. */
async function* eventsOf({ body }: Response): AsyncGenerator<EventSourceMessage> {
  const reader = (body as ReadableStream<Uint8Array>).getReader();
  const cancel = (): void => void reader.cancel().catch(() => {});
  const decoder = new TextDecoder();
  const parsed: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => parsed.push(event) });
  try {
    for (;;) {
      const timer = setTimeout(cancel, SILENCE_MS);
      const chunk = await reader.read().catch(() => undefined);
      clearTimeout(timer);
      if (!chunk || chunk.done) return;
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      yield* parsed.splice(0);
    }
  } finally {
    cancel();
  }
}

/** A stream that connects again from where it was. It ends when a loop over it is left, or with `close`. */
export class Events<Event> implements AsyncIterable<Event> {
  /** Pass it as `after` to go on from here in another stream. */
  lastEventId: string | undefined;
  readonly #connect: Connect;
  readonly #closing = new AbortController();
  readonly #signal: AbortSignal;
  #response: Response | undefined;

  private constructor(connect: Connect, signal: AbortSignal | undefined) {
    this.#connect = connect;
    this.#signal = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
  }

  /** Resolves once it is connected, so that no event of what the caller does next is missed. */
  static async open<Event>(connect: Connect, signal: AbortSignal | undefined): Promise<Events<Event>> {
    const events = new Events<Event>(connect, signal);
    await events.#open();
    return events;
  }

  close(): void {
    this.#closing.abort();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Event> {
    try {
      for (let fruitless = 0; ; fruitless++) {
        for await (const { id, data } of eventsOf(this.#response as Response)) {
          this.#signal.throwIfAborted();
          this.lastEventId = id ?? this.lastEventId;
          fruitless = 0;
          yield JSON.parse(data);
        }
        await sleep(backoffMs(fruitless), this.#signal);
        await this.#open();
      }
    } catch (error) {
      if (!this.#closing.signal.aborted) throw error;
    } finally {
      this.close();
    }
  }

  async #open(): Promise<void> {
    this.#response = await this.#connect(this.lastEventId, this.#signal);
    this.lastEventId ??= this.#response.headers.get("x-covey-event-id") ?? undefined;
  }
}
