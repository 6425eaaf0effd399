import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { Db } from "../../src/actor/db.ts";
import { resultsPage } from "../../src/extensions/workflows/batch.ts";
import { record } from "../../src/extensions/workflows/journal.ts";
import { updateFlow } from "../../src/extensions/workflows/state.ts";

/** A session whose store counts the rows of the journal that SQLite looks at. */
function countingSession() {
  const sqlite = new DatabaseSync(":memory:");
  const session = { host: Date, incarnation: 0, rowsRead: 0 };
  const exec = (query, params) => {
    const rows = sqlite.prepare(query).all(...params);
    if (!/^SELECT .* FROM journal/.test(query)) return rows;
    const [{ detail }] = sqlite.prepare(`EXPLAIN QUERY PLAN ${query}`).all(...params);
    session.rowsRead += detail.startsWith("SCAN") ? sqlite.prepare("SELECT 1 FROM journal").all().length : rows.length;
    return rows;
  };
  session.db = new Db({ exec, transaction: (work) => work() }, { beforeCommit() {}, afterCommit() {} });
  return session;
}

function allIds(session) {
  const ids = [];
  for (let page = { next: 1 }; page.next; ids.push(...page.results.map(({ id }) => id)))
    page = resultsPage(session, page.next);
  return ids;
}

test("the pages of a batch's results read each row of the journal about twice, and find what ends later", () => {
  const session = countingSession();
  const ids = Array.from({ length: 4000 }, (_, index) => index + 1);
  const end = (calls) =>
    session.db.transact(() => {
      for (const n of calls) record(session, { n, id: n }, { outcome: "success", text: "a".repeat(1100) });
    });
  updateFlow(session, { calls: ids.length, recorded: 0 });
  const { early, late } = Object.groupBy(ids, (id) => (id % 200 ? "early" : "late"));
  end(early);
  expect(allIds(session)).toEqual(early);
  // A row holds ten of these results.
  expect(session.rowsRead).toBeLessThan(2.1 * (ids.length / 10));
  end(late.toReversed());
  expect(allIds(session)).toEqual(ids);
});
