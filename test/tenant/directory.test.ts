import { DatabaseSync } from "node:sqlite";
import { assert, property, shuffledSubarray } from "fast-check";
import { expect, test } from "vitest";
import { Actor } from "../../src/actor/actor.ts";
import { combine } from "../../src/actor/handlers.ts";
import { NO_USAGE } from "../../src/api/entries.ts";
import { csvResponse } from "../../src/http/csv.ts";
import { limits } from "../../src/limits/index.ts";
import { Meter } from "../../src/objects/tenant/meter.ts";
import { promptFileChanged, promptFilesHandlers, promptFilesOf } from "../../src/objects/tenant/prompt-files.ts";
import { tenantRecord } from "../../src/objects/tenant/record.ts";
import {
  findSessions,
  oldestArchived,
  recordSession,
  sessionWithId,
} from "../../src/objects/tenant/session-directory.ts";
import {
  findTasks,
  hasOpenTasks,
  recordTask,
  taskByRunId,
  troubledTasks,
} from "../../src/objects/tenant/task-directory.ts";

/** A tenant's store on SQLite in memory, which also keeps the plan of each query that reads. */
async function openStore() {
  const sqlite = new DatabaseSync(":memory:");
  const plans: string[] = [];
  const exec = (query, params) => {
    const explained = query.startsWith("SELECT") ? sqlite.prepare(`EXPLAIN QUERY PLAN ${query}`).all(...params) : [];
    plans.push(...explained.map((step) => step.detail));
    return sqlite.prepare(query).all(...params);
  };
  const host = { storage: { exec, transaction: (work) => work() }, now: () => 1, setAlarm() {} };
  const actor = new Actor(host, combine(promptFilesHandlers));
  await actor.enter({ tenant: "t.1", address: "tenant:" }, 0);
  return { actor, plans };
}

const session = (key, updatedAt, more = {}) => ({
  key,
  sessionId: `id-${key}`,
  agentId: "main",
  kind: "other",
  ancestors: [],
  updatedAt,
  ...more,
});

function task(runId, progress = {}, more = {}) {
  const keys = {
    sessionKey: `key-${runId}`,
    sessionId: `id-${runId}`,
    requesterSessionKey: "root",
    rootSessionKey: "root",
  };
  const spawn = { runId, rootRunId: "top", createdAt: 5, ...keys };
  return {
    spawn,
    progress: { state: "running", usage: NO_USAGE, lastProgressAt: 5, ...progress },
    revision: 1,
    ...more,
  };
}

function allPages(read) {
  const rows = [];
  for (let after: string | undefined | null; after !== null; ) {
    const page = read({ after, limit: 2 });
    rows.push(...page.data);
    after = page.next;
  }
  return rows;
}

const { actor, plans } = await openStore();
for (const record of [
  session("root", 10, { kind: "main" }),
  session("child,1", 20, { ancestors: ["root"], label: "Ärger 100%" }),
  session("child 2", 20, { ancestors: ["root"], agentId: "coder" }),
  session("grandchild", 20, { ancestors: ["root", "child,1"], archivedAt: 20 }),
  session("stranger", 30, { agentId: "coder", title: "A title much longer than the fifty bytes that LIKE takes" }),
]) {
  recordSession(actor, record);
}
for (const runId of ["a", "b", "c", "d", "e"])
  recordTask(actor, task(runId, runId === "c" ? { state: "ended", outcome: "error" } : {}));

const SESSION_FILTERS = [
  [{}, ["stranger", "child,1", "child 2", "root"]],
  [{ includeArchived: true }, ["stranger", "grandchild", "child,1", "child 2", "root"]],
  [{ within: { tree: "root" } }, ["child,1", "child 2", "root"]],
  [{ within: { tree: "child,1" }, includeArchived: true }, ["grandchild", "child,1"]],
  [{ within: { tree: "root", agentIds: ["coder"] } }, ["stranger", "child,1", "child 2", "root"]],
  [{ within: { agentIds: [] } }, []],
  [{ agentId: "coder", updatedSince: 21 }, ["stranger"]],
  [{ kinds: ["main", "cron"] }, ["root"]],
  [{ label: "Ärger 100%" }, ["child,1"]],
  [{ search: "äRGER" }, ["child,1"]],
  [{ search: "%" }, ["child,1"]],
  [{ search: "title much longer than the fifty bytes that like takes" }, ["stranger"]],
];

test.each(SESSION_FILTERS)("the sessions for %j come once each, the latest first", (filter, keys) => {
  expect(allPages((paging) => findSessions(actor, { ...filter, ...paging })).map((it) => it.key)).toEqual(keys);
});

test("the top sessions are the roots, and the first child of a root that is not listed", async () => {
  const { actor } = await openStore();
  const lineages = { root: [], child: ["root"], task: ["unlisted"], below: ["unlisted", "task"] };
  for (const [key, ancestors] of Object.entries(lineages)) recordSession(actor, session(key, 1, { ancestors }));
  expect(findSessions(actor, { top: true, limit: 9 }).data.map((it) => it.key)).toEqual(["task", "root"]);
});

const TASK_FILTERS = [
  [{}, "edcba"],
  [{ state: "running", rootRunId: "top" }, "edba"],
  [{ outcome: "error", rootSessionKey: "root" }, "c"],
  [{ delivery: "pending", sessionKey: "key-b" }, "b"],
  [{ state: "ended" }, "c"],
  [{ requesterSessionKey: "other" }, ""],
  [{ requesterSessionKey: "root", outcome: "error" }, "c"],
  [{ outcome: "error" }, "c"],
  [{ delivery: "pending", state: "running" }, "edba"],
];

test.each(TASK_FILTERS)("the tasks for %j come once each, the newest first", (filter, runIds) => {
  expect(allPages((paging) => findTasks(actor, { ...filter, ...paging })).map((it) => it.runId)).toEqual([...runIds]);
});

test("no list reads a whole table or sorts one", () => {
  plans.length = 0;
  for (const [filter] of SESSION_FILTERS) allPages((paging) => findSessions(actor, { ...filter, ...paging }));
  for (const [filter] of TASK_FILTERS) allPages((paging) => findTasks(actor, { ...filter, ...paging }));
  troubledTasks(actor, 5, 10);
  hasOpenTasks(actor);
  oldestArchived(actor, 20, 10);
  expect(plans.join("\n")).toMatch(/spawned_by_root[\s\S]*tasks_by_root/);
  expect(plans.filter((step) => /TEMP B-TREE|^SCAN (sessions|tasks)$/.test(step))).toEqual([]);
});

test("a session id resolves after a reset, and a task's before its session has reported", () => {
  recordSession(actor, session("root", 10, { kind: "main", sessionId: "later" }));
  expect(["id-root", "later", "id-a", "nothing"].map((id) => sessionWithId(actor, id)?.key)).toEqual([
    "root",
    "root",
    "key-a",
    undefined,
  ]);
});

test("tasks are found by their session and their requester, whether or not they have been written", async () => {
  const { actor } = await openStore();
  const runIds = Array.from({ length: 120 }, () => crypto.randomUUID());
  for (const [n, runId] of runIds.entries()) {
    const { spawn, ...rest } = task(runId, { state: "ended" }, { handover: { delivery: "answered" } });
    const requesterSessionKey = n % 2 ? "nested" : "root";
    recordTask(actor, { ...rest, spawn: { ...spawn, sessionId: runId, requesterSessionKey } });
  }
  expect(runIds.map((runId) => taskByRunId(actor, runId).runId)).toEqual(runIds);
  expect(hasOpenTasks(actor)).toBe(false);
  recordTask(actor, task(runIds[0], { state: "ended" }, { handover: { delivery: "undelivered" } }));
  expect(hasOpenTasks(actor)).toBe(true);
  const found = (filter) => findTasks(actor, { ...filter, limit: 500 }).data.map((it) => it.runId);
  expect(found({ sessionKey: `key-${runIds[7]}` })).toEqual([runIds[7]]);
  expect(found({ requesterSessionKey: "nested" })).toEqual(runIds.filter((_, n) => n % 2).reverse());
  expect(hasOpenTasks(actor)).toBe(true);
  recordTask(actor, task(runIds[0], { state: "ended" }, { handover: { delivery: "answered" } }));
  expect(hasOpenTasks(actor)).toBe(false);
});

test("a task ends the same, in whatever order its child and its requester report", async () => {
  const store = await openStore();
  const reports = [
    [{ state: "queued" }, { revision: 0 }],
    [{ state: "running" }, { revision: 9 }],
    [
      { state: "ended", outcome: "killed" },
      { revision: 3, handover: { delivery: "answered" } },
    ],
    [{ state: "waiting" }, { revision: 12 }],
  ];
  let runs = 0;
  const holds = property(shuffledSubarray(reports, { minLength: reports.length }), (order) => {
    const runId = `run-${runs++}`;
    for (const [progress, more] of order) recordTask(store.actor, task(runId, progress, more));
    expect(taskByRunId(store.actor, runId)).toMatchObject({ state: "ended", outcome: "killed", delivery: "answered" });
  });
  await assert(holds, { seed: 1 });
});

test("prompt files over the tenant's limit stay out, the largest first, and come back when there is room", async () => {
  const store = await openStore();
  store.actor.db.set(tenantRecord, { state: "active", revision: 1 });
  const change = (agentId, text) => store.actor.dispatch(promptFileChanged.slot, { agentId, name: "AGENTS.md", text });
  const fitting = limits.tenantPromptChars / limits.rowChars;
  for (let n = 1; n <= fitting; n++) change(`large${n}`, "x".repeat(limits.rowChars));
  change("small", "Be brief.");
  expect(promptFilesOf(store.actor).small).toEqual({ "AGENTS.md": "Be brief." });
  expect(promptFilesOf(store.actor)).not.toHaveProperty(`large${fitting}`);
  change("large1", null);
  expect(promptFilesOf(store.actor)).toHaveProperty(`large${fitting}`);
});

test("the meter lets in a minute's quota at once, then one request as each drains", () => {
  const meter = new Meter();
  expect([0, 0, 0].map((nowMs) => meter.take(2, nowMs))).toEqual([0, 0, 30_000]);
  expect([29_000, 30_000, 30_000].map((nowMs) => Math.round(meter.take(2, nowMs)))).toEqual([1000, 0, 30_000]);
  const elsewhere = new Meter();
  elsewhere.raiseTo(2, 2, 30_000);
  expect(elsewhere.take(2, 30_000)).toBe(30_000);
});

test("CSV has every page, and a model's name stays text in a spreadsheet", async () => {
  const first = { data: [{ model: '=SUM(A1,"x")', usd: null }], next: "more" };
  const response = csvResponse(["model", "usd"], first, async () => ({ data: [{ model: "m", usd: 0.5 }], next: null }));
  expect(await response.text()).toBe('model,usd\r\n"\'=SUM(A1,""x"")",\r\nm,0.5\r\n');
});

test("a user's lists read that user's rows alone", async () => {
  const { actor, plans } = await openStore();
  for (const user of ["ann", "bob", undefined]) recordSession(actor, session("root", 1, { user }));
  const spawn = { runId: "r", rootRunId: "r", sessionId: "r", createdAt: 1, user: "ann" };
  const keys = { rootSessionKey: "root", requesterSessionKey: "root", sessionKey: "r" };
  recordTask(actor, { spawn: { ...spawn, ...keys }, progress: { state: "queued" }, revision: 1 });
  expect(findSessions(actor, { limit: 9 }, "ann").data).toMatchObject([{ user: "ann" }]);
  expect(findTasks(actor, { limit: 9 }, "ann").data).toHaveLength(1);
  expect(plans.join("\n")).toMatch(/sessions_by_user[\s\S]*tasks_by_user/);
  expect(findTasks(actor, { limit: 9, rootSessionKey: "root" }).data).toEqual([]);
});
