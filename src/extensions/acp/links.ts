import { notify } from "../../objects/session/control.ts";
import type { Session, Turn } from "../../objects/session/session.ts";
import { commit, isCurrent, TurnOver } from "../../objects/session/turn/guard.ts";
import { messageOf } from "../../refusal.ts";
import type { Link } from "./link.ts";
import { backendsFor } from "./settings.ts";
import { openSocket, Unreachable } from "./socket.ts";
import { harnessState, updateHarness } from "./state.ts";

/** Links live in memory alone. When a restart cuts one, the bridge ends its harness. */
const links = new WeakMap<Session, { link: Link; cancelIdle?: () => void }>();
const closings = new WeakMap<Session, Promise<unknown>>();

export function linkOf(session: Session): Link | undefined {
  return links.get(session)?.link;
}

/** Closes the link, if there is one. */
export function hangUp(session: Session): void {
  const held = links.get(session);
  if (!held) return;
  links.delete(session);
  held.cancelIdle?.();
  const closing = session.background(() => held.link.close());
  closings.set(session, Promise.all([closings.get(session), closing]));
}

export function hangUpWhenIdle(session: Session, idleMs: number): void {
  const held = links.get(session);
  if (!held) return;
  held.cancelIdle?.();
  held.cancelIdle = session.host.after(idleMs, () => {
    if (!session.run) hangUp(session);
  });
}

/** Resolves when the links that were hung up are closed. */
export async function hungUp(session: Session): Promise<void> {
  await closings.get(session);
}

async function connect(session: Session, turn: Turn, backend: string, earlierId: string | undefined): Promise<Link> {
  const { order } = harnessState(session);
  const settings = session.config.acp.backends[backend];
  if (!settings) throw new Error(`The ACP backend "${backend}", which has this session, is no longer in acp.backends.`);
  const { Link } = await import("./link.ts");
  const link = new Link(session.host, await openSocket(session, backend, order.harness));
  if (!isCurrent(session, turn)) {
    await link.close();
    throw new TurnOver();
  }
  links.set(session, { link });
  const unmet = await link.choose(order, await link.open(backend, order.cwd ?? settings.cwd ?? ".", earlierId));
  if (unmet.length > 0) commit(session, turn, () => updateHarness(session, { unmet }));
  return link;
}

/** Tries each backend in turn. If all fail and one was only unreachable, the error is `Unreachable`, and is retried. */
async function connectAnywhere(session: Session, turn: Turn): Promise<Link> {
  const { order } = harnessState(session);
  const errors: unknown[] = [];
  for (const backend of backendsFor(session.config.acp, order.backend)) {
    try {
      return await connect(session, turn, backend, order.resumeSessionId);
    } catch (error) {
      if (!isCurrent(session, turn)) throw error;
      hangUp(session);
      errors.push(error);
    }
  }
  const error = (errors.find((it) => it instanceof Unreachable) ?? errors[0]) as Error;
  error.message = errors.map(messageOf).join("\n");
  throw error;
}

/** The link that the last run left, or a new one to the same session of the harness. */
export async function linkFor(session: Session, turn: Turn): Promise<Link> {
  const kept = linkOf(session);
  if (kept && (await kept.probe())) return kept;
  if (!isCurrent(session, turn)) throw new TurnOver();
  hangUp(session);
  await hungUp(session);
  const { remote } = harnessState(session);
  if (!remote) return connectAnywhere(session, turn);
  if (remote.isResumable) return connect(session, turn, remote.backend, remote.sessionId);
  const link = await connect(session, turn, remote.backend, undefined);
  const notice =
    "The harness has been restarted and cannot resume a session, so it does not know what was said before.";
  commit(session, turn, () => notify(session, session.run?.route, notice));
  return link;
}
