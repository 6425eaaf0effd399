import { NO_USAGE } from "../../api/entries.ts";
import type { Session } from "../../objects/session/session.ts";
import { CallWriter } from "./calls.ts";
import { entriesOfCalls, fillPage, type Result } from "./journal.ts";
import type { Item, ItemResult } from "./protocol.ts";
import { flowOf, programOf, updateFlow } from "./state.ts";

// A batch needs no script: its items are its calls, and it ends when each has a result.

/** So many of the longest results that are stored in the journal's own rows still fit in memory. */
const ITEMS_PER_PAGE = 400;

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
  const found = entriesOfCalls(session, from, from + ITEMS_PER_PAGE - 1);
  const page = fillPage(session, found);
  const next = found[page.length]?.call ?? from + ITEMS_PER_PAGE;
  return {
    results: page.map(({ result }) => itemResult(result)),
    next: next <= flowOf(session).calls ? next : undefined,
  };
}
