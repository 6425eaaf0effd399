import { afterAll, expect, test } from "vitest";
import { unusedArguments } from "../../src/extensions/browser/unused.ts";
import { forgive } from "../../src/objects/session/tools/forgive.ts";
import { delegate, modelConfig, say, startCovey, startModel, use } from "../support/index.ts";
import { startEverything } from "./mcp-servers.ts";
import { callTool } from "./site.ts";

const server = await startEverything();
const model = await startModel(() => say("OK"));
const covey = await startCovey({
  config: modelConfig(model, {
    agents: { defaults: { subagents: { maxChildrenPerAgent: 20 } } },
    mcp: { servers: { every: { url: `${server.url}/mcp` } } },
    gateway: { tools: { allow: ["exec", "cron"] } },
    channels: { webhook: { url: `${server.url}/missing`, secret: "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw" } },
    tools: {
      sessions: { visibility: "agent" },
      web: { search: { provider: "searxng", searxng: { baseUrl: server.url } } },
    },
  }),
});
afterAll(() => Promise.all([covey.close(), model.close(), server.close()]));

const STRINGS = { type: "array", items: { type: "string" } };
const job = { schedule: { at: "2h" }, payload: { message: "Later" } };

test.each([
  ["60", { type: "number" }, 60],
  ["False", { type: "boolean" }, false],
  ['{"a":"1"}', { type: "object", properties: { a: { type: "integer" } } }, { a: 1 }],
  ['["a", 2]', STRINGS, ["a", "2"]],
  ["exec", STRINGS, ["exec"]],
  [7, { type: "string" }, "7"],
  ["High", { enum: ["low", "high"] }, "high"],
  ["2", { anyOf: [{ enum: ["any"] }, { type: "integer" }] }, 2],
  ["2", { $ref: "#/$defs/n", $defs: { n: { type: ["integer", "null"] } } }, 2],
])("%j has one reading under %j", (given, schema, meant) => {
  expect(forgive(given, schema)).toEqual(meant);
});

test.each([
  ["60", { type: ["string", "number"] }],
  ["60", {}],
  ["60", { anyOf: [{ type: "number" }, STRINGS] }],
  ["60s", { type: "number" }],
  ["1.5", { type: "integer" }],
  ["12345678901234567890", { type: "integer" }],
  ["yes", { type: "boolean" }],
  ["exec, write", STRINGS],
  [1.1, { type: "string" }],
  ["1", { $ref: "#" }],
  [{ a: "1" }, { type: "object", properties: null, anyOf: 3 }],
])("%j is left as it is under %j", (given, schema) => {
  expect(forgive(given, schema)).toEqual(given);
});

test("a model that writes every value as a string delegates, and its limits hold", async () => {
  const args = { task: "WHO_child", runTimeoutSeconds: "60", thread: "false", tools: '{"allow":"read"}' };
  model.script = (call) =>
    call.who === "parent" ? delegate(call, [["sessions_spawn", args]], ["FOUND"]) : say("FOUND");

  expect(await covey.ask("WHO_parent")).toBe("DONE");
  expect(model.of("child")[0].offered).toEqual(["read"]);
});

test("arguments are forgiven under another name, inside a job, and for an MCP server", async () => {
  expect(await covey.invoke("exec", { command: "echo $timeout", timeout: "5", env: { timeout: 1 } })).toEqual({
    status: "completed",
    exitCode: 0,
    stdout: "1\n",
    stderr: "",
  });
  const repeated = JSON.stringify({ ...job, enabled: "false", schedule: { everyMs: "3600000" } });
  expect(await covey.invoke("cron", { action: "add", job: repeated })).toMatchObject({
    enabled: false,
    schedule: { everyMs: 3_600_000 },
  });
  expect((await callTool(covey, "every__get-sum", { a: "2", b: "3" })).text).toContain("is 5");
});

test.each([
  ["sessions_spawn", { task: "x", runTimeoutSeconds: "1 min" }, 'runTimeoutSeconds: expected number, received "1 min"'],
  ["sessions_spawn", { prompt: "x" }, "task: it is required. It has no `prompt`."],
  ["sessions_yield", { until: "some" }, 'until: expected "any" or "all" or a number'],
  ["sessions_spawn", { task: "x", budgets: { tokens: 5 } }, "`budgets` is not a parameter. Write `budget`."],
  ["sessions_spawn", { task: "x", tool: { deny: ["exec"] } }, "Write `tools`."],
  ["sessions_spawn", { task: "x", sandboxed: true }, "Write `sandbox`."],
  ["sessions_spawn", { task: "x", budget: { usd: 1, token: 5 } }, "Write `budget.tokens`."],
  ["sessions_spawn", { task: "x", tools: { only: ["read"] } }, "`tools` takes allow, deny."],
  ["cron", { action: "add", job: { ...job, payload: { message: "x", budgets: {} } } }, "Write `job.payload.budget`."],
])("%s with %j is refused: %s", async (tool, args, error) => {
  expect(await covey.invoke(tool, args)).toEqual({ status: "error", error: expect.stringContaining(error) });
});

test.each([
  ["message", { channel: "webhook", to: "a", message: "x", silent: true }, "`silent` is not supported by message"],
  ["sessions_spawn", { task: "x", worktree: true }, "`worktree` is not supported"],
  ["sessions_spawn", { task: "x", lable: "a", other: null }, "Did you mean `label`?"],
  ["sessions_spawn", { task: "x", streamTo: "parent" }, "`streamTo` was ignored"],
  ["subagents", { message: "x" }, "`message` was ignored"],
  ["sessions_list", { limit: 5000 }, "`limit` was lowered"],
  ["exec", { command: "true", background: true }, "`background` is not supported"],
  ["cron", { action: "list", text: "x" }, "`text` was ignored"],
  ["cron", { action: "add", job: { ...job, wakeMode: "now" } }, "`wakeMode` was ignored"],
  ["web_search", { query: "x", country: "DE" }, "`country` was ignored"],
  ["every__echo", { message: "x", loud: true }, "`loud` is not supported by every__echo"],
])("%s with %j warns: %s", async (tool, args, warning) => {
  const { result } = await covey.post("/tools/invoke", { tool, args });

  expect(result.details.warnings).toEqual([expect.stringContaining(warning)]);
  expect(result.content.at(-1).text).toContain(warning);
  // The server here is no search engine.
  expect(result.isError ?? false).toBe(tool === "web_search");
});

test("an action beside the arguments of a tool that has none is reported", async () => {
  const { result } = await covey.post("/tools/invoke", { tool: "agents_list", action: "json" });
  expect(result.details.warnings).toEqual(["`action` was ignored: agents_list has none."]);
});

test("a call that waits for its result still tells the model what was ignored", async () => {
  model.script = (call) => {
    if (call.who !== "sender") return say("PONG");
    const send = { sessionKey: "agent:main:peer", message: "ping", priority: "high" };
    return call.used.length ? say(call.results[0]) : use(["sessions_send", send]);
  };
  await covey.ask("hello", "agent:main:peer");

  expect(JSON.parse(await covey.ask("WHO_sender"))).toMatchObject({
    reply: "PONG",
    warnings: [expect.stringContaining("`priority` is not supported")],
  });
});

test("the browser reports a parameter of another action or kind", () => {
  expect(unusedArguments({ action: "act", request: { kind: "type", ref: "e1", text: "a" }, fullPage: false })).toEqual(
    [],
  );
  expect(unusedArguments({ action: "act", kind: "press", key: "a", ref: "e1" })).toEqual([
    "`ref` was ignored: press does not use it.",
  ]);
});
