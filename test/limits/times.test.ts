import { expect, vi } from "vitest";
import { REGISTRY, TENANT } from "../../src/actor/address.ts";
import { ask } from "../../src/actor/ask.ts";
import { channelsLimits } from "../../src/extensions/channels/limits.ts";
import { listPairings } from "../../src/extensions/channels/pairing.ts";
import { cronLimits } from "../../src/extensions/cron/limits.ts";
import { changeJob, listJobRuns } from "../../src/extensions/cron/protocol.ts";
import { limits } from "../../src/limits/index.ts";
import { listBilled } from "../../src/objects/registry/protocol.ts";
import { useHeld } from "../../src/objects/session/tools/held.ts";
import { listSessions } from "../../src/objects/tenant/protocol.ts";
import { setSuspended } from "../../src/objects/tenant/suspension.ts";
import { MAIN } from "../simulation/world/client.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../simulation/world/clock.ts";
import { gapsOf, isChild, timed } from "./timed.ts";

/** Each pause is between half of its due length and all of it, and the due length doubles. */
function expectBackoff(times, firstMs) {
  for (const [index, gapMs] of gapsOf(times).entries()) {
    expect(gapMs).toBeGreaterThanOrEqual((firstMs * 2 ** index) / 2);
    expect(gapMs).toBeLessThan(firstMs * 2 ** index + 100);
  }
}

timed("an idempotency key is remembered for its time, and no longer", {}, async ({ world, user }) => {
  const send = async () => (await user.say(MAIN, "hello", "the key")).runId;
  const first = await send();
  await world.pass(limits.idempotencyMs - MINUTE);
  expect(await send()).toBe(first);
  await world.pass(2 * MINUTE);
  expect(await send()).not.toBe(first);
});

timed("a failing model gets its attempts, with growing pauses", { fallbacks: ["sim/second"] }, async (it) => {
  it.play(() => ({ fails: "retryable" }));
  await it.user.say(MAIN, "hello");
  await it.world.rest();
  const on = (name) => it.startsOf((call) => JSON.stringify(call.request.model).includes(name));
  expect([on("first").length, on("second").length]).toEqual([limits.modelAttemptsBeforeFallback, limits.modelAttempts]);
  expectBackoff(on("second"), limits.modelBackoffMs);
});

for (const [retryAfterMs, calls] of [
  [limits.modelRetryAfterMs, 2],
  [limits.modelRetryAfterMs + 1, 1],
]) {
  timed(`a provider's retry-after of ${retryAfterMs} ms leads to ${calls} calls`, {}, async ({ world, user }) => {
    const call = world.provider.call.bind(world.provider);
    world.provider.call = async (...args) => {
      const reply = await call(...args);
      return world.provider.calls.length > 1 ? reply : { ok: false, kind: "retryable", message: "Wait", retryAfterMs };
    };
    await user.say(MAIN, "hello");
    await world.rest();
    expect(world.provider.calls).toHaveLength(calls);
  });
}

timed("a result that its requester never answers is given up as undelivered", {}, async (it) => {
  it.play((call) => (isChild(call) ? { text: "FOUND" } : { fails: "final" }));
  const { runId } = await it.spawn();
  await it.world.rest();
  const turns = it.startsOf((call) => !isChild(call));
  expect(turns).toHaveLength(limits.handoverAttempts);
  expectBackoff(turns, limits.handoverBackoffMs);
  expect(await it.user.task(runId)).toMatchObject({ delivery: "undelivered", result: "FOUND" });
});

const PATIENT = { agents: { defaults: { model: "sim/first", timeoutSeconds: DAY / SECOND } } };

for (const [apartMs, restarts, outcome] of [
  [MINUTE, limits.recoveries, "success"],
  [MINUTE, limits.recoveries + 1, "unknown"],
  [limits.recoveryWindowMs + MINUTE, limits.recoveries + 1, "success"],
]) {
  timed(`${restarts} restarts, ${apartMs} ms apart, end a run as ${outcome}`, PATIENT, async (it) => {
    it.play((call) => ({ text: "OK", takesMs: isChild(call) ? 15 * MINUTE : 1 }));
    const { runId, childSessionKey } = await it.spawn();
    for (let done = 0; done < restarts; done++) {
      await it.world.pass(apartMs);
      it.client.objectOf(childSessionKey).crash();
    }
    await it.world.rest();
    expect(await it.user.task(runId)).toMatchObject({ outcome });
  });
}

timed("a run that lost its memory goes on by its next heartbeat", {}, async (it) => {
  it.play(() => ({ text: "OK", takesMs: 5 * MINUTE }));
  await it.user.say(MAIN, "hello");
  await it.world.pass(SECOND);
  it.client.objectOf(MAIN).crash();
  await it.world.pass(limits.heartbeatMs);
  expect(it.startsOf()).toHaveLength(2);
});

timed("a silent child loses its slot, and then counts as dead", { subagents: { maxConcurrent: 1 } }, async (it) => {
  it.play(() => ({ text: "OK", takesMs: MINUTE }));
  const { runId, childSessionKey } = await it.spawn();
  await it.spawn();
  await it.world.pass(SECOND);
  it.client.objectOf(childSessionKey).crash(DAY);
  await it.world.pass(limits.leaseMs - 2 * SECOND);
  expect(it.startsOf(isChild)).toHaveLength(1);
  await it.world.pass(2 * limits.leaseMs);
  expect(it.startsOf(isChild)).toHaveLength(2);
  await it.world.pass(2 * limits.staleMs);
  expect(await it.user.task(runId)).toMatchObject({ state: "running" });
  await it.world.pass(limits.staleMs);
  expect(await it.user.task(runId)).toMatchObject({ outcome: "unknown" });
});

timed("an ended child leaves the list", {}, async ({ world, user, spawn }) => {
  const { runId } = await spawn();
  const listed = async () => JSON.stringify(await user.invoke(MAIN, "subagents", { action: "list" }));
  await world.pass(limits.recentMs - MINUTE);
  expect(await listed()).toContain(runId);
  await world.pass(2 * MINUTE);
  expect(await listed()).not.toContain(runId);
});

timed("the directory is no further behind than its lag", {}, async ({ world, user }) => {
  await user.say(MAIN, "hello");
  await world.pass(limits.directoryLagMs + 100);
  expect((await user.ask(TENANT, listSessions, { limit: 5 })).data).toMatchObject([{ state: "idle" }]);
});

/** A run that takes a step each second, for ever. */
const restless = ({ id }) => ({ tools: [["sessions_list", { search: id }]], takesMs: SECOND });

timed("a suspension reaches running work, and a run that is not told of its end finds out", {}, async (it) => {
  it.play(restless);
  await it.user.say(MAIN, "hello");
  await it.world.pass(10 * SECOND);
  await it.user.ask(TENANT, setSuspended, true);
  const suspendedAtMs = it.now();
  await it.world.pass(MINUTE);
  expect(it.startsOf().at(-1)).toBeLessThanOrEqual(suspendedAtMs + limits.tenantCacheMs);

  it.world.network.blocks = (_, what) => what.includes("resumed");
  const calls = it.startsOf().length;
  await it.user.ask(TENANT, setSuspended, false);
  await it.world.pass(limits.suspensionCheckMs - 2 * MINUTE);
  expect(it.startsOf()).toHaveLength(calls);
  await it.world.pass(2 * MINUTE);
  expect(it.startsOf().length).toBeGreaterThan(calls);
});

timed("a message whose sender crashed is sent again", {}, async (it) => {
  it.world.network.blocks = (to) => to.address.includes(":subagent:");
  await it.user.invoke(MAIN, "agents_list", {});
  void it.client.invoke(MAIN, "sessions_spawn", { task: "dig" });
  await it.world.pass(20);
  it.client.objectOf(MAIN).crash();
  it.world.network.blocks = undefined;
  expect(it.startsOf(isChild)).toEqual([]);
  await it.world.pass(limits.resendMs + 100);
  expect(it.startsOf(isChild)).toHaveLength(1);
});

timed("a delivery that is never answered is tried again", {}, async (it) => {
  await it.user.invoke(MAIN, "agents_list", {});
  const { host } = it.client.objectOf(MAIN).wake().actor;
  const [deliver, attempts] = [host.deliver, []];
  host.deliver = (to, batch) =>
    to.address.includes(":subagent:") && attempts.push(it.now()) === 1 ? new Promise(() => {}) : deliver(to, batch);
  void it.client.invoke(MAIN, "sessions_spawn", { task: "dig" });
  await it.world.pass(limits.deliveryTimeoutMs - SECOND);
  expect(attempts).toHaveLength(1);
  await it.world.pass(limits.resendMs + 2 * SECOND);
  expect(it.startsOf(isChild)).toHaveLength(1);
});

const SEES_ALL = { tools: { sessions: { visibility: "agent" } } };

timed("sessions_send and a chat command wait only so long for a reply", SEES_ALL, async (it) => {
  it.play(() => ({ text: "OK", takesMs: 20 * MINUTE }));
  const { childSessionKey } = await it.spawn();
  const waited = async (request) => -it.now() + (await request().then(it.now));
  const args = { sessionKey: childSessionKey, message: "well?", timeoutSeconds: 9999 };
  expect((await waited(() => it.user.invoke(MAIN, "sessions_send", args))) / limits.sendWaitMs).toBeCloseTo(1);
  expect((await waited(() => it.user.say(MAIN, "/subagents send 1 well?"))) / limits.commandWaitMs).toBeCloseTo(1);
});

timed("a script gets at most its time, and a tool that never answers ends its call", {}, async (it) => {
  const commands = [];
  it.world.servers.shell = async (name, command) =>
    name === "shell.run" ? new Promise(() => commands.push(command)) : { ok: true };
  const startedAtMs = it.now();
  await it.user.invoke(MAIN, "exec", { command: "work", timeoutSeconds: 9999 }).catch(() => {});
  expect(commands).toMatchObject([{ timeoutMs: limits.execSeconds * 1000 }]);
  expect((it.now() - startedAtMs) / limits.invokeMs).toBeCloseTo(1);
});

const PAIRING = { channels: { webhook: { secret: "${SECRET}", url: "https://chat.example.com/acme" } } };

timed("a pairing code expires", PAIRING, async ({ world, user }) => {
  await user.chat({ conversationId: "stranger" }, "hello");
  await world.pass(channelsLimits.pairingCodeMs - MINUTE);
  expect(await user.ask(TENANT, listPairings)).toHaveLength(1);
  await world.pass(2 * MINUTE);
  expect(await user.ask(TENANT, listPairings)).toEqual([]);
});

timed("a request to a chat that never answers is dropped", { hasChat: true }, async (it) => {
  const waits = [];
  it.world.servers.fetch = (_, { signal }) =>
    new Promise((_, reject) => {
      const startedAtMs = it.now();
      signal.addEventListener("abort", () => reject(signal.reason, waits.push(it.now() - startedAtMs)));
    });
  await it.user.chat({ conversationId: "friend" }, "hello");
  await it.world.pass(MINUTE);
  expect(new Set(waits)).toEqual(new Set([channelsLimits.chatRequestTimeoutMs]));
});

const addJob = (user, everyMs) =>
  user.ask(TENANT, changeJob, {
    action: "put",
    id: "job",
    fields: { schedule: { kind: "every", everyMs }, payload: { kind: "agentTurn", message: "dig" } },
  });

timed("a job's history keeps its latest runs", {}, async ({ world, user }) => {
  await addJob(user, MINUTE);
  await world.pass((cronLimits.cronHistoryRuns + 2.5) * MINUTE);
  const runs = await user.ask(TENANT, listJobRuns, { id: "job" });
  expect(runs).toHaveLength(cronLimits.cronHistoryRuns);
  expect(runs[0].startedAtMs).toBeGreaterThan(world.clock.nowMs - MINUTE);
});

timed("the pause of a job that keeps failing stops growing", {}, async ({ world, user, play, startsOf }) => {
  play(() => ({ fails: "final" }));
  await addJob(user, MINUTE);
  await world.pass(6 * HOUR);
  const longestMs = Math.max(...gapsOf(startsOf(isChild)));
  expect(longestMs).toBeGreaterThanOrEqual(cronLimits.cronLongestBackoffMs);
  expect(longestMs).toBeLessThan(cronLimits.cronLongestBackoffMs + 2 * MINUTE);
});

timed("a job whose session has no room tries again soon", { subagents: { maxChildrenPerAgent: 1 } }, async (it) => {
  it.play(() => ({ text: "OK", takesMs: 10 * SECOND }));
  const fields = { schedule: { kind: "at", at: "1m" }, payload: { kind: "agentTurn", message: "dig" } };
  const maker = { sessionKey: MAIN, tools: { allow: [], deny: [] } };
  for (const id of ["a", "b"]) await it.user.ask(TENANT, changeJob, { action: "put", id, fields, maker });
  await it.world.rest();
  const [gapMs] = gapsOf(it.startsOf(isChild));
  expect(gapMs).toBeGreaterThan(10 * SECOND);
  expect(gapMs).toBeLessThan(10 * SECOND + cronLimits.cronRetryMs + 200);
});

const APPROVAL_FOR_DAYS = { tools: ["exec"], timeoutSeconds: (3 * DAY) / SECOND };

timed(
  "a job that waits days for room tries about once an hour",
  { subagents: { maxChildrenPerAgent: 1 }, approvals: APPROVAL_FOR_DAYS },
  async (it) => {
    let calls = 0;
    it.play(() => (calls++ === 0 ? { tools: [["exec", { command: "ls" }]] } : { text: "OK" }));
    const fields = { schedule: { kind: "at", at: "1m" }, payload: { kind: "agentTurn", message: "dig" } };
    const maker = { sessionKey: MAIN, tools: { allow: [], deny: [] } };
    for (const id of ["a", "b"]) await it.user.ask(TENANT, changeJob, { action: "put", id, fields, maker });
    await it.world.pass(DAY);
    it.world.network.blocks = vi.fn();
    await it.world.pass(DAY);
    const tries = it.world.network.blocks.mock.calls.filter(([, what]) => what.includes("cron.fired")).length;
    expect(tries).toBeGreaterThanOrEqual(23);
    expect(tries).toBeLessThanOrEqual(25);
    await it.world.rest();
    expect(it.startsOf(isChild)).toHaveLength(3);
  },
);

timed("a steer that its child has not confirmed is not reported as accepted", {}, async ({ world, user, play }) => {
  play(() => ({ text: "OK", takesMs: MINUTE }));
  await user.say(MAIN, "/subagents spawn main dig");
  await world.pass(SECOND);
  world.network.blocks = (_to, what) => what.includes("subagent.steer");
  expect((await user.say(MAIN, "/subagents steer 1 deeper")).reply).toContain("has not confirmed");
  world.network.blocks = undefined;
});

timed("the operator's usage is no further behind than its lag", {}, async ({ world, user }) => {
  await user.say(MAIN, "hello");
  await world.pass(limits.directoryLagMs + limits.usageReportMs + 100);
  const billed = ask(world.network.endFor(), { tenant: "", address: REGISTRY }, listBilled, { limit: 5 });
  expect((await world.finish(billed)).data).toMatchObject([{ tenant: "acme", calls: 1 }]);
});

timed("a result goes out though what its run opened never closes", {}, async (it) => {
  it.play((call) => ({ text: "OK", takesMs: isChild(call) ? SECOND : 1 }));
  const { childSessionKey } = await it.spawn();
  await it.world.pass(SECOND / 2);
  const open = async () => ({ close: () => new Promise(() => {}) });
  const held = { name: "stuck", idleMs: DAY, signal: new AbortController().signal, open };
  await useHeld(it.client.objectOf(childSessionKey).wake().actor, held, async () => {});
  await it.world.rest();
  expect((gapsOf(it.startsOf())[0] - SECOND) / limits.closingMs).toBeCloseTo(1, 1);
});
