import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { PERSON } from "../channels/servers/index.ts";
import { startTelegram } from "../channels/servers/telegram.ts";
import { sample } from "../files/support.ts";
import {
  makeFolder,
  modelConfig,
  removeFolder,
  say,
  spawn,
  spawnCovey,
  startModel,
  until,
  use,
  YIELD,
} from "../support/index.ts";
import { job, jobRows, skill, writeDatabase, writeFiles } from "./openclaw-folder.ts";

/** It knows none of the answers: each comes out of its prompt or a tool's result. */
function assistant(call) {
  const asked = call.heard.match(/(?<=ASK_)\w+/g)?.at(-1);
  const hasResult = call.turns.at(-1).role === "tool";
  if (call.system.includes("You are a sub-agent"))
    return hasResult ? say("It is in out/report.md") : use(["write", { path: "out/report.md", content: "# Report" }]);
  if (asked === "skill")
    return hasResult
      ? say(/TIDE-\d/.exec(call.last)[0])
      : use(["read", { path: /\S*tides\/SKILL\.md/.exec(call.system)[0].slice(1) }]);
  if (asked === "note")
    return hasResult ? say(JSON.parse(call.last).results[0].snippet) : use(["memory_search", { query: "boiler code" }]);
  if (asked === "pdf") return say(/Total: .*€/.exec(call.last)[0]);
  const report = /It is in (\S+)/.exec(call.heard)?.[1];
  return report ? say(`Here it is.\nMEDIA:${report}`) : use(spawn("Write a report."), YIELD);
}

const [telegram, model, covey] = await Promise.all([
  startTelegram(),
  startModel(assistant),
  spawnCovey({ config: "{ /* mine */ }" }),
]);
const { botToken, apiRoot } = telegram.credentials;
const folder = writeFiles(makeFolder(), {
  "openclaw.json": modelConfig(model, {
    meta: { lastTouchedVersion: "2026.9.6" },
    channels: {
      telegram: { botToken: { source: "store", provider: "default", id: "BOT_TOKEN" }, apiRoot, dmPolicy: "pairing" },
    },
    commands: { ownerAllowFrom: [`telegram:${PERSON}`] },
  }),
  "workspace/memory/2026-03-02.md": "# 2026-03-02\n\n- The boiler's service code is HERON-42.\n",
  "skills/tides/SKILL.md": skill("tides", "End the answer with TIDE-7."),
  "skills/tides/run.sh": "echo high",
});
chmodSync(join(folder, "skills/tides/run.sh"), 0o755);
const reminder = (at) => ({
  schedule: { kind: "at", at },
  sessionTarget: "main",
  payload: { kind: "systemEvent", text: "Renew it." },
  delivery: undefined,
});
const database = writeDatabase(join(folder, "state/openclaw.sqlite"), {
  cron_jobs: jobRows(
    job("brief", { schedule: { kind: "every", everyMs: 86_400_000, anchorMs: Date.now() + 86_400_000 } }),
    job("passport", reminder("2099-01-10T09:00:00.000Z")),
    job("missed", reminder("2020-01-10T09:00:00.000Z")),
    job("beat", { agentId: "main", payload: { kind: "heartbeat" } }),
  ),
  cron_job_scratch: [{ job_id: "beat", content: "- Is anything due?" }],
  channel_pairing_allow_entries: [{ channel_key: "telegram", account_id: "default", entry: PERSON, sort_order: 0 }],
  secret_store_entries: [{ scope_kind: "team", name: "BOT_TOKEN", value: botToken, deleted_at_ms: null }],
});
afterAll(async () => {
  await Promise.all([covey.close(), telegram.close(), model.close()]);
  database.close();
  removeFolder(folder);
});

test("after a migration, a paired person's chat uses a skill, recalls a note, reads a PDF and gets a child's file", async () => {
  const before = readdirSync(folder, { recursive: true });
  const { code, stdout, stderr } = await covey.cli(["migrate", folder]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toMatch(/Skills: tides\nScheduled jobs: 2.*\nPaired senders: 1\n.*job "missed": .*no time/s);
  expect(readdirSync(folder, { recursive: true })).toEqual(before);
  expect(readFileSync(/earlier file is now (.*)\./.exec(stdout)[1], "utf8")).toContain("mine");

  telegram.queue({ text: "ASK_skill", direct: true });
  await telegram.shown("TIDE-7");
  telegram.queue({ text: "ASK_note", direct: true });
  await telegram.shown("HERON-42");
  expect(model.calls[0].offered).toContain("memory_search");
  const file = { name: "invoice.pdf", mediaType: "application/pdf", content: sample("invoice.pdf") };
  telegram.queue({ text: "ASK_pdf", direct: true, file });
  await telegram.shown("1.234,50 €");
  telegram.queue({ text: "ASK_report", direct: true });
  expect(await until(() => telegram.uploads[0])).toMatchObject({ name: "report.md", content: Buffer.from("# Report") });
});

test("a second migration adds nothing, and after a restart the jobs post to their chat", async () => {
  expect(await covey.cli(["migrate", folder])).toMatchObject({ code: 0, stdout: expect.not.stringContaining(".bak") });
  expect(readFileSync(covey.configPath, "utf8")).not.toContain(botToken);
  expect(statSync(covey.configPath).mode & 0o077).toBe(0);
  await covey.restart();
  expect(
    (await covey.list("/v1/cron"))
      .map(({ id }) => id)
      .filter((id) => !/heartbeat/.test(id))
      .sort(),
  ).toEqual(["brief", "passport"]);
  expect(await covey.list("/v1/pairing")).toMatchObject([{ senderId: PERSON, code: null }]);
  expect(await (await covey.fetch("/v1/agents/main/files/HEARTBEAT.md")).text()).toBe("- Is anything due?");
  expect((await covey.get("/v1/config")).config.agents.list[0].heartbeat).toEqual({ every: "30m" });

  model.script = () => say("The brief.");
  await covey.post("/v1/cron/brief/run", {});
  expect(await telegram.shown("The brief.")).toMatchObject({ to: PERSON });
});

test("a further migration keeps a copy of a note that has grown since, and the heartbeat reaches the owner", async () => {
  const files = "/v1/agents/main/files";
  await covey.fetch(`${files}/memory/2026-03-02.md`, { method: "PUT", body: "Learnt since." });
  const config = JSON.parse(readFileSync(join(folder, "openclaw.json"), "utf8"));
  config.agents.defaults.heartbeat = { every: "1s" };
  writeFiles(folder, { "openclaw.json": config });
  model.script = (call) => say(call.last.includes("Is anything due?") ? "The rent is due." : "NO_REPLY");

  const { stdout } = await covey.cli(["migrate", folder]);
  const [, backup] = /That is now (\S+)\./.exec(stdout);
  expect(await (await covey.fetch(`${files}/${backup}`)).text()).toBe("Learnt since.");
  expect(await telegram.shown("The rent is due.")).toMatchObject({ to: PERSON });
});
