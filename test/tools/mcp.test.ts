import { afterAll, beforeEach, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { toolName } from "../../src/extensions/mcp/names.ts";
import { toToolResult } from "../../src/extensions/mcp/result.ts";
import { count, delegate, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";
import { startEverything } from "./mcp-servers.ts";
import { callTool } from "./site.ts";

const server = await startEverything();
const model = await startModel(() => say("OK"));
const every = { url: `${server.url}/mcp`, headers: { Authorization: "Bearer mcp-token-123" } };
const config = (servers, more = {}) => modelConfig(model, { mcp: { servers }, ...more });
const covey = await startCovey({ config: config({ every }) });
afterAll(() => Promise.all([covey.close(), model.close(), server.close()]));
beforeEach(() => {
  server.sessions.clear();
  for (const signals of Object.values(server.calls)) signals.length = 0;
});

test("a child calls server-everything under the sub-agents' policy, and its connection closes with its run", async () => {
  // So few tools are all declared.
  const servers = { every: { ...every, toolFilter: { include: ["echo", "get-sum"] } } };
  const tenant = await covey.tenant(config(servers, { tools: { subagents: { tools: { deny: ["every__echo"] } } } }));
  model.script = (call) => {
    if (call.who === "parent") return delegate(call, [spawn("WHO_child")], ["is 5"]);
    const calls = use(["every__echo", { message: "x" }], ["every__get-sum", { a: 2, b: 3, extra: null }]);
    return call.used.length ? say(call.last) : calls;
  };
  expect(await tenant.ask("WHO_parent")).toBe("DONE");
  expect(model.of("parent")[0].offered).toContain("every__echo");
  expect(model.of("child")[0].offered).not.toContain("every__echo");
  expect(model.of("child")[1].results[0]).toMatch(/forbidden/);
  expect(server.requestsTo("/mcp").every((it) => it.headers.authorization === "Bearer mcp-token-123")).toBe(true);
  expect(server.sessions.size).toBe(1);
  await tenant.expectAtRest();
});

test("images, structured results and the server's own errors reach the caller", async () => {
  expect((await callTool(covey, "every__get-tiny-image", {})).content.map((part) => part.type)).toContain("image");
  expect((await callTool(covey, "every__get-structured-content", { location: "Chicago" })).details).toHaveProperty(
    "humidity",
  );
  expect((await callTool(covey, "every__get-sum", { a: "two" })).text).toMatch(/validation/i);
});

test("the model sees structured content once, whether or not the text repeats it", async () => {
  const calls = use(["every__query", {}], ["every__get-structured-content", { location: "Chicago" }]);
  model.script = (call) => (call.used.length ? say("OK") : calls);
  await covey.ask("WHO_reader", "reader");
  const [summed, repeated] = model.of("reader")[1].results;
  expect(summed).toMatch(/^1 row\s+{"rows":\[{"city":"Oslo"}]}$/);
  expect(count(repeated, "humidity")).toBe(1);
});

test.each([
  [{ a: 1, b: "é" }, ['{"b": "\\u00e9", "a": 1.0}'], false],
  [{ a: 1 }, ['Found: {"a":1}'], false],
  [{ result: "Oslo" }, ["Oslo"], false],
  [{ result: [{ a: 1 }, "b"] }, ['{"a": 1}', "b"], false],
  [{ result: [1, 2] }, ["1"], true],
  [{ result: "Oslo", more: 1 }, ["Oslo"], true],
  [{ a: 1, b: 2 }, ['{"a":1}'], true],
  [1, ["10 rows"], true],
  [{ a: 1 }, [], true],
])("the structured content %j beside the texts %j is added: %s", (structuredContent, texts, isAdded) => {
  const { parts } = toToolResult({ content: texts.map((text) => ({ type: "text", text })), structuredContent });
  expect(parts.map((part) => part.text)).toEqual(isAdded ? [...texts, JSON.stringify(structuredContent)] : texts);
});

test("every request to a server has Covey's name and version, unless its headers have another", async () => {
  const url = `${server.url}/sse`;
  const tenant = await covey.tenant(
    config({ every, old: { url }, own: { url: `${server.url}/modern?own`, headers: { "User-Agent": "Mine/1" } } }),
  );
  await callTool(tenant, "old__echo", { message: "hi" });
  const agents = (requests) => [...new Set(requests.map((it) => it.headers["user-agent"]))];
  for (const path of ["/mcp", "/sse", "/message"])
    expect(agents(server.requestsTo(path))).toEqual([`Covey/${manifest.version}`]);
  expect(agents(server.requestsTo("/modern").filter((it) => it.url.search))).toEqual(["Mine/1"]);
});

test("an image is labelled by its bytes, and one that is none is only named", () => {
  const shown = (hex) =>
    toToolResult({
      content: [{ type: "image", mimeType: "image/png", data: Buffer.from(hex, "hex").toString("base64") }],
    }).parts;
  expect(shown("ffd8ffe00010")).toMatchObject([{ type: "image", mediaType: "image/jpeg" }]);
  expect(shown("3c68746d6c3e")).toEqual([{ type: "text", text: expect.stringContaining("cannot be shown") }]);
});

test("a server that has forgotten the connection is connected to again", async () => {
  expect((await callTool(covey, "every__echo", { message: "" })).text).toBe("Echo: ");
  server.sessions.clear();
  expect((await callTool(covey, "every__echo", { message: "again" })).text).toBe("Echo: again");
});

test("a dead server costs its own tools and not the turn, beside a filtered one that speaks SSE", async () => {
  const tenant = await covey.tenant(
    config({
      silent: { url: `${server.url}/silent`, connectionTimeoutMs: 300 },
      missing: { url: `${server.url}/missing` },
      old: { url: `${server.url}/sse`, toolFilter: { include: ["echo", "get-s*"], exclude: ["get-str*"] } },
    }),
  );
  model.script = (call) => (call.used.length ? say(call.last) : use(["old__echo", { message: "hi" }]));
  expect(await tenant.ask("go")).toBe("Echo: hi");
  expect(
    model.calls
      .at(-1)
      .offered.filter((name) => name.includes("__"))
      .sort(),
  ).toEqual(["old__echo", "old__get-sum"]);
  expect(covey.logs.filter((line) => line.includes("mcp.unreachable"))).toHaveLength(2);
});

test("a server of the newest revision works, within the limits on its tools and its answers", async () => {
  const tenant = await covey.tenant(config({ new: { url: `${server.url}/modern` } }));
  expect((await callTool(tenant, "new__n253", {})).text).toBe("253");
  expect((await callTool(tenant, "new__n254", {})).status).toBe(404);
  expect((await callTool(tenant, "new__huge", {})).text).toMatch(/over 16777216 bytes/);
});

test("a result in many parts has one limit", async () => {
  const tenant = await covey.tenant(
    config({ new: { url: `${server.url}/modern`, toolFilter: { include: ["parts"] } } }),
  );
  model.script = (call) => (call.used.length > 0 ? say("OK") : use(["new__parts", {}]));
  await tenant.ask("go");
  const sent = JSON.stringify(model.calls.at(-1).body);
  expect(sent).toContain("of 800099 characters");
  expect(sent.length).toBeLessThan(100_000);
});

test.each(["ends", "drops", "floods"])("a call whose stream %s before the answer fails at once", async (name) => {
  const tenant = await covey.tenant(config({ broken: { url: `${server.url}/broken`, requestTimeoutMs: 600_000 } }));
  expect((await callTool(tenant, `broken__${name}`, {})).text).toMatch(
    /cut off before the answer.*may have taken effect/,
  );
});

test("a call that gets no answer ends at its timeout, and a stop cancels one", async () => {
  const tenant = await covey.tenant(config({ every: { ...every, requestTimeoutMs: 500 } }));
  expect((await callTool(tenant, "every__charge", {})).text).toMatch(/timed out.*may have taken effect/);
  model.script = () => use(["every__peek", {}]);
  const { runId } = await covey.post("/v1/tasks", { task: "go" });
  const signal = await until(() => server.calls.peek[0]);
  await covey.post(`/v1/tasks/${runId}/cancel`, {});
  await until(() => signal.aborted, 10_000);
});

test("after a crash in the middle of a call, only a tool that is marked as safe is called again", async () => {
  model.script = (call) => (call.used.length ? say(call.results[0]) : use([`every__${call.who}`, {}]));
  await Promise.all(["charge", "peek"].map((name) => covey.say(name, `WHO_${name}`)));
  await until(() => server.calls.charge.length && server.calls.peek.length);
  await covey.restart();
  const answer = (name) => until(async () => (await covey.messages(name)).find((it) => it.role === "assistant")?.text);
  expect(await answer("charge")).toMatch(/may or may not have taken effect/);
  expect(await answer("peek")).toBe("ANSWERED");
  expect([server.calls.charge.length, server.calls.peek.length]).toEqual([1, 2]);
});

test("a tool's name suits every provider, and differs from the names before it", () => {
  expect(toolName("1st server", "files.read", new Set())).toBe("mcp-1st-server__files-read");
  const long = toolName("s", "x".repeat(100), new Set());
  expect(long).toHaveLength(64);
  expect(toolName("s", "x".repeat(101), new Set([long]))).toBe(`${long.slice(0, 62)}-2`);
});
