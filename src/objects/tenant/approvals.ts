import type { Actor } from "../../actor/actor.ts";
import { isOf } from "../../actor/address.ts";
import { defineTables } from "../../actor/db.ts";
import { defineCall, defineMessage, type Handlers } from "../../actor/handlers.ts";
import { Conditions, toPage } from "../../actor/paging.ts";
import type { Approval } from "../../api/approvals.ts";
import type { Page, Paging } from "../../api/pages.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";

// The session that waits decides an approval. The `Tenant` object lists them, and finds that session by the id.

export const approvalChanged = defineMessage<Approval>("approval.changed");
/**
 * Tells the session that the approval is listed. Only then is it posted to the chat, so that its id can be looked up.
 */
export const approvalListed = defineMessage<{ id: string }>("approval.listed");
export const listApprovals = defineCall<Paging & { state?: Approval["state"] }, Page<Approval>>("approval.list");
export const findApproval = defineCall<{ id: string }, Approval>("approval.find");

const tables = defineTables("approvals", [
  "CREATE TABLE approvals (id TEXT PRIMARY KEY, state TEXT NOT NULL, created_at_ms INTEGER NOT NULL, record TEXT NOT NULL)",
  "CREATE INDEX approvals_by_time ON approvals (created_at_ms, id)",
  "CREATE INDEX approvals_by_state ON approvals (state, created_at_ms, id)",
]);

interface Row {
  id: string;
  created_at_ms: number;
  record: string;
}

/** Those of one session or, without a key, all of a user's. */
export function forgetApprovals({ db }: Actor, user: string | undefined, sessionKey?: string): void {
  const where = new Conditions()
    .add("record ->> '$.user' IS ?", user ?? null)
    .add("record ->> '$.sessionKey' = ?", sessionKey);
  db.run(tables, `DELETE FROM approvals WHERE ${where.sql}`, ...where.params);
}

export const approvalRecords: Handlers = [
  approvalChanged.handle((actor, approval, from) => {
    const { id, state, createdAt } = approval;
    actor.db.run(tables, "DELETE FROM approvals WHERE created_at_ms < ?", actor.host.now() - 2 * limits.approvalMs);
    actor.db.run(
      tables,
      "INSERT OR REPLACE INTO approvals VALUES (?, ?, ?, ?)",
      id,
      state,
      createdAt,
      JSON.stringify(approval),
    );
    if (state === "pending") actor.send(from, approvalListed, { id });
  }),

  listApprovals.handle(({ db }, { state, after, limit }, _by, whose) => {
    const where = new Conditions()
      .add("state = ?", state)
      .add("record ->> '$.user' IS ?", whose)
      .past(after, ["created_at_ms", "id"], "<");
    const query = `SELECT * FROM approvals WHERE ${where.sql} ORDER BY created_at_ms DESC, id DESC LIMIT ?`;
    const most = Math.min(limit, 100);
    return toPage(
      db.all<Row>(tables, query, ...where.params, most + 1),
      most,
      (row) => [row.created_at_ms, row.id],
      (row) => JSON.parse(row.record),
    );
  }),

  findApproval.handle(({ db }, { id }, _by, whose) => {
    const row = db.first<Row>(tables, "SELECT record FROM approvals WHERE id = ?", id);
    const approval: Approval | undefined = row && JSON.parse(row.record);
    if (approval && isOf(whose, approval.user)) return approval;
    throw new Refusal(404, "unknown_approval", `There is no approval ${id.slice(0, 64)}.`);
  }),
];
