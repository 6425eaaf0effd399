import { afterAll, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { delegate, modelConfig, say, spawn, startCovey, startModel } from "../support/index.ts";

const model = await startModel(() => say("OK"));
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

const shown = (call, name) =>
  Object.keys(call.body.tools.find((tool) => tool.function.name === name).function.parameters.properties);

/** Has a parent delegate once, and gives the calls of each. */
async function delegateWith(more, contextWindow = 100_000) {
  const config = modelConfig(model, more);
  for (const provider of Object.values(config.models.providers))
    for (const entry of provider.models) Object.assign(entry, { contextWindow, maxTokens: 500 });
  const from = model.calls.length;
  model.script = (call) =>
    call.who === "parent" ? delegate(call, [spawn("WHO_child", { label: "tea" })], ["FOUND"]) : say("FOUND");
  await (await covey.tenant(config)).ask("WHO_parent");
  return Object.groupBy(model.calls.slice(from), ({ who }) => who);
}

test("a model with a small context is shown the main parameters, and may still use the others", async () => {
  const small = await delegateWith({}, limits.smallContextTokens);
  const larger = await delegateWith({}, limits.smallContextTokens + 1);

  expect(shown(small.parent[0], "sessions_spawn")).toEqual(["task"]);
  expect(shown(small.parent[0], "read")).toEqual(["path", "offset"]);
  expect(small.parent.at(-1).heard).toContain('completion of "tea"');
  expect(shown(larger.parent[0], "sessions_spawn")).toContain("outputSchema");
});

test("agentId is shown only where a spawn can name another agent", async () => {
  const showsAgentId = async (subagents) => {
    const { parent } = await delegateWith({ agents: { defaults: { subagents }, list: [{ id: "main" }, { id: "b" }] } });
    return shown(parent[0], "sessions_spawn").includes("agentId");
  };

  expect(await showsAgentId({})).toBe(false);
  expect(await showsAgentId({ allowAgents: ["*"] })).toBe(true);
});
