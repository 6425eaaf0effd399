import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../../src/cli/client.ts";
import { startRuntime } from "../../src/cli/runtime.ts";
import { limits } from "../../src/limits/index.ts";
import { type Model, modelConfig } from "../../test/support/model.ts";
import { delegate, say, spawn } from "../../test/support/replies.ts";

/** Cloudflare's prices for Durable Objects, beyond what a plan includes. An object is billed as 128 MB. */
const USD_PER_MILLION = { requests: 0.15, rows: 1, seconds: 12.5 * 0.128 };
/** Long enough that a child is reported as running, as any real one is. */
const CHILD_MS = 2000;
/** Short, so that a child's archiving is counted, and long enough that it is an event of its own. */
const ARCHIVE_MS = 10_000;
/** Enough that every object has as many peers as it keeps in its head, so that each new one costs its row. */
const WARM_UP_DELEGATIONS = 6;

interface Counts {
  requests: number;
  rows: number;
  activeMs: number;
  bytes: number;
}

export interface Cost extends Counts {
  work: string;
  usdPerMillion: number;
  /** By kind of object, and for rows also by table. */
  byObject: Record<string, Counts>;
}

/** Counts what Cloudflare would bill for some pieces of work, each from its request until all is at rest. */
export async function measureCosts(model: Model): Promise<Cost[]> {
  const stateFolder = mkdtempSync(join(tmpdir(), "covey-bench-"));
  const entry = join(import.meta.dirname, "worker.js");
  const variables = { COVEY_LOG: "warn" };
  const runtime = await startRuntime({ stateFolder, port: 0, entry, variables, onLog: console.error });
  const operator = new Client(runtime.url, runtime.adminKey);
  let tenant = operator;
  const subagents = { maxChildrenPerAgent: 20, maxConcurrent: 20, archiveAfterMinutes: ARCHIVE_MS / 60_000 };
  const config = modelConfig(model, { agents: { defaults: { subagents } } });
  let answered = Promise.withResolvers<void>();
  model.script = async (call) => {
    const children = Array.from({ length: Number(/^parent(\d+)/.exec(call.who)?.[1] ?? 0) }, (_, n) => `child${n}x`);
    if (call.who.startsWith("child")) return sleep(CHILD_MS, say(`RESULT_${call.who}`));
    const results = children.map((child) => `RESULT_${child}`);
    const spawns = children.map((child) => spawn(`WHO_${child}`));
    const reply = children.length > 0 ? delegate(call, spawns, results) : say("OK");
    if (!reply.tools) answered.resolve();
    return reply;
  };
  const send = (text: string): Promise<unknown> => tenant.post("/v1/sessions/main/messages", { text });
  const reset = (): Promise<unknown> => send("/new");
  const work = async (who: string): Promise<void> => {
    answered = Promise.withResolvers();
    await send(`WHO_${who}`);
    await answered.promise;
    // In a busy tenant the directory is written long before a child is archived.
    await sleep(2 * limits.directoryLagMs);
    if (who !== "nobody") await readLists(tenant);
  };
  try {
    await measure(operator, "", () => operator.post("/admin/tenants", { id: "first" }));
    const create = async (): Promise<void> => {
      const { key } = await operator.post<{ key: string }>("/admin/tenants", { id: "measured", config });
      tenant = new Client(runtime.url, key);
    };
    const costs = [await measure(operator, "A new tenant", create)];
    // The first delegation creates tables, which no later one pays for.
    await measure(operator, "", async () => {
      for (let n = 0; n < WARM_UP_DELEGATIONS; n++) await reset().then(() => work("parent20"));
    });
    for (const [name, who] of WORK) {
      await measure(operator, "", reset, tenant);
      costs.push(await measure(operator, name, () => work(who), tenant));
    }
    return [...costs, await measure(operator, "An idle tenant, for a minute", () => sleep(60_000))];
  } finally {
    await runtime.close();
    rmSync(stateFolder, { recursive: true, force: true, maxRetries: 5 });
  }
}

const WORK = [
  ["An answer without delegation", "nobody"],
  ["A delegation to 1 child", "parent1"],
  ["A delegation to 20 children", "parent20"],
] as const;

/** A list makes the directory write the records that wait, which is part of what the work costs. */
async function readLists(tenant: Client): Promise<void> {
  await Promise.all(["/v1/tasks?limit=1", "/v1/sessions?limit=1"].map((path) => tenant.get(path)));
}

async function measure(operator: Client, work: string, start: () => Promise<unknown>, tenant?: Client): Promise<Cost> {
  if (work) console.error(work);
  await start();
  while (await operator.get<boolean>("/busy")) await sleep(200);
  if (tenant) await readLists(tenant);
  const byObject = await operator.get<Record<string, Counts>>("/counts");
  const total = sum(Object.values(byObject));
  const { requests, rows, seconds } = USD_PER_MILLION;
  const usdPerMillion = total.requests * requests + total.rows * rows + (total.activeMs / 1000) * seconds;
  return { work, ...total, usdPerMillion, byObject };
}

function sum(all: Counts[]): Counts {
  const of = (name: keyof Counts): number => all.reduce((total, counts) => total + counts[name], 0);
  return { requests: of("requests"), rows: of("rows"), activeMs: of("activeMs"), bytes: of("bytes") };
}
