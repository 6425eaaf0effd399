import { expect, test } from "vitest";
import { forUser, sessionAddress, TENANT } from "../../src/actor/address.ts";
import { setAside } from "../../src/actor/set-aside.ts";
import { changeJob, listJobRuns, runJob } from "../../src/extensions/cron/protocol.ts";
import { deleteSession, deleteUser, eraseNow } from "../../src/extensions/erasure/protocol.ts";
import { say } from "../../src/objects/session/requests/say.ts";
import { sendToPeer } from "../../src/objects/session/tools/sessions/exchange.ts";
import { checkRest } from "./checks/rest.ts";
import { MAIN } from "./world/client.ts";
import { HOUR, MINUTE, SECOND } from "./world/clock.ts";
import { World } from "./world/world.ts";

const OTHER = "agent:main:other";
const ANN = { id: "ann", generation: 0 };
const SETTINGS = { subagents: { maxSpawnDepth: 2 }, tools: { sessions: { visibility: "agent" } } };

const holders = (world, word) =>
  [...world.network.objects.values()]
    .filter(({ store }) => JSON.stringify(store.rows()).includes(word))
    .map(({ name }) => name);
const erase = (client, key = MAIN) => client.ask(TENANT, deleteSession, { address: sessionAddress(key) });

/** A session with a file, a child that waits and a grandchild that is at work. */
async function growTree(world, user = undefined, sandboxMode = undefined) {
  const client = await world.addTenant("acme", { ...SETTINGS, sandboxMode });
  world.provider.script = ({ sessionKey, request }) => {
    if (request.messages.some(({ role }) => role === "tool") || !JSON.stringify(request.messages).includes("OLD"))
      return { text: "Done." };
    if (sessionKey.split(":subagent:").length === 3) return { text: "OLD", takesMs: MINUTE };
    const tools = [
      ["write", { path: "a.md", content: "OLD" }],
      ["sessions_spawn", { task: "OLD" }],
    ];
    return { tools, takesMs: 1 };
  };
  await world.finish(client.ask(forUser(sessionAddress(MAIN), user), say, { text: "OLD", scope: "admin" }));
  await world.pass(10 * SECOND);
  return client;
}

test.each([
  ["a session", undefined, (client) => erase(client)],
  ["a user", ANN, (client) => client.ask(TENANT, deleteUser, { id: ANN.id })],
])("the erasure of %s finishes, wherever a crash falls", async (_, user, request) => {
  let commit = 0;
  for (let left = -1; left < 0; commit++) {
    using world = new World(1);
    const client = await growTree(world, user, "all");
    expect(holders(world, "OLD").length).toBeGreaterThanOrEqual(4);
    left = commit;
    world.faults.strikes = (kind) => kind === "crash at a commit" && left-- === 0;
    await world.finish(request(client));
    await world.rest();
    expect(holders(world, "OLD")).toEqual([]);
    expect(holders(world, btoa("OLD"))).toEqual([]);
    await checkRest(world);
  }
  expect(commit).toBeGreaterThan(20);
});

test("the key works while a child cannot be erased, and what that child still sends never arrives", async () => {
  using world = new World(1);
  const client = await growTree(world);
  const { sessionKey } = (await world.finish(client.tasks())).find(({ depth }) => depth === 2);
  world.network.blocks = (to) => to.address === sessionAddress(sessionKey);
  expect(await world.finish(erase(client))).toBe("deleting");

  await world.finish(client.say(MAIN, "NEW"));
  const { actor } = client.objectOf(sessionKey).wake();
  sendToPeer(actor, sessionAddress(MAIN), { text: "OLD", hop: 0, waiters: [] }, 0);
  await world.pass(5 * MINUTE);
  expect(await world.finish(client.transcript(MAIN))).toMatchObject([{ role: "user" }, { role: "assistant" }]);

  world.network.blocks = undefined;
  await world.rest();
  expect(holders(world, "OLD")).toEqual([]);
  await world.finish(client.invoke(OTHER, "sessions_send", { sessionKey: MAIN, message: "LATER" }));
  expect(JSON.stringify(await world.finish(client.transcript(MAIN)))).toContain("LATER");
});

test("a late reply, a late duplicate and a late order to erase do nothing to the new session", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", SETTINGS);
  await world.finish(client.say(OTHER, "Hello."));
  await world.finish(client.say(MAIN, "Hello."));
  await world.rest();
  const { host } = client.objectOf(OTHER).actor;
  const [deliver, batches] = [host.deliver, []];
  host.deliver = (to, batch) => batches.push([to, batch]) && deliver(to, batch);
  world.provider.script = () => ({ text: "REPLY_SKIP" });
  await world.finish(client.invoke(OTHER, "sessions_send", { sessionKey: MAIN, message: "First." }));
  world.provider.script = ({ sessionKey }) => ({ text: "Late.", takesMs: sessionKey === OTHER ? MINUTE : 1 });
  await world.finish(client.invoke(MAIN, "sessions_send", { sessionKey: OTHER, message: "OLD", timeoutSeconds: 0 }));
  expect(JSON.stringify(await world.finish(client.transcript(MAIN)))).toContain("First.");
  expect(JSON.stringify(await world.finish(client.transcript(OTHER)))).toContain("OLD");

  expect(await world.finish(erase(client))).toBe("deleted");
  await world.finish(client.say(MAIN, "NEW"));
  await world.finish(Promise.all(batches.map(([to, batch]) => deliver(to, batch))));
  await world.finish(client.ask(sessionAddress(MAIN), eraseNow, { top: sessionAddress(MAIN), number: 1 }));
  await world.rest();

  const entries = await world.finish(client.transcript(MAIN));
  expect(entries).toMatchObject([{ parts: [{ text: "NEW" }] }, { role: "assistant" }]);
  expect(holders(world, "OLD")).toEqual([]);
});

test("a write that was on its way to a sandbox does not land in the new one", async () => {
  using world = new World(1);
  const client = await growTree(world, undefined, "all");
  const { host } = client.objectOf(MAIN).actor;
  const { call } = host;
  host.call = (to, ...rest) =>
    to.address.includes("sandbox") ? world.clock.sleep(10 * SECOND).then(() => call(to, ...rest)) : call(to, ...rest);
  const writing = client.invoke(MAIN, "write", { path: "late.md", content: "Late." }).catch(() => {});
  await world.pass(SECOND);
  await world.finish(Promise.all([erase(client), writing]));
  await world.rest();
  expect(holders(world, "late.md")).toEqual([]);
});

test("an erasure that is asked for again half-way still reaches a descendant that is not listed", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", { subagents: { maxSpawnDepth: 3 } });
  const depthOf = (key) => key.split(":subagent:").length - 1;
  world.provider.script = ({ sessionKey, request }) =>
    depthOf(sessionKey) === 3 || request.messages.some(({ role }) => role === "tool")
      ? { text: "Done.", takesMs: 2 * MINUTE }
      : { tools: [["sessions_spawn", { task: "OLD" }]], takesMs: 1 };
  const { childSessionKey } = await world.finish(client.invoke(MAIN, "sessions_spawn", { task: "Dig." }));
  await world.pass(500);
  expect(world.provider.calls.some(({ sessionKey }) => depthOf(sessionKey) === 3)).toBe(true);
  world.network.blocks = (to, what) => what === eraseNow.name && depthOf(to.address) === 2;
  // The directory has heard of no session below, and the second request finds no record of a child.
  const tenant = client.objectAt(TENANT).actor;
  const receive = tenant.receive.bind(tenant);
  tenant.receive = (to, batch) => (depthOf(batch.from.address) === 3 ? new Promise(() => {}) : receive(to, batch));
  await world.finish(erase(client, childSessionKey));
  await world.finish(erase(client, childSessionKey));
  await world.pass(5 * SECOND);
  world.network.blocks = undefined;
  tenant.receive = receive;
  await world.rest();
  expect(holders(world, "OLD")).toEqual([]);
});

test("messages that were set aside in the tenant and in a requester go with their sender", async () => {
  using world = new World(1);
  const client = await growTree(world);
  const { sessionKey } = (await world.finish(client.tasks())).find(({ depth }) => depth === 1);
  for (const object of [client.objectAt(TENANT), client.objectOf(MAIN)]) {
    const quiet = { db: object.wake().actor.db, log() {} };
    setAside(quiet, "message/any", [{ text: "ASIDE" }, sessionAddress(sessionKey)], new Error("It failed."));
  }
  expect(holders(world, "ASIDE")).toHaveLength(2);
  await world.finish(erase(client, sessionKey));
  expect(holders(world, "ASIDE")).toEqual([]);
});

test("a job that stays loses the summary of an erased run, and does not wait for an erased one", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme");
  const fields = { schedule: { everyMs: 100 * HOUR }, payload: { message: "Report." } };
  await world.finish(client.ask(TENANT, changeJob, { action: "add", id: "job", fields }));
  for (const takesMs of [1, MINUTE]) {
    world.provider.script = () => ({ text: "OLD", takesMs });
    await world.finish(client.ask(TENANT, runJob, { id: "job" }));
    await world.pass(5 * SECOND);
  }
  const runs = () => world.finish(client.ask(TENANT, listJobRuns, { id: "job" }));
  expect((await runs()).map(({ summary }) => summary)).toEqual([undefined, "OLD"]);
  await world.finish(erase(client, "cron:job"));
  expect((await runs()).map(({ outcome }) => outcome)).toEqual(["killed", "success"]);
  expect(holders(world, "OLD")).toEqual([]);
});

test("a steer that waits for a child's answer fails when that child is erased", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", SETTINGS);
  const tools = [
    ["sessions_spawn", { task: "dig", label: "dig" }],
    ["subagents", { action: "steer", target: "dig", message: "Deeper." }],
  ];
  world.provider.script = ({ request }) =>
    request.messages.some(({ role }) => role === "tool") ? { text: "Done." } : { tools };
  world.network.blocks = (to) => to.address.includes(":subagent:");
  await world.finish(client.say(MAIN, "Go."));
  await world.pass(10 * MINUTE);
  const [{ sessionKey }] = await world.finish(client.tasks());
  // The start and the steer now wait for their next attempt, so the erasure comes first.
  world.network.blocks = undefined;
  await world.finish(erase(client, sessionKey));
  await world.rest();

  expect(JSON.stringify(await world.finish(client.transcript(MAIN)))).toContain("Done.");
  await checkRest(world);
});
