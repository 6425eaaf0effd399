import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Page } from "../../../api/pages.ts";
import { get, isFinal, list, messageOf, type Query } from "./api.ts";
import { coalesced, pause, untilVisible, useRedraw } from "./store.ts";

export const POLL_MS = 3000;
export const SLOW_POLL_MS = 15_000;
const PAGE_ROWS = 50;

export interface Reading<Data> {
  /** The last that was read. A failure leaves it in place. */
  data?: Data;
  failure?: string;
  reload(): Promise<void>;
}

/** Reads again when `name` changes, after a failure that may pass, and at each `everyMs`. */
export function useLoad<Data>(name: string, load: () => Promise<Data>, everyMs?: number): Reading<Data> {
  const redraw = useRedraw();
  const latest = useRef({ load, everyMs });
  latest.current = { load, everyMs };
  const reading = useMemo(() => {
    const state: Reading<Data> & { mayPass?: boolean } = {
      reload: coalesced(async () => {
        try {
          Object.assign(state, { data: await latest.current.load(), failure: undefined, mayPass: false });
        } catch (error) {
          Object.assign(state, { failure: messageOf(error), mayPass: !isFinal(error) });
        }
        redraw();
      }),
    };
    return state;
  }, [name]);
  useLayoutEffect(() => {
    let isShown = true;
    void (async () => {
      while (isShown) {
        await reading.reload();
        const pauseMs = reading.mayPass ? POLL_MS : latest.current.everyMs;
        if (pauseMs === undefined) return;
        await pause(pauseMs);
        await untilVisible();
      }
    })();
    return () => {
      isShown = false;
    };
  }, [reading]);
  return reading;
}

export function useRead<Data>(path: string, everyMs?: number): Reading<Data> {
  return useLoad(path, () => get<Data>(path), everyMs);
}

export interface Listing<Row> extends Reading<Page<Row>> {
  more(): Promise<void>;
}

export function useList<Row>(path: string, query: Query = {}, everyMs = SLOW_POLL_MS): Listing<Row> {
  const [most] = useState({ rows: PAGE_ROWS });
  const reading = useLoad(JSON.stringify([path, query]), () => list<Row>(path, query, most.rows), everyMs);
  const more = () => {
    most.rows = (reading.data?.data.length ?? 0) + PAGE_ROWS;
    return reading.reload();
  };
  return { ...reading, more };
}
