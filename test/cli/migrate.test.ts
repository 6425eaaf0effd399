import { readdirSync, readFileSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { planMigration } from "../../src/cli/migrate/plan.ts";
import { limits } from "../../src/limits/index.ts";
import { makeFolder, removeFolder } from "../support/folders.ts";
import { runCli } from "../support/process.ts";
import { job, jobRows, skill, writeDatabase, writeFiles } from "./openclaw-folder.ts";

const root = makeFolder();
afterAll(() => removeFolder(root));

const installation = (files) => writeFiles(join(root, String(readdirSync(root).length)), files);
const plan = (files, options = {}) => planMigration(installation(files), { environment: {}, ...options });
const lostOf = ({ lost }) => lost.map(({ subject, note }) => `${subject}: ${note}`).join("\n");
const withKeys = (keys, rest = {}) => ({
  models: { providers: Object.fromEntries(keys.map((apiKey, index) => [`p${index}`, { apiKey }])) },
  ...rest,
});

test("included files are merged in order, under their siblings, each relative to its includer", () => {
  const { document } = plan({
    "openclaw.json": "{ tools: { $include: ['./parts/a.json5', 'parts/b.json5'], profile: 'coding' } }",
    "parts/a.json5": "{ profile: 'full', deny: ['exec'], web: { fetch: { maxChars: 1 } } }",
    "parts/b.json5": "{ deny: { $include: 'c.json5' }, web: { fetch: { maxChars: 2 } } }",
    "parts/c.json5": "['cron']",
  });
  expect(document.tools).toMatchObject({ profile: "coding", deny: ["exec", "cron"], web: { fetch: { maxChars: 2 } } });
});

const chain = Object.fromEntries(
  Array.from({ length: limits.includeDepth + 2 }, (_, n) => [n, { $include: `${n + 1}` }]),
);
test.each([
  ["goes in a circle", "0", { 0: { $include: "openclaw.json" } }],
  ["does not exist", "0", {}],
  ["outside the config's folder", "../outside.json5", { "../outside.json5": {} }],
  ["is nested more than", "0", chain],
  ["reads more than", Array(limits.includedFiles).fill("0"), { 0: {} }],
  ["0: The config is not valid JSON5", "0", { 0: "{" }],
])("a bad include is refused: %s", (message, $include, files) => {
  expect(() => plan({ "openclaw.json": { $include }, ...files })).toThrow(message);
});

test("a variable comes from the shell, else .env, else env.vars, and only if the config needs it", () => {
  const vars = { A: "inline", B: "inline", C: "inline" };
  const rest = { env: { vars }, agents: { defaults: { model: "anthropic/m" } } };
  const environment = { A: "shell", ANTHROPIC_API_KEY: "used", GEMINI_API_KEY: "unused", COVEY_ADMIN_KEY: "operator" };
  const result = plan(
    {
      "openclaw.json": withKeys(["${A}", "${B}", "${C}", "${COVEY_ADMIN_KEY}"], rest),
      ".env": 'A=file\r\nexport B="file"\r\nOPENAI_API_KEY=own\r\nOTHER=x',
    },
    { environment },
  );
  expect(result.secrets).toEqual({
    A: "shell",
    B: "file",
    C: "inline",
    ANTHROPIC_API_KEY: "used",
    OPENAI_API_KEY: "own",
  });
  expect(lostOf(result)).toContain("secret COVEY_ADMIN_KEY: It is not in the environment");
});

test("secret references are read from files, and from programs only when asked", () => {
  const program = "console.log(JSON.stringify({ values: { [JSON.parse(fs.readFileSync(0)).ids[0]]: 'ran' } }))";
  const providers = {
    disk: { source: "file", path: "~/.openclaw/keys.json" },
    one: { source: "file", path: "one.txt", mode: "singleValue" },
    broken: { source: "file", path: "one.txt" },
    vault: { source: "exec", command: process.execPath, args: ["-e", program] },
  };
  const refs = [
    ["file", "disk", "/a~1b/key"],
    ["file", "one", "value"],
    ["file", "broken", "/x"],
    ["exec", "vault", "k"],
    ["store", "default", "KEPT"],
  ];
  const files = {
    "openclaw.json": withKeys(
      refs.map(([source, provider, id]) => ({ source, provider, id })),
      { secrets: { providers } },
    ),
    "keys.json": { "a/b": { key: "read" } },
    "one.txt": "HIDE\n",
  };
  const careful = plan(files);
  expect(careful.secrets).toEqual({ DISK_A_1B_KEY: "read", ONE_VALUE: "HIDE" });
  expect(lostOf(careful)).toMatch(/BROKEN_X.*not JSON.*\n.*VAULT_K.*--run-exec.*\n.*KEPT.*secret store/);
  expect(lostOf(careful)).not.toContain("HIDE");
  expect(plan(files, { runExec: true }).secrets.VAULT_K).toBe("ran");
});

test("an agent's stored API keys and a channel's token from .env carry over, and logins do not", () => {
  const profiles = {
    work: { type: "api_key", provider: "openai", key: "stored" },
    me: { type: "oauth", provider: "openai" },
  };
  const result = plan({
    "openclaw.json": { channels: { telegram: {} } },
    "agents/main/agent/auth-profiles.json": { profiles },
    ".env": "TELEGRAM_BOT_TOKEN=bot\nDISCORD_BOT_TOKEN=unused",
  });
  expect(result.secrets).toEqual({ AGENTS_LIST_MAIN_AUTH_PROFILES_WORK_API_KEY: "stored", TELEGRAM_BOT_TOKEN: "bot" });
  expect(lostOf(result)).toContain("me: It is no API key");
});

test("a later OpenClaw's defaults are written out, and never over the user's own settings", () => {
  const tools = { alsoAllow: ["read"], sessions: { visibility: "self" }, subagents: { tools: { deny: ["exec"] } } };
  const { document } = plan({
    "openclaw.json": { agents: { entries: { chat: { tools: { profile: "messaging" } } } }, tools },
  });
  expect(document).toMatchObject({
    agents: {
      defaults: { subagents: { maxSpawnDepth: 5, bootstrapFiles: ["AGENTS.md"] } },
      entries: { chat: { tools: { alsoAllow: ["read", "sessions_spawn", "sessions_yield", "subagents"] } } },
    },
    tools: { sessions: { visibility: "self" }, subagents: { tools: { deny: ["exec", "message"] } } },
  });
});

test.each([
  [{ meta: { lastTouchedVersion: "2026.5.12" } }, undefined, undefined],
  [{ meta: { lastTouchedVersion: "2026.10.1" }, agents: { list: [{ id: "a" }] } }, undefined, 5],
  [{ agents: { list: [{ id: "a" }] } }, undefined, undefined],
  [{}, "2026.4", undefined],
])("the version of %j, given as %s, makes the depth %s", (config, version, depth) => {
  expect(plan({ "openclaw.json": config }, { version }).document.agents.defaults?.subagents.maxSpawnDepth).toBe(depth);
});

test("each agent's workspace is found, without credentials, tooling or links that lead out", () => {
  const list = [
    { id: "main" },
    { id: "aide" },
    { id: "inner", workspace: "/home/x/.openclaw/workspace/inner" },
    { id: "none" },
  ];
  const paths = ["AGENTS.md", "memory/a b.md", ".git/HEAD", ".env", "inner/SOUL.md"].map((path) => `workspace/${path}`);
  const folder = installation({
    "openclaw.json": { agents: { list } },
    ...Object.fromEntries([...paths, "workspace-aide/USER.md"].map((path) => [path, "x"])),
  });
  symlinkSync(join(folder, "openclaw.json"), join(folder, "workspace/link"));
  const result = planMigration(folder, { environment: {} });
  expect(result.files.map(({ agentId, path }) => `${agentId}:${path}`)).toEqual([
    "main:AGENTS.md",
    "main:memory/a b.md",
    "aide:USER.md",
    "inner:SOUL.md",
  ]);
  expect(lostOf(result)).toMatch(
    /workspace of none: There is no folder.*\n.*\.env: It may hold credentials.*\n.*link: .*leads out/,
  );
});

test("API keys come out of OpenClaw's databases, an agent's own first, and OpenAI's turns embeddings on", () => {
  const store = (key, provider) =>
    JSON.stringify({ profiles: { [`${provider}:a`]: { type: "api_key", provider, key } } });
  const folder = installation({ "openclaw.json": {} });
  const shared = ["openai", "google"].map((it) => ({
    state_key: "authProfiles.store",
    value_json: store("shared", it),
  }));
  writeDatabase(join(folder, "state/openclaw.sqlite"), { config_machine_state: shared }).close();
  const own = { auth_profile_store: [{ store_json: store("own", "openai") }] };
  writeDatabase(join(folder, "agents/main/agent/openclaw-agent.sqlite"), own).close();
  const { secrets, document } = planMigration(folder, { environment: {} });
  expect(Object.values(secrets)).toEqual(["own", "shared"]);
  expect(document.memory).toEqual({ search: { provider: "openai" } });
  expect(plan({ "openclaw.json": {} }).document.memory).toBeUndefined();
  expect(() => plan({ "openclaw.json": {}, "state/openclaw.sqlite": "not a database" })).toThrow(
    /Cannot read .*sqlite/,
  );
});

test("a job carries over with its limits, or the report says why not", () => {
  const folder = installation({
    "openclaw.json": {
      commands: { ownerAllowFrom: ["*", "signal:5", "discord:7"] },
      channels: { discord: { token: "t" } },
    },
  });
  const limited = {
    kind: "agentTurn",
    message: "m",
    toolsAllow: ["read"],
    toolsAllowIsDefault: true,
    fallbacks: ["x"],
  };
  const cron_jobs = jobRows(
    job("limited", { sessionTarget: "session:x", payload: limited, delivery: { mode: "announce", channel: "last" } }),
    job("local", { schedule: { kind: "cron", expr: "0 7 * * *" }, sessionTarget: "session:x", enabled: false }),
    job("dreams", { declarationKey: "memory-core:memory-dreaming-promotion" }),
    job("shell", { payload: { kind: "command", argv: ["df"] } }),
    job("guarded", { trigger: { script: "false" } }),
  );
  writeDatabase(join(folder, "state/openclaw.sqlite"), { cron_jobs }).close();
  const result = planMigration(folder, { environment: {} });
  expect(result.jobs.map(({ definition }) => definition)).toMatchObject([
    { sessionTarget: "isolated", payload: { toolsAllow: ["read"] }, delivery: { channel: "discord", to: "user:7" } },
    { sessionTarget: "session:x", enabled: false, schedule: { tz: Intl.DateTimeFormat().resolvedOptions().timeZone } },
  ]);
  expect(lostOf({ lost: result.changed })).toMatch(
    /"limited": .*fallbacks.*fresh sub-agent.*owner.*\n.*"local": .*clock/,
  );
  expect(lostOf(result)).toMatch(/"dreams": .*housekeeping.*\n.*"shell": .*no command jobs.*\n.*"guarded": .*trigger/);
});

test("the report names what would otherwise go missing unseen", () => {
  const folder = installation({
    "openclaw.json": { tools: { deny: ["group:fs"] } },
    "workspace/HEARTBEAT.md": "Old.",
    "workspace/film.mp4": "",
  });
  truncateSync(join(folder, "workspace/film.mp4"), limits.fileBytes + 1);
  const payload = { kind: "heartbeat" };
  const reminder = {
    sessionTarget: "main",
    sessionKey: "agent:main:club",
    payload: { kind: "systemEvent", text: "t" },
  };
  writeDatabase(join(folder, "state/openclaw.sqlite"), {
    cron_jobs: jobRows(job("own", { payload }), job("left", { agentId: "gone", payload }), job("club", reminder)),
    cron_job_scratch: ["own", "left", "club"].map((job_id) => ({ job_id, content: job_id })),
  }).close();
  const result = planMigration(folder, { environment: {} });
  expect(result.files).toMatchObject([{ agentId: "main", path: "HEARTBEAT.md", text: "own" }]);
  expect(lostOf(result)).toMatch(/film.mp4: It is over.*checklist of gone.*HEARTBEAT.md: .*memory tools of main/s);
  expect(lostOf({ lost: result.changed })).toMatch(/scratch is left out.*not in agent:main:club/);
});

test("an earlier OpenClaw's jobs and senders are read from its files", () => {
  const result = plan({
    "openclaw.json": { channels: { telegram: { botToken: "t" }, whatsapp: {} } },
    "cron/jobs.json": { version: 1, jobs: [job("old")] },
    "credentials/telegram-allowFrom.json": { allowFrom: [1] },
    "credentials/telegram-my-bot-allowFrom.json": { allowFrom: ["2"] },
    "credentials/whatsapp-allowFrom.json": { allowFrom: ["+15550100"] },
    "credentials/signal-allowFrom.json": { allowFrom: ["+3"] },
  });
  expect(result.jobs).toMatchObject([{ id: "old" }]);
  expect(result.senders.map(({ accountId, senderId }) => `${accountId}:${senderId}`)).toEqual([
    "default:1",
    "my-bot:2",
    "default:15550100",
  ]);
  expect(lostOf(result)).toContain("sender +3: The channel signal");
});

test.each([
  [{}, "- Check the mail", { every: "30m" }],
  [{}, "# Checklist\r\n<!-- Add\r\ntasks here -->\r\n- [ ]\r\n", undefined],
  [{ cron: { enabled: false } }, "- Check the mail", undefined],
  [{ agents: { defaults: { heartbeat: { every: "0m" } } } }, "- Check the mail", undefined],
])("with %j and the checklist %j, the agent is given the heartbeat %j", (config, checklist, heartbeat) => {
  const { document } = plan({ "openclaw.json": config, "workspace/HEARTBEAT.md": checklist });
  expect(document.agents.list[0].heartbeat).toEqual(heartbeat);
});

test("each agent gets the skills from outside its workspace, unless it has one of that name", () => {
  const folder = installation({
    "openclaw.json": { agents: { entries: { main: {}, aide: {} } }, skills: { load: { extraDirs: ["more"] } } },
    "workspace/skills/a/SKILL.md": skill("a"),
    "skills/a/SKILL.md": skill("a"),
    "skills/a/.env": "KEY=x",
    "skills/junk/notes.txt": "",
    "elsewhere/SKILL.md": skill("linked"),
    "more/a/SKILL.md": skill("a"),
    "agents/aide/agent/workshop-skills/learnt/SKILL.md": skill("learnt"),
  });
  symlinkSync(join(folder, "elsewhere"), join(folder, "more/linked"));
  const { files } = planMigration(folder, { environment: {} });
  expect(
    files.map(({ agentId, path, source }) => `${agentId}:${path} ${source.slice(folder.length).split("/").at(-3)}`),
  ).toEqual([
    "main:skills/a/SKILL.md skills",
    "main:skills/linked/SKILL.md ",
    "aide:skills/a/SKILL.md skills",
    "aide:skills/learnt/SKILL.md workshop-skills",
    "aide:skills/linked/SKILL.md ",
  ]);
});

test("a dry run needs no service, shows no secret and leaves the source as it was", async () => {
  const text = JSON.stringify(withKeys(["HIDE"], { channels: { signal: {} } }));
  const folder = installation({ "openclaw.json": text, "workspace/AGENTS.md": "x", "extensions/a/index.js": "" });
  const before = readdirSync(folder, { recursive: true });
  const [plain, json] = await Promise.all(
    [[], ["--json"]].map((more) => runCli(["migrate", folder, "--dry-run", ...more], { cwd: root })),
  );
  expect(plain).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/main \(1\).*maxSpawnDepth.*channels\.signal.*no plugins/s),
  });
  expect(JSON.parse(json.stdout).secrets).toEqual(["MODELS_PROVIDERS_P0_API_KEY"]);
  expect(plain.stdout + json.stdout).not.toContain("HIDE");
  expect([readdirSync(folder, { recursive: true }), readFileSync(join(folder, "openclaw.json"), "utf8")]).toEqual([
    before,
    text,
  ]);
});
