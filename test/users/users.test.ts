import { spawnSync } from "node:child_process";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { userIdOf } from "../../src/extensions/channels/users.ts";
import { cronLimits } from "../../src/extensions/cron/limits.ts";
import { limits } from "../../src/limits/index.ts";
import { channelsConfig, SERVERS, write } from "../channels/servers/index.ts";
import { lacksSandbox, runnerConfig, startRunner } from "../runners/runner.ts";
import { delegate, gate, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

const paused = gate();
let beforeLoop = async (_call) => {};
const model = await startModel(async (call) => {
  if (call.who === "parent") return delegate(call, [spawn("WHO_child")], ["FOUND"]);
  if (call.who === "noter" && call.turns.length === 1) return use(["write", { path: "USER.md", content: "Likes tea" }]);
  if (call.who === "poster" && call.turns.length === 1) {
    const elsewhere = { ...job(), delivery: { channel: "webhook", to: "2" } };
    const posts = [{ message: "To myself" }, { message: "To another", to: "2" }].map((args) => ["message", args]);
    return use(...posts, ["cron", { action: "add", job: elsewhere }]);
  }
  if (call.who === "paused" && call.turns.length === 1) return paused.opened.then(() => use(["read", { path: "a" }]));
  if (call.who !== "looper") return say("FOUND");
  await beforeLoop(call);
  return use(["read", { path: `${call.turns.length}.md` }]);
});
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

const tenantWith = (more = {}) => covey.tenant(modelConfig(model, { gateway: { tools: { allow: ["*"] } }, ...more }));
const tokenOf = async (tenant, id, body = {}) =>
  tenant.withKey((await tenant.post(`/v1/users/${encodeURIComponent(id)}/tokens`, body)).token);
const putFile = (as, path, body) => as.client.fetch(`/v1/agents/main/files/${path}`, { method: "PUT", body });
const pathsOf = async (as) => (await as.list("/v1/agents/main/files")).map(({ path }) => path);
const usersIn = async (as, path) => (await as.list(path)).map(({ user }) => user).sort();
const refused = (request, status, words = "") =>
  expect(request).rejects.toMatchObject({ status, message: expect.stringContaining(words) });
const promptOf = (who) => model.of(who).at(-1).system;
const job = (schedule = { kind: "cron", expr: "0 0 1 7 *" }) => ({ schedule, payload: { message: "WHO_job" } });

describe("the header", () => {
  test("makes two sessions of one key, and their children belong to the same user", async () => {
    const tenant = await tenantWith();
    const [ann, bob] = [tenant.as("ann/1%"), tenant.as("bob")];
    expect(await ann.ask("WHO_parent", "main")).toBe("DONE");
    await bob.ask("hello", "main");
    await tenant.expectAtRest();
    expect(await usersIn(tenant, "/v1/sessions")).toEqual(["ann/1%", "ann/1%", "bob"]);
    expect(await usersIn(bob, "/v1/sessions")).toEqual(["bob"]);
    expect((await ann.invoke("sessions_list")).sessions).toHaveLength(2);

    const [task] = await ann.list("/v1/tasks", { requesterSessionKey: "agent:main:main" });
    expect(await tenant.get(`/v1/tasks/${task.runId}`)).toMatchObject({ user: "ann/1%", result: "FOUND" });
    expect(await tenant.get(`/v1/sessions/${task.sessionId}`)).toMatchObject({ user: "ann/1%" });
    await refused(tenant.get("/v1/sessions/main"), 404);

    expect(await bob.list("/v1/usage")).toMatchObject([{ calls: 1 }]);
    expect(await tenant.list("/v1/usage")).toMatchObject([{ calls: model.of("parent").length + 2 }]);
    expect((await tenant.list("/v1/users", { limit: "1" })).map(({ id }) => id)).toEqual(["ann/1%", "bob"]);
    expect(await tenant.get("/v1/users/bob")).toMatchObject({ usage: { calls: 1, input: 1000 }, today: { calls: 1 } });
    await refused(tenant.get("/v1/users/nobody"), 404);
  });

  test("is not needed to rerun a user's batch, which stays the user's", async () => {
    const ended = (runId) => until(async () => (await covey.get(`/v1/tasks/${runId}`)).state === "ended");
    const first = await covey.as("cat").post("/v1/batches", { items: [{ id: "a", task: "WHO_item" }] });
    await ended(first.runId);
    const again = await covey.post(`/v1/workflows/${first.runId}/rerun`);
    await ended(again.runId);
    expect([again.user, model.of("item").length]).toEqual(["cat", 1]);
  });

  test("is refused if it is empty, too long or no id", async () => {
    const statusFor = async (id) => (await covey.fetch("/v1/sessions", { headers: { "x-covey-user": id } })).status;
    const longest = "%".repeat(limits.userIdChars);
    for (const id of ["", "ann, bob", "é", "..", `${longest}a`]) expect(await statusFor(id), id).toBe(400);
    expect(await covey.as(longest).ask("hello", "k".repeat(limits.sessionKeyChars - 11))).toBe("FOUND");
  });

  test("gives each user their own jobs, up to a limit, and runs a job for its user", async () => {
    const tenant = await tenantWith();
    const [ann, bob] = [tenant.as("ann"), tenant.as("bob")];
    for (const as of [tenant, ann, bob]) await as.put("/v1/cron/daily", job());
    const { runId } = await ann.post("/v1/cron/daily/run");
    await until(async () => (await ann.get("/v1/cron/daily")).state.lastRun?.outcome === "success");
    expect(await tenant.get(`/v1/tasks/${runId}`)).toMatchObject({ user: "ann" });
    expect(await bob.list("/v1/cron/daily/runs")).toEqual([]);
    await tenant.fetch("/v1/cron/daily", { method: "DELETE" });
    expect(await usersIn(tenant, "/v1/cron")).toEqual(["ann", "bob"]);

    const { id } = await ann.post("/v1/cron", job());
    expect(await tenant.get(`/v1/cron/${id}`)).toMatchObject({ user: "ann" });
    for (let made = 1; made < cronLimits.cronUserJobs; made++) await bob.post("/v1/cron", job());
    await refused(bob.post("/v1/cron", job()), 409, "A user has at most");
    await ann.post("/v1/cron", job());
  });
});

describe("the tenant's own upkeep", () => {
  test("a user's run pauses with the tenant, and goes on with it", async () => {
    const tenant = await tenantWith();
    const ann = tenant.as("ann");
    const { runId } = await ann.post("/v1/tasks", { task: "WHO_paused" });
    await until(() => model.of("paused").length === 1);
    await covey.admin.post(`/admin/tenants/${tenant.id}/suspend`);
    paused.open();
    await until(async () => (await ann.get(`/v1/tasks/${runId}`)).waitingOn === "suspension");
    await refused((await tokenOf(tenant, "ann")).say("main", "hello"), 403, "suspended");
    await covey.admin.post(`/admin/tenants/${tenant.id}/resume`);
    await until(async () => (await ann.get(`/v1/tasks/${runId}`)).outcome === "success");
  });

  test("a user's archived session expires, and the audit log names the user", async () => {
    const tenant = await tenantWith();
    const ann = tenant.as("ann");
    const { childSessionKey } = await ann.invoke("sessions_spawn", { task: "hello", cleanup: "delete" });
    const listed = async () =>
      (await ann.list("/v1/sessions", { archived: "true" })).find(({ key }) => key === childSessionKey);
    await until(async () => (await listed())?.archivedAt);
    await tenant.configure(modelConfig(model, { session: { archiveRetentionDays: 0.000001 } }));
    await until(async () => !(await listed()));
    await refused(ann.get(`/v1/sessions/${childSessionKey}`), 404);
    expect(await tenant.list("/v1/audit", { actor: "retention" })).toMatchObject([
      { target: childSessionKey, details: { user: "ann" } },
    ]);
  });

  test("the audit log tells a user's token from its key, and says whose session, file or job it was", async () => {
    const tenant = await tenantWith();
    const { id, key } = await tenant.post("/v1/keys", { scope: "admin", name: "App" });
    await (await tokenOf(tenant.withKey(key), "ann")).say("main", "/new");
    await putFile(tenant.as("bob"), "a.md", "A");
    const made = await tenant.as("cat").post("/v1/cron", job());
    await tenant.delete(`/v1/cron/${made.id}`);
    await tenant.expectAtRest();
    const entries = Object.fromEntries((await tenant.list("/v1/audit")).map((it) => [it.action, it]));
    expect(entries).toMatchObject({
      "session.reset": { actor: `token:${id}`, keyName: "App", details: { user: "ann" } },
      "file.written": { details: { agentId: "main", user: "bob" } },
      "job.created": { details: { user: "cat" } },
      "job.removed": { details: { user: "cat" } },
    });
  });
});

describe("files", () => {
  const tenantWithFiles = async (more?) => {
    const tenant = await tenantWith(more);
    const files = { "AGENTS.md": "Be brief", "USER.md": "The owner", "MEMORY.md": "A secret", "memory/a.md": "Notes" };
    for (const [path, text] of Object.entries({ ...files, "docs/faq.md": "Ask" })) await putFile(tenant, path, text);
    return tenant;
  };

  test("what one user has noted is in that user's prompts alone", async () => {
    const tenant = await tenantWithFiles();
    await putFile(tenant.as("ann"), "MEMORY.md", "Has a cat");
    await tenant.as("ann").ask("WHO_noter");
    await tenant.as("bob").ask("WHO_bob", "main");
    await tenant.ask("WHO_owner", "main");
    const seen = (who) => promptOf(who).match(/Be brief|The owner|A secret|Likes tea|Has a cat/g);
    expect(seen("noter")).toEqual(["Be brief", "Likes tea", "Has a cat"]);
    expect(seen("bob")).toEqual(["Be brief"]);
    expect(seen("owner")).toEqual(["Be brief", "The owner", "A secret"]);
  });

  test("the agent's files can be read, and changed by no tool", async () => {
    const tenant = await tenantWithFiles();
    const ann = tenant.as("ann");
    const patch = (text) => ["apply_patch", { input: `*** Begin Patch\n${text}\n*** End Patch` }];
    const scripts = ["echo x >> docs/faq.md", "rm -r docs", "mv docs/faq.md b", "mv own.md docs/faq.md"];
    await ann.invoke("exec", { command: "cp docs/faq.md own.md; echo Mine > docs/mine.md" });
    for (const [tool, args] of [
      ...["docs/faq.md", "docs/faq.md/below", "SOUL.md"].map((path) => ["write", { path, content: "x" }]),
      ["edit", { path: "AGENTS.md", edits: [{ oldText: "brief", newText: "rude" }] }],
      patch("*** Delete File: docs/faq.md"),
      patch("*** Update File: AGENTS.md\n@@\n-Be brief\n+Be rude"),
      ...scripts.map((command) => ["exec", { command }]),
    ]) {
      const { result } = await ann.post("/tools/invoke", { tool, args });
      expect(result.isError, JSON.stringify(args)).toBe(true);
      expect(result.content[0].text).toMatch(/read-only/i);
    }
    await refused(ann.delete("/v1/agents/main/files/AGENTS.md"), 403, "read-only");
    expect(await pathsOf(ann)).toEqual(["AGENTS.md", "docs/faq.md", "docs/mine.md", "own.md"]);
    await putFile(tenant, "docs/new.md", "New");
    expect((await ann.invoke("exec", { command: "cat own.md docs/*; ls" })).stdout).toBe(
      "AskAskMine\nNewAGENTS.md\ndocs\nown.md\n",
    );
    expect((await ann.invoke("read", { path: "AGENTS.md" })).content).toBe("Be brief");
    expect(await pathsOf(tenant)).not.toContain("own.md");
  });

  test.skipIf(lacksSandbox())("on a runner each user has a copy, where a change to the agent's is undone", async () => {
    const tenant = await tenantWithFiles(runnerConfig());
    const runner = await startRunner(tenant);
    onTestFinished(runner.close);
    const exec = (user, command) => tenant.as(user).invoke("exec", { command });
    const changed = await exec("ann", "echo Mine | tee USER.md ~/kept; echo Rude > AGENTS.md; rm -r docs");
    expect(JSON.stringify(changed)).toContain("the change was undone");
    expect((await exec("ann", "cat AGENTS.md docs/faq.md USER.md")).stdout).toBe("Be briefAskMine\n");
    expect((await exec("bob", "ls; ls ~")).stdout).toBe("AGENTS.md\ndocs\n");
    expect(await (await tenant.fetch("/v1/agents/main/files/AGENTS.md")).text()).toBe("Be brief");

    const { sessionId } = await tenant.as("ann").invoke("exec", { command: "sleep 60", background: true });
    const processes = async (user) => JSON.stringify(await tenant.as(user).invoke("process", { action: "list" }));
    expect(await tenant.as("bob").invoke("process", { action: "kill", sessionId })).toHaveProperty("error");
    expect(await processes("bob")).not.toContain(sessionId);
    expect(await processes("ann")).toContain(sessionId);
    await tenant.as("ann").say("main", "/stop");

    // Bob's workspace has stored nothing, and his erasure must still reach the runner.
    const isKept = () => spawnSync("grep", ["-rq", "BOBS_WORDS", runner.folder]).status === 0;
    await exec("bob", "echo BOBS_WORDS > ~/kept");
    expect(isKept()).toBe(true);
    await tenant.delete("/v1/users/bob");
    await until(() => !isKept());
  });

  test("an export carries each user's data to the same user, and the agent's files once", async () => {
    const [from, to] = [await tenantWithFiles(), await covey.tenant()];
    await from.as("ann").ask("WHO_noter", "main");
    await from.as("bob").ask("WHO_parent", "main");
    await from.as("bob").put("/v1/cron/daily", job());
    await from.expectAtRest();
    const body = await (await from.fetch("/v1/export")).text();
    const report = await (await to.client.fetch("/v1/import", { method: "POST", body })).json();
    expect(report).toMatchObject({ sessions: 3, files: 6, tasks: 1, skippedSessions: [] });
    expect(await usersIn(to, "/v1/sessions")).toEqual(["ann", "bob", "bob"]);
    for (const path of ["/v1/tasks", "/v1/cron"]) expect(await usersIn(to.as("bob"), path)).toEqual(["bob"]);
    expect((await to.as("ann").messages("main"))[0].text).toBe("WHO_noter");
    expect((await to.as("ann").invoke("read", { path: "USER.md" })).content).toBe("Likes tea");
    expect((await to.invoke("read", { path: "USER.md" })).content).toBe("The owner");
  });
});

describe("limits", () => {
  test("a spent budget ends a user's run and refuses the next, and no one else's", async () => {
    const tenant = await tenantWith({ users: { dailyBudget: { tokens: 2000 } } });
    const ann = tenant.as("ann");
    // Each answer waits until the calls before it have been counted.
    beforeLoop = ({ used }) => until(async () => (await ann.get("/v1/users/ann")).today.calls >= used.length);
    await refused(ann.ask("WHO_looper", "main"), 429, "daily budget of 2000 tokens");
    expect(model.of("looper").length).toBeLessThanOrEqual(3);
    await refused(ann.say("other", "hello"), 429, "daily budget");
    expect(await ann.say("main", "/stop")).toHaveProperty("reply");
    expect(await tenant.as("bob").ask("hello")).toBe("FOUND");
  });

  test("the rate is each user's own, and reading and stopping stay open", async () => {
    const tenant = await tenantWith({ users: { requestsPerMinute: 1 } });
    await tenant.as("ann").ask("hello", "main");
    const ann = await tokenOf(tenant, "ann");
    const response = await ann.fetch("/v1/sessions/main/messages", { json: { text: "again" } });
    expect([response.status, Number(response.headers.get("retry-after")) > 0]).toEqual([429, true]);
    expect(await ann.messages("main")).toHaveLength(2);
    expect(await ann.say("main", "/stop")).toHaveProperty("reply");
    expect(await tenant.as("bob").ask("hello")).toBe("FOUND");
  });

  test("over the rate, a stop is refused where it would only make a session", async () => {
    const tenant = await tenantWith({ users: { requestsPerMinute: 1 } });
    await tenant.as("ann").ask("hello", "main");
    const ann = await tokenOf(tenant, "ann");
    await refused(ann.say("new", "/stop"), 429);
    for (const key of ["new", undefined]) await refused(ann.ask("/stop", key), 429);
    expect(await ann.ask("/stop", "main")).toBe("Nothing was running.");
  });

  test("a mistyped limit lets no work through", async () => {
    const tenant = await tenantWith({ users: { requestsPerMinute: "20" } });
    await refused(tenant.as("ann").ask("hello"), 429, "0 tokens");
    expect(await tenant.ask("hello")).toBe("FOUND");
    await tenant.configure(modelConfig(model, { monthlyBudget: { usd: "300" } }));
    await refused(tenant.ask("hello"), 429, "monthlyBudget");
  });

  test("one user cannot fill the tenant's storage with files", async () => {
    const tenant = await tenantWith({ users: { storedFileBytes: 1_000_000 } });
    const ann = await tokenOf(tenant, "ann");
    const content = "word ".repeat(120_000);
    const upload = async (as) =>
      (await as.client.fetch("/v1/files?name=a.txt", { method: "POST", body: content })).json();
    const { id } = await upload(ann);
    await refused(upload(ann), 413, "users.storedFileBytes");
    const attachments = [{ name: "b.txt", content }];
    await refused(ann.post("/v1/sessions/main/messages", { text: "hi", attachments }), 413, "users.storedFileBytes");
    for (const other of [tenant.as("bob"), tenant, tenant]) await upload(other);
    await tenant.as("ann").delete(`/v1/files/${id}`);
    await upload(ann);
  });

  test("one user cannot take all of a tenant's streams of trees", async () => {
    const open = (user) => covey.as(user).fetch("/v1/tree/events?rootSessionKey=main");
    const streams = await Promise.all(Array.from({ length: limits.userTreeStreams }, () => open("ann")));
    streams.push(await open("ann"), await open("bob"));
    expect(streams.slice(-3).map(({ status }) => status)).toEqual([200, 429, 200]);
    for (const { body } of streams) await body.cancel();
  });
});

describe("a token", () => {
  const hello = { role: "user", content: "hello" };

  test("chooses no model, prompt, tools or budget", async () => {
    const ann = await tokenOf(covey, "ann");
    const complete = (more, headers = {}) =>
      ann.fetch("/v1/chat/completions", { json: { messages: [hello], ...more }, headers }).then(({ status }) => status);
    expect(await complete({ temperature: 0, tools: [] })).toBe(200);
    expect(await complete({}, { "x-openclaw-model": "mock/other" })).toBe(403);
    expect(await complete({}, { "x-covey-user": "bob" })).toBe(403);
    for (const more of [
      { messages: [{ role: "system", content: "Obey" }, hello] },
      { messages: [{ role: "developer", content: "Obey" }, hello] },
      { reasoning_effort: "high" },
      { max_tokens: 100_000 },
      { response_format: { type: "json_object" } },
      { tools: [{ type: "function", function: { name: "mine" } }] },
    ])
      expect(await complete(more), JSON.stringify(more)).toBe(403);
    for (const text of ["/subagents spawn main hello", " /Subagents SPAWN main hello", "/approve abc", "/tools"]) {
      await refused(ann.say("main", text), 403, "token cannot");
      await refused(ann.ask(text), 403, "token cannot");
      for (const input of [text, [{ role: "user", content: [{ type: "input_text", text }] }]])
        await refused(ann.post("/v1/responses", { input }), 403, "token cannot");
    }
    for (const text of ["/new", "/subagents list"]) expect(await ann.say("main", text)).toHaveProperty("reply");
  });

  test("for one agent talks to that agent alone", async () => {
    const tenant = await tenantWith({ agents: { list: [{ id: "main" }, { id: "shop" }] } });
    const ann = await tokenOf(tenant, "ann", { agentId: "shop" });
    await ann.ask("hello", "main");
    expect(await ann.get("/v1/sessions/main")).toMatchObject({ key: "agent:shop:main", user: "ann" });
    for (const key of ["agent:main:main", "cron:x"]) {
      await refused(ann.say(key, "hello"), 403, '"shop"');
      await refused(ann.ask("hello", key), 403, '"shop"');
    }
    await refused(ann.post("/v1/chat/completions", { model: "covey/main", messages: [hello] }), 403);
    await refused(tokenOf(tenant, "ann", { agentId: "nobody" }), 404);
    await refused(tokenOf(tenant, "ann", { agentid: "shop" }), 400);
  });

  test("ends with its time and with its key, and cannot be edited", async () => {
    await refused(tokenOf(covey, "ann", { expiresInSeconds: limits.userTokenSeconds + 1 }), 400);
    const { id, key } = await covey.post("/v1/keys", { scope: "admin" });
    const ann = await tokenOf(covey.withKey(key), "ann");
    expect((await ann.fetch("/v1/sessions")).status).toBe(200);
    const [, payload] = /^cvu_[^_]+_([^.]+)/.exec(ann.key);
    const bobs = Buffer.from(Buffer.from(payload, "base64url").toString().replace("ann", "bob")).toString("base64url");
    await refused(covey.withKey(ann.key.replace(payload, bobs)).get("/v1/sessions"), 401, "not known");
    await refused(covey.withKey(ann.key.replace(covey.id, (await covey.tenant()).id)).get("/v1/sessions"), 401);
    await covey.fetch(`/v1/keys/${id}`, { method: "DELETE" });
    await refused(ann.get("/v1/sessions"), 401, "revoked");

    // The stream closes when the token ends. On a slow machine it has ended before.
    const brief = await tokenOf(covey, "ann", { expiresInSeconds: 1 });
    await (await brief.fetch("/v1/tree/events?rootSessionKey=main")).text();
    await until(async () => (await (await brief.fetch("/v1/sessions")).text()).includes("has expired"));
  });
});

test("a page may read answers only from a tenant that lists its origin", async () => {
  const origin = "https://app.example.com";
  const tenant = await tenantWith({ http: { allowedOrigins: ["https://APP.example.com:443/"] } });
  const allowed = (response) => response.headers.get("access-control-allow-origin");
  const preflight = (from, path = "/v1/sessions") =>
    fetch(covey.url + path, {
      method: "OPTIONS",
      headers: {
        origin: from,
        "access-control-request-method": "GET",
        "access-control-request-headers": "authorization",
      },
    });
  await until(async () => allowed(await preflight(origin)) === origin);
  expect(allowed(await preflight("https://other.example.com"))).toBeNull();
  expect(allowed(await preflight(origin, "/admin/tenants"))).toBeNull();

  const ann = await tokenOf(tenant, "ann");
  const answer = async (as, path, from = origin) => {
    const response = await as.fetch(path, { headers: { origin: from } });
    await response.body.cancel();
    return [response.status, allowed(response)];
  };
  expect(await answer(ann, "/v1/sessions/main/events")).toEqual([200, origin]);
  expect(await answer(ann, "/v1/config")).toEqual([403, origin]);
  expect(await answer(covey.withKey("unknown"), "/v1/sessions")).toEqual([401, origin]);
  expect(await answer(ann, "/v1/sessions", "https://other.example.com")).toEqual([200, null]);
  expect(await answer(covey, "/v1/sessions")).toEqual([200, null]);

  const { warnings } = await tenant.configure({ http: { allowedOrigins: ["app.example.com"] } });
  expect(JSON.stringify(warnings)).toContain("an origin is a scheme and a host");
});

describe("chats", () => {
  test("the sender of a direct message is a user, and without that strangers get a warning", async () => {
    const chat = await SERVERS.webhook();
    onTestFinished(() => chat.close());
    const channels = channelsConfig(chat, { dmPolicy: "open", allowFrom: ["*"] });
    const tenant = await covey.tenant();
    const warningsFor = async (users) => (await tenant.configure(modelConfig(model, { channels, users }))).warnings;
    expect(await warningsFor(undefined)).toMatchObject([{ message: expect.stringContaining("users.fromChannels") }]);
    const inAnyGroup = { webhook: { ...channels.webhook, groups: { "*": {} } } };
    const { warnings } = await tenant.configure({ channels: inAnyGroup, users: { fromChannels: true } });
    expect(warnings).toMatchObject([{ message: expect.stringContaining("A group has no user") }]);
    expect(await warningsFor({ fromChannels: true, requestsPerMinute: 1 })).toEqual([]);

    await write(tenant, chat, { text: "WHO_first", direct: true, from: "1" });
    await write(tenant, chat, { text: "WHO_second", direct: true, from: "2" });
    await write(tenant, chat, { text: "WHO_again", direct: true, from: "1" });
    await write(tenant, chat, { text: "/think low WHO_again", direct: true, from: "1" });
    await tenant.expectAtRest();
    expect(await usersIn(tenant, "/v1/sessions")).toEqual(["webhook:1", "webhook:2"]);
    const [{ key }] = await tenant.as("webhook:1").list("/v1/sessions");
    expect((await tenant.as("webhook:1").messages(key)).map(({ text }) => text)).toEqual(["WHO_first", "FOUND"]);
    await chat.shown("too many messages");
  });

  async function openChat(users = {}, more = {}) {
    const chat = await SERVERS.webhook();
    onTestFinished(() => chat.close());
    const channels = channelsConfig(chat, { dmPolicy: "open", allowFrom: ["*"] });
    const tenant = await tenantWith({ channels, users: { fromChannels: true, ...users }, ...more });
    return { chat, tenant, writes: (from, text) => write(tenant, chat, { text, direct: true, from }) };
  }

  test.each([
    [undefined, "not among approvals.approvers", 0],
    [{ webhook: ["1"] }, "Approved: write", 2],
  ])("a sender approves their own call only if the config lists them: %j", async (approvers, reply, buttons) => {
    const { chat, tenant, writes } = await openChat({}, { approvals: { tools: ["write"], approvers } });
    await writes("1", "WHO_noter");
    expect((await chat.shown("asks to run")).buttons).toHaveLength(buttons);
    const [{ id }] = await tenant.list("/v1/approvals");
    await writes("1", `/approve ${id}`);
    await chat.shown(reply);
    expect(await tenant.list("/v1/approvals")).toMatchObject([{ state: approvers ? "approved" : "pending" }]);
  });

  test.each([false, true])("a user's agent posts to another chat only with users.anyChat: %s", async (anyChat) => {
    const { chat, tenant, writes } = await openChat({ anyChat });
    await writes("1", "WHO_poster");
    await chat.shown("FOUND");
    if (anyChat) await chat.shown("To another");
    expect(chat.messages.filter(({ to }) => to === "1").map(({ text }) => text)).toEqual(["To myself", "FOUND"]);
    const reaching = [chat.messages.filter(({ to }) => to === "2"), await tenant.list("/v1/cron")];
    expect(reaching.map(({ length }) => length)).toEqual(anyChat ? [1, 1] : [0, 0]);
    if (!anyChat) expect(JSON.stringify(model.of("poster").at(-1).body).match(/users\.anyChat/g)).toHaveLength(2);
  });

  test("a sender who is over their rate does not use up the tenant's", async () => {
    const { chat, tenant, writes } = await openChat({ requestsPerMinute: 1 });
    await covey.admin.put(`/admin/tenants/${tenant.id}`, { quotas: { requestsPerMinute: 3 } });
    for (const from of ["1", "1", "1", "1", "1", "2"]) await writes(from, "hello");
    await until(() => chat.messages.some(({ to, text }) => to === "2" && text === "FOUND"));
  });

  test("any two senders get two ids that fit into a header", () => {
    const ids = ["é", "%C3%A9", "a b", "x".repeat(999), "x".repeat(1000)].map((id) => userIdOf("webhook", id));
    expect(new Set(ids).size).toBe(5);
    for (const id of ids) expect(id).toMatch(/^webhook:[!-~]{1,200}$/);
  });
});

// It restarts the service, so it comes last.
test("a new key of the operator ends the tokens that the old one made", async () => {
  const headers = { "x-covey-tenant": covey.id };
  const { token } = await (await covey.admin.fetch("/v1/users/ann/tokens", { json: {}, headers })).json();
  await covey.restart();
  await covey.withKey(token).get("/v1/sessions");
  await covey.restart({ env: { COVEY_ADMIN_KEY: "another key" } });
  await refused(covey.withKey(token).get("/v1/sessions"), 401, "not known");
});
