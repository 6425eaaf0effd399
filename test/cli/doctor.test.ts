import { afterAll, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { fail, say, spawnCovey, startModel, use } from "../support/index.ts";

const ECHO = use(["echo", { word: "quail" }]);
// biome-ignore format: a table
const CASES = {
  good: [ECHO, true, "for $0.002000", undefined],
  unpriced: [ECHO, true, "It called the tool.", "set its cost"],
  talker: [say("echo(quail) \u001b[31m"), false, "without calling the tool: echo(quail)", "--jinja"],
  confused: [use(["echo", { text: "quail" }]), false, 'wrong call: echo {"text"', "chat template"],
  endless: [{ ...say("Hm"), atLimit: true }, false, "output limit", "thinkingDefault"],
  locked: [fail(401, "Wrong key: key-of-the-provider"), false, "HTTP 401: Wrong key: [redacted]", "models.providers.mock.apiKey"],
  abroad: [fail(403, "Country, region, or territory not supported"), false, "HTTP 403", "does not serve the region"],
  gone: [fail(404, "No such model"), false, "No such model", "model's id"],
  broke: [fail(402, "Pay first"), false, "Pay first", "Add credit"],
  busy: [fail(429, "Slow down"), false, "Slow down", "rate limit"],
  strict: [fail(422, "Extra inputs are not permitted: stream_options"), false, "HTTP 422", "supportsUsageInStreaming"],
  toolless: [fail(500, "tools param requires --jinja flag"), false, "--jinja", "calls tools"],
};

const model = await startModel((call) => CASES[call.body.model][0]);
const models = Object.keys(CASES).map((id) => ({ id, cost: id === "good" ? { input: 1, output: 10 } : undefined }));
const mock = { baseUrl: model.url, apiKey: "key-of-the-provider", models };
const own = { id: "own", auth: { profiles: { mine: { provider: "mock", apiKey: "${UNSET_KEY}" } } } };
const agents = {
  defaults: { model: { primary: "mock/good" }, subagents: { model: "mock/good" } },
  list: [{ id: "main", model: { primary: "good", fallbacks: ["nobody/m"] } }, { id: "twin" }, own],
};
const covey = await spawnCovey({ config: { models: { providers: { mock } }, agents } });
afterAll(() => Promise.all([covey.close(), model.close()]));

test("doctor calls no model without --live", async () => {
  expect((await covey.cli(["doctor"])).code).toBe(0);
  expect(model.calls).toEqual([]);
});

test("doctor --live calls each configured model once, and says what worked or what to change", async () => {
  const { code, stdout } = await covey.cli(["doctor", "--live", "--json"]);
  const row = (ref, agentId, ok, summary, advice) => ({
    model: ref,
    agentId,
    ok,
    summary: expect.stringContaining(summary),
    ...(advice && { advice: expect.stringContaining(advice) }),
  });
  const [good, ...others] = Object.entries(CASES).map(([id, [, ...rest]]) => row(`mock/${id}`, "main", ...rest));
  expect(JSON.parse(stdout).models).toEqual([
    good,
    row("nobody/m", "main", false, "no such model", "models.providers"),
    row("mock/good", "own", false, "UNSET_KEY is not set", "environment"),
    ...others,
  ]);
  expect(code).toBe(1);
  expect(model.calls.map(({ body }) => [body.model, body.max_tokens])).toEqual(
    Object.keys(CASES).map((id) => [id, limits.liveCheckTokens]),
  );
  expect(await covey.list("/v1/usage")).toContainEqual(expect.objectContaining({ model: "mock/good", usd: 0.002 }));
});

test("its text names each model, and carries none of a model's control codes", async () => {
  const { stdout } = await covey.cli(["doctor", "--live"]);
  expect(stdout).toMatch(/^ok +mock\/good \(main\)\n +It called the tool/m);
  expect(stdout).toMatch(/^failed +mock\/gone \(main\)\n +HTTP 404: No such model\n +Check the model's id/m);
  expect(stdout).not.toContain("\u001b");
});

test("it exits with 0 when every model works, and calls none once the daily budget is spent", async () => {
  const working = {
    models: { providers: { mock: { ...mock, models: [models[0]] } } },
    agents: { defaults: agents.defaults },
  };
  await covey.configure(working);
  expect((await covey.cli(["doctor", "--live"])).code).toBe(0);
  await covey.configure({ ...working, dailyBudget: { tokens: 1 } });
  const before = model.calls.length;
  expect(await covey.cli(["doctor", "--live"])).toMatchObject({ code: 1, stdout: expect.stringContaining("is spent") });
  expect(model.calls).toHaveLength(before);
});
