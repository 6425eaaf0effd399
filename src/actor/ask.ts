import type { Caller } from "../api/audit.ts";
import { Refusal } from "../refusal.ts";
import type { Target } from "./address.ts";
import type { Call } from "./handlers.ts";
import type { Network } from "./host.ts";

/** Makes a call, and throws its `Refusal` here. With `revision`, the object first learns that state of its tenant. */
export async function ask<Args, Result>(
  network: Network,
  to: Target,
  call: Call<Args, Result>,
  args: Args,
  revision = 0,
  hops = 0,
  by?: Caller,
): Promise<Result> {
  const answer = await network.call(to, call.name, args, revision, hops, by);
  if (answer.ok) return answer.value as Result;
  throw new Refusal(answer.status, answer.type, answer.message, answer.retryAfterSeconds);
}
