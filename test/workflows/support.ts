import { fail, hang, modelConfig, say, until } from "../support/index.ts";

/** An agent's task is its first message. `echo x` answers `x`, and the other words do what they say. */
export function obey(call) {
  const [, word, rest] = /(echo|refuse|hang) ?(.*)/.exec(call.heard) ?? [];
  return word === "echo" ? say(rest) : word === "hang" ? hang() : fail(400, "The model will not.");
}

export function pricedConfig(model, overrides = {}) {
  const config = modelConfig(model, overrides);
  config.models.providers.mock.models = [{ id: "m", maxTokens: 1000, cost: { input: 1, output: 10 } }, { id: "other" }];
  return config;
}

export function helpers(tenant) {
  const task = (runId) => tenant.get(`/v1/tasks/${runId}`);
  const when = (runId, holds) => until(() => task(runId).then((it) => holds(it) && it));
  const ended = (runId) => when(runId, ({ state }) => state === "ended");
  const start = async (script, more = {}) => (await tenant.post("/v1/workflows", { script, ...more })).runId;
  return {
    task,
    when,
    ended,
    start,
    run: async (script, more = {}) => ended(await start(script, more)),
    rerun: async (runId, changes = {}) => ended((await tenant.post(`/v1/workflows/${runId}/rerun`, changes)).runId),
    batch: async (body) => ended((await tenant.post("/v1/batches", body)).runId),
    async results(runId) {
      const text = await (await tenant.fetch(`/v1/batches/${runId}/results`)).text();
      return text
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    },
  };
}
