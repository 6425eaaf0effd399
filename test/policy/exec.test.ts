import { afterAll, expect, test } from "vitest";
import { loadConfig } from "../../src/cli/config.ts";
import { decide, needsApproval } from "../../src/policy/decide.ts";
import { modelConfig, say, startCovey, startModel, until, use } from "../support/index.ts";

const fileOf = (shared, own?) => ({
  tools: { exec: shared },
  agents: { list: [{ id: "main", tools: { exec: own } }] },
});
const load = (file) => loadConfig(JSON.stringify(file));
const SUBJECT = { agentId: "main", role: "main", sandboxed: false, provider: "acme", model: "large" };

test.each([
  [{}, undefined, "runs"],
  [{ mode: "full" }, undefined, "runs"],
  [{ security: "full", ask: "on-miss" }, undefined, "runs"],
  [{ mode: "deny" }, undefined, "is removed"],
  [{ security: "deny", ask: "always" }, undefined, "is removed"],
  [{ mode: "ask" }, undefined, "waits"],
  [{ mode: "auto" }, undefined, "waits"],
  [{ ask: "on-miss" }, undefined, "waits"],
  [{ security: "allowlist", ask: "on-miss" }, undefined, "waits"],
  [{ security: "full", ask: "always" }, undefined, "waits"],
  [{ mode: "full" }, { security: "deny" }, "is removed"],
  [{ mode: "deny" }, { mode: "full" }, "runs"],
  [{ mode: "deny" }, { ask: "always" }, "is removed"],
  [{ security: "allowlist" }, { ask: "always" }, "waits"],
])("with tools.exec %j, and %j for the agent, exec %s", (shared, own, expected) => {
  const { config, warnings } = load(fileOf(shared, own));
  const fateOf = (tool) =>
    !decide(config, SUBJECT, tool).allowed ? "is removed" : needsApproval(config, "main", tool) ? "waits" : "runs";

  expect([fateOf("exec"), fateOf("read"), warnings]).toEqual([expected, "runs", []]);
});

test.each([
  ["tools.exec runs only listed commands", fileOf({ mode: "allowlist" })],
  ["tools.exec runs only listed commands", fileOf({ security: "allowlist" })],
  ["list[0].tools.exec runs only listed commands", fileOf({ mode: "ask" }, { ask: "off" })],
  ["tools.exec has mode beside", fileOf({ mode: "full", security: "deny" })],
  ['Did you mean "security"?', fileOf({ securty: "deny" })],
  ["allowModels restricts access", fileOf({ applyPatch: { allowModels: ["a"] } })],
  ["defaults.tools.exec.mode restricts access", { agents: { defaults: { tools: { exec: { mode: "deny" } } } } }],
])("what cannot be honoured is an error: %s", (message, file) => {
  expect(() => load(file)).toThrow(message);
});

test("a list of commands is no error where exec is denied anyway", () => {
  expect(load({ tools: { deny: ["group:runtime"], exec: { mode: "allowlist" } } }).warnings).toEqual([]);
});

const model = await startModel((call) =>
  call.used.length ? say(call.results[0]) : use(["exec", { command: "echo ran" }]),
);
const list = [{ id: "main" }, { id: "barred", tools: { exec: { mode: "deny" } } }];
const covey = await startCovey({ config: modelConfig(model, { tools: { exec: { mode: "ask" } }, agents: { list } }) });
afterAll(() => Promise.all([covey.close(), model.close()]));

test("a command waits for its approval, and an agent that is denied commands runs none", async () => {
  const answer = covey.ask("go");
  const { id, args } = await until(async () => (await covey.list("/v1/approvals", { state: "pending" }))[0]);
  await covey.post(`/v1/approvals/${id}`, { decision: "approve" });

  expect([JSON.parse(args), await answer]).toEqual([{ command: "echo ran" }, "ran"]);
  expect(await covey.ask("go", "agent:barred:main")).toContain("tools.exec is set to deny");
  await covey.expectAtRest();
});
