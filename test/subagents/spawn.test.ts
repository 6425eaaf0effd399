import { afterAll, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { hang, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

const quiet = () => say("NO_REPLY");
const model = await startModel(quiet);
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

const tenantWith = (subagents, list = [{ id: "main" }, { id: "other" }], more = {}) =>
  covey.tenant(modelConfig(model, { agents: { defaults: { subagents }, list }, ...more }));

let spawns = 0;
/** Gives the spawn's answer, and the child's first request to its model. */
async function childOf(tenant, args = {}, sessionKey = undefined) {
  const who = `child${++spawns}`;
  const answer = await tenant.invoke("sessions_spawn", { task: `WHO_${who}`, ...args }, sessionKey);
  expect(answer.error).toBeUndefined();
  return { answer, call: await until(() => model.of(who)[0]) };
}

test("a spawn whose optional fields are blank, or are ACP's, is accepted", async () => {
  const { answer } = await childOf(covey, {
    streamTo: "parent",
    resumeSessionId: "",
    agentId: "",
    taskName: null,
    budget: { usd: null },
  });

  expect(answer).toEqual({
    status: "accepted",
    runId: expect.any(String),
    childSessionKey: expect.stringMatching(/^agent:main:subagent:[\w-]{36}$/),
    warnings: [expect.stringContaining("`streamTo` was ignored")],
  });
  expect((await covey.get(`/v1/tasks/${answer.runId}`)).sessionKey).toBe(answer.childSessionKey);
});

test.each([
  [{ task: " " }, "error", "task"],
  [{ task: "x".repeat(limits.taskChars + 1) }, "error", "task"],
  [{ label: "x".repeat(limits.labelChars + 1) }, "error", "label"],
  [{ taskName: "Bad Name" }, "error", "start with a letter"],
  [{ taskName: "all" }, "error", "reserved"],
  [{ channel: "slack" }, "error", "leave it out"],
  [{ threadId: 5 }, "error", "leave it out"],
  [{ mode: "session" }, "error", "needs thread: true"],
  [{ thread: true }, "error", "thread"],
  [{ agentId: "nobody" }, "error", 'no agent "nobody"'],
  [{ sandbox: "require" }, "forbidden", "sandbox.mode off"],
  [{ runtime: "acp" }, "forbidden", "ACP"],
])("spawn %# is refused with what to change, and starts nothing", async (args, status, cause) => {
  const answer = await covey.invoke("sessions_spawn", { task: "t", ...args }, "refused");

  expect(answer).toEqual({ status, error: expect.stringContaining(cause) });
  expect(await covey.list("/v1/tasks", { requesterSessionKey: "agent:main:refused" })).toEqual([]);
});

test("the provider sees the spawn's model, and an unknown one gives the default with a warning", async () => {
  expect((await childOf(covey, { model: "mock/other" })).call.body.model).toBe("other");

  const { answer, call } = await childOf(covey, { model: "mock/missing" });
  expect([call.body.model, answer.warning]).toEqual(["m", expect.stringContaining("mock/missing")]);
});

test("a model of a built-in provider that has no key counts as unknown", async () => {
  const { answer, call } = await childOf(covey, { model: "openai/gpt-4o" });

  expect([call.body.model, answer.warning]).toEqual(["m", expect.stringContaining("is not set up")]);
});

test("the sub-agent model comes before a target agent's own, and that before the caller's", async () => {
  const list = [{ id: "main" }, { id: "other", model: "mock/other" }];
  const [plain, pinned] = [
    await tenantWith({ allowAgents: ["*"] }, list),
    await tenantWith({ allowAgents: ["*"], model: "mock/m" }, list),
  ];

  expect((await childOf(plain, { agentId: "other" })).call.body.model).toBe("other");
  expect((await childOf(pinned, { agentId: "other" })).call.body.model).toBe("m");
  expect((await plain.invoke("agents_list", {})).agents).toEqual([
    { id: "main", runtime: "subagent", model: "mock/m" },
    { id: "other", runtime: "subagent", model: "mock/other" },
  ]);
});

test("allowAgents applies from the defaults, and then binds the caller's own id too", async () => {
  const [unset, listed] = [await tenantWith({}), await tenantWith({ allowAgents: ["other"], requireAgentId: true })];
  const statusOf = async (tenant, agentId) => (await tenant.invoke("sessions_spawn", { task: "t", agentId })).status;

  expect([await statusOf(unset, "other"), await statusOf(unset, "main")]).toEqual(["forbidden", "accepted"]);
  expect([await statusOf(listed, "Other"), await statusOf(listed, "main"), await statusOf(listed)]).toEqual([
    "accepted",
    "forbidden",
    "forbidden",
  ]);
});

test("a child under another agent has that agent's files and policy, and no memory", async () => {
  const tenant = await tenantWith({ allowAgents: ["*"] }, [{ id: "main" }, { id: "other", tools: { deny: ["exec"] } }]);
  for (const path of [
    "main/files/AGENTS.md",
    "main/files/MEMORY.md",
    "other/files/AGENTS.md",
    "other/files/MEMORY.md",
    "other/files/HEARTBEAT.md",
  ]) {
    await tenant.fetch(`/v1/agents/${path}`, { method: "PUT", body: `<${path}>` });
  }
  const filesIn = ({ system }) => system.match(/(?<=<)\w+\/files\/[\w.]+/g);
  const [own, other] = [(await childOf(tenant)).call, (await childOf(tenant, { agentId: "other" })).call];
  await Promise.all([tenant.ask("WHO_inmain", "main"), tenant.ask("WHO_elsewhere", "elsewhere")]);

  expect(filesIn(other)).toEqual(["other/files/AGENTS.md"]);
  expect([own.offered.includes("exec"), other.offered.includes("exec")]).toEqual([true, false]);
  expect(filesIn(model.of("inmain")[0])).toEqual(["main/files/AGENTS.md", "main/files/MEMORY.md"]);
  expect(filesIn(model.of("elsewhere")[0])).toEqual(["main/files/AGENTS.md"]);
});

test("a spawn's tools narrow the child's, and never widen them", async () => {
  const { call } = await childOf(covey, { tools: { allow: ["read", "edit", "sessions_spawn"], deny: ["edit"] } });

  expect(call.offered).toEqual(["read"]);
});

test("a sandboxed session cannot spawn a child that is not", async () => {
  const tenant = await tenantWith({ allowAgents: ["*"] }, [{ id: "main", sandbox: { mode: "all" } }, { id: "other" }]);

  expect(await tenant.invoke("sessions_spawn", { task: "t", agentId: "other" })).toMatchObject({ status: "forbidden" });
  expect(await tenant.invoke("sessions_spawn", { task: "t", sandbox: "require" })).toMatchObject({
    status: "accepted",
  });
});

test("a leaf that calls sessions_spawn all the same is refused", async () => {
  model.script = (call) => (call.who === "leaf" && !call.used.length ? use(spawn("WHO_grandchild")) : quiet());
  await covey.invoke("sessions_spawn", { task: "WHO_leaf" }, "leafy");
  const second = await until(() => model.of("leaf")[1]);

  expect(second.offered).not.toContain("sessions_spawn");
  expect(JSON.parse(second.results[0]).status).toBe("forbidden");
  expect(model.of("grandchild")).toEqual([]);
});

test("one child more than maxChildrenPerAgent is refused, and a repeated key spawns nothing", async () => {
  model.script = () => hang();
  const tenant = await tenantWith({ maxChildrenPerAgent: 2 });
  const keyed = async (idempotencyKey) =>
    (await tenant.post("/tools/invoke", { tool: "sessions_spawn", args: { task: "t" }, idempotencyKey })).result
      .details;
  const [first, again, second, third] = [await keyed("a"), await keyed("a"), await keyed("b"), await keyed("c")];

  expect(again).toEqual(first);
  expect(second.status).toBe("accepted");
  expect(third).toEqual({ status: "forbidden", error: expect.stringContaining("maxChildrenPerAgent") });
  await tenant.say("main", "/stop");
  await tenant.expectAtRest();
});

test("a fork starts on the caller's transcript, without the open tool call, and then its task", async () => {
  model.script = (call) =>
    call.last === "split"
      ? use(spawn("the task", { context: "fork" }))
      : call.last === "WHO_forker"
        ? say("noted")
        : quiet();
  await covey.ask("WHO_forker", "forker");
  await covey.ask("split", "forker");

  const { turns } = model.of("forker").find((call) => call.last.endsWith("the task"));
  expect(turns.map(({ content }) => content).join("|")).toMatch(/^WHO_forker\|noted\|split[|\n]+the task$/);
});

test("cleanup delete archives the child once its result is handed over, and keeps its transcript", async () => {
  model.script = quiet;
  const { childSessionKey } = (await childOf(covey, { cleanup: "delete" }, "tidy")).answer;
  const { sessionId } = await until(async () =>
    (await covey.list("/v1/sessions", { archived: "true" })).find(
      (row) => row.key === childSessionKey && row.archivedAt,
    ),
  );
  const transcript = await covey.fetch(`/v1/sessions/${childSessionKey}/transcript`);

  expect((await covey.list("/v1/sessions")).map(({ key }) => key)).not.toContain(childSessionKey);
  expect(transcript.headers.get("content-disposition")).toContain(`${sessionId}.jsonl.deleted.`);
  expect(
    (await transcript.text())
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).role),
  ).toEqual(["user", "assistant"]);
  await expect(covey.say(childSessionKey, "more")).rejects.toMatchObject({ status: 409 });
});

test("delegationMode changes the prompt, which forbids polling also without sessions_yield", async () => {
  const tenant = await tenantWith({ delegationMode: "prefer" }, undefined, { tools: { deny: ["sessions_yield"] } });
  await Promise.all([tenant.ask("WHO_prefers"), covey.ask("WHO_suggests")]);

  expect(model.of("prefers")[0].system).toMatch(/Stay responsive.*Never poll.*end your turn/);
  expect(model.of("suggests")[0].system).toMatch(/Delegate large.*Never poll.*sessions_yield/);
});
