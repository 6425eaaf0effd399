import { afterAll, expect, test } from "vitest";
import { acpLimits } from "../../src/extensions/acp/limits.ts";
import { acpConfig, harnessTasks, startBridge } from "../acp/bridge.ts";
import { startCovey, until } from "../support/index.ts";

const covey = await startCovey();
afterAll(() => covey.close());

const PATIENCE_MS = 240_000;

async function startHeld(text, onFinished) {
  const bridge = await startBridge();
  const tenant = await covey.tenant({ acp: acpConfig(bridge) });
  onFinished(() => tenant.expectAtRest().finally(() => bridge.close()));
  const tasks = harnessTasks(tenant);
  const { runId } = await tenant.invoke("sessions_spawn", { task: text, runtime: "acp", agentId: "scripted" });
  await until(() => bridge.prompts().length > 0);
  const reaches = (check) => until(async () => [await tasks.task(runId)].find(check), PATIENCE_MS);
  return { bridge, tenant, runId, reaches, ended: () => reaches(({ state }) => state === "ended") };
}

test.concurrent("a bridge that falls silent is noticed, and the session is resumed when it is back", async ({
  onTestFinished,
}) => {
  const { bridge, reaches, ended } = await startHeld("TOOL HOLD", onTestFinished);
  bridge.signal("SIGSTOP");
  await reaches(({ lastError }) => lastError?.includes("no ping")).finally(() => bridge.signal("SIGCONT"));
  expect(await ended()).toMatchObject({ outcome: "success" });
  expect(bridge.sent("session/load")).toHaveLength(1);
  expect(bridge.running()).toEqual([]);
});

test.concurrent("a bridge that stays away ends its run, and later ones, with the cause", async ({ onTestFinished }) => {
  const { bridge, tenant, ended } = await startHeld("TOOL HOLD", onTestFinished);
  await bridge.kill("SIGTERM");
  const gaveUp = (attempts) => ({
    outcome: "error",
    lastError: expect.stringMatching(`cannot be reached.*\n.*after ${attempts} attempts`),
  });
  const tasks = harnessTasks(tenant);
  expect(await tasks.ended(await tasks.start("later"))).toMatchObject(gaveUp(acpLimits.harnessConnects));
  expect(await ended()).toMatchObject(gaveUp(acpLimits.harnessReconnects));
});

test.concurrent("a steer reaches a harness that gives no sign of life", async ({ onTestFinished }) => {
  const { tenant, runId, ended } = await startHeld("SILENT", onTestFinished);
  await tenant.invoke("subagents", { action: "steer", target: runId, message: "turn left" });
  expect((await ended()).result).toContain("HARNESS heard left");
});

test.concurrent("a suspension ends the harness, and its session goes on afterwards", async ({ onTestFinished }) => {
  const { bridge, tenant, ended } = await startHeld("TOOL HOLD", onTestFinished);
  await tenant.admin.post(`/admin/tenants/${tenant.id}/suspend`);
  await until(() => bridge.running().length === 0, PATIENCE_MS);
  await tenant.admin.post(`/admin/tenants/${tenant.id}/resume`);
  expect(await ended()).toMatchObject({ outcome: "success" });
  expect(bridge.prompts()).toEqual(["TOOL HOLD", expect.not.stringContaining("HOLD")]);
});

test.concurrent("a harness that is no longer allowed is stopped at work", async ({ onTestFinished }) => {
  const { bridge, tenant, ended } = await startHeld("HOLD", onTestFinished);
  await tenant.configure({ acp: acpConfig(bridge, { allowedAgents: ["other"] }) });
  expect(await ended()).toMatchObject({ outcome: "error", lastError: expect.stringContaining("acp.allowedAgents") });
  expect(bridge.running()).toEqual([]);
});

test("a deployment does not reach a bridge at a private address", async ({ onTestFinished }) => {
  const bridge = await startBridge();
  const deployed = await startCovey({ dev: false, config: { acp: acpConfig(bridge) } });
  onTestFinished(() => Promise.all([bridge.close(), deployed.close()]));
  const tasks = harnessTasks(deployed);
  expect((await tasks.ended(await tasks.start("go"))).lastError).toContain("private address");
  expect(bridge.sent("started")).toEqual([]);
});
