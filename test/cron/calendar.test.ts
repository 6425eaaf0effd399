import { expect, test } from "vitest";
import { TENANT } from "../../src/actor/address.ts";
import { cronLimits } from "../../src/extensions/cron/limits.ts";
import { changeJob, listJobRuns, listJobs, removeJob } from "../../src/extensions/cron/protocol.ts";
import { setSuspended } from "../../src/objects/tenant/suspension.ts";
import { MAIN } from "../simulation/world/client.ts";
import { DAY, HOUR, MINUTE, START_MS } from "../simulation/world/clock.ts";
import { World } from "../simulation/world/world.ts";

// The real objects on the simulator's clock, which starts on 1 January 2030. `world.rest()` fails if an alarm keeps
// coming back, and leaves the clock at the last one that rang.

async function openTenant(world) {
  const client = await world.addTenant("acme");
  const ask = (call, args) => world.finish(client.ask(TENANT, call, args));
  return {
    client,
    ask,
    put: (id, schedule) => ask(changeJob, { action: "put", id, fields: { schedule, payload: { message: "x" } } }),
    startsMs: async () => (await world.finish(client.tasks())).map((task) => task.createdAt).reverse(),
  };
}

test("a nightly job keeps to the wall clock when the clocks change", async () => {
  using world = new World(1);
  const { put, startsMs } = await openTenant(world);
  await put("night", { expr: "30 2 9-11 3 *", tz: "America/New_York" });
  await world.pass(100 * DAY);
  const starts = (await startsMs()).map((ms) => new Date(ms).toISOString().slice(5, 16));
  expect(starts).toEqual(["03-09T07:30", "03-10T07:00", "03-11T06:30"]);
});

test.each(["an outage", "a suspension"])("the times missed in %s are one run, and the rhythm stays", async (cause) => {
  using world = new World(1);
  const { ask, put, startsMs } = await openTenant(world);
  await put("hourly", { everyMs: HOUR, anchorMs: START_MS });
  if (cause === "a suspension") {
    await ask(setSuspended, true);
    await world.pass(72.5 * HOUR);
    await ask(setSuspended, false);
  } else {
    [...world.network.objects.values()].find(({ kind }) => kind === "tenant").crash(72.5 * HOUR);
    await world.pass(72.5 * HOUR);
  }
  await world.pass(2 * HOUR);
  expect((await startsMs()).map((ms) => Math.floor((ms - START_MS) / MINUTE) / 60)).toEqual([72.5, 73, 74]);
});

test("a tenant has no alarm once its last job is removed or paused", async () => {
  using world = new World(1);
  const { ask, put } = await openTenant(world);
  const rings = async () => {
    await world.rest();
    return world.clock.nowMs > START_MS + DAY;
  };
  await put("far", { at: "30d" });
  await ask(removeJob, { id: "far" });
  expect(await rings()).toBe(false);
  await put("far", { at: "30d" });
  await ask(setSuspended, true);
  expect(await rings()).toBe(false);
  await ask(setSuspended, false);
  expect(await rings()).toBe(true);
});

test("a deployment refuses a short interval, and a history keeps the latest runs", async () => {
  using world = new World(1);
  const { ask, put, startsMs } = await openTenant(world);
  await expect(put("often", { everyMs: cronLimits.cronIntervalMs - 1 })).rejects.toThrow("apart");
  await put("often", { everyMs: cronLimits.cronIntervalMs });
  await world.pass((cronLimits.cronHistoryRuns + 2.5) * cronLimits.cronIntervalMs);
  const runs = await ask(listJobRuns, { id: "often" });
  expect([runs.length, (await startsMs()).length]).toEqual([
    cronLimits.cronHistoryRuns,
    cronLimits.cronHistoryRuns + 2,
  ]);
  expect(world.clock.nowMs - runs[0].dueAtMs).toBeLessThan(cronLimits.cronIntervalMs);
});

const FAULTS = ["crash at a commit", "crash before a reply", "duplicate message", "lost reply", "lost request"];

test("under crashes and lost messages, each job that an agent makes runs exactly once", async () => {
  let faults = 0;
  for (let seed = 1; seed <= 30; seed++) {
    using world = new World(seed);
    const { client, ask } = await openTenant(world);
    const payloads = [{ message: "a task" }, { message: "a task" }, { text: "a reminder" }];
    const tools = payloads.map((payload) => ["cron", { action: "add", job: { schedule: { at: "1h" }, payload } }]);
    world.provider.script = ({ id, sessionKey, request }) =>
      sessionKey === MAIN && !request.messages.some(({ role }) => role === "tool") ? { tools } : { text: id };
    Object.assign(world.faults, { rates: Object.fromEntries(FAULTS.map((kind) => [kind, 0.02])), left: 10 });
    await world.finish(client.say(MAIN, "plan"));
    await world.rest();
    faults += 10 - world.faults.left;

    const heard = (await world.finish(client.transcript(MAIN))).map((entry) => JSON.stringify(entry.parts));
    const count = (text) => heard.filter((it) => it.includes(text)).length;
    const tasks = await world.finish(client.tasks());
    const { data: left } = await ask(listJobs, { limit: 10 });
    expect([tasks.length, count("Source: cron"), count("The scheduled job"), left], `seed ${seed}`).toEqual([
      2,
      2,
      1,
      [],
    ]);
  }
  expect(faults).toBeGreaterThan(60);
});
