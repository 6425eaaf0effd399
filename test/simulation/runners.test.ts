import { expect, test } from "vitest";
import { textOf } from "../../src/api/entries.ts";
import { checkRest } from "./checks/rest.ts";
import { chooseFaults } from "./plan.ts";
import { MAIN } from "./world/client.ts";
import { MINUTE, SECOND } from "./world/clock.ts";
import { Runner } from "./world/runner.ts";
import { World } from "./world/world.ts";

const SETTINGS = { tools: { exec: { runner: "box" } } };
const SEEDS = 25;

const resultsIn = (messages) => messages.filter(({ role }) => role === "tool").map(textOf);

/** Three sessions run commands while objects crash, messages are lost, and the runner drops out or dies. */
async function play(seed: number): Promise<string[]> {
  using world = new World(seed);
  const { random, clock } = world;
  const client = await world.addTenant("acme", SETTINGS);
  const runner = new Runner(world, client);
  runner.takesMs = () => random.spread(10, 10 * MINUTE);
  world.provider.script = ({ id, request }) => {
    const results = resultsIn(request.messages);
    const [, sessionId] = results.at(-1)?.match(/Still running, with the sessionId (\w+)/) ?? [];
    if (sessionId) return { tools: [["process", { action: "poll", sessionId, timeout: 3 * MINUTE }]] };
    return results.length < 3 ? { tools: [["exec", { command: id, background: random.chance(0.3) }]] } : { text: id };
  };
  await world.finish(runner.start());
  Object.assign(world.faults, chooseFaults(random));
  world.faults.rates = { ...world.faults.rates, "lost signal": 0.1 };
  const keys = ["a", "b", "c"].map((name) => `agent:main:${name}`);
  for (const key of keys) void client.say(key, "Go.");
  if (random.chance(0.3)) clock.after(random.spread(1, 5 * MINUTE), () => void client.say(keys[0], "/stop"));
  const mishap = async () => {
    await clock.sleep(random.spread(1, 10 * MINUTE));
    const dies = random.chance(0.5);
    runner[dies ? "die" : "disconnect"]();
    await clock.sleep(random.spread(SECOND, 10 * MINUTE));
    await runner[dies ? "start" : "connect"]();
  };
  await world.finish(mishap().then(mishap));
  await world.calm();
  await checkRest(world);

  const started = runner.started.map(({ script }) => script);
  expect(started, `seed ${seed}`).toEqual([...new Set(started)]);
  const entries = (await world.finish(Promise.all(keys.map((key) => client.transcript(key))))).flat();
  const results = resultsIn(entries);
  const ran = results.flatMap((text) => text.match(/(?<=ran )acme-\S+/) ?? []);
  expect(ran, `seed ${seed}`).toEqual([...new Set(ran)].filter((script) => started.includes(script)));
  const notRun = entries.filter((entry) => entry.name === "exec" && textOf(entry).includes("was not run"));
  expect(
    notRun.filter(({ callId }) => started.includes(callId.split("/")[0])),
    `seed ${seed}`,
  ).toEqual([]);
  for (const key of keys) expect((await world.finish(client.session(key))).state, `seed ${seed}`).toBe("idle");
  return results;
}

test("a command runs at most once, its result comes once, and one that is said not to have run has not", async () => {
  const results = [];
  for (let seed = 1; seed <= SEEDS; seed++) results.push(...(await play(seed)));
  for (const outcome of [
    "ran acme",
    "was not run",
    "has not answered",
    "was restarted",
    "Still running",
    "The run ended",
  ]) {
    expect(results.join(), outcome).toContain(outcome);
  }
  expect(results.join()).not.toContain("backup");
});

test("a command of hours wakes its session only at its end, and survives a long outage of the service", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", SETTINGS);
  const runner = new Runner(world, client);
  runner.takesMs = () => 300 * MINUTE;
  world.provider.script = ({ request }) =>
    resultsIn(request.messages).length > 0
      ? { text: "Done." }
      : { tools: [["exec", { command: "make", timeoutSeconds: 0 }]] };
  await world.finish(runner.start().then(() => client.say(MAIN, "Go.")));
  await world.pass(MINUTE);
  expect(client.objectOf(MAIN).wake().actor.timers.list()).toEqual([]);
  for (const object of world.network.objects.values()) object.crash(60 * MINUTE);
  await world.calm();
  expect(resultsIn(await world.finish(client.transcript(MAIN)))).toEqual(["ran make"]);
});
