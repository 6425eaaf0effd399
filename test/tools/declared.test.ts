import { afterAll, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { delegate, modelConfig, say, spawn, startCovey, startModel, use } from "../support/index.ts";
import { startEverything } from "./mcp-servers.ts";

const server = await startEverything();
const model = await startModel(() => say("OK"));
// The browser is declared where there is one. No test here opens it.
const covey = await startCovey({ config: modelConfig(model), env: { COVEY_BROWSER_URL: `${server.url}/missing` } });
afterAll(() => Promise.all([covey.close(), model.close(), server.close()]));

const every = { url: `${server.url}/mcp` };
const bytesOf = (call) => Buffer.byteLength(JSON.stringify(call.body.tools));
const declared = (call, name) => call.body.tools.find((tool) => tool.function.name === name)?.function;
const withServers = (servers, more = {}) => covey.tenant(modelConfig(model, { mcp: { servers }, ...more }));

/** Makes one tool call in each step, and gives every request that the model got. */
async function run(tenant, steps, sessionKey = undefined) {
  const from = model.calls.length;
  const left = [...steps];
  model.script = () => (left.length ? use(left.shift()) : say("OK"));
  await tenant.ask("go", sessionKey);
  return model.calls.slice(from);
}

test("with no config every tool is declared, in under 6,300 bytes and alike in every call", async () => {
  model.script = (call) => (call.who === "parent" ? delegate(call, [spawn("WHO_child")], ["FOUND"]) : say("FOUND"));
  await covey.ask("WHO_parent");

  const calls = model.of("parent");
  const available = (await covey.say("main", "/tools")).reply.split("\n")[0].match(/(?<=`)\w+(?=`)/g);
  expect(available).toEqual(expect.arrayContaining(["browser", "cron"]));
  // These are declared once there is something to search.
  const usual = available.filter((name) => !/^memory_|^sessions_search$/.test(name));
  expect(calls[0].offered.toSorted()).toEqual([...usual, "tool_help"].sort());
  expect(bytesOf(calls[0]), "Give a new tool a `brief`").toBeLessThan(6300);
  expect(bytesOf(model.of("child")[0])).toBeLessThan(6300);
  for (const call of calls) expect(call.body.tools).toEqual(calls[0].body.tools);
  for (const name of ["sessions_spawn", "sessions_yield", "subagents"])
    expect(declared(calls[0], name).description).not.toContain("tool_help");
});

test("a tool in brief takes all of its parameters unasked, and a bad call points to its description", async () => {
  const job = { name: "tea", schedule: { at: "2h" }, payload: { text: "Tea" } };
  const calls = await run(await covey.tenant(modelConfig(model)), [
    ["cron", { action: "add", job }],
    ["cron", {}],
  ]);

  expect(declared(calls[0], "cron").parameters).toMatchObject({ required: ["action"], additionalProperties: true });
  expect(JSON.parse(calls[2].results[0])).toMatchObject({ status: "ok", name: "tea" });
  expect(calls[2].results[1]).toContain("call tool_help");
  expect(calls[2].body.tools).toEqual(calls[0].body.tools);
});

test("a tool that was asked about is declared in full, through a restart, until the conversation is reset", async () => {
  const hasRef = (call) => "ref" in declared(call, "browser").parameters.properties;
  const calls = await run(covey, [["tool_help", { names: ["browser"] }]], "asking");
  expect(calls.map(hasRef)).toEqual([false, true]);

  await covey.restart();
  expect((await run(covey, [], "asking"))[0].body.tools).toEqual(calls[1].body.tools);
  await covey.say("asking", "/new");
  expect((await run(covey, [], "asking")).map(hasRef)).toEqual([false]);
});

test("a few tools are all declared in full, with no tool_help", async () => {
  const tenant = await withServers({ every }, { tools: { allow: ["cron", "every__echo"] } });
  const [call] = await run(tenant, []);

  expect(call.offered.toSorted()).toEqual(["cron", "every__echo"]);
  expect(declared(call, "cron").parameters.properties).toHaveProperty("job");
});

test("a big server is only named; its tools can be called at once, searched, and declared", async () => {
  const calls = await run(await withServers({ every, many: { url: `${server.url}/modern` } }), [
    ["tool_call", { name: "every__get-sum", arguments: { a: 2, b: 3 } }],
    ["tool_call", { name: "every__echo", arguments: '{"message":"as text"}' }],
    ["many__n7", {}],
    ["tool_call", {}],
    ["tool_help", { names: ["sum"] }],
    ["tool_help", { name: "every__get-sum" }],
  ]);

  expect(declared(calls[0], "tool_call").description).toMatch(/every__\* \(\d+ tools\), many__\* \(256 tools\)/);
  expect(calls.at(-1).results.slice(0, 5)).toEqual([
    expect.stringContaining("is 5"),
    "Echo: as text",
    "7",
    expect.stringContaining("tool_call takes JSON like"),
    expect.stringContaining("every__get-sum: "),
  ]);
  expect(calls.at(-2).body.tools).toEqual(calls[0].body.tools);
  expect(declared(calls.at(-1), "every__get-sum").parameters.required).toEqual(["a", "b"]);
});

test("however many tools there are, and with read_more, the schemas keep to their limit", async () => {
  const small = { ...every, toolFilter: { include: ["echo"] } };
  const servers = Object.fromEntries(Array.from({ length: 8 }, (_, index) => [`s${index}`, index ? every : small]));
  const search = { provider: "searxng", searxng: { baseUrl: server.url } };
  const calls = await run(await withServers(servers, { tools: { web: { search } } }), [
    ["exec", { command: "seq 1 9000" }],
  ]);

  expect(calls[1].offered).toEqual(expect.arrayContaining(["read_more", "sessions_spawn", "web_search", "tool_call"]));
  expect(bytesOf(calls[1])).toBeLessThanOrEqual(limits.toolSchemaBytes);
});

test("a small server is declared in full, and a chat and a search leave every tool declared", async () => {
  const [small] = await run(await withServers({ every: { ...every, toolFilter: { include: ["echo"] } } }), []);
  expect(declared(small, "every__echo").description).not.toContain("tool_help");

  const channels = { webhook: { url: server.url, secret: `whsec_${"A".repeat(44)}` } };
  const tools = { web: { search: { provider: "searxng", searxng: { baseUrl: server.url } } } };
  const [call] = await run(await withServers({}, { channels, tools }), []);
  expect(call.offered).toEqual(expect.arrayContaining(["message", "web_search", "cron", "browser"]));
  expect(call.offered).not.toContain("tool_call");
});

test("only the latest tools that were asked about stay declared", async () => {
  const names = Array.from({ length: limits.describedTools }, (_, index) => `many__n${index}`);
  const calls = await run(await withServers({ many: { url: `${server.url}/modern` } }), [
    ["tool_help", { names }],
    ["tool_help", { names: ["many__n200"] }],
  ]);

  expect(calls[2].offered.filter((name) => name.includes("__"))).toEqual([...names.slice(1), "many__n200"]);
});

test("tool_call and tool_help are held to the policy", async () => {
  const calls = await run(await withServers({ every }, { tools: { deny: ["every__echo"] } }), [
    ["tool_call", { name: "every__echo", arguments: { message: "x" } }],
    ["tool_help", { names: ["every__echo"] }],
  ]);

  expect(calls[2].results).toEqual([expect.stringContaining("forbidden"), expect.stringContaining("No tool of yours")]);
  expect(JSON.stringify(calls[2].body.tools)).not.toContain("every__echo");
});
