import { sessionAddress } from "../../actor/address.ts";
import { pack } from "../../actor/chunks.ts";
import { defineTables } from "../../actor/db.ts";
import { limits } from "../../limits/index.ts";
import type { Session, Turn } from "../../objects/session/session.ts";
import { askOrPause } from "../../objects/session/turn/ask-or-pause.ts";
import { commit } from "../../objects/session/turn/guard.ts";
import { fillPage, readJournal, recordPacked } from "./journal.ts";
import { type Reusable, readReusable } from "./protocol.ts";
import { flowOf, orderOf, updateFlow } from "./state.ts";

/** In a rerun, the earlier run's results that no call has claimed yet, in their order. */
const tables = defineTables("workflow.reusable", [
  "CREATE TABLE reusable (id INTEGER PRIMARY KEY, hash TEXT NOT NULL, result TEXT NOT NULL)",
  "CREATE INDEX reusable_by_hash ON reusable (hash)",
]);

/** The journal's successes, and then those that it inherited and did not get to, so that no rerun loses any. */
export function reusablePage(session: Session, after: number): { rows: Reusable[]; next?: number } {
  const { recorded } = flowOf(session);
  if (after < recorded) {
    const entries = readJournal(session, after, recorded);
    return { rows: entries.flatMap(({ hash, result }) => (hash ? { hash, result } : [])), next: entries.at(-1)?.seq };
  }
  const query = "SELECT id, hash, result FROM reusable WHERE id > ? ORDER BY id LIMIT ?";
  const rows = fillPage(
    session,
    session.db.all<Reusable & { id: number }>(tables, query, after - recorded, limits.pageRows / 2),
  );
  const last = rows.at(-1);
  return { rows, next: last && recorded + last.id };
}

/** Copies the next page of the earlier run's results. */
export async function copyReusable(session: Session, turn: Turn, after: number): Promise<void> {
  const { db } = session;
  const earlier = sessionAddress(orderOf(session).rerunOf as string);
  const page = await askOrPause(session, turn, earlier, readReusable, { after });
  if (!page) return;
  const { rows, next, seed } = page;
  commit(session, turn, () => {
    for (const { hash, result } of rows)
      db.run(tables, "INSERT INTO reusable (hash, result) VALUES (?, ?)", hash, pack(db, result));
    updateFlow(session, { copiedThrough: next, seed });
  });
}

/** Matches calls with earlier results, within one transaction. `flush` must follow the last. */
export class Reuser {
  readonly #session: Session;
  readonly #claims: { id: number; call: number }[] = [];
  /** Equal calls take equal results in turn. */
  readonly #lastIds = new Map<string, number>();

  constructor(session: Session) {
    this.#session = session;
  }

  claim(call: number, hash: string): boolean {
    const query = "SELECT id FROM reusable WHERE hash = ? AND id > ? ORDER BY id LIMIT 1";
    const row = this.#session.db.first<{ id: number }>(tables, query, hash, this.#lastIds.get(hash) ?? 0);
    if (!row) return false;
    this.#lastIds.set(hash, row.id);
    this.#claims.push({ id: row.id, call });
    return true;
  }

  /** They enter the journal in their earlier order, so that a race between them has the same winner. */
  flush(): void {
    const take = "DELETE FROM reusable WHERE id = ? RETURNING hash, result";
    for (const { id, call } of this.#claims.splice(0).sort((a, b) => a.id - b.id)) {
      const [{ hash, result }] = this.#session.db.run<Reusable>(tables, take, id) as [Reusable];
      recordPacked(this.#session, call, hash, result);
    }
  }
}
