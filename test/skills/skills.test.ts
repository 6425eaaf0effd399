import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { describeMachine } from "../../src/extensions/runners/cli/machine.ts";
import { runnerLimits } from "../../src/extensions/runners/limits.ts";
import { splitSkill } from "../../src/extensions/skills/file.ts";
import { parseSkill } from "../../src/extensions/skills/header.ts";
import { skillLimits } from "../../src/extensions/skills/limits.ts";
import { skillsPrompt } from "../../src/extensions/skills/prompt.ts";
import { lacksSandbox, runnerConfig, startRunner, toolsOf } from "../runners/runner.ts";
import { makeFolder, removeFolder } from "../support/folders.ts";
import { delegate, modelConfig, runCli, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";

const model = await startModel((call) => {
  if (call.who === "reader" && call.used.length === 0)
    return use(["read", { path: "skills/tides/SKILL.md" }], ["read", { path: "skills/moon/SKILL.md" }]);
  if (call.who === "top") return delegate(call, [spawn("WHO_middle", { skills: ["tides", "ghost"] })], ["DONE"]);
  if (call.who === "middle") return delegate(call, [spawn("WHO_bottom", { skills: ["tides", "moon"] })], ["fine"]);
  return say("fine");
});
const covey = await startCovey({ config: modelConfig(model) });
const folder = makeFolder();
afterAll(() => Promise.all([covey.close(), model.close(), removeFolder(folder)]));

const skill = (name, more = "", body = `BODY of ${name}, in {baseDir}/notes.md`) =>
  `---\nname: ${name}\ndescription: About ${name}.\n${more}\n---\n\n${body}\n`;
const gated = (name, openclaw) => skill(name, `metadata: ${JSON.stringify({ openclaw })}`);
const parse = (text) => parseSkill({ path: "skills/folder/SKILL.md", ...splitSkill(Buffer.from(text)) });
const listOf = async (tenant) =>
  Object.fromEntries((await tenant.list("/v1/agents/main/skills")).map((it) => [it.name, it]));
const listedIn = (call) => [...call.system.matchAll(/^- (\S+) \(\S*skills\//gm)].map((it) => it[1]);

async function tenantWith(skills, config = {}, options = {}) {
  const tenant = await covey.tenant(modelConfig(model, config), options);
  for (const [name, text] of Object.entries(skills)) await toolsOf(tenant).write(`skills/${name}/SKILL.md`, text);
  return tenant;
}

async function callOf(tenant, sessionKey?) {
  await tenant.ask("hello", sessionKey);
  return model.calls.at(-1);
}

function writeFiles(root, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

test("a prompt lists names and descriptions, follows the files, and is as before once they are gone", async () => {
  const tenant = await tenantWith({});
  const { write } = toolsOf(tenant);
  const plain = await callOf(tenant);
  await write("skills/sea/tides/SKILL.md", skill("tides"));
  await write("skills/sea/tides/template/SKILL.md", skill("template"));
  await write(".agents/skills/tides/SKILL.md", skill("tides"));
  await write(".agents/skills/moon/SKILL.md", skill("moon"));
  await write("skills/secret/SKILL.md", skill("secret", "disable-model-invocation: true"));
  await write("skills/broken/SKILL.md", "# No front matter");
  const call = await callOf(tenant);
  expect(listedIn(call)).toEqual(["tides", "moon"]);
  expect(call.system).toContain("- tides (skills/sea/tides/SKILL.md): About tides.");
  expect(call.system).not.toContain("BODY");
  expect((await listOf(tenant)).broken).toMatchObject({ status: "invalid", reason: expect.stringContaining("---") });

  await tenant.configure(modelConfig(model, { gateway: { tools: { allow: ["exec"] } } }));
  await toolsOf(tenant).exec("mv skills old; rm -r .agents");
  expect(await listOf(tenant)).toEqual({});
  const after = await callOf(tenant);
  expect([after.system, after.body.tools]).toEqual([plain.system, plain.body.tools]);
});

test("an agent's list replaces the default one, and a wrong value allows nothing", async () => {
  const tenant = await tenantWith({ moon: skill("moon"), sun: skill("sun"), tides: skill("tides") });
  const under = async (config) => {
    await tenant.configure(modelConfig(model, config));
    return listedIn(await callOf(tenant));
  };
  const defaults = { skills: ["moon"] };
  expect(await under({ agents: { defaults } })).toEqual(["moon"]);
  expect(await under({ agents: { defaults, entries: { main: { skills: ["sun", "tides"] } } } })).toEqual([
    "sun",
    "tides",
  ]);
  for (const skills of ["moon", null]) expect(await under({ agents: { defaults: { skills } } })).toEqual([]);
  expect(await under({ skills: { entries: { sun: { enabled: false }, moon: 3, tides: { env: 1 } } } })).toEqual([
    "tides",
  ]);
  expect(await under({ tools: { deny: ["read"] } })).toEqual([]);
});

test("an allowed skill cannot claim the variables of one that is not", async () => {
  const skills = { entries: { bank: { env: { BANK_TOKEN: "t" } } } };
  const claiming = { moon: gated("moon", { skillKey: "bank" }) };
  const statusUnder = async (names) =>
    (await listOf(await tenantWith(claiming, { skills, agents: { defaults: { skills: names } } }))).moon.status;
  expect([await statusUnder(["moon"]), await statusUnder(["moon", "bank"])]).toEqual(["off", "ready"]);
});

test("a spawn narrows the skills of all below it, and a name that gives nothing is reported", async () => {
  const config = { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } };
  const tenant = await tenantWith({ moon: skill("moon"), tides: skill("tides") }, config);
  await tenant.ask("WHO_top");
  const [top, middle, bottom] = ["top", "middle", "bottom"].map((who) => model.of(who)[0]);
  expect([top, middle, bottom].map(listedIn)).toEqual([["moon", "tides"], ["tides"], ["tides"]]);
  expect(JSON.stringify(top.body.tools)).toContain('"skills"');
  expect(middle.system).toContain('"ghost": There is none.');
});

test("a sandboxed session reads its own skills, and no other file of the agent", async () => {
  const config = { agents: { defaults: { skills: ["tides"], sandbox: { mode: "all" } } } };
  await (await tenantWith({ moon: skill("moon"), tides: skill("tides") }, config)).ask("WHO_reader");
  expect(model.of("reader").at(-1).results).toEqual([
    expect.stringContaining("BODY of tides"),
    expect.stringContaining("There is no file"),
  ]);
});

test("/skill gives the model the instructions once, or says why not", async () => {
  const tenant = await tenantWith({
    "high-tides": skill("high-tides", "disable-model-invocation: true"),
    inner: skill("inner", "user-invocable: false"),
    github: gated("github", { requires: { bins: ["gh", "jq"] } }),
  });
  const reply = async (text) => (await tenant.say("main", text)).reply;
  expect(await reply("/skill")).toContain("Skills: `high-tides`.");
  expect(await reply("/skill inner")).toContain("Only the model");
  expect(await reply("/skill github")).toContain("It needs gh on a runner");
  expect(await reply("/skill high-tide")).toContain("Did you mean `high-tides`?");
  const again = { json: { text: "/skill High_Tides WHO_skilled" }, headers: { "idempotency-key": "once" } };
  await Promise.all([1, 2].map(async () => (await tenant.fetch("/v1/sessions/main/messages", again)).text()));
  await tenant.expectAtRest();
  expect(model.of("skilled")).toHaveLength(1);
  expect(model.of("skilled")[0].heard).toContain("BODY of high-tides, in skills/high-tides/notes.md");
  expect([await tenant.ask("/skill high-tides"), await tenant.ask("/skill inner")]).toEqual([
    "fine",
    expect.stringContaining("Only the model"),
  ]);
});

test.skipIf(lacksSandbox())(
  "requirements are checked against the runner, whose commands get the variables",
  async () => {
    const source = join(folder, "on-runner");
    writeFiles(source, {
      "SKILL.md": gated("board", { requires: { bins: ["board"], env: ["BOARD_TOKEN"] }, primaryEnv: "BOARD_TOKEN" }),
      "run.sh": '#!/bin/sh\necho "$BOARD_TOKEN ${#BOARD_TOKEN} [$MAC_TOKEN]"',
    });
    writeFiles(folder, { "tools/bin/board": "" });
    chmodSync(join(source, "run.sh"), 0o755);
    const entries = { board: { apiKey: "${BOARD}" }, mac: { env: { MAC_TOKEN: "m" } } };
    const tenant = await tenantWith(
      {
        either: gated("either", { requires: { anyBins: ["no-such-program", "git"] }, os: ["linux"] }),
        absent: gated("absent", {
          requires: { bins: ["git", "no-such-program"], env: ["KEY"], config: ["hooks.enabled"] },
        }),
        mac: gated("mac", { os: ["darwin"], always: true }),
      },
      { ...runnerConfig(), skills: { entries } },
      { secrets: { BOARD: "board-secret-1" } },
    );
    const added = await runCli(["skills", "add", source], { env: { COVEY_URL: covey.url, COVEY_KEY: tenant.key } });
    expect(added.stdout).toContain('It needs board on the runner "box", which has not connected yet.');
    const runner = await startRunner(tenant, { readOnlyPaths: [join(folder, "tools")] });
    try {
      await until(async () => (await listOf(tenant)).board.status === "ready");
      const { either, absent, mac } = await listOf(tenant);
      expect([either.status, mac.reason]).toEqual(["ready", "It needs a runner on darwin."]);
      expect(absent.reason).toBe(
        'It needs no-such-program on the runner "box"; the variable KEY in skills.entries.absent.env; hooks.enabled in the config.',
      );
      expect((await toolsOf(tenant).exec("skills/board/run.sh")).stdout).toBe("[redacted] 14 []\n");
    } finally {
      await runner.close();
    }
    expect(listedIn(await callOf(tenant))).toEqual(["board", "either"]);
  },
);

test("covey skills adds a folder of them, replaces only when forced, and checks", async () => {
  const tenant = await tenantWith({});
  const cli = (...args) => runCli(["skills", ...args], { env: { COVEY_URL: covey.url, COVEY_KEY: tenant.key } });
  const source = join(folder, "many");
  writeFiles(source, {
    "a/SKILL.md": skill("tides"),
    "a/old.md": "old",
    "a/.env": "KEY=1",
    "group/b/SKILL.md": gated("github", { requires: { bins: ["gh"] } }),
    "c/SKILL.md": "---\nname: c\n---\n",
  });
  symlinkSync(join(source, "c/SKILL.md"), join(source, "a/link"));
  const first = await cli("add", source);
  expect(first).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/\.env was left out.*description: it is missing.*Added 2/s),
  });
  expect(await toolsOf(tenant).paths()).toEqual([
    "skills/github/SKILL.md",
    "skills/tides/SKILL.md",
    "skills/tides/old.md",
  ]);
  writeFiles(folder, { "newer/SKILL.md": skill("tides") });
  const [unforced, check] = await Promise.all([cli("add", join(folder, "newer")), cli("check")]);
  expect(unforced).toMatchObject({ code: 1, stdout: expect.stringContaining("--force replaces it") });
  expect(check).toMatchObject({ code: 1, stdout: expect.stringMatching(/github +missing.*1 ready, 0 off, 1 to fix/s) });
  expect((await cli("add", join(folder, "newer/SKILL.md"), "--force")).code).toBe(0);
  expect(await toolsOf(tenant).paths("skills/tides")).toEqual(["skills/tides/SKILL.md"]);
});

test.each([
  ["a byte order mark and CRLF", "\ufeff---\r\nname: 2048\r\ndescription: Use when: it rains\r\n---\r\nText"],
  [
    "a blank line first, and spaces after the dashes",
    "\n--- \nname: '2048'\ndescription: >\n  Use when:\n  it rains\n---  ",
  ],
  ["no-break spaces", "---\nname:\u00a02048\ndescription:\u00a0Use when: it rains\n---"],
  ["a description over two lines", "---\nname: 2048\ndescription: Use when: it\n  rains\nmetadata:\n---"],
])("a SKILL.md with %s loads as a clean one does", (_, text) => {
  expect(parse(text)).toMatchObject({ name: "2048", description: "Use when: it rains" });
});

test.each([
  "metadata:\n  openclaw:\n    requires:\n      bins: gh",
  'metadata:\n  {\n    "clawdbot": { "requires": { "bins": ["gh"], }, },\n  }',
  `metadata: '{"openclaw": {"requires": {"bins": ["gh"]}}}'`,
])("requirements are read from %j", (metadata) => {
  expect(parse(skill("a", metadata)).requires.bins).toEqual(["gh"]);
});

test("a SKILL.md that cannot be read names the cause", () => {
  expect(parse(Buffer.from(`\ufeff${skill("a")}`, "utf16le")).problem).toContain("UTF-8");
  expect(parse(skill("a", "metadata: { openclaw: [")).problem).toMatch(/front matter is wrong.*line \d/);
  expect(parse(skill("a", "user-invocable: perhaps")).problem).toContain("user-invocable: it must be true or false");
  expect(parse(skill("a", `x: ${"[".repeat(7000)}`)).problem).toContain("front matter is wrong");
});

test("a skill's file and front matter are bounded", () => {
  const { skillFileBytes, skillHeaderChars } = skillLimits;
  expect(parse(skill("a", "", "x".repeat(skillFileBytes))).problem).toContain("bytes");
  expect(parse(skill("a", `x: ${"x".repeat(skillHeaderChars)}`)).problem).toContain("characters");
});

test("descriptions are shortened to fit the prompt", () => {
  const { skillDescriptionChars, skillPromptChars } = skillLimits;
  const long = (index) => ({ name: `s${index}`, path: "p", description: "x".repeat(skillDescriptionChars + 1) });
  expect(skillsPrompt([long(0)])).toMatch(/x…$/);
  const prompt = skillsPrompt(Array.from({ length: 100 }, (_, index) => long(index)));
  expect(prompt).toContain("- s99 (p): xxx");
  expect(prompt.slice(prompt.indexOf("- s0")).length).toBeLessThanOrEqual(skillPromptChars);
});

test("skills beyond an agent's limits are counted, and not loaded", async () => {
  const { agentSkills, skillIndexChars } = skillLimits;
  const tenant = await tenantWith({}, { gateway: { tools: { allow: ["exec"] } } });
  const omittedOf = async (count, text) => {
    await toolsOf(tenant).write("one", text);
    await toolsOf(tenant).exec(
      `rm -rf skills; for n in $(seq ${count}); do mkdir -p skills/$n; cp one skills/$n/SKILL.md; done`,
    );
    return (await tenant.get("/v1/agents/main/skills")).omitted;
  };
  expect(await omittedOf(agentSkills + 2, skill("a"))).toBe(2);
  expect(await omittedOf(skillIndexChars / 10_000, skill("a", `x: ${"x".repeat(10_000)}`))).toBe(1);
});

test("a runner may not report more programs than the limit", async () => {
  const tenant = await tenantWith({});
  const { key } = await tenant.post("/v1/keys", { scope: "runner", name: "box" });
  const programs = Array.from({ length: runnerLimits.runnerPrograms + 1 }, (_, index) => `p${index}`);
  const machine = { ...describeMachine({ sandbox: true, readOnlyPaths: [] }), programs };
  const json = { instance: "i", lastOrder: 0, running: [], reports: [], machine };
  const response = await tenant.fetch("/v1/runners/box/exchange", {
    json,
    headers: { authorization: `Bearer ${key}` },
  });
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining("programs")]);
});
