import { expect, test } from "vitest";
import { TENANT } from "../../src/actor/address.ts";
import { textOf } from "../../src/api/entries.ts";
import { deleteTenant } from "../../src/objects/tenant/deletion.ts";
import { audit } from "./checks/index.ts";
import { MAIN } from "./world/client.ts";
import { MINUTE, SECOND } from "./world/clock.ts";
import { World } from "./world/world.ts";

/** Plays the scene once for each commit in it, with a crash in place of that commit. Gives their number. */
async function crashAtEachCommit(setUp, scene): Promise<number> {
  for (let commit = 0; ; commit++) {
    using world = new World(1);
    const client = await world.addTenant("acme");
    await setUp(world, client);
    let left = commit;
    world.faults.strikes = (kind) => kind === "crash at a commit" && left-- === 0;
    await scene(world, client);
    if (left >= 0) return commit;
  }
}

const spawned = { kind: "spawn", tenant: "acme", token: "Dig.", args: { task: "Dig." } };

async function startSlowChild(world, client) {
  world.provider.script = () => ({ text: "Found.", takesMs: MINUTE });
  await world.finish(client.invoke(MAIN, "sessions_spawn", spawned.args));
  await world.pass(SECOND);
}

test("a command that is sent again after a crash at any commit spawns once", async () => {
  const commits = await crashAtEachCommit(
    () => {},
    async (world, client) => {
      const { reply } = await world.finish(client.say(MAIN, "/subagents spawn main Dig."));
      const [{ tasks }] = await audit(world, [spawned]);
      expect(tasks).toHaveLength(1);
      expect(reply).toContain(tasks[0].runId);
    },
  );
  expect(commits).toBeGreaterThan(10);
});

test("a steer that was accepted reaches the child once, wherever a crash falls, and though all then restart", async () => {
  const commits = await crashAtEachCommit(startSlowChild, async (world, client) => {
    await world.finish(client.say(MAIN, "/subagents steer last Go left."));
    world.network.deploy();
    const [{ tasks }] = await audit(world, [spawned]);
    const { request } = world.provider.calls.findLast(({ sessionKey }) => sessionKey !== MAIN);
    expect(request.messages.filter((message) => textOf(message).includes("Go left."))).toHaveLength(1);
    expect(tasks).toMatchObject([{ outcome: "success" }]);
  });
  expect(commits).toBeGreaterThan(10);
});

test("a session that starts just after its tenant's deletion is erased too, wherever a crash falls", async () => {
  async function setUp(world, client) {
    await world.finish(client.say(MAIN, "Hello."));
    await world.pass(SECOND);
  }
  const commits = await crashAtEachCommit(setUp, async (world, client) => {
    const deletion = { kind: "delete", tenant: "acme", sentAtMs: world.clock.nowMs };
    await world.finish(Promise.allSettled([client.ask(TENANT, deleteTenant, undefined)]));
    await world.finish(Promise.allSettled([client.say("agent:main:late", "acme-message-1x")]));
    await audit(world, [deletion]);
  });
  expect(commits).toBeGreaterThan(4);
});

test("a deleted tenant's lane is never as good as new, wherever a crash falls", async () => {
  const commits = await crashAtEachCommit(startSlowChild, async (world, client) => {
    await world.finish(Promise.allSettled([client.ask(TENANT, deleteTenant, undefined)]));
    const lane = [...world.network.objects.values()].find(({ kind }) => kind === "lane");
    // An empty lane would give out the slots that are still in use.
    expect(lane.wake().actor.incarnation).toBeGreaterThan(0);
  });
  expect(commits).toBeGreaterThan(4);
});

test("a compaction saves its notes once, wherever a crash falls", async () => {
  async function setUp(world, client) {
    world.provider.script = ({ isSummary }) => ({ text: isSummary ? "<notes>- Bees.</notes>" : "OK", takesMs: 1 });
    await world.finish(client.say(MAIN, "I keep bees."));
    await world.pass(5 * SECOND);
  }
  const commits = await crashAtEachCommit(setUp, async (world, client) => {
    await world.finish(client.say(MAIN, "/compact"));
    await world.pass(10 * MINUTE);
    expect(Object.values((await world.finish(client.files())).main)).toEqual(["- Bees.\n"]);
  });
  expect(commits).toBeGreaterThan(4);
});
