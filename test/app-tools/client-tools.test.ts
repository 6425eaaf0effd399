import OpenAI from "openai";
import { zodFunction } from "openai/helpers/zod";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { chatCompletionSchema } from "../../src/api/completions.ts";
import { limits } from "../../src/limits/index.ts";
import { delegate, fail, gate, modelConfig, say, spawn, startCovey, startModel, use } from "../support/index.ts";

const model = await startModel(() => say("unscripted"));
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

const { completions } = new OpenAI({ baseURL: `${covey.url}/v1`, apiKey: covey.key, maxRetries: 0 }).chat;
const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const toolNamed = (name, more = {}) => ({ type: "function", function: { name, parameters, ...more } });
const tools = [toolNamed("weather"), toolNamed("time")];
const user = (content) => ({ role: "user", content });
const ask = (messages, more = {}, options = {}) =>
  completions.create({ model: "covey", messages, tools, ...more }, options);
const resultsFor = ({ tool_calls }, content) =>
  tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content }));
const OSLO = ["weather", { city: "Oslo" }];

test.each([false, true])("the SDK's runTools makes parallel calls and gets the answer, stream %s", async (stream) => {
  model.script = (call) =>
    call.results.length > 0
      ? say(call.results.join(" and "))
      : { ...use(OSLO, ["weather", { city: "Rome" }]), pieces: ["Let me look."] };
  const weather = zodFunction({
    name: "weather",
    parameters: z.object({ city: z.string() }),
    function: ({ city }) => `sun in ${city}`,
  });
  const runner = completions.runTools({ model: "covey", messages: [user("Weather?")], tools: [weather], stream });
  expect(await runner.finalContent()).toBe("sun in Oslo and sun in Rome");
  const [first] = runner.allChatCompletions();
  expect(first.choices[0]).toMatchObject({ finish_reason: "tool_calls", message: { content: "Let me look." } });
  for (const { id } of first.choices[0].message.tool_calls) expect(id.length).toBeLessThanOrEqual(40);
  await covey.expectAtRest();
});

test("results go on in the session that made the calls, and other results for them start from the history", async () => {
  model.script = (call) =>
    call.results.length > 0 ? say(call.used.join()) : use(OSLO, ["write", { path: "a.md", content: "a" }]);
  const first = await ask([user("Go.")]);
  const { message } = chatCompletionSchema.parse(first).choices[0];
  expect(message).toMatchObject({ content: null, tool_calls: [{ function: { name: "weather" } }] });
  const replyTo = async (content) => (await ask([user("Go."), message, ...resultsFor(message, content)])).choices[0];
  expect((await replyTo("rain")).message.content).toBe("weather,write");
  expect(model.calls.at(-1).results[0]).toBe("rain");
  expect((await replyTo("")).message.content).toBe("weather");
  expect(model.calls.at(-1).results).toEqual(["(no text)"]);
});

test("a named session takes results alone, and is free for the next message if none come", async () => {
  model.script = (call) => (call.last.includes("Go.") ? use(OSLO) : say(call.results.join("|")));
  const more = { user: "named" };
  const { message } = (await ask([user("Go.")], more)).choices[0];
  expect((await ask(resultsFor(message, "fog"), more)).choices[0].message.content).toBe("fog");
  await ask([user("Go.")], more);
  expect((await ask([user("Never mind.")], more)).choices[0].message.content).toContain("fog|This call has no result");
});

test("the agent keeps the client's tools after it has delegated, and its children do not get them", async () => {
  model.script = (call) => {
    if (call.who === "child") return say("FOUND");
    return call.heard.includes("FOUND") ? use(OSLO) : delegate(call, [spawn("WHO_child")], ["FOUND"]);
  };
  expect((await ask([user("WHO_parent")])).choices[0].finish_reason).toBe("tool_calls");
  expect(model.of("child")[0].offered).not.toContain("weather");
});

test("a child that still works when the calls go out is waited for by the answer to their results", async () => {
  const finished = gate();
  model.script = (call) => {
    if (call.who === "slow") return finished.opened.then(() => say("FOUND"));
    if (call.results.length === 0) return use(spawn("WHO_slow"), OSLO);
    finished.open();
    return say(call.heard.includes("FOUND") ? "All done." : "Started.");
  };
  const { message } = (await ask([user("WHO_boss")])).choices[0];
  const second = await ask([user("WHO_boss"), message, ...resultsFor(message, "sun")]);
  expect(second.choices[0].message.content).toBe("All done.");
  await covey.expectAtRest();
});

test("tool_choice withholds, narrows or demands the client's tools", async () => {
  model.script = () => say("Words.");
  await ask([user("Go.")], { tool_choice: "none" });
  expect(model.calls.at(-1).offered).not.toContain("weather");
  await expect(ask([user("Go.")], { tool_choice: "required" })).rejects.toMatchObject({ type: "invalid_output" });
  expect(model.calls.at(-1).body.tool_choice).toBe("required");
  expect(model.calls.at(-1).offered).toEqual(expect.arrayContaining(["read", "weather", "time"]));

  // Some providers refuse to force a tool, and the model then has to be told.
  model.script = ({ body, last }) => {
    if (body.tool_choice === "required") return fail(400, "tool_choice is not supported");
    return last.includes("a call of time") ? use(["time", { city: "Oslo" }]) : say("Words.");
  };
  const forced = await ask([user("Go.")], { tool_choice: { type: "function", function: { name: "time" } } });
  expect(forced.choices[0].message).toMatchObject({ content: null, tool_calls: [{ function: { name: "time" } }] });
  expect(model.calls.at(-1).offered).toEqual(["time"]);
});

test("a strict tool's bad arguments go back to the model, and parallel_tool_calls false gives one call", async () => {
  model.script = (call) => (call.results.length > 0 ? use(OSLO, ["weather", { city: "Rome" }]) : use(["weather", {}]));
  const more = { tools: [toolNamed("weather", { strict: true })], parallel_tool_calls: false };
  const { tool_calls } = (await ask([user("Go.")], more)).choices[0].message;
  expect(tool_calls.map((call) => call.function.arguments)).toEqual(['{"city":"Oslo"}']);
  expect(model.calls.at(-1).last).toContain("Bad arguments for weather");
});

// Open WebUI streams, and sends some twenty tools of its own with every message. It sends a call back with its `index`,
// and an image from a tool as a further message of the user's.
test("a chat in the manner of Open WebUI works, with a tool that has a built-in one's name", async () => {
  const names = ["get_current_timestamp", "read", ...Array.from({ length: 25 }, (_, index) => `search_${index}`)];
  const more = { tools: names.map((name) => toolNamed(name, { description: "Does it. ".repeat(60) })), stream: true };
  model.script = (call) => (call.results.length > 0 ? say(call.results[0]) : use(["read", { city: "Oslo" }]));
  const deltas = async (messages) =>
    (await Array.fromAsync(await ask(messages, more))).map((it) => it.choices[0].delta);
  const tool_calls = (await deltas([user("Hi")])).flatMap((delta) => delta.tool_calls ?? []);
  expect(model.calls.at(-1).offered.filter((name) => names.includes(name))).toEqual(names);
  const reply = { role: "assistant", content: "", tool_calls };
  const answer = await deltas([user("Hi"), reply, ...resultsFor(reply, "a note"), user("Here is the image.")]);
  expect(answer.map(({ content }) => content).join("")).toBe("a note");
  expect(model.calls.at(-1).last).toContain("Here is the image.");
});

test("a file part is read, whether it is sent along or was uploaded", async () => {
  model.script = () => say("Read.");
  const { id } = await (await covey.fetch("/v1/files?name=a.txt", { method: "POST", body: "uploaded words" })).json();
  const file_data = `data:text/plain;base64,${btoa("inline words")}`;
  const files = [{ file_id: id }, { filename: "b.txt", file_data }].map((file) => ({ type: "file", file }));
  await ask([user(files)]);
  expect(model.calls.at(-1).last).toMatch(/uploaded words.*b\.txt.*inline words/s);
});

test.each([
  [{ tools: Array.from({ length: limits.clientTools + 1 }, (_, index) => toolNamed(`t${index}`)) }, "tools: Too big"],
  [{ tools: [toolNamed("a", { description: "x".repeat(limits.clientToolChars) })] }, "characters as JSON"],
  [{ tools: [toolNamed("a"), toolNamed("a")] }, "Two of them"],
  [{ tools: [{ type: "custom", custom: { name: "a" } }] }, '"function" is supported'],
  [{ tool_choice: { type: "function", function: { name: "other" } } }, "not among"],
  [{ tool_choice: { type: "allowed_tools", allowed_tools: { mode: "required", tools: [] } } }, "no tools"],
  [{ tool_choice: "any" }, "tool_choice"],
  [{ messages: [{ role: "tool", content: "x" }] }, "tool_call_id"],
  [{ messages: [user("Go."), { role: "tool", tool_call_id: "call_1", content: "x" }] }, "No tool call has the id"],
])("bad use of tools is refused, case %#", async (more, words) => {
  await expect(ask([user("Go.")], more)).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining(words),
  });
});
