import { expect, test } from "vitest";
import { isChild, startChats } from "../channels/chat.ts";
import { hang, say, spawn, until, use } from "../support/index.ts";
import { filesHolding } from "./stores.ts";

const { covey, openChat } = await startChats();

const YEARLY = { kind: "cron", expr: "0 0 1 7 *" };
const config = { agents: { defaults: { sandbox: { mode: "non-main" } } } };

/** A parent that binds a thread to an expert, who writes a file into its sandbox. */
const script = (words) => (call) => {
  if (!isChild(call)) return call.used.length ? say("NO_REPLY") : use(spawn(words, { thread: true, label: words }));
  if (!call.used.length) return use(["write", { path: "notes.md", content: words }]);
  return say(call.last.includes("still there") ? "STILL HERE" : "WRITTEN");
};

/** A tenant with one of everything, each of which holds `words`. */
async function furnish(words) {
  const chat = await openChat("webhook", script(words), { config });
  const { tenant, server, write } = chat;
  await write({ text: "get me an expert" });
  const { threadId } = await server.shown("WRITTEN");
  await write({ text: "hi", direct: true, from: words });
  const [{ code }] = await until(
    async () => (await tenant.list("/v1/pairing")).length > 0 && tenant.list("/v1/pairing"),
  );
  await tenant.post("/v1/pairing/approve", { code });
  await server.shown("let in");
  await tenant.put("/v1/cron/yearly", { schedule: YEARLY, payload: { message: words } });
  await tenant.fetch("/v1/agents/main/files/shared.md", { method: "PUT", body: words });
  const { sessionKey } = await until(async () => (await tenant.list("/v1/tasks"))[0]);
  return { ...chat, threadId, sandboxFile: `/v1/sessions/${sessionKey}/files/notes.md` };
}

const textAt = async (tenant, path) => (await tenant.client.fetch(path)).text();

test("jobs, pairings, workspaces, sandboxes and thread bindings are erased with a tenant, and come back from its export", async () => {
  const words = "words-that-move";
  const { tenant, server, write, configure, threadId, sandboxFile } = await furnish(words);
  const read = async () => ({
    jobs: await tenant.list("/v1/cron"),
    pairings: await tenant.list("/v1/pairing"),
    files: [await textAt(tenant, "/v1/agents/main/files/shared.md"), await textAt(tenant, sandboxFile)],
    writers: (await tenant.list(sandboxFile.replace("/notes.md", ""))).map((file) => file.writtenBy),
  });
  const before = await read();
  expect(before).toMatchObject({ jobs: [{ id: "yearly" }], pairings: [{ senderId: words }], files: [words, words] });
  const exported = await textAt(tenant, "/v1/export");

  await covey.admin.delete(`/admin/tenants/${tenant.id}`);
  await until(() => filesHolding(covey.stateFolder, words).length === 0);
  Object.assign(tenant, await until(() => covey.tenant(undefined, { id: tenant.id })));
  expect([await tenant.list("/v1/cron"), await tenant.list("/v1/pairing")]).toEqual([[], []]);

  // The child is long idle, so only its binding keeps it from the archive.
  const body = exported.replace(/(?<="type":"session".*"updatedAtMs":)\d+/g, "1");
  // The third file is the copy of notes.md that the task lists as produced.
  expect(body).toMatch(/"type":"storedFile".*"notes.md"/);
  expect(await (await tenant.fetch("/v1/import", { method: "POST", body })).json()).toMatchObject({ files: 3 });
  expect(await read()).toEqual(before);
  await configure();
  await write({ text: "still there?", threadId, mention: false });
  expect(await server.shown("STILL HERE")).toMatchObject({ threadId });
  await tenant.delete("/v1/cron/yearly");
});

test("a session that an import skips keeps its own sandbox", async () => {
  const gateway = { tools: { allow: ["write"] } };
  const [source, target] = [await covey.tenant({ ...config, gateway }), await covey.tenant({ ...config, gateway })];
  for (const tenant of [source, target]) {
    await tenant.invoke("write", { path: "notes.md", content: tenant.id }, "side");
    await tenant.ask("hello", "side");
  }
  const body = await textAt(source, "/v1/export");
  expect(body).toContain('"sandboxFile"');
  await target.client.fetch("/v1/import", { method: "POST", body });
  expect(await textAt(target, "/v1/sessions/side/files/notes.md")).toBe(target.id);
});

test("tasks that the API or a job started move with their results, and one under way ends as unknown", async () => {
  const { tenant: source } = await openChat("webhook", (call) => (call.who === "slow" ? hang() : say("FOUND")));
  const target = await covey.tenant();
  await source.put("/v1/cron/off", { enabled: false, schedule: YEARLY, payload: { message: "dig" } });
  const done = [await source.post("/v1/tasks", { task: "dig" }), await source.post("/v1/cron/off/run")];
  const read = (tenant) => Promise.all(done.map(({ runId }) => tenant.get(`/v1/tasks/${runId}`)));
  await source.expectAtRest();
  const slow = await source.post("/v1/tasks", { task: "WHO_slow" });
  const body = await textAt(source, "/v1/export");
  await source.post(`/v1/tasks/${slow.runId}/cancel`);

  for (let times = 0; times < 2; times++)
    expect(await (await target.fetch("/v1/import", { method: "POST", body })).json()).toMatchObject({ tasks: 3 });
  expect(await read(target)).toMatchObject([{ result: "FOUND" }, { result: "FOUND" }]);
  expect(await read(target)).toEqual(await read(source));
  expect(await target.get(`/v1/tasks/${slow.runId}`)).toMatchObject({ state: "ended", outcome: "unknown" });
  expect(await target.list("/v1/tasks")).toHaveLength(3);
  expect((await target.list("/v1/sessions")).filter(({ key }) => key.includes(":task:"))).toEqual([]);
  await target.expectAtRest();
});
