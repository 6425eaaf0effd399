import type { Address } from "../../actor/address.ts";
import type { Endpoint } from "../../actor/handlers.ts";
import { backoffMs } from "../../actor/time.ts";
import { Refusal, type RefusalStatus } from "../../refusal.ts";
import type { AppContext } from "../context.ts";
import { targetOf } from "../kit.ts";

const RECONNECTS = 8;
const RECONNECT_BACKOFF_MS = 100;

async function connect(
  c: AppContext,
  address: Address,
  endpoint: Endpoint,
  request: object,
): Promise<ReadableStream<string>> {
  const to = targetOf(c, address);
  const init = { method: "POST", body: JSON.stringify(request) };
  const response = await c.var.network.fetch(to, new Request(`https://session${endpoint.name}`, init));
  if (response.ok && response.body) return response.body.pipeThrough(new TextDecoderStream());
  const { error } = await response.json<{ error: { type: string; message: string } }>();
  const retryAfter = response.headers.get("retry-after");
  throw new Refusal(
    response.status as RefusalStatus,
    error.type,
    error.message,
    retryAfter ? Number(retryAfter) : undefined,
  );
}

/**
 * The session's events for one request, with `undefined` for each sign of life. The first of either means accepted.
 * A restart of the session, as in a deploy, does not end them: the request's key finds the same answer again.
 */
export async function* follow<Event extends { type: string }>(
  c: AppContext,
  address: Address,
  endpoint: Endpoint,
  request: object,
): AsyncGenerator<Event | undefined> {
  for (let failures = 1; ; failures++) {
    try {
      let rest = "";
      for await (const chunk of await connect(c, address, endpoint, request)) {
        const lines = (rest + chunk).split("\n");
        rest = lines.pop() ?? "";
        for (const line of lines) {
          const event = line ? (JSON.parse(line) as Event) : undefined;
          failures = 1;
          yield event;
          if (event?.type === "done") return;
        }
      }
      throw new Error("The session closed the stream before its answer");
    } catch (error) {
      if (error instanceof Refusal || failures > RECONNECTS || (error as { overloaded?: boolean }).overloaded)
        throw error;
      await scheduler.wait(backoffMs(Math, failures, RECONNECT_BACKOFF_MS));
    }
  }
}
