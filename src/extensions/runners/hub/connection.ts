import { erasing } from "../../../actor/actor.ts";
import type { ConfiguredActor as Hub } from "../../../actor/configured-actor.ts";
import type { Handlers } from "../../../actor/handlers.ts";
import { registerWithTenant } from "../../../actor/maintenance.ts";
import { answerEndpoint, type Caller, controlEndpoint, dialEndpoint, dropKey, greet, readStatus } from "../protocol.ts";
import { CLOSED } from "../wire.ts";
import { allCommands, loseHandedOver } from "./commands.ts";
import { answerDial, closePrograms, dial, repeatDials } from "./programs.ts";
import { assertCurrent, assertNotRevoked, change, nameOf, openSockets, stateOf } from "./state.ts";

const REVOKED_KEYS_KEPT = 20;

function hangUp(hub: Hub, code: number): void {
  hub.db.afterCommit(() => {
    for (const socket of openSockets(hub)) socket.close(code);
    closePrograms(hub);
  });
}

function checkedQuery(hub: Hub, request: Request): Caller & { id?: string } {
  const query = Object.fromEntries(new URL(request.url).searchParams) as unknown as Caller;
  assertCurrent(hub, query);
  return query;
}

export const connectionHandlers: Handlers<Hub> = [
  greet.handle((hub: Hub, runner) =>
    hub.db.transact(() => {
      assertNotRevoked(hub, runner.keyId);
      registerWithTenant(hub);
      if (stateOf(hub).runner?.instance !== runner.instance) {
        loseHandedOver(hub, `The runner "${nameOf(hub)}" was restarted or replaced while it had the command.`);
        hangUp(hub, CLOSED.replaced);
        change(hub, { lastReport: 0 });
      }
      change(hub, { runner: { ...runner, connectedAt: hub.host.now() } });
    }),
  ),

  controlEndpoint.handle((hub: Hub, request) => {
    checkedQuery(hub, request);
    // The same process is back, and has given up its earlier socket.
    for (const socket of openSockets(hub)) socket.close(1000);
    const { 0: client, 1: server } = new WebSocketPair();
    hub.host.acceptSocket(server);
    repeatDials(hub);
    return new Response(null, { status: 101, webSocket: client });
  }),

  dialEndpoint.handle(dial),
  answerEndpoint.handle((hub: Hub, request) => answerDial(hub, checkedQuery(hub, request).id ?? "")),

  dropKey.handle((hub: Hub, { keyId }) => {
    registerWithTenant(hub);
    const { runner, revokedKeys } = stateOf(hub);
    change(hub, { revokedKeys: [...revokedKeys, keyId].slice(-REVOKED_KEYS_KEPT) });
    if (runner?.keyId !== keyId) return;
    loseHandedOver(hub, `The key of the runner "${nameOf(hub)}" was revoked while it had the command.`);
    hangUp(hub, CLOSED.revoked);
  }),

  readStatus.handle((hub: Hub) => {
    const { sandbox, offers, connectedAt } = stateOf(hub).runner ?? {};
    return { connected: openSockets(hub).length > 0, connectedAt, sandbox, offers, commands: allCommands(hub).length };
  }),

  erasing.handle((hub: Hub) => hangUp(hub, CLOSED.deleted)),
];
