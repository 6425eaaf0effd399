import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeEach, expect, test } from "vitest";
import { assemble } from "../../src/assemble.ts";
import { loadConfig } from "../../src/cli/config.ts";
import { defaultExtensions } from "../../src/extensions/defaults.ts";
import { httpToolLimits } from "../../src/extensions/http-tools/limits.ts";
import { delegate, gate, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";
import { startEverything } from "../tools/mcp-servers.ts";
import { startSite } from "../tools/site.ts";

const SECRET = `whsec_${btoa("a key of thirty-two bytes, shared")}`;
const secrets = { CALLBACK_SECRET: SECRET };

/** The calls whose signature the reference library has verified, and how the app answers the next ones. */
let calls = [];
let answer: (call) => unknown;
const app = await startSite({
  async "/tools"(request, response) {
    const call = { ...new Webhook(SECRET).verify(await text(request), request.headers), headers: request.headers };
    calls.push(call);
    const [status, body] = await answer(call);
    if (status) response.writeHead(status).end(body);
    else response.destroy();
  },
});
const mcp = await startEverything();
const model = await startModel(() => say("OK"));
const tool = { url: `${app.url}/tools`, description: "Does it." };
const parameters = {
  type: "object",
  properties: { number: { type: "string", minLength: 2 }, note: { type: "string" } },
  required: ["number"],
};
const http = {
  find_order: { ...tool, parameters, repeatable: true, headers: { "X-Shop": "north-shop" } },
  refund: tool,
  set_note: { ...tool, parameters: { properties: { note: { type: ["string", "null"] } } } },
  hurry: { ...tool, deadlineSeconds: 1, timeoutSeconds: 1 },
};
const config = (more = {}) => modelConfig(model, { tools: { http }, ...more });
const covey = await startCovey({ config: config(), secrets });
afterAll(() => Promise.all([covey.close(), model.close(), app.close(), mcp.close()]));
beforeEach(() => {
  calls = [];
});

/** The model makes these calls, and then repeats the last result. */
function script(...uses) {
  model.script = (call) => (call.results.length > 0 ? say(call.last) : use(...uses));
}
const taskOf = (runId, holds, tenant = covey) =>
  until(async () => {
    const task = await tenant.get(`/v1/tasks/${runId}`);
    return holds(task) && task;
  });
const hasEnded = (task) => task.state === "ended";
const post = (callId, body, tenant = covey) => tenant.post(`/v1/tool-calls/${callId}`, body);

test("a sub-agent's call is signed, says whose work it is, and its answer reaches the model as it was sent", async () => {
  const tenant = await covey.tenant(config({ agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } }), { secrets });
  answer = () => [200, '{"id": 12345678901234567890}'];
  model.script = (call) => {
    if (call.who === "parent") return delegate(call, [spawn("WHO_child")], ["567890}"]);
    return call.results.length > 0 ? say(call.last) : use(["find_order", { number: 17, note: null }]);
  };
  const { runId } = await tenant.post("/v1/tasks", { task: "WHO_parent", metadata: { ticket: 4 } });
  expect((await taskOf(runId, hasEnded, tenant)).outcome).toBe("success");
  const child = (await tenant.list("/v1/tasks")).find((task) => task.runId !== runId);
  expect(calls).toEqual([
    {
      callId: calls[0].headers["webhook-id"],
      tool: "find_order",
      args: { number: "17" },
      sessionKey: child.sessionKey,
      runId: child.runId,
      metadata: { ticket: 4 },
      headers: expect.objectContaining({ "x-shop": "north-shop" }),
    },
  ]);
  const declared = model.of("child")[0].body.tools.find((it) => it.function.name === "find_order");
  expect(declared.function.parameters).toEqual(parameters);
});

test("arguments that do not fit are not sent, and the app's refusal reaches the model", async () => {
  answer = () => [404, "No such order."];
  script(["find_order", { number: "1" }]);
  expect(await covey.ask("Go.")).toContain("Bad arguments for find_order");
  expect(calls).toEqual([]);
  script(["find_order", { number: "11" }]);
  expect(await covey.ask("Go.")).toContain("HTTP 404. No such order.");
});

test("a null that the schema allows reaches the app", async () => {
  answer = () => [200];
  script(["set_note", { note: null }]);
  await covey.ask("Go.");
  expect(calls[0].args).toEqual({ note: null });
});

test.each(["sessions/main", "users/gus"])("a late result is dropped once %s has been erased", async (erased) => {
  const tenant = await covey.tenant(config(), { secrets });
  const gus = tenant.as("gus");
  answer = () => [202];
  script(["refund", {}]);
  await gus.say("main", "Go.");
  const { callId } = await until(() => calls[0]);
  await (erased === "users/gus" ? tenant : gus).delete(`/v1/${erased}`);
  await gus.say("main", "Go.");
  const next = await until(() => calls[1]);
  await expect(post(callId, { result: "Old." }, tenant)).rejects.toMatchObject({ status: 404 });
  expect((await post(next.callId, { result: "New." }, tenant)).status).toBe("accepted");
  await tenant.expectAtRest();
  expect((await gus.messages("main")).at(-1).text).toBe("New.");
});

test("a repeatable tool is tried again under the same id, and any other is not", async () => {
  answer = () => (calls.length === 1 ? [] : [503]);
  script(["find_order", { number: "17" }]);
  expect(await covey.ask("Go.")).toContain("HTTP 503");
  expect(calls.map(({ callId }) => callId)).toEqual(Array(httpToolLimits.httpToolAttempts).fill(calls[0].callId));
  calls = [];
  answer = () => [500];
  script(["refund", {}]);
  expect(await covey.ask("Go.")).toContain("may or may not have taken effect");
  expect(calls).toHaveLength(1);
});

test("after a 202 the run waits through a restart, and the first result wins", async () => {
  answer = () => [202];
  script(["refund", {}]);
  const { runId } = await covey.post("/v1/tasks", { task: "Go." });
  await taskOf(runId, (task) => task.waitingOn === "app");
  await covey.restart();
  const [{ callId }] = calls;
  await expect(post(callId, {})).rejects.toMatchObject({ status: 400 });
  await expect(post(callId, { result: 1 }, await covey.tenant())).rejects.toMatchObject({ status: 404 });
  expect(await post(callId, { result: { refunded: 20 } })).toEqual({ callId, status: "accepted" });
  expect(await post(callId, { error: "No." })).toEqual({ callId, status: "duplicate" });
  expect((await taskOf(runId, hasEnded)).result).toBe('{"refunded":20}');
  expect(calls).toHaveLength(1);
  await covey.expectAtRest();
});

test("a late result reaches the model with every digit of its numbers", async () => {
  const result = '{"id":12345678901234567890,"sums":[0.12345678901234567890,1.50]}';
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: `{"result": ${result}}` };
  answer = ({ callId }) => covey.fetch(`/v1/tool-calls/${callId}`, init).then(() => [202]);
  script(["refund", {}]);
  expect(await covey.ask("Go.")).toBe(result);
});

test("a result may come before the 202, in a turn or through /tools/invoke", async () => {
  answer = ({ callId }) => post(callId, { error: "The card has expired." }).then(() => [202]);
  script(["refund", {}]);
  expect(await covey.ask("Go.")).toContain("The card has expired.");
  answer = ({ callId }) => post(callId, { result: { refunded: 5 } }).then(() => [202]);
  expect(await covey.invoke("refund", {}, "fresh")).toEqual({ refunded: 5 });
  await covey.expectAtRest();
});

test("a call ends at its timeout, at its deadline or with its run, and a late result is refused", async () => {
  answer = () => gate().opened;
  script(["hurry", {}]);
  expect(await covey.ask("Go.")).toContain("No answer in 1000 ms");
  answer = () => [202];
  expect(await covey.ask("Go.")).toContain("posted no result by its deadline");
  script(["refund", {}]);
  const { runId } = await covey.post("/v1/tasks", { task: "Go." });
  await taskOf(runId, (task) => task.waitingOn === "app");
  await covey.post(`/v1/tasks/${runId}/cancel`);
  await taskOf(runId, hasEnded);
  for (const { callId } of calls)
    await expect(post(callId, { result: "late" })).rejects.toMatchObject({ status: 409, type: "not_waiting" });
  await covey.expectAtRest();
});

test("the user comes from the request, and a late result finds that user's session", async () => {
  answer = () => [202];
  script(["refund", { user: "bob" }]);
  const { runId } = await covey.as("alice").post("/v1/tasks", { task: "Go." });
  await taskOf(runId, (task) => task.waitingOn === "app");
  const [{ callId, user }] = calls;
  expect(user).toBe("alice");
  await expect(post(callId, { result: "no" }, covey.as("bob"))).rejects.toMatchObject({ status: 404 });
  await post(callId, { result: "Refunded." });
  expect((await taskOf(runId, hasEnded)).result).toContain("Refunded.");
});

test("a result over its limit is refused", async () => {
  const result = "x".repeat(httpToolLimits.httpToolResultBytes + 1);
  answer = () => [200, result];
  script(["refund", {}]);
  expect(await covey.ask("Go.")).toContain("its result is over");
  await expect(post(calls[0].callId, { result })).rejects.toMatchObject({ status: 413 });
});

test("an MCP server is told the same", async () => {
  const tenant = await covey.tenant(config({ mcp: { servers: { every: { url: `${mcp.url}/mcp` } } } }), { secrets });
  script(["every__whoami", {}]);
  const { runId } = await tenant.as("ann").post("/v1/tasks", { task: "Go.", metadata: { ticket: 5 } });
  const { result, sessionKey } = await taskOf(runId, hasEnded, tenant);
  expect(JSON.parse(result)).toEqual({
    callId: expect.any(String),
    user: "ann",
    sessionKey,
    runId,
    metadata: { ticket: 5 },
  });
});

const load = (tools) => loadConfig(JSON.stringify({ tools: { http: tools } }));

test("a name that is taken or cannot be used is a config error, as are too many tools", async () => {
  for (const name of [...assemble(defaultExtensions).tools.map((it) => it.name), "Bash", "tool_call"])
    expect(() => load({ [name]: tool }), name).toThrow("built-in tool");
  expect(() => load({ "find order": tool })).toThrow("cannot name a tool");
  expect(() => load({ find: tool, Find: tool })).toThrow("letter case");
  const many = Array.from({ length: httpToolLimits.httpTools + 1 }, (_, index) => [`t${index}`, tool]);
  expect(() => load(Object.fromEntries(many))).toThrow("has more than");
  await expect(covey.configure({ tools: { http: { crm__find: tool } } })).rejects.toMatchObject({ status: 400 });
});

test("an import leaves out a tool whose name is refused, and keeps the rest", async () => {
  const tenant = await covey.tenant();
  const config = { tools: { http: { read: tool, find: tool } } };
  const lines = [{ type: "header", format: "covey-export", v: 1 }, { type: "config", config }, { type: "end" }];
  const body = lines.map((line) => JSON.stringify(line)).join("\n");
  const { warnings } = await (await tenant.client.fetch("/v1/import", { method: "POST", body })).json();

  expect(warnings).toContainEqual({ path: "tools.http.read", message: expect.stringContaining("left out") });
  expect(Object.keys((await tenant.get("/v1/config")).config.tools.http)).toEqual(["find"]);
});

test("a tool with a wrong value is left out alone, and a schema's fields are not taken for secrets", () => {
  const schema = { properties: { headers: { type: "object" } } };
  const { config, warnings, secretNames } = load({
    good: { ...tool, parameters: schema },
    slow: { ...tool, timeoutSeconds: httpToolLimits.httpToolTimeoutMs / 1000 + 1 },
    late: { ...tool, deadlineSeconds: httpToolLimits.httpToolDeadlineMs / 1000 + 1 },
    odd: { ...tool, parameters: { type: "text" } },
  });
  expect(config.tools.http).toEqual({ good: expect.objectContaining({ parameters: schema }) });
  for (const name of ["slow", "late", "odd"])
    expect(JSON.stringify(warnings)).toContain(`tools.http.${name} is ignored`);
  expect(secretNames).toEqual(["CALLBACK_SECRET"]);
});
