import { registerHooks } from "node:module";

/** A file of `src/`, a text in it, its stand-in, and the play or feature without which no seed would notice. */
type Mutant = [file: string, text: string | RegExp, replacement: string, trait?: string];

/** Faults made on purpose, to show that the simulator finds them. */
export const MUTANTS: Record<string, Mutant> = {
  "no duplicate check": ["actor/receive.ts", "seq <= peer.seq", "false"],
  "idempotency keys forgotten": ["actor/receipts.ts", "if (known) return known.value;", ""],
  "an outcome that is not the child's": [
    "objects/session/subagents/parent/handover.ts",
    "progress: announce.progress",
    'progress: { ...announce.progress, outcome: "success" }',
  ],
  "a result read twice": [
    "objects/session/inbox.ts",
    "append(session, item.message);",
    '$& if (item.kind === "result" && session.run.recovery) $&',
  ],
  "a result lost in a busy session": [
    "objects/session/subagents/parent/handover.ts",
    "quiet && !session.run && !isWaiting(session)",
    "session.run",
  ],
  "a result answered in the wrong chat": ["objects/session/inbox.ts", "isTask || item.route === route", "true", "chat"],
  "a new key for each delivery": [
    "extensions/channels/delivery.ts",
    "${attempt.id}/${index}",
    "$&/${attempt.number}",
    "chat",
  ],
  "a new call id for each attempt": [
    "objects/session/tools/identity.ts",
    "update(id)",
    "update(id + Math.random())",
    "app tools",
  ],
  "an app asked twice to refund": ["extensions/http-tools/request.ts", "settings.repeatable && ", "", "app tools"],
  "an app's result acknowledged and lost": [
    "extensions/http-tools/late-results.ts",
    "finishToolCall(session, id, toToolResult(posted));",
    'if (session.run.phase.state === "waiting") $&',
    "app tools",
  ],
  "a cut-off tool run again": ["objects/session/turn/act.ts", "tool && !isRepeatable(tool, args)", "tool && false"],
  "a resumed script told the present time": [
    "extensions/workflows/script/run.ts",
    "entry.result, entry.atMs",
    "entry.result, session.host.now()",
    "workflow",
  ],
  "a resumed script with new random numbers": [
    "extensions/workflows/script/run.ts",
    "flowOf(session).seed",
    "session.host.now() % 1e9",
    "workflow",
  ],
  "results replayed in another order": [
    "extensions/workflows/script/run.ts",
    "for (const entry of entries)",
    "for (const entry of entries.toSorted((a, b) => a.call - b.call))",
    "workflow",
  ],
  "a rerun that reuses nothing": [
    "extensions/workflows/reuse.ts",
    "if (!row) return false;",
    "return false;",
    "workflow",
  ],
  "an agent retried too often": [
    "extensions/workflows/agents.ts",
    "failures < retries",
    "failures <= retries",
    "workflow",
  ],
  "a workflow's concurrency ignored": [
    "extensions/workflows/bounds.ts",
    "terms.concurrency ?? Infinity",
    "Infinity",
    "workflow",
  ],
  "an early event heard twice": [
    "extensions/workflows/waits.ts",
    /DELETE (FROM events WHERE id = .*) RETURNING body/,
    "SELECT body $1",
    "workflow",
  ],
  "a second sleep never woken": [
    "extensions/workflows/waits.ts",
    "if (next) timers.set",
    "if (false) timers.set",
    "workflow",
  ],
  "a stop not passed on": [
    "objects/session/subagents/parent/control.ts",
    "for (const key of keys)",
    "if (session.state.role === 'main') $&",
    "nesting",
  ],
  "a model call not aborted": [
    "objects/session/turn/think.ts",
    "signal: turn.signal",
    "signal: new AbortController().signal",
  ],
  "an audit entry sent twice": [
    "extensions/audit/objects.ts",
    "actor.send(TENANT, forwarded, entryOf(actor, event))",
    "[$&, $&]",
  ],
  "a task counted at each report": ["objects/tenant/task-directory.ts", ' && known?.progress.state !== "ended"', ""],
  "a steer missed at the end": ["objects/session/turn/finish.ts", "if (hasNews(session)) return;", "", "steers"],
  "an empty reply taken for an answer": ["objects/session/turn/silence.ts", "!owesAnswer(session)", "true", "silence"],
  "a cut-off call made": [
    "objects/session/turn/reply.ts",
    "refuseCutOffCall(session, step, limit);",
    "store(session, step, reply.parts);",
    "silence",
  ],
  "a slot too many": ["objects/lane/index.ts", "- heldSlots(lane)", "$& + 1"],
  "a child too many": ["objects/session/subagents/parent/spawn.ts", ">= maxChildrenPerAgent", "> maxChildrenPerAgent"],
  "a child's budget not reserved": [
    "objects/session/subagents/parent/spawn.ts",
    "charge(session, extras.reserved)",
    "",
    "budgets",
  ],
  "a cut-off call not charged": [
    "objects/session/subagents/budget.ts",
    "(!reply.ok && !reply.unbilled)",
    "false",
    "budgets",
  ],
  "a denial taken for an approval": [
    "objects/session/tools/approvals.ts",
    'approve ? "approved" : "denied"',
    '"approved"',
    "approvals",
  ],
  "an approval used twice": [
    "objects/session/tools/approvals.ts",
    /forget\(session, held\);(?=\s+return undefined)/,
    "",
    "approvals",
  ],
  "one cache for all tenants": ["actor/configured-actor.ts", /\.(get|set)\((snapshot\.)?uid\b/g, '.$1("tenant"'],
  "a command's reply stored apart": ["objects/session/commands/command.ts", 'typeof reply === "string"', "false"],
  "an edit made again": ["objects/session/tools/files/edit.ts", "repeatable: false", "repeatable: true", "files"],
  "a prompt file not reported": ["objects/workspace/report.ts", "PROMPT_FILES.includes(path)", "false", "files"],
  "a config kept for ever": [
    "actor/configured-actor.ts",
    "nowMs - readAtMs < limits.tenantCacheMs",
    "true",
    "new configs",
  ],
  "an archive too soon": [
    "objects/session/subagents/child/archive.ts",
    "archiveAfterMinutes * 60_000",
    "archiveAfterMinutes * 1000",
  ],
  "a deletion that leaves sessions": ["objects/tenant/deletion.ts", "it !== REGISTRY", "false", "deletion"],
  "a sandbox that is shared": ["actor/address.ts", "session.sandboxed ?", "false ?", "sandboxes"],
  "a step over the quota": [
    "objects/session/turn/turn.ts",
    "steps < quotas.runSteps",
    "steps <= quotas.runSteps",
    "quotas",
  ],
  "a lane over the quota": ["objects/lane/index.ts", "tenant.quotas.maxConcurrent", "Infinity", "quotas"],
  "an expiry too soon": ["objects/tenant/retention.ts", "DAY_MS = 86_400_000", "DAY_MS = 3_600_000", "retention"],
  "an erased session's tasks listed": [
    "objects/tenant/retention.ts",
    "forgetTasksOf(actor, listedKey(user, key));",
    "",
    "retention",
  ],
  "an import without results": ["objects/session/transfer/tasks.ts", "result === undefined", "true", "exports"],
  "results dropped ever after a stop": [
    "objects/session/subagents/parent/handover.ts",
    '"active" && announce.epoch === session.state.epoch',
    "$& && announce.epoch === 0",
  ],
  "a kill that stops the siblings": [
    "objects/session/subagents/parent/control.ts",
    "if (!byRequester ||",
    "stopChildren(session, reason); $&",
    "stops",
  ],
  "a child's next message lost": [
    "objects/session/lifecycle.ts",
    "abandonOpenCalls(session);",
    '$& if (session.run.task) dropItems(session, (item) => item.kind === "message");',
  ],
  "a late steer not reported": ["objects/session/lifecycle.ts", "unreadSteers: ", "$& 0 * ", "steers"],
  "an erasure that leaves the directory's record": [
    "extensions/erasure/directory.ts",
    "forgetSession(tenant, listedKey(user, key));",
    "",
    "erasure",
  ],
  "an erasure that leaves the sandbox": [
    "extensions/erasure/object.ts",
    "if (!isNew(workspace, order)) return settle(workspace, order);",
    "return true;",
    "erasure",
  ],
  "an erasure that leaves the jobs": ["extensions/cron/erasure.ts", "deleteJob(actor, job);", ";", "erasure"],
  "an erased child's result kept": [
    "extensions/erasure/copies.ts",
    "eraseMessages(session, traces)",
    "false",
    "erasure",
  ],
  "an erased user's sessions listed": [
    "extensions/erasure/directory.ts",
    "forgetSessionsOfUser(tenant, user);",
    "",
    "erasure",
  ],
  "an erased user's last usage lost": ["extensions/erasure/tenant.ts", "recordUsage(tenant, line);", ";", "erasure"],
  "an erased user's id that names the old objects": [
    "objects/tenant/users.ts",
    "old.generation + 1",
    "old.generation",
    "erasure",
  ],
  "a user's child that has no user": ["actor/actor.ts", "enqueue(this.resolve(to),", "enqueue(to,", "erasure"],
  "a command given to a runner's next process": [
    "extensions/runners/hub/commands.ts",
    "if (row.isHandedOver) end(",
    "if (false) end(",
    "runner",
  ],
  "a runner's report taken twice": [
    "extensions/runners/hub/commands.ts",
    "seq <= stateOf(hub).lastReport",
    "false",
    "runner",
  ],
  "a stop kept from the runner": [
    "extensions/runners/hub/commands.ts",
    'addOrder(hub, { id, type: "stop" });',
    ";",
    "runner",
  ],
  "a lost command left running": ["extensions/runners/mailbox.ts", "const id of abandoned", "const id of []", "runner"],
  "a command's end never told": [
    "extensions/runners/session/events.ts",
    /(?<=forgetOldest\(session\);\s+)noticeSoon\(session\);/,
    "",
    "runner",
  ],
  "a client's results taken twice": [
    "objects/session/requests/completion.ts",
    "if (known) return known;",
    "",
    "app tools",
  ],
  "no alarm for the outbox": ["actor/alarm.ts", "sender.outbox.earliestMs()", "Infinity"],
  "a slot taken without room": ["objects/lane/index.ts", "!isFirst || !admits(lane, holder)", "!isFirst"],
};

/** Changes the file as it is loaded, so call it before the first import of the objects. */
export function applyMutant(name: string): void {
  const [file, text, replacement] = MUTANTS[name];
  registerHooks({
    load(url, context, next) {
      const loaded = next(url, context);
      if (!url.endsWith(`/src/${file}`)) return loaded;
      const source = String(loaded.source);
      if (source.replace(text, replacement) === source) throw new Error(`src/${file} no longer has ${text}`);
      return { ...loaded, source: source.replace(text, replacement) };
    },
  });
}
