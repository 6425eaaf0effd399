import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { assemble } from "../../src/assemble.ts";
import { defineChannel } from "../../src/library/channel.ts";
import { defineTool, toCoreTool } from "../../src/library/tool.ts";
import { startServer } from "../net/server.ts";
import { delegate, gate, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

const SHOP_KEY = "shop-key-0123456789";
const model = await startModel(() => say("OK"));
const server = await startServer();
const covey = await startCovey({
  entry: join(import.meta.dirname, "app.js"),
  env: { SHOP: "Corner shop" },
  config: modelConfig(model),
  secrets: { SHOP_KEY },
});
afterAll(() => Promise.all([covey.close(), model.close(), server.close()]));

/** What the model is told when it makes this call. */
async function resultOf(tenant, tool, args) {
  model.script = (call) => (call.results.length > 0 ? say(call.results[0].slice(-2000)) : use([tool, args]));
  return tenant.ask("Go");
}

test("Covey is mounted beside the application's own routes, and a child uses the application's tool", async () => {
  expect(await (await covey.fetch("/shop")).text()).toBe("Open");
  model.script = (call) => {
    if (call.who === "parent") return delegate(call, [spawn("WHO_child")], ["Corner shop"]);
    return call.results.length > 0 ? say(call.results[0]) : use(["find_order", { number: "7" }]);
  };
  expect(await covey.ask("WHO_parent")).toBe("DONE");
  expect(JSON.parse(model.of("child").at(-1).results[0])).toEqual({
    number: "7",
    status: "shipped",
    shop: "Corner shop",
  });
});

test("a tool gets a narrow context, with a call id of its own for each call", async () => {
  const [first, second] = [
    await resultOf(covey, "probe", { use: "context" }),
    await resultOf(covey, "probe", { use: "context" }),
  ].map((text) => JSON.parse(text));
  expect(first.keys).toEqual([
    "callId",
    "env",
    "fetch",
    "files",
    "runId",
    "secrets",
    "sessionKey",
    "signal",
    "tenant",
    "user",
  ]);
  expect(first).toMatchObject({
    tenant: "default",
    sessionKey: expect.stringMatching(/^agent:main:/),
    runId: expect.any(String),
  });
  expect(first.callId).not.toBe(second.callId);
  const asAnn = await covey.as("ann").invoke("probe", { use: "context" });
  expect([first.user, asAnn.user]).toEqual([undefined, "ann"]);
});

test("a tool works on the files that the agent sees", async () => {
  await covey.invoke("write", { path: "in.txt", content: "grüße" });
  expect(await covey.invoke("probe", { use: "files" })).toEqual(["out/copy.txt"]);
  expect(await resultOf(covey, "read", { path: "out/copy.txt" })).toContain("GRÜSSE");
});

test("bad arguments, errors, secrets and long results reach the model as those of any tool do", async () => {
  expect(await resultOf(covey, "find_order", {})).toMatch(/number/);
  expect(await resultOf(covey, "probe", { use: "throw" })).toContain("The shop is closed.");
  const withSecret = await resultOf(covey, "probe", { use: "secret" });
  expect([withSecret.includes(`${SHOP_KEY.length} characters`), withSecret.includes(SHOP_KEY)]).toEqual([true, false]);
  expect(await resultOf(covey, "probe", { use: "long" })).toContain("read_more");
});

test("the policy and approvals apply to a tool", async () => {
  const tenant = await covey.tenant(
    modelConfig(model, { tools: { deny: ["probe"] }, approvals: { tools: ["find_order"] } }),
  );
  expect(await resultOf(tenant, "probe", { use: "context" })).toContain("may not use probe");
  const answer = resultOf(tenant, "find_order", { number: "7" });
  const { id } = await until(async () => (await tenant.list("/v1/approvals"))[0]);
  expect(await tenant.say("main", `/approve ${id}`)).toMatchObject({ reply: expect.stringContaining("Approved") });
  expect(await answer).toContain("shipped");
});

test("a tool's fetch is under the address guard, and a stop aborts its signal", async () => {
  const guarded = await covey.tenant();
  await covey.admin.put(`/admin/tenants/${guarded.id}`, { allowPrivateUrls: false });
  expect((await guarded.invoke("probe", { use: "fetch", url: server.url })).error).toMatch(/private/i);
  expect(server.requests).toEqual([]);

  server.respond = () => {};
  model.script = () => use(["probe", { use: "wait", url: server.url }]);
  await covey.say("waiting", "Go");
  const request = await until(() => server.requests.pop());
  await covey.say("waiting", "/stop");
  await request.closed;
});

test("an application's channel gets access rules, deduplication and retries", async () => {
  const pager = { token: "pager-token", url: server.url, dmPolicy: "allowlist", allowFrom: ["ada"] };
  const tenant = await covey.tenant(modelConfig(model, { channels: { pager } }));
  model.script = (call) => say(`You said: ${call.heard.match(/Hello \w+/)[0]}`);
  server.respond = (response) => response.writeHead(server.requests.length > 1 ? 200 : 503).end();
  const page = (json, token = "pager-token") =>
    tenant.fetch(`/channels/${tenant.id}/pager`, { json, headers: { "x-token": token } });

  expect((await page({ id: "1", from: "ada", text: "Hello forged" }, "wrong")).status).toBe(401);
  await page({ id: "2", from: "eve", text: "Hello stranger" });
  for (const _ of [1, 2]) expect((await page({ id: "3", from: "ada", text: "Hello there" })).status).toBe(200);
  await tenant.expectAtRest();
  const [refused, ...sent] = server.requests.map(({ text }) => JSON.parse(text));
  expect(sent).toEqual([{ to: "ada", text: "You said: Hello there", key: refused.key }]);
  expect(JSON.stringify(await tenant.get("/v1/config"))).not.toContain("pager-token");

  // It has no `sendFile`.
  await tenant.invoke("write", { path: "a.txt", content: "A" });
  await tenant.invoke("message", { channel: "pager", to: "ada", media: "a.txt" });
  await until(() => server.requests.some(({ text }) => /a\.txt.*pager cannot send files/.test(text)));
});

test("a tool or a channel that cannot work is refused when it is defined", () => {
  const tool = { name: "mine", description: "Mine.", parameters: z.object({}), execute: () => "" };
  expect(() => defineTool({ ...tool, name: "my tool" })).toThrow(/cannot name a tool/);
  expect(() => defineTool({ ...tool, name: "server__tool" })).toThrow(/cannot name a tool/);
  expect(() => defineTool({ ...tool, parameters: { type: "object" } })).toThrow(/z.object/);
  expect(() => assemble([{ name: "app", tools: [toCoreTool({ ...tool, name: "Bash" })] }])).toThrow(
    /already a tool named "exec"/,
  );
  expect(() => defineChannel({ name: "defaults", settings: z.object({}), open() {} })).toThrow(/cannot name a channel/);
});

test("with every extension left out the core delegates, and their config keys and stored data do no harm", async () => {
  const restrictions = {
    browser: { enabled: false },
    hooks: { allowedAgentIds: ["main"] },
    tools: { web: { fetch: { enabled: false } } },
  };
  const channels = { webhook: { secret: `whsec_${"A".repeat(32)}`, url: server.url } };
  const config = modelConfig(model, { ...restrictions, channels });
  const service = await startCovey({ config });
  onTestFinished(() => service.close());
  const held = gate();
  server.respond = () => held.open();
  await service.invoke("message", { channel: "webhook", to: "ada", message: "Never sent" });
  await held.opened;

  await service.restart({ entry: join(import.meta.dirname, "bare.js") });
  model.script = (call) => (call.who === "parent" ? delegate(call, [spawn("WHO_child")], ["FOUND"]) : say("FOUND"));
  expect(await service.ask("WHO_parent", "main")).toBe("DONE");
  expect(model.calls.at(-1).offered).not.toContain("message");
  expect((await service.fetch("/v1/cron")).status).toBe(404);
  expect((await service.configure(config)).warnings.map(({ path }) => path).sort()).toEqual([
    "browser",
    "channels",
    "hooks",
    "tools.web",
  ]);

  // The post that no extension can send is kept, and goes out once the extension is back.
  await until(() => service.logs.some((line) => line.includes("set_aside")));
  await service.restart({ entry: undefined });
  server.requests.length = 0;
  server.respond = (response) => response.end();
  await service.post("/v1/doctor", {});
  expect((await until(() => server.requests[0])).text).toContain("Never sent");
});
