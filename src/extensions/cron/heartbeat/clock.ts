// In the `Tenant` object: one timer for each agent that has a heartbeat, and none otherwise.
import type { Actor } from "../../../actor/actor.ts";
import { sessionAddress } from "../../../actor/address.ts";
import { defineCell } from "../../../actor/db.ts";
import { defineTimer, type Handlers } from "../../../actor/handlers.ts";
import { isTimeZone } from "../../../config/time-zone.ts";
import { isSpawnKey, mainKey, resolveKey } from "../../../objects/session/keys.ts";
import { configOf } from "../../../objects/tenant/config-versions.ts";
import { settingsChanged } from "../../../objects/tenant/hooks.ts";
import { isLocal } from "../../../objects/tenant/record.ts";
import { Refusal } from "../../../refusal.ts";
import { cronLimits } from "../limits.ts";
import { nextTime } from "../schedule.ts";
import { isPaused } from "../store.ts";
import { heartbeatDue } from "./protocol.ts";
import { type Heartbeat, heartbeatOf, intervalMs, minuteOfDay } from "./settings.ts";

interface Rhythm {
  everyMs: number;
  /** In minutes of the day. It may run past midnight. */
  hours?: { start: number; end: number; zone: string };
}

const heartbeatTimer = defineTimer("heartbeat");
/** The rhythm that each timer was set for, by agent. Any other change of the config leaves a timer as it is. */
const rhythmsCell = defineCell<Record<string, Rhythm>>("heartbeat.rhythms");

function zoneOf(actor: Actor, named = "user"): string {
  const own = named === "user" ? configOf(actor).agents.defaults.userTimezone : named === "local" ? undefined : named;
  return [own, actor.host.env.COVEY_TIMEZONE].find(isTimeZone) ?? "UTC";
}

function rhythmOf(actor: Actor, heartbeat: Heartbeat): Rhythm {
  const leastMs = isLocal(actor) ? cronLimits.cronLocalIntervalMs : cronLimits.cronIntervalMs;
  const everyMs = Math.max(intervalMs(heartbeat), leastMs);
  if (!heartbeat.activeHours) return { everyMs };
  const { start, end, timezone } = heartbeat.activeHours;
  return { everyMs, hours: { start: minuteOfDay(start), end: minuteOfDay(end), zone: zoneOf(actor, timezone) } };
}

function isActive({ hours }: Rhythm, atMs: number): boolean {
  if (!hours) return true;
  const { start, end, zone } = hours;
  const clock = new Intl.DateTimeFormat("en-GB", {
    timeZone: zone,
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
  const minute = minuteOfDay(clock.format(atMs));
  return start <= end ? minute >= start && minute < end : minute >= start || minute < end;
}

/** A time outside the active hours moves to their start, so that nothing wakes at night. */
function nextBeat(rhythm: Rhythm, nowMs: number): number | undefined {
  const atMs = nextTime({ kind: "every", everyMs: rhythm.everyMs, anchorMs: nowMs }, nowMs);
  if (atMs === undefined || !rhythm.hours || isActive(rhythm, atMs)) return atMs;
  const { start, end, zone } = rhythm.hours;
  const expr = `${start % 60} ${Math.floor(start / 60) % 24} * * *`;
  return start === end ? undefined : nextTime({ kind: "cron", expr, tz: zone }, atMs);
}

function setTimer(actor: Actor, agentId: string, rhythm: Rhythm | undefined): void {
  const atMs = rhythm && nextBeat(rhythm, actor.host.now());
  if (atMs) actor.timers.set(heartbeatTimer, atMs, agentId);
  else actor.timers.clear(heartbeatTimer, agentId);
}

function followConfig(actor: Actor): void {
  const config = configOf(actor);
  const before = new Map(Object.entries(actor.db.get(rhythmsCell) ?? {}));
  const now = new Map<string, Rhythm>();
  for (const { id } of isPaused(actor) ? [] : config.agents.list) {
    const heartbeat = heartbeatOf(config, id);
    if (heartbeat) now.set(id, rhythmOf(actor, heartbeat));
  }
  const agentIds = [...new Set([...before.keys(), ...now.keys()])];
  const changed = agentIds.filter((id) => JSON.stringify(before.get(id)) !== JSON.stringify(now.get(id)));
  for (const id of changed) setTimer(actor, id, now.get(id));
  if (changed.length > 0) actor.db.set(rhythmsCell, now.size > 0 ? Object.fromEntries(now) : undefined);
}

/** As in OpenClaw, a `session` that is no key of this agent means its main one. */
function sessionKeyOf(actor: Actor, agentId: string, { session = "main" }: Heartbeat): string {
  try {
    const key = resolveKey(configOf(actor), session, agentId);
    if (key.startsWith(`agent:${agentId}:`) && !isSpawnKey(key)) return key;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  return mainKey(agentId);
}

export const heartbeatClock: Handlers = [
  settingsChanged.handle(followConfig),

  // The message is stored with the next time, so that a crash neither loses a beat nor doubles it.
  heartbeatTimer.handle((actor, agentId) => {
    const heartbeat = heartbeatOf(configOf(actor), agentId);
    if (!heartbeat || isPaused(actor)) return;
    const rhythm = rhythmOf(actor, heartbeat);
    const nowMs = actor.host.now();
    setTimer(actor, agentId, rhythm);
    if (!isActive(rhythm, nowMs)) return;
    actor.send(sessionAddress(sessionKeyOf(actor, agentId, heartbeat)), heartbeatDue, {
      untilMs: nowMs + rhythm.everyMs,
    });
  }),
];
