import { expect, test } from "vitest";
import { loadConfig } from "../../src/cli/config.ts";
import { pathsOf, without } from "../../src/config/new-keys.ts";

test("a new key is found under any agent, and taken out alone", () => {
  const document = { agents: { list: [{ id: "a" }, { id: "b", heartbeat: {} }, "text"] }, heartbeat: 1 };
  const paths = pathsOf(document, "agents.list.*.heartbeat");
  expect(paths).toEqual([["agents", "list", 1, "heartbeat"]]);
  expect(paths.reduce(without, document)).toEqual({
    agents: { list: [{ id: "a" }, { id: "b" }, "text"] },
    heartbeat: 1,
  });
});

test("a new key with a wrong value is ignored whole, with a warning, and an old one is still refused", () => {
  const agents = { entries: { a: { tools: { exec: { runner: 5 } } }, b: { tools: { exec: { runner: "box" } } } } };
  const runners = { box: { allowedHosts: ["example.com"], waitSeconds: "long" } };
  const { config, document, warnings } = loadConfig(JSON.stringify({ agents, runners }));
  expect([config.runners, ...config.agents.list.map((it) => it.tools.exec.runner)]).toEqual([{}, undefined, "box"]);
  expect(document).toEqual({ agents, runners });
  expect(warnings).toEqual([
    { path: "agents.entries.a.tools.exec.runner", message: expect.stringMatching(/^must be text\. So .* is ignored/) },
    { path: "runners.box.waitSeconds", message: "must be a number from 1 to 86400. So runners is ignored." },
  ]);
  expect(() => loadConfig(JSON.stringify({ runners, dailyBudget: 1 }))).toThrow("dailyBudget must be an object");
});

test.each([300, { usd: "300" }, { usd: 0 }, { USD: 300 }, { tokens: 5, dollars: 300 }])(
  "a new budget that cannot be read allows nothing: %j",
  (budget) => {
    const written = { monthlyBudget: budget, users: { dailyBudget: budget, fromChannels: true } };
    const { config, warnings } = loadConfig(JSON.stringify(written));
    expect(config.monthlyBudget).toEqual({ tokens: 0 });
    expect(config.users).toEqual({ dailyBudget: { tokens: 0 }, fromChannels: true });
    expect(warnings.slice(0, 2).map(({ path }) => path)).toEqual(["monthlyBudget", "users"]);
    expect(JSON.stringify(warnings)).not.toContain("is ignored");
  },
);

test.each([null, false, {}])("the budget %j asks for no limit", (budget) => {
  expect(loadConfig(JSON.stringify({ monthlyBudget: budget })).config.monthlyBudget?.tokens).toBeUndefined();
});
