import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { wholeNumber } from "../src/cli/command.ts";
import { INTERRUPTED } from "../src/cli/interrupt.ts";
import { messageOf } from "../src/refusal.ts";
import { serveModel } from "../test/support/model.ts";
import { measureCosts } from "./cost/measure.ts";
import { DIMENSIONS } from "./dimensions.ts";
import { type Growth, measureGrowth } from "./growth.ts";
import { isIsolated, runIsolated } from "./isolation.ts";
import { measure, type Result } from "./measure.ts";
import { measureRecall, measureTimes, memoryReport } from "./memory/measure.ts";
import { measureNeighbours, neighboursReport } from "./neighbours.ts";
import { costReport, growthReport, machine, report, workflowReport } from "./report.ts";
import type { Shape } from "./round.ts";
import { covey, floor, installPeers, openClaw, peers, type System } from "./systems.ts";
import { measurePaces, measureSurvival } from "./workflows/scale.ts";
import { measureSwarm, type SwarmTime } from "./workflows/swarm.ts";

const USAGE = `npm run bench -- [--rows 1x1,1x5,1x20,20x5] [--repeats 5] [--extended] [--peers] [--openclaw <its package's folder>] [--json]
       npm run bench -- --growth [--json]
       npm run bench -- --workflows [--agents 1000,10000] [--kills 5] [--openclaw <its package's folder>] [--json]
       npm run bench -- --neighbours [--answers 200] [--json]
       npm run bench -- --memory [--embeddings <base URL>] [--json]
       npm run bench -- --cost [--json]`;

// Exiting is what ends the systems' processes.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(INTERRUPTED));

process.exitCode = await main(process.argv.slice(2)).catch((error) => {
  console.error(`${messageOf(error)}\nUsage: ${USAGE}`);
  process.exit(1);
});

async function main(args: string[]): Promise<number> {
  const { values: flags } = parseArgs({
    args,
    options: {
      rows: { type: "string", default: "1x1,1x5,1x20,20x5" },
      repeats: { type: "string", default: "5" },
      extended: { type: "boolean", default: false },
      peers: { type: "boolean" },
      openclaw: { type: "string" },
      growth: { type: "boolean" },
      workflows: { type: "boolean" },
      agents: { type: "string", default: "1000,10000" },
      kills: { type: "string", default: "5" },
      memory: { type: "boolean" },
      embeddings: { type: "string" },
      cost: { type: "boolean" },
      neighbours: { type: "boolean" },
      answers: { type: "string", default: "200" },
      json: { type: "boolean" },
    },
  });
  if (flags.growth) return growth(flags.json);
  if (flags.neighbours) return neighbours(wholeNumber(flags.answers, "--answers", 1, 10_000), flags.json);
  if (flags.memory) return memory(flags.embeddings, flags.json);
  if (flags.cost) return cost(flags.json);
  const shapes = flags.rows.split(",").map(shapeOf);
  const repeats = wholeNumber(flags.repeats, "--repeats", 1, 1000);
  const systems = [covey, floor];
  if (flags.peers) {
    installPeers();
    systems.push(...peers);
  }
  if (flags.openclaw) {
    if (!existsSync(join(flags.openclaw, "openclaw.mjs"))) throw new Error(`${flags.openclaw} has no openclaw.mjs.`);
    systems.push(openClaw(resolve(flags.openclaw)));
  }
  // Restate and OpenClaw try to reach outside hosts.
  if ((flags.peers || flags.openclaw) && !isIsolated()) return runIsolated(import.meta.filename, args);
  if (flags.workflows)
    return workflows(
      systems.filter((it) => it !== floor && !peers.includes(it)),
      flags,
    );

  const model = await serveModel();
  const results: Result[] = [];
  for (const system of systems) {
    const extended = flags.extended && (system === covey || system === floor);
    results.push(await measure(system, model, shapes, repeats, extended));
  }
  await model.close();
  console.log(flags.json ? JSON.stringify({ machine: machine(), repeats, results }, null, 2) : report(results));
  return 0;
}

async function growth(json = false): Promise<number> {
  const model = await serveModel();
  const results: Growth[] = [];
  for (const dimension of DIMENSIONS) results.push(await measureGrowth(dimension, model));
  await model.close();
  console.log(json ? JSON.stringify({ machine: machine(), results }, null, 2) : growthReport(results));
  return 0;
}

async function neighbours(answers: number, json = false): Promise<number> {
  const model = await serveModel();
  const results = await measureNeighbours(model, answers);
  await model.close();
  console.log(json ? JSON.stringify({ machine: machine(), answers, results }, null, 2) : neighboursReport(results));
  return 0;
}

async function memory(embeddingsUrl: string | undefined, json = false): Promise<number> {
  const [recalls, times] = [await measureRecall(embeddingsUrl), await measureTimes()];
  console.log(json ? JSON.stringify({ machine: machine(), recalls, times }, null, 2) : memoryReport(recalls, times));
  return 0;
}

async function cost(json = false): Promise<number> {
  const model = await serveModel();
  const results = await measureCosts(model);
  await model.close();
  console.log(json ? JSON.stringify({ machine: machine(), results }, null, 2) : costReport(results));
  return 0;
}

async function workflows(systems: System[], flags: { agents: string; kills: string; json?: boolean }): Promise<number> {
  const sizes = flags.agents.split(",").map((size) => wholeNumber(size, "--agents", 20, 100_000));
  const kills = wholeNumber(flags.kills, "--kills", 0, 100);
  const paces = await measurePaces(sizes);
  const model = await serveModel();
  const survival = await measureSurvival(model, Math.max(...sizes), kills);
  const swarms: SwarmTime[] = [];
  for (const system of systems) swarms.push(await measureSwarm(system, model));
  await model.close();
  const results = { paces, survival, swarms };
  console.log(flags.json ? JSON.stringify({ machine: machine(), results }, null, 2) : workflowReport(results));
  const { agents, rightResults, repeatedCalls, inFlightAtKills } = survival;
  return rightResults === agents && repeatedCalls <= inFlightAtKills ? 0 : 1;
}

function shapeOf(text: string): Shape {
  const [parents = "", children = ""] = text.split("x");
  return {
    parents: wholeNumber(parents, "--rows, for the parents,", 1, 100),
    children: wholeNumber(children, "--rows, for the children,", 1, 20),
  };
}
