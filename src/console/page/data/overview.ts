import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Approval } from "../../../api/approvals.ts";
import type { Page } from "../../../api/pages.ts";
import type { SessionRecord, Task } from "../../../api/records.ts";
import type { LaneLoad } from "../../../api/tasks.ts";
import { may } from "./account.ts";
import { get, list, messageOf } from "./api.ts";
import { POLL_MS } from "./reads.ts";
import { coalesced, poll, Store, useStore } from "./store.ts";

const PAGE_ROWS = 100;

/** What the whole tenant is doing. No stream carries it, so it is read every few seconds while the tab is in sight. */
export class Overview extends Store {
  sessions: Page<SessionRecord> | undefined;
  lane: LaneLoad | undefined;
  approvals: Approval[] = [];
  undelivered: Task[] | undefined;
  /** Why the last reading failed. What it could not read stays as it was. */
  failure = "";
  search = "";
  #mostSessions = PAGE_ROWS;

  constructor(signal: AbortSignal) {
    super();
    if (may("read")) void poll(this.refresh, POLL_MS, signal);
  }

  readonly refresh = coalesced(async () => {
    const sessionsQuery = { top: true, archived: true, search: this.search.trim() };
    const readings = await Promise.allSettled([
      list<SessionRecord>("/v1/sessions", sessionsQuery, this.#mostSessions).then((page) => (this.sessions = page)),
      get<LaneLoad>("/v1/lane").then((lane) => (this.lane = lane)),
      list<Task>("/v1/tasks", { delivery: "undelivered" }, PAGE_ROWS).then(({ data }) => (this.undelivered = data)),
      may("admin") &&
        list<Approval>("/v1/approvals", { state: "pending" }, 5 * PAGE_ROWS).then(
          ({ data }) => (this.approvals = data.reverse()),
        ),
    ]);
    const failed = readings.find((reading) => reading.status === "rejected");
    this.failure = failed ? messageOf(failed.reason) : "";
    this.changed();
  });

  find(search: string): void {
    this.search = search;
    void this.refresh();
  }

  showMoreSessions(): void {
    this.#mostSessions += PAGE_ROWS;
    void this.refresh();
  }
}

export const OverviewContext = createContext(undefined as unknown as Overview);
export const useOverview = (): Overview => useStore(useContext(OverviewContext));
