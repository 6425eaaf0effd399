import { afterAll, expect, test } from "vitest";
import { modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

// Bob owns one of everything, and each holds a marker. Ann then tries every route and every tool, with all of Bob's
// names and ids. The routes come from /openapi.json and the tools from /tools, so later ones are tried too.

const SECRET = "BOBS_SECRET";
const model = await startModel((call) => {
  if (call.turns.length > 1) return say("NO_REPLY");
  if (call.who === "parent") return use(spawn(`${SECRET} WHO_asker`, { label: "kid" }));
  return call.who === "asker"
    ? use(["edit", { path: "notes.md", edits: [{ oldText: "marker", newText: "approved" }] }])
    : say("fine");
});
const config = modelConfig(model, {
  approvals: { tools: ["edit"] },
  hooks: { enabled: true },
  tools: { sessions: { visibility: "all" }, agentToAgent: { enabled: true }, swarm: { enabled: true } },
  gateway: { tools: { allow: ["*"] } },
});
const covey = await startCovey({ config });
afterAll(() => Promise.all([covey.close(), model.close()]));

const yearly = (message) => ({ schedule: { kind: "cron", expr: "0 0 1 7 *" }, payload: { message } });
const post = async (as, path, init) => (await as.client.fetch(path, { method: "POST", ...init })).json();
const bob = covey.as("bob");
const sameKey = { "idempotency-key": "same" };

async function giveBobEverything() {
  await bob.fetch("/v1/sessions/main/messages", { json: { text: `marker ${SECRET} WHO_parent` }, headers: sameKey });
  const approval = await until(async () => (await bob.list("/v1/approvals"))[0]);
  for (const path of ["notes.md", "USER.md", "MEMORY.md", "memory/notes.md"])
    await bob.invoke("write", { path, content: `marker ${SECRET}` });
  await bob.put("/v1/cron/job", yearly(SECRET));
  const task = await (await bob.fetch("/v1/tasks", { json: { task: SECRET }, headers: sameKey })).json();
  const workflow = await bob.post("/v1/workflows", { script: `await waitFor("A"); // ${SECRET}` });
  const batch = await bob.post("/v1/batches", { items: [{ id: SECRET, task: SECRET }] });
  const file = await post(bob, `/v1/files?name=${SECRET}.txt`, { body: SECRET });
  const { id: jobId } = await bob.invoke("cron", { action: "add", job: yearly(SECRET) });
  const response = await bob.post("/v1/responses", { input: SECRET, metadata: { note: SECRET } });
  const runIds = [approval.runId, task.runId, workflow.runId, batch.runId];
  await until(async () => {
    const tasks = await bob.list("/v1/tasks");
    const sessions = await bob.list("/v1/sessions");
    const isSettled = ({ state, delivery }) => state === "waiting" || (state === "ended" && delivery === "answered");
    return tasks.length === 5 && tasks.every(isSettled) && sessions.every(({ state }) => state !== "running");
  });
  const { sessionId } = await bob.get("/v1/sessions/main");
  const keys = ["main", sessionId, approval.sessionKey, approval.runId, "user/bob/0/agent:main:main"];
  return {
    runIds,
    keys,
    fileId: file.id,
    jobId,
    ids: ["main", "bob", "job", jobId, approval.id, file.id, response.id],
  };
}
const bobs = await giveBobEverything();

/** All of Bob's data that a request could change. */
async function bobsState() {
  const texts = ["/v1/sessions/main/transcript", `/v1/files/${bobs.fileId}/content`, "/v1/cron", "/v1/approvals"];
  return {
    texts: await Promise.all(texts.map(async (path) => (await bob.client.fetch(path)).text())),
    files: await bob.list("/v1/sessions/main/files"),
    tasks: (await bob.list("/v1/tasks")).map(({ runId, state, outcome }) => [runId, state, outcome]),
    sessions: (await bob.list("/v1/sessions")).map(({ sessionId, model }) => [sessionId, model]).sort(),
    usage: await bob.list("/v1/usage"),
  };
}
const before = await bobsState();

const { paths } = await covey.get("/openapi.json");
const routes = Object.entries(paths)
  .flatMap(([path, methods]) => Object.entries(methods).map(([method, it]) => ({ path, method, ...it })))
  .filter(({ security }) => security)
  .sort((a, b) => Number(a.method === "delete") - Number(b.method === "delete"));

const values = { key: bobs.keys, runId: bobs.runIds, id: bobs.ids, path: ["notes.md", "USER.md"], name: ["A"] };
const attachments = [{ fileId: bobs.fileId }];
const bodies = {
  "/v1/chat/completions": [{ messages: [{ role: "user", content: "hello" }] }],
  "/v1/responses": [{ input: "hello" }, { input: "hello", previous_response_id: bobs.ids.at(-1) }],
  "/v1/sessions/{key}/messages": [{ text: "hello" }, { text: "/subagents kill all" }, { text: "hi", attachments }],
  "/v1/tasks": [{ task: "hello" }, { task: "hello", attachments }],
  "/v1/workflows": [{ script: "return 1;" }],
  "/v1/batches": [{ items: [{ id: "a", task: "hello" }] }],
  "/v1/approvals/{id}": [{ decision: "approve" }],
  "/v1/cron": [yearly("hello")],
  "/v1/cron/{id}": [yearly("hello")],
  "/hooks/agent": [{ message: "hello", deliver: false }],
  "/tools/invoke": [{ tool: "sessions_list" }],
  "/mcp": bobs.keys.map((sessionKey) => ({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "sessions_history", arguments: { sessionKey } },
  })),
};
const queries = {
  "/v1/tree/events": ["rootSessionKey=main", ...bobs.runIds.map((id) => `rootRunId=${id}`)],
  "/v1/sessions": ["", "search=bobs", "label=kid", "top=true&archived=true"],
  "/v1/tasks": ["", "requesterSessionKey=agent:main:main", `rootRunId=${bobs.runIds[1]}`, "state=waiting"],
  "/v1/sessions/{key}/events": ["after=0"],
  "/v1/files": ["name=a.txt"],
};

function urlsOf(path) {
  const name = /\{(\w+)\}/.exec(path)?.[1];
  if (!name) return [path];
  return (values[name] ?? bobs.ids).flatMap((value) => urlsOf(path.replace(`{${name}}`, encodeURIComponent(value))));
}

/** A stream is read until it has shown a message, or all that it has. */
async function textOf(response) {
  if (!response.url.includes("/events") || !response.ok) return response.text();
  let text = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    if (!response.headers.get("content-type").includes("event-stream") || /event: (ready|idle|run|message)/.test(text))
      break;
  }
  return text;
}

async function tryRoute(as, { path, method }) {
  const answers = [];
  for (const url of urlsOf(path)) {
    for (const query of queries[path] ?? [""]) {
      for (const body of method === "get" ? [undefined] : (bodies[path] ?? [{}])) {
        const headers = {
          "content-type": "application/json",
          accept: "application/json, text/event-stream",
          ...sameKey,
        };
        const init = { method: method.toUpperCase(), headers, body: JSON.stringify(body) };
        const response = await as.fetch(`${url}?${query}`, init);
        answers.push({ status: response.status, text: await textOf(response) });
      }
    }
  }
  return answers;
}

const shows = (text) => text.includes(SECRET) || /"user":"bob"|"id":"bob","createdAt"/.test(text);

async function expectBobUntouched() {
  expect(await bobsState()).toEqual(before);
  const mixed = model.calls.filter(({ heard, body }) => !heard.includes(SECRET) && shows(JSON.stringify(body)));
  expect(mixed).toEqual([]);
}

test("the same requests do show Bob his own data", async () => {
  const showing = [];
  for (const route of routes.filter(({ method }) => method === "get"))
    if ((await tryRoute(bob, route)).some(({ text }) => shows(text))) showing.push(route.path);
  expect(showing).toEqual(
    expect.arrayContaining([
      "/v1/sessions",
      "/v1/sessions/{key}/transcript",
      "/v1/sessions/{key}/events",
      "/v1/sessions/{key}/files/{path}",
      "/v1/agents/{id}/files/{path}",
      "/v1/tasks/{runId}",
      "/v1/tree/events",
      "/v1/batches/{runId}/results",
      "/v1/approvals",
      "/v1/cron/{id}",
      "/v1/files/{id}/content",
      "/v1/users/{id}",
      "/v1/responses/{id}",
    ]),
  );
});

test.each(["token", "header"])(
  "a user's %s reaches nothing of another user on any route",
  async (kind) => {
    const ann = kind === "header" ? covey.as("ann") : covey.withKey((await covey.post("/v1/users/ann/tokens")).token);
    const faults = [];
    for (const route of routes) {
      const isOpen = [kind, "token"].includes(route["x-users"]);
      for (const { status, text } of await tryRoute(ann, route)) {
        const isLetIn = status !== 401 && status !== 403;
        if (shows(text) || status >= 500 || (isLetIn && !isOpen))
          faults.push(`${route.method} ${route.path}: ${status} ${text.slice(0, 200)}`);
      }
    }
    expect(faults).toEqual([]);
    await expectBobUntouched();
  },
  120_000,
);

test("a token can only send, upload, and read or stop its own work", () => {
  const open = routes.filter((route) => route["x-users"] === "token");
  const own = /^\/v1\/(sessions|tasks|tree|batches|files|responses)\b/;
  expect(open.filter(({ method, path }) => method === "get" && !own.test(path))).toEqual([]);
  const sending = /\/(messages|completions|responses|cancel|files)$|^\/v1\/files\//;
  expect(open.filter(({ method, path }) => method !== "get" && !sending.test(path))).toEqual([]);
});

const notes = ["notes.md", "USER.md", "MEMORY.md", "memory/notes.md"];
const filePaths = [...notes, "../user/bob/0/notes.md"];
const forKeys = (args = {}) => bobs.keys.map((sessionKey) => ({ sessionKey, ...args }));
const patch = (path) => `*** Begin Patch\n*** Delete File: ${path}\n*** End Patch`;

/** For each tool, the calls with which it could read something of Bob's. */
const reading = {
  read: [...filePaths.map((path) => ({ path })), ...forKeys({ path: "notes.md" })],
  exec: [{ command: "grep -r marker /workspace" }],
  memory_search: [{ query: "marker" }],
  memory_get: notes.map((path) => ({ path })),
  sessions_list: [{ messageLimit: 5 }, { label: "kid", messageLimit: 5 }],
  sessions_history: forKeys({ includeTools: true }),
  sessions_search: [{ query: "marker" }, ...forKeys({ query: "marker" })],
  subagents: [{ action: "list" }],
  cron: ["job", bobs.jobId].map((jobId) => ({ action: "get", jobId })),
};

/** And those with which it could change something, or pass it to a model. */
const changing = {
  apply_patch: filePaths.map((path) => ({ input: patch(path) })),
  write: filePaths.map((path) => ({ path, content: "x" })),
  exec: [{ command: "rm -r /workspace/*" }],
  session_status: forKeys({ model: "mock/other" }),
  sessions_send: [{ label: "kid" }, ...forKeys()].map((to) => ({ ...to, message: "hello", timeoutSeconds: 0 })),
  sessions_spawn: [{ attachments }, { context: "fork" }].map((more) => ({ task: "hello", ...more })),
  subagents: bobs.runIds.flatMap((target) => [
    { action: "steer", target, message: "hello" },
    { action: "wait", taskIds: [target], timeoutSeconds: 0 },
    { action: "kill", target },
  ]),
  agents_wait: [{ ids: bobs.runIds, timeoutSeconds: 0 }],
  workflow: bobs.runIds.map((rerun) => ({ script: "return 1;", rerun })),
  cron: ["job", bobs.jobId].flatMap((jobId) => [
    { action: "update", jobId, patch: { enabled: false } },
    ...["runs", "run", "remove"].map((action) => ({ action, jobId })),
  ]),
};

/**
 * These name nothing outside their own session, or only the web. `edit` waits for approval here, and finds its file as
 * `write` does. `message` is tried in users.test.ts, which has a chat.
 */
const untried = [
  ...["agents_list", "sessions_yield", "structured_output", "process", "web_fetch", "web_search", "browser"],
  ...["edit", "message"],
];

/** The answers. A call that its tool refuses for its form would prove nothing, so that fails the test. */
async function tryTool(as, tool, calls) {
  const answers = [];
  for (const args of calls) {
    const answer = await (await as.fetch("/tools/invoke", { json: { tool, args } })).text();
    expect(answer, `${tool} ${JSON.stringify(args)}`).not.toMatch(
      /Tool not available|Bad arguments|"warnings"|Warning: /,
    );
    answers.push(answer);
  }
  return answers;
}

test("every tool is tried, and each that reads does show Bob his own data", async () => {
  const { reply } = await covey.say("main", "/tools");
  const known = [...Object.keys(reading), ...Object.keys(changing), ...untried];
  expect([...reply.matchAll(/`(\w+)`/g)].map(([, name]) => name).filter((name) => !known.includes(name))).toEqual([]);
  for (const [tool, calls] of Object.entries(reading))
    expect((await tryTool(bob, tool, calls)).some(shows), tool).toBe(true);
});

test.each([
  ["another user", "cat"],
  ["a session without a user", undefined],
])(
  "no tool gives %s anything of a user's",
  async (_, user) => {
    const caller = user ? covey.as(user) : covey;
    await caller.ask("hello", "main");
    await caller.invoke("write", { path: "memory/own.md", content: "marker" });
    for (const [tool, calls] of [...Object.entries(reading), ...Object.entries(changing)])
      expect((await tryTool(caller, tool, calls)).filter(shows), tool).toEqual([]);
    await expectBobUntouched();
  },
  120_000,
);
