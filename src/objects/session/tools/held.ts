import type { Session } from "../session.ts";

interface Closable {
  close(): Promise<void>;
}

interface Holding {
  resource: Promise<Closable>;
  users: number;
  cancelIdle?: () => void;
}

/** Connections live in memory alone: the other end drops what belongs to one when a restart cuts it. */
const holdings = new WeakMap<Session, Map<string, Holding>>();

/** Runs `work` with the session's connection of that name, which is opened on first use and closed when idle. */
export async function useHeld<R extends Closable, T>(
  session: Session,
  { name, idleMs, signal, open }: { name: string; idleMs: number; signal: AbortSignal; open: () => Promise<R> },
  work: (resource: R) => Promise<T>,
): Promise<T> {
  // The run may have been stopped, and then nothing would close a connection that is opened now.
  signal.throwIfAborted();
  const held = holdings.get(session) ?? new Map<string, Holding>();
  const holding = held.get(name) ?? { resource: open(), users: 0 };
  holdings.set(session, held.set(name, holding));
  holding.cancelIdle?.();
  holding.users++;
  try {
    const resource = await holding.resource.catch((error: unknown) => {
      if (held.get(name) === holding) held.delete(name);
      throw error;
    });
    return await work(resource as R);
  } finally {
    if (--holding.users === 0 && held.get(name) === holding)
      holding.cancelIdle = session.host.after(idleMs, () => void release(session, name));
  }
}

/** Closes one connection. It never rejects: one that cannot be closed is gone already. */
export async function release(session: Session, name: string): Promise<void> {
  const holding = holdings.get(session)?.get(name);
  holdings.get(session)?.delete(name);
  holding?.cancelIdle?.();
  await holding?.resource.then((resource) => resource.close()).catch(() => {});
}

export async function releaseAll(session: Session): Promise<void> {
  await Promise.all([...(holdings.get(session)?.keys() ?? [])].map((name) => release(session, name)));
}

export function holdsAny(session: Session): boolean {
  return Boolean(holdings.get(session)?.size);
}

export function releaseSoon(session: Session): void {
  if (holdsAny(session)) void session.background(() => releaseAll(session));
}
