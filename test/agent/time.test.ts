import { afterAll, expect, onTestFinished, test } from "vitest";
import { textOf } from "../../src/api/entries.ts";
import { loadConfig } from "../../src/cli/config.ts";
import { limits } from "../../src/limits/index.ts";
import { MAIN } from "../simulation/world/client.ts";
import { DAY, MINUTE } from "../simulation/world/clock.ts";
import { World } from "../simulation/world/world.ts";
import { delegate, modelConfig, say, spawn, spawnCovey, startCovey, startModel } from "../support/index.ts";

const model = await startModel((call) =>
  call.who === "parent" ? delegate(call, [spawn("WHO_child")], ["FOUND"]) : say("FOUND"),
);
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

const inZone = (userTimezone) => modelConfig(model, { agents: { defaults: { userTimezone } } });
const firstMessage = (who) => model.of(who)[0].body.messages[1].content;

/** The instant that a line of time stands for. */
function instantOf(text) {
  const [, date, time, offset = "Z"] = /^\[Time: \w+day (\S+) (\S+), .*?UTC([+-][\d:]+)?\]/.exec(text);
  return Date.parse(`${date}T${time}${offset}`);
}

test("a parent and its child are told the date and the time in the user's zone", async () => {
  const tenant = await covey.tenant(inZone("Asia/Kathmandu"));
  const beforeMs = Date.now();
  await tenant.ask("WHO_parent");

  for (const who of ["parent", "child"]) {
    expect(firstMessage(who)).toContain(`, Asia/Kathmandu, UTC+05:45]\n\nWHO_${who}`);
    expect(instantOf(firstMessage(who))).toBeGreaterThan(beforeMs - MINUTE);
    expect(instantOf(firstMessage(who))).toBeLessThanOrEqual(Date.now());
  }
});

test("covey dev uses the machine's zone", async () => {
  const dev = await spawnCovey({ config: modelConfig(model), env: { TZ: "Asia/Tokyo" } });
  onTestFinished(dev.close);
  await dev.ask("WHO_local");

  expect(firstMessage("local")).toContain(", Asia/Tokyo, UTC+09:00]");
});

test.each(["Mars/Olympus", "", 2, null, { name: "UTC" }])("a config with the zone %j loads, with a warning", (zone) => {
  const { config, warnings } = loadConfig(JSON.stringify(inZone(zone)));

  expect(config.agents.defaults.userTimezone).toBeUndefined();
  expect(warnings).toEqual([{ path: "agents.defaults.userTimezone", message: expect.stringContaining("IANA") }]);
});

test("without a usable zone the time is in UTC, and history from a client gets none", async () => {
  const tenant = await covey.tenant(inZone("Mars/Olympus"));
  const messages = ["WHO_history", "Yes?", "Go."].map((content, at) => ({
    role: at % 2 ? "assistant" : "user",
    content,
  }));
  await tenant.post("/v1/chat/completions", { messages });

  expect(model.of("history")[0].body.messages.slice(1)).toMatchObject([
    { content: "WHO_history" },
    { content: "Yes?" },
    { content: expect.stringMatching(/^\[Time: .*\d, UTC\]\n\nGo\.$/) },
  ]);
});

test("as days pass each prompt has a recent time, and starts with the whole prompt before it", async () => {
  using world = new World(1);
  const client = await world.addTenant("acme", {});
  const { provider } = world;
  provider.script = () =>
    provider.calls.length % 6
      ? { tools: [["sessions_list", { limit: provider.calls.length }]], takesMs: 2 * MINUTE }
      : { text: "Done." };
  for (const pauseMs of [DAY, 200 * DAY, DAY]) {
    await world.finish(client.say(MAIN, "Go."));
    await world.pass(pauseMs);
  }

  expect(provider.calls).toHaveLength(18);
  let before = [];
  for (const { request, startedAtMs } of provider.calls) {
    const prompt = [request.system, ...request.messages.map(({ role, parts }) => ({ role, parts }))];
    expect(prompt.slice(0, before.length)).toEqual(before);
    expect(request.reminder).toBeUndefined();
    const ageMs = startedAtMs - instantOf(request.messages.map(textOf).findLast((text) => text.startsWith("[Time")));
    expect(ageMs).toBeGreaterThanOrEqual(0);
    expect(ageMs).toBeLessThan(limits.promptTimeAgeMs + MINUTE);
    before = prompt;
  }
});
