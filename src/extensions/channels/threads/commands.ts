import { keyOf } from "../../../actor/address.ts";
import { defineCell } from "../../../actor/db.ts";
import type { Handlers } from "../../../actor/handlers.ts";
import type { Command } from "../../../objects/session/commands/command.ts";
import { firstWord } from "../../../objects/session/commands/parse.ts";
import { otherSessionErased } from "../../../objects/session/hooks.ts";
import type { Session } from "../../../objects/session/session.ts";
import { keepReachable } from "../../../objects/session/subagents/parent/control.ts";
import { listedChildren, nameOf } from "../../../objects/session/subagents/parent/records.ts";
import { hasEnded } from "../../../objects/session/subagents/parent/transition.ts";
import { bindingOf, endsOf, saveBinding, unbind, unboundNotice } from "./binding.ts";
import { focus } from "./focus.ts";
import { readChildren, threadChanged } from "./protocol.ts";

/** The threads of this session's children, by their keys. */
const childThreads = defineCell<Record<string, string>>("thread.children");

const NOT_BOUND = "This is not a bound thread.";
const SESSION_USAGE = "Usage: /session idle|max-age [<duration>|off], with a duration such as 30m, 12h or 2d";
const UNITS: [name: string, ms: number][] = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
];
/** Beyond this a time could not be written as a date. */
const LONGEST_MS = 100 * 365 * 86_400_000;

function unfocus(session: Session): string {
  const binding = bindingOf(session);
  if (!binding) return NOT_BOUND;
  unbind(session, binding);
  return unboundNotice(binding);
}

function listAgents(session: Session): string {
  const threads = session.db.get(childThreads) ?? {};
  const listed = listedChildren(session);
  const lines = listed.flatMap((child, index) => {
    const threadId = threads[child.spawn.sessionKey];
    if (hasEnded(child) && !threadId) return [];
    return `#${index + 1} ${JSON.stringify(nameOf(child))}, ${child.progress.state}, ${threadId ? `thread:${threadId}` : "unbound"}`;
  });
  const older = Object.entries(threads).filter(([key]) => !listed.some(({ spawn }) => spawn.sessionKey === key));
  lines.push(...older.map(([key, id]) => `\`${key}\`, thread:${id}`));
  return lines.join("\n") || "No sub-agent is active or bound.";
}

/** A bare number is hours, as in the config. */
async function readDuration(typed: string): Promise<number | undefined> {
  if (typed === "off") return 0;
  if (!/^(\d+(\.\d+)? ?[a-z]* ?)+$/.test(typed.slice(0, 20)) || typed.length > 20) return undefined;
  const { default: parse } = await import("parse-duration");
  const ms = parse(/^[\d.]+$/.test(typed) ? `${typed}h` : typed);
  return ms !== null && ms <= LONGEST_MS ? ms : undefined;
}

function showDuration(ms: number): string {
  const [name, size] = UNITS.find(([, it]) => ms % it === 0) ?? ["s", 1000];
  return ms / size + name;
}

async function setExpiry(session: Session, rest: string): Promise<string> {
  const [which, typed] = firstWord(rest.toLowerCase());
  if (which === "unbind") return unfocus(session);
  if (which !== "idle" && which !== "max-age") return SESSION_USAGE;
  const field = which === "idle" ? "idleMs" : "maxAgeMs";
  const wanted = typed ? await readDuration(typed) : undefined;
  if (typed && wanted === undefined) return SESSION_USAGE;
  const before = bindingOf(session);
  if (!before) return NOT_BOUND;

  const binding = wanted === undefined ? before : { ...before, [field]: wanted, activeAtMs: session.host.now() };
  if (binding !== before) saveBinding(session, binding);
  const title = which === "idle" ? "The idle time" : "The maximum age";
  if (!binding[field]) return `${title} is off.`;
  const endsAt = new Date(endsOf(binding)[which === "idle" ? "idleAtMs" : "oldAtMs"]).toISOString();
  return `${title} is ${showDuration(binding[field])}, which ends the binding at ${endsAt}.`;
}

export const threadCommands: readonly Command[] = [
  { names: ["agents"], help: [["/agents", "List active runs and their threads"]], run: listAgents },
  {
    names: ["focus"],
    help: [["/focus <target>", "Bind this thread, or a new one, to a sub-agent"]],
    run: (session, rest, { route }) => focus(session, route, rest),
  },
  { names: ["unfocus"], help: [["/unfocus", "Remove this thread's binding"]], run: unfocus },
  {
    names: ["session"],
    help: [["/session idle|max-age [<duration>|off]", "Show or set when the binding expires"]],
    run: setExpiry,
  },
];

export const childThreadHandlers: Handlers<Session> = [
  readChildren.handle(listedChildren),

  otherSessionErased.handle((session: Session, { key }) => {
    const { [key]: threadId, ...others } = session.db.get(childThreads) ?? {};
    if (threadId) session.db.set(childThreads, others);
  }),

  threadChanged.handle((session: Session, { threadId }, from) => {
    const { [keyOf(from)]: _, ...others } = session.db.get(childThreads) ?? {};
    session.db.set(childThreads, threadId ? { ...others, [keyOf(from)]: threadId } : others);
    if (threadId) keepReachable(session, keyOf(from));
  }),
];
