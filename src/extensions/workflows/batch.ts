import { NO_USAGE } from "../../api/entries.ts";
import { limits } from "../../limits/index.ts";
import type { Session } from "../../objects/session/session.ts";
import { CallWriter } from "./calls.ts";
import { type Entry, fillPage, journalTables, type Result } from "./journal.ts";
import type { Item, ItemResult } from "./protocol.ts";
import { flowOf, programOf, updateFlow } from "./state.ts";

// A batch needs no script: its items are its calls, and it ends when each has a result.

/** The journal has no index by call, so each page of results costs a scan of it. Pages are wide for that reason. */
const ITEMS_PER_SCAN = 10 * limits.pageRows;

export function queueItems(session: Session): void {
  const calls = new CallWriter(session);
  for (const { id, ...args } of (programOf(session) as { items: Item[] }).items)
    calls.add({ type: "agent", args }, "", { id });
  calls.flush();
  updateFlow(session, { seen: 0 });
}

function itemResult(json: string): ItemResult {
  const { id = "", outcome, text, value, error, usage = NO_USAGE, runId }: Result = JSON.parse(json);
  const result = value === undefined ? text : JSON.stringify(value);
  return { id, outcome, result, value, error: error?.message, usage, runId };
}

/** The results of the items that have ended, in the items' order, from the item numbered `from`. */
export function resultsPage(session: Session, from: number): { results: ItemResult[]; next?: number } {
  const { db } = session;
  const scan = "SELECT seq FROM journal WHERE call >= ? AND call < ? ORDER BY call";
  const found = db.all<{ seq: number }>(journalTables, scan, from, from + ITEMS_PER_SCAN);
  const read = ({ seq }: { seq: number }): Entry =>
    db.first(journalTables, "SELECT call, result FROM journal WHERE seq = ?", seq) as Entry;
  const page = fillPage(session, found.values().map(read));
  const next = page.length < found.length ? (page.at(-1) as Entry).call + 1 : from + ITEMS_PER_SCAN;
  return {
    results: page.map(({ result }) => itemResult(result)),
    next: next <= flowOf(session).calls ? next : undefined,
  };
}
