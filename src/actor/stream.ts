import { limits } from "../limits/index.ts";
import type { Host } from "./host.ts";

export interface LiveStream {
  readonly body: ReadableStream<Uint8Array>;
  write(text: string): void;
  close(): void;
}

const encoder = new TextEncoder();
/** A large event counts as several, so that one high-water mark limits both the number of events and their bytes. */
const BY_SIZE: QueuingStrategy<Uint8Array> = {
  highWaterMark: 1,
  size: ({ length }) => Math.max(1, (length * limits.streamBacklogEvents) / limits.streamBacklogBytes),
};

/** A response body that is written as things happen. `onClose` runs once, whichever side ends it. */
export function openStream(host: Pick<Host, "after">, keepAlive: string, onClose: () => void): LiveStream {
  let controller: ReadableStreamDefaultController<Uint8Array>;
  let stopBeat: (() => void) | undefined;
  let isOpen = true;
  const end = (): void => {
    isOpen = false;
    stopBeat?.();
    onClose();
  };
  const close = (): void => {
    if (!isOpen) return;
    end();
    controller.close();
  };
  const write = (text: string): void => {
    if (!isOpen) return;
    controller.enqueue(encoder.encode(text));
    if ((controller.desiredSize ?? 0) < -limits.streamBacklogEvents) close();
  };
  const beat = (): void => {
    stopBeat = host.after(limits.keepAliveMs, () => {
      beat();
      write(keepAlive);
    });
  };
  const body = new ReadableStream<Uint8Array>(
    {
      start: (started) => {
        controller = started;
      },
      cancel: () => (isOpen ? end() : undefined),
    },
    BY_SIZE,
  );
  beat();
  return { body, write, close };
}

export const SSE_HEADERS = { "content-type": "text/event-stream", "cache-control": "no-cache, no-transform" };
export const SSE_KEEP_ALIVE = ": keep-alive\n\n";
