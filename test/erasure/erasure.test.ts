import { randomUUID } from "node:crypto";
import { afterAll, expect, test } from "vitest";
import { channelsConfig, PERSON, SERVERS, write } from "../channels/servers/index.ts";
import { upload } from "../files/support.ts";
import { lacksSandbox, startRunner } from "../runners/runner.ts";
import { hang, modelConfig, say, spawn, startCovey, startModel, until, use, YIELD } from "../support/index.ts";
import { startReceiver } from "../support/receiver.ts";
import { filesHolding } from "../tenant/stores.ts";
import { tablesHolding } from "./stores.ts";

const newMarker = () => `Marker${randomUUID().replaceAll("-", "")}`;
const markerIn = (text: string) => /Marker[0-9a-f]{32}/.exec(text)?.[0];
const long = (text: string) => `${text} ${"filler ".repeat(12_000)} ${text}`;
/** A fork has heard its requester's name first, and an announce quotes the child's. */
const whoIs = ({ heard }) => heard.match(/(?<=(?<!")WHO_)\w+/g)?.at(-1);

/** What only the child says, where its requester is to stay. */
let secret = "";
const SCRIPTS = {
  top: ({ used }, marker) =>
    used.length > 0
      ? say(`Told of ${marker}.`)
      : use(
          ["write", { path: "notes.md", content: marker }],
          ["cron", { action: "add", job: { schedule: { at: "9d" }, payload: { message: marker } } }],
          spawn(`WHO_middle ${marker}`, { label: marker }),
          spawn(`WHO_forked ${marker}`, { context: "fork", cleanup: "delete" }),
          spawn(`WHO_asking ${marker}`),
          spawn(`WHO_endless ${marker}`),
          spawn(`WHO_ordering ${marker}`),
          ["workflow", { script: `log("${marker}"); return agents.run("WHO_wordy ${marker}");` }],
        ),
  middle: ({ used, heard }, marker) =>
    used.length === 0 ? use(spawn(`WHO_wordy ${marker}`), YIELD) : say(heard.includes("filler") ? marker : "?"),
  wordy: ({ used }, marker) =>
    used.length === 0 ? use(["write", { path: "report.md", content: `Made for ${marker}` }]) : say(long(marker)),
  ordering: (_, marker) => use(["order", { item: marker }]),
  asking: (_, marker) => use(["web_fetch", { url: `${outside.url}/${marker}` }]),
  endless: (_, marker) => hang(marker),
  keeper: ({ used }) => (used.length > 0 ? say("Noted.") : use(spawn("WHO_secretive"))),
  listener: () => say("Heard."),
  secretive: () => say(long(secret)),
  waiter: ({ used }) => (used.length > 0 ? say("Woken.") : use(spawn("WHO_endless"), YIELD)),
  expert: ({ used }) => (used.length > 0 ? say("NO_REPLY") : use(spawn("WHO_plain", { thread: true }))),
};
const model = await startModel((call) => {
  const marker = markerIn(call.heard) ?? "";
  return SCRIPTS[whoIs(call)]?.(call, marker) ?? say(`Fine. ${marker}`);
});
/** It refuses all, so traces and callbacks wait in their queues. */
const outside = Object.assign(await startReceiver(), { status: 503 });
const app = Object.assign(await startReceiver(), { status: 202 });
const chat = await SERVERS.webhook();
const covey = await startCovey();
afterAll(() => Promise.all([covey.close(), model.close(), outside.close(), app.close(), chat.close()]));

const SECRET = `whsec_${btoa("a key of thirty-two bytes, shared")}`;
const TOOLS = {
  http: { order: { url: app.url, description: "Answers later.", secret: SECRET } },
  sandbox: { tools: { allow: ["*"] } },
};
const SUBAGENTS = { maxSpawnDepth: 2, maxChildrenPerAgent: 10 };
const GATEWAY = { tools: { allow: ["exec", "sessions_send", "sessions_spawn", "write"] } };
const newTenant = (more = {}) =>
  covey.tenant(
    modelConfig(model, {
      agents: { defaults: { sandbox: { mode: "all" }, subagents: SUBAGENTS } },
      tools: TOOLS,
      gateway: GATEWAY,
      approvals: { tools: ["web_fetch"] },
      ...more,
    }),
    { secrets: { CALLBACK_SECRET: SECRET } },
  );
const TRACED = { diagnostics: { otel: { enabled: true, endpoint: outside.url, captureContent: true } } };

/** A search index keeps a word without its ending, and without the start that it shares with the one before. */
const holding = (marker: string) => tablesHolding(covey.stateFolder, marker.slice(12, -4));
const ended = (tenant, runId) => until(async () => (await tenant.get(`/v1/tasks/${runId}`)).state === "ended");
const callsOf = async (tenant) => (await tenant.list("/v1/usage")).reduce((sum, { calls }) => sum + calls, 0);
const transcriptOf = async (tenant, key) => (await tenant.fetch(`/v1/sessions/${key}/transcript`)).text();
const isGone = (marker) => until(() => holding(marker).length === 0);

/** Puts the marker through a session's features, and leaves a model call, an approval, an HTTP tool and a job waiting. */
async function plant(tenant, marker: string) {
  const keyed = { headers: { "idempotency-key": "first" } };
  await tenant.ask(`An earlier conversation about ${marker}.`, "main");
  await tenant.fetch("/v1/sessions/main/messages", { json: { text: "/new" }, ...keyed });
  const attachments = [{ fileId: await upload(tenant, `${marker}.txt`, marker) }];
  await tenant.post("/v1/sessions/main/messages", { text: `WHO_top ${marker}`, attachments });
  await until(() => app.at("/").some(({ body }) => body.includes(marker)));
  await until(async () => (await tenant.list("/v1/approvals")).some(({ args }) => args.includes(marker)));
  await until(async () => (await tenant.list("/v1/tasks")).filter(({ state }) => state === "ended").length === 5);
  await until(() => model.open().some((call) => whoIs(call) === "endless" && call.heard.includes(marker)));
  await tenant.fetch("/tools/invoke", { json: { tool: "sessions_list", idempotencyKey: "list" } });
  await tenant.invoke("write", { path: "MEMORY.md", content: `Remember ${marker}.` });
  for (const tool of ["memory_search", "sessions_search"])
    expect(JSON.stringify(await tenant.invoke(tool, { query: marker }))).toContain(marker);
}

test("an erased session leaves its marker in no table, and its key works again at once", async () => {
  const [tenant, marker] = [await newTenant(TRACED), newMarker()];
  await tenant.ask("Another conversation.", "other");
  await plant(tenant, marker);
  const { sessionId } = await tenant.get("/v1/sessions/main");
  const usedBefore = await callsOf(tenant);
  expect(holding(marker)).toEqual(
    expect.arrayContaining([
      ...["children", "chunks", "receipts", "transcript", "transcript_words_data"].map((table) => `Session/${table}`),
      ...["approvals", "cron_jobs", "sessions", "tasks"].map((table) => `Tenant/${table}`),
      ...["parts", "uploads", "passages", "passage_words_data"].map((table) => `Workspace/${table}`),
    ]),
  );
  const events = await tenant.fetch("/v1/sessions/main/events");

  expect(await tenant.delete("/v1/sessions/main")).toEqual({ key: "agent:main:main", state: "deleted" });

  expect(holding(marker)).toEqual([]);
  expect(await events.text()).toContain("event: reset");
  await until(() => model.open().length === 0);
  expect((await tenant.list("/v1/sessions", { archived: true })).map(({ key }) => key)).toEqual(["agent:main:other"]);
  for (const list of ["tasks", "approvals", "cron"]) expect(await tenant.list(`/v1/${list}`)).toEqual([]);
  for (const name of ["main", sessionId])
    await expect(tenant.get(`/v1/sessions/${name}`)).rejects.toMatchObject({ status: 404 });
  expect(await tenant.get("/v1/lane")).toMatchObject({ held: 0, queued: 0 });
  expect(await callsOf(tenant)).toBeGreaterThanOrEqual(usedBefore);
  expect(await tenant.list("/v1/audit", { action: "session.erased" })).toMatchObject([{ target: "agent:main:main" }]);
  expect(await transcriptOf(tenant, "other")).toContain("Another conversation.");

  await tenant.configure(modelConfig(model, { agents: { defaults: { sandbox: { mode: "all" } } } }));
  const repeated = { json: { text: "/new" }, headers: { "idempotency-key": "first" } };
  expect((await tenant.fetch("/v1/sessions/main/messages", repeated)).status).toBe(200);
  expect(await tenant.ask("Who am I?", "main")).toBe("Fine.");
  expect(model.calls.at(-1).turns).toHaveLength(1);
  expect(await tenant.invoke("read", { path: "notes.md" }).catch(({ message }) => ({ error: message }))).toMatchObject({
    error: expect.stringContaining("notes.md"),
  });
  expect(holding(marker)).toEqual([]);
});

test("an erased user's data can be exported first, and then is in no table", async () => {
  const tenant = await newTenant({ ...TRACED, agents: { defaults: { subagents: SUBAGENTS } } });
  const [ann, bob, marker, kept] = [tenant.as("ann@example.com"), tenant.as("bob"), newMarker(), newMarker()];
  const path = "/v1/users/ann%40example.com";
  await bob.ask(kept, "main");
  await plant(ann, marker);
  await ann.invoke("write", { path: "USER.md", content: marker });
  const task = await ann.post("/v1/tasks", { task: marker, metadata: { marker }, callbackUrl: outside.url });
  const batch = await ann.post("/v1/batches", { items: [{ id: marker, task: marker }] });
  await Promise.all([task, batch].map(({ runId }) => ended(ann, runId)));
  const browser = tenant.withKey((await tenant.post(`${path}/tokens`)).token);
  await browser.ask(marker, "from-a-browser");
  await ann.post("/v1/responses", { model: "covey", input: marker, metadata: { marker } });

  const exported = await (await tenant.fetch(`${path}/export`)).text();
  const lines = exported.trim().split("\n").map(JSON.parse);
  const typesWithMarker = new Set(
    lines.filter((line) => JSON.stringify(line).includes(marker)).map(({ type }) => type),
  );
  expect([...typesWithMarker]).toEqual(expect.arrayContaining(["session", "entry", "task", "storedFile", "record"]));
  expect(lines).toContainEqual(expect.objectContaining({ type: "file", path: "USER.md", base64: btoa(marker) }));
  expect(lines.at(-1)).toEqual({ type: "end" });
  expect(exported).not.toContain(kept);
  const usedBefore = await callsOf(tenant);

  expect(await tenant.delete(path)).toEqual({ id: "ann@example.com", state: "deleted" });

  expect(holding(marker)).toEqual([]);
  await expect(browser.get("/v1/sessions")).rejects.toMatchObject({ status: 401 });
  await until(() => model.open().length === 0);
  for (const list of ["sessions", "tasks", "approvals", "cron"]) expect(await ann.list(`/v1/${list}`)).toEqual([]);
  expect((await tenant.list("/v1/users")).map(({ id }) => id)).toEqual(["bob"]);
  expect(await callsOf(tenant)).toBeGreaterThanOrEqual(usedBefore);
  const audited = (await tenant.list("/v1/audit")).filter(({ target }) => target === "ann@example.com");
  expect(audited.map(({ action }) => action)).toEqual(expect.arrayContaining(["user.exported", "user.erased"]));
  expect(await transcriptOf(bob, "main")).toContain(kept);
  expect(await ann.ask("Who am I?", "main")).toBe("Fine.");
  expect(JSON.stringify(model.calls.at(-1).body)).not.toContain(marker);
  expect(await (await tenant.fetch("/v1/export")).text()).toMatch(/\{"type":"end"\}\n$/);

  const copy = await newTenant();
  await copy.client.fetch("/v1/import", { method: "POST", body: exported });
  expect(await transcriptOf(copy.as("ann@example.com"), "from-a-browser")).toContain(marker);
});

test("an erased child's result leaves its requester, the requester's fork and what tools read of it", async () => {
  const tenant = await newTenant();
  secret = newMarker();
  await tenant.ask("WHO_keeper", "main");
  const [{ runId, sessionKey }] = await tenant.list("/v1/tasks");
  const read = { tool: "sessions_history", args: { sessionKey }, idempotencyKey: "read" };
  expect(await (await tenant.fetch("/tools/invoke", { json: read })).text()).toContain(secret);
  const fork = await tenant.invoke("sessions_spawn", { task: "WHO_keeper", context: "fork" });
  await tenant.expectAtRest();
  expect(await transcriptOf(tenant, fork.childSessionKey)).toContain(secret);

  await tenant.delete(`/v1/sessions/${sessionKey}`);

  await isGone(secret);
  await expect(tenant.get(`/v1/tasks/${runId}`)).rejects.toMatchObject({ status: 404 });
  expect(await transcriptOf(tenant, "main")).toContain("a session that has been erased");
  expect(await tenant.ask("Go on.", "main")).toBe("Noted.");
  await tenant.expectAtRest();
});

test("what an erased session sent to another leaves that one's transcript and its search index", async () => {
  const tenant = await newTenant({ agents: {}, tools: { sessions: { visibility: "agent" } } });
  const search = async (query) =>
    (await tenant.invoke("sessions_search", { query, sessionKey: "other" }, "other")).results;
  secret = newMarker();
  await tenant.ask("A conversation of its own.", "other");
  await tenant.invoke("sessions_send", { sessionKey: "other", message: `WHO_listener ${secret}` });
  expect(await search(secret)).toHaveLength(1);

  await tenant.delete("/v1/sessions/main");

  expect(holding(secret)).toEqual([]);
  expect(await search("conversation")).toHaveLength(1);
});

test("an erased item of a batch, and an erased task, lose their results and their queued callback", async () => {
  const tenant = await newTenant();
  secret = newMarker();
  const items = [
    { id: "a", task: "WHO_secretive" },
    { id: "b", task: "Hello." },
  ];
  const batch = await tenant.post("/v1/batches", { items });
  const task = await tenant.post("/v1/tasks", { task: "WHO_secretive", label: secret, callbackUrl: outside.url });
  await Promise.all([task, batch].map(({ runId }) => ended(tenant, runId)));
  const [item] = await tenant.list("/v1/tasks", { label: "a" });

  for (const { sessionId } of [item, task]) await tenant.delete(`/v1/sessions/${sessionId}`);

  expect(holding(secret)).toEqual([]);
  const results = (await (await tenant.fetch(`/v1/batches/${batch.runId}/results`)).text()).trim().split("\n");
  expect(results.map((line) => JSON.parse(line).outcome)).toEqual(["killed", "success"]);
  await tenant.expectAtRest();
});

test("a requester that waits for a child which is erased is woken", async () => {
  const tenant = await newTenant();
  const answer = tenant.ask("WHO_waiter", "main");
  const { sessionKey } = await until(async () => (await tenant.list("/v1/tasks", { state: "running" }))[0]);
  await until(async () => (await tenant.get("/v1/sessions/main")).state === "idle");
  await tenant.delete(`/v1/sessions/${sessionKey}`);
  expect(await answer).toBe("Woken.");
  await tenant.expectAtRest();
});

test("a request that waits for an erased session is answered, and an unknown key is refused", async () => {
  const [tenant, marker] = [await newTenant(), newMarker()];
  const answer = tenant.ask(`WHO_endless ${marker}`, "main").catch((error) => error);
  await until(() => model.open().some(({ heard }) => heard.includes(marker)));
  await tenant.delete("/v1/sessions/main");
  expect(await answer).toMatchObject({ type: "run_killed" });
  await expect(tenant.delete("/v1/sessions/never")).rejects.toMatchObject({ status: 404, type: "unknown_session" });
  expect(holding(marker)).toEqual([]);
});

test("equal completions still get a session each once the first one's is erased", async () => {
  const tenant = await newTenant();
  const complete = () => tenant.post("/v1/chat/completions", { messages: [{ role: "user", content: "Same." }] });
  await complete();
  const [{ key }] = await tenant.list("/v1/sessions");
  await complete();
  await tenant.delete(`/v1/sessions/${key}`);
  await complete();
  await complete();
  expect(model.calls.at(-1).turns).toHaveLength(1);
});

test("erasing a chat's session unbinds its sub-agent's thread, and drops what waits to be posted", async () => {
  const [tenant, marker] = [await newTenant({ channels: channelsConfig(chat) }), newMarker()];
  await write(tenant, chat, { text: "WHO_expert" });
  const { threadId } = await chat.shown("is bound to");
  await write(tenant, chat, { text: marker, threadId });
  await chat.shown(marker);
  await tenant.expectAtRest();
  const [{ requesterSessionKey: key }] = await tenant.list("/v1/tasks");
  chat.faults.push("rateLimit");
  await write(tenant, chat, { text: `And again, ${marker}`, threadId });
  await until(() => chat.faults.length === 0);

  await tenant.delete(`/v1/sessions/${encodeURIComponent(key)}`);

  expect(await chat.shown("has been erased")).toMatchObject({ threadId });
  await isGone(marker);
  await tenant.expectAtRest();
});

test("a chat message that waits for its next part is erased with its sender", async () => {
  const waiting = { users: { fromChannels: true }, messages: { inbound: { debounceMs: 10_000 } } };
  const [tenant, marker] = [await newTenant({ ...waiting, channels: channelsConfig(chat) }), newMarker()];
  await write(tenant, chat, { text: marker, direct: true });
  await until(() => holding(marker).length > 0);
  await tenant.delete(`/v1/users/webhook:${PERSON}`);
  await isGone(marker);
});

test.skipIf(lacksSandbox())(
  "a runner stops an erased session's command, and removes its copy of the files",
  async () => {
    const [tenant, marker] = [await newTenant({ tools: { ...TOOLS, exec: { runner: "box" } } }), newMarker()];
    const runner = await startRunner(tenant);
    try {
      await tenant.invoke("exec", { command: `echo ${marker} | tee a.txt; sleep 600`, background: true });
      await until(() => filesHolding(runner.folder, marker).length > 0);
      await tenant.delete("/v1/sessions/main");
      expect(JSON.stringify(await tenant.invoke("exec", { command: "ls; echo listed" }))).toMatch(/"listed/);
      await until(() => filesHolding(runner.folder, marker).length === 0);
      expect(holding(marker)).toEqual([]);
    } finally {
      await runner.close();
    }
  },
);

test("erasures of a session and of a user finish through a kill, without being asked again", async () => {
  const [tenant, marker] = [await newTenant(), newMarker()];
  const script = `return Promise.all(Array.from({ length: 12 }, () => agents.run("${marker}")));`;
  for (const owner of [tenant, tenant.as("ann")])
    await ended(owner, (await owner.invoke("workflow", { script })).runId);
  const requests = ["/v1/sessions/main", "/v1/users/ann"].map((path) => tenant.delete(path).catch(() => "cut off"));
  const begun = async () => (await tenant.list("/v1/audit")).filter(({ action }) => action.endsWith(".erased"));
  await until(async () => (await begun()).length === 2);

  await covey.restart();

  await Promise.all(requests);
  await tenant.expectAtRest();
  expect(holding(marker)).toEqual([]);
  expect(await tenant.as("ann").ask("Who am I?", "main")).toBe("Fine.");
});
