import { Webhook } from "standardwebhooks";
import { afterAll, expect, test } from "vitest";
import { modelConfig, say, startCovey, startModel, until } from "../support/index.ts";
import { startReceiver } from "../support/receiver.ts";

const secretOf = (owner) => `whsec_${btoa(`the signing secret of the ${owner}`)}`;
const [model, receiver] = [await startModel(() => say("fine")), await startReceiver()];
// Each call is 1,100 tokens, and $0.10 on the operator's model.
const house = { api: "openai-completions", baseUrl: model.url, models: [{ id: "m", cost: { input: 100, output: 0 } }] };
const covey = await startCovey({
  env: {
    COVEY_PROVIDERS: JSON.stringify({ house }),
    COVEY_CAP_CALLBACK_URL: `${receiver.url}/operator`,
    COVEY_CALLBACK_SECRET: secretOf("operator"),
  },
});
afterAll(() => Promise.all([covey.close(), model.close(), receiver.close()]));

const secrets = { CALLBACK_SECRET: secretOf("tenant") };
const heard = (path, owner) =>
  receiver.at(path).map(({ body, headers }) => new Webhook(secretOf(owner)).verify(body, headers).data);

test("the operator's monthly cap tells both at 80% and 100%, once each, and stops calls until it is raised", async () => {
  const config = { agents: { defaults: { model: "house/m" } }, capCallbackUrl: `${receiver.url}/first` };
  const tenant = await covey.tenant(config, { secrets });
  const setTerms = (terms) => covey.admin.put(`/admin/tenants/${tenant.id}`, terms);
  await setTerms({ providers: ["house"], monthlyCapUsd: 0.5 });
  for (let call = 0; call < 4; call++) await tenant.ask("hello");
  await until(() => receiver.at("/operator").length > 0);
  await tenant.ask("hello");
  await until(() => receiver.at("/operator").length > 1);
  await setTerms({});
  await expect(tenant.ask("hello")).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining("The operator's monthly cap of $0.5 is spent for this month."),
  });
  await tenant.expectAtRest();

  const now = new Date();
  const resetsAtMs = Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1);
  const cap = { tenant: tenant.id, setBy: "operator", period: "monthly", unit: "usd", limit: 0.5, resetsAtMs };
  const expected = [
    { ...cap, percent: 80, used: 0.4 },
    { ...cap, percent: 100, used: 0.5 },
  ];
  expect(heard("/operator", "operator")).toEqual(expected);
  expect(heard("/first", "tenant")).toEqual(expected);
  await setTerms({ monthlyCapUsd: 100 });
  expect(await tenant.ask("hello")).toBe("fine");
  expect(await covey.admin.get(`/admin/tenants/${tenant.id}`)).toMatchObject({ monthlyCapUsd: 100 });
});

test("under a spent operator's cap a batch makes sessions only for the items on the tenant's own model", async () => {
  const tenant = await covey.tenant(modelConfig(model));
  await covey.admin.put(`/admin/tenants/${tenant.id}`, { providers: ["house"], monthlyCapUsd: 0 });
  const items = [1, 2, 3].map((id) => ({ id, task: "hello", model: id === 2 ? "mock/m" : "house/m" }));
  const { runId } = await tenant.post("/v1/batches", { items, retries: 2 });
  await until(async () => (await tenant.get(`/v1/tasks/${runId}`)).state === "ended");
  await tenant.expectAtRest();
  const failure = { error: expect.stringContaining("The operator's monthly cap of $0 is spent") };
  expect((await tenant.get(`/v1/tasks/${runId}`)).progress).toMatchObject({
    succeeded: 1,
    failures: [failure, failure],
  });
  expect(await tenant.list("/v1/tasks", { parentRunId: runId })).toHaveLength(1);
});

test("a callback that fails is named by the doctor, and sent again under its id after a restart", async () => {
  const config = modelConfig(model, { monthlyBudget: { tokens: 1300 }, capCallbackUrl: `${receiver.url}/second` });
  const tenant = await covey.tenant(config, { secrets });
  const problems = async () => (await tenant.get("/v1/doctor")).findings.map(({ problem }) => problem);
  receiver.status = 500;
  await tenant.ask("hello");
  expect(await until(async () => (await problems())[0])).toBe("The latest call to capCallbackUrl failed: HTTP 500");
  await covey.restart();
  receiver.status = 200;
  await tenant.expectAtRest();
  expect(receiver.at("/second").at(-1).status).toBe(200);
  expect(new Set(receiver.at("/second").map(({ headers }) => headers["webhook-id"])).size).toBe(1);
  expect(heard("/second", "tenant")[0]).toMatchObject({ setBy: "tenant", unit: "tokens", used: 1100, percent: 80 });
  expect(heard("/operator", "operator").filter((it) => it.tenant === tenant.id)).toEqual([]);
  expect(await problems()).toEqual([]);
});
