import { hash as digestOf } from "node:crypto";
import type { Session } from "../../objects/session/session.ts";
import { mostAgents } from "./bounds.ts";
import type { CallRef } from "./journal.ts";
import { workflowLimits } from "./limits.ts";
import { countAgent, progressOf, shown } from "./progress.ts";
import type { Item } from "./protocol.ts";
import { QueueWriter } from "./queue.ts";
import { Reuser } from "./reuse.ts";
import { type Request, ScriptError } from "./script/protocol.ts";
import { flowOf, updateFlow } from "./state.ts";
import { addWait } from "./waits.ts";

/** What Swarm's tools give belongs to one session, so a rerun calls them again. */
const SESSION_BOUND = ["sessions_spawn", "agents_wait"];

/** Of all that can change a call's result. The rest may differ in a rerun. */
function hashOf(request: Request, id: Item["id"] | undefined): string {
  const { label, phase, retries, budget, runTimeoutSeconds, ...asked } = request.type === "agent" ? request.args : {};
  const meaning = request.type === "agent" ? Object.entries(asked).sort(([a], [b]) => (a < b ? -1 : 1)) : request;
  return digestOf("sha256", JSON.stringify([meaning, id]), "base64url").slice(0, 22);
}

/** Adds a call to the digest by which a resumed script is known to have made the same calls as before. FNV-1a. */
export function extendDigest(digest: number, json: string): number {
  let hash = digest;
  for (let index = 0; index < json.length; index++) hash = Math.imul(hash ^ json.charCodeAt(index), 0x01000193);
  return hash;
}

/** Stores the calls that a script or a batch makes, within one transaction. `flush` must follow the last. */
export class CallWriter {
  readonly #session: Session;
  readonly #agents: QueueWriter;
  readonly #tools: QueueWriter;
  readonly #reuser: Reuser;

  constructor(session: Session) {
    this.#session = session;
    this.#agents = new QueueWriter(session, "agents");
    this.#tools = new QueueWriter(session, "tools");
    this.#reuser = new Reuser(session);
  }

  /** It throws a `ScriptError` for a call that is over a limit. */
  add(request: Request, json: string, origin: Pick<CallRef, "line" | "id">): void {
    const session = this.#session;
    const n = this.#count(request, json);
    const isReusable = request.type !== "sleep" && !(request.type === "tool" && SESSION_BOUND.includes(request.name));
    const call = { ...origin, n, hash: isReusable ? hashOf(request, origin.id) : undefined };
    const isReused = call.hash !== undefined && this.#reuser.claim(n, call.hash);
    if (request.type === "agent") {
      const { args } = request;
      const phase = typeof args.phase === "string" ? shown(session, args.phase) : progressOf(session).phase;
      countAgent(session, phase, undefined, isReused ? "succeeded" : "queued");
      if (!isReused) this.#agents.add({ ...call, args, phase });
    } else if (isReused) return;
    else if (request.type === "tool") this.#tools.add({ ...call, tool: request.name, args: request.args });
    else addWait(session, call, request.type === "event" ? request.name : undefined, request.ms);
  }

  flush(): void {
    this.#agents.flush();
    this.#tools.flush();
    this.#reuser.flush();
  }

  #count(request: Request, json: string): number {
    const flow = flowOf(this.#session);
    const isAgent = request.type === "agent" || (request.type === "tool" && request.name === "sessions_spawn");
    const [calls, chars, agents] = [flow.calls + 1, flow.chars + json.length, flow.agents + Number(isAgent)];
    const { workflowCalls, workflowCallsChars } = workflowLimits;
    const { most, name } = mostAgents(this.#session);
    if (isAgent && agents > most) throw new ScriptError(`The script asked for more than ${most} agents (${name}).`);
    if (calls > workflowCalls)
      throw new ScriptError(`The script made more than ${workflowCalls} calls (workflowCalls).`);
    if (chars > workflowCallsChars)
      throw new ScriptError(`The script's calls have more than ${workflowCallsChars} characters (workflowCallsChars).`);
    updateFlow(this.#session, { calls, chars, agents, digest: extendDigest(flow.digest, json) });
    return calls;
  }
}
