import { expect, test } from "vitest";
import { sessionAddress, TENANT } from "../../src/actor/address.ts";
import { checkup } from "../../src/actor/maintenance.ts";
import { textOf } from "../../src/api/entries.ts";
import { loadConfig } from "../../src/cli/config.ts";
import { ownerChat } from "../../src/extensions/channels/owner.ts";
import { heartbeatOf, intervalMs } from "../../src/extensions/cron/heartbeat/settings.ts";
import { alertIn, hasTasks, requestText } from "../../src/extensions/cron/heartbeat/text.ts";
import { cronLimits } from "../../src/extensions/cron/limits.ts";
import { setSuspended } from "../../src/objects/tenant/suspension.ts";
import { gapsOf, timed } from "../limits/timed.ts";
import { checkRest } from "../simulation/checks/rest.ts";
import { MAIN } from "../simulation/world/client.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../simulation/world/clock.ts";
import { World } from "../simulation/world/world.ts";

const withHeartbeat = (heartbeat, more = {}) => ({
  hasChat: true,
  session: { dmScope: "main" },
  commands: { ownerAllowFrom: ["webhook:ann"] },
  defaults: { heartbeat },
  ...more,
});
const chatOf = (world) =>
  world.servers.chat.filter(({ type }) => type === "message").map((it) => `${it.conversationId}: ${it.text}`);
const lastText = ({ request }) => textOf(request.messages.at(-1));
const load = (config) => loadConfig(JSON.stringify(config));

timed(
  "only an answer that says something reaches the owner, and of failures in a row the first",
  withHeartbeat({}),
  async ({ world, user, play, startsOf }) => {
    await user.writeFile("HEARTBEAT.md", "- Is the tide high?");
    const texts = ["NO_REPLY", "**HEARTBEAT_OK** All is calm.", "The tide is high."].map((text) => ({ text }));
    const replies = [...texts, { fails: "final" }, { fails: "final" }];
    play(() => replies.shift());
    await world.pass(5 * 30 * MINUTE + MINUTE);
    expect(gapsOf(startsOf()).map((ms) => Math.round(ms / MINUTE))).toEqual([30, 30, 30, 30]);
    expect(lastText(world.provider.calls[0])).toContain("- Is the tide high?");
    expect(chatOf(world)).toEqual(["ann: The tide is high.", expect.stringMatching(/^ann: The heartbeat failed/)]);
  },
);

timed(
  "beats with nothing to say stay in the transcript, and reach neither the model again nor a fork",
  withHeartbeat({ prompt: "Any news?" }),
  async ({ world, user, play, spawn }) => {
    const replies = ["NO_REPLY", "HEARTBEAT_OK", "The tide is high.", "NO_REPLY", "NO_REPLY", "Hello.", "NO_REPLY"];
    play(() => ({ text: replies.shift() ?? "Dug." }));
    const answersIn = ({ request }) => request.messages.filter(({ role }) => role === "assistant").map(textOf);
    await world.pass(5 * 30 * MINUTE + MINUTE);
    await user.say(MAIN, "Hi.");
    await world.pass(30 * MINUTE);
    expect(await user.transcript(MAIN)).toHaveLength(14);
    await spawn({ context: "fork" });
    await world.pass(MINUTE);
    const [beat, fork] = world.provider.calls.slice(6);
    expect(fork.sessionKey).toContain(":subagent:");
    expect([beat, fork].map(answersIn)).toEqual(Array(2).fill(["The tide is high.", "Hello."]));
    expect(beat.request.messages.filter((it) => textOf(it).includes("Any news?"))).toHaveLength(2);
  },
);

timed(
  "an empty checklist or a busy session costs no model call",
  withHeartbeat({ every: "1h" }),
  async ({ world, user, play }) => {
    await user.writeFile("HEARTBEAT.md", "\ufeff# Checks\r\n\r\n<!-- Add\r\nsome -->\r\n- [ ]\r\n");
    await world.pass(3 * HOUR - 5 * MINUTE);
    await user.writeFile("HEARTBEAT.md", "Look.");
    play(() => ({ text: "Hello.", takesMs: 10 * MINUTE }));
    await user.say(MAIN, "Hi.");
    await world.pass(30 * MINUTE);
    expect(world.provider.calls.map(lastText)).toEqual(["Hi."]);
  },
);

for (const [start, end, hours] of [
  ["09:00", "17:00", ["09:00", "12:00", "15:00"]],
  ["22:30", "02:00", ["01:30", "22:30"]],
]) {
  const activeHours = { start, end, timezone: "Asia/Kolkata" };
  timed(
    `it keeps to the hours from ${start} to ${end}`,
    withHeartbeat({ every: "3h", activeHours }),
    async ({ world, startsOf, now }) => {
      const fromMs = now() + DAY;
      await world.pass(3 * DAY);
      const clock = new Intl.DateTimeFormat("en-GB", { timeZone: "Asia/Kolkata", timeStyle: "short" });
      const times = startsOf(({ startedAtMs }) => startedAtMs > fromMs).map((ms) => clock.format(ms));
      expect(times.sort()).toEqual(hours.flatMap((time) => [time, time]));
    },
  );
}

timed(
  "another change of the config keeps its time, a suspension pauses it, and without it all rests",
  withHeartbeat({ every: "1h", target: "none" }),
  async ({ world, client, user }) => {
    await world.pass(50 * MINUTE);
    await user.configure({ maxConcurrent: 2 });
    await world.pass(11 * MINUTE);
    expect(world.provider.calls).toHaveLength(1);
    await user.ask(TENANT, setSuspended, true);
    await world.pass(DAY);
    await user.ask(TENANT, setSuspended, false);
    await world.pass(61 * MINUTE);
    expect(world.provider.calls).toHaveLength(2);
    client.settings.defaults = {};
    await user.configure({});
    await world.calm();
    await checkRest(world, []);
    expect([world.provider.calls.length, chatOf(world)]).toEqual([2, []]);
  },
);

timed(
  "with nowhere to write it is skipped, and the doctor says why",
  withHeartbeat({}, { commands: {} }),
  async ({ world, user }) => {
    await world.pass(HOUR);
    expect(world.provider.calls).toEqual([]);
    const { findings } = await user.ask(sessionAddress(MAIN), checkup, { fix: false });
    expect(findings).toMatchObject([{ problem: expect.stringContaining("commands.ownerAllowFrom") }]);
  },
);

const isolated = {
  target: "last",
  isolatedSession: true,
  lightContext: true,
  model: "sim/second",
  prompt: "Any news?",
};
timed(
  "an isolated one starts empty each time, on its own model, and writes to the last chat",
  withHeartbeat(isolated),
  async ({ world, user, play }) => {
    await user.writeFile("SOUL.md", "Be salty.");
    play(() => ({ text: "News." }));
    await user.chat({ conversationId: "bob" }, "Hi.");
    await world.pass(61 * MINUTE);
    const [chat, , { request }] = world.provider.calls;
    expect([chat.request.system, request.system].map((it) => it.includes("salty"))).toEqual([true, false]);
    expect([request.model.ref, request.messages.length]).toEqual(["sim/second", 2]);
    expect(textOf(request.messages[1])).toMatch(/\nAny news\?$/);
    expect(chatOf(world)).toEqual(Array(3).fill("bob: News."));
  },
);

timed(
  "timeoutSeconds ends its turn",
  withHeartbeat({ target: "webhook", to: "ops", timeoutSeconds: 5 }),
  async ({ world, play }) => {
    play(() => ({ text: "Late.", takesMs: MINUTE }));
    await world.pass(40 * MINUTE);
    expect(chatOf(world)).toEqual([expect.stringMatching(/^ops: .*heartbeat.timeoutSeconds/)]);
  },
);

test("a crash at any commit of a heartbeat neither doubles its turn nor its alert", async () => {
  let commit = 0;
  for (let left = -1; left < 0; commit++) {
    using world = new World(1);
    const client = await world.addTenant("acme", withHeartbeat({ every: "1h" }));
    world.provider.script = () => ({ text: "Look!" });
    await world.pass(HOUR - SECOND);
    left = commit;
    world.faults.strikes = (kind) => kind === "crash at a commit" && left-- === 0;
    await world.pass(30 * MINUTE);
    const entries = await world.finish(client.transcript(MAIN));
    expect(entries.filter((entry) => textOf(entry).includes("scheduled heartbeat"))).toHaveLength(1);
    expect(new Set(world.servers.chat.filter(({ text }) => text === "Look!").map(({ id }) => id)).size).toBe(1);
  }
  expect(commit).toBeGreaterThan(5);
});

test("there is none unless it is configured, and then only for the agents that it names", () => {
  const intervals = (defaults, b = {}) => {
    const { config } = load({ agents: { defaults, entries: { a: {}, b } } });
    return ["a", "b"].map((id) => heartbeatOf(config, id)).map((it) => it && intervalMs(it) / MINUTE);
  };
  expect(intervals({})).toEqual([undefined, undefined]);
  expect(intervals({ heartbeat: { every: "1h 30m" } })).toEqual([90, undefined]);
  expect(intervals({ heartbeat: { every: 45, agentId: "b" } })).toEqual([undefined, 45]);
  expect(intervals({ heartbeat: { every: "2h" } }, { heartbeat: {} })).toEqual([undefined, 120]);
  expect(intervals({ heartbeat: { every: "0m" } })).toEqual([undefined, undefined]);
});

test("a wrong value is a warning, and starts nothing", () => {
  const { config, warnings } = load({ agents: { defaults: { heartbeat: { every: "often" } } } });
  expect([heartbeatOf(config, "main"), warnings]).toMatchObject([
    undefined,
    [{ message: expect.stringContaining("30m") }],
  ]);
});

test("the owner is a person whom the config names by id", () => {
  const channels = {
    discord: { token: "${A}", allowFrom: ["*", "7"] },
    telegram: { botToken: "${B}", allowFrom: ["tg:9"] },
  };
  const ownerOf = (ownerAllowFrom) => ownerChat(load({ channels, commands: { ownerAllowFrom } }).config);
  expect(ownerOf(["slack:U1", "telegram:-100", "telegram:42"])).toMatchObject({ channel: "telegram", to: "42" });
  expect([ownerOf([9]).channel, ownerOf([7]).channel]).toEqual(["telegram", "discord"]);
  expect(ownerOf(["*"])).toMatchObject({ channel: "discord", to: "user:7" });
});

test("a long checklist is cut, and a long answer is an alert whatever it ends in", () => {
  expect(requestText("Look.", "x".repeat(cronLimits.heartbeatChars + 1))).toContain("[Cut at");
  expect(alertIn(`${"Storm. ".repeat(60)}HEARTBEAT_OK`)).toMatch(/Storm\.$/);
  expect(alertIn("I did not say HEARTBEAT_OK because it rains.")).toContain("rains");
  expect(hasTasks("#urgent call the harbour")).toBe(true);
});
