import { expect, test } from "vitest";
import { sessionAddress, TENANT } from "../../src/actor/address.ts";
import { eraseObject } from "../../src/actor/maintenance.ts";
import { changeJob } from "../../src/extensions/cron/protocol.ts";
import { stop } from "../../src/objects/session/subagents/protocol.ts";
import { deleteTenant } from "../../src/objects/tenant/deletion.ts";
import { audit } from "./checks/index.ts";
import { MAIN } from "./world/client.ts";
import { World } from "./world/world.ts";

test.each([
  ["a session that has only answered a command", "/steer Go left."],
  ["a finished tree and its lane", "/subagents spawn main Dig."],
])("%s is erased with its tenant", async (_, command) => {
  using world = new World(1);
  const client = await world.addTenant("acme");
  await world.finish(client.say(MAIN, command));
  await world.rest();
  const deletion = { kind: "delete", tenant: "acme", sentAtMs: world.clock.nowMs };
  expect(await world.finish(client.ask(TENANT, deleteTenant, undefined))).toBe("deleted");
  await audit(world, [deletion]);
});

test("an empty session that a late message reaches is erased with its tenant", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme");
  await world.finish(client.say(MAIN, "Hello."));
  await world.rest();
  const main = [...world.network.objects.values()].find(({ name }) => name.endsWith(MAIN));
  main.wake().actor.send(sessionAddress("agent:main:subagent:empty"), stop, { reason: "Late." });
  await world.rest();
  const deletion = { kind: "delete", tenant: "acme", sentAtMs: world.clock.nowMs };
  expect(await world.finish(client.ask(TENANT, deleteTenant, undefined))).toBe("deleted");
  await audit(world, [deletion]);
});

test("a job whose check is answered after its tenant's deletion is not stored", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme");
  let legs = 0;
  world.faults.strikes = (kind, what) => kind === "late message" && what === "cron.rehearse" && ++legs === 2;
  const fields = { schedule: { at: "1h" }, payload: { message: "acme-task-1x" } };
  const added = Promise.allSettled([client.ask(TENANT, changeJob, { action: "add", id: "dig", fields })]);
  await world.pass(20);
  const deletion = { kind: "delete", tenant: "acme", sentAtMs: world.clock.nowMs };
  await world.finish(client.ask(TENANT, deleteTenant, undefined));
  expect(await world.finish(added)).toMatchObject([{ status: "rejected" }]);
  await audit(world, [deletion]);
});

test("a child that forks from an erased parent ends without an error in the log", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", { subagents: { maxConcurrent: 1 } });
  world.provider.script = () => ({ text: "Found.", takesMs: 1000 });
  for (const context of ["isolated", "fork"])
    await world.finish(client.invoke(MAIN, "sessions_spawn", { task: "Dig.", context }));
  await world.finish(client.ask(sessionAddress(MAIN), eraseObject, undefined));
  await world.pass(5000);
  const outcomes = world.logs.filter(({ event }) => event === "run.ended").map(({ outcome }) => outcome);
  expect(outcomes).toEqual(["success", "error"]);
  expect(world.logs.map(({ event }) => event)).not.toContain("turn.failed");
});
