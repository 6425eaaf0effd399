import { describe, expect, test } from "vitest";
import { channelsLimits } from "../../src/extensions/channels/limits.ts";
import { progressRows } from "../../src/extensions/channels/progress/text.ts";
import { count, delegate, fail, gate, say, spawn, until, use } from "../support/index.ts";
import { delegating, isChild, startChats } from "./chat.ts";
import { CHANNELS } from "./servers/index.ts";

const { covey, openChat } = await startChats();
const progress = { afterSeconds: 0, everySeconds: 1 };
const watch = (channel, script, config = {}) => openChat(channel, script, { config: { progress, ...config } });

describe.each(CHANNELS)("on %s", (channel) => {
  test("one message in the thread follows the children to their ends", async () => {
    const [first, second] = [gate(), gate()];
    const script = async (call) => {
      if (isChild(call) && call.who === "a") return say(first.opened, "FOUND");
      if (isChild(call)) return second.opened.then(() => fail(400, "bad request"));
      return delegate(
        call,
        [spawn("WHO_a", { label: "prices" }), spawn("WHO_b", { label: "reviews" })],
        ["bad request"],
      );
    };
    const { server, write } = await watch(channel, script);
    const threadId = server.newThread();
    await write({ text: "research", threadId });
    const message = await server.shown("0 of 2 ended");
    first.open();
    await until(() => /prices: done after.*reviews: thinking, step 1/s.test(message.text));
    second.open();
    await until(() => /Finished.*2 of 2.*reviews: failed/s.test(message.text));
    await server.shown("DONE");
    expect(server.messages).toMatchObject([{ id: message.id, threadId }, { text: "DONE" }]);
  });
});

test("a busy child causes at most one edit in each interval, and its approval and its stop are shown", async () => {
  let isBusy = true;
  const script = (call) => {
    if (!isChild(call)) return delegate(call, [spawn("dig")], ["never"]);
    return use(isBusy ? ["read", { path: `${call.used.length}` }] : ["write", { path: "a", content: "a" }]);
  };
  const config = { progress: { afterSeconds: 0, everySeconds: 2 }, approvals: { tools: ["write"] } };
  const { server, write } = await watch("webhook", script, config);
  const startedAtMs = Date.now();
  await write({ text: "research" });
  await until(() => server.edits.length);
  isBusy = false;
  await server.shown("waiting for approval");
  expect(server.edits.length).toBeLessThanOrEqual((Date.now() - startedAtMs) / 2000);
  await write({ text: "/stop" });
  await server.shown("dig: stopped");
});

test("the sub-agents of a sub-agent are listed under it, at any depth", async () => {
  const work = gate();
  const script = (call) => {
    const depth = isChild(call) ? Number(call.heard.match(/^level (\d)/)[1]) : 0;
    return depth === 3 ? say(work.opened, "DONE") : delegate(call, [spawn(`level ${depth + 1}`)], ["DONE"]);
  };
  const config = { agents: { defaults: { subagents: { maxSpawnDepth: 3 } } } };
  const { server, write } = await watch("slack", script, config);
  await write({ text: "research" });
  const message = await server.shown("level 3: thinking");
  expect(message.text).toMatch(/^\S+ level 1: .*\n↳ \S+ level 2: .*\n↳ ↳ ⏳ level 3: thinking, step 1$/mu);
  work.open();
  await until(() => /^\*Finished:\* 1 of 1 ended\n✅ level 1: done after \w+$/.test(message.text));
  await server.shown("DONE");
  expect(server.messages).toHaveLength(2);
});

test("the message is still the same one after a kill", async () => {
  const work = gate();
  const { server, tenant, write, texts } = await watch("discord", delegating(work.opened));
  await write({ text: "research" });
  await server.shown("digger: thinking");
  await covey.restart();
  work.open();
  await tenant.expectAtRest();
  expect(texts()).toEqual([expect.stringContaining("digger: done"), "DONE"]);
});

test("later spawns for one request join its message, which counts those that it has no room for", async () => {
  const work = gate();
  const script = (call) => {
    if (isChild(call)) return say(work.opened, "FOUND");
    const spawned = call.used.filter((name) => name === "sessions_spawn").length;
    if (count(call.heard, "FOUND") < spawned) return use(["sessions_yield", { until: "all" }]);
    if (spawned > channelsLimits.progressRows) return say("DONE");
    return use(
      ...Array.from({ length: spawned ? 1 : channelsLimits.progressRows }, (_, it) => spawn(`part ${spawned + it}`)),
    );
  };
  const { server, write } = await watch("webhook", script, {
    agents: { defaults: { subagents: { maxChildrenPerAgent: 20 } } },
  });
  await write({ text: "research" });
  const message = await server.shown("of 20 ended");
  work.open();
  await until(() => message.text.includes("21 of 21 ended"));
  expect([count(message.text, "✅"), count(message.text, "1 earlier")]).toEqual([channelsLimits.progressRows, 1]);
  await server.shown("DONE");
  expect(server.messages).toHaveLength(2);
});

test("an answer does not wait for an edit that the chat cannot take", async () => {
  const work = gate();
  const { server, write } = await watch("webhook", delegating(work.opened));
  await write({ text: "research" });
  await server.shown("0 of 1");
  server.editFaults.push("outage");
  work.open();
  await server.shown("DONE");
  server.editFaults.length = 0;
  await server.shown("Finished");
});

test("a message whose edit is refused is left alone from then on", async () => {
  const [first, second] = [gate(), gate()];
  const script = (call) =>
    isChild(call)
      ? say((call.who === "a" ? first : second).opened, `FOUND ${call.who}`)
      : delegate(call, [spawn("WHO_a"), spawn("WHO_b")], ["FOUND b"]);
  const { server, tenant, write } = await watch("webhook", script);
  await write({ text: "research" });
  await server.shown("0 of 2");
  server.editFaults.push("forbidden");
  first.open();
  await until(() => covey.logs.some((line) => line.includes("chat.undelivered") && line.includes(tenant.id)));
  server.editFaults.length = 0;
  second.open();
  await server.shown("DONE");
  await tenant.expectAtRest();
  expect(server.edits.filter(({ text }) => text.includes("Finished"))).toEqual([]);
});

test("quick work, a hook's work and a channel that turns it off get no message", async () => {
  const quick = await watch("webhook", delegating(), { progress: { afterSeconds: 3600 } });
  await quick.write({ text: "research" });

  const work = gate();
  const hooked = await watch("webhook", delegating(work.opened), { hooks: { enabled: true } });
  await hooked.tenant.post("/hooks/agent", { message: "research", channel: "webhook", to: "room" });
  const settings = { progress: { enabled: false } };
  const off = await openChat("webhook", delegating(work.opened), { config: { progress }, settings });
  await off.write({ text: "research" });
  const control = await watch("webhook", delegating(work.opened));
  await until(() => [hooked, off].every(({ model }) => model.calls.some(isChild)));
  await control.write({ text: "research" });
  await control.server.shown("digger: thinking");
  work.open();
  for (const { server, tenant, texts } of [quick, hooked, off]) {
    await server.shown("DONE");
    await tenant.expectAtRest();
    expect(texts()).toEqual(["DONE"]);
  }
});

test("a label stays one line of plain words", () => {
  const label = `NO_REPLY **a**\n- [b](https://e.example) ${"c".repeat(100)}`;
  const child = { spawn: { label }, status: "active", progress: { state: "running", activity: "web_fetch", steps: 2 } };
  expect(progressRows([child], { earlier: 0, below: {} })).toEqual([
    expect.stringMatching(
      /^⏳ \\\*\\\*a\\\*\\\* - \\\[b\\\]\(https:\/\/e\.example\) c{1,12}…: using web\\_fetch, step 2$/,
    ),
  ]);
});

test("a workflow is one row of one message, with its phase, counts and cost", async () => {
  const last = gate();
  const script = `phase("Read *all*"); await Promise.all([1, 2, 3].map((n) => agents.run("page " + n))); return "READ";`;
  const answer = (call) => {
    if (isChild(call)) return call.heard.includes("page 3") ? say(last.opened, "ok") : say("ok");
    return call.used.length === 0
      ? use(["workflow", { script, label: "survey" }], ["sessions_yield", {}])
      : say("DONE");
  };
  const { server, write } = await watch("webhook", answer);
  await write({ text: "research" });
  const message = await server.shown("2 of 3 agents done");
  expect(message.text).toMatch(/\n⏳ survey: Read \\\*all\\\*, 2 of 3 agents done, [$\d].*, about \d+ s left$/);
  last.open();
  await until(() => /Finished.*survey: done after \w+, 3 of 3 agents done/s.test(message.text));
  await server.shown("DONE");
  expect(server.messages).toHaveLength(2);
});
