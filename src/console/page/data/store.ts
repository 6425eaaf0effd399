import { useEffect, useLayoutEffect, useMemo, useReducer } from "preact/hooks";

/** State outside the components. Those that use it are drawn again when it has `changed`. */
export class Store {
  readonly listeners = new Set<() => void>();
  #isDue = false;

  /** Changes that come within the delay are drawn together. */
  changed(delayMs = 16): void {
    if (this.#isDue) return;
    this.#isDue = true;
    setTimeout(() => {
      this.#isDue = false;
      this.changedNow();
    }, delayMs);
  }

  changedNow(): void {
    for (const listener of this.listeners) listener();
  }
}

export function useRedraw(): () => void {
  return useReducer<number, void>((count) => count + 1, 0)[1];
}

export function useStore<Kind extends Store>(store: Kind): Kind {
  const redraw = useRedraw();
  useLayoutEffect(() => {
    store.listeners.add(redraw);
    return () => void store.listeners.delete(redraw);
  }, [store, redraw]);
  return store;
}

/** A store that lasts as long as the component, and works until its signal aborts. */
export function useOwnStore<Kind extends Store>(create: (signal: AbortSignal) => Kind): Kind {
  const [store, life] = useMemo(() => {
    const controller = new AbortController();
    return [create(controller.signal), controller] as const;
  }, []);
  useLayoutEffect(() => () => life.abort(), [life]);
  return useStore(store);
}

/** Draws the component again at this interval, for what it shows of the time. */
export function useTicks(everyMs: number | undefined): void {
  const redraw = useRedraw();
  useEffect(() => {
    const timer = everyMs && setInterval(redraw, everyMs);
    return () => clearInterval(timer);
  }, [everyMs, redraw]);
}

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

export async function untilVisible(): Promise<void> {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

/** Does `work` now, and again after each pause while the tab is in sight. */
export async function poll(work: () => Promise<void>, everyMs: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await work();
    await pause(everyMs);
    await untilVisible();
  }
}

/** Gives a function that asks for `work`. Requests that come while it is under way are served by one more go. */
export function coalesced(work: () => Promise<void>): () => Promise<void> {
  let last = Promise.resolve();
  let next: Promise<void> | undefined;
  const start = () => {
    next = undefined;
    return work();
  };
  return () => {
    next ??= last.then(start, start);
    last = next;
    return next;
  };
}
