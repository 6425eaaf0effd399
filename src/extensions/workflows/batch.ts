import { attachmentsSchema } from "../../api/attachments.ts";
import { NO_USAGE } from "../../api/entries.ts";
import { checkFiles, requireFiles } from "../../objects/session/attachments.ts";
import type { Session, Turn } from "../../objects/session/session.ts";
import { commit } from "../../objects/session/turn/guard.ts";
import { CallWriter } from "./calls.ts";
import { entriesOfCalls, fillPage, type Result } from "./journal.ts";
import type { Item, ItemResult } from "./protocol.ts";
import { flowOf, orderCell, orderOf, programOf, updateFlow } from "./state.ts";

// A batch needs no script: its items are its calls, and it ends when each has a result.

/** So many of the longest results that are stored in the journal's own rows still fit in memory. */
const ITEMS_PER_PAGE = 400;

/** Stores the inline files of `defaults` once, so that each item is sent their ids and not their content. */
export async function storeDefaultFiles(session: Session, turn: Turn): Promise<void> {
  const { defaults } = orderOf(session);
  const given = attachmentsSchema.safeParse(defaults?.attachments).data ?? [];
  if (given.every(({ fileId }) => fileId)) return;
  // If this fails they stay inline. Each item that takes them then tries for itself, and its result names the cause.
  const attachments = await checkFiles(session, given).catch(() => undefined);
  if (!attachments) return;
  const ids = attachments.flatMap(({ fileId }) => fileId ?? []);
  commit(session, turn, () => {
    session.db.set(orderCell, { ...orderOf(session), defaults: { ...defaults, attachments } });
    requireFiles(session).keep(session, ids);
  });
}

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
