import { discard, pack, unpack } from "../../actor/chunks.ts";
import { defineTables } from "../../actor/db.ts";
import { defineTimer } from "../../actor/handlers.ts";
import { limits } from "../../limits/index.ts";
import type { Session } from "../../objects/session/session.ts";
import { Refusal } from "../../refusal.ts";
import { type CallRef, record, recordError } from "./journal.ts";
import { workflowLimits } from "./limits.ts";

/** The calls of `sleep` and `waitFor` that have not settled. */
const waits = defineTables("workflow.waits", [
  "CREATE TABLE waits (n INTEGER PRIMARY KEY, event TEXT, due_at_ms INTEGER, call TEXT NOT NULL)",
  "CREATE INDEX waits_by_time ON waits (due_at_ms) WHERE due_at_ms IS NOT NULL",
  "CREATE INDEX waits_by_event ON waits (event) WHERE event IS NOT NULL",
]);
/** Events that came before the script asked for them. */
const events = defineTables("workflow.events", [
  "CREATE TABLE events (id INTEGER PRIMARY KEY, name TEXT NOT NULL, body TEXT NOT NULL)",
]);

export const waitTimer = defineTimer("workflow.wait");

interface WaitRow {
  n: number;
  event: string | null;
  call: string;
}

export function addWait(session: Session, call: CallRef, event: string | undefined, ms: number | undefined): void {
  const { db, host, timers } = session;
  const take = "DELETE FROM events WHERE id = (SELECT min(id) FROM events WHERE name = ?) RETURNING body";
  const [early] = event === undefined ? [] : db.run<{ body: string }>(events, take, event);
  if (early) {
    record(session, call, { outcome: "success", value: JSON.parse(unpack(db, early.body)) });
    return discard(db, early.body);
  }
  const dueAtMs = ms === undefined ? null : host.now() + Math.ceil(ms);
  db.run(waits, "INSERT INTO waits VALUES (?, ?, ?, ?)", call.n, event ?? null, dueAtMs, JSON.stringify(call));
  if (dueAtMs !== null) timers.setBy(waitTimer, dueAtMs);
}

function armTimer({ db, timers }: Session): void {
  const query = "SELECT due_at_ms FROM waits WHERE due_at_ms IS NOT NULL ORDER BY due_at_ms LIMIT 1";
  const next = db.first<{ due_at_ms: number }>(waits, query);
  if (next) timers.set(waitTimer, next.due_at_ms);
  else timers.clear(waitTimer);
}

export function endDueWaits(session: Session): void {
  const { db, host } = session;
  const query = "SELECT n, event, call FROM waits WHERE due_at_ms <= ? ORDER BY due_at_ms, n LIMIT ?";
  for (const { n, event, call } of db.all<WaitRow>(waits, query, host.now(), limits.pageRows)) {
    db.run(waits, "DELETE FROM waits WHERE n = ?", n);
    if (event === null) record(session, JSON.parse(call), { outcome: "success" });
    else recordError(session, JSON.parse(call), "TimeoutError", `No event ${JSON.stringify(event)} came in time.`);
  }
  armTimer(session);
}

/** Each event settles one `waitFor`: the one that has waited longest, or else the next. */
export function takeEvent(session: Session, name: string, body: unknown): void {
  const { db } = session;
  const take = "DELETE FROM waits WHERE n = (SELECT min(n) FROM waits WHERE event = ?) RETURNING call";
  const [waiter] = db.run<WaitRow>(waits, take, name);
  if (waiter) {
    record(session, JSON.parse(waiter.call), { outcome: "success", value: body });
    return armTimer(session);
  }
  const { count = 0 } = db.first<{ count: number }>(events, "SELECT count(*) AS count FROM events") ?? {};
  if (count >= workflowLimits.waitingEvents)
    throw new Refusal(429, "inbox_full", `${count} events wait for the script to ask for them (waitingEvents).`, 60);
  db.run(events, "INSERT INTO events (name, body) VALUES (?, ?)", name, pack(db, JSON.stringify(body)));
}

export function waitsForEvent({ db }: Session): boolean {
  return db.first(waits, "SELECT 1 FROM waits WHERE event IS NOT NULL LIMIT 1") !== undefined;
}
