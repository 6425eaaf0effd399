// Services deliver one thought as several messages: a long paste, an album, a forward and its comment. Such messages
// wait here, stored, until their sender falls silent, and then go on as one.

import { discard, pack, unpack } from "../../actor/chunks.ts";
import { type Cell, defineCell } from "../../actor/db.ts";
import { defineTimer, type Handlers } from "../../actor/handlers.ts";
import { checking } from "../../actor/maintenance.ts";
import { routeKey } from "../../api/route.ts";
import type { Config } from "../../config/schema.ts";
import { parseCommand } from "../../objects/session/commands/parse.ts";
import { workStopped } from "../../objects/session/hooks.ts";
import type { Session } from "../../objects/session/session.ts";
import type { Arrival } from "./arrival.ts";
import { channelsLimits } from "./limits.ts";

interface Gathered {
  /** The messages so far, joined and packed. */
  packed: string;
  count: number;
  firstAtMs: number;
}

/** Its key names one sender in one place. */
export const fellSilent = defineTimer("chat.gathered");
const gatheredCell = (key: string): Cell<Gathered> => defineCell(`chat.gathered/${key}`);

/** How long the next part of a paste, an album or a forward is waited for. */
const NEXT_PART_MS = 1500;
/** Telegram sends a forward's comment ahead of the forward, as an ordinary message. */
const DEFAULT_DEBOUNCE_MS: Record<string, number> = { telegram: 300 };

export function debounceMs({ messages }: Config, channel: string): number {
  const { byChannel, debounceMs } = messages?.inbound ?? {};
  const own = (values: Record<string, number> = {}) => (Object.hasOwn(values, channel) ? values[channel] : undefined);
  return own(byChannel) ?? debounceMs ?? own(DEFAULT_DEBOUNCE_MS) ?? 0;
}

function keyOf({ route, sender }: Arrival): string {
  return `${routeKey(route)}/${sender.id}`;
}

/** Whether earlier messages of this sender wait for more. */
export function isGathering(session: Session, arrival: Arrival): boolean {
  return session.db.get(gatheredCell(keyOf(arrival))) !== undefined;
}

/** Removes what waits under this key, and gives it as one message. */
export function takeGathered({ db, timers }: Session, key: string): Arrival | undefined {
  const gathered = db.get(gatheredCell(key));
  if (!gathered) return undefined;
  const arrival = JSON.parse(unpack(db, gathered.packed));
  discard(db, gathered.packed);
  db.set(gatheredCell(key), undefined);
  timers.clear(fellSilent, key);
  return arrival;
}

function join(first: Arrival, next: Arrival): Arrival {
  // Each part of an album that answers a message repeats that message's text and files.
  const isRepeated = first.quoted === next.quoted;
  const files = next.attachments.filter(({ ref }) => !first.attachments.some((known) => known.ref === ref));
  return {
    ...next,
    text: [first.text, next.text].filter(Boolean).join(first.isCut ? "" : "\n"),
    quoted: [first.quoted, isRepeated ? "" : next.quoted].filter(Boolean).join("\n\n"),
    attachments: [...first.attachments, ...files],
    addressed: first.addressed || next.addressed,
    isTooFast: first.isTooFast,
  };
}

/** The rest of a paste may start with a slash, and is still not a command. */
function commandIn({ text }: Arrival, earlier: Arrival | undefined): string | undefined {
  const name = parseCommand(text)?.name;
  const isRest = earlier?.text && earlier.moreMayFollow && (text.includes("\n") || (earlier.isCut && name !== "stop"));
  return isRest ? undefined : name;
}

function waitMsAfter(session: Session, arrival: Arrival, isCommand: boolean): number {
  const isPlainText = !isCommand && arrival.attachments.length === 0;
  const quietMs = isPlainText ? debounceMs(session.config, arrival.route.channel) : 0;
  return Math.max(quietMs, arrival.moreMayFollow ? NEXT_PART_MS : 0);
}

/** Stores the message if more of it may follow. Gives the messages that are complete now, in their order. */
export function gather(session: Session, arrival: Arrival): Arrival[] {
  const { db, host, timers } = session;
  const key = keyOf(arrival);
  const before = db.get(gatheredCell(key));
  const earlier = takeGathered(session, key);
  const command = commandIn(arrival, earlier);
  // A command joins nothing. What waited goes ahead of it, unless the command is there to stop that.
  const isStopped = command === "stop" && arrival.mayCommand;
  const complete = command && earlier && !isStopped ? [earlier] : [];
  const whole = earlier && !command ? join(earlier, arrival) : arrival;
  const waitMs = waitMsAfter(session, arrival, command !== undefined);
  if (waitMs === 0) return [...complete, whole];

  const { count, firstAtMs } = before && !command ? before : { count: 0, firstAtMs: host.now() };
  const json = JSON.stringify(whole);
  if (count + 1 >= channelsLimits.chatJoinedMessages || json.length > channelsLimits.chatEventBytes)
    return [...complete, whole];
  db.set(gatheredCell(key), { packed: pack(db, json), count: count + 1, firstAtMs });
  timers.set(fellSilent, Math.min(host.now() + waitMs, firstAtMs + channelsLimits.chatJoinMs), key);
  return complete;
}

function waitingKeys({ timers }: Session): string[] {
  return timers.list().flatMap(({ name, key }) => (name === fellSilent.name ? key : []));
}

export const gathering: Handlers<Session> = [
  workStopped.handle((session: Session) => {
    for (const key of waitingKeys(session)) takeGathered(session, key);
  }),
  checking.handle((session: Session, { busy }) => {
    if (waitingKeys(session).length > 0) busy.push("a chat message that waits for its next part");
  }),
];
