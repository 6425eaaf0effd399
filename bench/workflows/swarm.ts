import { setTimeout as sleep } from "node:timers/promises";
import { Client, jsonBody } from "../../src/cli/client.ts";
import type { Model } from "../../test/support/model.ts";
import { say, use } from "../../test/support/replies.ts";
import { TOKEN } from "../config.ts";
import { startServer } from "../server.ts";
import { covey, type System } from "../systems.ts";

/** Swarm's default for one group. */
export const SWARM_AGENTS = 200;
const WARM_UP_AGENTS = 10;
const LONGEST_ROUND_MS = 1_800_000;

export interface SwarmTime {
  system: string;
  ms: number;
}

/** The last agent is asked once the script has the results of all the others. */
function scriptFor(agents: number): string {
  return `await Promise.all(Array.from({ length: ${agents - 1} }, (_, n) => agents.run("WHO_agent" + n)));
    return await agents.run("WHO_last");`;
}

async function round(url: string, model: Model, isCovey: boolean, agents: number): Promise<number> {
  const last = Promise.withResolvers<number>();
  const script = scriptFor(agents);
  model.script = (call) => {
    if (call.who === "last") last.resolve(performance.now());
    if (call.who !== "parent") return say("OK");
    if (call.used.length === 0) return use(isCovey ? ["workflow", { script }] : ["exec", { code: script }]);
    // OpenClaw's Code Mode hands a script that takes long back to the model, which must wait for it.
    const answer = call.results.at(-1) ?? "";
    const runId = /"status":\s*"waiting"/.test(answer) && /"runId":\s*"([^"]+)"/.exec(answer)?.[1];
    if (/"status":\s*"(failed|error|forbidden)"/.test(answer)) last.reject(new Error(`The script failed: ${answer}`));
    return runId ? use(["wait", { runId }]) : say("DONE");
  };
  const request = { model: "openclaw", messages: [{ role: "user", content: "WHO_parent" }] };
  const content = jsonBody(request, { "x-openclaw-session-key": `agent:main:swarm${agents}` });
  const startMs = performance.now();
  // Only the model's side is timed, and a long request may well be given up before its answer.
  const answered = new Client(url, TOKEN)
    .fetch("/v1/chat/completions", { method: "POST", ...content })
    .then((response) => response.text())
    .catch((error) => console.error(error.message));
  const endMs = await Promise.race([last.promise, sleep(LONGEST_ROUND_MS, undefined, { ref: false })]);
  if (endMs === undefined) throw new Error(`A round did not finish in ${LONGEST_ROUND_MS / 1000} s.`);
  await answered;
  return endMs - startMs;
}

/** A model starts the same script in each system, at Swarm's default concurrency. */
export async function measureSwarm(system: System, model: Model): Promise<SwarmTime> {
  const isCovey = system === covey;
  // By default OpenClaw refuses a script with more than 50 agents waiting, and ends it after a step of 10 s.
  const codeMode = { enabled: true, timeoutMs: 60_000 };
  const tools = { swarm: { maxChildrenPerGroup: SWARM_AGENTS }, ...(!isCovey && { codeMode }) };
  console.error(`${system.name}: a script of ${SWARM_AGENTS} agents`);
  const server = await startServer(system, model.url, { tools });
  try {
    await round(server.url, model, isCovey, WARM_UP_AGENTS);
    return { system: system.name, ms: await round(server.url, model, isCovey, SWARM_AGENTS) };
  } finally {
    await server.stop();
  }
}
