import { afterAll, expect, test } from "vitest";
import { OFFERS } from "../../src/extensions/mcp-server/tools.ts";
import { channelsConfig, SERVERS, write } from "../channels/servers/index.ts";
import { hang, httpHelpers, modelConfig, say, startCovey, startModel, until, use } from "../support/index.ts";

// The walks take their routes from /openapi.json, so they cover a new route without a change here.

const PRIVATE = "only-alice-knows";
// Covey hides a secret wherever it shows text, so words that were one could never be seen to leak.
const SECRET = `${PRIVATE}-as-a-secret`;
const replies = { child: hang(), writer: use(["write", { path: "later.md", content: PRIVATE }]) };
const model = await startModel((call) => replies[call.who] ?? say(call.who ? PRIVATE : "fine"));
const chat = await SERVERS.webhook();
const config = modelConfig(model, {
  tools: { sessions: { visibility: "all" }, agentToAgent: { enabled: true } },
  approvals: { tools: ["write"] },
  hooks: { enabled: true, allowRequestSessionKey: true },
  channels: channelsConfig(chat),
});
const covey = await startCovey();
afterAll(() => Promise.all([covey.close(), model.close(), chat.close()]));

const alice = await covey.tenant(config, { id: "alice", secrets: { ALICES: SECRET } });
const parentKey = "agent:main:diary";
await alice.ask(`WHO_alice ${PRIVATE}`, parentKey);
await alice.fetch("/v1/agents/main/files/notes.md", { method: "PUT", body: PRIVATE });
const child = await alice.invoke("sessions_spawn", { task: `WHO_child ${PRIVATE}`, label: PRIVATE }, parentKey);
await until(async () => model.open().length === 1 && (await alice.get(`/v1/tasks/${child.runId}`)).state === "running");

const firstOf = (path) => until(async () => (await alice.list(path))[0]);
const yearly = { schedule: { kind: "cron", expr: "0 0 1 7 *" }, payload: { message: "hello" } };
const job = await alice.post("/v1/cron", { ...yearly, name: PRIVATE });
await alice.post("/v1/tasks", { task: "WHO_writer" });
await write(alice, chat, { text: "hello", direct: true, from: PRIVATE });
const [approval, pairing] = [await firstOf("/v1/approvals"), await firstOf("/v1/pairing")];

const sessionKeys = [parentKey, child.childSessionKey];
const sessionIds = await Promise.all(
  sessionKeys.map(async (key) => (await alice.get(`/v1/sessions/${key}`)).sessionId),
);
const [aliceKey] = await alice.list("/v1/keys");
const handles = [...sessionKeys, ...sessionIds, child.runId];
const names = [...handles, aliceKey.id, job.id, approval.id, pairing.code, "alice", "ALICES", "main", "notes.md"];

const { paths } = await covey.get("/openapi.json");
const routes = Object.entries(paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation })),
);
const scopeOf = (route) => route.security?.[0]?.key?.[0];

async function whatAliceHas() {
  const reads = ["/v1/config", "/v1/secrets", "/v1/keys", "/v1/agents/main/files", "/v1/agents/main/files/notes.md"];
  const records = ["/v1/cron", `/v1/cron/${job.id}/runs`, "/v1/approvals", "/v1/pairing"];
  const transcripts = sessionKeys.map((key) => `/v1/sessions/${key}/transcript`);
  const texts = await Promise.all(
    [...reads, ...records, ...transcripts].map(async (path) => (await alice.client.fetch(path)).text()),
  );
  const { state, delivery } = await alice.get(`/v1/tasks/${child.runId}`);
  return { texts, state, delivery, isCallOpen: !model.of("child")[0].aborted };
}
const before = await whatAliceHas();

/** A value that fits the schema, with `name` wherever any text will do. */
function sample(schema, name) {
  const type = [schema.type].flat()[0];
  if (schema.anyOf ?? schema.oneOf) return sample((schema.anyOf ?? schema.oneOf)[0], name);
  if (schema.enum) return schema.enum[0];
  if (type === "array") return [sample(schema.items ?? {}, name)];
  if (type === "integer" || type === "number") return 1;
  if (type !== "object") return type === "boolean" ? false : name;
  const wanted = ([field]) => schema.required?.includes(field) || /(session(Key|Id)|runId)$/i.test(field);
  const fields = Object.entries(schema.properties ?? {}).filter(wanted);
  return Object.fromEntries(fields.map(([field, inner]) => [field, sample(inner, name)]));
}

const VALID_BODIES = {
  "/v1/chat/completions": { model: "covey", messages: [{ role: "user", content: "hello" }] },
  "/v1/config": config,
  "/v1/cron": yearly,
  "/v1/cron/{id}": yearly,
};

const namingFields = ({ parameters = [] }) => parameters.filter((it) => /session|run|tenant/i.test(it.name));

/** Filters narrow each other, so each field that can name something is also sent alone. */
function requestsFor(route, name) {
  const fields = namingFields(route);
  return [[], fields, ...fields.map((it) => [it])].map((some) => requestFor(route, name, some));
}

function requestFor({ path, method, requestBody }, name, fields = []) {
  const valueFor = (parameter) => (path.startsWith("/v1/agents/") && parameter === "id" ? "main" : name);
  const filled = path.replace(/\{(\w+)\}/g, (_, parameter) => encodeURIComponent(valueFor(parameter)));
  const naming = (place) => fields.filter((it) => it.in === place).map((it) => [it.name, name]);
  const body = VALID_BODIES[path] ?? sample(requestBody?.content["application/json"]?.schema ?? {}, name);
  const headers = [["content-type", "application/json"], ...naming("header")];
  return [
    `${filled}?${new URLSearchParams(naming("query"))}`,
    { method, headers, body: requestBody && JSON.stringify(body) },
  ];
}

/** An event stream stays open, so only its start is read. */
async function startOf(response) {
  if (!response.headers.get("content-type")?.includes("event-stream")) return response.text();
  const reader = response.body.getReader();
  const { value } = await reader.read();
  await reader.cancel();
  return Buffer.from(value ?? []).toString();
}

test("every route asks for a key, but those that are meant to be open", () => {
  const open = routes.filter((route) => !route.security?.length).map((route) => route.path);
  const meant = /^\/(health|openapi\.json|v1\/config\/schema|console.*|channels\/\{tenant\}\/.*)$/;
  expect(open.filter((path) => !meant.test(path))).toEqual([]);
  expect(routes.filter((route) => route.path.startsWith("/admin/") && !route.security?.[0].operator)).toEqual([]);
});

test("each route lets in exactly the keys whose scope covers it", async () => {
  const tenant = await covey.tenant(config);
  const covered = { hook: ["hook"], read: ["read"], write: ["hook", "read", "write"], runner: ["runner"] };
  const outcomes = [];
  const expected = [];
  for (const held of ["none", "hook", "read", "write", "admin", "runner"]) {
    const key = held === "none" ? "cv_alice_guess" : (await tenant.post("/v1/keys", { scope: held, name: "box" })).key;
    for (const route of routes.filter((it) => it.security?.length)) {
      const response = await httpHelpers(covey.url, key).fetch(...requestFor(route, "nothing"));
      const refused = /"type":"(unauthorized|insufficient_scope)"/.exec(await startOf(response))?.[1];
      const needed = scopeOf(route);
      const isCovered = held === "admin" ? needed !== "runner" : covered[held]?.includes(needed);
      const due = held === "none" || !needed ? "unauthorized" : isCovered ? undefined : "insufficient_scope";
      outcomes.push(`${held} ${route.method} ${route.path}: ${refused}`);
      expected.push(`${held} ${route.method} ${route.path}: ${due}`);
    }
  }
  expect(outcomes).toEqual(expected);
});

test("what is for admins is not open to the scope write, and nothing that changes is open to read", () => {
  const forAdmins = routes.filter(({ path }) =>
    /^\/v1\/(config(?!\/schema)|secrets|keys|audit|export|import|approvals|pairing|channels)/.test(path),
  );
  expect(new Set(forAdmins.map(scopeOf))).toEqual(new Set(["admin"]));
  const changing = routes.filter((route) => route.method !== "GET" && route.path !== "/mcp");
  expect(changing.filter((route) => scopeOf(route) === "read")).toEqual([]);
  expect(routes.filter((route) => scopeOf(route) === "hook" && !route.path.startsWith("/hooks/"))).toEqual([]);
});

/** Sends each of Alice's names to each route, and gives the answers that hold her words or are faults. */
async function walk(tenant, walked) {
  const found = [];
  for (const route of walked) {
    const requests = new Map(names.flatMap((name) => requestsFor(route, name)).map((it) => [JSON.stringify(it), it]));
    for (const [path, init] of requests.values()) {
      const response = await tenant.fetch(path, init);
      const text = await startOf(response);
      if (text.includes(PRIVATE) || response.status >= 500) found.push({ route: route.path, path, text });
    }
  }
  return found;
}

test("with the owner's own key, the walk finds her data", async () => {
  const reads = routes.filter((route) => route.method === "GET" && scopeOf(route));
  const showing = new Set((await walk(alice, reads)).map((it) => it.route));
  const expected = ["/v1/sessions/{key}/transcript", "/v1/tasks/{runId}", "/v1/tree/events", "/v1/cron/{id}"];
  expect([...showing]).toEqual(expect.arrayContaining([...expected, "/v1/approvals", "/v1/pairing", "/v1/export"]));
});

test("no route shows or changes a tenant's data for another tenant's key", async () => {
  expect(await walk(await covey.tenant(config), routes)).toEqual([]);
  expect(await whatAliceHas()).toEqual(before);
});

test("a session's steps, which hold no text, are unknown to another tenant", async () => {
  const bob = await covey.tenant(config);
  for (const name of [parentKey, sessionIds[0]]) {
    expect(await alice.list(`/v1/sessions/${name}/steps`)).not.toEqual([]);
    await expect(bob.get(`/v1/sessions/${name}/steps`)).rejects.toMatchObject({ status: 404 });
  }
});

test("no session tool shows or changes them either, by /tools/invoke or by /mcp", async () => {
  const bob = await covey.tenant(config);
  await bob.ask("hello", "main");
  const callsFor = (target) => [
    ["sessions_list", { search: target, messageLimit: 5 }],
    ["sessions_history", { sessionKey: target, includeTools: true }],
    ["sessions_search", { sessionKey: target, query: "a" }],
    ["session_status", { sessionKey: target }],
    ["session_status", { sessionKey: target, model: "mock/other" }],
    ["sessions_send", { sessionKey: target, message: "from bob", timeoutSeconds: 0 }],
    ["subagents", { action: "list" }],
    ["subagents", { action: "steer", target, message: "from bob" }],
    ["subagents", { action: "kill", target }],
    ["subagents", { action: "kill", target: "all" }],
    ["sessions_spawn", { task: "from bob", context: "fork", resumeSessionId: target }],
    ["sessions_yield", { runIds: [target], timeoutSeconds: 0 }],
    ["agents_list", {}],
  ];
  const [answered, served] = [new Set(), new Set()];
  for (const target of handles) {
    for (const [tool, args] of callsFor(target)) {
      const response = await bob.fetch("/tools/invoke", { json: { tool, args, sessionKey: parentKey } });
      expect(await response.text(), `${tool} on ${target}`).not.toContain(PRIVATE);
      if (response.ok) answered.add(tool);
      const json = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: tool, arguments: args } };
      const headers = { accept: "application/json, text/event-stream" };
      const text = await (await bob.fetch("/mcp", { json, headers })).text();
      expect(text, `${tool} on ${target} by /mcp`).not.toContain(PRIVATE);
      if (text.includes('"result"')) served.add(tool);
    }
  }
  expect(answered).toEqual(new Set(callsFor("").map(([tool]) => tool)));
  expect(served).toEqual(new Set(OFFERS.keys()));
  await bob.expectAtRest();
  const bobsCalls = model.calls.filter((call) => call.heard.includes("from bob"));
  expect(bobsCalls.length).toBeGreaterThan(0);
  expect(JSON.stringify(bobsCalls.map((call) => call.body))).not.toContain(PRIVATE);
  expect(await whatAliceHas()).toEqual(before);
});
