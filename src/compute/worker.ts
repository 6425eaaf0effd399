import type { Remote, Services, Work } from "./job.ts";
import { decode, encode, type Outcome, outcomeOf, settle, type ToJob } from "./wire.ts";

export interface Place {
  load(name: string): Promise<Work<unknown, unknown>>;
  send(frame: Uint8Array, isLast: boolean): void;
  signal: AbortSignal;
}

/** The job's end of a connection. It gives the function that takes each message. */
export function doJobs({ load, send, signal }: Place): (frame: Uint8Array) => Promise<void> {
  const waiting = new Map<number, (outcome: Outcome) => void>();
  let calls = 0;
  const ask = (name: string, args: unknown[]): Promise<Outcome> =>
    new Promise((resolve) => {
      waiting.set(++calls, resolve);
      send(encode({ call: calls, name, args }), false);
    });
  const services: Remote<Services> = new Proxy(
    {},
    {
      get:
        (_, name: string) =>
        (...args: unknown[]) =>
          ask(name, args).then(settle),
    },
  );
  return async (frame) => {
    const message = decode<ToJob>(frame);
    if ("answer" in message) {
      waiting.get(message.answer)?.(message.outcome);
      waiting.delete(message.answer);
      return;
    }
    const done = await outcomeOf(async () => {
      const work = await load(message.job);
      send(encode({ started: true }), false);
      return work(message.input, { services, signal });
    });
    waiting.clear();
    send(encode({ done }), true);
  };
}
