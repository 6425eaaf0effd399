import { expect, test } from "vitest";
import "../../src/extensions/channels/webhook/index.ts";
import { sessionAddress } from "../../src/actor/address.ts";
import { checkup } from "../../src/actor/maintenance.ts";
import { textOf } from "../../src/api/entries.ts";
import { limits } from "../../src/limits/index.ts";
import { redeliverTask } from "../../src/objects/session/subagents/parent/tasks.ts";
import { audit } from "./checks/index.ts";
import { checkRest } from "./checks/rest.ts";
import { MAIN } from "./world/client.ts";
import { DAY, HOUR, MINUTE, SECOND } from "./world/clock.ts";
import { CALLBACK_URL } from "./world/servers.ts";
import { World } from "./world/world.ts";

const ANN = { conversationId: "ann" };
const YIELD = ["sessions_yield", {}];
const DOWN = { fails: "retryable" };
const heard = ({ request }) => request.messages.filter(({ source }) => source?.kind === "announce").map(textOf);
const isParent = ({ sessionKey }) => sessionKey === MAIN;
const logged = (world, event) => world.logs.filter((line) => line.event === event);
const chatTexts = (world) => world.servers.chat.filter(({ type }) => type === "message").map(({ text }) => text);
const textsOf = ({ messages }) => messages.map(textOf).filter((text) => !text.startsWith("[Time: "));
const stepOf = ({ request }) => request.messages.filter(({ role }) => role === "assistant").length;

/** Ann asks in a chat. The parent spawns and yields, and answers "Done." unless `woken` says otherwise. */
async function delegate(world, { child, spawns = [{}], woken = () => undefined, settings = {}, inOrder = false }) {
  const client = await world.addTenant("acme", {
    hasChat: true,
    progress: { enabled: false },
    session: { dmScope: "main" },
    ...settings,
  });
  const tools = [...spawns.map((args, index) => ["sessions_spawn", { task: `Part ${index}`, ...args }]), YIELD];
  world.provider.script = (call) => {
    if (!isParent(call)) return child(call);
    // Children of one step race for the lane.
    const step = (inOrder ? tools.map((tool) => [tool]) : [tools])[stepOf(call)];
    return step ? { tools: step, takesMs: inOrder ? 100 : 1 } : (woken(call) ?? { text: "Done." });
  };
  await world.finish(client.chat(ANN, "Go."));
  await world.pass(3 * SECOND);
  const read = async (index = 0) => {
    const { runId } = (await client.tasks()).find(({ task }) => task === `Part ${index}`);
    return client.task(runId);
  };
  return { client, task: (index?) => world.finish(read(index)) };
}

test("a child finishes while its parent's model is down for a minute, and afterwards the chat gets one answer", async () => {
  using world = new World(1);
  const upAtMs = world.clock.nowMs + 70 * SECOND;
  const { task } = await delegate(world, {
    child: () => ({ text: "Found.", takesMs: 10 * SECOND }),
    woken: () => (world.clock.nowMs < upAtMs ? DOWN : undefined),
  });
  await audit(world);
  expect(chatTexts(world)).toEqual(["Done."]);
  expect(world.servers.chat[0].atMs).toBeGreaterThan(upAtMs);
  expect(heard(world.provider.calls.at(-1))).toHaveLength(1);
  expect(await task()).toMatchObject({ delivery: "answered" });
});

test("a result that its parent never answers is undelivered, holds back the archive, and can be sent again", async () => {
  using world = new World(1);
  let isDown = true;
  const { client, task } = await delegate(world, {
    child: () => ({ text: "Found." }),
    woken: () => (isDown ? { fails: "final" } : undefined),
  });
  await world.pass(DAY);
  const { runId, sessionKey, delivery } = await task();
  expect(delivery).toBe("undelivered");
  expect(world.provider.calls.filter((call) => heard(call).length > 0)).toHaveLength(limits.handoverAttempts);
  expect(chatTexts(world)).toEqual([expect.stringContaining("I could not report on it")]);
  expect(chatTexts(world)[0]).not.toContain("Found.");
  expect((await world.finish(client.session(sessionKey))).archivedAt).toBeUndefined();

  isDown = false;
  await world.finish(client.task(runId, redeliverTask));
  await audit(world);
  expect(chatTexts(world).slice(1)).toEqual(["Done."]);
  expect((await world.finish(client.session(sessionKey))).archivedAt).toBeDefined();
});

test("a result that is sent again to a sub-agent in a thread stays in its transcript once", async () => {
  using world = new World(1);
  let isDown = true;
  const child = (call) => {
    if (call.sessionKey.split(":subagent:").length > 2) return { text: "Found." };
    if (stepOf(call) === 0) return { tools: [["sessions_spawn", { task: "Part 1" }], YIELD] };
    return isDown ? { fails: "final" } : { text: "Passed on." };
  };
  const settings = { subagents: { maxSpawnDepth: 2 } };
  const { client, task } = await delegate(world, { child, settings, spawns: [{ thread: true, mode: "session" }] });
  await world.pass(HOUR);
  const { runId, delivery } = await task(1);
  expect(delivery).toBe("undelivered");

  isDown = false;
  await world.finish(client.task(runId, redeliverTask));
  await world.pass(MINUTE);
  expect(heard(world.provider.calls.at(-1))).toHaveLength(1);
  expect(chatTexts(world).at(-1)).toBe("Passed on.");
  expect(await task(1)).toMatchObject({ delivery: "answered" });
});

test("a child with a timeout of 2 s waits 5 s in the queue, works for 1 s, and succeeds", async () => {
  using world = new World(1);
  const { task } = await delegate(world, {
    settings: { subagents: { maxConcurrent: 1 } },
    spawns: [{}, { task: "Part 1", runTimeoutSeconds: 2 }],
    inOrder: true,
    child: ({ request }) => ({
      text: "Found.",
      takesMs: textsOf(request)[0] === "Part 0" ? 5.2 * SECOND : SECOND,
    }),
  });
  await audit(world);
  const { outcome, startedAt, createdAt } = await task(1);
  expect(startedAt - createdAt).toBeGreaterThanOrEqual(5 * SECOND);
  expect(outcome).toBe("success");
});

test("the time until the archive counts from the run's end, and survives a deploy", async () => {
  using world = new World(1);
  const { client, task } = await delegate(world, {
    settings: { subagents: { archiveAfterMinutes: 10 } },
    child: () => ({ text: "Found.", takesMs: 25 * MINUTE }),
  });
  await world.pass(30 * MINUTE);
  world.network.deploy();
  await audit(world);
  const { sessionKey, sessionId, endedAt } = await task();
  const { archivedAt, transcriptName } = await world.finish(client.session(sessionKey));
  expect(Math.floor((archivedAt - endedAt) / SECOND)).toBe(600);
  expect(transcriptName).toMatch(`${sessionId}.jsonl.deleted.`);
});

test("a child is not archived while its thread is bound, and is once the thread has been idle for a day", async () => {
  using world = new World(1);
  const { client, task } = await delegate(world, {
    spawns: [{ thread: true, context: "isolated" }],
    child: () => ({ text: "Found." }),
  });
  await audit(world);
  const { sessionKey, endedAt } = await task();
  expect(Math.round(((await world.finish(client.session(sessionKey))).archivedAt - endedAt) / HOUR)).toBe(24);
  expect(chatTexts(world).at(-1)).toContain("it was idle");
});

test("a run that ten deploys cut off, with progress between them, succeeds once", async () => {
  using world = new World(1);
  const { client, task } = await delegate(world, {
    child: (call) => ({
      ...(stepOf(call) < 12 ? { tools: [["exec", { command: call.id }]] } : { text: "Found." }),
      takesMs: 30 * SECOND,
    }),
  });
  for (let step = 1; step <= 10; step++) {
    await world.until(() => !isParent(world.provider.calls.at(-1)) && stepOf(world.provider.calls.at(-1)) === step);
    world.network.deploy();
  }
  await audit(world);
  const { outcome, steps, sessionKey } = await task();
  expect({ outcome, steps }).toEqual({ outcome: "success", steps: 13 });
  expect(logged(world, "run.recovered")).toHaveLength(10);
  expect(world.servers.effects).toHaveLength(12);
  expect(chatTexts(world)).toEqual(["Done."]);
  expect(await world.finish(client.session(sessionKey))).toMatchObject({ abortedLastRun: false });
});

test("a run that is cut off again and again without progress gets a tombstone, and its requester is told", async () => {
  using world = new World(1);
  const { client, task } = await delegate(world, { child: () => ({ text: "Found.", takesMs: 10 * MINUTE }) });
  for (let count = 0; count <= limits.recoveries; count++) {
    world.network.deploy();
    await world.pass(MINUTE);
  }
  const { outcome, sessionKey } = await task();
  expect(outcome).toBe("unknown");
  expect(world.provider.calls.filter((call) => !isParent(call))).toHaveLength(limits.recoveries + 1);
  expect(heard(world.provider.calls.at(-1))).toEqual([expect.stringContaining("tombstone")]);

  expect(await world.finish(client.session(sessionKey))).toMatchObject({ abortedLastRun: true });
  await world.finish(client.ask(sessionAddress(sessionKey), checkup, { fix: true }));
  expect(await world.finish(client.session(sessionKey))).toMatchObject({ abortedLastRun: false });
  await audit(world);
});

test("an evicted child finishes and wakes its parent, though nothing else calls either", async () => {
  using world = new World(1);
  await delegate(world, { child: () => ({ text: "Found.", takesMs: MINUTE }) });
  await world.pass(30 * SECOND);
  world.network.deploy();
  await audit(world);
  expect(chatTexts(world)).toEqual(["Done."]);
});

test("a silent child that still answers is left to work, however long its model takes", async () => {
  using world = new World(1);
  const { task } = await delegate(world, { child: () => ({ text: "Found.", takesMs: 5 * limits.staleMs }) });
  await audit(world);
  expect(await task()).toMatchObject({ outcome: "success" });
});

test("a child that gives no sign of life ends as unknown, frees its slot, and is stopped when it comes back", async () => {
  using world = new World(1);
  const { client, task } = await delegate(world, {
    settings: { subagents: { maxConcurrent: 1 } },
    spawns: [{}, {}],
    child: () => ({ text: "Found.", takesMs: MINUTE }),
  });
  client.objectOf((await task()).sessionKey).crash(2 * HOUR);
  await world.pass(HOUR);
  expect(await task()).toMatchObject({ outcome: "unknown", delivery: "answered" });
  expect(await task(1)).toMatchObject({ outcome: "success" });
  await audit(world);
  expect(await task()).toMatchObject({ outcome: "unknown" });
  expect(heard(world.provider.calls.findLast(isParent))).toHaveLength(2);
});

test("a child that has no record yet, since its spawn is still on its way, has not failed", async () => {
  using world = new World(1);
  const asked = [];
  world.network.blocks = (_to, what) => {
    if (what === "subagent.progress") asked.push(what);
    return what.includes("subagent.start") && asked.length < 5;
  };
  const { task } = await delegate(world, { child: () => ({ text: "Found." }) });
  await audit(world);
  expect(asked.length).toBeGreaterThanOrEqual(5);
  expect(await task()).toMatchObject({ outcome: "success", delivery: "answered" });
});

test("an approval waits for days at no cost, and is then either given or counts as denied", async () => {
  using world = new World(1);
  const { client, task } = await delegate(world, {
    settings: { approvals: { tools: ["exec"] }, subagents: { maxConcurrent: 1, runTimeoutSeconds: 60 } },
    spawns: [{}, {}],
    child: (call) => ({
      takesMs: 1,
      ...(stepOf(call) === 0 ? { tools: [["exec", { command: call.id }]] } : { text: textsOf(call.request).at(-1) }),
    }),
  });
  await world.pass(HOUR);
  const { events } = world.clock;
  await world.pass(2 * DAY);
  expect(world.clock.events - events).toBe(1);

  world.network.deploy();
  const [{ buttons }] = world.servers.chat.filter((event) => event.buttons);
  await world.finish(client.chat(ANN, buttons[0].command));
  await world.rest();
  await checkRest(world);
  expect(world.servers.effects).toHaveLength(1);
  const [approved, expired] = [await task(0), await task(1)].sort((a, b) => a.endedAt - b.endedAt);
  expect(approved).toMatchObject({ outcome: "success", result: "Done." });
  expect(expired.result).toContain("Nobody approved this call in time");
  expect(Math.round((expired.endedAt - expired.createdAt) / HOUR)).toBe(72);
});

test("a callback is tried for about a day, and then its task is undelivered", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme");
  Object.assign(world.faults, { rates: { "outside server fails": 1 }, left: Infinity });
  const { runId, createdAt } = await world.finish(client.startTask({ task: "Count.", callbackUrl: CALLBACK_URL }));
  await world.rest();
  await checkRest(world);
  expect(world.counts["fault: outside server fails"]).toBe(limits.callbackAttempts);
  expect(await world.finish(client.task(runId))).toMatchObject({ outcome: "success", delivery: "undelivered" });
  expect(world.clock.nowMs - createdAt).toBeGreaterThan(6 * HOUR);
});

test("a fork that is stopped before its copy is made reports no late steer, and a later message is not buried", async () => {
  using world = new World(1);
  const { client, task } = await delegate(world, {
    settings: { subagents: { maxConcurrent: 1 } },
    spawns: [{}, { context: "fork" }],
    inOrder: true,
    child: () => ({ text: "Found.", takesMs: MINUTE }),
  });
  const { runId, sessionKey } = await task(1);
  const kill = { kind: "kill", tenant: client.name, sessionKey: MAIN, sentAtMs: world.clock.nowMs };
  const answer = await world.finish(client.say(MAIN, `/subagents kill ${runId}`));
  const deeds = [{ ...kill, answer, answeredAtMs: world.clock.nowMs }];
  await world.pass(SECOND);
  await world.finish(client.say(sessionKey, "Are you there?"));
  await audit(world, deeds);
  expect(heard(world.provider.calls.findLast(isParent)).join()).not.toContain("Too late");
  expect(textsOf(world.provider.calls.find((call) => call.sessionKey === sessionKey).request)).toEqual([
    "Are you there?",
  ]);
});

test("a person is told of a steer that a failing run never read", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", { hasChat: true, session: { dmScope: "main" } });
  world.provider.script = () => ({ fails: "final", takesMs: 5 * SECOND });
  await world.finish(client.chat(ANN, "Go."));
  await world.pass(SECOND);
  await world.finish(client.chat(ANN, "/steer Faster."));
  await world.pass(MINUTE);
  expect(chatTexts(world).at(-1)).toBe("Too late: the run ended before it read 1 of the steers sent to it.");
});
