import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { afterAll, afterEach, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import {
  delegate,
  httpHelpers,
  modelConfig,
  say,
  spawn,
  startCovey,
  startModel,
  until,
  use,
} from "../support/index.ts";

const model = await startModel(() => say("unscripted"));
const CALLBACK_SECRET = `whsec_${btoa("a secret for the callbacks")}`;
const config = modelConfig(model, {
  agents: { defaults: { subagents: { maxSpawnDepth: 2, maxConcurrent: 1 } } },
  approvals: { tools: ["write"] },
});
config.models.providers.mock.models = [{ id: "m", maxTokens: 4096, cost: { input: 10, output: 100 } }, { id: "other" }];
const covey = await startCovey({ config, secrets: { CALLBACK_SECRET } });
afterEach(() => covey.expectAtRest());
afterAll(() => Promise.all([covey.close(), model.close()]));

const ended = (runId, tenant = covey) =>
  until(() => tenant.get(`/v1/tasks/${runId}`).then((task) => task.state === "ended" && task));
const run = async (task) => ended((await covey.post("/v1/tasks", task)).runId);
const pending = (tenant = covey) => until(async () => (await tenant.list("/v1/approvals", { state: "pending" }))[0]);
const FEW_TOOLS = { allow: ["read", "sessions_spawn", "sessions_yield"] };

/** A model that reads on for ever, and writes as much as it is allowed to. */
const spender = (call) => ({
  ...use(["read", { path: `missing${call.used.length}` }]),
  pieces: [`Notes ${call.used.length}`],
  usage: { input: Math.ceil(call.bytes / 4), output: call.body.max_tokens ?? call.body.max_completion_tokens },
});

test.each([{ tokens: 14_000 }, { usd: 0.9 }])(
  "a run that is out of its budget of %j fails, says so, and hands over what it has",
  async (budget) => {
    model.script = spender;
    const { outcome, result, usage, steps } = await run({ task: "WHO_spender", budget, tools: { allow: ["read"] } });

    expect([outcome, result]).toEqual([
      "error",
      expect.stringMatching(new RegExp(`budget of .* is spent[\\s\\S]*Partial work:\nNotes ${steps - 1}`)),
    ]);
    expect(budget.tokens ? usage.input + usage.output : usage.usd).toBeLessThanOrEqual(budget.tokens ?? budget.usd);
    expect(usage.output).toBeLessThan(steps * 4096);
  },
);

test("children's budgets come out of their parent's, which keeps enough to answer, and what is left returns", async () => {
  const children = [
    spawn("WHO_greedy", { budget: { tokens: 99_000 } }),
    spawn("WHO_thrifty", { budget: { tokens: 60_000 } }),
    spawn("WHO_spender"),
  ];
  model.script = (call) => {
    if (call.who !== "head") return call.who === "spender" ? spender(call) : say("CHEAP");
    const isSecondRound =
      call.heard.includes("is spent") && call.heard.includes("CHEAP") && call.used.at(-1) !== "sessions_spawn";
    if (isSecondRound && call.used.filter((name) => name === "sessions_spawn").length === 3)
      return use(spawn("WHO_again", { budget: { tokens: 45_000 } }));
    return delegate(call, children, ["is spent", "CHEAP", '"WHO_again"\nStatus']);
  };
  const { runId, result } = await run({ task: "WHO_head", budget: { tokens: 100_000 }, tools: FEW_TOOLS });
  await covey.expectAtRest();

  expect(result).toBe("DONE");
  expect(JSON.parse(model.of("head")[1].results[0])).toEqual({
    status: "forbidden",
    error: expect.stringContaining("left to give"),
  });
  const tree = await covey.list("/v1/tasks", { rootRunId: runId });
  expect(tree).toHaveLength(4);
  expect(tree.reduce((sum, { usage }) => sum + usage.input + usage.output, 0)).toBeLessThanOrEqual(100_000);
});

test("a dollar budget on a model without a price is refused", async () => {
  await expect(covey.post("/v1/tasks", { task: "t", model: "mock/other", budget: { usd: 1 } })).rejects.toMatchObject({
    status: 400,
    type: "unpriced_model",
  });
});

const outputSchema = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };

test("a result that does not fit its schema is sent back, and the task has the parsed value", async () => {
  const replies = ["Three.", '{"count": "3"}', 'Here:\n```json\n{"count": 3}\n```'];
  model.script = () => say(replies.shift());

  expect(await run({ task: "WHO_typed", outputSchema })).toMatchObject({ outcome: "success", value: { count: 3 } });
  expect(model.of("typed").map(({ last }) => last)).toEqual([
    "WHO_typed",
    expect.stringContaining("not JSON"),
    expect.stringContaining("#/count"),
  ]);
});

test("a keyword that is null counts as not set, except for const", async () => {
  const replies = ['{"counts": [3], "none": 1}', '{"counts": [3], "none": null}'];
  model.script = () => say(replies.shift());
  const counts = { type: "array", items: { maximum: null, enum: null }, not: null, maxItems: null };
  const unset = { type: "object", properties: { counts, none: { const: null } }, required: null, $ref: null };

  expect(await run({ task: "WHO_unset", outputSchema: unset })).toMatchObject({ value: { counts: [3], none: null } });
  expect(model.of("unset")).toHaveLength(2);
});

test("repairs are bounded", async () => {
  model.script = () => say("NO_REPLY");

  expect(await run({ task: "WHO_stubborn", outputSchema })).toMatchObject({
    outcome: "error",
    lastError: expect.stringContaining("does not fit"),
  });
  expect(model.of("stubborn")).toHaveLength(1 + limits.resultRepairs);
});

test.each([
  [{ properties: { a: { type: "text" } } }, "not a type"],
  [{ pattern: "(" }, "regular expression"],
  [{ pattern: "^((a+))+$" }, "repeats a group"],
  [{ $ref: "https://example.com/schema" }, "$ref"],
  [{ allOf: Array(limits.outputSchemaRefs + 1).fill({ $ref: "#" }) }, "$refs"],
  [{ description: "x".repeat(limits.outputSchemaChars) }, "characters"],
])("schema %# is refused at the spawn", async (schema, cause) => {
  await expect(covey.post("/v1/tasks", { task: "t", outputSchema: schema })).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining(cause),
  });
});

test("a callback is signed, retried under one id, and can be sent again after a refusal", async () => {
  const [statuses, received] = [[503, 410, 204], []];
  const server = createServer(async (request, response) => {
    received.push([
      request.headers["webhook-id"],
      new Webhook(CALLBACK_SECRET).verify(await text(request), request.headers),
    ]);
    response.writeHead(statuses.shift()).end();
  }).listen(0, "127.0.0.1");
  const callbackUrl = `http://127.0.0.1:${await until(() => server.address()?.port)}/done`;
  model.script = () => say('{"count": 1}');
  const start = async () =>
    (
      await covey.fetch("/v1/tasks", {
        json: { task: "t", outputSchema, callbackUrl },
        headers: { "idempotency-key": "once" },
      })
    ).json();
  const [{ runId }, again] = [await start(), await start()];
  const delivered = (state) => until(async () => (await covey.get(`/v1/tasks/${runId}`)).delivery === state);
  await delivered("undelivered");
  expect((await covey.get(`/v1/tasks/${runId}/why`)).why).toContain("HTTP 410");
  await covey.post(`/v1/tasks/${runId}/redeliver`);
  await delivered("answered");
  server.close();

  expect(again.runId).toBe(runId);
  expect(received).toMatchObject(
    Array(3).fill([`task_${runId}`, { type: "task.ended", data: { runId, outcome: "success", value: { count: 1 } } }]),
  );
  await expect((await covey.tenant(config)).post("/v1/tasks", { task: "t", callbackUrl })).rejects.toThrow(
    "CALLBACK_SECRET",
  );
});

const writer =
  (path, content = "text") =>
  (call) =>
    call.used.length ? say(call.results[0]) : use(["write", { path, content }]);
const exists = async (path, tenant = covey) => (await tenant.fetch(`/v1/agents/main/files/${path}`)).ok;

test("a tool waits for its approval through a restart, holding no slot, and only an admin decides, once", async () => {
  model.script = writer("approved.txt", "a\u202eb");
  const { runId } = await covey.post("/v1/tasks", { task: "WHO_writer" });
  const approval = await pending();
  await until(async () => (await covey.get("/v1/lane")).held === 0);
  await covey.restart();
  const lesser = httpHelpers(covey.url, (await covey.post("/v1/keys", { scope: "write" })).key);

  expect(approval).toMatchObject({ runId, tool: "write", args: expect.stringContaining('"content": "a\\u202eb"') });
  expect(await covey.get(`/v1/tasks/${runId}`)).toMatchObject({ state: "waiting", waitingOn: "approval" });
  expect((await lesser.post("/v1/sessions/main/messages", { text: `/approve ${approval.id}` })).reply).toContain(
    "scope admin",
  );
  expect(await exists("approved.txt")).toBe(false);
  expect((await covey.say("main", `/approve ${approval.id}`)).reply).toContain("Approved: write");
  await expect(covey.post(`/v1/approvals/${approval.id}`, { decision: "deny" })).rejects.toMatchObject({ status: 409 });
  expect((await ended(runId)).outcome).toBe("success");
  expect(await exists("approved.txt")).toBe(true);
});

test("a denial, silence and a stop each leave the call unmade", async () => {
  model.script = writer("refused.txt");
  const denied = covey.ask("WHO_denied");
  await covey.post(`/v1/approvals/${(await pending()).id}`, { decision: "deny" });
  expect(await denied).toContain("A person denied");

  await covey.say("stopped", "WHO_stopped");
  const { id } = await pending();
  await covey.say("stopped", "/stop");
  await expect(covey.post(`/v1/approvals/${id}`, { decision: "approve" })).rejects.toMatchObject({ status: 409 });

  const hasty = await covey.tenant({ ...config, approvals: { tools: ["group:fs"], timeoutSeconds: 0.1 } });
  expect(await hasty.ask("WHO_ignored")).toContain("Nobody approved");
  expect([await exists("refused.txt"), await exists("refused.txt", hasty)]).toEqual([false, false]);
});

test("a call that cannot be shown to a person, or cannot wait for one, is refused", async () => {
  model.script = writer("long.txt", "x".repeat(limits.approvalArgumentChars));
  const tenant = await covey.tenant({ ...config, approvals: { tools: ["agents_list"] } });

  expect(await covey.ask("WHO_verbose")).toContain("Make smaller calls");
  expect(await tenant.invoke("agents_list", {})).toMatchObject({ status: "forbidden" });
});
