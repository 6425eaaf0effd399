// The session that is erased.
import { type Address, keyOf, kindOf, sandboxWorkspace, sessionAddress, TENANT } from "../../actor/address.ts";
import type { Handlers } from "../../actor/handlers.ts";
import type { Envelope } from "../../actor/host.ts";
import { screening, sendersWith } from "../../actor/receive.ts";
import { OUTSIDE } from "../../actor/sender.ts";
import { limits } from "../../limits/index.ts";
import { branchesOf } from "../../objects/session/branches.ts";
import { stopSession } from "../../objects/session/control.ts";
import { sessionErasing } from "../../objects/session/hooks.ts";
import { isSpawnKey } from "../../objects/session/keys.ts";
import { publish } from "../../objects/session/publish.ts";
import { requestCount } from "../../objects/session/requests/completion.ts";
import { erasedCell, type Session } from "../../objects/session/session.ts";
import { allChildren } from "../../objects/session/subagents/parent/records.ts";
import { replied } from "../../objects/session/tools/sessions/exchange.ts";
import { deliver, isNew, isOfUser, lastErasure, markErased, objectHandlers, settle, takeOver } from "./object.ts";
import { deliverNow, eraseCopies, eraseNow, finished, found, type Order, withdrawn } from "./protocol.ts";

/** These hold no text of the old tree, or are dropped for their old epoch. */
const PASS_THE_SEAL = [withdrawn.name, eraseCopies.name, replied.name];

const isSession = (address: string): address is Address => kindOf(address as Address) === "session";

/** Tells the tenant of the children, the branches and the sandbox, and gives the sessions' addresses. */
function reportBelow(session: Session, { top, number }: Order): Address[] {
  const spawns = allChildren(session).map(({ spawn }) => spawn);
  const keys = [...spawns.map(({ sessionKey }) => sessionKey), ...branchesOf(session)];
  const children = keys.map((key) => session.resolve(sessionAddress(key)));
  const addresses = [...(session.state.sandboxed ? [session.resolve(sandboxWorkspace(session.key))] : []), ...children];
  for (let from = 0; from < addresses.length; from += limits.pageRows) {
    const page = <T>(list: T[]): T[] => list.slice(from, from + limits.pageRows);
    session.send(TENANT, found, {
      top,
      number,
      addresses: page(addresses),
      runIds: page(spawns).map((it) => it.runId),
    });
  }
  return children;
}

/** The sessions above the named one stay, as do those that it exchanged messages with. */
function holdersOfCopies(session: Session, order: Order, children: Address[], awaited: Address[]): Address[] {
  if (isOfUser(order)) return [];
  const resolve = (key: string): Address => session.resolve(sessionAddress(key));
  const above = [...session.state.ancestors, ...(order.requester ? [order.requester] : [])].map(resolve);
  const top = above.indexOf(order.top as Address);
  const erasedToo = new Set([...(top === -1 ? [] : above.slice(top)), ...children]);
  const peers = [...sendersWith(session, "session:"), ...awaited].filter((address) => !erasedToo.has(address));
  return [...new Set([...(session.self.address === order.top ? above : []), ...peers])];
}

/** Withdraws unsent messages to other sessions and outside services. Gives the sessions that must erase copies. */
function prepareErasure(session: Session, order: Order): Address[] {
  session.emit(sessionErasing, undefined);
  publish(session);
  const children = reportBelow(session, order);
  // A session that waits for a reply is still given one.
  const awaited = session.sender.outbox
    .withdraw(({ dest, type }) => dest.startsWith(OUTSIDE) || (isSession(dest) && type !== replied.name))
    .filter(isSession);
  const holders = holdersOfCopies(session, order, children, awaited);
  for (const address of holders) session.send(address, eraseCopies, { key: session.key });
  for (const address of awaited) if (!holders.includes(address)) session.send(address, withdrawn, undefined);
  return holders;
}

function erase(session: Session, order: Order): Session {
  const { db, host } = session;
  // In a transaction of its own, so that requests that wait for the run are answered.
  stopSession(session, "The session was erased.");
  const { epoch } = session.state;
  // It numbers other sessions, and a new request must not be given one of those.
  const requests = db.get(requestCount);
  let told: Address[] = [];
  const next = session.startOver(
    () => {
      told = prepareErasure(session, order);
    },
    () => {
      const isUsedAgain = session.self.address === order.top && !isSpawnKey(session.key);
      const wasBelow = session.self.address !== order.top && !isOfUser(order);
      db.set(erasedCell, { epoch, sealedAtMs: isUsedAgain ? host.now() : undefined, wasBelow });
      db.set(requestCount, requests);
      markErased(session, order, told);
    },
  );
  for (const listener of session.listeners) listener({ type: "reset" });
  return next;
}

function screen(session: Session, { from, type }: Envelope): "later" | (() => void) | undefined {
  const erased = session.db.get(erasedCell);
  if (!erased) return undefined;
  // The key of a sub-agent or a branch is used once, so whatever comes is for the old one. Only an import brings it back.
  if ((isSpawnKey(session.key) || erased.wasBelow) && !session.exists) return () => {};
  // The sender may be of the old tree. If it is, it withdraws the message when its own turn comes.
  return erased.sealedAtMs && isSession(from) && !PASS_THE_SEAL.includes(type) ? "later" : undefined;
}

export const sessionHandlers: Handlers<Session> = [
  ...objectHandlers,
  screening.handle(screen),
  deliverNow.handle(deliver),

  eraseNow.handle(async (session: Session, order) =>
    settle(isNew(session, order) ? await takeOver(session, erase(session, order)) : session, order),
  ),

  // Its own turn is yet to come, and until then it should do no more work.
  withdrawn.handle((session: Session, _, from) => {
    if (session.state.ancestors.includes(keyOf(from))) stopSession(session, "The session was erased.");
  }),

  finished.handle((session: Session, { number }) => {
    const erased = session.db.get(erasedCell);
    if (erased && number >= (lastErasure(session) ?? 0)) session.db.set(erasedCell, { epoch: erased.epoch });
  }),
];
