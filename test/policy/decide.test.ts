import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decide, httpDenied, needsApproval } from "../../src/policy/decide.ts";
import { matchesTool } from "../../src/text/tool-names.ts";
import { configSchema } from "../support/config.ts";

const SESSION = [
  "sessions_list",
  "sessions_history",
  "sessions_send",
  "sessions_spawn",
  "sessions_yield",
  "subagents",
  "session_status",
];
const WORKSPACE = ["read", "write", "edit", "apply_patch", "exec"];
const TOOLS = [
  ...SESSION,
  ...WORKSPACE,
  "web_search",
  "web_fetch",
  "browser",
  "message",
  "cron",
  "agents_list",
  "docs__find",
];
const MAIN = { agentId: "main", role: "main", sandboxed: false, provider: "acme", model: "large" };

const configOf = (tools, own?) =>
  configSchema.parse({ tools, agents: { list: [{ id: "main", tools: own }, { id: "other" }] } });
const toolsOf = (config, subject = {}) => TOOLS.filter((tool) => decide(config, { ...MAIN, ...subject }, tool).allowed);
const without = (...names) => TOOLS.filter((tool) => !names.includes(tool));

test.each([
  [undefined, TOOLS],
  ["full", TOOLS],
  ["minimal", ["session_status"]],
  ["messaging", ["sessions_list", "sessions_history", "sessions_send", "session_status", "message", "docs__find"]],
  ["coding", without("browser", "message", "agents_list")],
])("the profile %s has its tools", (profile, tools) => {
  expect(toolsOf(configOf({ profile }))).toEqual(tools);
});

test("an agent's profile and alsoAllow replace the shared ones, for that agent alone", () => {
  const config = configOf({ profile: "minimal", alsoAllow: ["read"] }, { alsoAllow: ["browser"] });
  expect(toolsOf(config)).toEqual(["session_status", "browser"]);
  expect(toolsOf(config, { agentId: "other" })).toEqual(["session_status", "read"]);
  expect(toolsOf(configOf({ profile: "minimal" }, { profile: "full" }))).toEqual(TOOLS);
});

test("a leaf loses the session and system tools, and an orchestrator gets back those for its children", () => {
  expect(toolsOf(configOf({}), { role: "leaf" })).toEqual(without(...SESSION, "cron", "agents_list"));
  expect(toolsOf(configOf({}), { role: "orchestrator" })).toEqual(
    without("sessions_send", "session_status", "cron", "agents_list"),
  );
});

test("the sub-agent allow list brings nothing back, and does not touch a main session", () => {
  const config = configOf({ profile: "coding", subagents: { tools: { allow: ["browser", "cron", "read"] } } });
  expect(toolsOf(config, { role: "leaf" })).toEqual(["read"]);
  expect(toolsOf(config)).toContain("exec");
});

test("a sandboxed session has only the session and workspace tools until the config adds more", () => {
  const sandboxed = (tools, own?) =>
    toolsOf(configOf({ sandbox: { tools } }, { sandbox: { tools: own } }), { sandboxed: true });
  expect(sandboxed(undefined)).toEqual([...SESSION, ...WORKSPACE]);
  expect(sandboxed({ alsoAllow: ["browser", "bundle-mcp"] })).toEqual([
    ...SESSION,
    ...WORKSPACE,
    "browser",
    "docs__find",
  ]);
  expect(sandboxed({ allow: [] })).toEqual(without("browser", "cron"));
  expect(sandboxed({ allow: ["exec"], deny: ["edit"] }, { allow: ["read", "edit"] })).toEqual(["read"]);
});

test("a model's entry replaces its provider's, but not the provider's deny list", () => {
  const config = configOf({
    byProvider: { Acme: { allow: ["read"], deny: ["exec"] }, "acme/large": { allow: ["edit", "exec"] } },
  });
  expect(toolsOf(config)).toEqual(["edit"]);
  expect(toolsOf(config, { model: "small" })).toEqual(["read"]);
  expect(toolsOf(config, { provider: "else" })).toEqual(TOOLS);
});

test("allowing write allows apply_patch, and denying write does not deny it", () => {
  expect(toolsOf(configOf({ allow: ["write"] }))).toEqual(["write", "apply_patch"]);
  expect(toolsOf(configOf({ deny: ["write"] }))).toEqual(without("write"));
});

const deny = { deny: ["exec"] };
test.each([
  ["profile", { profile: "minimal", ...deny }, undefined, {}, '"minimal"'],
  ["provider", { byProvider: { acme: { profile: "messaging" } } }, undefined, {}, '"messaging"'],
  ["provider", {}, { byProvider: { acme: deny } }, {}, "agent's tools.byProvider.acme.deny"],
  ["tenant", { allow: ["read"] }, deny, {}, "not in tools.allow"],
  ["agent", {}, deny, { chat: [deny] }, "agent's tools.deny"],
  ["chat", {}, undefined, { chat: [{}, deny] }, "chat's tools.deny"],
  ["sandbox", { sandbox: { tools: deny } }, undefined, { sandboxed: true }, "tools.sandbox.tools.deny"],
  ["subagent", { subagents: { tools: deny } }, undefined, { role: "leaf" }, "tools.subagents.tools.deny"],
  ["spawn", {}, undefined, { narrowed: [{ allow: ["read"] }, { allow: ["exec"] }] }, "spawn's tools.allow"],
])("a refusal by the stage %s names it and its key", (stage, tools, own, subject, key) => {
  const decision = decide(configOf(tools, own), { ...MAIN, ...subject }, "exec");
  expect(decision).toEqual({ allowed: false, stage, reason: expect.stringContaining(key) });
});

test.each([
  [" Bash ", "exec", true],
  ["automations", "cron", true],
  ["GROUP:FS", "edit", true],
  ["group:openclaw", "exec", false],
  ["group:plugins", "docs__find", true],
  ["group:plugins", "web_fetch", false],
  ["docs__*", "Docs__Find", true],
  ["sessions_*", "session_status", false],
  ["web.fetch", "web_fetch", false],
  ["rea*ead", "read", false],
  [`${"*a".repeat(200)}*b`, "a".repeat(5000), false],
])("pattern %# matches or not as OpenClaw's would", (pattern, tool, matches) => {
  expect(matchesTool([pattern], tool)).toBe(matches);
});

test("/tools/invoke withholds exec and cron but not the session tools, and gateway.tools changes that", () => {
  const withheld = (tools) => TOOLS.filter((tool) => httpDenied(configSchema.parse({ gateway: { tools } }), tool));
  expect(withheld(undefined)).toEqual(["apply_patch", "exec", "cron"]);
  expect(withheld({ allow: ["exec", "cron"], deny: ["cron", "browser"] })).toEqual(["apply_patch", "browser", "cron"]);
});

const seeded = { seed: 8, numRuns: 300 };
const names = fc.array(fc.constantFrom(...TOOLS, "*", "web_*", "group:fs", "group:sessions", "bundle-mcp", "BASH"), {
  maxLength: 5,
});
const some = (fields) => fc.record(fields, { requiredKeys: [] });
const lists = some({ allow: names, deny: names });
const policy = {
  allow: names,
  deny: names,
  alsoAllow: names,
  profile: fc.constantFrom("minimal", "messaging", "coding", "full"),
};
const scope = some({
  ...policy,
  byProvider: some({ acme: some(policy), "acme/large": some(policy) }),
  sandbox: some({ tools: some({ allow: names, deny: names, alsoAllow: names }) }),
});
const subjects = some({ role: fc.constantFrom("main", "orchestrator", "leaf"), sandboxed: fc.boolean() });

test("whatever else the config says, a tool that a deny list names is never allowed", async () => {
  const property = fc.property(scope, scope, subjects, (tools, own, subject) => {
    const denied = [tools, own]
      .flatMap((it) => [it, ...Object.values(it.byProvider ?? {})])
      .flatMap((it) => it.deny ?? []);
    expect(toolsOf(configOf(tools, own), subject).filter((tool) => matchesTool(denied, tool))).toEqual([]);
  });
  await fc.assert(property, seeded);
});

test("a chat, a spawn, a sandbox or a lower role can only remove tools", async () => {
  const property = fc.property(scope, scope, subjects, lists, (tools, own, subject, extra) => {
    const config = configOf({ ...tools, subagents: { tools: extra } }, own);
    const before = toolsOf(config, subject);
    for (const change of [{ chat: [extra] }, { narrowed: [extra] }, { sandboxed: true }, { role: "leaf" }]) {
      expect(before).toEqual(expect.arrayContaining(toolsOf(config, { ...subject, ...change })));
    }
  });
  await fc.assert(property, seeded);
});

test("a wildcard matches just what the same regular expression does", async () => {
  const word = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  const property = fc.property(word("a", "b", "*"), word("a", "b"), (pattern, name) => {
    expect(matchesTool([pattern], name)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
  });
  await fc.assert(property, { ...seeded, numRuns: 2000 });
});

test.each([
  ["read", "memory_get"],
  ["group:fs", "memory_search"],
  ["sessions_history", "sessions_search"],
])("whatever restricts %s restricts %s", (name, tool) => {
  const deny = [name];
  const isAllowed = (config, subject = {}) => decide(config, { ...MAIN, ...subject }, tool).allowed;
  const guarded = configSchema.parse({ approvals: { tools: deny }, gateway: { tools: { deny } } });
  expect([isAllowed(guarded), needsApproval(guarded, "main", tool), httpDenied(guarded, tool)]).toEqual([
    true,
    true,
    true,
  ]);
  expect([
    isAllowed(configOf({ deny })),
    isAllowed(configOf({}, { deny })),
    isAllowed(configOf({ byProvider: { acme: { deny }, "acme/large": {} } })),
    isAllowed(configOf({}), { chat: [{ deny }] }),
    isAllowed(configOf({}), { narrowed: [{ deny }] }),
  ]).not.toContain(true);
});

test("an agent can have its notes without read", () => {
  const configs = [{ deny: ["group:fs"], alsoAllow: ["group:memory"] }, { allow: ["group:memory"] }];
  for (const tools of configs) expect(decide(configOf(tools), MAIN, "memory_get")).toEqual({ allowed: true });
});
