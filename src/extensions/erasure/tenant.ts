// The `Tenant` object's list of what is left to erase.
import type { Actor } from "../../actor/actor.ts";
import { type Address, keyOf, kindOf, sandboxOwner, type User, userOf, userPrefix } from "../../actor/address.ts";
import { audit, ofUser } from "../../actor/audit.ts";
import { defineCell, defineTables } from "../../actor/db.ts";
import { type Delivery, defineCourier, type Handlers } from "../../actor/handlers.ts";
import type { Envelope } from "../../actor/host.ts";
import { checking } from "../../actor/maintenance.ts";
import { screening } from "../../actor/receive.ts";
import { OUTSIDE } from "../../actor/sender.ts";
import { withTimeout } from "../../actor/time.ts";
import { limits } from "../../limits/index.ts";
import { isSpawnKey } from "../../objects/session/keys.ts";
import { workspaceErased } from "../../objects/tenant/hooks.ts";
import { type DirectoryUpdate, directoryUpdated } from "../../objects/tenant/protocol.ts";
import { reportSoon } from "../../objects/tenant/report.ts";
import { recordUsage } from "../../objects/tenant/usage.ts";
import { endGeneration, isCurrent } from "../../objects/tenant/users.ts";
import { isErased, isGone } from "../../refusal.ts";
import {
  forgetObject,
  forgetRecords,
  forgetUser,
  listedBelow,
  objectsOf,
  requesterOf,
  sandboxOf,
} from "./directory.ts";
import { deliver, isOfUser } from "./object.ts";
import {
  deleteSession,
  deleteUser,
  type Erasure,
  eraseNow,
  finished,
  found,
  hasStoredAnything,
  recordsErased,
  type State,
  wasErased,
} from "./protocol.ts";

const tables = defineTables("erasures", [
  `CREATE TABLE erasures (top TEXT NOT NULL, address TEXT NOT NULL, number INTEGER NOT NULL, stage INTEGER NOT NULL,
    UNIQUE (top, address))`,
  "CREATE INDEX erasures_by_stage ON erasures (top, stage)",
]);

interface Row extends Erasure {
  address: Address;
  stage: number;
}

const lastNumber = defineCell<number>("erasure.number");
/** The outbox keeps the place, so an erasure goes on after a restart. */
const erasePage = defineCourier<Erasure & { requester?: string }>("erasure.page");

const PAGE_OBJECTS = 50;
/** How long the request waits. A larger erasure goes on without it. */
const WAIT_MS = 10_000;
/** Sessions at the top go first: that stops their trees, and frees their keys. Their sandboxes are next. */
const [TOP, SANDBOX, REST] = [0, 1, 2];

const queueOf = (top: string): string => `erasure/${top}`;

function stageOf({ top }: Erasure, address: Address): number {
  const owner = sandboxOwner(address);
  if (owner !== undefined) return isSpawnKey(owner) && owner !== keyOf(top as Address) ? REST : SANDBOX;
  return address === top || (kindOf(address) === "session" && !isSpawnKey(keyOf(address))) ? TOP : REST;
}

function add(tenant: Actor, erasure: Erasure, addresses: Address[]): void {
  const insert =
    "INSERT INTO erasures VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET number = max(number, excluded.number)";
  for (const address of addresses) {
    tenant.db.run(tables, insert, erasure.top, address, erasure.number, stageOf(erasure, address));
  }
}

function begin(tenant: Actor, top: string, addresses: Address[], requester?: string): void {
  const number = (tenant.db.get(lastNumber) ?? 0) + 1;
  tenant.db.set(lastNumber, number);
  add(tenant, { top, number }, addresses);
  tenant.post(queueOf(top), erasePage, { top, number, requester });
}

function nextRows({ db }: Actor, top: string): Row[] {
  const rows = db.all<Row>(tables, "SELECT * FROM erasures WHERE top = ? ORDER BY stage LIMIT ?", top, PAGE_OBJECTS);
  return rows.filter(({ stage }) => stage === rows[0]?.stage);
}

/** True once the object is erased. One that answers "gone" is a tombstone already. */
function eraseOne(tenant: Actor, { top, number, address }: Row, requester: string | undefined): Promise<boolean> {
  const order = { top, number, requester: address === top ? requester : undefined };
  return withTimeout(tenant.host, limits.deliveryTimeoutMs / 2, () => tenant.ask(address, eraseNow, order)).catch(
    isGone,
  );
}

async function eraseNextPage(tenant: Actor, erasure: Erasure & { requester?: string }): Promise<Delivery> {
  const { top, number, requester } = erasure;
  const rows = nextRows(tenant, top);
  if (rows.length === 0) {
    const unseal = (): void => tenant.send(top as Address, finished, { number });
    return { retry: false, record: isOfUser(erasure) ? undefined : unseal };
  }
  const answers = await Promise.all(rows.map((row) => eraseOne(tenant, row, requester)));
  const isWhole = answers.every(Boolean);
  const record = (): void => {
    const remove = "DELETE FROM erasures WHERE top = ? AND address = ? AND number = ?";
    for (const row of rows.filter((_, index) => answers[index]))
      tenant.db.run(tables, remove, top, row.address, row.number);
    if (isWhole) tenant.post(queueOf(top), erasePage, erasure);
  };
  return { retry: !isWhole, record };
}

async function waitFor(tenant: Actor, top: string): Promise<void> {
  const erased = (): Promise<void> => tenant.sender.drained(OUTSIDE + queueOf(top)).then(() => deliver(tenant));
  await withTimeout(tenant.host, WAIT_MS, erased).catch(() => {});
}

function hasStored(tenant: Actor, address: Address): Promise<boolean> {
  return tenant.ask(address, hasStoredAnything, undefined).catch((error: unknown) => {
    // Another request has just erased it.
    if (isErased(error)) return true;
    throw error;
  });
}

function sessionState(tenant: Actor, top: string): State {
  const [next] = nextRows(tenant, top);
  if (!next) return "deleted";
  return next.stage === REST ? "deleting" : "closing";
}

/** An earlier erasure of the same id counts too. */
function userState(tenant: Actor, user: User): Exclude<State, "closing"> {
  const generations = userPrefix(user).replace(/\d+\/$/, "");
  const query = "SELECT 1 FROM erasures WHERE top >= ? AND top < ? LIMIT 1";
  return tenant.db.first(tables, query, generations, `${generations}\u{10ffff}`) ? "deleting" : "deleted";
}

/** The message's text is dropped. Its sender may have been on no list yet, so it is put on the one to erase. */
function takeFromErasedUser(tenant: Actor, user: User, { from, type, body }: Envelope): void {
  const top = userPrefix(user);
  const addresses = [from, ...(type === found.name ? JSON.parse(body).addresses : [])];
  const [underWay] = nextRows(tenant, top);
  if (underWay) add(tenant, underWay, addresses);
  else begin(tenant, top, addresses);
  if (type === wasErased.name && kindOf(from) === "workspace") tenant.emit(workspaceErased, { address: from });
  if (type !== directoryUpdated.name) return;
  for (const line of (JSON.parse(body) as DirectoryUpdate).usage) recordUsage(tenant, line);
  reportSoon(tenant);
}

export const tenantHandlers: Handlers = [
  erasePage.handle(eraseNextPage),
  wasErased.handle((tenant, _, from) => forgetObject(tenant, from)),
  recordsErased.handle((tenant, { runIds }, from) => forgetRecords(tenant, from, runIds)),

  found.handle((tenant, { addresses, runIds, ...erasure }, from) => {
    add(tenant, erasure, addresses);
    forgetRecords(tenant, from, runIds);
  }),

  deleteSession.handle(async (tenant, { address }, by) => {
    const isKnown =
      (await hasStored(tenant, address)) ||
      requesterOf(tenant, address) !== undefined ||
      sandboxOf(tenant, address).length + listedBelow(tenant, address).length > 0;
    if (!isKnown) return undefined;
    tenant.db.transact(() => {
      // A session between two others may have expired, so its requester's records do not lead to all that is below.
      const addresses = [address, ...listedBelow(tenant, address)].flatMap((it) => [it, ...sandboxOf(tenant, it)]);
      begin(tenant, address, addresses, requesterOf(tenant, address));
      audit(tenant, by, "session.erased", keyOf(address), ofUser(userOf(address)?.id));
    });
    await waitFor(tenant, address);
    return sessionState(tenant, address);
  }),

  deleteUser.handle(async (tenant, { id }, by) => {
    const user = tenant.db.transact(() => {
      const old = endGeneration(tenant, id);
      const addresses = objectsOf(tenant, old);
      forgetUser(tenant, id, addresses);
      begin(tenant, userPrefix(old), addresses);
      audit(tenant, by, "user.erased", id);
      return old;
    });
    await waitFor(tenant, userPrefix(user));
    return userState(tenant, user);
  }),

  screening.handle((tenant, envelope) => {
    const user = userOf(envelope.from);
    // The audit log outlasts the user.
    if (!user || isCurrent(tenant, user) || envelope.type.startsWith("audit.")) return undefined;
    return () => takeFromErasedUser(tenant, user, envelope);
  }),

  checking.handle(({ db }, { busy }) => {
    const left = db.first<{ left: number }>(tables, "SELECT count(*) AS left FROM erasures")?.left;
    if (left) busy.push(`${left} objects wait to be erased`);
  }),
];
