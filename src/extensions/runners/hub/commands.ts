import { type Address, keyOf, TENANT, userOf } from "../../../actor/address.ts";
import { discard, pack, unpack } from "../../../actor/chunks.ts";
import type { ConfiguredActor as Hub } from "../../../actor/configured-actor.ts";
import { defineTables } from "../../../actor/db.ts";
import { defineTimer, type Handlers } from "../../../actor/handlers.ts";
import { registerWithTenant } from "../../../actor/maintenance.ts";
import { referencedNames } from "../../../config/references.ts";
import { fillSecrets } from "../../../config/secrets.ts";
import { directoryUpdated } from "../../../objects/tenant/protocol.ts";
import { Refusal } from "../../../refusal.ts";
import { settingsOf } from "../config.ts";
import { runnerLimits } from "../limits.ts";
import {
  abandonCommand,
  askCommand,
  commandReported,
  exchange,
  findWorkspace,
  presenceChanged,
  removeCopy,
  startCommand,
  stopCommand,
} from "../protocol.ts";
import {
  type Ending,
  EXCHANGE_ITEMS,
  type ExchangeAnswer,
  type ExchangeRequest,
  type Order,
  type Report,
} from "../wire.ts";
import { copyNameOf, retireCopy } from "./copy-names.ts";
import { storeMachine } from "./machine.ts";
import { assertCurrent, change, nameOf, openSockets, signal, stateOf } from "./state.ts";

const tables = defineTables("runner", [
  `CREATE TABLE commands (id TEXT PRIMARY KEY, session TEXT NOT NULL, workspace TEXT NOT NULL,
    sinceCheck INTEGER NOT NULL, isHandedOver INTEGER NOT NULL, isAway INTEGER NOT NULL) WITHOUT ROWID`,
  "CREATE TABLE orders (seq INTEGER PRIMARY KEY, command TEXT NOT NULL, body TEXT NOT NULL)",
]);

interface Row {
  id: string;
  session: Address;
  workspace: Address;
  sinceCheck: number;
  /** An answer with its order has gone out, so it may have started. It is never given to another process. */
  isHandedOver: 0 | 1;
  /** What its session was last told of the runner. */
  isAway: 0 | 1;
}

/** While there are commands, the runner is asked for a sign of life this often in its `waitSeconds`. */
const CHECKS = 4;
const checkTimer = defineTimer("runner.check");

export function allCommands(hub: Hub): Row[] {
  return hub.db.all(tables, "SELECT * FROM commands");
}

function find(hub: Hub, id: string): Row | undefined {
  return hub.db.first(tables, "SELECT * FROM commands WHERE id = ?", id);
}

function addOrder(hub: Hub, order: Order): void {
  const seq = stateOf(hub).lastOrder + 1;
  change(hub, { lastOrder: seq });
  hub.db.run(tables, "INSERT INTO orders VALUES (?, ?, ?)", seq, order.id, pack(hub.db, JSON.stringify(order)));
  signal(hub, { type: "exchange" });
}

function removeOrders(hub: Hub, where: "seq <= ?" | "command = ?", value: string | number): void {
  const removed = hub.db.run<{ body: string }>(tables, `DELETE FROM orders WHERE ${where} RETURNING body`, value);
  for (const { body } of removed) discard(hub.db, body);
}

/** Only a queue counts for `storedBytes`, so a command that a runner takes at once costs the tenant no message. */
function reportBytes(hub: Hub): void {
  const isQueued = hub.db.first(tables, "SELECT 1 FROM commands WHERE isAway");
  const storedBytes = isQueued ? hub.host.storage.sizeBytes() : 0;
  if (storedBytes === (stateOf(hub).reportedBytes ?? 0)) return;
  change(hub, { reportedBytes: storedBytes });
  hub.send(TENANT, directoryUpdated, { tasks: [], usage: [], storedBytes });
}

function passOn(hub: Hub, session: Address, report: Report): void {
  hub.send(session, commandReported, report);
  if (!report.ending) return;
  hub.db.run(tables, "DELETE FROM commands WHERE id = ?", report.id);
  removeOrders(hub, "command = ?", report.id);
  if (!hub.db.first(tables, "SELECT 1 FROM commands")) hub.timers.clear(checkTimer);
  reportBytes(hub);
}

function end(hub: Hub, { id, session }: Pick<Row, "id" | "session">, ending: Ending): void {
  passOn(hub, session, { id, stdout: "", stderr: "", notes: [], ending });
}

/** For a process of the runner that will report no more. What it was never given waits for the next. */
export function loseHandedOver(hub: Hub, message: string): void {
  for (const row of allCommands(hub)) if (row.isHandedOver) end(hub, row, { reason: "lost", message });
}

function tellPresence(hub: Hub, isAway: boolean): void {
  const update = "UPDATE commands SET isAway = ?1 WHERE isAway != ?1 RETURNING *";
  for (const { id, session } of hub.db.run<Row>(tables, update, Number(isAway))) {
    hub.send(session, presenceChanged, { id, isAway });
  }
  reportBytes(hub);
}

function isAway(hub: Hub): boolean {
  return openSockets(hub).length === 0;
}

function setCheck(hub: Hub): void {
  const { waitSeconds } = settingsOf(hub.config, nameOf(hub));
  hub.timers.setBy(checkTimer, hub.host.now() + (waitSeconds * 1000) / CHECKS);
}

function check(hub: Hub): void {
  const { heardAtCheck, checks: before } = stateOf(hub);
  const checks = before + 1;
  change(hub, { checks });
  setCheck(hub);
  const name = nameOf(hub);
  const seconds = settingsOf(hub.config, name).waitSeconds;
  const silenceOf = (row: Row): number => checks - Math.max(heardAtCheck, row.sinceCheck);
  for (const row of allCommands(hub).filter((it) => silenceOf(it) >= CHECKS)) {
    const lost = `The runner "${name}" has not answered for ${seconds} s.`;
    const absent = `The runner "${name}" did not connect within ${seconds} s, so the command was not run. Its owner starts it with: covey runner --name ${name}`;
    end(hub, row, row.isHandedOver ? { reason: "lost", message: lost } : { reason: "failed", message: absent });
  }
  // A machine that has lost its power or its network leaves its socket open.
  if (isAway(hub) || allCommands(hub).some((row) => silenceOf(row) > 1)) tellPresence(hub, true);
  signal(hub, { type: "exchange" });
}

function takeReports(hub: Hub, reports: (Report & { seq: number })[]): void {
  for (const { seq, ...report } of reports) {
    if (seq <= stateOf(hub).lastReport) continue;
    change(hub, { lastReport: seq });
    const row = find(hub, report.id);
    if (row?.isHandedOver) passOn(hub, row.session, report);
  }
}

/** A runner that has had orders which the hub never gave would skip the next ones, and they would wait for ever. */
function recoverFromRestore(hub: Hub, { lastOrder, running }: ExchangeRequest): void {
  const neverGiven = "SELECT 1 FROM orders JOIN commands ON id = command WHERE seq <= ? AND NOT isHandedOver";
  if (lastOrder > stateOf(hub).lastOrder) change(hub, { lastOrder });
  else if (!hub.db.first(tables, neverGiven, lastOrder)) return;
  const message = "The service knows less than the runner does, as after a restore from a backup.";
  for (const row of allCommands(hub)) {
    if (!row.isHandedOver || !running.includes(row.id)) end(hub, row, { reason: "lost", message });
  }
}

/** A variable whose secret has been deleted since the order was given is left unset. */
function withSecrets({ tenant }: Hub, order: Order): Order {
  if (order.type !== "start") return order;
  const { configuredEnv = {}, env, ...command } = order.command;
  const filled = Object.entries(configuredEnv)
    .filter(([, value]) => referencedNames(value).every((name) => Object.hasOwn(tenant.secrets, name)))
    .map(([name, value]) => [name, fillSecrets(value, tenant)]);
  return { ...order, command: { ...command, env: { ...Object.fromEntries(filled), ...env } } };
}

function handOver(hub: Hub, lastOrder: number): ExchangeAnswer["orders"] {
  removeOrders(hub, "seq <= ?", lastOrder);
  const next = "SELECT * FROM orders ORDER BY seq LIMIT ?";
  return hub.db.all<{ seq: number; command: string; body: string }>(tables, next, EXCHANGE_ITEMS).map((row) => {
    hub.db.run(tables, "UPDATE commands SET isHandedOver = 1 WHERE id = ? AND NOT isHandedOver", row.command);
    return { ...withSecrets(hub, JSON.parse(unpack(hub.db, row.body))), seq: row.seq };
  });
}

function whyNoRoom(hub: Hub, waiting: Row[], session: Address): string | undefined {
  const full = (commands: string): string =>
    `The runner "${nameOf(hub)}" has ${commands} already, so this one was not run.`;
  if (waiting.length >= runnerLimits.runnerCommands) return full(`${waiting.length} commands`);
  const user = userOf(session)?.id;
  const own = user === undefined ? 0 : waiting.filter((row) => userOf(row.session)?.id === user).length;
  return own >= runnerLimits.runnerUserCommands ? full(`${own} commands of this user`) : undefined;
}

export const commandHandlers: Handlers<Hub> = [
  checkTimer.handle(check),

  startCommand.handle((hub: Hub, { id, command, workspace }, session) => {
    registerWithTenant(hub);
    const waiting = allCommands(hub);
    const message = whyNoRoom(hub, waiting, session);
    if (message) return end(hub, { id, session }, { reason: "failed", message });
    // A check that is under way has less than its whole time left, and does not count.
    const sinceCheck = stateOf(hub).checks + (waiting.length > 0 ? 1 : 0);
    hub.db.run(tables, "INSERT INTO commands VALUES (?, ?, ?, ?, 0, 0)", id, session, workspace, sinceCheck);
    addOrder(hub, { id, type: "start", command, workspace: copyNameOf(hub, workspace) });
    setCheck(hub);
    if (isAway(hub)) tellPresence(hub, true);
  }),

  askCommand.handle((hub: Hub, { id, question }) => {
    if (find(hub, id)) addOrder(hub, { id, type: "ask", question });
  }),

  stopCommand.handle((hub: Hub, { id }) => {
    const row = find(hub, id);
    if (row?.isHandedOver) addOrder(hub, { id, type: "stop" });
    else if (row) end(hub, row, { reason: "stopped", message: "It was stopped before it began." });
  }),

  // The runner stops a command that the hub no longer knows.
  abandonCommand.handle((hub: Hub, { id }) => {
    const row = find(hub, id);
    if (row) end(hub, row, { reason: "stopped", message: "Its session was erased." });
    signal(hub, { type: "exchange" });
  }),

  // The order waits for as long as the runner is away.
  removeCopy.handle((hub: Hub, { workspace }) => {
    const name = retireCopy(hub, workspace);
    addOrder(hub, { id: name, type: "stop", removes: name });
  }),

  exchange.handle((hub: Hub, request) =>
    hub.db.transact(() => {
      assertCurrent(hub, request);
      const { checks, heardAtCheck } = stateOf(hub);
      if (heardAtCheck <= checks) change(hub, { heardAtCheck: checks + 1 });
      if (request.machine) storeMachine(hub, request.machine);
      takeReports(hub, request.reports);
      recoverFromRestore(hub, request);
      tellPresence(hub, false);
      const known = new Set(allCommands(hub).map(({ id }) => id));
      return { orders: handOver(hub, request.lastOrder), abandoned: request.running.filter((id) => !known.has(id)) };
    }),
  ),

  findWorkspace.handle((hub: Hub, { id, ...caller }) => {
    assertCurrent(hub, caller);
    const row = find(hub, id);
    if (!row?.isHandedOver) throw new Refusal(404, "not_found", "This runner has no such command.");
    return { workspace: row.workspace, sessionKey: keyOf(row.session) };
  }),
];
