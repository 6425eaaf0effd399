import "./world/wasm.ts";
import { sessionAddress } from "../../src/actor/address.ts";
import { postEvent, readResults } from "../../src/extensions/workflows/protocol.ts";
import { cancelTask } from "../../src/objects/session/subagents/parent/tasks.ts";
import { checkRest } from "./checks/rest.ts";
import { checkWorkflow, type Played } from "./checks/workflows.ts";
import { chooseFaults } from "./plan.ts";
import type { Client } from "./world/client.ts";
import { DAY, MINUTE, SECOND } from "./world/clock.ts";
import type { World } from "./world/world.ts";

/** It tells an agent what it saw of a race, the time and chance, and returns the same at its end, after any resumes. */
const SCRIPT = `
  const heard = [];
  const ask = async (task, label = task) => {
    const said = await agents.run(task, { label, retries: args.retries }).catch((error) => ({ failed: error.name }));
    heard.push({ label, said });
    return label;
  };
  const first = args.first.map((token) => ask(token));
  const witnessed = [await Promise.race(first), Math.random(), Date.now()].join();
  const others = [ask(witnessed, args.witness), ...args.naps.map(([ms, token]) => sleep(ms).then(() => ask(token)))];
  const ran = args.command && await tools.exec({ command: args.command }).catch((error) => error.message);
  const events = [];
  while (events.length < args.events) events.push(await waitFor("go"));
  await Promise.all([...first, ...others]);
  return { heard, witnessed, ran, events };`;

function chooseProgram(world: World, tenant: string) {
  const { random } = world;
  const token = () => world.token(tenant, "task");
  const tokens = Array.from({ length: random.spread(2, 14) }, token);
  const retries = random.pick([0, 0, 2]);
  if (random.chance(0.3)) return { items: tokens.map((id) => ({ id, task: id, retries })) };
  const naps = Array.from({ length: random.int(0, 3) }, () => [random.spread(1, 3 * DAY), token()]);
  const command = random.chance(0.5) ? world.token(tenant, "command") : undefined;
  const args = { first: tokens, witness: token(), naps, command, events: random.int(0, 3), retries };
  return { script: SCRIPT, args };
}

/** Starts it, and does what people do meanwhile. */
async function play(world: World, client: Client, program, terms, earlier?: Played): Promise<Played> {
  const { random, clock } = world;
  const order = { byKey: true, overHttp: false, terms, rerunOf: earlier?.task.sessionKey };
  const token = world.token(client.name, "workflow");
  const standIn = { runtime: "workflow", extras: { workflow: { order, program } } };
  const { runId, sessionKey } = await world.finish(client.startTask({ task: token, budget: terms.budget }, standIn));
  const address = sessionAddress(sessionKey);
  const events = [];
  const sendEvents = async () => {
    for (let left = program.args?.events ?? 0; left > 0; ) {
      await clock.sleep(random.spread(1, MINUTE));
      const body = world.token(client.name, "event");
      // One that comes before the workflow has begun is refused, and is sent again later.
      const status = await client.ask(address, postEvent, { name: "go", body, key: body }).then(
        () => events.push(body) && 202,
        (refusal) => refusal.status,
      );
      if (status !== 404) left--;
    }
  };
  const isCancelled = !earlier && random.chance(0.2);
  const cancel = () => clock.sleep(random.spread(1, 20 * SECOND)).then(() => client.task(runId, cancelTask));
  const evict = async () => {
    for (let left = random.int(0, 3); left > 0; left--) {
      await clock.sleep(random.spread(SECOND, MINUTE));
      client.objectAt(address).evict();
    }
  };
  await world.finish(Promise.all([sendEvents(), evict(), isCancelled && cancel()]));
  await world.rest();
  const task = await world.finish(client.task(runId));
  return { program, terms, task, events, isCancelled, earlier };
}

/** A script or a batch, and then perhaps its rerun, under the same faults as any other simulation. */
export async function playWorkflow(world: World): Promise<void> {
  const { random } = world;
  const subagents = { maxConcurrent: random.pick([1, 2, 3, 8]), archiveAfterMinutes: random.pick([0, 1]) };
  const client = await world.addTenant("acme", { subagents, session: { archiveRetentionDays: 0 } });
  world.provider.script = ({ id }) => ({ text: id, fails: random.chance(0.15) ? "final" : undefined });
  Object.assign(world.faults, chooseFaults(random));
  const program = chooseProgram(world, client.name);
  const budget = random.chance(0.25) ? { tokens: random.spread(5000, 100_000) } : undefined;
  const terms = { concurrency: random.pick([undefined, undefined, 1, 2]), budget };
  world.trace("workflow", program.args ?? program.items, terms);

  const runs = [await play(world, client, program, terms)];
  if (random.chance(0.4)) runs.push(await play(world, client, program, terms, runs[0]));
  await world.calm();
  await checkRest(world);
  const listed = await world.finish(client.tasks());
  const tasks = await world.finish(Promise.all(listed.map(({ runId }) => client.task(runId))));
  const sessions = await world.finish(client.sessions());
  const kept = subagents.archiveAfterMinutes > 0 && sessions.find(({ archivedAt }) => !archivedAt);
  if (kept) world.violate("archive", `${kept.key} is never archived.`);
  for (const run of runs) {
    const read = () => world.finish(client.ask(sessionAddress(run.task.sessionKey), readResults, { from: 1 }));
    const results = program.items ? (await read()).results : undefined;
    for (const problem of checkWorkflow(world, run, tasks, results)) world.violate("promise 10", problem);
    world.count(`${run.earlier ? "rerun" : program.items ? "batch" : "script"}: ${run.task.outcome}`);
  }
  world.assertSound();
}
