import { expect, onTestFinished, test } from "vitest";
import { releasedWorker } from "../../formats/release.ts";
import { delegate, hang, modelConfig, say, spawn, startCovey, startModel, until, use } from "../../support/index.ts";

const YEARLY = { kind: "cron", expr: "0 0 1 7 *" };
const textAt = async (covey, path) => (await covey.client.fetch(path)).text();

test("an export of the last release is imported whole, and its conversation goes on", async () => {
  const model = await startModel((call) => {
    if (call.who === "slow") return hang();
    if (call.who === "parent") return delegate(call, [spawn("WHO_child")], ["FOUND"]);
    return call.used.length > 0 ? say("FOUND") : use(["write", { path: "notes.md", content: "In the sandbox." }]);
  });
  const config = modelConfig(model, { agents: { defaults: { sandbox: { mode: "non-main" } } } });
  const [old, now] = [await startCovey({ config, entry: releasedWorker() }), await startCovey()];
  onTestFinished(() => Promise.all([old.close(), now.close(), model.close()]));

  await old.client.fetch("/v1/agents/main/files/AGENTS.md", { method: "PUT", body: "Always rhyme." });
  await old.put("/v1/cron/yearly", { schedule: YEARLY, payload: { message: "Happy new half-year." } });
  await old.ask("WHO_parent", "main");
  await old.expectAtRest();
  const [{ runId, sessionKey }] = await old.list("/v1/tasks");
  const slow = await old.post("/v1/tasks", { task: "WHO_slow" });
  await until(() => model.of("slow").length > 0);

  const read = async (covey) => ({
    messages: [await covey.messages("main"), await covey.messages(sessionKey)],
    task: await covey.get(`/v1/tasks/${runId}`),
    jobs: await covey.list("/v1/cron"),
    file: await textAt(covey, "/v1/agents/main/files/AGENTS.md"),
    sandbox: await textAt(covey, `/v1/sessions/${sessionKey}/files/notes.md`),
  });
  const before = await read(old);
  expect(before).toMatchObject({ task: { result: "FOUND" }, jobs: [{ id: "yearly" }], sandbox: "In the sandbox." });
  await now.client.fetch("/v1/import", { method: "POST", body: await textAt(old, "/v1/export") });

  expect(await read(now)).toMatchObject(before);
  expect(await now.get(`/v1/tasks/${slow.runId}`)).toMatchObject({ state: "ended", outcome: "unknown" });
  await now.configure(config);
  await now.ask("Once more", "main");
  const { system, heard } = model.calls.at(-1);
  expect([system.includes("Always rhyme."), heard.includes("FOUND")]).toEqual([true, true]);
});
