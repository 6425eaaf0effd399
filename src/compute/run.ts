import type { Host } from "../actor/host.ts";
import { untilAborted } from "../actor/time.ts";
import { limits } from "../limits/index.ts";
import { Refusal } from "../refusal.ts";
import type { Job, Remote, Services } from "./job.ts";
import { decode, encode, type FromJob, type Outcome, outcomeOf, settle } from "./wire.ts";

interface Options<Own extends Services> {
  /** Whose turn the job takes. */
  tenant: string;
  services?: Own;
  signal?: AbortSignal;
  /** Counted from the job's start, so not while it waits for its turn. */
  timeoutMs?: number;
}

export function hasCompute({ env }: Host): boolean {
  return Boolean(env.COMPUTE ?? env.COVEY_COMPUTE_URL);
}

/**
 * Runs a job away from the sessions' thread and memory, or among them where there is no other place. It refuses with
 * `timeout` when the time is up, and with `job_ended` if the job was lost.
 */
export async function compute<Input, Output, Own extends Services>(
  host: Host,
  job: Job<Input, Output, Own>,
  input: Input,
  { tenant, services = {} as Own, timeoutMs = limits.jobMs, signal: outer }: Options<Own>,
): Promise<Output> {
  const controller = new AbortController();
  const signal = outer ? AbortSignal.any([outer, controller.signal]) : controller.signal;
  const timeUp = (): void =>
    controller.abort(new Refusal(503, "timeout", `The work was stopped after ${timeoutMs / 1000} s.`));
  let cancel: (() => void) | undefined;
  const start = (): void => {
    cancel = host.after(timeoutMs, timeUp);
  };
  const serve = async (name: string, args: unknown[]): Promise<unknown> => {
    signal.throwIfAborted();
    return services[name]?.(...(args as never[]));
  };
  const runHere = async (): Promise<Output> => {
    const { default: work } = await job.load();
    const entries = Object.keys(services).map((name) => [name, (...args: unknown[]) => serve(name, args)]);
    start();
    return work(input, { services: Object.fromEntries(entries) as Remote<Own>, signal, sharedHost: host });
  };
  const runThere = async (): Promise<Output> => {
    const socket = await connect(host, new URLSearchParams({ tenant, timeoutMs: String(timeoutMs) }), signal);
    const { promise, resolve, reject } = Promise.withResolvers<Outcome>();
    socket.addEventListener("message", async ({ data }) => {
      const message = decode<FromJob>(new Uint8Array(data as ArrayBuffer));
      if ("started" in message) return start();
      if ("done" in message) return resolve(message.done);
      const outcome = await outcomeOf(() => serve(message.name, message.args));
      if (!signal.aborted) socket.send(encode({ answer: message.call, outcome }));
    });
    for (const event of ["close", "error"] as const) socket.addEventListener(event, () => reject(ended()));
    try {
      socket.send(encode({ job: job.name, input }));
      return settle(await untilAborted(signal, promise)) as Output;
    } finally {
      // This is what ends a job that is still running.
      socket.close(1000);
    }
  };
  try {
    return await untilAborted(signal, hasCompute(host) ? runThere() : runHere());
  } finally {
    cancel?.();
    controller.abort();
  }
}

async function connect({ env }: Host, query: URLSearchParams, signal: AbortSignal): Promise<WebSocket> {
  const url = `${env.COVEY_COMPUTE_URL ?? "https://compute/"}?${query}`;
  const request = new Request(url, { headers: { upgrade: "websocket" } });
  const binding = env.COMPUTE ?? env.PRIVATE_NETWORK;
  const { webSocket, status } = await (binding ? binding.fetch(request) : fetch(request));
  if (!webSocket) throw new Refusal(502, "job_ended", `The work could not be started: HTTP ${status}.`);
  webSocket.binaryType = "arraybuffer";
  webSocket.accept();
  if (signal.aborted) webSocket.close(1000);
  signal.throwIfAborted();
  return webSocket;
}

function ended(): Refusal {
  return new Refusal(502, "job_ended", "The work was ended before it was done, most likely at its limit of memory.");
}
