import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { tenantHelpers } from "../support/api.ts";
import { delegate, hang, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

const model = await startModel((call) => {
  if (call.who === "parent") return delegate(call, [spawn("WHO_child")], ["FOUND"]);
  if (call.who === "slow") return hang();
  return call.used.length > 0 ? say("FOUND") : use(["write", { path: "a.md", content: "A" }]);
});
const covey = await startCovey({ dev: false, entry: join(import.meta.dirname, "jurisdictions.js") });
afterAll(() => Promise.all([covey.close(), model.close()]));

const create = (id, jurisdiction) =>
  covey.admin.post("/admin/tenants", { id, jurisdiction, allowPrivateUrls: true, config: modelConfig(model) });
const fixed = { status: 409, type: "jurisdiction_fixed" };

test("every object of a tenant is reached in its jurisdiction, but for the signpost", async () => {
  const tenant = tenantHelpers(covey.url, "paris", (await create("paris", "eu")).key, covey.adminKey);
  await covey.restart({ entry: join(import.meta.dirname, "jurisdictions.js") });
  expect(await tenant.ask("WHO_parent")).toBe("DONE");
  await tenant.post("/v1/tasks", { task: "WHO_slow" });
  await until(async () => (await covey.admin.list("/admin/tasks", { stuckMs: 0 })).some((it) => it.tenant === "paris"));
  await covey.admin.put("/admin/tenants/paris", { quotas: { runSteps: 9 } });
  expect(await covey.admin.post("/admin/tenants/paris/suspend")).toMatchObject({ id: "paris", jurisdiction: "eu" });
  expect(await covey.admin.list("/admin/tenants")).toMatchObject([
    { id: "default" },
    { id: "paris", jurisdiction: "eu" },
  ]);
  expect(await covey.admin.delete("/admin/tenants/paris")).toMatchObject({ state: "deleted" });
  await expect(tenant.get("/v1/tasks")).rejects.toMatchObject({ status: 401 });

  const reached = covey.logs.flatMap((line) => [...line.matchAll(/reached (\w+) (\w+) (\S+)/g)]);
  const kinds = new Set(reached.filter(([, place]) => place === "eu").map(([, , binding]) => binding));
  expect(kinds).toEqual(new Set(["TENANT", "SESSION", "LANE", "WORKSPACE"]));
  const outside = reached.filter(([, place, , name]) => place !== "eu" && !name.startsWith("v1/default"));
  expect(new Set(outside.map(([, , , name]) => name))).toEqual(new Set(["v1/paris/tenant", "v1/registry"]));
});

test("an id keeps its jurisdiction, or its lack of one", async () => {
  await create("berlin", "eu");
  await expect(create("berlin", "eu")).rejects.toMatchObject({ type: "exists" });
  await expect(covey.admin.put("/admin/tenants/berlin", { jurisdiction: "us" })).rejects.toMatchObject(fixed);
  await expect(covey.admin.put("/admin/tenants/default", { jurisdiction: "eu" })).rejects.toMatchObject(fixed);
  await expect(create("moon", "moon")).rejects.toMatchObject({ status: 400 });
  await covey.admin.delete("/admin/tenants/berlin");
  await expect(create("berlin")).rejects.toMatchObject(fixed);
  await create("berlin", "eu");
});

test("a request that is refused binds no id", async () => {
  for (const wrong of [{ config: "{" }, { providers: ["none"] }]) {
    const made = covey.admin.post("/admin/tenants", { id: "oslo", jurisdiction: "eu", ...wrong });
    await expect(made).rejects.toMatchObject({ status: 400 });
  }
  await create("oslo");
});

test("of requests that race to make one id in several places, one wins", async () => {
  for (const [id, places] of Object.entries({ first: [undefined, "eu", "us"], second: ["eu", undefined, "us"] })) {
    const results = await Promise.allSettled(places.map((place) => create(id, place)));
    expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
  }
});

test("plain workerd refuses a jurisdiction, and binds no id to it", async () => {
  await covey.restart({ entry: undefined });
  await expect(create("rome", "eu")).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining("Only a deployment on Cloudflare"),
  });
  await create("rome");
});
