import { setTimeout as sleep } from "node:timers/promises";
import type { Task } from "../../src/api/records.ts";
import { jsonBody } from "../../src/cli/client.ts";
import { type Model, serveModel } from "../../test/support/model.ts";
import { delegate, say, spawn } from "../../test/support/replies.ts";
import { type Service, WIDTH, withService } from "./service.ts";

const WARM_UP_AGENTS = 200;

/** It returns how many results came, and how many of them were their own agent's. */
const SCRIPT = `
  const results = await Promise.all(Array.from({ length: args.agents }, (_, n) => agents.run("WHO_a" + n)));
  if (args.waits) await waitFor("end");
  return [results.length, results.filter((result, n) => result === "RESULT_a" + n + "_END").length];`;

interface Pace {
  work: string;
  msEach: number;
  rowsEach: number;
}

export interface PacePair {
  other: Pace;
  workflow: Pace;
}

export interface Survival {
  agents: number;
  kills: number;
  results: number;
  rightResults: number;
  repeatedCalls: number;
  inFlightAtKills: number;
  resumeMs: number;
  interpreterMB: number;
}

async function start({ tenant }: Service, agents: number, waits = false): Promise<string> {
  return (await tenant.post<Task>("/v1/workflows", { script: SCRIPT, args: { agents, waits } })).runId;
}

async function runWorkflow(service: Service, agents: number, asked: Set<string>): Promise<void> {
  asked.clear();
  const runId = await start(service, agents);
  // Reading the task is work for the service too, so until the last agent has been asked it is done rarely.
  for (let checks = 1; asked.size < agents; checks++) {
    await sleep(10);
    if (checks % 1000 === 0) await service.when(runId, ({ outcome = "success" }) => outcome === "success");
  }
  await service.when(runId, ({ outcome }) => outcome === "success");
}

async function runParents({ tenant }: Service, parents: number): Promise<void> {
  for (let parent = 0; parent < parents; parent++) {
    const request = { model: "covey", messages: [{ role: "user", content: "WHO_parent" }] };
    await (await tenant.fetch("/v1/chat/completions", { method: "POST", ...jsonBody(request) })).text();
  }
}

/** The rows written since the last count, once all is at rest. A list makes the directory write what waits. */
async function countRows({ operator, tenant }: Service): Promise<number> {
  while (await operator.get<boolean>("/busy")) await sleep(200);
  await Promise.all(["/v1/tasks?limit=1", "/v1/sessions?limit=1"].map((path) => tenant.get(path)));
  const counts = await operator.get<Record<string, { rows: number }>>("/counts");
  return Object.values(counts).reduce((sum, { rows }) => sum + rows, 0);
}

/** Time and rows for each of `total` agents, in workflows of one size or, without a size, under ordinary parents. */
async function measurePace(total: number, size?: number): Promise<Pace> {
  const model = await serveModel();
  const children = Array.from({ length: WIDTH }, (_, n) => `c${n}`);
  const [spawns, results] = [children.map((it) => spawn(`WHO_${it}`)), children.map((it) => `RESULT_${it}_END`)];
  const asked = new Set<string>();
  model.script = (call) => {
    model.calls = [];
    asked.add(call.who);
    return call.who === "parent" ? delegate(call, spawns, results) : say(`RESULT_${call.who}_END`);
  };
  const run = (service: Service, agents: number) =>
    size ? runWorkflow(service, agents, asked) : runParents(service, agents / WIDTH);
  const work = size ? `Workflows of ${size.toLocaleString("en")} agents` : `Ordinary parents of ${WIDTH} children`;
  const step = size ?? WIDTH;
  console.error(work);
  return withService(model, true, async (service) => {
    await run(service, WARM_UP_AGENTS);
    await countRows(service);
    const startMs = performance.now();
    let done = 0;
    for (; done < total; done += step) await run(service, step);
    const msEach = (performance.now() - startMs) / done;
    return { work, msEach, rowsEach: (await countRows(service)) / done };
  }).finally(() => model.close());
}

/**
 * Measures ordinary parents and each smaller size, each beside a workflow of the largest size. The two of a pair run
 * at once and do the same number of agents, since a shared machine's speed drifts by more than they differ.
 */
export async function measurePaces(sizes: number[]): Promise<PacePair[]> {
  const largest = Math.max(...sizes);
  const pairs: PacePair[] = [];
  for (const size of [undefined, ...sizes.filter((size) => size < largest)]) {
    const [other, workflow] = await Promise.all([measurePace(largest, size), measurePace(largest, largest)]);
    pairs.push({ other, workflow });
  }
  return pairs;
}

/** Kills the service at even steps through one workflow, and once more when all its results are in. */
export function measureSurvival(model: Model, agents: number, kills: number): Promise<Survival> {
  const asked = new Set<string>();
  let [calls, inFlightAtKills, killAt] = [0, 0, Infinity];
  let reached = Promise.withResolvers<void>();
  let answering = Promise.resolve();
  model.script = async ({ who }) => {
    model.calls = [];
    calls++;
    await answering;
    if (asked.add(who).size >= killAt) reached.resolve();
    return say(`RESULT_${who}_END`);
  };
  console.error(`A workflow of ${agents.toLocaleString("en")} agents, through ${kills} kills`);
  return withService(model, false, async (service) => {
    const runId = await start(service, agents, true);
    for (let kill = 1; kill <= kills; kill++) {
      reached = Promise.withResolvers();
      killAt = Math.floor((agents * kill) / (kills + 1));
      await reached.promise;
      const killed = service.kill9();
      // The model answers nothing more until it is known how many results had been stored.
      const held = Promise.withResolvers<void>();
      answering = held.promise;
      await killed;
      const { progress } = await service.when(runId, (task) => task.progress !== undefined);
      inFlightAtKills += progress?.running ?? 0;
      held.resolve();
    }
    await service.when(runId, ({ waitingOn }) => waitingOn === "event");
    await service.kill9();
    await service.tenant.get("/v1/lane");
    const startMs = performance.now();
    await service.tenant.post(`/v1/workflows/${runId}/events/end`);
    const { value } = await service.when(runId, ({ outcome }) => outcome === "success", 10);
    const resumeMs = performance.now() - startMs;
    const [results, rightResults] = value as [number, number];
    const interpreterMB = (service.resumed?.bytes ?? Number.NaN) / 2 ** 20;
    return {
      agents,
      kills,
      results,
      rightResults,
      repeatedCalls: calls - agents,
      inFlightAtKills,
      resumeMs,
      interpreterMB,
    };
  });
}
