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
import { costReport, growthReport, machine, report } from "./report.ts";
import type { Shape } from "./round.ts";
import { covey, floor, installPeers, openClaw, peers } from "./systems.ts";

const USAGE = `npm run bench -- [--rows 1x1,1x5,1x20,20x5] [--repeats 5] [--extended] [--peers] [--openclaw <its package's folder>] [--json]
       npm run bench -- --growth [--json]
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
      cost: { type: "boolean" },
      json: { type: "boolean" },
    },
  });
  if (flags.growth) return growth(flags.json);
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

async function cost(json = false): Promise<number> {
  const model = await serveModel();
  const results = await measureCosts(model);
  await model.close();
  console.log(json ? JSON.stringify({ machine: machine(), results }, null, 2) : costReport(results));
  return 0;
}

function shapeOf(text: string): Shape {
  const [parents = "", children = ""] = text.split("x");
  return {
    parents: wholeNumber(parents, "--rows, for the parents,", 1, 100),
    children: wholeNumber(children, "--rows, for the children,", 1, 20),
  };
}
