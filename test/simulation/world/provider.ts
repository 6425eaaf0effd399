// Virtual time cannot wait for Vite to serve an import, so what the objects load on demand is loaded first.
import "@pydantic/genai-prices";
import { keyOf } from "../../../src/actor/address.ts";
import { textOf } from "../../../src/api/entries.ts";
import type { ModelReply, ModelRequest } from "../../../src/models/types.ts";
import { MINUTE, SECOND } from "./clock.ts";
import type { DurableObject, Life } from "./durable-object.ts";
import { never } from "./network.ts";
import type { World } from "./world.ts";

export const PRICE = { input: 3, output: 15 };

/** The provider's own record of a call. */
export interface ModelCall {
  /** It is in the text of the reply, and in the ids of its tool calls. */
  id: string;
  tenant: string;
  sessionKey: string;
  /** Unlike the key, it tells users apart. */
  address: string;
  request: ModelRequest;
  isSummary: boolean;
  /** Which of its tenant's configs it was made under. */
  edition: number;
  startedAtMs: number;
  endedAtMs?: number;
  /** Absent if the call failed or was cut off. */
  reply?: Scripted;
  tokens: number;
  usd: number;
}

export interface Scripted {
  text?: string;
  tools?: [name: string, args: object][];
  /** The reply reached the output limit in its last tool call. */
  cutOff?: boolean;
  fails?: "retryable" | "context" | "final";
  /** The failure came in the stream, and is charged for. */
  billed?: boolean;
  isRateLimit?: true;
  retryAfterMs?: number;
  takesMs?: number;
}

/** Stands in for every model, and keeps the books that budgets and the lane are checked against. */
export class Provider {
  readonly calls: ModelCall[] = [];
  script: (call: ModelCall) => Scripted = ({ id }) => ({ text: id });
  #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  call(object: DurableObject, life: Life, request: ModelRequest, { tenant }): Promise<ModelReply> {
    if (life.isOver) return never();
    const world = this.#world;
    const { clock, random } = world;
    const call: ModelCall = {
      id: world.token(object.tenant, "reply"),
      tenant: object.tenant,
      sessionKey: keyOf(object.target.address),
      address: object.target.address,
      request,
      isSummary: request.system.startsWith("Summarise"),
      edition: Number(tenant.config.models.providers.sim.baseUrl.split("/").at(-1)),
      startedAtMs: clock.nowMs,
      tokens: 0,
      usd: 0,
    };
    if (tenant.id !== call.tenant) world.violate("promise 8", `${object.name} has the credentials of ${tenant.id}.`);
    this.calls.push(call);
    this.#checkLane(call);
    const reply = this.#failure() ?? this.script(call);
    world.count(call.isSummary ? "compactions" : "model calls", call.sessionKey, call.id, reply);
    const usage = this.#usage(request);
    if (!reply.fails || reply.billed) Object.assign(call, { tokens: usage.input + usage.output, usd: usage.usd });

    return new Promise((resolve) => {
      const end = (result) => {
        if (call.endedAtMs !== undefined) return;
        call.endedAtMs = clock.nowMs;
        cancel();
        if (result) resolve(result);
      };
      const cancel = clock.after(reply.takesMs ?? random.spread(1, 2 * SECOND), () => {
        const { fails: kind, billed, isRateLimit, retryAfterMs } = reply;
        if (kind) return end({ ok: false, kind, message: "No.", unbilled: !billed, isRateLimit, retryAfterMs });
        call.reply = reply;
        if (reply.text) request.onText?.(reply.text);
        end({ ok: true, parts: partsOf(call.id, reply), usage, cutOff: reply.cutOff ?? false });
      });
      life.mourners.add(end);
      const abort = () => end({ ok: false, kind: "aborted", message: "Aborted.", unbilled: false });
      if (request.signal.aborted) abort();
      else request.signal.addEventListener("abort", abort);
    });
  }

  #checkLane({ tenant, sessionKey, address }: ModelCall): void {
    const open = this.calls.filter((call) => call.tenant === tenant && call.endedAtMs === undefined);
    if (open.filter((call) => call.address === address).length > 1)
      this.#world.violate("promise 4", `${sessionKey} has two model calls open.`);
    const working = open.filter((call) => call.sessionKey.includes(":subagent:"));
    const client = this.#world.tenants.get(tenant);
    // Work goes on when the limit is lowered, so it is the last of these runs to begin that had to fit.
    const keys = working.map((call) => call.sessionKey);
    const isLast = (line) => line.event === "run.began" && line.tenant === tenant && keys.includes(line.sessionKey);
    const sinceMs = this.#world.logs.findLast(isLast)?.atMs ?? 0;
    const maxConcurrent = Math.min(
      client.most("maxConcurrent", 8, sinceMs),
      client.settings.quotas?.maxConcurrent ?? Infinity,
    );
    if (working.length > maxConcurrent)
      this.#world.violate("promise 7", `${working.length} sub-agents work under maxConcurrent ${maxConcurrent}.`);
  }

  #failure(): Scripted | undefined {
    const { faults, random } = this.#world;
    if (faults.strikes("provider overloaded")) return { fails: "retryable" };
    if (faults.strikes("provider limits the rate"))
      return { fails: "retryable", isRateLimit: true, retryAfterMs: random.pick([undefined, SECOND, MINUTE]) };
    if (faults.strikes("provider cuts the stream")) return { fails: "retryable", billed: true };
    if (faults.strikes("provider stalls"))
      return { fails: "retryable", billed: true, takesMs: random.spread(20 * SECOND, 5 * MINUTE) };
    if (faults.strikes("provider finds the context full")) return { fails: "context" };
    if (faults.strikes("provider refuses")) return { fails: "final" };
    return undefined;
  }

  /** Some calls cost the most that they can: a token for each character, and all the output that is allowed. */
  #usage({ system, reminder = "", messages, tools, maxOutputTokens }: ModelRequest) {
    const isDear = this.#world.random.chance(0.4);
    const toolChars = tools.reduce((sum, { name, description }) => sum + name.length + description.length, 0);
    const chars = messages.reduce((sum, it) => sum + textOf(it).length, system.length + reminder.length + toolChars);
    const input = Math.ceil(isDear ? chars : chars / 4);
    const output = isDear ? maxOutputTokens : Math.min(maxOutputTokens, 50);
    return { input, output, cacheRead: 0, cacheWrite: 0, usd: (input * PRICE.input + output * PRICE.output) / 1e6 };
  }
}

function partsOf(id: string, { text, tools = [] }: Scripted) {
  return [
    ...(text ? [{ type: "text", text }] : []),
    ...tools.map(([name, args], index) => ({
      type: "toolCall",
      id: `${id}/${index}`,
      name,
      input: JSON.stringify(args),
    })),
  ];
}
