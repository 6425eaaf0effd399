import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { limits } from "../../src/limits/index.ts";
import {
  delegate,
  gate,
  hang,
  modelConfig,
  say,
  spawn,
  startCovey,
  startModel,
  until,
  use,
  YIELD,
} from "../support/index.ts";

const model = await startModel(() => say("unscripted"));
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

const clientOf = ({ key }, maxRetries = 0) => new OpenAI({ baseURL: `${covey.url}/v1`, apiKey: key, maxRetries });
const { completions } = clientOf(covey).chat;
const asking = (content, more = {}) => ({ model: "covey", messages: [{ role: "user", content }], ...more });
const textOf = async (pending) => (await pending).choices[0].message.content;
const pathsOf = ({ warnings = [] }) => warnings.map(({ path }) => path);
const RETRY = { headers: { "x-stainless-retry-count": "1" } };
const city = zodResponseFormat(z.object({ city: z.string(), people: z.number() }), "city");
const OSLO = { city: "Oslo", people: 7 };

test("settings reach each call of the agent's model, also after it has delegated, and no other", async () => {
  const yielded = gate();
  model.script = (call) =>
    call.who === "tuned" ? delegate(call, [spawn("WHO_helper")], ["FOUND"]) : yielded.opened.then(() => say("FOUND"));
  const sent = {
    temperature: 0,
    top_p: 0.5,
    max_tokens: 77,
    stop: ["END"],
    seed: 3,
    presence_penalty: 1,
    frequency_penalty: -1,
  };
  const messages = [{ role: "system", content: "Be brief." }, ...asking("WHO_tuned").messages];
  const headers = { "x-openclaw-model": "mock/other", "x-openclaw-session-key": "tuned" };
  const pending = completions.create({ model: "covey", messages, ...sent }, { headers });
  await until(async () => model.of("helper").length && !(await covey.get("/v1/sessions/tuned")).runId);
  yielded.open();

  expect(await pending).not.toHaveProperty("warnings");
  expect(model.of("tuned").length).toBeGreaterThan(1);
  for (const { body, system } of model.of("tuned")) {
    expect(body).toMatchObject({ ...sent, model: "other" });
    expect(system).toContain("Be brief.");
  }
  model.script = () => say("plain");
  await covey.ask("later", "tuned");
  for (const { body } of [model.of("helper")[0], model.calls.at(-1)]) expect(body).not.toHaveProperty("temperature");
});

test("an answer that reaches max_tokens says so, and is not sent back for repair", async () => {
  model.script = () => ({ ...say('{"city": "Os'), atLimit: true });
  const { choices } = await completions.create(asking("WHO_short", { max_tokens: 5, response_format: city }));

  expect(choices[0]).toMatchObject({ finish_reason: "length", message: { content: expect.stringContaining('"Os') } });
  expect(model.of("short")).toHaveLength(1);
});

test("the SDK parses an answer that fits its schema, after a delegation and a repair", async () => {
  const answers = ['{"city": "Oslo"}', `Here:\n\`\`\`json\n${JSON.stringify(OSLO)}\n\`\`\``];
  const yielded = gate();
  model.script = (call) => {
    if (call.who !== "typed") return yielded.opened.then(() => say("FOUND"));
    return model.of("typed").length === 1 ? use(spawn("WHO_finder"), YIELD) : say(answers.shift());
  };
  const pending = completions.parse(asking("WHO_typed", { response_format: city, user: "typed" }));
  await until(async () => model.of("finder").length && !(await covey.get("/v1/sessions/openai-user:typed")).runId);
  yielded.open();

  expect((await pending).choices[0].message.parsed).toEqual(OSLO);
  const { system, turns } = model.of("typed").at(-1);
  expect(system).toContain('"people"');
  expect(JSON.stringify(turns)).toMatch(/does not fit.*people/);
});

test("a streamed answer holds only the JSON that fits", async () => {
  const answers = ["I would rather chat.", JSON.stringify(OSLO)];
  model.script = () => say(answers.shift());
  const stream = completions.stream(asking("stream it", { response_format: { type: "json_object" } }));

  expect(JSON.parse(await stream.finalContent())).toEqual(OSLO);
});

test("an answer that never fits is an error, after a bounded number of repairs", async () => {
  model.script = () => say("no");

  await expect(completions.create(asking("WHO_stubborn", { response_format: city }))).rejects.toMatchObject({
    status: 502,
    type: "invalid_output",
  });
  expect(model.of("stubborn")).toHaveLength(limits.resultRepairs + 1);
});

test.each([
  [{ response_format: { type: "yaml" } }, "response_format"],
  [{ response_format: { type: "json_schema", json_schema: { schema: { type: "colour" } } } }, "response_format"],
])("a setting that cannot be used is refused by its name (%#)", async (fields, name) => {
  await expect(completions.create(asking("x", fields))).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining(name),
  });
});

test.each([
  { temperature: 3, top_p: "0.5", max_tokens: 1024.5, metadata: "abc", n: "1", tool_choice: "any" },
  { stop: Array(limits.stopSequences + 1).fill("x"), tool_choice: "required" },
  { stop: "x".repeat(limits.stopSequenceChars + 1), tool_choice: { type: "function", function: { name: "a" } } },
])("a setting with a wrong value is ignored with a warning, and the others hold (%#)", async (fields) => {
  model.script = () => say("fine");
  const answer = await completions.create(asking("x", { ...fields, seed: 3, presence_penalty: null }));

  expect(pathsOf(answer).sort()).toEqual(Object.keys(fields).sort());
  const { body } = model.calls.at(-1);
  expect(body.seed).toBe(3);
  for (const [name, value] of Object.entries(fields)) expect(body[name], name).not.toEqual(value);
});

test("what has no effect is named, in a whole answer and in a stream", async () => {
  model.script = () => say("fine");
  const message = { role: "user", content: "x", name: "Ann" };
  const request = { model: "covey", messages: [message, message], n: 2, logprobs: true, max_tokens: -1 };
  const chunks = await Array.fromAsync(await completions.create({ ...request, stream: true }));

  const expected = ["messages.*.name", "logprobs", "n", "max_tokens"];
  expect([pathsOf(await completions.create(request)), chunks.flatMap(pathsOf)]).toEqual([expected, expected]);
});

test("after the daily cap is spent the SDK gets one 429 with the time to wait, and commands still work", async () => {
  const tenant = await covey.tenant({ ...modelConfig(model), dailyBudget: { tokens: 1 } });
  const capped = clientOf(tenant, 2).chat.completions;
  model.script = () => say("fine");
  await tenant.ask("spend it");
  await until(async () => (await tenant.list("/v1/usage")).length);
  // A change of the config makes every cache read the tenant again.
  await tenant.configure({ ...modelConfig(model), dailyBudget: { tokens: 2 } });

  for (const stream of [false, true]) {
    const error = await capped.create(asking("WHO_capped", { stream })).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(OpenAI.RateLimitError);
    expect(error).toMatchObject({ type: "over_quota", message: expect.stringContaining("dailyBudget") });
    expect(Number(error.headers.get("retry-after"))).toSatisfy((seconds) => seconds > 0 && seconds <= 86_400);
  }
  expect(model.of("capped")).toEqual([]);
  expect(await textOf(capped.create(asking("/status")))).toContain("Session");
});

test("a cap that is reached in the middle of the work is a 429 too", async () => {
  const tenant = await covey.tenant(modelConfig(model));
  const lowered = gate();
  model.script = () =>
    (model.of("midway").length > 1 ? lowered.opened : Promise.resolve()).then(() => use(["agents_list", {}]));
  const pending = clientOf(tenant)
    .chat.completions.create(asking("WHO_midway"))
    .catch((thrown) => thrown);
  await until(async () => (await tenant.list("/v1/usage")).length);
  await tenant.configure({ ...modelConfig(model), dailyBudget: { tokens: 1 } });
  lowered.open();

  const error = await pending;
  expect([error.status, error.type, error.headers.has("retry-after")]).toEqual([429, "over_quota", true]);
});

test.each([
  ["a model call", () => hang()],
  ["a child", (call) => (call.who === "child" ? hang() : use(spawn("WHO_child"), YIELD))],
])("a finished answer does not wait for %s of another request under the same user", async (name, busy) => {
  const held = gate();
  model.script = (call) => (call.last === `first ${name}` ? held.opened.then(() => say("one")) : busy(call));
  const user = name.replaceAll(" ", "-");
  const first = completions.create(asking(`first ${name}`, { user }));
  await until(() => model.calls.at(-1)?.last === `first ${name}`);
  // The stream's head comes once the request is stored.
  const second = await completions.create(asking("second", { user, stream: true }));
  held.open();

  expect(await textOf(first)).toBe("one");
  await covey.say(`openai-user:${user}`, "/stop");
  await expect(Array.fromAsync(second)).rejects.toMatchObject({ type: "run_killed" });
});

test("a later request is answered while an earlier one's child works, and each gets its own answer", async () => {
  const held = gate();
  model.script = (call) => {
    if (call.who === "slow") return held.opened.then(() => say("FOUND"));
    if (JSON.stringify(call.turns).includes("FOUND")) return say("slow answer");
    return JSON.stringify(call.turns).includes("quick question") ? say("quick answer") : use(spawn("WHO_slow"), YIELD);
  };
  const first = completions.create(asking("WHO_asker", { user: "both" }));
  await until(async () => model.of("slow").length && !(await covey.get("/v1/sessions/openai-user:both")).runId);

  expect(await textOf(completions.create(asking("quick question", { user: "both" })))).toBe("quick answer");
  held.open();
  expect(await textOf(first)).toBe("slow answer");
});

test("a retry after a reset does not join the request that the reset stopped", async () => {
  model.script = () => hang();
  const request = asking("again", { user: "reset" });
  const leaving = new AbortController();
  const first = completions.create(request, { signal: leaving.signal }).catch(() => {});
  await until(() => model.calls.at(-1).last === "again");
  leaving.abort();
  await first;
  await covey.say("openai-user:reset", "/new");
  const held = gate();
  model.script = ({ last }) => (last === "other work" ? held.opened.then(() => say("other")) : say("fresh"));
  await covey.say("openai-user:reset", "other work");
  const retry = completions.create(request, RETRY);
  held.open();

  expect(await textOf(retry)).toBe("fresh");
});

test("a retry that names no session never continues a finished conversation, reset or not", async () => {
  model.script = (call) => say(call.turns.map(({ content }) => content).join(","));
  const messages = ["user", "assistant", "user"].map((role, index) => ({ role, content: `m${index}` }));
  const request = { model: "covey", messages };
  await completions.create(request);
  const { data, response } = await completions.create(request, RETRY).withResponse();
  await covey.say(response.headers.get("x-openclaw-session-key"), "/new");

  expect([await textOf(data), await textOf(completions.create(request, RETRY))]).toEqual(["m0,m1,m2", "m0,m1,m2"]);
});
