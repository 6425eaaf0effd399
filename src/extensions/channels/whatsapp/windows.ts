// WhatsApp takes a message only within 24 hours of the person's last. It mostly says so only afterwards, when the
// message is lost, so the `Tenant` object keeps the time itself. It holds no text: a message waits in its session.

import { z } from "zod";
import type { Actor } from "../../../actor/actor.ts";
import type { Address } from "../../../actor/address.ts";
import { defineTables } from "../../../actor/db.ts";
import type { Handlers } from "../../../actor/handlers.ts";
import { once } from "../../../actor/receipts.ts";
import { configOf } from "../../../objects/tenant/config-versions.ts";
import { exporting, exportingUser, importing, sessionErased, userErased } from "../../../objects/tenant/hooks.ts";
import { Refusal } from "../../../refusal.ts";
import { requireAccount } from "../accounts.ts";
import { sha256 } from "../digest.ts";
import { channelsLimits } from "../limits.ts";
import { postToChat } from "../post.ts";
import { type News, OUTSIDE_WINDOW } from "./news.ts";
import { checkWindow, reportNews, type Waiting, windowOpened } from "./protocol.ts";
import { returnToSender } from "./resend.ts";

/** Five minutes short, for a clock that differs and a message that takes a while. */
const WINDOW_MS = 24 * 3_600_000 - 300_000;
/** A lively chat does not cost a row for each message. The window only closes that much sooner. */
const PRECISION_MS = 60_000;
const MEDIA_REFUSED = 131053;

const tables = defineTables("whatsapp", [
  `CREATE TABLE whatsapp_windows (number TEXT, chat TEXT, wrote_at_ms INTEGER NOT NULL,
    PRIMARY KEY (number, chat)) WITHOUT ROWID`,
  `CREATE TABLE whatsapp_waiters (number TEXT, chat TEXT, address TEXT, queue TEXT, session_key TEXT NOT NULL,
    user TEXT, announced INTEGER NOT NULL, since_ms INTEGER NOT NULL,
    PRIMARY KEY (number, chat, address, queue)) WITHOUT ROWID`,
]);
const IN_CHAT = "number = ? AND chat = ?";
const WINDOWS = "SELECT number, chat, wrote_at_ms AS wroteAtMs FROM whatsapp_windows";

/** The bot's number, and the person's. */
type Chat = [number: string, chat: string];

function accountOf(tenant: Actor, accountId: string | undefined) {
  return requireAccount(configOf(tenant), { channel: "whatsapp", accountId }).settings;
}

function wroteAtMs({ db }: Actor, chat: Chat): number {
  return db.first<{ wroteAtMs: number }>(tables, `${WINDOWS} WHERE ${IN_CHAT}`, ...chat)?.wroteAtMs ?? 0;
}

function isOpen({ host }: Actor, sinceMs: number): boolean {
  return host.now() - sinceMs < WINDOW_MS;
}

function close({ db }: Actor, chat: Chat, unlessWrittenAfterMs: number): void {
  db.run(tables, `DELETE FROM whatsapp_windows WHERE ${IN_CHAT} AND wrote_at_ms <= ?`, ...chat, unlessWrittenAfterMs);
}

function open(tenant: Actor, chat: Chat, atMs: number): void {
  const { db, host } = tenant;
  const before = wroteAtMs(tenant, chat);
  if (!isOpen(tenant, atMs) || (isOpen(tenant, before) && atMs < before + PRECISION_MS)) return;
  db.run(tables, "INSERT OR REPLACE INTO whatsapp_windows VALUES (?, ?, ?)", ...chat, atMs);
  if (isOpen(tenant, before)) return;
  db.run(tables, "DELETE FROM whatsapp_windows WHERE wrote_at_ms < ?", host.now() - WINDOW_MS);
  const take = `DELETE FROM whatsapp_waiters WHERE ${IN_CHAT} RETURNING address, queue`;
  for (const { address, queue } of db.run<{ address: Address; queue: string }>(tables, take, ...chat))
    tenant.send(address, windowOpened, { queue });
}

/** The template goes out once for all that waits, since each costs money. */
function addWaiter(tenant: Actor, chat: Chat, { route, waiter }: Waiting): void {
  if (!waiter) return;
  const { db, host } = tenant;
  db.run(tables, "DELETE FROM whatsapp_waiters WHERE since_ms < ?", host.now() - channelsLimits.chatHeldMs);
  const wasAnnounced = db.first(tables, `SELECT 1 FROM whatsapp_waiters WHERE ${IN_CHAT} AND announced`, ...chat);
  const announces = !wasAnnounced && accountOf(tenant, route.accountId).template !== undefined;
  if (announces) postToChat(tenant, route, { text: "", isTemplate: true });
  const { address, queue, sessionKey, user = null } = waiter;
  const row = [...chat, address, queue, sessionKey, user, Number(Boolean(announces || wasAnnounced)), host.now()];
  db.run(tables, "INSERT OR REPLACE INTO whatsapp_waiters VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ...row);
}

function noteFailure(tenant: Actor, accountId: string, number: string, failure: News["failures"][number]): void {
  const { to, code, reason, atMs, mark } = failure;
  tenant.log("error", "chat.undelivered", { channel: "whatsapp", error: reason });
  if (code === OUTSIDE_WINDOW) {
    close(tenant, [number, to], atMs);
    returnToSender(tenant, mark);
  }
  if (code === MEDIA_REFUSED)
    postToChat(tenant, { channel: "whatsapp", accountId, to }, { text: `A file could not be sent. ${reason}` });
}

function chatOfUser(user: string): string {
  return user.startsWith("whatsapp:") ? user.slice("whatsapp:".length) : "";
}

const exported = z.object({ number: z.string(), chat: z.string(), wroteAtMs: z.int() });

export const whatsappWindows: Handlers = [
  reportNews.handle((tenant, { accountId, written, failures }) =>
    tenant.db.transact(() => {
      const number = accountOf(tenant, accountId).phoneNumberId ?? "";
      // The id of a message holds the number of the person, and a receipt outlives their erasure.
      for (const failure of failures)
        once(tenant, `whatsapp/${sha256(failure.id)}`, () => noteFailure(tenant, accountId, number, failure));
      for (const { to, atMs } of written) open(tenant, [number, to], atMs);
    }),
  ),

  checkWindow.handle((tenant, waiting) =>
    tenant.db.transact(() => {
      const chat: Chat = [accountOf(tenant, waiting.route.accountId).phoneNumberId ?? "", waiting.route.to];
      if (waiting.refusedAfterMs) close(tenant, chat, waiting.refusedAfterMs);
      const sinceMs = wroteAtMs(tenant, chat);
      if (isOpen(tenant, sinceMs)) return sinceMs;
      addWaiter(tenant, chat, waiting);
      return undefined;
    }),
  ),

  sessionErased.handle(({ db }, { key, user = null }) => {
    db.run(tables, "DELETE FROM whatsapp_waiters WHERE session_key = ? AND user IS ?", key, user);
  }),
  userErased.handle(({ db }, { user }) => {
    db.run(tables, "DELETE FROM whatsapp_waiters WHERE user = ?", user);
    db.run(tables, "DELETE FROM whatsapp_windows WHERE chat = ?", chatOfUser(user));
  }),

  exporting.handle(({ db }) => ({ name: "whatsappWindow", records: db.all(tables, WINDOWS) })),
  exportingUser.handle(({ db }, { user }) => ({
    name: "whatsappWindow",
    records: db.all(tables, `${WINDOWS} WHERE chat = ?`, chatOfUser(user)),
  })),
  importing.handle((tenant, { name, record }) => {
    if (name !== "whatsappWindow") return undefined;
    const { data, error } = exported.safeParse(record);
    if (error) throw new Refusal(400, "invalid_request", `A window is not as expected. ${z.prettifyError(error)}`);
    open(tenant, [data.number, data.chat], data.wroteAtMs);
    return true;
  }),
];
