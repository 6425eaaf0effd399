import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import { afterAll, describe, expect, test, vi } from "vitest";
import { BUILT_IN } from "../../src/models/built-in.ts";
import { resolveModel } from "../../src/models/catalog.ts";
import { loadPriceList } from "../../src/models/price-list.ts";
import { usageOf } from "../../src/models/usage.ts";
import { say, startCovey, startModel, until } from "../support/index.ts";
import { tenantWith } from "./support/calls.ts";

const withProviders = (providers) => tenantWith({ models: { providers } });
async function resolve(ref, providers = {}) {
  await loadPriceList(tenantWith({}, { secrets: { OPENAI_API_KEY: "key" } }));
  return resolveModel(withProviders(providers), ref);
}

test("the list is loaded only for a tenant with a hosted model, and nothing is fetched", async ({ onTestFinished }) => {
  const fetch = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("No request is expected."));
  onTestFinished(() => fetch.mockRestore());
  vi.resetModules();
  const list = await import("../../src/models/price-list.ts");
  const lookUp = () => list.lookUpModel("gpt-4o", ["https://api.openai.com/v1"]).contextWindow;
  await list.loadPriceList(withProviders({ local: { baseUrl: "http://127.0.0.1:8080/v1" }, ollama: {} }));
  expect(lookUp()).toBeUndefined();
  await list.loadPriceList(withProviders({ mine: { baseUrl: "https://api.openai.com/v1" } }));
  expect(lookUp()).toBe(128_000);
  expect(fetch).not.toHaveBeenCalled();
});

test.each(["anthropic", "openai", "google"])("the default model of %s is current, priced and sized", async (name) => {
  const { defaultModel, contextWindow } = BUILT_IN.get(name);
  const model = await resolve(`${name}/${defaultModel}`);
  expect(model.cost.output).toBeGreaterThan(0);
  expect(model.contextWindow).toBeGreaterThanOrEqual(contextWindow);
  expect(calcPrice({}, defaultModel, { providerId: name }).model.deprecated).toBeFalsy();
});

test("a call to any model of a built-in provider costs what the list's own calculator says", async () => {
  let compared = 0;
  for (const provider of (await waitForUpdate()).filter(({ id }) => BUILT_IN.has(id))) {
    for (const { id } of provider.models) {
      const model = await resolve(`${provider.id}/${id}`);
      if (!model.cost) continue;
      const edges = model.cost.tiers?.flatMap(({ aboveTokens }) => [aboveTokens, aboveTokens + 1]) ?? [];
      for (const total of [...edges, 300_000]) {
        const reported = { inputTokens: { total, cacheRead: 1000, cacheWrite: 500 }, outputTokens: { total: 700 } };
        const used = { input_tokens: total, cache_read_tokens: 1000, cache_write_tokens: 500, output_tokens: 700 };
        const expected = calcPrice(used, id, { providerId: provider.id }).total_price;
        expect(usageOf({ model }, [], reported).usd, `${model.ref} at ${total}`).toBeCloseTo(expected, 9);
        compared++;
      }
    }
  }
  expect(compared).toBeGreaterThan(500);
});

test("the config wins over the list, key by key", async () => {
  const models = [
    { id: "gpt-4o", cost: { input: 0, output: 0 } },
    { id: "gpt-4o-mini", contextWindow: 999 },
  ];
  expect(await resolve("openai/gpt-4o", { openai: { models } })).toMatchObject({ cost: { input: 0, output: 0 } });
  expect(await resolve("openai/gpt-4o-mini", { openai: { models } })).toMatchObject({
    contextWindow: 999,
    cost: { input: 0.15 },
  });
});

test("a provider of one's own is known by its address, and never by a model's id alone", async () => {
  const at = (baseUrl, id) => resolve(`mine/${id}`, { mine: { baseUrl } });
  expect((await at("https://api.mistral.ai/v1", "mistral-large-latest")).cost.input).toBeGreaterThan(0);
  expect((await at("http://127.0.0.1:8080/v1", "gpt-4o")).cost).toBeUndefined();
  expect((await at("https://api.perplexity.ai", "sonar")).cost).toBeUndefined();
  expect((await resolve("ollama/gpt-4o")).cost).toBeUndefined();
});

describe("with no cost in the config", async () => {
  const model = await startModel(() => say("OK"));
  const openrouter = { baseUrl: model.url, apiKey: "mock-model-key" };
  const config = { models: { providers: { openrouter } }, agents: { defaults: { model: "openrouter/openai/gpt-4o" } } };
  const covey = await startCovey({ config });
  afterAll(() => Promise.all([covey.close(), model.close()]));

  async function runWith(task, usd) {
    const { runId } = await covey.post("/v1/tasks", { task, budget: { usd } });
    return until(async () => {
      const record = await covey.get(`/v1/tasks/${runId}`);
      return record.outcome && record;
    });
  }

  test("a dollar budget holds from the first request, and usage has dollars", async () => {
    expect(await runWith("WHO_poor", 0.0001)).toMatchObject({ lastError: expect.stringContaining("is spent") });
    expect(model.of("poor")).toEqual([]);
    expect(await runWith("WHO_rich", 1)).toMatchObject({ outcome: "success" });
    const row = await until(async () => (await covey.list("/v1/usage"))[0]);
    expect(row.usd).toBeCloseTo((row.input * 2.5 + row.output * 10) / 1e6, 9);
  });
});
