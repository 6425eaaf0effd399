import { z } from "zod";
import type { Actor } from "../../actor/actor.ts";
import { audit } from "../../actor/audit.ts";
import { defineTables } from "../../actor/db.ts";
import { defineCall, type Handlers } from "../../actor/handlers.ts";
import type { Incoming } from "../../api/adapter.ts";
import { type Pairing, pairingSchema } from "../../api/channels.ts";
import type { Route } from "../../api/route.ts";
import { exporting, importing } from "../../objects/tenant/hooks.ts";
import { Refusal } from "../../refusal.ts";
import { channelsLimits } from "./limits.ts";
import { postToChat } from "./post.ts";

/** Tells whether the sender is paired, and sends a stranger a code. */
export const checkPairing = defineCall<{ route: Route & { accountId: string }; sender: Incoming["sender"] }, boolean>(
  "pairing.knock",
);
export const listPairings = defineCall<void, Pairing[]>("pairing.list");
export const approvePairing = defineCall<{ channel?: string; code: string }, Pairing>("pairing.approve");
export const revokePairing = defineCall<{ channel: string; senderId: string }, void>("pairing.revoke");

const tables = defineTables("pairings", [
  `CREATE TABLE pairings (channel TEXT, account_id TEXT, sender_id TEXT, sender_name TEXT, code TEXT,
    requested_at_ms INTEGER NOT NULL, route TEXT NOT NULL, PRIMARY KEY (channel, account_id, sender_id)) WITHOUT ROWID`,
]);
const COLUMNS = `channel, account_id AS accountId, sender_id AS senderId, sender_name AS senderName, code,
  requested_at_ms AS requestedAtMs`;
const IS_CURRENT = "(code IS NULL OR requested_at_ms > ?)";

/** Without 0, O, 1 and I, which people mix up. */
const ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
const NAME_LENGTH = 100;

function expiredByMs(tenant: Actor): number {
  return tenant.host.now() - channelsLimits.pairingCodeMs;
}

function invite(tenant: Actor, route: Route & { accountId: string }, sender: Incoming["sender"]): void {
  const { db, host } = tenant;
  const { channel, accountId } = route;
  const waiting =
    "SELECT 1 FROM pairings WHERE channel = ? AND account_id = ? AND code IS NOT NULL AND requested_at_ms > ?";
  if (db.all(tables, waiting, channel, accountId, expiredByMs(tenant)).length >= channelsLimits.pendingPairings) return;
  db.run(tables, `DELETE FROM pairings WHERE NOT ${IS_CURRENT}`, expiredByMs(tenant));
  // The code grants nothing: it only tells the operator which request is meant.
  const code = Array.from({ length: 8 }, () => ALPHABET[Math.floor(host.random() * ALPHABET.length)]).join("");
  const row = [channel, accountId, sender.id, sender.name?.slice(0, NAME_LENGTH) ?? null, code, host.now()];
  db.run(tables, "INSERT INTO pairings VALUES (?, ?, ?, ?, ?, ?, ?)", ...row, JSON.stringify(route));
  const text = `This bot does not know you yet. Your pairing code is ${code}. Ask its owner to run:

\`covey pairing approve ${channel} ${code}\``;
  postToChat(tenant, route, { text });
}

const exported = pairingSchema.omit({ code: true }).extend({ requestedAtMs: z.int() });

export const pairing: Handlers = [
  exporting.handle((tenant) => ({
    name: "pairing",
    records: tenant.db.all(tables, `SELECT ${COLUMNS} FROM pairings WHERE code IS NULL`),
  })),

  importing.handle((tenant, { name, record }) => {
    if (name !== "pairing") return undefined;
    const { data, error } = exported.safeParse(record);
    if (error) throw new Refusal(400, "invalid_request", `A pairing is not as expected. ${z.prettifyError(error)}`);
    const row = [data.channel, data.accountId, data.senderId, data.senderName, data.requestedAtMs];
    tenant.db.run(tables, "INSERT OR REPLACE INTO pairings VALUES (?, ?, ?, ?, NULL, ?, 'null')", ...row);
    return true;
  }),

  checkPairing.handle((tenant, { route, sender }) => {
    const query = `SELECT code FROM pairings WHERE channel = ? AND account_id = ? AND sender_id = ? AND ${IS_CURRENT}`;
    const who = [route.channel, route.accountId, sender.id];
    const known = tenant.db.first<Pairing>(tables, query, ...who, expiredByMs(tenant));
    if (!known) tenant.db.transact(() => invite(tenant, route, sender));
    return known?.code === null;
  }),

  listPairings.handle((tenant) => {
    const query = `SELECT ${COLUMNS} FROM pairings WHERE ${IS_CURRENT} ORDER BY code IS NULL, requested_at_ms`;
    return tenant.db.all<Pairing>(tables, query, expiredByMs(tenant));
  }),

  approvePairing.handle((tenant, { channel, code }, by) =>
    tenant.db.transact(() => {
      const update = `UPDATE pairings SET code = NULL WHERE channel = coalesce(?, channel) AND code = ? AND ${IS_CURRENT} RETURNING ${COLUMNS}, route`;
      const params = [channel ?? null, code.toUpperCase(), expiredByMs(tenant)];
      const [row] = tenant.db.run<Pairing & { route: string }>(tables, update, ...params);
      if (!row) throw new Refusal(404, "not_found", `No request has the code ${code}. It may have expired.`);
      const { route, ...approved } = row;
      postToChat(tenant, JSON.parse(route), { text: "You have been let in. Please send your message again." });
      audit(tenant, by, "pairing.approved", `${approved.channel}:${approved.senderId}`);
      return approved;
    }),
  ),

  revokePairing.handle((tenant, { channel, senderId }, by) =>
    tenant.db.transact(() => {
      const remove = "DELETE FROM pairings WHERE channel = ? AND sender_id = ? RETURNING code";
      if (tenant.db.run(tables, remove, channel, senderId).length === 0) {
        throw new Refusal(404, "not_found", `${senderId} is not paired on ${channel}.`);
      }
      audit(tenant, by, "pairing.revoked", `${channel}:${senderId}`);
    }),
  ),
];
