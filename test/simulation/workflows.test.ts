import "./world/wasm.ts";
import { expect, test } from "vitest";
import { sessionAddress } from "../../src/actor/address.ts";
import { textOf } from "../../src/api/entries.ts";
import { postEvent } from "../../src/extensions/workflows/protocol.ts";
import { readLane, SUBAGENT_LANE } from "../../src/objects/lane/protocol.ts";
import { checkRest } from "./checks/rest.ts";
import { DAY, MINUTE, SECOND } from "./world/clock.ts";
import { World } from "./world/world.ts";

const REFUSAL = { fails: "retryable", isRateLimit: true, takesMs: 50 };

function start(world, client, program) {
  const workflow = { order: { byKey: true, overHttp: false, terms: {} }, program };
  return world.finish(client.startTask({ task: "work" }, { runtime: "workflow", extras: { workflow } }));
}

const batchOf = (length) => ({ items: Array.from({ length }, (_, id) => ({ id, task: "Work." })) });

test("under a provider that takes 3 calls at once, a lane of 24 slows down, loses nothing, and widens again", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", { subagents: { maxConcurrent: 24 }, quotas: { maxConcurrent: 24 } });
  const { calls } = world.provider;
  const taken = new Set();
  world.provider.script = (call) => {
    if (calls.filter((it) => taken.has(it) && it.endedAtMs === undefined).length >= 3) return REFUSAL;
    taken.add(call);
    return { text: "Done.", takesMs: 2 * SECOND };
  };
  const { runId, createdAt } = await start(world, client, batchOf(90));
  await world.until(() => taken.size === 90);
  const width = async () => (await world.finish(client.ask(SUBAGENT_LANE, readLane))).limit;
  expect(await width()).toBeLessThan(6);
  await world.pass(MINUTE);
  expect(await width()).toBe(24);
  const { value, endedAt } = await world.finish(client.task(runId));
  expect(value).toEqual({ succeeded: 90, failed: 0 });
  expect(calls.length - 90).toBeLessThan(50);
  // The provider itself needs a minute.
  expect(endedAt - createdAt).toBeLessThan(1.5 * MINUTE);
});

test("a retry-after pauses the whole lane, and a 429 that never passes fails the run after 15 minutes", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", { subagents: { maxConcurrent: 1 } });
  world.provider.script = () => ({ ...REFUSAL, retryAfterMs: 30 * SECOND });
  const tasks = await world.finish(Promise.all(["a", "b"].map((task) => client.startTask({ task }))));
  await world.rest();
  const [first, second] = world.provider.calls;
  expect(second.startedAtMs - first.endedAtMs).toBeGreaterThanOrEqual(30 * SECOND);
  const { outcome, createdAt, endedAt } = await world.finish(client.task(tasks[0].runId));
  expect(outcome).toBe("error");
  expect(endedAt - createdAt).toBeGreaterThan(15 * MINUTE);
  expect(endedAt - createdAt).toBeLessThan(25 * MINUTE);
  await checkRest(world);
});

test("a workflow that sleeps for days, or waits for an event, has nothing happen meanwhile", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme");
  const { runId, sessionKey } = await start(world, client, { script: `await sleep(${3 * DAY}); return waitFor("go")` });
  await world.pass(DAY);
  const before = world.clock.events;
  await world.pass(DAY);
  expect(world.clock.events - before).toBe(1);
  await world.rest();
  const post = (name) => world.finish(client.ask(sessionAddress(sessionKey), postEvent, { name, body: 7 }));
  for (let count = 0; count < 1000; count++) await post("other");
  await expect(post("other")).rejects.toThrow("waitingEvents");
  await post("go");
  await world.rest();
  expect((await world.finish(client.task(runId))).value).toBe(7);
});

test("a crash at any commit of a workflow gives the same value, from one task for each agent", async () => {
  const script = `const said = await Promise.all(["a", "b", "c"].map((task) => agents.run(task)));
    await sleep(1000);
    return said.join("") + await tools.exec({ command: "x" }).then(() => "", () => "");`;
  let commit = 0;
  for (let left = -1; left < 0; commit++) {
    using world = new World(1);
    const client = await world.addTenant("acme", { subagents: { maxConcurrent: 2 } });
    world.provider.script = ({ request }) => ({ text: /^[abc]$/m.exec(request.messages.map(textOf).join("\n"))[0] });
    left = commit;
    world.faults.strikes = (kind) => kind === "crash at a commit" && left-- === 0;
    const { runId } = await start(world, client, { script });
    await world.rest();
    world.faults.strikes = () => false;
    expect((await world.finish(client.task(runId))).value, `commit ${commit}`).toBe("abc");
    expect(await world.finish(client.tasks())).toHaveLength(4);
    expect(world.servers.effects.length).toBeLessThanOrEqual(1);
    await checkRest(world);
  }
  expect(commit).toBeGreaterThan(30);
});
