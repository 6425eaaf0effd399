import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, jsonBody } from "../src/cli/client.ts";
import type { Model } from "../test/support/model.ts";
import { delegate, say, spawn } from "../test/support/replies.ts";
import { TOKEN } from "./config.ts";

/** Lets the system go quiet while the children are in their model calls, and again after the round. */
const HOLD_MS = 2000;
const SETTLE_MS = 1000;
const LONGEST_ROUND_MS = 280_000;

export interface Shape {
  parents: number;
  children: number;
}

export interface Round {
  /** From the requests until every child is in its model call and every parent has been told to yield. */
  outMs: number;
  /** From the children's answers until every parent's model has seen all its results. */
  backMs: number;
  promptKB: number;
}

/**
 * Each parent spawns its children and yields. The children answer together or, with `childMs`, each that long after it
 * asked; then only the sum of the two times means anything.
 */
export async function runRound(url: string, model: Model, shape: Shape, childMs?: number): Promise<Round> {
  const tag = randomBytes(4).toString("hex");
  const families = new Map(
    names(`p${tag}x`, shape.parents).map((parent) => [parent, names(`${parent}c`, shape.children)]),
  );
  const out = new RollCall([...families].flat(2));
  const back = new RollCall([...families.keys()]);
  const releasedMs = out.completeMs.then(() => sleep(childMs ? 0 : HOLD_MS)).then(() => performance.now());

  model.calls = [];
  model.script = async (call) => {
    const children = families.get(call.who);
    if (!children || call.used.length > 0) out.mark(call.who);
    if (!children) return (childMs ? sleep(childMs) : releasedMs).then(() => say(resultOf(call.who)));
    const spawns = children.map((child) => spawn(`WHO_${child}`));
    const reply = delegate(call, spawns, children.map(resultOf));
    if (!reply.tools) back.mark(call.who);
    return reply;
  };

  const startMs = performance.now();
  const requests = Promise.all([...families.keys()].map((parent) => ask(url, parent)));
  const endMs = await Promise.race([back.completeMs, requests.then(() => back.completeMs), overdue()]);
  await sleep(SETTLE_MS);
  return {
    outMs: (await out.completeMs) - startMs,
    backMs: endMs - (await releasedMs),
    promptKB: model.calls.reduce((sum, call) => sum + call.bytes, 0) / 1000,
  };
}

/** Tells when the last of some names has been marked. */
class RollCall {
  readonly #missing: Set<string>;
  readonly #complete = Promise.withResolvers<number>();
  readonly completeMs = this.#complete.promise;

  constructor(expected: string[]) {
    this.#missing = new Set(expected);
  }

  mark(name: string): void {
    if (this.#missing.delete(name) && this.#missing.size === 0) this.#complete.resolve(performance.now());
  }
}

function names(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => prefix + index);
}

function resultOf(child: string): string {
  return `RESULT_${child}_END`;
}

async function ask(url: string, parent: string): Promise<void> {
  const request = { model: "openclaw", messages: [{ role: "user", content: `WHO_${parent}` }] };
  const content = jsonBody(request, { "x-openclaw-session-key": `agent:main:${parent}` });
  await (await new Client(url, TOKEN).fetch("/v1/chat/completions", { method: "POST", ...content })).text();
}

async function overdue(): Promise<never> {
  await sleep(LONGEST_ROUND_MS, undefined, { ref: false });
  throw new Error(`A round did not finish in ${LONGEST_ROUND_MS / 1000} s.`);
}
