import { afterAll, expect, test } from "vitest";
import WebSocket from "ws";
import { limits } from "../../src/limits/index.ts";
import { channelsConfig, SERVERS, write } from "../channels/servers/index.ts";
import { upload } from "../files/support.ts";
import { modelConfig, say, startCovey, startModel, until, use } from "../support/index.ts";
import { startReceiver } from "../support/receiver.ts";

const model = await startModel((call) =>
  call.who === "writer" && call.turns.length === 1 ? use(["write", { path: "a.md", content: "a" }]) : say("fine"),
);
const chat = await SERVERS.webhook();
const app = await startReceiver();
app.status = 202;
const config = modelConfig(model, {
  tools: { http: { later: { url: app.url, description: "Answers later.", secret: `whsec_${btoa("a secret")}` } } },
  approvals: { tools: ["write"] },
  hooks: { enabled: true },
  channels: channelsConfig(chat),
});
const covey = await startCovey({ config });
afterAll(() => Promise.all([covey.close(), model.close(), chat.close(), app.close()]));

const yearly = { schedule: { kind: "cron", expr: "0 0 1 7 *" }, payload: { message: "hello" } };
const asking = (content) => ({ messages: [{ role: "user", content }] });
const pathsOf = ({ warnings = [] }) => warnings.map(({ path }) => path);

/** What the answer says of the request: its refusal, or its warnings. */
async function wordsOf(response: Response): Promise<string> {
  const header = response.headers.get("x-covey-warnings");
  if (header || !response.headers.get("content-type")?.includes("application/json")) {
    await response.body?.cancel();
    return header ?? "";
  }
  const { warnings, error } = await response.json();
  return JSON.stringify(warnings ?? error ?? "");
}

// The routes come from /openapi.json. A new one that needs a body or a record of its own fails here until it has one.
test("every route names a query parameter and a body field that it does not know", { timeout: 120_000 }, async () => {
  const tenant = await covey.tenant(config);
  const spare = await covey.tenant();
  const first = (path) => until(async () => (await tenant.list(path))[0]);
  await tenant.ask("hello", "main");
  await tenant.as("ann").ask("hello");
  const { runId } = await tenant.post("/v1/tasks", { task: "WHO_writer" });
  await write(tenant, chat, { text: "hello", direct: true, from: "stranger" });
  const [approval, pairing] = [await first("/v1/approvals"), await first("/v1/pairing")];
  await tenant.put("/v1/cron/job", yearly);
  await tenant.fetch("/v1/agents/main/files/notes.md", { method: "PUT", body: "notes" });
  const script = { script: 'await waitFor("A");' };
  const batch = { items: [{ id: "a", task: "hello" }] };
  const ended = await tenant.post("/v1/workflows", { script: "return 1;" });
  await until(async () => (await tenant.get(`/v1/tasks/${ended.runId}`)).state === "ended");
  void tenant.invoke("later", {}, "caller").catch(() => {});
  const { callId } = JSON.parse((await until(() => app.at("/")[0])).body);
  const runIds = {
    "/v1/workflows/{runId}/rerun": ended.runId,
    "/v1/workflows/{runId}/events/{name}": (await tenant.post("/v1/workflows", script)).runId,
    "/v1/batches/{runId}/results": (await tenant.post("/v1/batches", batch)).runId,
  };
  const ids = {
    "/v1/agents": "main",
    "/v1/approvals": approval.id,
    "/v1/responses": (await tenant.post("/v1/responses", { input: "hello" })).id,
    "/v1/cron": "job",
    "/v1/files": await upload(tenant, "a.txt", "a"),
    "/v1/users": "ann",
    "/v1/keys": (await tenant.post("/v1/keys")).id,
    "/admin/tenants": spare.id,
  };
  const names = { key: "main", runId, callId, model: "covey", path: "notes.md", name: "A", channel: "webhook" };
  const bodies = {
    "/v1/chat/completions": asking("hello"),
    "/v1/responses": { input: "hello" },
    "/v1/tool-calls/{callId}": { result: "done" },
    "/tools/invoke": { tool: "agents_list" },
    "/v1/sessions/{key}/messages": { text: "hello" },
    "/v1/tasks": { task: "hello" },
    "/v1/workflows": script,
    "/v1/batches": batch,
    "/hooks/agent": { message: "hello", deliver: false },
    "/v1/pairing/approve": { code: pairing.code },
    "/v1/pairing/revoke": { channel: "webhook", senderId: pairing.senderId },
    "/v1/cron": yearly,
    "/v1/cron/{id}": yearly,
    "/v1/approvals/{id}": { decision: "deny" },
    "/v1/config/rollback": { version: 1 },
    "/v1/doctor/models": { model: "no/such" },
    "/v1/secrets/{name}": { value: "a-value" },
    "/admin/tenants": { id: "walked" },
  };
  const otherBodies = {
    "/v1/config": JSON.stringify(config),
    "/v1/import": await (await spare.fetch("/v1/export")).text(),
    "/v1/agents/{id}/files/{path}": "notes",
    "/v1/files": "notes",
    "/mcp": JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
  };
  const { paths } = await covey.get("/openapi.json");
  // These take away what other routes need: the waiting approval, the config and the records.
  const lateness = ({ path, method }) => (method === "delete" ? 2 : Number(/cancel|import|rollback/.test(path)));
  const routes = Object.entries(paths)
    // No person reads the answer to a chat service's event or to a runner.
    .filter(([path]) => !path.startsWith("/channels/") && !path.startsWith("/v1/runners/"))
    .flatMap(([path, methods]) => Object.entries(methods).map(([method, it]) => ({ path, method, ...it })))
    .sort((a, b) => lateness(a) - lateness(b));

  const silent = [];
  for (const { path, method, requestBody } of routes) {
    const filled = path.replace(
      /\{(\w+)\}/g,
      (_, name) => (name === "runId" && runIds[path]) || (names[name] ?? ids[path.split("/", 3).join("/")]),
    );
    const query = `?oddParameter=1${path === "/v1/tree/events" ? "&rootSessionKey=main" : ""}${path === "/v1/files" ? "&name=a" : ""}`;
    const isJson = method !== "get" && (!requestBody || "application/json" in requestBody.content);
    const send = (more) =>
      (path.startsWith("/admin/") ? covey.admin : tenant).fetch(filled + query, {
        method: method.toUpperCase(),
        headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
        body: method === "get" ? undefined : isJson ? JSON.stringify({ ...bodies[path], ...more }) : otherBodies[path],
      });
    const response = await send({ oddField: 1 });
    let words = await wordsOf(response);
    if (response.status === 400 && isJson) words += await wordsOf(await send({}));
    // An event's whole body goes to the script, so it has no unknown field.
    const hasFields = isJson && !path.endsWith("/events/{name}");
    if (!words.includes("oddParameter") || (hasFields && !words.includes("oddField")))
      silent.push(`${method} ${path}: ${response.status}`);
  }

  expect(routes.length).toBeGreaterThan(60);
  // Only a result that could not be delivered can be sent again, so this request is refused whole.
  expect(silent).toEqual(["post /v1/tasks/{runId}/redeliver: 409"]);
});

test.each([
  [{ budgets: { tokens: 5 } }, "`budget`"],
  [{ Tools: { deny: ["exec"] } }, "`tools`"],
  [{ sandboxed: true }, "`sandbox`"],
  [{ budget: { token: 5 } }, "`budget.tokens`"],
  [{ tools: { denny: ["exec"] } }, "`tools.deny`"],
])("a task with %j is refused, and names %s", async (fields, name) => {
  const tenant = await covey.tenant(config);
  const padding = Object.fromEntries(Array.from({ length: limits.requestWarnings + 2 }, (_, n) => [`odd${n}`, 1]));

  await expect(tenant.post("/v1/tasks", { task: "x", ...padding, ...fields })).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining(name),
  });
  expect(await tenant.list("/v1/tasks")).toEqual([]);
});

test("any other unknown field is accepted and named, at any depth, and a blank one is not", async () => {
  const outputSchema = { anyWord: true };
  const task = await covey.post("/v1/tasks", { task: "x", lable: "a", tools: { colour: 1 }, note: null, outputSchema });
  const job = await covey.post("/v1/cron", { ...yearly, wakeMode: "now" });
  const patched = await covey.fetch(`/v1/cron/${job.id}`, {
    method: "PATCH",
    json: { delivery: { bestEffort: true } },
  });

  expect(task.warnings).toEqual([
    { path: "lable", message: expect.stringContaining("Did you mean `label`?") },
    { path: "tools.colour", message: expect.stringContaining("ignored") },
  ]);
  expect([pathsOf(job), pathsOf(await patched.json())]).toEqual([["wakeMode"], ["delivery.bestEffort"]]);
  expect(await covey.post("/v1/tasks", { task: "x", label: "" })).not.toHaveProperty("warnings");
});

test("a field or header that is overruled, or of no use to its route, is named", async () => {
  const hook = await covey.post("/hooks/agent", { message: "x", deliver: false, to: "someone" });
  const post = async (path, json, headers) => pathsOf(await (await covey.fetch(path, { json, headers })).json());
  const keyed = { "idempotency-key": "header" };
  const named = { "x-openclaw-agent-id": "other", "x-openclaw-session-key": "named" };

  expect(pathsOf(hook)).toEqual(["to"]);
  expect(await post("/tools/invoke", { tool: "agents_list", idempotencyKey: "body" }, keyed)).toEqual([
    "Idempotency-Key",
  ]);
  expect(await post("/v1/keys", {}, keyed)).toEqual(["Idempotency-Key"]);
  expect(await post("/v1/chat/completions", { ...asking("x"), model: "covey/main", user: "ann" }, named)).toEqual([
    "x-openclaw-agent-id",
    "user",
  ]);
});

test("warnings are bounded, fit a header in any script, and leave a WebSocket working", async () => {
  await covey.ask("hello", "warned");
  const query = Array.from({ length: 30 }, (_, n) => `${n}${encodeURIComponent("é\n".repeat(40))}=1`).join("&");
  const response = await covey.fetch(`/v1/sessions/warned/transcript?${query}`);
  const socket = new WebSocket(`${covey.url.replace("http", "ws")}/v1/sessions/warned/events?after=0&odd=1`, {
    headers: { authorization: `Bearer ${covey.key}` },
  });
  const event = await new Promise((resolve, reject) => socket.once("message", resolve).once("error", reject));
  socket.close();

  const warnings = JSON.parse(response.headers.get("x-covey-warnings"));
  expect([warnings.length, warnings[0].path.slice(0, 3)]).toEqual([limits.requestWarnings + 1, "0é\n"]);
  expect(await response.text()).toContain("hello");
  expect(JSON.parse(event).type).toBe("message");
});

test.each([
  ["a task", "/v1/tasks", (task) => ({ task }), (it) => it.runId],
  ["a message", "/v1/sessions/again/messages", (text) => ({ text }), (it) => it.runId],
  ["a command", "/v1/sessions/again/messages", (word) => ({ text: `/status ${word}` }), (it) => it.reply],
  ["a hook", "/hooks/agent", (message) => ({ message, deliver: false }), (it) => it.runId],
  ["a job", "/v1/cron", (name) => ({ ...yearly, name }), (it) => it.id],
  ["a tool call", "/tools/invoke", (task) => ({ tool: "sessions_spawn", args: { task } }), (it) => it.result],
  ["a completion", "/v1/chat/completions", asking, (it) => it.choices],
  ["a completion's command", "/v1/chat/completions", (word) => asking(`/status ${word}`), (it) => it.choices],
])(
  "an Idempotency-Key that comes again with %s that differs gives the first, and warns",
  async (name, path, body, id) => {
    const post = async (word) =>
      (await covey.fetch(path, { json: body(word), headers: { "idempotency-key": name } })).json();
    const [first, other, same] = [await post("one"), await post("two"), await post("one")];

    expect([id(other), id(same)]).toEqual([id(first) ?? "missing", id(first)]);
    expect([first, other, same].map(pathsOf)).toEqual([[], ["Idempotency-Key"], []]);
  },
);

test("a key whose first request was refused is still free", async () => {
  const post = (outputSchema) =>
    covey.fetch("/v1/tasks", { json: { task: "x", outputSchema }, headers: { "idempotency-key": "refused" } });

  expect((await post({ type: "colour" })).status).toBe(400);
  expect(await (await post({ type: "string" })).json()).not.toHaveProperty("warnings");
});

test("tasks are listed by their label", async () => {
  const tenant = await covey.tenant(config);
  for (const label of ["red", "green", "red", undefined]) await tenant.post("/v1/tasks", { task: "x", label });
  await tenant.expectAtRest();
  const labels = async (query) => (await tenant.list("/v1/tasks", query)).map(({ label }) => label);

  expect(await labels({ label: "red", limit: "1" })).toEqual(["red", "red"]);
  expect(await labels({ label: "green", delivery: "answered" })).toEqual(["green"]);
});
